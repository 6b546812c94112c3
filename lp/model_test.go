package lp_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/mat"

	"github.com/coplan/coplan/lp"
)

func TestRowsMergeTermsAndMoveConstants(t *testing.T) {
	m := lp.NewModel("m")
	x, y := m.Continuous("x", -1, 2), m.Integer("y", 0, lp.Inf)
	m.LE("le", lp.Sum(x, y, x.Times(2), lp.Const(1)), y.Plus(lp.Const(5)))
	m.EQ("eq", y, x)
	m.Range("range", 1, y.Times(4).Plus(lp.Const(1)), 9)
	m.AddRow("raw", 0, lp.Inf, x.Times(0), y.Times(1), y.Times(1))
	m.Minimize(y)
	m.Maximize(x.Plus(lp.Const(2)))
	m.AddObjective(x.Times(0.5))
	want := &lp.Problem{
		Name: "m", Maximize: true, Offset: 2, Scale: 1,
		Cost: []float64{1.5, 0}, Lower: []float64{-1, 0}, Upper: []float64{2, lp.Inf},
		Integer: []bool{false, true}, VarNames: []string{"x", "y"},
		RowLower: []float64{-lp.Inf, 0, 0, 0}, RowUpper: []float64{4, 0, 8, lp.Inf}, RowNames: []string{"le", "eq", "range", "raw"},
		RowStart: []int32{0, 1, 3, 4, 5}, Index: []int32{0, 1, 0, 1, 1}, Value: []float64{3, 1, -1, 4, 2},
	}
	if diff := cmp.Diff(want, m.Problem()); diff != "" || m.Err() != nil {
		t.Errorf("%v\n%s", m.Err(), diff)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	foreign := lp.NewModel("other").Binary("z")
	for want, mistake := range map[string]func(m *lp.Model, x lp.Var){
		`row "r": the coefficient of "x" is NaN`:  func(m *lp.Model, x lp.Var) { m.LE("r", x.Times(math.NaN()), x) },
		`row "r": the coefficient of "x" is +Inf`: func(m *lp.Model, x lp.Var) { m.LE("r", x.Times(1e308), x.Times(-1e308)) },
		`row "r": the constant is +Inf`:           func(m *lp.Model, x lp.Var) { m.LE("r", x, lp.Const(lp.Inf)) },
		`row "foreign": uses a variable of`:       func(m *lp.Model, x lp.Var) { m.LE("foreign", x, foreign) },
		`row "zero": uses a variable of`:          func(m *lp.Model, x lp.Var) { m.LE("zero", x.Plus(lp.Var{}), x) },
		`row "nil": uses a variable of`:           func(m *lp.Model, x lp.Var) { m.LE("nil", x, nil) },
		`crossed bounds: row "r"`:                 func(m *lp.Model, x lp.Var) { m.Range("r", 2, x, 1) },
		`crossed bounds: variable "x"`:            func(m *lp.Model, x lp.Var) { m.SetBounds(x, 2, 1) },
		`variable "v": bounds [NaN, 1]`:           func(m *lp.Model, _ lp.Var) { m.Continuous("v", math.NaN(), 1) },
		`variable "v": bounds [+Inf, +Inf]`:       func(m *lp.Model, _ lp.Var) { m.Integer("v", lp.Inf, lp.Inf) },
		`objective of "m": the constant is NaN`:   func(m *lp.Model, _ lp.Var) { m.Minimize(lp.Const(math.NaN())) },
		`objective of "m": uses a variable of`:    func(m *lp.Model, _ lp.Var) { m.Minimize(foreign) },
		`product "p": needs finite bounds`:        func(m *lp.Model, x lp.Var) { m.Product("p", x, m.Continuous("v", 0, lp.Inf)) },
		`threshold "t": a level is NaN`:           func(m *lp.Model, x lp.Var) { m.ThresholdOr("t", lp.Demand{When: x, Level: math.NaN()}) },
	} {
		m := lp.NewModel("m")
		mistake(m, m.Binary("x"))
		m.Continuous("a later mistake", 1, 0)
		_, err := lp.Solve(t.Context(), m, canned(nil), lp.Options{})
		if !errors.Is(err, lp.ErrInvalidModel) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// Expressions share storage as they grow. None may ever see another's terms.
func TestExpressionsAreValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	m := lp.NewModel("m")
	vars, at := m.Binaries("x", 4), lp.Point{1, 10, 100, 1000}
	exprs, values := []lp.Expr{{}, lp.SumOf(vars)}, []float64{0, 1111}
	for range 3000 {
		i, j, v := len(exprs)-1-rng.IntN(min(len(exprs), 4)), rng.IntN(min(len(exprs), 20)), rng.IntN(len(vars))
		e, value := exprs[i].Plus(vars[v]), values[i]+at[v]
		switch rng.IntN(8) {
		case 0:
			e, value = exprs[i].Minus(exprs[j]), values[i]-values[j]
		case 1:
			e, value = exprs[j].Times(-2).Plus(lp.Const(3)), 3-2*values[j]
		case 2:
			e, value = exprs[j].Plus(exprs[j]), 2*values[j]
		}
		exprs, values = append(exprs, e), append(values, value)
	}
	for i, e := range exprs {
		if got := at.Value(e); got != values[i] {
			t.Fatalf("expression %d is %v, want %v", i, got, values[i])
		}
	}
}

func TestGrowingAnExpressionDoesNotCopyIt(t *testing.T) {
	x := lp.NewModel("m").Binary("x")
	allocations := testing.AllocsPerRun(1, func() {
		var e lp.Expr
		for range 10000 {
			e = e.Plus(x)
		}
	})
	if allocations > 50 {
		t.Errorf("%v allocations for 10,000 terms", allocations)
	}
}

func TestCompleteGivesHelpersTheirValues(t *testing.T) {
	m := lp.NewModel("m")
	a, b, x := m.Binary("a"), m.Binary("b"), m.Continuous("x", -2, 3)
	or := m.Or("or", a, b)
	helpers := []lp.Linear{
		m.And("and", a, b), or, m.Epigraph("top", x, b), m.Product("product", or, x),
		m.ThresholdOr("level", lp.Demand{When: a, Level: 2}, lp.Demand{When: b, Level: 5}).Cost(func(l float64) float64 { return l }),
	}
	for bits := range 8 {
		av, bv, xv := float64(bits&1), float64(bits>>1&1), float64(bits>>2)*4-1.5
		start := m.NewPoint()
		start.Set(a, av)
		start.Set(b, bv)
		start.Set(x, xv)
		point := m.Problem().Complete(start)
		var got []float64
		for _, h := range helpers {
			got = append(got, point.Value(h))
		}
		want := []float64{av * bv, max(av, bv), max(xv, bv), max(av, bv) * xv, max(2*av, 5*bv)}
		if diff, err := cmp.Diff(want, got), m.Problem().Check(point); diff != "" || err != nil {
			t.Errorf("a=%v b=%v x=%v: %v\n%s", av, bv, xv, err, diff)
		}
	}
}

func TestProblemModelCopiesAndValidates(t *testing.T) {
	original, _ := knapsack()
	m := original.Problem().Model()
	m.SetBounds(m.Var(0), 0, 0)
	m.LE("more", m.Var(1).Plus(m.Var(1)), lp.Const(1))
	want := []string{`variable "take[0]": upper bound 1 -> 0`, `row "more": added`}
	if diff := cmp.Diff(want, lp.Diff(original.Problem(), m.Problem())); diff != "" {
		t.Error(diff)
	}
	for name, spoil := range map[string]func(p *lp.Problem){
		"short array":      func(p *lp.Problem) { p.Upper = p.Upper[1:] },
		"no row starts":    func(p *lp.Problem) { p.RowStart = nil },
		"unknown variable": func(p *lp.Problem) { p.Index[0] = 7 },
		"repeated":         func(p *lp.Problem) { p.Index[0] = p.Index[1] },
		"zero":             func(p *lp.Problem) { p.Value[0] = 0 },
		"NaN cost":         func(p *lp.Problem) { p.Cost[0] = math.NaN() },
		"crossed row":      func(p *lp.Problem) { p.RowLower[0] = 99 },
	} {
		m, _ := knapsack()
		p := m.Problem()
		spoil(p)
		if err := p.Model().Err(); !errors.Is(err, lp.ErrInvalidModel) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// FuzzBuild holds a model built from arbitrary calls against a dense matrix.
func FuzzBuild(f *testing.F) {
	f.Add([]byte{0, 1, 0, 255, 1, 2, 7, 0, 1, 3, 0, 3, 1, 253, 7, 0})
	f.Fuzz(func(t *testing.T, calls []byte) {
		const n = 7
		m := lp.NewModel("fuzz")
		vars := m.Binaries("x", n)
		var sides [2]lp.Expr
		dense := make([]float64, n)
		for ; len(calls) >= 2; calls = calls[2:] {
			j, side, k := int(calls[0]%8), calls[0]>>7, float64(int8(calls[1]))
			if j == n {
				m.LE("row", sides[0], sides[1])
				sides, dense = [2]lp.Expr{}, append(dense, make([]float64, n)...)
				continue
			}
			sides[side] = sides[side].Plus(vars[j].Times(k))
			dense[len(dense)-n+j] += k * (1 - 2*float64(side))
		}
		m.LE("row", sides[0], sides[1])
		if err := errors.Join(m.Err(), m.Problem().Validate()); err != nil {
			t.Fatal(err)
		}
		a, visited := m.Problem().Matrix(), make([]float64, len(dense))
		a.DoNonZero(func(i, j int, v float64) { visited[i*n+j] = v })
		want := mat.NewDense(m.NumRows(), n, dense)
		if !mat.Equal(want, a) || !mat.Equal(want.T(), a.T()) || !cmp.Equal(dense, visited, cmpopts.EquateEmpty()) {
			t.Fatalf("got\n%v\nwant\n%v", mat.Formatted(a), mat.Formatted(want))
		}
	})
}
