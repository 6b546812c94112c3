package search_test

import (
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/report"
	"github.com/coplan/coplan/search"
	"github.com/coplan/coplan/tests/memogen"
)

// shapes between them give every worker a turn.
func shapes() map[string]*memo.Memo {
	return map[string]*memo.Memo{
		"dashboard": memogen.Dashboard(20, 1), "windows": memogen.Windows(40, 2, 1), "rates": memogen.Rates(8, 30, 1),
		"tenants": memogen.Tenants(8, 30, 1), "facility": memogen.Facility(25, 40, 1), "joins": memogen.Joins(7, 5, 6, 1),
		"diamonds": memogen.Diamonds(5, 6, 6, 1), "circuit": memogen.Circuit(120, 5, 1), "cube": memogen.Cube(4, 12, 1),
	}
}

func TestASearchThatIsCutShortHasATrueGap(t *testing.T) {
	t.Parallel()
	for name, m := range shapes() {
		whole, cut := mustSelect(t, m, coplan.Options{}), 0
		for _, share := range []float64{0.1, 0.3, 0.6, 0.9} {
			s, err := coplan.Select(t.Context(), m, coplan.Options{Work: share * whole.Search.Work})
			if errors.Is(err, coplan.ErrNoPlan) {
				continue
			}
			if err != nil {
				t.Fatal(err)
			}
			if s.LowerBound > whole.Cost*(1+1e-9) || s.Cost < whole.LowerBound*(1-1e-9) {
				t.Errorf("%s: [%g, %g] lacks the optimum, %g", name, s.LowerBound, s.Cost, whole.Cost)
			}
			if open := s.Gap() > 1e-6; open != (s.Status == coplan.WorkLimit) {
				t.Errorf("%s: the status is %s at a gap of %g", name, s.Status, s.Gap())
			} else if open {
				cut++
			}
		}
		if cut == 0 {
			t.Errorf("%s was never cut short", name)
		}
	}
}

// The searches run at once, so that each is the others' load.
func TestTheSameWorkGivesTheSameAnswer(t *testing.T) {
	t.Parallel()
	for name, m := range shapes() {
		var answers [3]*coplan.Selection
		var errs [3]error
		var all sync.WaitGroup
		for i, threads := range []int{1, 2, 5} {
			all.Add(1)
			go func() {
				defer all.Done()
				answers[i], errs[i] = coplan.Select(t.Context(), m, coplan.Options{Work: 0.03, Threads: threads, Seed: 7})
			}()
		}
		all.Wait()
		if err := errors.Join(errs[:]...); err != nil {
			t.Fatal(err)
		}
		for _, s := range answers[1:] {
			first := answers[0]
			if diff := cmp.Diff(first.Plan(), s.Plan()) + cmp.Diff(first.Search.Workers, s.Search.Workers); diff != "" || s.LowerBound != first.LowerBound {
				t.Errorf("%s: bounds %g and %g, and\n%s", name, first.LowerBound, s.LowerBound, diff)
			}
		}
	}
}

func ran(workers []search.WorkerStats, name string) bool {
	return slices.ContainsFunc(workers, func(w search.WorkerStats) bool { return w.Name == name })
}

func TestTheReportSaysWhoDidWhat(t *testing.T) {
	t.Parallel()
	free, limited, fastest := memogen.Facility(25, 40, 1), memogen.Dashboard(4, 1), memogen.Dashboard(4, 1)
	limited.Limits = map[string]float64{memo.MemoryBytes: 0.99 * mustSelect(t, limited, coplan.Options{}).Resources[memo.MemoryBytes]}
	fastest.CostModel, fastest.Objective = 3, memo.Cores
	for i, m := range []*memo.Memo{free, limited, fastest} {
		s, gained := mustSelect(t, m, coplan.Options{}), 0.0
		for _, w := range s.Search.Workers {
			gained += w.BoundGain
		}
		bound := report.Minimized(s).LowerBound
		if !near(gained, bound) || !ran(s.Search.Workers, s.Search.PlanBy) || !ran(s.Search.Workers, s.Search.BoundBy) {
			t.Errorf("memo %d: the bound is %g, and the report %+v", i, bound, s.Search)
		}
	}
}

func TestALimitThatCannotBindChangesNothing(t *testing.T) {
	t.Parallel()
	free, limited := memogen.Dashboard(20, 1), memogen.Dashboard(20, 1)
	limited.Limits = map[string]float64{"cores": 1e9}
	a, b := mustSelect(t, free, coplan.Options{}), mustSelect(t, limited, coplan.Options{})
	if diff := cmp.Diff(a.Plan(), b.Plan()); diff != "" || b.Search.Work > 1.2*a.Search.Work {
		t.Errorf("the work is %g for %g, and\n%s", b.Search.Work, a.Search.Work, diff)
	}
}

func within(t *testing.T, m *memo.Memo, bytes int64) (*search.Outcome, error) {
	t.Helper()
	checker, err := check.New(t.Context(), m, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return search.RunWithin(t.Context(), checker, bytes, search.Options{})
}

func TestAPartTooLargeForAMILPEndsWithATrueGap(t *testing.T) {
	t.Parallel()
	m := memogen.Facility(25, 40, 1)
	optimum := mustSelect(t, m, coplan.Options{}).Cost
	out, err := within(t, m, 150*int64(spaceOf(t, m).Size()))
	if err != nil {
		t.Fatal(err)
	}
	if ran(out.Workers, "milp") || out.Bound > optimum*(1-1e-6) || out.Bound < optimum/2 || len(out.Warnings) == 0 {
		t.Errorf("the bound is %g for an optimum of %g, after %+v", out.Bound, optimum, out.Stats)
	}
}

func TestASpacePastTheMemoryLimitIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := within(t, memogen.Facility(25, 40, 1), 10_000); !errors.Is(err, contexts.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestNestedResultsGetAPlanWithNoSpace(t *testing.T) {
	t.Parallel()
	out, err := within(t, memogen.Diamonds(16, 30, 30, 1), 10_000)
	if err != nil {
		t.Fatal(err)
	}
	if out.PlanBy != "anneal-memo" || out.Plan.Err() != nil || len(out.Warnings) == 0 {
		t.Errorf("the plan has the error %v, after %+v", out.Plan.Err(), out.Stats)
	}
}

func TestTheJointSpaceBoundsTheOptimum(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		m := memogen.Diamonds(4, 5, 5, seed)
		checker := spaceOf(t, m).Checker
		bound, err := search.BoundJointly(t.Context(), checker)
		if optimum := mustSelect(t, m, coplan.Options{}).Cost; err != nil || bound > optimum*(1+1e-9) || bound < optimum/2 || math.IsNaN(bound) {
			t.Errorf("seed %d: the bound is %g for an optimum of %g: %v", seed, bound, optimum, err)
		}
	}
}
