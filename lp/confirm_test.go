package lp_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
)

// doubted is a canned back end whose claims lp.Solve confirms.
type doubted struct {
	canned
	duals bool
}

func (d doubted) Features() lp.Features { return lp.Features{Duals: d.duals, Checkpoint: true} }

func TestFalseClaimsAreCorrected(t *testing.T) {
	best, fair, poor := lp.Point{1, 0, 1}, lp.Point{1, 1, 0}, lp.Point{1, 0, 0}
	for name, tc := range map[string]struct {
		solver    canned
		start     lp.Point
		corrected bool
	}{
		"true optimum":                 {claim(lp.Optimal, best, 10), nil, false},
		"open gap":                     {claim(lp.Optimal, fair, 11), nil, false},
		"false optimum":                {claim(lp.Optimal, fair, 9), nil, true},
		"infeasible":                   {claim(lp.Infeasible, nil, 0), nil, true},
		"unbounded":                    {claim(lp.Unbounded, nil, 0), nil, true},
		"infeasible or unbounded":      {claim(lp.InfeasibleOrUnbounded, nil, 0), nil, true},
		"bound beaten by the start":    {claim(lp.Optimal, poor, 4), fair, true},
		"infeasible despite the start": {claim(lp.Infeasible, nil, 0), fair, true},
	} {
		m, _ := knapsack()
		res, err := lp.Solve(t.Context(), m, doubted{canned: tc.solver}, lp.Options{Start: tc.start})
		if err != nil || res.Status != lp.Optimal || !slices.Equal(res.Point, best) || res.Bound != 10 || res.Corrected != tc.corrected {
			t.Errorf("%s: got %+v, %v", name, res, err)
		}
	}
}

// splitMarket has the optimum 0, which no short search finds or bounds. It returns that point, and a poor one.
func splitMarket(m *lp.Model) (best, poor lp.Point) {
	rng := rand.New(rand.NewPCG(1, 1))
	x := m.Binaries("x", 60)
	best, poor = make(lp.Point, len(x)), make(lp.Point, len(x))
	for j := range best {
		best[j] = float64(j % 2)
	}
	for range 7 {
		var row lp.Expr
		for _, v := range x {
			row = row.Plus(v.Times(float64(rng.IntN(100))))
		}
		over, under := m.Continuous("over", 0, lp.Inf), m.Continuous("under", 0, lp.Inf)
		m.EQ("split", row.Minus(over).Plus(under), lp.Const(best.Value(row)))
		m.AddObjective(over.Plus(under))
		best, poor = append(best, 0, 0), append(poor, 0, best.Value(row))
	}
	return best, poor
}

func TestHardBlockHidesNoMistakeInAnEasyOne(t *testing.T) {
	m := lp.NewModel("two blocks")
	best, _ := splitMarket(m)
	x := m.Binaries("x", 2)
	m.GE("one", lp.SumOf(x), lp.Const(1))
	m.AddObjective(x[0].Times(5).Plus(x[1].Times(3)))
	res, err := lp.Solve(t.Context(), m, doubted{canned: claim(lp.Optimal, append(best, 1, 0), 5)}, lp.Options{})
	if err != nil || res.Status != lp.Optimal || res.Objective != 3 || !res.Corrected {
		t.Errorf("got %+v, %v; want 3", res, err)
	}
}

func TestRefutedClaimStaysInDoubtAfterBoundedWork(t *testing.T) {
	m := lp.NewModel("hard")
	_, poor := splitMarket(m)
	cost := m.Problem().Objective(poor)
	res, err := lp.Solve(t.Context(), m, doubted{canned: claim(lp.Optimal, poor, cost)}, lp.Options{})
	if err != nil || res.Status != lp.Inexact || res.Objective >= cost || res.Bound > 1e-6 || res.Work > 2.1 {
		t.Errorf("got %+v, %v; want inexact, a better point and a bound of 0", res, err)
	}
	res, err = lp.Solve(t.Context(), m, doubted{canned: claim(lp.Optimal, poor, cost)}, lp.Options{
		Checkpoint: func(lp.Progress) bool { return false },
	})
	if err != nil || res.Status != lp.OtherLimit || res.Bound > 1e-6 || res.Work > 0.005 {
		t.Errorf("stopped at once: got %+v, %v", res, err)
	}
}

func TestClosingBoundIsNotReportedBeforeItIsConfirmed(t *testing.T) {
	m, _ := knapsack()
	_, err := lp.Solve(t.Context(), m, doubted{canned: func(p *lp.Problem, opts lp.Options) *lp.Result {
		opts.Progress(lp.Progress{Objective: lp.Inf, Bound: 11 * p.Scale})
		opts.Progress(lp.Progress{Objective: 9 * p.Scale, Bound: 9 * p.Scale, Point: lp.Point{1, 1, 0}})
		return claim(lp.Optimal, lp.Point{1, 1, 0}, 9)(p, opts)
	}}, lp.Options{Progress: func(now lp.Progress) {
		if now.Bound != 11 {
			t.Errorf("heard %+v", now)
		}
	}})
	if err != nil {
		t.Error(err)
	}
}

func TestDualsMustProveALinearOptimum(t *testing.T) {
	m := lp.NewModel("two sources")
	dear, cheap := m.Continuous("dear", 0, 10), m.Continuous("cheap", 0, 10)
	m.GE("demand", dear.Plus(cheap), lp.Const(10))
	m.Minimize(dear.Times(1.05).Plus(cheap))
	res, err := lp.Solve(t.Context(), m, doubted{duals: true, canned: func(p *lp.Problem, opts lp.Options) *lp.Result {
		res := claim(lp.Optimal, lp.Point{10, 0}, 10.5)(p, opts)
		res.Duals = []float64{1.05 * p.Scale}
		return res
	}}, lp.Options{})
	if err != nil || res.Status != lp.Inexact || math.Abs(res.Bound-10) > 1e-9 || res.Duals != nil {
		t.Errorf("got %+v, %v; want inexact with the bound 10", res, err)
	}
}

// Doing nothing costs nothing, so only the variables' ranges can set the scale.
func TestPenaltyHidesNoProfit(t *testing.T) {
	for _, unit := range []float64{1, 1e-12} {
		m := lp.NewModel("profit")
		bought, sold, short := m.Continuous("bought", 0, 1e9), m.Continuous("sold", 0, lp.Inf), m.Continuous("short", 0, lp.Inf)
		m.LE("stock", sold, lp.Sum(bought, short, m.Binary("sample")))
		m.Maximize(lp.Sum(sold.Times(1.05*unit), bought.Times(-unit), short.Times(-1e12*unit)))
		res, err := lp.Solve(t.Context(), m, builtin.New(), lp.Options{})
		if err != nil || res.Status != lp.Optimal || math.Abs(res.Objective/unit/5e7-1) > 1e-6 {
			t.Errorf("in units of %g: got %+v, %v", unit, res, err)
		}
	}
}

func TestGoalsWithLargeAmounts(t *testing.T) {
	m := lp.NewModel("goals")
	x, y := m.Continuous("x", 0, lp.Inf), m.Continuous("y", 0, lp.Inf)
	m.GE("demand", x.Plus(y), lp.Const(9e11))
	results, err := lp.SolveLexicographic(t.Context(), m, builtin.New(), lp.Options{Start: lp.Point{9e11, 0}},
		lp.Goal{Objective: x.Plus(y)}, lp.Goal{Objective: x.Times(1.01).Plus(y)})
	if err != nil || results[len(results)-1].Objective != 9e11 {
		t.Errorf("got %+v, %v", results, err)
	}
}

func TestCheckpointOfALazySolveGetsOnlyGoodPoints(t *testing.T) {
	m := lp.NewModel("lazy")
	_, poor := splitMarket(m)
	var last lp.Progress
	res, err := lp.SolveLazy(t.Context(), m, builtin.New(), lp.Options{Start: poor, Checkpoint: func(now lp.Progress) bool {
		if now.Work <= last.Work || now.Objective != m.Problem().Objective(poor) || (now.Point != nil) != (last.Work == 0) {
			t.Errorf("%+v follows %+v; only the start is known to be good", now, last)
		}
		last = now
		return now.Work < 0.01
	}}, func(lp.Point) {})
	if err != nil || res.Status != lp.OtherLimit || res.Work < 0.01 {
		t.Errorf("got %+v, %v", res, err)
	}
}

// patient is a canned back end that takes a node limit.
type patient struct{ canned }

func (patient) Features() lp.Features { return lp.Features{NodeLimit: true} }

func TestABackEndGoesOnWhereTheBuiltInSearchFailsToo(t *testing.T) {
	m := lp.NewModel("market")
	best, _ := splitMarket(m)
	m.Integer("wide", 0, lp.Inf)
	best = append(best, 0)
	var limits []int
	solver := patient{func(p *lp.Problem, opts lp.Options) *lp.Result {
		if limits = append(limits, opts.NodeLimit); opts.NodeLimit > 0 {
			return &lp.Result{Status: lp.OtherLimit, Bound: -lp.Inf}
		}
		return claim(lp.Optimal, best, 0)(p, opts)
	}}
	res, err := lp.Solve(t.Context(), m, solver, lp.Options{})
	if err != nil || res.Status != lp.Optimal || res.Objective != 0 || len(limits) != 2 || limits[0] == 0 {
		t.Errorf("got %+v, %v after the node limits %v", res, err, limits)
	}
}

func TestAPointThatLeanedOnABigMBeforeRoundingIsNoError(t *testing.T) {
	m := lp.NewModel("leak")
	on, x := m.Binary("on"), m.Continuous("x", 3, 9)
	m.LE("switch", x, on.Times(1e9))
	m.Minimize(on.Times(5).Plus(x))
	res, err := lp.Solve(t.Context(), m, doubted{canned: claim(lp.Optimal, lp.Point{0, 3}, 3)}, lp.Options{})
	if err != nil || res.Status != lp.Optimal || res.Objective != 8 {
		t.Errorf("got %+v, %v; want 8", res, err)
	}
}
