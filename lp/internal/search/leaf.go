package search

import (
	"math"
	"slices"
)

// candidates lists the variables to branch on. Where there are none it offers the point.
func (s *search) candidates(n *node) []int32 {
	list := s.fractional(integerTolerance)
	if len(list) > 0 {
		return list
	}
	s.offer(s.x)
	if s.prunes(n.bound) {
		return nil
	}
	// Behind a large coefficient, even a tiny fraction matters.
	list = s.fractional(0)
	if len(list) > 0 {
		return list
	}
	return s.unsettle()
}

// unsettle handles a point that is whole only because the relaxation passed a
// bound within its tolerance. It makes the open integer variable fractional
// whose step weighs most in a row.
func (s *search) unsettle() []int32 {
	raw := s.spare()
	s.lp.Values(raw)
	broken := s.brokenRow(s.x)
	best, largest := int32(-1), 0.0
	for i := range s.p.NumRows() {
		index, value := s.p.Row(i)
		for k, j := range index {
			size := math.Abs(value[k])
			if s.p.Integer[j] && !s.isFixed(j) && (i == broken || raw[j] != s.x[j]) && size > largest {
				best, largest = j, size
			}
		}
	}
	if best < 0 {
		return nil
	}
	s.x[best] = min(s.x[best]+0.5, s.box.Upper[best]-0.5)
	return []int32{best}
}

func (s *search) isFixed(j int32) bool { return s.box.Lower[j] == s.box.Upper[j] }

// settle ends a node that has nothing to branch on, and reports false if the
// search must stop first. If its point did not meet its bound, a fixed variable
// may have strayed within the tolerance; a search of its own is rid of those.
func (s *search) settle(n *node) bool {
	if !s.prunes(n.bound) && slices.ContainsFunc(s.integers, s.isFixed) {
		opts := s.remaining()
		opts.Bound, opts.Logger, opts.NoPresolve = nil, nil, false
		out := s.solveWithin(s.boxed(), opts)
		if !out.Complete && s.mustStop() {
			return false
		}
		n.bound = max(n.bound, out.Bound)
	}
	s.discard(n.bound)
	return true
}
