package recording

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/internal/human"
)

// Result is rewritten files, and what was done to them.
type Result struct {
	Options Options
	// Original is the input. Baseline is that with its groups merged: the rules
	// of Files, less those Added, correspond to its own one by one. Files ends
	// with [DashboardRules] if that had to be made.
	Original, Baseline, Files      []*rulefile.File
	OriginalDashboards, Dashboards []*Dashboard
	// Steps are to be deployed until the panes of Windows have WarmUp of history.
	// The first is Baseline with just the panes added. Backfill is the text of
	// [BackfillFile]. All are zero if no pane is new.
	Steps    []Step
	WarmUp   time.Duration
	Backfill []byte

	Added []Added
	// Series is the estimated number that the added rules write.
	Series float64
	// Rewritten counts the rules and panels with a new expression.
	Rewritten int
	Merges    []Merge
	// Stale is set if some rule reads another group's result, where it did not before.
	Stale   bool
	Windows []*Window
	// Notes say what was left alone, and Assumptions what was guessed.
	Notes, Assumptions []string
	LeftAlone          []LeftAlone

	load *workload.Workload
}

// Added is a new recording rule.
type Added struct {
	File   string `json:"file"`
	Group  string `json:"group"`
	Record string `json:"record"`
	Expr   string `json:"expr"`
	// Readers are the names of the rules and panels that read it.
	Readers []string `json:"readers"`
}

// Data is what a prediction is for. The zero value is the facts planned with, and full windows.
type Data struct {
	Facts *workload.Facts
	// Scraped and Recorded are how far back such series have samples.
	Scraped, Recorded time.Duration
}

// Predict estimates the usage of the input and of the output.
func (r *Result) Predict(data Data) (before, after Usage) {
	opts := r.Options
	opts.facts = cmp.Or(data.Facts, opts.facts)
	usage := func(files []*rulefile.File, dashboards []*Dashboard) Usage {
		e := newEstimator(opts, files)
		e.Scraped, e.Recorded = data.Scraped, data.Recorded
		return e.usage(files, dashboards)
	}
	return usage(r.Original, r.OriginalDashboards), usage(r.Files, r.Dashboards)
}

// Facts are those that the result was planned with.
func (r *Result) Facts() *workload.Facts { return r.Options.facts }

// IsAdded reports whether a metric name is that of a new rule.
func (r *Result) IsAdded(name string) bool {
	return slices.ContainsFunc(r.Added, func(a Added) bool { return a.Record == name })
}

func (w *rewriter) report(ctx context.Context) error {
	slices.SortStableFunc(w.Windows, func(a, b *Window) int { return a.Position - b.Position })
	readers := map[string][]string{}
	reads := func(reader string, e parser.Expr) {
		for _, selector := range workload.Selectors(e) {
			if name := selector.Metric(); !slices.Contains(readers[name], reader) {
				readers[name] = append(readers[name], reader)
			}
		}
	}
	old, unchanged := rulefile.Rules(w.Baseline), map[*rulefile.Rule]bool{}
	for _, rule := range rulefile.Rules(w.Files) {
		reads(rule.Name(), rule.AST)
		if w.added[rule.Record] {
			w.Added = append(w.Added, Added{File: rule.Group.File.Path, Group: rule.Group.Name, Record: rule.Record, Expr: rule.Expr})
			continue
		}
		unchanged[rule] = rule.Expr == old[0].Expr
		old = old[1:]
		if g := rule.Group; w.groupObstacle(g) != "" {
			w.note("%s: group %q is left as it is: %s", g.File.Path, g.Name, w.groupObstacle(g))
		}
		if !unchanged[rule] {
			w.Rewritten++
		}
	}
	for _, p := range w.Panels() {
		if p.Rewritten {
			w.Rewritten++
			reads(p.Query.Title(), p.After)
		}
	}
	for i, a := range w.Added {
		w.Added[i].Readers = readers[a.Record]
	}
	err := w.planRollout(ctx)
	prices := newEstimator(w.Options, w.Original)
	total := prices.usage(w.Original, w.OriginalDashboards)
	w.Assumptions = prices.Sizes.Assumptions(human.Names)
	w.LeftAlone = w.leftAlone(unchanged, total)
	w.Notes = append(w.Notes, w.load.Skipped()...)
	return err
}
