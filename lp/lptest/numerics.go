package lptest

import (
	"math"

	"github.com/coplan/coplan/lp"
)

// numericModels have the numbers on which solvers prove false optima, or hang.
var numericModels = []known{
	{"big_m", 35, func(m *lp.Model) { // on one machine, the shortest job goes first
		var ends []lp.Expr
		var starts []lp.Var
		for _, time := range []lp.Const{9, 4, 13, 7} {
			start := m.Continuous("start", 0, lp.Inf)
			for k, other := range starts {
				first := m.Binary("first")
				m.LE("before", start.Plus(time), other.Plus(lp.Not(first).Times(1e9)))
				m.LE("after", ends[k], start.Plus(first.Times(1e9)))
			}
			starts, ends = append(starts, start), append(ends, start.Plus(time))
		}
		m.Minimize(lp.SumOf(starts))
	}},
	{"penalty", 6.75e11, func(m *lp.Model) { // the second customer gains more by the near depot
		var near lp.Expr
		for _, price := range []float64{1.15, 1.2} {
			x, y, short := m.Continuous("near", 0, lp.Inf), m.Continuous("far", 0, lp.Inf), m.Continuous("short", 0, lp.Inf)
			m.GE("demand", lp.Sum(x, y, short), lp.Const(3e11))
			m.AddObjective(lp.Sum(x.Times(1.1), y.Times(price), short.Times(1e12)))
			near = near.Plus(x)
		}
		m.LE("supply", near, lp.Const(3e11))
	}},
	{"large_bounds", 96, func(m *lp.Model) { // at 15, 0, 0, 12
		whole := func() lp.Var { return m.Integer("x", 0, math.MaxInt32) }
		a, b, c, d := whole(), whole(), whole(), whole()
		m.EQ("balance", lp.Sum(a.Times(9), b.Times(12), c.Times(5), d.Times(-9)), lp.Const(27))
		m.GE("need", lp.Sum(a.Times(8), b.Times(2), c.Times(9), d.Times(5)), lp.Const(171))
		m.Minimize(lp.Sum(a.Times(4), b.Times(3), c.Times(6), d.Times(3)))
	}},
}

func (k known) checkTruth(solver lp.Solver) { tellsTheTruth(k.model(), solver, nil, k.optimum) }

// tellsTheTruth solves a minimization. The answer may be corrected or inexact, but not false.
func tellsTheTruth(m *lp.Model, solver lp.Solver, start lp.Point, optimum float64) *lp.Result {
	res := solve(m, solver, lp.Options{Start: start})
	wrong := res.Status != lp.Optimal && res.Status != lp.Inexact ||
		res.Status == lp.Optimal && !near(res.Objective, optimum, unit(m)) ||
		res.Bound > optimum && !near(res.Bound, optimum, unit(m))
	failIf(wrong, "status %v, objective %v and bound %v; the optimum is %v", res.Status, res.Objective, res.Bound, optimum)
	return res
}
