package lp_test

import (
	"context"
	"testing"

	"github.com/coplan/coplan/lp"
)

// cutShort stops at its start, with a bound that is right to within a solver's absolute tolerance.
type cutShort struct{}

func (cutShort) Name() string { return "cut-short" }

func (cutShort) Solve(_ context.Context, p *lp.Problem, _ lp.Options) (*lp.Result, error) {
	return &lp.Result{Status: lp.TimeLimit, Point: lp.Point{1, 0}, Objective: p.Cost[0], Bound: p.Cost[1] + 2e-7}, nil
}

func TestABoundFarBelowADearPointIsNotTrusted(t *testing.T) {
	m := lp.NewModel("penalty")
	dear, cheap := m.Binary("dear"), m.Binary("cheap")
	m.LE("one", lp.Const(1), lp.Sum(dear, cheap))
	m.Minimize(lp.Sum(dear.Times(1e12), cheap))
	res, err := lp.Solve(t.Context(), m, cutShort{}, lp.Options{Start: lp.Point{1, 0}})
	if err != nil || res.Bound > 1 {
		t.Errorf("got %+v, %v; want a bound of at most 1", res, err)
	}
}
