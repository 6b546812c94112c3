package lp_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
)

func TestRowsAndColumnsMayComeInAnyOrder(t *testing.T) {
	const size = 12
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 1))
		m, want := lp.NewModel("mixed"), mat.NewDense(size, size, nil)
		for m.NumRows() < size || m.NumVars() < size {
			i, j := m.NumRows(), m.NumVars()
			if j == size || i < size && rng.IntN(2) == 0 {
				var terms []lp.Term
				for range j {
					at, a := rng.IntN(j), float64(rng.IntN(5)-2)
					terms = append(terms, m.Var(at).Times(a))
					want.Set(i, at, want.At(i, at)+a)
				}
				m.AddRow("row", 0, 1, terms...)
				continue
			}
			var entries []lp.Entry
			for range i {
				at, a := rng.IntN(i), float64(rng.IntN(5)-2)
				entries = append(entries, m.Row(at).Times(a))
				want.Set(at, j, want.At(at, j)+a)
			}
			m.AddColumn("column", 0, 0, 1, entries...)
			if rng.IntN(3) == 0 {
				m = m.Clone()
			}
		}
		p := m.Problem()
		if err := errors.Join(m.Err(), p.Validate()); err != nil || !mat.Equal(p.Matrix(), want) {
			t.Fatalf("seed %d: %v\n%v\nwant\n%v", seed, err, mat.Formatted(p.Matrix()), mat.Formatted(want))
		}
	}
}

func TestMistakesInEditing(t *testing.T) {
	other := lp.NewModel("other")
	foreign := other.AddRow("foreign", 0, 1)
	for name, edit := range map[string]func(m *lp.Model, x lp.Var, row lp.Row){
		"foreign row":      func(m *lp.Model, _ lp.Var, _ lp.Row) { m.AddColumn("y", 0, 0, 1, foreign.Times(1)) },
		"zero row":         func(m *lp.Model, _ lp.Var, _ lp.Row) { m.SetRowBounds(lp.Row{}, 0, 1) },
		"row out of range": func(m *lp.Model, _ lp.Var, _ lp.Row) { m.SetRowBounds(m.Row(-1), 0, 1) },
		"NaN entry":        func(m *lp.Model, _ lp.Var, r lp.Row) { m.AddColumn("y", 0, 0, 1, r.Times(math.NaN())) },
		"NaN cost":         func(m *lp.Model, x lp.Var, _ lp.Row) { m.SetCost(x, math.NaN()) },
		"crossed row":      func(m *lp.Model, _ lp.Var, r lp.Row) { m.SetRowBounds(r, 2, 1) },
		"clone's variable": func(m *lp.Model, _ lp.Var, _ lp.Row) { m.Minimize(m.Clone().Binary("y")) },
		"one breakpoint":   func(m *lp.Model, x lp.Var, _ lp.Row) { m.Piecewise("f", x, lp.Breakpoint{}) },
		"a jump":           func(m *lp.Model, x lp.Var, _ lp.Row) { m.Piecewise("f", x, lp.Breakpoint{}, lp.Breakpoint{Y: 1}) },
		"no big-M": func(m *lp.Model, x lp.Var, _ lp.Row) {
			m.Indicator("if", m.Binary("b"), m.Continuous("y", 0, lp.Inf), x)
		},
	} {
		m := lp.NewModel(name)
		x := m.Continuous("x", 0, 10)
		edit(m, x, m.LE("row", x, lp.Const(5)))
		if !errors.Is(m.Err(), lp.ErrInvalidModel) {
			t.Errorf("%s: got %v", name, m.Err())
		}
	}
}

func TestCloneChangesOnItsOwn(t *testing.T) {
	m, x := knapsack()
	clone := m.Clone()
	clone.SetBounds(x[2], 0, 0)
	mine, theirs := m.Binary("mine"), clone.Binary("theirs")
	for _, tc := range []struct {
		m            *lp.Model
		own, foreign lp.Var
		want, third  float64
	}{{m, mine, theirs, 10, 1}, {clone, theirs, mine, 9, 0}} {
		res, err := lp.Solve(t.Context(), tc.m, builtin.New(), lp.Options{})
		if err != nil || res.Objective != tc.want || res.Value(x[2]) != tc.third || tc.m.Var(2) != x[2] {
			t.Fatalf("got %+v, %v; want %v", res, err, tc.want)
		}
		if math.IsNaN(res.Value(tc.own)) || !math.IsNaN(res.Value(tc.foreign.Plus(x[0]))) {
			t.Errorf("its own variable is %v, and the other's %v", res.Value(tc.own), res.Value(tc.foreign))
		}
	}
}

func TestResultKnowsItsModel(t *testing.T) {
	m, _ := knapsack()
	other, x := knapsack()
	res, err := lp.Solve(t.Context(), m, builtin.New(), lp.Options{Relax: true})
	if err != nil || !math.IsNaN(res.Value(x[0])) || !math.IsNaN(res.Dual(other.Row(0))) || !(res.Dual(m.Row(0)) > 0) {
		t.Errorf("got %+v, %v; want NaN for the other model alone", res, err)
	}
}

func TestWarmStartFillsInPiecewise(t *testing.T) {
	points := []lp.Breakpoint{{X: 1, Y: 5}, {X: 2, Y: 1}, {X: 4, Y: 3}, {X: 8, Y: 1}, {X: 9, Y: 4}}
	for at, want := range map[float64]float64{1: 5, 1.5: 3, 2: 1, 3: 2, 6: 2, 8: 1, 9: 4} {
		m := lp.NewModel("piecewise")
		x := m.Continuous("x", 0, 20)
		exact, atLeast := m.Piecewise("f", x, points...), m.PiecewiseAtLeast("g", x, points...)
		start := m.Problem().Complete(lp.Point{at})
		if err := m.Problem().Check(start); err != nil || start.Value(exact) != want || start.Value(atLeast) != want {
			t.Errorf("at %v: %v and %v, %v; want %v", at, start.Value(exact), start.Value(atLeast), err, want)
		}
	}
}

func TestConvexCostNeedsNoBinaries(t *testing.T) {
	m := lp.NewModel("convex")
	m.PiecewiseAtLeast("cost", m.Continuous("x", 0, 9), lp.Breakpoint{}, lp.Breakpoint{X: 4, Y: 4}, lp.Breakpoint{X: 9, Y: 30})
	if m.Err() != nil || m.Problem().IsMIP() {
		t.Errorf("got %v, %v", m.Problem().Stats(), m.Err())
	}
}

func TestHelpersRefuseWhatWouldCutOffSolutions(t *testing.T) {
	helpers := map[string]func(m *lp.Model, condition lp.Linear, x lp.Var){
		"Product":   func(m *lp.Model, c lp.Linear, x lp.Var) { m.Product("y", c, x) },
		"Indicator": func(m *lp.Model, c lp.Linear, x lp.Var) { m.Indicator("y", c, x, lp.Const(3)) },
		"Or":        func(m *lp.Model, c lp.Linear, x lp.Var) { m.Epigraph("top", x, m.Or("y", c)) },
		"And":       func(m *lp.Model, c lp.Linear, x lp.Var) { m.Epigraph("top", x, m.And("y", c)) },
		"Implies":   func(m *lp.Model, c lp.Linear, x lp.Var) { m.Implies("y", c, m.Epigraph("top", x)) },
		"ThresholdOr": func(m *lp.Model, c lp.Linear, x lp.Var) {
			m.ThresholdOr("y", lp.Demand{When: c})
			m.Epigraph("top", x)
		},
	}
	for name, helper := range helpers {
		for use, tc := range map[string]struct {
			ok  bool
			run func(m *lp.Model, b, x lp.Var)
		}{
			"a count":         {false, func(m *lp.Model, _, x lp.Var) { helper(m, m.Integer("n", 0, 5), x) }},
			"an amount":       {false, func(m *lp.Model, _, x lp.Var) { helper(m, x, x) }},
			"a count in sums": {false, func(m *lp.Model, b, x lp.Var) { helper(m, b.Plus(m.Integer("n", 0, 5)), x) }},
			"a sum":           {true, func(m *lp.Model, b, x lp.Var) { helper(m, b.Plus(m.Binary("c")), x) }},
			"a maximum":       {true, func(m *lp.Model, b, x lp.Var) { helper(m, m.Epigraph("c", b.Plus(m.Binary("c"))), x) }},
			"a count's top":   {false, func(m *lp.Model, b, x lp.Var) { helper(m, m.Epigraph("c", b, m.Integer("n", 0, 5)), x) }},
			"a sum's product": {true, func(m *lp.Model, b, x lp.Var) { helper(m, m.Product("c", b, b.Plus(m.Binary("c"))), x) }},
			"shifted, widened": {false, func(m *lp.Model, _, x lp.Var) {
				n := m.Integer("n", 3, 4)
				helper(m, n.Minus(lp.Const(3)), x)
				m.SetBounds(n, 0, 4)
			}},
			"widened above":   {false, func(m *lp.Model, b, x lp.Var) { helper(m, b, x); m.SetBounds(x, 0, 100) }},
			"widened below":   {false, func(m *lp.Model, b, x lp.Var) { helper(m, b, x); m.SetBounds(x, -1, 10) }},
			"wider condition": {false, func(m *lp.Model, b, x lp.Var) { helper(m, lp.Not(b), x); m.SetBounds(b, 0, 5) }},
			"narrowed and back": {true, func(m *lp.Model, b, x lp.Var) {
				m.SetBounds(b, 0, 0)
				helper(m, b, x)
				m.SetBounds(x, 2, 3)
				m.SetBounds(x, 0, 10)
				m.SetBounds(b, 0, 1)
			}},
		} {
			m := lp.NewModel(name)
			tc.run(m, m.Binary("b"), m.Continuous("x", 0, 10))
			if err := m.Clone().Err(); (err == nil) != tc.ok || err != nil && !errors.Is(err, lp.ErrInvalidModel) {
				t.Errorf("%s, %s: got %v", name, use, err)
			}
		}
	}
}
