// Package simplex solves linear programs, and solves them again after changes
// of bounds and rows.
//
// Each row gets a slack, so that the program is
//
//	minimize c·x  subject to  [A I] x = 0,  lower ≤ x ≤ upper
//
// with the n columns first and the m slacks after them. The dual simplex method
// does the work, on costs that it perturbs and shifts; the primal method then
// repairs what the true costs leave open. All is scaled inside, by powers of
// two, and nothing that is exported shows it.
package simplex

import (
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/lu"
	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

const (
	primalTolerance = 1e-7
	dualTolerance   = 1e-7
	// pivotTolerance is the least entry of the tableau that may become a pivot.
	pivotTolerance = 1e-7
	// zeroTolerance is the size under which an entry of the tableau counts as 0.
	zeroTolerance = 1e-10
	// sharpening is what Sharpen multiplies the primal tolerance by.
	sharpening = 1e-4
	// maxRounds is how often the dual and primal methods may hand over to each other.
	maxRounds = 12
)

var inf = math.Inf(1)

// Status is the outcome of a solve.
type Status int

// The outcomes.
const (
	// Failed: rounding errors kept the method from an answer.
	Failed Status = iota
	Optimal
	Infeasible
	// Unbounded: the current point is feasible, and so is a ray from it.
	Unbounded
	// Cutoff: the bound has passed Limits.Cutoff.
	Cutoff
	// Stopped: the meter stopped, or the iterations ran out.
	Stopped
	// running means that a step found no reason to stop.
	running
)

// Limits end a solve early.
type Limits struct {
	// Cutoff is an objective of no more interest; +Inf for none.
	Cutoff float64
	// Iterations is the most to spend; 0 for no limit.
	Iterations int
}

// state is where a variable stands.
type state uint8

const (
	basic state = iota
	atLower
	atUpper
	atZero // free and not basic
)

// Solver holds a linear program and a basis of it.
type Solver struct {
	// Iterations counts the pivots of all solves.
	Iterations int

	meter  *work.Meter
	n, m   int
	rows   sparse.Matrix // A
	cols   sparse.Matrix // [A I]
	offset float64
	// By variable. A true value is scale times the scaled one.
	scale, tolerance               []float64
	trueCost, trueLower, trueUpper []float64
	cost, lower, upper             []float64 // as perturbed and shifted

	iterate
	costsChanged, boundsChanged, perturbed bool
	warm                                   bool // a solve has run
	bound                                  float64
	// sharp says that Sharpen was called.
	sharp bool

	saved iterate

	// Working memory.
	limits                Limits
	lastIteration         int
	objective             float64 // of the dual method, under the working costs
	candidates            candidates
	ratio                 ratioTest
	rho, column, tau, row *sparse.Vector
	reference, byTrueCost []float64
	random                uint64
}

// iterate is a basis with all that is derived from it.
type iterate struct {
	state  []state
	head   []int32 // the basic variable of each row
	x, d   []float64
	weight []float64 // by basic variable: the squared norm of its row of B⁻¹
	factor lu.Factor
	// factored and priced say whether factor and d are up to date.
	factored, priced bool
}

// New prepares the relaxation of a minimization, with the slack basis.
func New(meter *work.Meter, p *sparse.Problem) *Solver {
	s := &Solver{meter: meter, n: p.NumVars(), offset: p.Offset, random: 0x9E3779B97F4A7C15}
	s.rows.Reset()
	s.rows.Index, s.rows.Value = slices.Grow(s.rows.Index, len(p.Index)), slices.Grow(s.rows.Value, len(p.Index))
	for j, k := range columnScales(p) {
		s.addVariable(k, p.Cost[j], p.Lower[j], p.Upper[j], atLower)
	}
	for i := range p.NumRows() {
		index, value := p.Row(i)
		s.addRow(sparse.Row{Index: index, Value: value, Lower: p.RowLower[i], Upper: p.RowUpper[i]})
	}
	s.reshape()
	return s
}

// Solve optimizes from the current basis.
func (s *Solver) Solve(limits Limits) Status {
	s.limits = limits
	s.meter.Add(s.n+s.m, work.Update)
	s.meter.Add(len(s.rows.Index), work.Read)
	s.meter.Add(1, work.Solve)
	// No sound run comes near this; it ends one that cycles.
	patience := s.Iterations + 20000 + 50*(s.n+s.m)
	s.lastIteration = patience
	if limits.Iterations > 0 {
		s.lastIteration = min(patience, s.Iterations+limits.Iterations)
	}
	status := s.alternate()
	s.warm = true
	s.restoreBounds()
	s.restoreCosts()
	switch status {
	case Infeasible:
		s.bound = inf
	case Unbounded:
		s.bound = -inf
	case Optimal:
		s.bound = s.boundFrom(s.d)
	case Stopped, Failed:
		s.bound = s.provenBound()
	}
	if status == Stopped && s.Iterations >= patience {
		return Failed
	}
	return status
}

// alternate runs the dual and the primal method until the true program is solved.
func (s *Solver) alternate() Status {
	if !s.factored && s.meter.Stopped() {
		return Stopped
	}
	if !s.factored {
		s.refactor()
	}
	for round := range maxRounds {
		if !s.priced {
			s.computeDuals()
		}
		if wrong := s.placeNonbasics(); wrong > 0 && !s.warm && round == 0 {
			if s.dualPhaseOne() == Stopped {
				return Stopped
			}
		}
		if !s.warm && round == 0 {
			s.perturbCosts()
		}
		if status := s.dual(); status != Optimal {
			return status
		}
		s.restoreCosts()
		if !s.priced {
			s.computeDuals()
		}
		before := s.Iterations
		status := s.primal()
		if status == Stopped || status == Optimal && s.Iterations == before {
			return status
		}
		s.restoreBounds()
		s.computePrimals()
		if status != Failed && len(s.candidates.list) == 0 {
			return status
		}
	}
	return Failed
}

func (s *Solver) mustStop() bool {
	return s.Iterations >= s.lastIteration || s.Iterations%8 == 0 && s.meter.Stopped()
}

// Bound is what the last solve proved of the objective, however it ended.
func (s *Solver) Bound() float64 { return s.bound }

// Values fills x with the first len(x) variables: the columns, then the rows' activities.
func (s *Solver) Values(x []float64) {
	for j := range x {
		x[j] = s.x[j] * s.scale[j]
	}
}

// ReducedCost is that of a variable after an optimal solve; for n+i it is the dual of row i.
func (s *Solver) ReducedCost(j int) float64 { return s.d[j] / s.scale[j] }

// SetBounds changes the bounds of a column.
func (s *Solver) SetBounds(j int, lower, upper float64) {
	lower, upper = lower/s.scale[j], upper/s.scale[j]
	s.trueLower[j], s.trueUpper[j], s.lower[j], s.upper[j] = lower, upper, lower, upper
}

// Seed picks another sequence of perturbations; 0 keeps the usual one.
func (s *Solver) Seed(seed int) { s.random += uint64(seed) << 1 }

// uniform returns the next number in [0, 1) of a fixed sequence.
func (s *Solver) uniform() float64 {
	s.random ^= s.random << 13
	s.random ^= s.random >> 7
	s.random ^= s.random << 17
	return float64(s.random>>11) / (1 << 53)
}
