package sparse

import (
	"math"
	"slices"
)

// Problem is lp.Problem field for field, so that a pointer to one converts to a
// pointer to the other. The solver's parts cannot import lp, which uses them.
type Problem struct {
	Name          string
	Maximize      bool
	Offset, Scale float64

	Cost, Lower, Upper []float64
	Integer            []bool
	VarNames           []string

	RowLower, RowUpper []float64
	RowNames           []string
	RowStart, Index    []int32
	Value              []float64
}

// NumVars is the number of variables.
func (p *Problem) NumVars() int { return len(p.Cost) }

// NumRows is the number of rows.
func (p *Problem) NumRows() int { return len(p.RowLower) }

// Entries counts the variables, rows and nonzeros.
func (p *Problem) Entries() int { return len(p.Cost) + len(p.RowLower) + len(p.Value) }

// Row returns the variables and coefficients of row i.
func (p *Problem) Row(i int) ([]int32, []float64) {
	a, b := p.RowStart[i], p.RowStart[i+1]
	return p.Index[a:b], p.Value[a:b]
}

// Objective is the objective's value at x.
func (p *Problem) Objective(x []float64) float64 {
	total := p.Offset
	for j, c := range p.Cost {
		total += c * x[j]
	}
	return total
}

// BrokenRow returns the first row that x violates by more than the tolerance and rounding, or -1.
func (p *Problem) BrokenRow(x []float64, tolerance float64) int {
	for i := range p.NumRows() {
		index, value := p.Row(i)
		sum, size := 0.0, 0.0
		for k, j := range index {
			term := value[k] * x[j]
			sum += term
			size += math.Abs(term)
		}
		slack := tolerance + 1e-14*size
		if sum < p.RowLower[i]-slack || sum > p.RowUpper[i]+slack {
			return i
		}
	}
	return -1
}

// Opened returns p with bounds and sides from 1e20 on taken as infinite, as
// other solvers do and as people who write 1e30 mean.
func (p *Problem) Opened() *Problem {
	opened := func(bounds []float64, sign float64) []float64 {
		isFar := func(b float64) bool { return sign*b >= 1e20 && sign*b < math.Inf(1) }
		if !slices.ContainsFunc(bounds, isFar) {
			return bounds
		}
		bounds = slices.Clone(bounds)
		for k, b := range bounds {
			if isFar(b) {
				bounds[k] = sign * math.Inf(1)
			}
		}
		return bounds
	}
	open := *p
	open.Lower, open.Upper = opened(p.Lower, -1), opened(p.Upper, 1)
	open.RowLower, open.RowUpper = opened(p.RowLower, -1), opened(p.RowUpper, 1)
	return &open
}
