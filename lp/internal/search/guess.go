package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/domain"
)

const (
	// slowRelaxation is a count of nonzeros from which the first relaxation may outlast a deadline.
	slowRelaxation = 20_000
	// guessPasses limits a guess, in passes over the matrix.
	guessPasses = 50
)

// guess looks for a point with no relaxation. It fixes each variable at its
// cheap end, or failing that at its other one, and propagates: the integer
// variables first, and the dearest first.
func (s *search) guess() {
	defer s.box.Undo(s.box.Mark())
	order := slices.Clone(s.integers)
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(math.Abs(s.p.Cost[b]), math.Abs(s.p.Cost[a])) })
	for j, integer := range s.p.Integer {
		if !integer {
			order = append(order, int32(j))
		}
	}
	budget := s.box.Work + guessPasses*len(s.p.Index)
	for k, j := range order {
		cheap, dear := s.box.Lower[j], s.box.Upper[j]
		if s.p.Cost[j] < 0 {
			cheap, dear = dear, cheap
		}
		if s.box.Work > budget || k%256 == 0 && s.meter.Stopped() || !s.tryValue(j, cheap) && !s.tryValue(j, dear) {
			return
		}
	}
	s.offer(s.box.Lower)
}

// tryValue fixes variable j, unless propagation shows that to be infeasible.
func (s *search) tryValue(j int32, x float64) bool {
	if math.IsInf(x, 0) {
		return false
	}
	mark := s.box.Mark()
	s.box.Apply(domain.Change{Var: j, Value: x})
	s.box.Apply(domain.Change{Var: j, Upper: true, Value: x})
	if s.box.Propagate() {
		return true
	}
	s.box.Undo(mark)
	return false
}
