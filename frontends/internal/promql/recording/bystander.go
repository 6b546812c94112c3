package recording

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// bystander is a selector outside the rules that are rewritten. Its result must not change.
type bystander struct {
	selector workload.Selector
	around   surroundings
	// place names the query that has it.
	place string
}

func (w *rewriter) watchQuery(q *workload.Query) {
	if q.Passing {
		return
	}
	place := fmt.Sprintf("%s (%s)", q.Title(), q.Origin)
	eachRead(q.Expr, surroundings{drawn: true}, func(selector workload.Selector, around surroundings) {
		w.bystanders = append(w.bystanders, bystander{selector.Known(), around, place})
		if selector.Metric() == "" && q.Kind == workload.Panel { // A viewer may pick other values than those saved.
			for _, written := range selectorsIn(q.Text) {
				w.bystanders = append(w.bystanders, bystander{written, surroundings{}, place})
			}
		}
	})
}

var ranking = regexp.MustCompile(`(?i)(top|bottom|limit)k|limit_ratio`)

// watchMention does not know what is done with a query's result, and takes its last bit to matter.
func (w *rewriter) watchMention(m workload.Mention) {
	var template templateUse
	template.read(m.Template)
	around := surroundings{fragile: true, summed: true, ordered: ranking.MatchString(m.Query + m.Template)}
	for _, selector := range append(template.queries, selectorsIn(m.Query)...) {
		w.bystanders = append(w.bystanders, bystander{selector, around, m.Origin.String()})
	}
	w.writtenElsewhere[m.Record] = true
}

var (
	// unknownText is a dashboard's variable, or a template's action.
	unknownText = regexp.MustCompile(variablePattern + `|\{\{.*?\}\}`)
	// Grafana's variable queries wrap PromQL, or match metric names.
	variableQuery = regexp.MustCompile(`(?s)^\s*(?:label_values\((.*),[^,]*|query_result\((.*))\)\s*$`)
	metricsQuery  = regexp.MustCompile(`^\s*metrics\((.+)\)\s*$`)
	// looseSelector matches a word, braces with a matcher or a variable in them, or both.
	looseSelector = regexp.MustCompile(`[a-zA-Z_:][\w:]*(\{[^{}]*\})?|\{[^{}]*?(=|` + workload.Placeholder + `)("[^"]*"|[^{}])*\}`)
	// logPipeline is LogQL, which selects no series.
	logPipeline = regexp.MustCompile(`"\s*\}\s*(\||![=~]\s*")`)
)

// selectorsIn finds all that might be a selector in a query, which may have variables, or not parse.
func selectorsIn(text string) (all []workload.Selector) {
	text = unknownText.ReplaceAllString(variableWindow.ReplaceAllString(text, "[5m]"), workload.Placeholder)
	text = metricsQuery.ReplaceAllString(variableQuery.ReplaceAllString(text, "$1$2"), "{__name__=~`.*($1).*`}")
	if e, err := workload.ParseExpr(text); err == nil {
		all = workload.Selectors(e)
	} else if !logPipeline.MatchString(text) {
		for _, word := range looseSelector.FindAllString(text, -1) {
			if name, _, _ := strings.Cut(word, "{"); name != "" {
				word = fmt.Sprintf("{%s=%q}", model.MetricNameLabel, name)
			}
			matchers, _ := workload.Parser.ParseMetricSelector(word) // With none, it may select anything.
			all = append(all, workload.NewSelector(matchers))
		}
	}
	for i, selector := range all {
		if selector.Metric() == "" { // A variable in a name still makes one name.
			all[i] = withAnyValues(selector)
		}
	}
	return all
}

// withAnyValues widens a selector to all that it could be, whatever its variables are.
func withAnyValues(selector workload.Selector) workload.Selector {
	for i, m := range selector {
		pattern := strings.ReplaceAll(m.Value, workload.Placeholder, ".*")
		if m.Name == model.MetricNameLabel && m.Type == labels.MatchRegexp && pattern != m.Value {
			if wider, err := labels.NewMatcher(m.Type, m.Name, pattern); err == nil {
				selector[i] = wider
			}
		}
	}
	return selector.Known()
}
