package lptest

import (
	"github.com/coplan/coplan/lp"
)

// helper is one of lp's logical helpers over conditions a, b, c and a number
// x in [-2, 3], with the value that it must take.
type helper struct {
	name     string
	twoSided bool
	build    func(m *lp.Model, a, b, c, x lp.Var) lp.Linear
	want     func(a, b, c, x float64) float64
}

var helpers = []helper{
	{"and", true,
		func(m *lp.Model, a, b, c, _ lp.Var) lp.Linear { return m.And("y", a, b, c) },
		func(a, b, c, _ float64) float64 { return a * b * c }},
	{"and_at_least", false,
		func(m *lp.Model, a, b, c, _ lp.Var) lp.Linear { return m.AndAtLeast("y", a, b, lp.Not(c)) },
		func(a, b, c, _ float64) float64 { return a * b * (1 - c) }},
	{"or", true,
		func(m *lp.Model, a, b, c, _ lp.Var) lp.Linear { return m.Or("y", a, b, c) },
		func(a, b, c, _ float64) float64 { return max(a, b, c) }},
	{"or_of_a_sum", true,
		func(m *lp.Model, a, b, c, _ lp.Var) lp.Linear { return m.Or("y", a.Plus(b), c) },
		func(a, b, c, _ float64) float64 { return max(a, b, c) }},
	{"product_of_a_sum", true,
		func(m *lp.Model, a, b, _, x lp.Var) lp.Linear { return m.Product("y", lp.Not(a.Plus(b)), x) },
		func(a, b, _, x float64) float64 { return (1 - max(a, b)) * x }},
	{"and_of_a_mixed_sum", true,
		func(m *lp.Model, a, b, c, _ lp.Var) lp.Linear { return m.And("y", a.Plus(lp.Not(b)), c) },
		func(a, b, c, _ float64) float64 { return max(a, 1-b) * c }},
	{"or_of_fractions", true,
		func(m *lp.Model, a, _, _, _ lp.Var) lp.Linear {
			u, v := m.Continuous("u", 0, 0.5), m.Continuous("v", 0, 1)
			m.EQ("halves", u, v)
			m.EQ("whole", u.Plus(v), a)
			return m.Or("y", u.Plus(v))
		},
		func(a, _, _, _ float64) float64 { return a }},
	{"implies_none_of", false,
		func(m *lp.Model, a, b, _, _ lp.Var) lp.Linear {
			y := m.Binary("y")
			m.Implies("y", lp.Not(y), lp.Not(a.Plus(b)))
			return y
		},
		func(a, b, _, _ float64) float64 { return max(a, b) }},
	{"a_sum_implies", false,
		func(m *lp.Model, a, b, _, _ lp.Var) lp.Linear {
			y := m.Binary("y")
			m.Implies("y", a.Plus(b), y)
			return y
		},
		func(a, b, _, _ float64) float64 { return max(a, b) }},
	{"threshold_of_a_sum", false,
		func(m *lp.Model, a, b, c, _ lp.Var) lp.Linear {
			steps := m.ThresholdOr("y", lp.Demand{When: a.Plus(b), Level: 2}, lp.Demand{When: c, Level: 5})
			return steps.Cost(func(level float64) float64 { return level })
		},
		func(a, b, c, _ float64) float64 { return max(2*a, 2*b, 5*c) }},
	{"implies", false,
		func(m *lp.Model, a, _, _, _ lp.Var) lp.Linear {
			y := m.Binary("y")
			m.Implies("y", a, y)
			return y
		},
		func(a, _, _, _ float64) float64 { return a }},
	{"epigraph", false,
		func(m *lp.Model, a, b, _, x lp.Var) lp.Linear {
			return m.Epigraph("y", x, a.Times(2).Minus(lp.Const(1)), b.Times(-3))
		},
		func(a, b, _, x float64) float64 { return max(x, 2*a-1, -3*b) }},
	{"threshold_or", false,
		func(m *lp.Model, a, b, c, _ lp.Var) lp.Linear {
			steps := m.ThresholdOr("y", lp.Demand{When: a, Level: 2}, lp.Demand{When: b, Level: 5}, lp.Demand{When: c, Level: 2})
			return steps.Cost(func(level float64) float64 { return level * level })
		},
		func(a, b, c, _ float64) float64 { return max(4*a, 25*b, 4*c) }},
	{"product", true,
		func(m *lp.Model, a, _, _, x lp.Var) lp.Linear { return m.Product("y", a, x) },
		func(a, _, _, x float64) float64 { return a * x }},
	{"product_at_least", false,
		func(m *lp.Model, a, _, _, x lp.Var) lp.Linear { return m.ProductAtLeast("y", lp.Not(a), x) },
		func(a, _, _, x float64) float64 { return (1 - a) * x }},
	{"indicator", false,
		func(m *lp.Model, a, _, _, x lp.Var) lp.Linear {
			y := m.Continuous("y", -4, 9)
			m.Indicator("y", a, x, y)
			return y
		},
		func(a, _, _, x float64) float64 { return a*x - 4*(1-a) }},
	{"piecewise", true,
		func(m *lp.Model, _, _, _, x lp.Var) lp.Linear { return m.Piecewise("y", x, zigzag...) },
		zigzagAt},
	{"piecewise_at_least", false,
		func(m *lp.Model, _, _, _, x lp.Var) lp.Linear { return m.PiecewiseAtLeast("y", x, zigzag...) },
		zigzagAt},
}

// zigzag falls steeply, rises, falls gently and rises.
var zigzag = []lp.Breakpoint{{X: -2, Y: 5}, {X: -1, Y: 1}, {X: 0, Y: 3}, {X: 2, Y: 2}, {X: 3, Y: 4}}

func zigzagAt(_, _, _, x float64) float64 { return map[float64]float64{-2: 5, -0.5: 2, 0: 3, 3: 4}[x] }

// check puts the helper's whole truth table into one model, and pushes every
// result down, then up.
func (h helper) check(solver lp.Solver) {
	m := lp.NewModel(h.name)
	pin := func(v lp.Var, value float64) lp.Var {
		m.EQ("input", v, lp.Const(value))
		return v
	}
	var results []lp.Linear
	var want []float64
	total := 0.0
	for bits := range 8 {
		a, b, c := float64(bits&1), float64(bits>>1&1), float64(bits>>2)
		for _, x := range []float64{-2, -0.5, 0, 3} {
			results = append(results, h.build(m,
				pin(m.Binary("a"), a), pin(m.Binary("b"), b), pin(m.Binary("c"), c), pin(m.Continuous("x", -2, 3), x)))
			want = append(want, h.want(a, b, c, x))
			total += h.want(a, b, c, x)
		}
	}
	senses := []func(lp.Linear){m.Minimize}
	if h.twoSided {
		senses = append(senses, m.Maximize)
	}
	for _, optimize := range senses {
		optimize(lp.Sum(results...))
		res := expect(m, solver, lp.Options{}, total)
		for i, y := range results {
			failIf(!near(res.Value(y), want[i], 1), "line %d of the truth table is %v, want %v", i, res.Value(y), want[i])
		}
	}
}
