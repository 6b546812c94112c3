package simplex

import "math"

const (
	// A cost is perturbed by a share of itself, so that small costs keep their
	// order beside huge ones, and by a floor well above the dual tolerance.
	perturbationShare = 2e-7
	perturbationFloor = 100 * dualTolerance
	// stallLimit is how many pivots in a row may gain nothing before a perturbation.
	stallLimit = 20
)

// dual runs the dual simplex method until the basis is primal feasible. The
// nonbasic variables must have been placed.
func (s *Solver) dual() Status {
	s.startDual()
	stalled, fresh, nextProof := 0, s.factor.Updates() == 0, 0
	for {
		if s.objective > s.limits.Cutoff && s.Iterations >= nextProof {
			if s.bound = s.provenBound(); s.bound > s.limits.Cutoff {
				return Cutoff
			}
			nextProof = s.Iterations + 10
		}
		before, status := s.objective, Optimal
		if r := s.chooseRow(); r >= 0 {
			if s.mustStop() {
				return Stopped
			}
			status = s.dualStep(r, fresh)
		} else if !fresh && !s.accurate() {
			status = Failed
		}
		switch {
		case status == Failed && !fresh, status == running && s.factor.Worn():
			s.refactor()
			s.computeDuals()
			s.placeNonbasics()
			s.startDual()
			fresh = true
			if s.meter.Stopped() {
				return Stopped
			}
			continue
		case status != running:
			return status
		}
		fresh = false
		if stalled++; s.objective > before+1e-9 {
			stalled = 0
		}
		if stalled > stallLimit && !s.perturbed || stalled > 1000+s.m {
			s.perturbCosts()
			stalled = 0
		}
	}
}

// startDual shifts the costs that are not dual feasible, and computes the values.
func (s *Solver) startDual() {
	s.objective = s.offset
	for j, at := range s.state {
		if at == basic {
			continue
		}
		if s.dualViolation(j) > 0 {
			s.shiftCost(j, s.direction(j)*perturbationFloor*(1+s.uniform())-s.d[j])
		}
		s.objective += s.d[j] * s.x[j]
	}
	s.computePrimals()
}

// direction is the way that a nonbasic variable can move: 1 up, -1 down, 0 both.
func (s *Solver) direction(j int) float64 {
	return [4]float64{atLower: 1, atUpper: -1}[s.state[j]%4]
}

func (s *Solver) shiftCost(j int, by float64) {
	s.cost[j] += by
	s.d[j] += by
	s.costsChanged = true
}

// perturbCosts breaks the ties of the ratio test, and keeps the basis dual feasible.
func (s *Solver) perturbCosts() {
	for j, at := range s.state {
		if at != basic && s.lower[j] < s.upper[j] {
			size := perturbationFloor + perturbationShare*math.Abs(s.trueCost[j])
			s.shiftCost(j, s.direction(j)*size*(1+s.uniform()))
		}
	}
	s.perturbed = true
}

// dualPhaseOne looks for a dual feasible basis. It solves the program with its
// bounds replaced by small boxes, where the objective is minus the dual infeasibility.
func (s *Solver) dualPhaseOne() Status {
	for j := range s.lower {
		lower, upper := 0.0, 0.0
		if s.lower[j] == -inf {
			lower = -1
		}
		if s.upper[j] == inf {
			upper = 1
		}
		s.lower[j], s.upper[j] = lower, upper
	}
	s.boundsChanged = true
	cutoff := s.limits.Cutoff
	s.limits.Cutoff = inf
	s.placeNonbasics()
	status := s.dual()
	s.limits.Cutoff = cutoff
	s.restoreBounds()
	s.restoreCosts()
	s.computeDuals()
	s.placeNonbasics()
	return status
}

// chooseRow picks the leaving row by steepest edge and puts its row of B⁻¹ in
// s.rho. It returns -1 if the basis is feasible.
func (s *Solver) chooseRow() int32 {
	for tries := 0; ; tries++ {
		r := s.candidates.best()
		if r < 0 {
			return -1
		}
		s.factor.InverseRow(r, s.rho)
		j := s.head[r]
		believed := s.weight[j]
		s.weight[j] = s.rho.SquaredNorm()
		if believed >= 0.25*s.weight[j] || tries == 20 {
			return r
		}
		s.rateRow(r)
	}
}

// dualStep pivots in row r. It returns Failed if the factorization is too
// inexact for that; a fresh one gets more trust.
func (s *Solver) dualStep(r int32, fresh bool) Status {
	leaving := s.head[r]
	violation := s.violation(leaving)
	s.loadRow()
	q, exhausted := s.chooseEntering(violation, pivotTolerance)
	if exhausted {
		shortfall, noise := s.rowShortfall(leaving, violation)
		if shortfall > noise {
			return Infeasible
		}
		if q < 0 && fresh {
			if q, _ = s.chooseEntering(violation, zeroTolerance); q < 0 {
				return s.excuse(r)
			}
		}
	}
	if q < 0 {
		return Failed
	}
	s.loadColumn(q)
	if !s.pivotAgrees(r, q, fresh) {
		return Failed
	}
	s.flipBounds()

	to, target := atLower, s.lower[leaving]
	if violation > 0 {
		to, target = atUpper, s.upper[leaving]
	}
	if s.d[q]*s.row.Value[q]*violation < 0 { // Harris's tolerance would step backwards
		s.shiftCost(int(q), -s.d[q])
	}
	step := (s.x[leaving] - target) / s.column.Value[r]
	s.objective += step * s.d[q]
	s.moveBasics(step, s.column)
	s.x[q] += step
	s.x[leaving] = target
	s.exchange(r, q, to)
	for _, i := range s.column.Index {
		s.rateRow(i)
	}
	return running
}

// pivotAgrees compares the pivot as computed by row and by column.
func (s *Solver) pivotAgrees(r, q int32, fresh bool) bool {
	byColumn, byRow, allowed := s.column.Value[r], s.row.Value[q], 1e-8
	if fresh {
		allowed = 1e-2
	}
	return byColumn != 0 && math.Abs(byColumn-byRow) <= allowed*math.Abs(byColumn)
}

// rowShortfall is how near to s.row·x = 0 the bounds let a point come. More than
// noise proves infeasibility, however inexact the row of B⁻¹ was.
func (s *Solver) rowShortfall(leaving int32, violation float64) (shortfall, noise float64) {
	sign, size := math.Copysign(1, violation), 0.0
	for _, j := range s.row.Index {
		a, x := sign*s.row.Value[j], s.upper[j]
		if a < 0 {
			x = s.lower[j]
		}
		if math.IsInf(x, 0) {
			if math.Abs(a) > zeroTolerance {
				shortfall = -inf
			}
			x = s.x[j]
		}
		shortfall, size = shortfall-a*x, size+math.Abs(a*x)
	}
	return shortfall, s.tolerance[leaving] + 1e-12*size
}

// excuse deals with a row that no pivot can repair, and that proves nothing: its
// bounds give way. That keeps the bound valid, and the caller checks the point.
func (s *Solver) excuse(r int32) Status {
	j := s.head[r]
	s.lower[j], s.upper[j], s.boundsChanged = min(s.lower[j], s.x[j]), max(s.upper[j], s.x[j]), true
	s.rateRow(r)
	s.Iterations++
	return running
}

// flipBounds moves the variables that the ratio test passed to their other bounds.
func (s *Solver) flipBounds() {
	if len(s.ratio.flips) == 0 {
		return
	}
	s.tau.Clear()
	for _, b := range s.ratio.flips {
		j := int(b.variable)
		old := s.x[j]
		s.state[j] = atLower + atUpper - s.state[j]
		s.settle(j)
		s.objective += (s.x[j] - old) * s.d[j]
		index, value := s.cols.Line(j)
		s.tau.AddScaled(s.x[j]-old, index, value)
	}
	s.factor.Solve(s.tau)
	s.moveBasics(1, s.tau)
	for _, i := range s.tau.Index {
		s.rateRow(i)
	}
}
