package lp

import (
	"fmt"
	"math"
	"slices"
)

// verify turns a back end's answer into one that keeps the promises of Solve.
func (j *job) verify(p *Problem, opts Options, got *Result) (*Result, error) {
	if err := checkClaims(p, got); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadSolution, err)
	}
	res := &Result{Status: got.Status, Bound: got.Bound}
	if got.HasPoint() {
		res.keepBetter(p, j.wholePoint(p, got.Point))
	}
	res.keepBetter(p, opts.Start)
	switch res.Status {
	case Infeasible:
		res.Bound = Inf
	case InfeasibleOrUnbounded, Unbounded:
		res.Bound = -Inf
		if res.HasPoint() {
			res.Status = Unbounded
		}
	}
	if res.HasPoint() && res.Bound > res.Objective+p.noise(res.Point, tolerance) {
		if j.features.Trusted {
			return nil, fmt.Errorf("%w: its bound %g is beaten by a feasible point of %g", ErrBadSolution, res.Bound/p.Scale, res.Objective/p.Scale)
		}
		j.refute("a known point beats its bound")
		if res.Bound = -Inf; res.Status == Infeasible {
			res.Status = Inexact
		}
	}
	if res.HasPoint() {
		res.Bound = min(res.Bound, res.Objective)
	}
	priced := res.Status == Optimal && res.HasPoint() && !p.IsMIP()
	if priced && j.features.Duals {
		if gap := p.dualGap(res.Point, got.Duals); gap > p.noise(res.Point, 1e-9) {
			res.Bound = min(res.Bound, res.Objective-gap)
		}
	}
	if res.Status == Optimal && !p.proven(res, opts) {
		res.Status = Inexact
	} else if priced {
		res.Duals, res.ReducedCosts = slices.Clone(got.Duals), slices.Clone(got.ReducedCosts)
	}
	return res, nil
}

// noise is how far rounding of the given relative size may move the objective at x.
func (p *Problem) noise(x Point, relative float64) float64 {
	return relative*(p.magnitude(x)+math.Abs(p.Offset)) + 1e-5
}

func (p *Problem) proven(r *Result, opts Options) bool {
	gap := max(opts.Gap*math.Abs(r.Objective), opts.AbsGap)
	return r.HasPoint() && r.Objective-r.Bound <= gap+p.noise(r.Point, 1e-8)
}

// checkClaims catches an answer that contradicts the model or itself.
func checkClaims(p *Problem, r *Result) error {
	switch {
	case r == nil:
		return fmt.Errorf("no result and no error for model %q", p.Name)
	case math.IsNaN(r.Bound):
		return fmt.Errorf("its bound is %g", r.Bound)
	case r.Status == Optimal && !r.HasPoint():
		return fmt.Errorf("%v without a point", r.Status)
	case r.Status == Infeasible && r.HasPoint():
		return fmt.Errorf("%v, but there is a point", r.Status)
	case r.Duals != nil && len(r.Duals) != p.NumRows():
		return fmt.Errorf("%d duals for %d rows", len(r.Duals), p.NumRows())
	case r.ReducedCosts != nil && len(r.ReducedCosts) != p.NumVars():
		return fmt.Errorf("%d reduced costs for %d variables", len(r.ReducedCosts), p.NumVars())
	case !r.HasPoint():
		return nil
	}
	// What a solver's own tolerances explain is no lie, though it may be of no use.
	if err := p.check(r.Point, tolerance); err != nil {
		return err
	}
	if value := p.Objective(r.Point); !(max(math.Abs(value-r.Objective), r.Bound-value) <= p.noise(r.Point, tolerance)) {
		return fmt.Errorf("it reports objective %g and bound %g for a point of %g", r.Objective/p.Scale, r.Bound/p.Scale, value/p.Scale)
	}
	return nil
}

// wholePoint rounds the integer variables of x. Behind a big-M that can break
// a row; the continuous variables are then solved for again. It returns nil if
// the rounded values admit no point.
func (j *job) wholePoint(p *Problem, x Point) Point {
	x = p.rounded(x)
	if p.Check(x) == nil {
		return x
	}
	fixed := *p
	fixed.Lower, fixed.Upper, fixed.Integer = slices.Clone(p.Lower), slices.Clone(p.Upper), make([]bool, len(x))
	for v, integer := range p.Integer {
		if integer {
			fixed.Lower[v], fixed.Upper[v] = x[v], x[v]
		}
	}
	res, err := j.run(&fixed, Options{Gap: j.opts.Gap, Threads: j.opts.Threads, Logger: j.opts.Logger})
	if err != nil || res == nil || len(res.Point) != len(x) {
		return nil
	}
	if x = p.rounded(res.Point); p.Check(x) != nil {
		return nil
	}
	return x
}
