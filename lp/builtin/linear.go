package builtin

import (
	"context"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin/internal/presolve"
	"github.com/coplan/coplan/lp/builtin/internal/simplex"
)

func solveLinear(ctx context.Context, p *lp.Problem, opts lp.Options) *lp.Result {
	res := solvePresolved(ctx, p)
	// Presolve can magnify rounding errors; the problem as it was given has the last word.
	if res.Status == lp.Unknown || res.HasPoint() && p.Check(res.Point) != nil || res.Status == lp.Infeasible && opts.Start != nil {
		res = solveBySimplex(ctx, p)
		if res.HasPoint() && p.Check(res.Point) != nil {
			res = &lp.Result{Status: lp.Inexact, Bound: res.Bound}
		}
	}
	if res.HasPoint() {
		res.Objective = p.Objective(res.Point)
		res.Bound = min(res.Bound, res.Objective)
		if opts.Progress != nil {
			opts.Progress(lp.Progress{Objective: res.Objective, Bound: res.Bound, Point: res.Point})
		}
	}
	return res
}

func solvePresolved(ctx context.Context, p *lp.Problem) *lp.Result {
	reduction := presolve.Reduce(ctx, p)
	if reduction.Problem == nil {
		return &lp.Result{Status: lp.Infeasible, Bound: lp.Inf}
	}
	res := solveBySimplex(ctx, reduction.Problem)
	if res.Status == lp.Optimal {
		res.Point = reduction.Point(res.Point)
		res.Duals, res.ReducedCosts = reduction.Duals(res.Duals, res.ReducedCosts)
	}
	return res
}

func solveBySimplex(ctx context.Context, p *lp.Problem) *lp.Result {
	if ctx.Err() != nil {
		return &lp.Result{Status: lp.StopStatus(ctx), Bound: -lp.Inf}
	}
	s, limits := simplex.New(p), simplex.Limits{Cutoff: lp.Inf}
	status := s.Solve(ctx, limits)
	if status == simplex.Failed {
		s.ResetBasis()
		status = s.Solve(ctx, limits)
	}
	res := &lp.Result{Bound: s.Bound()}
	switch status {
	case simplex.Optimal:
		n := p.NumVars()
		res.Status, res.Point = lp.Optimal, make(lp.Point, n)
		s.Values(res.Point)
		for j, x := range res.Point {
			res.Point[j] = min(max(x, p.Lower[j]), p.Upper[j])
		}
		all := make([]float64, n+p.NumRows())
		for j := range all {
			all[j] = s.ReducedCost(j)
		}
		res.ReducedCosts, res.Duals = all[:n:n], all[n:]
	case simplex.Infeasible:
		res.Status = lp.Infeasible
	case simplex.Unbounded:
		res.Status = lp.Unbounded
	case simplex.Stopped:
		res.Status = lp.StopStatus(ctx)
	}
	return res
}
