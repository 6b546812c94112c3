package recording

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// The rules that only dashboards read go into a file and a group of their own.
const (
	DashboardRules = "coplan-dashboards.rules.yaml"
	dashboardGroup = "coplan-dashboards"
)

// Dashboard is a Grafana dashboard's JSON. It does not change.
type Dashboard struct {
	Path   string
	Text   []byte
	panels []*panel
}

// readDashboard makes panels of these queries, and finds what keeps any from being rewritten.
func (w *rewriter) readDashboard(f workload.File, queries []*workload.Query, sources []string, sizes *estimate.Estimator) *Dashboard {
	d := &Dashboard{Path: f.Path, Text: f.Text}
	for _, q := range queries {
		if q.Kind != workload.Panel {
			continue
		}
		p := &panel{query: q, from: q.Target.Place.From, to: q.Target.Place.To}
		switch {
		case p.to == 0:
			p.obstacle = "only a dashboard in JSON can be rewritten"
		case w.Options.EvaluationInterval >= workload.DefaultLookback:
			p.obstacle = "at this evaluation interval, a recorded series would be absent between its samples"
		case len(w.Options.DataSources) == 0 && len(sources) > 1:
			p.obstacle = fmt.Sprintf("panels read the data sources %s; --data-source names those that have the rules",
				strings.Join(sources, ", "))
		case len(w.Options.DataSources) > 0 && !slices.Contains(w.Options.DataSources, q.Target.DataSource):
			p.obstacle = fmt.Sprintf("no --data-source names %s", q.Target.DataSource)
		default:
			p.obstacle = q.Target.Hazard
		}
		if p.obstacle != "" {
			w.note("%s: a panel is left as it is where %s", f.Path, p.obstacle)
		}
		interval := q.Target.MinInterval
		for _, selector := range workload.Selectors(q.Expr) {
			interval = max(interval, sizes.Series(selector).Interval)
		}
		p.sparse = w.Options.FixedWindow > 0 && w.Options.FixedWindow < leastSamples*interval
		p.setText(q.Text, w.Options.FixedWindow)
		d.panels = append(d.panels, p)
	}
	slices.SortStableFunc(d.panels, func(a, b *panel) int { return a.from - b.from })
	return d
}

// dataSources lists those that panels read. Dashboards that each leave the choice
// to one variable, or to Grafana's default, are taken to read the same one.
func dataSources(queries []*workload.Query) []string {
	var named, open []string
	openByBoard := map[string][]string{}
	for _, q := range queries {
		if q.Kind != workload.Panel {
			continue
		}
		source, board := q.Target.DataSource, q.Origin.GroupKey
		if source != "default" && !strings.HasPrefix(source, "$") {
			named = append(named, source)
		} else if !slices.Contains(openByBoard[board], source) {
			openByBoard[board] = append(openByBoard[board], source)
		}
		if len(openByBoard[board]) > len(open) {
			open = openByBoard[board]
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(named, open))))
}

// apply returns the dashboard with new expressions for some panels.
func (d *Dashboard) apply(exprs map[*panel]string) (*Dashboard, error) {
	out := &Dashboard{Path: d.Path}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	done := 0
	for _, p := range d.panels {
		text.Write(d.Text[done:p.from])
		moved := *p
		moved.from = text.Len()
		if expr, ok := exprs[p]; ok {
			moved.setText(expr, 0)
			if moved.root == nil {
				return nil, fmt.Errorf("%s: %s: the rewritten query does not parse: %s", d.Path, p.query.Title(), expr)
			}
			if err := encoder.Encode(expr); err != nil {
				return nil, err
			}
			text.Truncate(text.Len() - len("\n"))
		} else {
			text.Write(d.Text[p.from:p.to])
		}
		moved.to = text.Len()
		done = p.to
		out.panels = append(out.panels, &moved)
	}
	out.Text = append(text.Bytes(), d.Text[done:]...)
	return out, nil
}

// Panel is a dashboard's query, with its variables filled in.
type Panel struct {
	Query *workload.Query
	// Baseline is the query with its windows fixed, if it was Rewritten. After must equal it.
	Baseline, After parser.Expr
	Rewritten       bool
	// Fixed is set if Baseline differs from the query.
	Fixed bool
}

// Panels lists the queries of all the dashboards.
func (r *Result) Panels() (all []Panel) {
	for i, d := range r.Dashboards {
		for j, after := range d.panels {
			before := r.OriginalDashboards[i].panels[j]
			p := Panel{Query: before.query, Baseline: before.query.Expr, After: before.query.Expr}
			if after.text != before.text {
				p.Baseline, p.After = before.valued(before.fixed), after.valued(after.text)
				p.Rewritten, p.Fixed = true, before.fixed != before.text
			}
			all = append(all, p)
		}
	}
	return all
}

// addDashboardRules puts rules into the dashboards' own file, making it if need be.
func (w *rewriter) addDashboardRules(rules []rulefile.Recording) (err error) {
	if len(rules) == 0 {
		return nil
	}
	i := slices.IndexFunc(w.Files, func(f *rulefile.File) bool { return baseName(f.Path) == DashboardRules })
	if i < 0 {
		f, err := rulefile.New(DashboardRules, dashboardGroup, rules...)
		w.Files = append(w.Files, f)
		return err
	}
	existing := rulefile.Rules(w.Files[i : i+1])
	if len(existing) == 0 || !existing[0].Group.Movable || len(existing[0].Group.Labels) > 0 || !w.servesPanels(existing[0].Group) {
		return InputError{fmt.Errorf("%s: this name is for the rules that dashboards read, in a plain group; rename the file",
			w.Files[i].Path)}
	}
	w.Files[i], err = w.Files[i].Apply(rulefile.Changes{Before: map[*rulefile.Rule][]rulefile.Recording{existing[0]: rules}})
	return err
}
