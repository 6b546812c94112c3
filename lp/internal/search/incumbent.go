package search

import (
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

const (
	// feasibilityTolerance is how far a point may be outside a row. Behind a large
	// coefficient even that can buy much, so the search asks for StrictTolerance
	// until a node has failed to meet it.
	feasibilityTolerance = 1e-6
	// StrictTolerance is how far a point that holds exactly may be outside a row.
	StrictTolerance = 1e-8
)

// cutoff is the bound above which a node is of no interest.
func (s *search) cutoff() float64 {
	if s.incumbent == inf {
		return inf
	}
	cutoff := s.incumbent - max(0.99*min(s.opts.Gap, 1)*math.Abs(s.incumbent), 0.99*s.opts.AbsGap, absoluteGap)
	if s.step > 0 {
		// The highest multiple below the incumbent is the last one of interest.
		steps := math.Ceil((s.incumbent-s.p.Offset)/s.step-stepTolerance) - 1
		cutoff = min(cutoff, s.p.Offset+(steps+stepTolerance)*s.step)
	}
	return cutoff
}

// discard gives up a part of the search in which no point betters bound.
func (s *search) discard(bound float64) { s.floor = min(s.floor, s.roundUp(bound)) }

// prunes discards a part of the search if its bound is past the cutoff.
func (s *search) prunes(bound float64) bool {
	if bound > s.cutoff() || bound == inf {
		s.discard(bound)
		return true
	}
	return false
}

// stepTolerance is the share of a step by which a bound may be too high.
const stepTolerance = 1e-3

// roundUp raises a bound to the next value that the objective can take.
func (s *search) roundUp(bound float64) float64 {
	if s.step == 0 {
		return bound
	}
	return s.p.Offset + s.step*math.Ceil((bound-s.p.Offset)/s.step-0.99*stepTolerance)
}

// objectiveStep is the greatest common divisor of the costs, if only integer
// variables have costs and it is not too small to be of use.
func objectiveStep(p *sparse.Problem) float64 {
	step, largest := 0.0, 0.0
	for j, c := range p.Cost {
		if c == 0 {
			continue
		}
		if !p.Integer[j] {
			return 0
		}
		largest = max(largest, math.Abs(c))
		for b := math.Abs(c); b != 0; { // math.Mod is exact
			step, b = b, math.Mod(step, b)
		}
		if step < 1e-7*largest || step < 1e-2 {
			return 0
		}
	}
	return step
}

// offer makes x, with its integer variables rounded, the incumbent if it is
// feasible and better. It reports whether it did.
func (s *search) offer(x []float64) bool {
	x = slices.Clone(x)
	for j, v := range x {
		if s.p.Integer[j] {
			v = math.Round(v)
		}
		x[j] = min(max(v, s.p.Lower[j]), s.p.Upper[j])
	}
	objective := s.p.Objective(x)
	if !(objective < s.incumbent) || s.brokenRow(x) >= 0 || !s.opts.Offer(x) {
		return false
	}
	s.incumbent, s.guide = objective, x
	return true
}

// brokenRow returns the first row that x violates, or -1.
func (s *search) brokenRow(x []float64) int {
	s.meter.Add(len(s.p.Index)+len(x), work.Visit)
	return s.p.BrokenRow(x, s.tolerance)
}

func (s *search) report(bound float64) {
	if s.opts.Bound != nil {
		s.opts.Bound(min(s.floor, s.roundUp(bound)))
	}
}
