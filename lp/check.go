package lp

import (
	"fmt"
	"math"

	"github.com/coplan/coplan/lp/internal/sparse"
)

const (
	// tolerance is how far a point may be from whole, outside a bound, or outside
	// a row in that row's unit. Solvers work to 1e-6 on a model that they have
	// scaled, so an honest point can be somewhat further out than that.
	tolerance = 1e-5
	// continuousError is the relative error allowed a continuous value: a solver's,
	// or that of a file with eight digits. An integer value is allowed none.
	continuousError = 1e-7
	// sumError is the relative error of adding up a row in floating point.
	sumError = 1e-14
	// finestUnit is the least unit of a row, as a share of its largest coefficient.
	finestUnit = 1.0 / (1 << 20)
)

// Check returns an error that names the first bound, integrality or row that x breaks.
//
// A value may be 1e-5 from whole or outside its bounds. A row may be off by
// 1e-5, or by that share of its own size if it is written in numbers below 1.
// Continuous values get a further 1e-7 of themselves, and whole ones nothing:
// a row of whole numbers and integer variables must hold exactly.
func (p *Problem) Check(x Point) error { return p.check(x, 0) }

// check is Check with every bound and row widened by leeway × (1 + its terms).
func (p *Problem) check(x Point, leeway float64) error {
	if len(x) != p.NumVars() {
		return fmt.Errorf("the point has %d values for %d variables", len(x), p.NumVars())
	}
	for j, v := range x {
		slack := tolerance + leeway*math.Abs(v)
		if !p.Integer[j] {
			slack += continuousError * math.Abs(v)
		}
		if !finite(v) || v < p.Lower[j]-slack || v > p.Upper[j]+slack {
			return fmt.Errorf("variable %q is %g, outside [%g, %g]", p.VarNames[j], v, p.Lower[j], p.Upper[j])
		}
		if p.Integer[j] && math.Abs(v-math.Round(v)) > tolerance {
			return fmt.Errorf("integer variable %q is %v", p.VarNames[j], v)
		}
	}
	for i := range p.NumRows() {
		index, value := p.Row(i)
		sum := sparse.Dot(index, value, x)
		excess := max(p.RowLower[i]-sum, sum-p.RowUpper[i])
		if !finite(sum) || excess > 0 && excess > p.rowSlack(i, x, leeway) {
			return fmt.Errorf("row %q is %v, outside [%v, %v]", p.RowNames[i], sum, p.RowLower[i], p.RowUpper[i])
		}
	}
	return nil
}

// rowSlack is how far row i may be outside its bounds at x.
func (p *Problem) rowSlack(i int, x Point, leeway float64) float64 {
	slack := tolerance*p.rowUnit(i) + leeway
	index, value := p.Row(i)
	for k, j := range index {
		term := math.Abs(value[k] * x[j])
		slack += (sumError + leeway) * term
		if p.Integer[j] {
			// A program may print as 0 a value that a big-M makes count.
			slack += math.Abs(value[k]) * (math.Abs(x[j]-math.Round(x[j])) + leeway)
		} else {
			slack += continuousError * term
		}
	}
	return slack
}

// rowUnit is the size of the numbers that decide whether row i holds, up to 1.
// A large coefficient of an integer variable, such as a big-M, is not among
// them if the row has a continuous variable or a bound other than 0.
func (p *Problem) rowUnit(i int) float64 {
	index, value := p.Row(i)
	largest, deciding := 0.0, 0.0
	for k, j := range index {
		size := math.Abs(value[k])
		if !p.Integer[j] {
			if size >= 1 {
				return 1
			}
			deciding = max(deciding, size)
		}
		largest = max(largest, size)
	}
	for _, side := range [2]float64{p.RowLower[i], p.RowUpper[i]} {
		if finite(side) {
			deciding = max(deciding, math.Abs(side))
		}
	}
	switch {
	case largest == 0:
		return 1
	case deciding == 0:
		return min(1, largest)
	}
	return min(1, largest, max(deciding, finestUnit*largest))
}
