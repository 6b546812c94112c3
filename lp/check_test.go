package lp_test

import (
	"math"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
)

func TestCheckJudgesEachRowByItsOwnSize(t *testing.T) {
	const whole, continuous = true, false
	for _, tc := range []struct {
		name         string
		integer      bool
		coefs        []float64
		lower, upper float64
		x            lp.Point
		ok           bool
	}{
		{"tiny and over", whole, []float64{4e-8, 5e-8}, -lp.Inf, 6e-8, lp.Point{1, 1}, false},
		{"tiny and within", whole, []float64{4e-8, 5e-8}, -lp.Inf, 9e-8, lp.Point{1, 1}, true},
		{"tiny and continuous", continuous, []float64{4e-8, 5e-8}, -lp.Inf, 6e-8, lp.Point{1, 1}, false},
		{"tiny beside a big-M", whole, []float64{9e-8, -1}, -lp.Inf, 6e-8, lp.Point{1, 0}, false},
		{"large and off by 1", whole, []float64{6e9, 1}, 6e9 + 2, 6e9 + 2, lp.Point{1, 1}, false},
		{"large and nearly whole", whole, []float64{6e9, 1}, 6e9 + 1, 6e9 + 1, lp.Point{1 - 1e-8, 1}, true},
		{"decimal fractions", whole, []float64{0.1, 0.2}, 0.3, 0.3, lp.Point{1, 1}, true},
		{"eight digits", continuous, []float64{3e6, 1}, 1e6, 1e6, lp.Point{0.33333333, 0}, true},
		{"five digits", continuous, []float64{3e6, 1}, 1e6, 1e6, lp.Point{0.33333, 0}, false},
		{"one past a large bound", whole, []float64{1, 1}, 0, lp.Inf, lp.Point{1e6 + 1, 0}, false},
	} {
		m := lp.NewModel(tc.name)
		row := m.AddRow("row", tc.lower, tc.upper)
		for _, a := range tc.coefs {
			m.SetInteger(m.AddColumn("x", 0, 0, 1e6, row.Times(a)), tc.integer)
		}
		if err := m.Problem().Check(tc.x); (err == nil) != tc.ok {
			t.Errorf("%s: got %v, want it to pass: %v", tc.name, err, tc.ok)
		}
	}
}

func TestDualOfAScaledRowIsInTheModelsUnits(t *testing.T) {
	m := lp.NewModel("tiny")
	x := m.Continuous("x", 0, 9)
	row := m.LE("cap", x.Times(2e-9), lp.Const(6e-9))
	m.Maximize(x)
	res, err := lp.Solve(t.Context(), m, builtin.New(), lp.Options{})
	if err != nil || !(math.Abs(res.Objective-3) < 1e-9 && math.Abs(res.Dual(row)/5e8-1) < 1e-9) {
		t.Errorf("got %+v, %v; want 3 with the dual 5e8", res, err)
	}
}

func TestPointThatIsOffByOneIsNotReturned(t *testing.T) {
	m := lp.NewModel("off by one")
	x := m.Binaries("x", 2)
	m.EQ("sum", x[0].Times(3e6).Plus(x[1]), lp.Const(3e6))
	m.Maximize(x[1])
	res, err := lp.Solve(t.Context(), m, claim(lp.Optimal, lp.Point{1, 1}, 1), lp.Options{})
	if err != nil || res.Status != lp.Inexact || res.HasPoint() {
		t.Errorf("got %+v, %v; want inexact with no point", res, err)
	}
}
