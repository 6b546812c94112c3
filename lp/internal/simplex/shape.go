package simplex

import (
	"math"

	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

const (
	scalingPasses = 4
	// maxColumnScale keeps a few stray coefficients from distorting the tolerances.
	maxColumnScale = 1 << 10
	// fairSpread is a ratio of coefficients in a row that needs no column scaling.
	fairSpread = 16
)

func powerOfTwo(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		exponent--
	}
	return math.Ldexp(1, exponent)
}

// columnScales brings the geometric means of the rows and columns near 1.
func columnScales(p *sparse.Problem) []float64 {
	n := p.NumVars()
	scale, least, most := make([]float64, n), make([]float64, n), make([]float64, n)
	for j := range scale {
		scale[j] = 1
	}
	for range scalingPasses {
		for j := range least {
			least[j], most[j] = inf, 0
		}
		fair := true
		for i := range p.NumRows() {
			index, value := p.Row(i)
			lo, hi := inf, 0.0
			for k, j := range index {
				size := math.Abs(value[k]) * scale[j]
				lo, hi = min(lo, size), max(hi, size)
			}
			fair = fair && hi <= fairSpread*lo
			mean := math.Sqrt(max(lo, 1e-6*hi)) * math.Sqrt(hi)
			for k, j := range index {
				size := math.Abs(value[k]) / mean
				least[j], most[j] = min(least[j], size), max(most[j], size)
			}
		}
		if fair {
			break
		}
		for j := range scale {
			if most[j] > 0 {
				scale[j] = powerOfTwo(min(max(1/math.Sqrt(least[j]*most[j]), 1.0/maxColumnScale), maxColumnScale))
			}
		}
	}
	return scale
}

func (s *Solver) addVariable(scale, cost, lower, upper float64, at state) {
	if scale < 0 {
		lower, upper = upper, lower
	}
	s.scale, s.trueCost = append(s.scale, scale), append(s.trueCost, cost*scale)
	s.trueLower, s.trueUpper = append(s.trueLower, lower/scale), append(s.trueUpper, upper/scale)
	s.state, s.weight = append(s.state, at), append(s.weight, 1)
}

// addRow scales a row to a largest entry near 1. Its slack is minus its
// activity, which the slack's negative scale undoes.
func (s *Solver) addRow(row sparse.Row) {
	largest := 0.0
	for k, j := range row.Index {
		largest = max(largest, math.Abs(row.Value[k])*s.scale[j])
	}
	size := 1.0
	if largest > 0 {
		size = powerOfTwo(largest)
	}
	for k, j := range row.Index {
		s.rows.Push(j, row.Value[k]*s.scale[j]/size)
	}
	s.rows.EndLine()
	s.addVariable(-size, 0, row.Lower, row.Upper, basic)
}

// reshape rebuilds all that depends on the set of rows.
func (s *Solver) reshape() {
	s.m = s.rows.Lines()
	total := s.n + s.m
	s.meter.Add(total+len(s.rows.Index), work.Allocate)
	s.cols = s.rows.Transpose(s.n)
	for i := range int32(s.m) {
		s.cols.Push(i, 1)
		s.cols.EndLine()
	}
	s.cost = append(s.cost[:0], s.trueCost...)
	s.lower, s.upper = append(s.lower[:0], s.trueLower...), append(s.upper[:0], s.trueUpper...)
	s.x, s.d = sparse.Resized(s.x, total), sparse.Resized(s.d, total)
	s.byTrueCost, s.tolerance = sparse.Resized(s.byTrueCost, total), sparse.Resized(s.tolerance, total)
	s.setTolerances()
	s.rho, s.column, s.tau = sparse.NewVector(s.m), sparse.NewVector(s.m), sparse.NewVector(s.m)
	s.row = sparse.NewVector(total)
	s.candidates = candidates{merit: make([]float64, total)}
	s.collectHead()
}

func (s *Solver) setTolerances() {
	for j, k := range s.scale {
		// The tolerance should hold of the true values too, as far as rounding allows.
		s.tolerance[j] = primalTolerance * min(1, max(2/math.Abs(k), 1e-3))
		if s.sharp {
			s.tolerance[j] *= sharpening
		}
	}
}

// Sharpen narrows the primal tolerance for all later solves. It is for a program
// whose large coefficients made that tolerance show in a point, and reports
// false if it had been done before.
func (s *Solver) Sharpen() bool {
	was := s.sharp
	s.sharp = true
	s.setTolerances()
	return !was
}

func (s *Solver) collectHead() {
	s.head = s.head[:0]
	for j, at := range s.state {
		if at == basic {
			s.head = append(s.head, int32(j))
		}
	}
	s.factored, s.priced = false, false
}

// AddRows appends rows, with their slacks in the basis.
func (s *Solver) AddRows(rows []sparse.Row) {
	for _, row := range rows {
		s.addRow(row)
	}
	s.reshape()
}

// DropSlackRows removes the rows from first on whose slacks are basic, and
// reports for each of those rows whether it was kept.
func (s *Solver) DropSlackRows(first int) (kept []bool) {
	var rows sparse.Matrix
	rows.Reset()
	to := s.n
	for i := range s.m {
		j := s.n + i
		keep := i < first || s.state[j] != basic
		if i >= first {
			kept = append(kept, keep)
		}
		if keep {
			rows.Append(s.rows.Line(i))
			s.scale[to], s.state[to], s.weight[to] = s.scale[j], s.state[j], s.weight[j]
			s.trueLower[to], s.trueUpper[to] = s.trueLower[j], s.trueUpper[j]
			to++
		}
	}
	s.rows, s.scale, s.state, s.weight = rows, s.scale[:to], s.state[:to], s.weight[:to]
	s.trueCost, s.trueLower, s.trueUpper = s.trueCost[:to], s.trueLower[:to], s.trueUpper[:to]
	s.reshape()
	return kept
}
