package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// Options steer [Rewrite]. With MergeGroups, Staleness, Dashboards and
// LongWindows all zero, no result changes.
type Options struct {
	// EvaluationInterval is for the groups that name none; 0 means a minute.
	EvaluationInterval time.Duration
	Costs              workload.Costs
	Select             coplan.Options
	// Deadline, if not zero, is when to stop looking for more to share.
	Deadline time.Time
	// MaxSeries, if not nil, limits the estimated series of all new rules.
	MaxSeries *float64
	// EnforcedLabel is prometheus-operator's enforcedNamespaceLabel, or "".
	EnforcedLabel string

	// MergeGroups merges the groups of one document that would share a result.
	MergeGroups bool
	// Staleness lets groups whose interval is at most this read each other's results.
	Staleness time.Duration
	// Dashboards lets panels read recorded series, from DataSources if any are named.
	Dashboards  bool
	DataSources []string
	// FixedWindow, if not 0, may replace a panel's $__rate_interval and $__interval.
	FixedWindow time.Duration
	// LongWindows lets windows at least this long be computed from panes.
	LongWindows time.Duration

	facts *workload.Facts
}

func (o Options) of(load *workload.Workload) Options {
	o.facts = &load.Facts
	o.EvaluationInterval = cmp.Or(o.EvaluationInterval, workload.DefaultEvaluationInterval)
	return o
}

// maxRounds is far more than rewriting takes: each round lowers the cost.
const maxRounds = 20

type rewriter struct {
	opts       Options
	files      []*rulefile.File
	dashboards []*Dashboard
	bystanders []bystander
	// writtenElsewhere holds the names that rules outside files record.
	writtenElsewhere map[string]bool
	// uneditable holds the paths of the files in which an edit has failed.
	uneditable map[string]bool
	// warm, if not 0, allows no new rule, and only the windows that this much history fills.
	warm time.Duration
	// widened is set once the narrowest panes have served all the windows that they can.
	widened bool

	// baseline is the input with its groups merged.
	baseline []*rulefile.File
	// added names the new rules, and series counts theirs.
	added   map[string]bool
	series  float64
	merges  []Merge
	windows []*Window
	stale   bool
	notes   []string
	// was gives the expression that a rule had before it was rewritten to this text.
	was map[string]parser.Expr
	// last is the latest round of each reach.
	last map[reach]*round
}

func newRewriter(opts Options) *rewriter {
	return &rewriter{opts: opts, uneditable: map[string]bool{}, added: map[string]bool{}, last: map[reach]*round{},
		was: map[string]parser.Expr{}, writtenElsewhere: map[string]bool{}}
}

// Rewrite plans a workload's rule files, and its dashboards if asked. It writes nothing.
func Rewrite(ctx context.Context, load *workload.Workload, opts Options) (*Result, error) {
	w := newRewriter(opts.of(load))
	if err := w.read(load); err != nil {
		return nil, err
	}
	res := &Result{Options: w.opts, Original: slices.Clone(w.files), OriginalDashboards: slices.Clone(w.dashboards),
		load: load}
	w.baseline = slices.Clone(w.files)
	if err := w.upgrade(); err != nil {
		return nil, err
	}
	if err := w.settle(ctx); err != nil {
		return nil, err
	}
	return res, w.report(ctx, res)
}

func (w *rewriter) read(load *workload.Workload) error {
	byFile, sources := map[string][]*workload.Query{}, dataSources(load.Queries)
	for _, q := range load.Queries {
		byFile[q.Origin.File] = append(byFile[q.Origin.File], q)
	}
	for _, source := range w.opts.DataSources {
		reads := func(q *workload.Query) bool { return q.Target != nil && q.Target.DataSource == source }
		if !slices.ContainsFunc(load.Queries, reads) {
			return InputError{fmt.Errorf("no panel reads the data source %q; they read: %s", source,
				strings.Join(sources, ", "))}
		}
	}
	sizes := estimate.New(load)
	for _, f := range load.Files {
		queries := byFile[f.Path]
		isDashboard := slices.ContainsFunc(queries, func(q *workload.Query) bool { return q.Kind == workload.Panel })
		switch {
		case isRollout(f.Path, load.Files):
			w.note("%s is part of another input's rollout, and is left out", f.Path)
			continue
		case f.Rules:
			parsed, err := rulefile.Parse(f.Path, asSaved(f))
			if err != nil {
				return InputError{err}
			}
			w.files = append(w.files, parsed)
			if len(rulefile.Rules([]*rulefile.File{parsed})) >= len(queries) && !isDashboard {
				continue
			}
			w.note("%s has queries that are not in a list of groups that can be edited", f.Path)
		case isDashboard && w.opts.Dashboards:
			w.dashboards = append(w.dashboards, w.readDashboard(f, queries, sources, sizes))
		case isDashboard:
			w.note("%s is a dashboard, and is left as it is without --dashboards", f.Path)
		case len(queries) > 0:
			w.note("%s holds no rules, and is left as it is", f.Path)
		}
		for _, q := range queries {
			w.watchQuery(q)
		}
	}
	for _, m := range load.Mentions {
		w.watchMention(m)
	}
	return nil
}

// asSaved puts back the byte order mark that reading took off.
func asSaved(f workload.File) []byte {
	if info, err := os.Stat(f.Path); err == nil && info.Mode().IsRegular() {
		if saved, err := os.ReadFile(f.Path); err == nil && string(saved) == "\ufeff"+string(f.Text) {
			return saved
		}
	}
	return f.Text
}

// InputError is for a file that can be planned but not rewritten.
type InputError struct{ error }

func (e InputError) Unwrap() error { return e.error }

func (w *rewriter) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(w.notes, text) {
		w.notes = append(w.notes, text)
	}
}

// settle rewrites until nothing changes.
func (w *rewriter) settle(ctx context.Context) error {
	for range maxRounds + len(w.files) { // A file that cannot be edited costs a round.
		changed, err := w.improve(ctx)
		if err == nil && !changed && w.opts.LongWindows > 0 && !w.widened {
			w.widened = true
			changed, err = w.improve(ctx)
		}
		if err != nil || !changed {
			return err
		}
	}
	w.note("rewriting stopped early; a second run may share more")
	return nil
}

// improve runs one round of each kind that the options allow.
func (w *rewriter) improve(ctx context.Context) (changed bool, err error) {
	if w.opts.MergeGroups {
		if changed, err = w.mergeGroups(ctx); err != nil {
			return false, err
		}
	}
	for _, reach := range []reach{acrossGroups, withinGroups, fromDashboards} {
		// Panels wait until the rules have settled, so that nothing is recorded for both.
		if reach == acrossGroups && w.opts.Staleness == 0 || reach == fromDashboards && (changed || len(w.dashboards) == 0) {
			continue
		}
		edited, err := w.rewrite(ctx, reach)
		if err != nil {
			return false, err
		}
		changed = changed || edited
	}
	return changed, nil
}

func (w *rewriter) rewrite(ctx context.Context, reach reach) (changed bool, err error) {
	w.last[reach] = w.newRound(reach)
	scopes, err := w.last[reach].plan(ctx)
	if err != nil {
		return false, err
	}
	return w.commit(scopes)
}

// commit edits the files as the scopes' plans say.
func (w *rewriter) commit(scopes []*scope) (changed bool, err error) {
	e := &edits{panels: map[*panel]string{}, added: map[string]bool{}}
	e.Exprs = map[*rulefile.Rule]string{}
	e.Before = map[*rulefile.Rule][]rulefile.Recording{}
	for _, s := range scopes {
		s.emit(e)
	}
	if applied, err := w.apply(e.Changes); !applied {
		return true, err // Other files may read what this one was to record, so the round starts over.
	}
	maps.Copy(w.added, e.added)
	w.series += e.series
	w.windows = append(w.windows, e.windows...)
	w.stale = w.stale || e.stale
	for i, d := range w.dashboards {
		if w.dashboards[i], err = d.apply(e.panels); err != nil {
			return false, err
		}
	}
	return len(e.Exprs)+len(e.panels) > 0, w.addDashboardRules(e.forPanels)
}

// apply edits all the rule files or, if one cannot be edited, none.
func (w *rewriter) apply(changes rulefile.Changes) (applied bool, err error) {
	edited := make([]*rulefile.File, len(w.files))
	for i, f := range w.files {
		if edited[i], err = f.Apply(changes); errors.Is(err, rulefile.ErrLayout) {
			w.uneditable[f.Path] = true
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	w.files = edited
	return true, nil
}
