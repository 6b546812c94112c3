package recording

import (
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// Result is rewritten files, and what was done to them.
type Result struct {
	Options Options
	// Original is the input. Baseline is that with its groups merged: the rules
	// of Files, less those Added, correspond to its own one by one. Files ends
	// with [DashboardRules] if that had to be made.
	Original, Baseline, Files      []*rulefile.File
	OriginalDashboards, Dashboards []*Dashboard
	// FirstStep is Baseline with just the panes of Windows added, to be
	// deployed until they have history. It is nil if none need that.
	FirstStep []*rulefile.File

	Added []Added
	// Rewritten counts the rules and panels with a new expression.
	Rewritten int
	Merges    []Merge
	// Stale is set if some rule reads another group's result, where it did not before.
	Stale   bool
	Windows []*Window
	// Notes say what was left alone, and Assumptions what was guessed.
	Notes, Assumptions []string
}

const namesInAssumptions = 3

// Added is a new recording rule.
type Added struct {
	*rulefile.Rule
	// Readers are the names of the rules and panels that read it.
	Readers []string
}

// Predict estimates the usage of the input and of the output, on data with
// these facts and this much history. Nil facts are those planned with, and a
// history of 0 fills every window.
func (r *Result) Predict(facts *workload.Facts, history time.Duration) (before, after Usage) {
	opts := r.Options
	if facts != nil {
		opts.facts = facts
	}
	old, rewritten := newEstimator(opts, r.Original), newEstimator(opts, r.Files)
	old.Scraped, old.Recorded = history, history
	rewritten.Scraped, rewritten.Recorded = history, history
	return old.usage(r.Original, r.OriginalDashboards), rewritten.usage(r.Files, r.Dashboards)
}

// IsAdded reports whether a metric name is that of a new rule.
func (r *Result) IsAdded(name string) bool {
	return slices.ContainsFunc(r.Added, func(a Added) bool { return a.Record == name })
}

func (w *rewriter) report(res *Result) error {
	res.Baseline, res.Files, res.Dashboards, res.Merges, res.Stale = w.baseline, w.files, w.dashboards, w.merges, w.stale
	readers := map[string][]string{}
	reads := func(reader string, e parser.Expr) {
		for _, selector := range parser.ExtractSelectors(e) {
			if name := memstore.Name(selector); !slices.Contains(readers[name], reader) {
				readers[name] = append(readers[name], reader)
			}
		}
	}
	old := rulefile.Rules(w.baseline)
	for _, rule := range rulefile.Rules(w.files) {
		if reads(rule.Name(), rule.AST); w.added[rule.Record] {
			res.Added = append(res.Added, Added{Rule: rule})
			continue
		}
		if rule.Expr != old[0].Expr {
			res.Rewritten++
		}
		old = old[1:]
	}
	for i, d := range w.dashboards {
		for j, p := range d.panels {
			if p.text != res.OriginalDashboards[i].panels[j].text {
				res.Rewritten++
				reads(fmt.Sprintf("panel %q", p.name), p.root)
			}
		}
	}
	for i, a := range res.Added {
		res.Added[i].Readers = readers[a.Record]
	}
	sizes := newEstimator(w.opts, res.Original)
	sizes.usage(res.Original, res.OriginalDashboards)
	res.Notes, res.Assumptions = w.notes, sizes.Sizes.Assumptions(namesInAssumptions)
	return w.reportWindows(res)
}

func (w *rewriter) reportWindows(res *Result) (err error) {
	rules, seen := rulefile.Rules(w.baseline), map[string]bool{}
	panes := rulefile.Changes{Before: map[*rulefile.Rule][]rulefile.Recording{}}
	res.Windows = slices.SortedStableFunc(slices.Values(w.windows), func(a, b *Window) int { return a.Position - b.Position })
	for _, window := range res.Windows {
		for _, pane := range window.panes {
			if w.added[pane.Record] && !seen[pane.Record] {
				reader := rules[window.Position]
				seen[pane.Record], panes.Before[reader] = true, append(panes.Before[reader], pane)
			}
		}
	}
	if len(seen) == 0 {
		return nil
	}
	res.FirstStep = make([]*rulefile.File, len(w.baseline))
	for i, f := range w.baseline {
		if res.FirstStep[i], err = f.Apply(panes); err != nil {
			return err
		}
	}
	return nil
}
