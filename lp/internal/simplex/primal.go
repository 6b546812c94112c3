package simplex

import (
	"math"

	"github.com/coplan/coplan/lp/internal/sparse"
)

// primal runs the primal simplex method, with Devex pricing, from a feasible
// basis. It widens bounds where it must, and leaves them so.
func (s *Solver) primal() Status {
	if !s.listImproving(true) {
		return Optimal
	}
	stalled, fresh := 0, s.factor.Updates() == 0
	for {
		q := s.candidates.best()
		if q < 0 {
			return Optimal
		}
		if s.mustStop() {
			return Stopped
		}
		old := s.x[q]
		status := s.primalStep(q, fresh)
		fresh = fresh && status != running
		switch {
		case status != running && !fresh, s.factor.Worn():
			s.refactor()
			if s.meter.Stopped() {
				return Stopped
			}
			s.computePrimals()
			s.computeDuals()
			s.listImproving(false)
			fresh = true
		case status != running:
			return status
		}
		if stalled++; math.Abs(s.x[q]-old) > 1e-9 {
			stalled = 0
		}
		if stalled > 2*stallLimit {
			s.perturbBounds()
			stalled = 0
		}
	}
}

// listImproving makes candidates of the variables that could lower the objective.
func (s *Solver) listImproving(restart bool) (found bool) {
	s.candidates.reset()
	for j, d := range s.d {
		if math.Abs(d) <= dualTolerance || s.dualViolation(j) == 0 {
			continue
		}
		if restart && !found {
			s.reference = sparse.Resized(s.reference, len(s.d))
		}
		found = true
		s.rateVariable(int32(j))
	}
	return found
}

// rateVariable prices j by its Devex weight, which is 1 + s.reference[j].
func (s *Solver) rateVariable(j int32) {
	v := s.dualViolation(int(j))
	s.candidates.set(j, v*v/(1+s.reference[j]))
}

// perturbBounds gives room to the basic variables that stand on a bound.
func (s *Solver) perturbBounds() {
	for _, j := range s.head {
		room := 10 * s.tolerance[j] * (1 + s.uniform())
		s.lower[j], s.upper[j] = min(s.lower[j], s.x[j]-room), max(s.upper[j], s.x[j]+room)
	}
	s.boundsChanged = true
}

func (s *Solver) primalStep(q int32, fresh bool) Status {
	sign := -math.Copysign(1, s.d[q])
	s.loadColumn(q)
	r, length := s.chooseLeaving(sign)
	if span := s.upper[q] - s.lower[q]; span <= length {
		if span == inf {
			return Unbounded
		}
		s.moveBasics(sign*span, s.column)
		s.state[q] = atLower + atUpper - s.state[q]
		s.settle(int(q))
		s.rateVariable(q)
		s.Iterations++
		return running
	}
	s.factor.InverseRow(r, s.rho)
	s.loadRow()
	if !s.pivotAgrees(r, q, fresh) {
		return Failed
	}
	leaving, alpha := s.head[r], s.column.Value[r]
	s.moveBasics(sign*length, s.column)
	s.x[q] += sign * length
	to, bound := atUpper, &s.upper[leaving]
	if sign*alpha > 0 {
		to, bound = atLower, &s.lower[leaving]
	}
	if length == 0 && *bound != s.x[leaving] { // it stood a little outside
		*bound, s.boundsChanged = s.x[leaving], true
	}
	s.x[leaving] = *bound
	s.exchange(r, q, to)
	own := min(1+s.reference[q], 1e6) / (alpha * alpha)
	for _, j := range s.row.Index {
		a := s.row.Value[j]
		s.reference[j] = max(s.reference[j], a*a*own-1)
		s.rateVariable(j)
	}
	return running
}

// chooseLeaving is Harris's two-pass ratio test for s.column, entering in the
// direction sign. The length of the step is infinite if no row blocks it.
func (s *Solver) chooseLeaving(sign float64) (r int32, length float64) {
	room := func(i int32) (distance, rate float64) {
		j, a := s.head[i], sign*s.column.Value[i]
		if a > 0 {
			return s.x[j] - s.lower[j], a
		}
		return s.upper[j] - s.x[j], -a
	}
	reach := inf
	for _, i := range s.column.Index {
		if distance, rate := room(i); rate > 10*zeroTolerance {
			reach = min(reach, max(0, distance+0.5*s.tolerance[s.head[i]])/rate)
		}
	}
	r, length = -1, inf
	largest := 10 * zeroTolerance
	for _, i := range s.column.Index {
		if distance, rate := room(i); rate > largest && distance < inf && distance/rate <= reach {
			r, length, largest = i, max(0, distance/rate), rate
		}
	}
	return r, length
}
