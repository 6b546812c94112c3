package lptest_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/tests/testenv"
)

// Some lies contradict the model, and lp.Solve refuses them in any program.
// The others only the suite can catch, since it knows the answers.
func TestLiesAreCaught(t *testing.T) {
	honest := testenv.Solver(t, "")
	for _, tc := range []struct {
		name    string
		bySolve bool
		check   string
		lie     lptest.Lie
	}{
		{"point out of bounds", true, "known/", func(_ *lp.Problem, r *lp.Result) { r.Point[0] = 1e6 }},
		{"fractional point", true, "known/", func(_ *lp.Problem, r *lp.Result) { r.Point[0] -= 0.5 }},
		{"short point", true, "known/", func(_ *lp.Problem, r *lp.Result) { r.Point = r.Point[1:] }},
		{"no point", true, "known/", func(_ *lp.Problem, r *lp.Result) { r.Point = nil }},
		{"wrong objective", true, "known/", func(_ *lp.Problem, r *lp.Result) { r.Objective *= 2 }},
		{"bound past the point", true, "known/", func(_ *lp.Problem, r *lp.Result) { r.Bound += 1e5 }},
		{"NaN bound", true, "known/", func(_ *lp.Problem, r *lp.Result) { r.Bound = math.NaN() }},
		{"always infeasible", false, "known/", func(_ *lp.Problem, r *lp.Result) { *r = lp.Result{Status: lp.Infeasible} }},
		{"negated duals", false, "known/", func(_ *lp.Problem, r *lp.Result) {
			for i := range r.Duals {
				r.Duals[i] *= -1
			}
		}},
		{"negated reduced costs", false, "duals/", func(_ *lp.Problem, r *lp.Result) {
			for j := range r.ReducedCosts {
				r.ReducedCosts[j] *= -1
			}
		}},
		{"optimal at the deadline", false, "limit", func(_ *lp.Problem, r *lp.Result) {
			if r.Status == lp.TimeLimit && r.HasPoint() {
				r.Status, r.Bound = lp.Optimal, r.Objective
			}
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			err := lptest.Check(lptest.Liar(honest, tc.lie))
			if err == nil {
				t.Fatal("the suite passed")
			}
			check, _, _ := strings.Cut(err.Error(), ":")
			if !strings.Contains(check, tc.check) || errors.Is(err, lp.ErrBadSolution) != tc.bySolve {
				t.Errorf("got %v; want a failure in %q, by lp.Solve: %v", err, tc.check, tc.bySolve)
			}
		})
	}
}

// plain has no features, and so no duals; if it is careless, it also finds nothing feasible.
type plain struct{ careless bool }

func (plain) Name() string { return "plain" }

func (s plain) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	if s.careless {
		return &lp.Result{Status: lp.Infeasible, Bound: lp.Inf}, nil
	}
	res, err := builtin.New().Solve(ctx, p, opts)
	res.Duals, res.ReducedCosts = nil, nil
	return res, err
}

func TestBackEndWithoutFeaturesPasses(t *testing.T) { lptest.Run(t, plain{}) }

func TestCorrectionsDoNotHideAWrongBackEnd(t *testing.T) {
	if err := lptest.Check(plain{careless: true}); err == nil || !strings.Contains(err.Error(), "correct") {
		t.Errorf("got %v", err)
	}
}
