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

// maxRounds is far more than rewriting takes: each round lowers the cost.
const maxRounds = 20

// rewriter works on its result in place.
type rewriter struct {
	Result
	bystanders []bystander
	// writtenElsewhere holds the names that rules outside files record.
	writtenElsewhere map[string]bool
	// uneditable holds the paths of the files in which an edit has failed.
	uneditable map[string]bool
	// warm, if not 0, allows no new rule, and only the windows that this much history fills.
	warm time.Duration
	// widened is set once the narrowest panes have served all the windows that they can.
	widened bool

	// added names the new rules.
	added map[string]bool
	// was gives the expression that a rule had before it was rewritten to this text.
	was map[string]parser.Expr
	// last is the latest round of each reach.
	last map[reach]*round
}

func newRewriter(load *workload.Workload, opts Options) *rewriter {
	return &rewriter{Result: Result{Options: opts, load: load},
		uneditable: map[string]bool{}, added: map[string]bool{}, last: map[reach]*round{},
		was: map[string]parser.Expr{}, writtenElsewhere: map[string]bool{}}
}

// Rewrite plans a workload's rule files, and its dashboards if asked. It writes nothing.
func Rewrite(ctx context.Context, load *workload.Workload, opts Options) (*Result, error) {
	opts.facts = &load.Facts
	opts.EvaluationInterval = cmp.Or(opts.EvaluationInterval, workload.DefaultEvaluationInterval)
	w := newRewriter(load, opts)
	if err := w.read(load); err != nil {
		return nil, err
	}
	w.Original, w.Baseline, w.OriginalDashboards = slices.Clone(w.Files), slices.Clone(w.Files), slices.Clone(w.Dashboards)
	if err := w.upgrade(); err != nil {
		return nil, err
	}
	if err := w.settle(ctx); err != nil {
		return nil, err
	}
	err := w.report(ctx)
	return new(w.Result), err // A copy, which lets go of the rounds.
}

func (w *rewriter) read(load *workload.Workload) error {
	byFile, sources := map[string][]*workload.Query{}, dataSources(load.Queries)
	for _, q := range load.Queries {
		byFile[q.Origin.File] = append(byFile[q.Origin.File], q)
	}
	for _, source := range w.Options.DataSources {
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
			w.Files = append(w.Files, parsed)
			if len(rulefile.Rules([]*rulefile.File{parsed})) >= len(queries) && !isDashboard {
				continue
			}
			w.note("%s has queries that are not in a list of groups that can be edited", f.Path)
		case isDashboard && w.Options.Dashboards:
			w.Dashboards = append(w.Dashboards, w.readDashboard(f, queries, sources, sizes))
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
	if text := fmt.Sprintf(format, args...); !slices.Contains(w.Notes, text) {
		w.Notes = append(w.Notes, text)
	}
}

// settle rewrites until nothing changes.
func (w *rewriter) settle(ctx context.Context) error {
	for range maxRounds + len(w.Files) { // A file that cannot be edited costs a round.
		changed, err := w.improve(ctx)
		if err == nil && !changed && w.Options.LongWindows > 0 && !w.widened {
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
	if w.Options.MergeGroups {
		if changed, err = w.mergeGroups(ctx); err != nil {
			return false, err
		}
	}
	for _, reach := range []reach{acrossGroups, withinGroups, fromDashboards} {
		// Panels wait until the rules have settled, so that nothing is recorded for both.
		if reach == acrossGroups && w.Options.Staleness == 0 || reach == fromDashboards && (changed || len(w.Dashboards) == 0) {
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
	w.Series += e.series
	w.Windows = append(w.Windows, e.windows...)
	w.Stale = w.Stale || e.stale
	for i, d := range w.Dashboards {
		if w.Dashboards[i], err = d.apply(e.panels); err != nil {
			return false, err
		}
	}
	return len(e.Exprs)+len(e.panels) > 0, w.addDashboardRules(e.forPanels)
}

// apply edits all the rule files or, if one cannot be edited, none.
func (w *rewriter) apply(changes rulefile.Changes) (applied bool, err error) {
	edited := make([]*rulefile.File, len(w.Files))
	for i, f := range w.Files {
		if edited[i], err = f.Apply(changes); errors.Is(err, rulefile.ErrLayout) {
			w.uneditable[f.Path] = true
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	w.Files = edited
	return true, nil
}
