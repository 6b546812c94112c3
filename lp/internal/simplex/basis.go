package simplex

import (
	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

// Basis records where each variable stands, in two bits.
type Basis []byte

// Basis returns the current basis.
func (s *Solver) Basis() Basis {
	b := make(Basis, (len(s.state)+3)/4)
	for j, at := range s.state {
		b[j/4] |= byte(at) << (uint(j) % 4 * 2)
	}
	return b
}

// SetBasis goes back to a basis that was taken with the same rows.
func (s *Solver) SetBasis(b Basis) {
	same := true
	for j, old := range s.state {
		at := state(b[j/4] >> (uint(j) % 4 * 2) & 3)
		same = same && (at == basic) == (old == basic)
		s.state[j] = at
	}
	if !same {
		s.collectHead()
	}
}

// Inherit starts from the basis that old ended with, for a program that has the
// rows and columns of old and perhaps more. New rows are basic, new columns not.
func (s *Solver) Inherit(old *Solver) {
	if old.n > s.n || old.m > s.m {
		return
	}
	copy(s.state, old.state[:old.n])
	copy(s.state[s.n:], old.state[old.n:])
	copy(s.weight, old.weight[:old.n])
	copy(s.weight[s.n:], old.weight[old.n:])
	s.warm = true
	s.collectHead()
}

// ResetBasis goes back to the slack basis, and to more careful pivoting.
func (s *Solver) ResetBasis() {
	for j := range s.state {
		s.state[j], s.weight[j] = basic, 1
		if j < s.n {
			s.state[j] = atLower
		}
	}
	s.warm, s.factor.Threshold = false, 0.5
	s.collectHead()
}

// Save remembers the basis with its factorization and solution, for Restore.
func (s *Solver) Save() { s.saved.set(&s.iterate) }

// Restore goes back to the last Save. It does not restore bounds.
func (s *Solver) Restore() {
	s.set(&s.saved)
	s.meter.Add(s.n+s.m, work.Update)
}

func (it *iterate) set(from *iterate) {
	it.state, it.head = append(it.state[:0], from.state...), append(it.head[:0], from.head...)
	it.x, it.d = append(it.x[:0], from.x...), append(it.d[:0], from.d...)
	it.weight = append(it.weight[:0], from.weight...)
	it.factor.Set(&from.factor)
	it.factored, it.priced = from.factored, from.priced
}

// Basics lists the basic variables by their row of the tableau. The list is
// good until the next change.
func (s *Solver) Basics() []int32 { return s.head }

// TableauWeights returns the multiples of the rows that add up to row r of the
// tableau, in which the basic variable has the coefficient 1.
func (s *Solver) TableauWeights(r int) (rows []int32, weights []float64) {
	s.factor.InverseRow(int32(r), s.rho)
	for _, i := range s.rho.Index {
		rows = append(rows, i)
		weights = append(weights, -s.rho.Value[i]/s.scale[s.n+int(i)]*s.scale[s.head[r]])
	}
	return rows, weights
}

// refactor factors the basis afresh, which may repair it with slacks.
func (s *Solver) refactor() {
	dropped := s.factor.Build(s.meter, &s.cols, s.head)
	s.factored = true
	s.meter.Add(s.n+s.m, work.Update)
	s.meter.Add(len(s.rows.Index), work.Read)
	if len(dropped) == 0 {
		return
	}
	for _, j := range dropped {
		s.state[j] = atLower
		if s.upper[j]-s.x[j] < s.x[j]-s.lower[j] {
			s.state[j] = atUpper
		}
		s.settle(int(j))
	}
	for _, j := range s.head {
		if s.state[j] != basic {
			s.state[j], s.weight[j] = basic, 1
		}
	}
	s.priced, s.factor.Threshold = false, 0.5
}

// settle puts a nonbasic variable on the bound that its state names, or on one that it has.
func (s *Solver) settle(j int) {
	hasLower, hasUpper := s.lower[j] > -inf, s.upper[j] < inf
	switch {
	case hasUpper && (s.state[j] == atUpper || !hasLower):
		s.state[j], s.x[j] = atUpper, s.upper[j]
	case hasLower:
		s.state[j], s.x[j] = atLower, s.lower[j]
	default:
		s.state[j], s.x[j] = atZero, 0
	}
}

// loadColumn sets s.column to B⁻¹ times the column of variable q.
func (s *Solver) loadColumn(q int32) {
	s.column.Clear()
	index, value := s.cols.Line(int(q))
	s.column.AddScaled(1, index, value)
	s.factor.SolveEntering(s.column)
}

// loadRow sets s.row to ρᵀ[A I], for the row ρ of B⁻¹ in s.rho.
func (s *Solver) loadRow() {
	s.row.Clear()
	for _, i := range s.rho.Index {
		k := s.rho.Value[i]
		index, value := s.rows.Line(int(i))
		s.row.AddScaled(k, index, value)
		s.row.Add(int32(s.n)+i, k)
		s.meter.Add(len(index), work.Update)
	}
}

// exchange brings q into the basis in row r, whose variable leaves for the given
// state. It needs s.rho, s.row and s.column, and updates all but the values.
func (s *Solver) exchange(r, q int32, to state) {
	leaving, alpha := s.head[r], s.column.Value[r]
	if step := s.d[q] / s.row.Value[q]; step != 0 {
		for _, j := range s.row.Index {
			if s.state[j] != basic {
				s.d[j] -= step * s.row.Value[j]
			}
		}
		s.d[q], s.d[leaving] = 0, -step
	}
	s.updateWeights(r, q)
	s.state[leaving], s.state[q], s.head[r] = to, basic, q
	s.factor.Update(r, alpha)
	s.Iterations++
	s.meter.Add(1, work.Pivot)
	s.meter.Add(len(s.row.Index)+len(s.column.Index), work.Update)
	s.meter.Add(len(s.candidates.list), work.Visit)
}

// updateWeights is Forrest and Goldfarb's recurrence for dual steepest edge.
func (s *Solver) updateWeights(r, q int32) {
	const least = 1e-4
	s.tau.Set(s.rho)
	s.factor.SolveAt(s.tau, s.column.Index)
	alpha, own := s.column.Value[r], s.rho.SquaredNorm()
	for _, i := range s.column.Index {
		k, j := s.column.Value[i]/alpha, s.head[i]
		w := s.weight[j] + k*(k*own-2*s.tau.Value[i])
		if !(w > least) {
			w = least
		}
		s.weight[j] = w
	}
	s.weight[q] = max(least, own/(alpha*alpha))
}

// moveBasics subtracts step times v from the basic variables.
func (s *Solver) moveBasics(step float64, v *sparse.Vector) {
	for _, i := range v.Index {
		s.x[s.head[i]] -= step * v.Value[i]
	}
}
