package lptest

import (
	"math"

	"github.com/coplan/coplan/lp"
)

// known is a small model whose optimum can be seen by eye.
type known struct {
	name    string
	optimum float64 // NaN: infeasible; infinite: unbounded
	build   func(m *lp.Model)
}

var knownModels = []known{
	{"empty", 7, func(m *lp.Model) { m.Minimize(lp.Const(7)) }},
	{"tiny_row", 2, func(m *lp.Model) {
		x := m.Binaries("x", 3)
		m.LE("budget", lp.Sum(x[0].Times(3e-9), x[1].Times(4e-9), x[2].Times(5e-9)), lp.Const(8e-9))
		m.Maximize(lp.SumOf(x))
	}},
	{"huge_row", 2.5, func(m *lp.Model) {
		x := m.Continuous("x", 0, 9)
		m.LE("bytes", x.Times(2e17), lp.Const(5e17))
		m.Maximize(x)
	}},
	{"no_rows", -4, func(m *lp.Model) { m.Minimize(m.Integer("x", 0, 4.5).Times(-1)) }},
	{"no_objective", 0, func(m *lp.Model) {
		m.EQ("sum", m.Integer("x", 0, 9).Times(3).Plus(m.Integer("y", 0, 9).Times(5)), lp.Const(19))
	}},
	{"maximize_with_constant", 19, func(m *lp.Model) {
		x, y := m.Continuous("x", 0, lp.Inf), m.Continuous("y", 0, lp.Inf)
		m.LE("total", x.Plus(y), lp.Const(4))
		m.LE("mix", x.Plus(y.Times(3)), lp.Const(6))
		m.Maximize(lp.Sum(x.Times(3), y.Times(2), lp.Const(7)))
	}},
	{"knapsack", 10, func(m *lp.Model) { knapsack(m) }},
	{"ranges", -1, func(m *lp.Model) {
		x, y := m.Continuous("x", -lp.Inf, lp.Inf), m.Continuous("y", -lp.Inf, lp.Inf)
		m.Range("sum", 2, x.Plus(y), 5)
		m.Range("difference", -3, x.Minus(y), 1)
		m.Range("free", -lp.Inf, x, lp.Inf)
		m.Minimize(x.Times(2))
	}},
	{"negative_integers", -10, func(m *lp.Model) {
		x, y := m.Integer("x", -lp.Inf, lp.Inf), m.Integer("y", -lp.Inf, -3)
		m.GE("floor", x.Times(2), lp.Const(-27))
		m.Minimize(x.Minus(y))
	}},
	{"integer_without_upper_bound", 12, func(m *lp.Model) {
		x := m.Integer("x", 0, lp.Inf)
		m.LE("cap", x.Times(2), lp.Const(25))
		m.Maximize(x)
	}},
	{"fixed_and_unused", 7.5, func(m *lp.Model) {
		x, off, y := m.Continuous("x", 2.5, 2.5), m.Binary("off"), m.Continuous("y", 0, 10)
		m.Continuous("unused", -lp.Inf, lp.Inf)
		m.SetBounds(off, 0, 0)
		m.GE("cover", y.Plus(off.Times(9)), x.Times(2))
		m.LE("empty", lp.Const(0), lp.Const(1))
		m.Minimize(x.Plus(y))
	}},
	{"many_digits", 1.0 / 3, func(m *lp.Model) {
		x, n := m.Continuous("x", 0, 1), m.Integer("n", 0, 1e9)
		m.EQ("third", x.Times(3), lp.Const(1))
		m.Range("large", 987654320.5, n, 987654321.5)
		m.Minimize(x)
	}},
	{"awkward_names", 2, func(m *lp.Model) {
		var xs []lp.Var
		for _, name := range []string{"", "x", "x", "two words", "* RHS\nENDATA", "größe"} {
			xs = append(xs, m.Binary(name))
			m.LE(name, xs[len(xs)-1], lp.Const(1))
		}
		m.GE("", lp.SumOf(xs), lp.Const(1.5))
		m.Minimize(lp.SumOf(xs))
	}},
	{"big_m", 105, func(m *lp.Model) {
		open, flow := m.Binary("open"), m.Continuous("flow", 0, lp.Inf)
		m.LE("gate", flow, open.Times(1e5))
		m.GE("demand", flow, lp.Const(5))
		m.Minimize(open.Times(100).Plus(flow))
	}},
	{"infeasible_lp", math.NaN(), func(m *lp.Model) {
		x, y := m.Continuous("x", 0, 10), m.Continuous("y", 0, 10)
		m.GE("much", x.Plus(y), lp.Const(5))
		m.LE("little", x.Plus(y.Times(2)), lp.Const(4))
		m.Minimize(x)
	}},
	{"infeasible_in_integers", math.NaN(), func(m *lp.Model) {
		x := m.Binaries("x", 3)
		for i := range x {
			m.EQ("pair", x[i].Plus(x[(i+1)%3]), lp.Const(1))
		}
		m.Minimize(x[0])
	}},
	{"infeasible_empty_row", math.NaN(), func(m *lp.Model) {
		x := m.Binary("x")
		m.GE("never", x.Minus(x), lp.Const(1))
	}},
	{"no_integer_in_bounds", math.NaN(), func(m *lp.Model) { m.Minimize(m.Integer("x", 0.2, 0.8)) }},
	{"unbounded_lp", -lp.Inf, func(m *lp.Model) {
		x, y := m.Continuous("x", 0, lp.Inf), m.Continuous("y", 0, lp.Inf)
		m.LE("close", x.Minus(y), lp.Const(1))
		m.Minimize(x.Times(-1))
	}},
	{"unbounded_mip", lp.Inf, func(m *lp.Model) {
		x, y := m.Integer("x", 0, lp.Inf), m.Continuous("y", 0, lp.Inf)
		m.LE("close", x.Minus(y), lp.Const(1))
		m.Maximize(x)
	}},
	{"unbounded_unused_variable", -lp.Inf, func(m *lp.Model) {
		x, y := m.Continuous("x", -lp.Inf, 0), m.Continuous("y", 0, 5)
		m.GE("some", y, lp.Const(1))
		m.Minimize(x.Plus(y))
	}},
}

// knapsack has the optimum 10, and its relaxation 10.2.
func knapsack(m *lp.Model) []lp.Var {
	x := m.Binaries("take", 3)
	m.LE("weight", lp.Sum(x[0].Times(3), x[1].Times(4), x[2].Times(5)), lp.Const(8))
	m.Maximize(lp.Sum(x[0].Times(4), x[1].Times(5), x[2].Times(6)))
	return x
}

func (k known) model() *lp.Model {
	m := lp.NewModel(k.name)
	k.build(m)
	return m
}

func (k known) check(solver lp.Solver) {
	if !math.IsInf(k.optimum, 0) {
		expect(k.model(), solver, lp.Options{}, k.optimum)
		return
	}
	status := solve(k.model(), solver, lp.Options{}).Status
	failIf(status != lp.Unbounded && status != lp.InfeasibleOrUnbounded, "status %v, want unbounded", status)
}

func relaxation(solver lp.Solver) {
	m := lp.NewModel("relaxed knapsack")
	knapsack(m)
	res := expect(m, solver, lp.Options{Relax: true}, 10.2)
	failIf(lp.FeaturesOf(solver).Duals && (len(res.Duals) != 1 || !near(res.Duals[0], 1.2, 1)), "duals %v, want [1.2]", res.Duals)
}
