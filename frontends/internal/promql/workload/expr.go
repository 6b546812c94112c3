package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
)

// The limits on one expression. Printing and planning it are quadratic in its depth.
const (
	maxExprBytes = 64 << 10
	maxExprDepth = 500
)

// Parser also accepts experimental functions and modifiers. It wants quotes around
// names with dots or accents: otherwise it would print them without, too.
var Parser = parser.NewParser(parser.Options{EnableExperimentalFunctions: true, EnableBinopFillModifiers: true})

// Prometheus 3 renamed holt_winters, which rules for Prometheus 2 still call.
// The parser and the engine look functions up in global tables.
func init() {
	const old, renamed = "holt_winters", "double_exponential_smoothing"
	function := *parser.Functions[renamed]
	function.Name = old
	parser.Functions[old] = &function
	promql.FunctionCalls[old] = promql.FunctionCalls[renamed]
}

// ParseExpr parses PromQL, within the limits on an expression's size.
func ParseExpr(text string) (parser.Expr, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the expression is empty")
	}
	if len(text) > maxExprBytes {
		return nil, fmt.Errorf("the expression is longer than %d KiB, which is the limit", maxExprBytes>>10)
	}
	expr, err := Parser.ParseExpr(text)
	if err != nil {
		return nil, err
	}
	if deeperThan(expr, maxExprDepth) {
		return nil, fmt.Errorf("the expression nests more than %d deep, which is the limit", maxExprDepth)
	}
	return expr, nil
}

func deeperThan(node parser.Node, depth int) bool {
	return depth == 0 || slices.ContainsFunc(parser.Children(node), func(child parser.Node) bool {
		return deeperThan(child, depth-1)
	})
}

// Selector is a set of matchers in one canonical order, the metric name first.
type Selector []*labels.Matcher

// NewSelector sorts a copy of the matchers and drops repeats.
func NewSelector(matchers []*labels.Matcher) Selector {
	rank := func(m *labels.Matcher) int {
		if m.Name == model.MetricNameLabel {
			return 0
		}
		return 1
	}
	compare := func(a, b *labels.Matcher) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type),
			cmp.Compare(a.Value, b.Value))
	}
	sorted := slices.Clone(matchers)
	slices.SortFunc(sorted, compare)
	return slices.CompactFunc(sorted, func(a, b *labels.Matcher) bool { return compare(a, b) == 0 })
}

// named selects all the series of a metric.
func named(metric string) Selector {
	return Selector{labels.MustNewMatcher(labels.MatchEqual, model.MetricNameLabel, metric)}
}

// Metric is the one metric name selected, or "" if there may be several. The matchers may be in any order.
func (s Selector) Metric() string {
	for _, m := range s {
		if m.Name == model.MetricNameLabel && m.Type == labels.MatchEqual {
			return m.Value
		}
	}
	return ""
}

// Selects reports whether a series with these labels is selected.
func (s Selector) Selects(ls labels.Labels) bool {
	return !slices.ContainsFunc(s, func(m *labels.Matcher) bool { return !m.Matches(ls.Get(m.Name)) })
}

// Known is the selector without the matchers in which a [Placeholder] stands.
func (s Selector) Known() Selector {
	return slices.DeleteFunc(slices.Clone(s),
		func(m *labels.Matcher) bool { return strings.Contains(m.Name+m.Value, Placeholder) })
}

// MatchesName reports whether a series of that name may be selected.
func (s Selector) MatchesName(name string) bool {
	return !slices.ContainsFunc(s, func(m *labels.Matcher) bool { return m.Name == model.MetricNameLabel && !m.Matches(name) })
}

// reserved are the words that cannot stand bare as a metric name.
var reserved = []string{"inf", "nan", "atan2", "bool", "on", "ignoring", "group_left", "group_right"}

// String is the selector as PromQL.
func (s Selector) String() string {
	name, rest := s.Metric(), s
	twice := len(s) > 1 && s[1].Name == model.MetricNameLabel
	if twice || !model.LegacyValidation.IsValidMetricName(name) || slices.Contains(reserved, strings.ToLower(name)) {
		name = ""
	} else {
		rest = s[1:]
	}
	if name != "" && len(rest) == 0 {
		return name
	}
	parts := make([]string, len(rest))
	for i, m := range rest {
		parts[i] = m.String()
	}
	return name + "{" + strings.Join(parts, ",") + "}"
}

// Within reports whether every series that s selects is sure to be selected by wider.
func (s Selector) Within(wider Selector) bool { return len(wider.Beyond(s)) == 0 }

// Beyond returns the matchers of s that a series selected by other may fail.
func (s Selector) Beyond(other Selector) Selector {
	var beyond Selector
	for _, m := range s {
		if !slices.ContainsFunc(other, func(o *labels.Matcher) bool { return implies(o, m) }) {
			beyond = append(beyond, m)
		}
	}
	return beyond
}

func implies(a, b *labels.Matcher) bool {
	if a.Name != b.Name {
		return false
	}
	if a.Type == b.Type && a.Value == b.Value || b.Type == labels.MatchRegexp && b.Value == ".*" {
		return true
	}
	values := Values(a)
	return len(values) > 0 && !slices.ContainsFunc(values, func(v string) bool { return !b.Matches(v) })
}

// Values lists all that the matcher accepts, or is empty if that is no short list.
func Values(m *labels.Matcher) []string {
	switch m.Type {
	case labels.MatchEqual:
		return []string{m.Value}
	case labels.MatchRegexp:
		return m.SetMatches()
	}
	return nil
}

// Selectors returns the selectors that an expression reads, in the order written.
func Selectors(expr parser.Expr) []Selector {
	var found []Selector
	var visit func(parser.Node)
	visit = func(node parser.Node) {
		if v, ok := node.(*parser.VectorSelector); ok {
			found = append(found, NewSelector(v.LabelMatchers))
		}
		children := parser.Children(node)
		if call, ok := node.(*parser.Call); ok && call.Func.Name == "info" {
			children = children[:1]
			found = append(found, InfoSelector(call))
		}
		for _, child := range children {
			visit(child)
		}
	}
	visit(expr)
	return found
}

// InfoSelector is what a call of info() joins with: its second argument only
// looks like a selector.
func InfoSelector(call *parser.Call) Selector {
	if v, ok := call.Args[len(call.Args)-1].(*parser.VectorSelector); ok && len(call.Args) > 1 {
		onOtherLabel := func(m *labels.Matcher) bool { return m.Name != model.MetricNameLabel }
		if names := slices.DeleteFunc(NewSelector(v.LabelMatchers), onOtherLabel); len(names) > 0 {
			return names
		}
	}
	return named("target_info")
}
