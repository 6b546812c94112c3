package lptest

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/lp"
)

// knownDuals uses more variables than rows, in both senses: a square
// minimization hides mixed-up sizes and signs.
func knownDuals(solver lp.Solver) {
	for _, sign := range []float64{1, -1} {
		m := lp.NewModel("duals")
		x, y, z := m.Continuous("x", 0, lp.Inf), m.Continuous("y", 0, lp.Inf), m.Continuous("z", 0, lp.Inf)
		m.GE("protein", lp.Sum(x, y, z), lp.Const(4))
		m.LE("balance", x.Minus(y), lp.Const(2))
		if cost := lp.Sum(x.Times(2), y.Times(3), z.Times(7)); sign > 0 {
			m.Minimize(cost)
		} else {
			m.Maximize(cost.Times(-1))
		}
		res := expect(m, solver, lp.Options{}, 9*sign)
		same := func(got, want float64) bool { return near(got, want*sign, 1) }
		failIf(!slices.EqualFunc(res.Duals, []float64{2.5, -0.5}, same) || !slices.EqualFunc(res.ReducedCosts, []float64{0, 0, 4.5}, same),
			"duals %v and reduced costs %v, want %v times [2.5 -0.5] and [0 0 4.5]", res.Duals, res.ReducedCosts, sign)
	}
}

func randomDuals(solver lp.Solver) {
	each(25, func(seed uint64) {
		m := randomLP(rand.New(rand.NewPCG(seed, 1)))
		res := solve(m, solver, lp.Options{})
		failIf(res.Status != lp.Optimal, "status %v for a feasible, bounded LP", res.Status)
		certify(m.Problem(), res)
	})
}

// randomLP is a minimization that is feasible around a planted point.
func randomLP(rng *rand.Rand) *lp.Model {
	m := lp.NewModel("random LP")
	planted := make(lp.Point, 3+rng.IntN(25))
	for j := range planted {
		planted[j] = float64(rng.IntN(11) - 5)
		lower, upper, cost := planted[j]-float64(rng.IntN(4)), planted[j]+float64(rng.IntN(4)), rng.NormFloat64()
		switch open := rng.IntN(3) == 0; {
		case open && cost > 0:
			upper = lp.Inf
		case open:
			lower = -lp.Inf
		}
		m.AddObjective(m.Continuous("x", lower, upper).Times(cost))
	}
	for range 2 + rng.IntN(20) {
		randomRow(rng, m, planted)
	}
	return m
}

// certify checks that the duals prove the point optimal: reduced costs are
// c − Aᵀy, and the dual objective equals the primal one.
func certify(p *lp.Problem, res *lp.Result) {
	failIf(len(res.Duals) != p.NumRows() || len(res.ReducedCosts) != p.NumVars(), "%d duals and %d reduced costs for %d rows and %d variables",
		len(res.Duals), len(res.ReducedCosts), p.NumRows(), p.NumVars())
	reduced, proven := slices.Clone(p.Cost), p.Offset
	for i, y := range res.Duals {
		index, value := p.Row(i)
		for k, j := range index {
			reduced[j] -= y * value[k]
		}
		proven += atBound(y, p.RowLower[i], p.RowUpper[i])
	}
	for j, d := range reduced {
		failIf(!near(res.ReducedCosts[j], d, 1), "variable %d has reduced cost %v, but the duals give %v", j, res.ReducedCosts[j], d)
		proven += atBound(d, p.Lower[j], p.Upper[j])
	}
	failIf(!near(proven, res.Objective, 10), "the duals prove %v, but the objective is %v", proven, res.Objective)
}

func atBound(dual, lower, upper float64) float64 {
	switch {
	case math.Abs(dual) < 1e-7:
		return 0
	case dual > 0:
		return dual * lower
	}
	return dual * upper
}
