package builtin

import (
	"log/slog"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/presolve"
	"github.com/coplan/coplan/lp/internal/simplex"
)

func (r *run) solveLinear(p *lp.Problem, kept *session) *lp.Result {
	var res *lp.Result
	switch {
	case kept != nil: // a basis of the presolved problem would be of no use to the next
		res = r.solveBySimplex(p, kept)
	case !r.opts.NoPresolve:
		res = r.solvePresolved(p)
	}
	// Presolve, or an old basis, can magnify rounding errors; a fresh start has the last word.
	if res == nil || isSuspect(p, res, r.opts) {
		res = r.solveBySimplex(p, nil)
		if res.HasPoint() && p.Check(res.Point) != nil {
			res = &lp.Result{Status: lp.Inexact, Bound: res.Bound}
		}
	}
	if res.HasPoint() {
		res.Objective = p.Objective(res.Point)
		res.Bound = min(res.Bound, res.Objective)
		r.tell(res, res.Point)
	}
	return res
}

func isSuspect(p *lp.Problem, res *lp.Result, opts lp.Options) bool {
	if res.Status == lp.Infeasible {
		return opts.Start != nil || isWide(p)
	}
	return res.Status == lp.Unknown || res.HasPoint() && p.Check(res.Point) != nil
}

func (r *run) solvePresolved(p *lp.Problem) *lp.Result {
	reduction := presolve.Reduce(r.meter, flat(p))
	if reduction.Problem == nil {
		return &lp.Result{Status: lp.Infeasible, Bound: lp.Inf}
	}
	res := r.solveBySimplex((*lp.Problem)(reduction.Problem), nil)
	if res.Status == lp.Optimal {
		res.Point = reduction.Point(res.Point)
		res.Duals, res.ReducedCosts = reduction.Duals(res.Duals, res.ReducedCosts)
	}
	return res
}

func (r *run) solveBySimplex(p *lp.Problem, kept *session) *lp.Result {
	if r.meter.Stopped() {
		return &lp.Result{Status: r.stopStatus(), Bound: -lp.Inf}
	}
	s, limits := simplex.New(r.meter, flat(p)), simplex.Limits{Cutoff: lp.Inf}
	s.Seed(r.opts.Seed)
	if kept != nil {
		if kept.last != nil {
			s.Inherit(kept.last)
		}
		kept.last = s
	}
	status := s.Solve(limits)
	if status == simplex.Failed {
		s.ResetBasis()
		status = s.Solve(limits)
	}
	if status == simplex.Optimal && p.Check(pointOf(s, p)) != nil && s.Sharpen() {
		status = s.Solve(limits)
	}
	if r.opts.Logger != nil {
		r.opts.Logger.LogAttrs(r.ctx, slog.LevelDebug, "builtin: solved", slog.Int("iterations", s.Iterations))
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
		res.Status = r.stopStatus()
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
