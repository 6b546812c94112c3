package lp

import (
	"fmt"
	"math"
	"slices"
)

// Problem is a model as flat arrays: what back ends and file writers read.
// They must not change it.
//
//	optimize  Cost·x + Offset
//	RowLower ≤ A x ≤ RowUpper,  Lower ≤ x ≤ Upper
type Problem struct {
	Name     string
	Maximize bool
	Offset   float64
	// Scale is what the model's objective was multiplied by to give this one.
	// It is negative where a maximization became a minimization.
	Scale float64

	Cost, Lower, Upper []float64
	Integer            []bool
	VarNames           []string

	RowLower, RowUpper []float64
	RowNames           []string
	// Row i of A is Index and Value from RowStart[i] up to RowStart[i+1]. It
	// holds no zero and no variable twice.
	RowStart, Index []int32
	Value           []float64
}

// NumVars is the number of variables.
func (p *Problem) NumVars() int { return len(p.Cost) }

// NumRows is the number of rows.
func (p *Problem) NumRows() int { return len(p.RowLower) }

// IsMIP reports whether any variable is integer.
func (p *Problem) IsMIP() bool { return slices.Contains(p.Integer, true) }

// Row returns the variables and coefficients of row i.
func (p *Problem) Row(i int) ([]int32, []float64) {
	a, b := p.RowStart[i], p.RowStart[i+1]
	return p.Index[a:b], p.Value[a:b]
}

// Objective is the objective's value at x.
func (p *Problem) Objective(x Point) float64 {
	total := p.Offset
	for j, c := range p.Cost {
		total += c * x[j]
	}
	return total
}

// tolerance is how far a point may be from whole, and outside a bound or row
// relative to 1 + its largest term. Solvers work to 1e-6 on a model that they
// have scaled, so an honest point can be somewhat further out than that.
const tolerance = 1e-5

// Check returns an error that names the first bound, integrality or row that
// x breaks by more than 1e-5; for bounds and rows that is relative to 1 + the
// largest term.
func (p *Problem) Check(x Point) error {
	if len(x) != p.NumVars() {
		return fmt.Errorf("the point has %d values for %d variables", len(x), p.NumVars())
	}
	for j, v := range x {
		slack := tolerance * (1 + math.Abs(v))
		if !finite(v) || v < p.Lower[j]-slack || v > p.Upper[j]+slack {
			return fmt.Errorf("variable %q is %g, outside [%g, %g]", p.VarNames[j], v, p.Lower[j], p.Upper[j])
		}
		if p.Integer[j] && math.Abs(v-math.Round(v)) > tolerance {
			return fmt.Errorf("integer variable %q is %v", p.VarNames[j], v)
		}
	}
	for i := range p.NumRows() {
		index, value := p.Row(i)
		sum, largest := 0.0, 0.0
		for k, j := range index {
			t := value[k] * x[j]
			sum, largest = sum+t, max(largest, math.Abs(t))
		}
		if slack := tolerance * (1 + largest); !(sum >= p.RowLower[i]-slack && sum <= p.RowUpper[i]+slack) {
			return fmt.Errorf("row %q is %g, outside [%g, %g]", p.RowNames[i], sum, p.RowLower[i], p.RowUpper[i])
		}
	}
	return nil
}
