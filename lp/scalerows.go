package lp

import (
	"math"
	"slices"
)

const (
	// smallUnit is the unit of a row below which a solver's absolute tolerance
	// would let through what [Problem.Check] refuses.
	smallUnit = 0.25
	// hugeCoefficient is a size at which that tolerance is lost in rounding.
	hugeCoefficient = 1 << 40
)

// run calls the back end on p with its rows brought to sizes that suit a
// solver, and gives the duals in the units of p.
func (j *job) run(p *Problem, opts Options) (*Result, error) {
	scaled, factors := p.scaledRows()
	res, err := j.solver.Solve(j.ctx, scaled, opts)
	if res != nil {
		j.work += res.Work
	}
	if err != nil || res == nil || factors == nil || len(res.Duals) != len(factors) {
		return res, err
	}
	unscaled := *res
	unscaled.Duals = make([]float64, len(factors))
	for i, k := range factors {
		unscaled.Duals[i] = k * res.Duals[i]
	}
	return &unscaled, nil
}

// scaledRows returns p with each row multiplied by its factor. If no row needs
// one, it returns p itself and nil.
func (p *Problem) scaledRows() (scaled *Problem, factors []float64) {
	scaled = p
	if isOrdinary(p.Value) && isOrdinary(p.RowLower) && isOrdinary(p.RowUpper) {
		return p, nil // the usual case, several times faster than row by row
	}
	for i := range p.NumRows() {
		k := p.rowFactor(i)
		if k == 1 {
			continue
		}
		if factors == nil {
			factors = slices.Repeat([]float64{1}, p.NumRows())
			own := *p
			own.Value = slices.Clone(p.Value)
			own.RowLower = slices.Clone(p.RowLower)
			own.RowUpper = slices.Clone(p.RowUpper)
			scaled = &own
		}
		factors[i] = k
		scaled.RowLower[i] *= k
		scaled.RowUpper[i] *= k
		_, value := scaled.Row(i)
		for at := range value {
			value[at] *= k
		}
	}
	return scaled, factors
}

func isOrdinary(numbers []float64) bool {
	for _, x := range numbers {
		size := math.Abs(x)
		if size < smallUnit && size > 0 || size > hugeCoefficient && size < Inf {
			return false
		}
	}
	return true
}

// rowFactor is a power of two, which loses no digit.
func (p *Problem) rowFactor(i int) float64 {
	const limit = 1 << 300 // keeps the row's bounds finite
	if unit := p.rowUnit(i); unit < smallUnit {
		return powerOfTwoBelow(min(1/unit, limit))
	}
	_, value := p.Row(i)
	if !slices.ContainsFunc(value, func(a float64) bool { return math.Abs(a) > hugeCoefficient }) {
		return 1
	}
	sizes := spanOf(value)
	return powerOfTwoBelow(min(1, max(1/sizes.Min, hugeCoefficient/sizes.Max)))
}

func powerOfTwoBelow(x float64) float64 { return math.Ldexp(1, math.Ilogb(x)) }
