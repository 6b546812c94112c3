package recording

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan"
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

	// MergeGroups merges the groups of one document that would share a result.
	MergeGroups bool
	// Staleness lets groups whose interval is at most this read each other's results.
	Staleness time.Duration
	// Dashboards lets panels read recorded series.
	Dashboards bool
	// LongWindows lets windows at least this long be computed from panes.
	LongWindows time.Duration

	facts *workload.Facts
}

// maxRounds is far more than rewriting takes: each round lowers the cost.
const maxRounds = 10

type rewriter struct {
	opts       Options
	files      []*rulefile.File
	dashboards []*Dashboard
	// bystanders are the queries that stay as they are.
	bystanders []parser.Expr
	// baseline is the input with its groups merged.
	baseline []*rulefile.File
	added    map[string]bool
	merges   []Merge
	windows  []*Window
	stale    bool
	notes    []string
}

// Rewrite plans a workload's rule files, and its dashboards if asked. It writes nothing.
func Rewrite(ctx context.Context, load *workload.Workload, opts Options) (*Result, error) {
	if opts.facts = &load.Facts; opts.EvaluationInterval == 0 {
		opts.EvaluationInterval = workload.DefaultEvaluationInterval
	}
	w := &rewriter{opts: opts, added: map[string]bool{}}
	if err := w.read(load); err != nil {
		return nil, err
	}
	res := &Result{Options: opts, Original: slices.Clone(w.files), OriginalDashboards: slices.Clone(w.dashboards)}
	w.baseline = slices.Clone(w.files)
	for rounds, changed := 0, true; changed; rounds++ {
		if rounds == maxRounds {
			w.note("rewriting stopped after %d rounds; a second run may share more", maxRounds)
			break
		}
		var err error
		if changed, err = w.improve(ctx); err != nil {
			return nil, err
		}
	}
	return res, w.report(res)
}

func (w *rewriter) read(load *workload.Workload) error {
	for _, f := range load.Files {
		queries := slices.DeleteFunc(slices.Clone(load.Queries), func(q *workload.Query) bool { return q.Origin.File != f.Path })
		has := func(kinds ...workload.Kind) bool {
			return slices.ContainsFunc(queries, func(q *workload.Query) bool { return slices.Contains(kinds, q.Kind) })
		}
		switch {
		case isFirstStep(f.Path, load.Files):
			w.note("%s is the first step of another input's rollout, and is left out", f.Path)
		case has(workload.Recording, workload.Alerting):
			parsed, err := rulefile.Parse(f.Path, asSaved(f))
			if err != nil {
				return InputError{err}
			}
			w.files = append(w.files, parsed)
			w.noteUntouched(parsed)
		case has(workload.Panel) && w.opts.Dashboards:
			d, err := newDashboard(f, queries)
			if err != nil {
				return InputError{err}
			}
			w.dashboards = append(w.dashboards, d)
		case has(workload.Panel):
			w.note("%s is a dashboard, and is left as it is without --dashboards", f.Path)
		default:
			w.note("%s holds no rules, and is left as it is", f.Path)
		}
		for _, q := range queries {
			if q.Kind == workload.Panel || q.Kind == workload.Plain {
				w.bystanders = append(w.bystanders, q.Expr)
			}
		}
	}
	return nil
}

// isFirstStep reports whether a file is the earlier version of another one, as
// when a whole output folder is read again.
func isFirstStep(path string, all []workload.File) bool {
	separator := string(filepath.Separator)
	final := strings.Replace(separator+filepath.Clean(path), separator+FirstStepFolder+separator, separator, 1)
	return final != separator+filepath.Clean(path) &&
		slices.ContainsFunc(all, func(f workload.File) bool { return separator+filepath.Clean(f.Path) == final })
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

func (w *rewriter) noteUntouched(f *rulefile.File) {
	if len(f.Groups) == 0 {
		w.note("%s is left as it is: its rules are not in a list of groups that can be edited", f.Path)
	}
	for _, g := range f.Groups {
		switch {
		case len(g.Rules) == 0:
		case g.Frozen != "":
			w.note("%s: group %q is left as it is: %s", f.Path, g.Name, g.Frozen)
		case g.Limit > 0:
			w.note("%s: group %q is left as it is: its limit would apply to new rules too", f.Path, g.Name)
		}
	}
}

func (w *rewriter) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(w.notes, text) {
		w.notes = append(w.notes, text)
	}
}

// improve runs one round of each kind that the options allow.
func (w *rewriter) improve(ctx context.Context) (changed bool, err error) {
	if w.opts.MergeGroups {
		if changed, err = w.mergeGroups(ctx); err != nil {
			return false, err
		}
	}
	for _, reach := range []reach{acrossGroups, fromDashboards, withinGroups} {
		if reach == acrossGroups && w.opts.Staleness == 0 || reach == fromDashboards && len(w.dashboards) == 0 {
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
	e := &edits{panels: map[*panel]string{}}
	e.Exprs, e.Before = map[*rulefile.Rule]string{}, map[*rulefile.Rule][]rulefile.Recording{}
	for _, s := range w.newRound(reach).scopes() {
		s.offer()
		if err := s.choose(ctx); err != nil {
			return false, err
		}
		if reach == acrossGroups {
			s.linkGroups(func(a, b *rulefile.Group) { w.stale = w.stale || a != b })
		}
		s.emit(e)
	}
	for i, f := range w.files {
		if w.files[i], err = f.Apply(e.Changes); err != nil {
			return false, err
		}
	}
	for i, d := range w.dashboards {
		if w.dashboards[i], err = d.apply(e.panels); err != nil {
			return false, err
		}
	}
	return len(e.Exprs)+len(e.panels) > 0, w.addDashboardRules(e.forPanels)
}
