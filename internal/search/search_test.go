package search_test

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/memogen"
	"github.com/coplan/coplan/internal/oracle"
	"github.com/coplan/coplan/internal/search"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/memo"
)

// watcher ends a search once one of its stages has logged a lower gap than the record before.
type watcher struct {
	slog.Handler
	stage string
	stop  func()

	mu sync.Mutex
	// gap is the latest, and logged what it was at the last record.
	gap, logged float64
	worked      bool
}

func (*watcher) Enabled(context.Context, slog.Level) bool { return true }

func (w *watcher) Handle(_ context.Context, r slog.Record) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	r.Attrs(func(a slog.Attr) bool {
		if a.Key == "gap" {
			w.gap = a.Value.Float64()
		}
		return true
	})
	if r.Message == w.stage && w.gap < w.logged {
		w.worked = true
		w.stop()
	}
	w.logged = w.gap
	return nil
}

func TestEachStageLowersTheGap(t *testing.T) {
	for _, c := range []struct {
		name, stage string
		memo        *memo.Memo
	}{
		{"sharing", "relax", memogen.Dashboard(8, 1)},
		{"nested results", "anneal", memogen.Cube(7, 12, 1)},
		{"windows", "refine", memogen.Windows(40, 2, 1)},
		{"reader constraints", "refine", memogen.Tenants(10, 40, 1)},
		{"latency limits", "refine", memogen.Pipelines(8, 12, 1)},
		{"rates", "branch", memogen.Rates(10, 40, 1)},
		{"held memory", "polish", memogen.Dashboard(100, 1)},
	} {
		t.Run(c.stage+" "+c.name, func(t *testing.T) {
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			w := &watcher{Handler: slog.DiscardHandler, stage: c.stage, stop: stop, logged: 0.05}
			if _, err := coplan.Select(ctx, c.memo, coplan.Options{Threads: 1, Logger: slog.New(w)}); err != nil {
				t.Fatal(err)
			}
			if !w.worked {
				t.Error("the stage did not lower the gap")
			}
		})
	}
}

func TestCoupledShapesAgainstEnumeration(t *testing.T) {
	for _, c := range oracle.Coupled(t, 12) {
		c.Check(t, coplan.Options{}, nil)
	}
}

// These are large enough to be refined and branched on, and small enough for one MILP.
func TestRefinedSearchAgreesWithTheWholeModel(t *testing.T) {
	for seed := range uint64(2) {
		for name, m := range map[string]*memo.Memo{
			"tenants": memogen.Tenants(6, 20, seed), "rates": memogen.Rates(6, 20, seed), "pipelines": memogen.Pipelines(4, 12, seed),
		} {
			whole := run(t, m, search.Options{Method: search.Plain})
			staged := run(t, m, search.Options{})
			optimum := whole.Plan.Objective
			if math.Abs(staged.Plan.Objective/optimum-1) > 2e-6 || staged.Bound > optimum*(1+1e-9) || staged.Bound < optimum*(1-2e-6) {
				t.Errorf("%s %d: [%g, %g], but the whole model gives %g", name, seed, staged.Bound, staged.Plan.Objective, optimum)
			}
		}
	}
}

func run(t *testing.T, m *memo.Memo, opts search.Options) *search.Outcome {
	t.Helper()
	checker, err := check.New(t.Context(), m, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if opts.Solver == nil {
		opts.Solver = builtin.New()
	}
	opts.Gap, opts.Threads, opts.Logger = lp.DefaultGap, 2, slog.New(slog.DiscardHandler)
	out, err := search.Run(t.Context(), checker, checker.Index.AllQueries(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

type broken struct{}

func (broken) Name() string { return "broken" }

func (broken) Solve(context.Context, *lp.Problem, lp.Options) (*lp.Result, error) {
	return nil, errors.New("it died")
}

func TestTheFallbackTakesOverFromASolverThatFails(t *testing.T) {
	m := memogen.Dashboard(8, 1)
	out := run(t, m, search.Options{Solver: broken{}, Fallback: builtin.New})
	if out.Bound < out.Plan.Objective*(1-lp.DefaultGap) {
		t.Errorf("[%g, %g] is no proof", out.Bound, out.Plan.Objective)
	}
	if !slices.ContainsFunc(out.Warnings, func(w string) bool { return strings.Contains(w, "broken failed") }) {
		t.Errorf("the warnings %q do not name the failure", out.Warnings)
	}
}

// Otherwise one hard part could take all the time, and leave the next with no bound.
func TestEveryPartIsRelaxedBeforeAnyIsBranchedOn(t *testing.T) {
	m, other := memogen.Rates(10, 40, 1), memogen.Facility(14, 20, 1)
	m.Groups = append(m.Groups, other.Groups...)
	m.Queries = append(m.Queries, other.Queries...)
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	if _, err := coplan.Select(t.Context(), m, coplan.Options{Threads: 1, Logger: logger}); err != nil {
		t.Fatal(err)
	}
	before, _, branched := strings.Cut(log.String(), "msg=branch")
	if !branched || !strings.Contains(before, "msg=relax queries=40 ") || !strings.Contains(before, "msg=relax queries=20 ") {
		t.Errorf("before the first branching:\n%s", before)
	}
}
