package builtin

import (
	"log/slog"
	"slices"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/search"
)

const (
	// feasibilityNodes limits the search for any point of a problem whose relaxation is unbounded.
	feasibilityNodes = 10_000
	// recheckNodes limits the second search of a problem that seemed to have no point.
	recheckNodes = 1000
)

// tracker keeps the best point and bound, and tells the caller of both.
type tracker struct {
	p    *lp.Problem
	tell func(res *lp.Result, x lp.Point)
	res  lp.Result
}

func (t *tracker) offer(x []float64) bool {
	if t.p.Check(x) != nil {
		return false
	}
	if objective := t.p.Objective(x); objective < t.res.Objective {
		t.res.Point, t.res.Objective, t.res.Bound = x, objective, min(t.res.Bound, objective)
		t.tell(&t.res, slices.Clone(x))
	}
	return true
}

func (t *tracker) raise(bound float64) {
	if bound = min(bound, t.res.Objective); bound > t.res.Bound && bound < lp.Inf {
		t.res.Bound = bound
		t.tell(&t.res, nil)
	}
}

func (r *run) solveInteger(p *lp.Problem) *lp.Result {
	opts := r.opts
	t := &tracker{p: p, tell: r.tell, res: lp.Result{Objective: lp.Inf, Bound: -lp.Inf}}
	if opts.Start != nil {
		t.offer(opts.Start)
	}
	how := search.Options{
		Gap: opts.Gap, AbsGap: opts.AbsGap, Nodes: opts.NodeLimit, Seed: opts.Seed, NoPresolve: opts.NoPresolve,
		Incumbent: t.res.Objective, Guide: opts.Start, Offer: t.offer, Bound: t.raise, Logger: opts.Logger,
	}
	out := search.Solve(r.meter, flat(p), how)
	if out.Complete && !t.res.HasPoint() && isWide(p) {
		out = r.recheck(t, how, out)
	}
	if opts.Logger != nil {
		opts.Logger.LogAttrs(r.ctx, slog.LevelDebug, "builtin: searched",
			slog.Int("nodes", out.Nodes), slog.Int("iterations", out.Iterations))
	}
	t.raise(out.Bound)
	res := &t.res
	switch {
	case out.Unbounded && res.HasPoint():
		res.Status = lp.Unbounded
	case out.Unbounded:
		res.Status = r.unboundedIfFeasible(p)
	case out.Complete && res.HasPoint():
		res.Status = lp.Optimal // lp.Solve makes that Inexact if nodes that failed left the gap open
	case out.Complete && out.Bound == lp.Inf:
		res.Status, res.Bound = lp.Infeasible, lp.Inf
	case out.Complete:
		res.Status = lp.Inexact
	default:
		res.Status = r.stopStatus()
	}
	return res
}

// recheck looks briefly for a point in the rows as they were given, since presolve
// and cuts can magnify rounding errors. If there is none, the first outcome stands.
func (r *run) recheck(t *tracker, how search.Options, first search.Outcome) search.Outcome {
	how.NoPresolve, how.NoCuts = true, true
	t.res.Bound = -lp.Inf
	brief := how
	brief.Nodes = recheckNodes + first.Nodes
	out := search.Solve(r.meter, flat(t.p), brief)
	switch {
	case r.meter.Stopped() || t.res.HasPoint() && out.Complete:
		return out
	case t.res.HasPoint():
		how.Incumbent, how.Guide = t.res.Objective, t.res.Point
		return search.Solve(r.meter, flat(t.p), how)
	}
	return first
}

// unboundedIfFeasible settles a problem whose relaxation is unbounded: with
// rational data, it is unbounded too if it has any point.
func (r *run) unboundedIfFeasible(p *lp.Problem) lp.Status {
	free := *p
	free.Cost, free.Offset = make([]float64, p.NumVars()), 0
	t := &tracker{p: &free, tell: func(*lp.Result, lp.Point) {}, res: lp.Result{Objective: lp.Inf}}
	out := search.Solve(r.meter, flat(&free), search.Options{Incumbent: lp.Inf, Offer: t.offer, Nodes: feasibilityNodes})
	switch {
	case t.res.HasPoint():
		return lp.Unbounded
	case out.Bound == lp.Inf:
		return lp.Infeasible
	}
	return lp.InfeasibleOrUnbounded
}
