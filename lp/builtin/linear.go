package builtin

import (
	"context"
	"log/slog"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin/internal/presolve"
	"github.com/coplan/coplan/lp/builtin/internal/simplex"
)

func solveLinear(ctx context.Context, p *lp.Problem, opts lp.Options, kept *session) *lp.Result {
	var res *lp.Result
	switch {
	case kept != nil: // a basis of the presolved problem would be of no use to the next
		res = solveBySimplex(ctx, p, opts, kept)
	case !opts.NoPresolve:
		res = solvePresolved(ctx, p, opts)
	}
	// Presolve, or an old basis, can magnify rounding errors; a fresh start has the last word.
	if res == nil || isSuspect(p, res, opts) {
		res = solveBySimplex(ctx, p, opts, nil)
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

func isSuspect(p *lp.Problem, res *lp.Result, opts lp.Options) bool {
	if res.Status == lp.Infeasible {
		return opts.Start != nil || isWide(p)
	}
	return res.Status == lp.Unknown || res.HasPoint() && p.Check(res.Point) != nil
}

func solvePresolved(ctx context.Context, p *lp.Problem, opts lp.Options) *lp.Result {
	reduction := presolve.Reduce(ctx, p)
	if reduction.Problem == nil {
		return &lp.Result{Status: lp.Infeasible, Bound: lp.Inf}
	}
	res := solveBySimplex(ctx, reduction.Problem, opts, nil)
	if res.Status == lp.Optimal {
		res.Point = reduction.Point(res.Point)
		res.Duals, res.ReducedCosts = reduction.Duals(res.Duals, res.ReducedCosts)
	}
	return res
}

func solveBySimplex(ctx context.Context, p *lp.Problem, opts lp.Options, kept *session) *lp.Result {
	if ctx.Err() != nil {
		return &lp.Result{Status: lp.StopStatus(ctx), Bound: -lp.Inf}
	}
	s, limits := simplex.New(p), simplex.Limits{Cutoff: lp.Inf}
	s.Seed(opts.Seed)
	if kept != nil {
		if kept.last != nil {
			s.Inherit(kept.last)
		}
		kept.last = s
	}
	status := s.Solve(ctx, limits)
	if status == simplex.Failed {
		s.ResetBasis()
		status = s.Solve(ctx, limits)
	}
	if status == simplex.Optimal && p.Check(pointOf(s, p)) != nil && s.Sharpen() {
		status = s.Solve(ctx, limits)
	}
	if opts.Logger != nil {
		opts.Logger.LogAttrs(ctx, slog.LevelDebug, "builtin: solved", slog.Int("iterations", s.Iterations))
	}
	res := &lp.Result{Bound: s.Bound()}
	switch status {
	case simplex.Optimal:
		n := p.NumVars()
		res.Status, res.Point = lp.Optimal, pointOf(s, p)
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

func pointOf(s *simplex.Solver, p *lp.Problem) lp.Point {
	x := make(lp.Point, p.NumVars())
	s.Values(x)
	for j, v := range x {
		x[j] = min(max(v, p.Lower[j]), p.Upper[j])
	}
	return x
}
