package tests_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/oracle"
)

// pipeline is a model whose steps fail the test on an error.
type pipeline struct {
	*formulation.Model
	t *testing.T
}

func newPipeline(t *testing.T, m *memo.Memo, space contexts.Options, form formulation.Options) pipeline {
	t.Helper()
	p := pipeline{t: t}
	built, err := contexts.Build(t.Context(), m, space)
	p.must(err)
	p.Model, err = formulation.Build(t.Context(), built, form)
	p.must(err)
	return p
}

func (p pipeline) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p pipeline) addCost() { p.must(costterms.Add(p.t.Context(), p.Model)) }

func (p pipeline) solve(m *lp.Model) *lp.Result {
	res, err := lp.Solve(p.t.Context(), m, builtin.New(), lp.Options{})
	p.must(err)
	return res
}

func TestStartAndSolvedAgainstEnumeration(t *testing.T) {
	t.Parallel()
	for _, c := range oracle.Cases(t, *firstSeed+100_000, *caseCount/2) {
		want := c.Optimum(nil)
		if math.IsInf(want, 1) {
			continue
		}
		first := mustSelect(t, c.Memo, coplan.Options{Strategy: coplan.Greedy})
		for _, plain := range []bool{false, true} {
			p := newPipeline(t, c.Memo, contexts.Options{}, formulation.Options{Plain: plain})
			p.addCost()
			start, err := coplan.Start(p.Model, first)
			p.must(err)
			if from, err := decode.Plan(p.Model, start); err != nil || !near(from.Bill.Total(), first.Cost) {
				t.Errorf("seed %d, plain %t: the start is not the plan: %v", c.Seed, plain, err)
			}
			s, err := coplan.Solved(p.Model, p.solve(p.LP))
			p.must(err)
			value, bound, status := s.Cost, s.LowerBound, coplan.Optimal
			if s.Objective != nil {
				value, bound, status = s.Objective.Value, s.Objective.LowerBound, coplan.Feasible
			}
			if s.Status != status || !near(value, want) || !near(bound, want) {
				t.Errorf("seed %d, plain %t: %s in [%g, %g], want %s at %g", c.Seed, plain, s.Status, bound, value, status, want)
			}
		}
	}
}

func TestMistakesInThePipelineAreErrors(t *testing.T) {
	for cause, c := range map[string]struct {
		reduced bool
		steps   func(p pipeline)
	}{
		"call costterms.Add before": {false, func(pipeline) {}},
		"call costterms.Add once": {false, func(p pipeline) {
			p.addCost()
			if costterms.Add(t.Context(), p.Model) == nil {
				t.Error("the cost is added again with no error")
			}
		}},
		"the plan to exclude is nil": {false, func(p pipeline) { p.addCost(); decode.Exclude(p.Model, nil, nil) }},
		`a row over "sales-view"`:    {true, func(p pipeline) { p.addCost(); p.LP.LE("off", p.Runs("sales-view"), lp.Const(0)) }},
		"the next best plan may need": {true, func(p pipeline) {
			p.addCost()
			best, err := decode.Plan(p.Model, p.solve(p.LP).Point)
			p.must(err)
			decode.Exclude(p.Model, best.Graph, nil)
		}},
		"none meets the rows": {false, func(p pipeline) {
			p.addCost()
			p.LP.GE("both", lp.Sum(p.Runs("sales-view"), p.Runs("scan-sales")), lp.Const(2))
		}},
	} {
		p := newPipeline(t, threeReports(t, nil), contexts.Options{DropDominated: c.reduced}, formulation.Options{})
		c.steps(p)
		res, err := lp.Solve(t.Context(), p.LP, builtin.New(), lp.Options{})
		if err == nil {
			_, err = coplan.Solved(p.Model, res)
		}
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestExcludeWithNoQueriesGivesTheNextBestPlan(t *testing.T) {
	c, _ := oracle.New(t, 0, threeReports(t, nil))
	p := newPipeline(t, c.Memo, contexts.Options{}, formulation.Options{})
	p.addCost()
	best, err := decode.Plan(p.Model, p.solve(p.LP).Point)
	p.must(err)
	decode.Exclude(p.Model, best.Graph, nil)
	s, err := coplan.Solved(p.Model, p.solve(p.LP))
	p.must(err)
	if want := c.Optimum(func(other *check.Plan) bool { return other.Objective > best.Objective }); s.Status != coplan.Optimal || !near(s.Cost, want) {
		t.Errorf("%s at %g, want %g", s.Status, s.Cost, want)
	}
}

func TestSolvedGivesABoundOnlyIfItIsOneOnTheCost(t *testing.T) {
	for name, c := range map[string]struct {
		reduced, proven bool
		solve           func(p pipeline) *lp.Result
	}{
		"a reduced space": {true, true, func(p pipeline) *lp.Result { p.addCost(); return p.solve(p.LP) }},
		"a reduced space and a row": {true, false, func(p pipeline) *lp.Result {
			p.LP.LE("off", p.Nodes[0].On(), lp.Const(0))
			p.addCost()
			return p.solve(p.LP)
		}},
		"a term before the cost": {false, false, func(p pipeline) *lp.Result {
			p.LP.AddObjective(p.Runs("sales-view"))
			p.addCost()
			return p.solve(p.LP)
		}},
		"a term after the cost": {false, false, func(p pipeline) *lp.Result {
			p.addCost()
			p.LP.AddObjective(p.Runs("sales-view"))
			return p.solve(p.LP)
		}},
		"a scaled copy": {false, false, func(p pipeline) *lp.Result {
			p.addCost()
			return p.solve(p.LP.Problem().Scaled(nil).Model())
		}},
	} {
		p := newPipeline(t, threeReports(t, map[string]float64{"views": 2}), contexts.Options{DropDominated: c.reduced}, formulation.Options{})
		s, err := coplan.Solved(p.Model, c.solve(p))
		p.must(err)
		if c.proven != (s.Status == coplan.Optimal) || c.proven != (s.LowerBound > 0) {
			t.Errorf("%s: %s in [%g, %g]", name, s.Status, s.LowerBound, s.Cost)
		}
	}
}

func TestStartAndSolvedRefuseWhatIsNotOfTheModel(t *testing.T) {
	m := threeReports(t, map[string]float64{"views": 1})
	p := newPipeline(t, m, contexts.Options{}, formulation.Options{})
	p.addCost()
	for name, s := range map[string]*coplan.Selection{
		"nil": nil, "over the limit": mustSelect(t, threeReports(t, nil), coplan.Options{}), "another memo's": mustSelect(t, countMinMemo(t), coplan.Options{}),
	} {
		if _, err := coplan.Start(p.Model, s); !errors.Is(err, coplan.ErrIllegalPlan) {
			t.Errorf("a start that is %s: %v", name, err)
		}
	}
	if _, err := coplan.Solved(p.Model, nil); !errors.Is(err, coplan.ErrNoPlan) {
		t.Errorf("no result: %v", err)
	}
	var err error
	p.Model, err = formulation.Build(t.Context(), p.Space.With(p.Space.Checker, p.Space.Queries[:1]), formulation.Options{})
	p.must(err)
	p.addCost()
	if _, err := coplan.Solved(p.Model, p.solve(p.LP)); !errors.Is(err, coplan.ErrIllegalPlan) {
		t.Errorf("one query of three: %v", err)
	}
}
