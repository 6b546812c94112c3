package simplex

import (
	"math"

	"github.com/coplan/coplan/lp/internal/sparse"
)

// candidates are the rows (in the dual method) or the variables (in the primal)
// that could improve the basis. Pricing scans them alone.
type candidates struct {
	list  []int32
	merit []float64 // 0 if not listed; negative if listed but of no more use
}

func (c *candidates) reset() {
	for _, i := range c.list {
		c.merit[i] = 0
	}
	c.list = c.list[:0]
}

func (c *candidates) set(i int32, merit float64) {
	switch listed := c.merit[i] != 0; {
	case merit > 0:
		if !listed {
			c.list = append(c.list, i)
		}
		c.merit[i] = merit
	case listed:
		c.merit[i] = -1
	}
}

// best returns the candidate of most merit, or -1.
func (c *candidates) best() int32 {
	best, most := int32(-1), 0.0
	kept := c.list[:0]
	for _, i := range c.list {
		merit := c.merit[i]
		if merit < 0 {
			c.merit[i] = 0
			continue
		}
		kept = append(kept, i)
		if merit > most {
			best, most = i, merit
		}
	}
	c.list = kept
	return best
}

// violation is how far variable j is above (+) or below (−) its bounds, or 0 within the tolerance.
func (s *Solver) violation(j int32) float64 {
	x := s.x[j]
	tolerance := s.tolerance[j] + 1e-13*math.Abs(x)
	if v := x - s.lower[j]; v < -tolerance {
		return v
	}
	if v := x - s.upper[j]; v > tolerance {
		return v
	}
	return 0
}

func (s *Solver) rateRow(i int32) {
	j := s.head[i]
	merit := 0.0
	if v := s.violation(j); v != 0 {
		merit = v*v/s.weight[j] + 1e-300 // listed even if the weight has overflowed
	}
	s.candidates.set(i, merit)
}

// computePrimals solves for the basic variables, and lists the infeasible rows.
func (s *Solver) computePrimals() {
	v := s.tau
	v.Clear()
	for j, at := range s.state {
		if x := s.x[j]; at != basic && x != 0 {
			index, value := s.cols.Line(j)
			v.AddScaled(-x, index, value)
		}
	}
	s.factor.Solve(v)
	s.candidates.reset()
	for i, j := range s.head {
		s.x[j] = v.Value[i]
		if s.violation(j) != 0 {
			s.rateRow(int32(i))
		}
	}
}

// accurate reports whether the values that the updates gave still satisfy the rows.
func (s *Solver) accurate() bool {
	for i := range s.m {
		index, value := s.rows.Line(i)
		if j := s.n + i; !(math.Abs(sparse.Dot(index, value, s.x)+s.x[j]) <= 0.1*s.tolerance[j]) {
			return false
		}
	}
	return true
}

// solveDuals sets s.tau to the duals of the basis under the given costs.
func (s *Solver) solveDuals(cost []float64) {
	s.tau.Clear()
	for i, j := range s.head {
		if cost[j] != 0 {
			s.tau.Add(int32(i), cost[j])
		}
	}
	s.factor.SolveTransposed(s.tau)
}

// reduce sets d to the costs reduced by the duals in s.tau.
func (s *Solver) reduce(d, cost []float64) {
	copy(d, cost)
	for _, i := range s.tau.Index {
		y := s.tau.Value[i]
		index, value := s.rows.Line(int(i))
		for k, j := range index {
			d[j] -= y * value[k]
		}
		d[s.n+int(i)] -= y
	}
}

// computeDuals sets the reduced costs. Where large costs have drowned small
// ones, the basic variables show the error, and a second pass takes it out.
func (s *Solver) computeDuals() {
	s.solveDuals(s.cost)
	s.reduce(s.d, s.cost)
	for _, j := range s.head {
		if math.Abs(s.d[j]) > 0.1*dualTolerance {
			s.solveDuals(s.d)
			s.reduce(s.d, s.d)
			break
		}
	}
	for _, j := range s.head {
		s.d[j] = 0
	}
	s.priced = true
}

// dualViolation is how much the objective falls per unit that nonbasic j moves,
// or 0 within the tolerance.
func (s *Solver) dualViolation(j int) float64 {
	d, at := s.d[j], s.state[j]
	if (d < -dualTolerance && at != atUpper || d > dualTolerance && at != atLower) && s.lower[j] < s.upper[j] {
		return math.Abs(d)
	}
	return 0
}

// placeNonbasics puts each nonbasic variable on the bound that its reduced cost
// asks for, and counts those that lack that bound.
func (s *Solver) placeNonbasics() (wrong int) {
	for j, at := range s.state {
		if at == basic {
			continue
		}
		d := s.d[j]
		if d > dualTolerance {
			s.state[j] = atLower
		} else if d < -dualTolerance {
			s.state[j] = atUpper
		}
		wanted := s.state[j]
		if s.settle(j); s.state[j] != wanted && s.dualViolation(j) > 0 {
			wrong++
		}
	}
	return wrong
}

// provenBound is a bound on the true objective from the duals of any basis.
func (s *Solver) provenBound() float64 {
	if !s.factored {
		s.tau.Clear()
	} else {
		s.solveDuals(s.trueCost)
	}
	for _, i := range s.tau.Index {
		if y, j := s.tau.Value[i], s.n+int(i); y < 0 && s.trueLower[j] == -inf || y > 0 && s.trueUpper[j] == inf {
			s.tau.Value[i] = 0
		}
	}
	s.reduce(s.byTrueCost, s.trueCost)
	return s.boundFrom(s.byTrueCost)
}

// boundFrom minimizes d·x within the true bounds. For costs reduced by any
// duals that bounds c·x, since the two agree wherever [A I] x = 0.
func (s *Solver) boundFrom(d []float64) float64 {
	total := s.offset
	for j, k := range d {
		if k == 0 {
			continue
		}
		x := s.trueLower[j]
		if k < 0 {
			x = s.trueUpper[j]
		}
		if math.Abs(k) <= dualTolerance && math.Abs(x-s.x[j]) > 1e3 {
			x = s.x[j] // rounding noise, which a far bound would blow up
		}
		total += k * x
	}
	if math.IsNaN(total) {
		return -inf
	}
	return total
}

func (s *Solver) restoreCosts() {
	if s.costsChanged {
		copy(s.cost, s.trueCost)
		s.costsChanged, s.perturbed, s.priced = false, false, false
	}
}

func (s *Solver) restoreBounds() {
	if !s.boundsChanged {
		return
	}
	copy(s.lower, s.trueLower)
	copy(s.upper, s.trueUpper)
	s.boundsChanged = false
	for j, at := range s.state {
		if at != basic {
			s.settle(j)
		}
	}
}
