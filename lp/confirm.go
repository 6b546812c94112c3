package lp

import (
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/search"
	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

// Every solver proves a false optimum now and then, but seldom the same one as
// another. So the built-in search goes on from a back end's answer, and that
// answer stands only if the search finds nothing against it.

// An effort is the work allowed for that: a fixed amount, and a share of the work so far.
type effort struct{ fixed, share float64 }

var (
	// brief is spent on every claim, and thorough on one that is in doubt.
	brief, thorough = effort{0.01, 0.1}, effort{2, 0.5}
)

const (
	// workPerEntry is allowed on top, so that a large model is at least presolved.
	workPerEntry = 2e-6
	// leastPerBlock keeps many blocks from dividing the effort into useless parts.
	leastPerBlock = 0.005
	// recheckNodes limits the second search of a block that seemed to have no point.
	recheckNodes = 1000
)

// confirm returns the claim if it stands, and else the best that is known.
func (j *job) confirm(p *Problem, opts Options, claim *Result, e effort) *Result {
	// A linear program's point is for its duals to prove.
	if j.features.Trusted || !claim.Status.isFinal() || claim.HasPoint() && j.features.Duals && !p.IsMIP() {
		return claim
	}
	before := j.work
	own := j.search(p, opts, claim.Point, e.fixed+e.share*j.work)
	switch {
	case own.HasPoint() && own.Objective < claim.Bound-p.noise(own.Point, 1e-7):
		j.refute("the built-in solver has a point that beats its bound")
	case claim.HasPoint() && own.HasPoint() && own.Bound > claim.Objective+p.noise(claim.Point, opts.Gap):
		j.refute("its point is better than any that holds exactly")
		claim = &Result{Point: opts.Start}
	case claim.Status == Unbounded && own.Bound > -Inf, claim.Status == InfeasibleOrUnbounded && own.HasPoint() && own.Bound > -Inf:
		j.refute("the built-in solver has a bound")
	case claim.Status == Inexact:
		own.Bound = max(own.Bound, claim.Bound)
	case j.stopStatus() == Unknown || !j.refused && j.work-before >= e.fixed:
		return claim
	default: // there was no time to confirm it
		own.Bound = max(own.Bound, j.heard.Bound*p.Scale)
	}
	own.keepBetter(p, claim.Point)
	switch {
	case !own.HasPoint() && own.Bound == Inf:
		own.Status = Infeasible
	case own.HasPoint() && own.Bound == Inf: // the point holds only within the tolerances
		own.Bound = claim.Bound
	case p.proven(own, opts):
		own.Status = Optimal
	}
	if own.HasPoint() {
		own.Bound = min(own.Bound, own.Objective)
	}
	return own
}

// search runs the built-in search from the point x, which may be nil, for the
// given work. It takes each block on its own, so that a hard one cannot hide a
// mistake in an easy one.
func (j *job) search(p *Problem, opts Options, x Point, budget float64) *Result {
	scaled, _ := p.scaledRows()
	blocks := scaled.flat().Opened().Blocks()
	blocks[0].Offset = p.Offset
	how := search.Options{AbsGap: opts.AbsGap / float64(len(blocks))}
	if len(blocks) == 1 { // the relative gaps of several blocks need not add up
		how.Gap = opts.Gap
	}
	res := &Result{Status: Inexact}
	found := slices.Repeat(Point{math.NaN()}, p.NumVars())
	for k, b := range blocks {
		if j.stopStatus() != Unknown {
			return &Result{Status: Inexact, Bound: -Inf}
		}
		free := workPerEntry * float64(b.Entries())
		allowed := free + min(budget, max(budget/float64(len(blocks)-k), leastPerBlock))
		var meter *work.Meter
		meter = work.NewMeter(j.ctx, func() bool { return j.checkpoint(meter.Seconds()) && meter.Seconds() < allowed })
		bound := searchBlock(meter, b, how, x, found)
		j.work, budget = j.work+meter.Seconds(), max(0, budget-max(0, meter.Seconds()-free))
		if bound == Inf {
			return &Result{Status: Inexact, Bound: Inf}
		}
		res.Bound += bound
	}
	if p.Check(found) == nil {
		res.keepBetter(p, p.rounded(found))
	}
	return res
}

// searchBlock puts the best values that it has for the block in found, and returns its bound.
func searchBlock(meter *work.Meter, b *sparse.Block, how search.Options, x, found Point) float64 {
	best := Inf
	keep := func(values []float64) {
		for k, v := range b.Vars {
			found[v] = values[k]
		}
	}
	if x != nil {
		for k, v := range b.Vars {
			how.Guide = append(how.Guide, min(max(x[v], b.Lower[k]), b.Upper[k]))
		}
		// A point that leans on a solver's tolerances can be far better than any exact one.
		if keep(how.Guide); b.BrokenRow(how.Guide, search.StrictTolerance) < 0 {
			best = b.Objective(how.Guide)
		}
	}
	how.Incumbent = best
	how.Offer = func(values []float64) bool {
		holds := (*Problem)(&b.Problem).Check(values) == nil
		if holds && b.Objective(values) < best {
			best = b.Objective(values)
			keep(values)
		}
		return holds
	}
	bound := search.Solve(meter, &b.Problem, how).Bound
	if bound == Inf && best == Inf { // presolve and cuts can magnify rounding errors
		how.NoPresolve, how.NoCuts, how.Nodes = true, true, recheckNodes
		if again := search.Solve(meter, &b.Problem, how).Bound; best < Inf {
			bound = again
		}
	}
	return min(bound, best)
}
