package search_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/oracle"
)

func TestCoupledShapesAgainstEnumeration(t *testing.T) {
	t.Parallel()
	for _, c := range oracle.Coupled(t, 12) {
		c.Check(t, coplan.Options{}, nil)
	}
}

// These are large enough to be refined and branched on, and small enough for one MILP.
func TestThePortfolioAgreesWithTheWholeModel(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		for name, m := range map[string]*memo.Memo{
			"tenants": memogen.Tenants(6, 20, seed), "rates": memogen.Rates(6, 20, seed), "pipelines": memogen.Pipelines(4, 12, seed),
		} {
			whole := mustSelect(t, m, coplan.Options{Formulation: coplan.Plain})
			s := mustSelect(t, m, coplan.Options{})
			if math.Abs(s.Cost/whole.Cost-1) > 2e-6 || s.LowerBound > whole.Cost*(1+1e-9) || s.Status != coplan.Optimal {
				t.Errorf("%s %d: [%g, %g], but the whole model gives %g", name, seed, s.LowerBound, s.Cost, whole.Cost)
			}
		}
	}
}

type broken struct{}

func (broken) Name() string { return "broken" }

func (broken) Solve(context.Context, *lp.Problem, lp.Options) (*lp.Result, error) {
	return nil, errors.New("it died")
}

func spaceOf(t *testing.T, m *memo.Memo) *contexts.Space {
	t.Helper()
	space, err := contexts.Build(t.Context(), m, contexts.Options{DropDominated: true})
	if err != nil {
		t.Fatal(err)
	}
	return space
}

func TestTheSecondSolverTakesOverFromOneThatFails(t *testing.T) {
	t.Parallel()
	for _, strategy := range []search.Strategy{search.Exact, search.MILP} {
		out, err := search.RunWith(t.Context(), spaceOf(t, memogen.Dashboard(8, 1)), search.Options{Solver: broken{}, Strategy: strategy}, builtin.New())
		if err != nil {
			t.Fatal(err)
		}
		if out.Bound < out.Plan.Objective*(1-lp.DefaultGap) || out.Solver != "builtin" {
			t.Errorf("%s: [%g, %g] by %q is no proof by builtin", strategy, out.Bound, out.Plan.Objective, out.Solver)
		}
		if !slices.ContainsFunc(out.Warnings, func(w string) bool { return strings.Contains(w, "broken failed") }) {
			t.Errorf("%s: the warnings %q do not name the failure", strategy, out.Warnings)
		}
	}
}

func TestASolverThatFailsGetsNoCredit(t *testing.T) {
	t.Parallel()
	for _, m := range []*memo.Memo{memogen.Facility(6, 10, 1), memogen.Dashboard(8, 1)} {
		if s := mustSelect(t, m, coplan.Options{Solver: broken{}}); s.Search.Solver != "" || s.Search.Solves != 0 {
			t.Errorf("%d solves by %q", s.Search.Solves, s.Search.Solver)
		}
	}
}
