package highs

import (
	"math"
	"slices"

	"github.com/coplan/coplan/lp"
)

// scaledProblem has some variables in finer units. HiGHS fixes a continuous
// variable whose bounds come within 1e-6, which breaks a row where it has a
// large coefficient.
type scaledProblem struct {
	*lp.Problem
	// factors are what the variables were multiplied by; nil if none was.
	factors []float64
}

// scaleColumns brings each continuous column's largest entry down to about size; 0 scales none.
func scaleColumns(p *lp.Problem, size float64) scaledProblem {
	if size == 0 {
		return scaledProblem{Problem: p}
	}
	// An entry must stay well above the 1e-9 at which HiGHS drops it.
	const leastEntry = 1e-7
	largest := make([]float64, p.NumVars())
	smallest := slices.Repeat([]float64{lp.Inf}, p.NumVars())
	for k, j := range p.Index {
		largest[j] = max(largest[j], math.Abs(p.Value[k]))
		smallest[j] = min(smallest[j], math.Abs(p.Value[k]))
	}
	q := *p
	s := scaledProblem{&q, slices.Repeat([]float64{1}, p.NumVars())}
	for j, integer := range p.Integer {
		if !integer {
			factor := max(1, min(largest[j]/size, smallest[j]/leastEntry))
			s.factors[j] = math.Ldexp(1, math.Ilogb(factor))
		}
	}
	q.Lower, q.Upper, q.Cost = s.into(p.Lower), s.into(p.Upper), s.back(p.Cost)
	q.Value = slices.Clone(p.Value)
	for k, j := range p.Index {
		q.Value[k] /= s.factors[j]
	}
	return s
}

// into multiplies by the factors: values go into the scaled problem, and prices come out of it.
func (s scaledProblem) into(x []float64) []float64 {
	if s.factors == nil {
		return x
	}
	x = slices.Clone(x)
	for j := range x {
		x[j] *= s.factors[j]
	}
	return x
}

// back undoes into.
func (s scaledProblem) back(x []float64) []float64 {
	if s.factors == nil {
		return x
	}
	x = slices.Clone(x)
	for j := range x {
		x[j] /= s.factors[j]
	}
	return x
}

// widened returns p with each row's bounds moved outwards.
func widened(p *lp.Problem, by float64) *lp.Problem {
	if by == 0 {
		return p
	}
	q := *p
	q.RowLower, q.RowUpper = slices.Clone(p.RowLower), slices.Clone(p.RowUpper)
	for i := range q.RowLower {
		q.RowLower[i] -= by
		q.RowUpper[i] += by
	}
	return &q
}

// withIntegersAt returns the linear program that is left with the integer variables as in x.
func withIntegersAt(p *lp.Problem, x lp.Point) *lp.Problem {
	q := *p
	q.Lower, q.Upper = slices.Clone(p.Lower), slices.Clone(p.Upper)
	q.Integer = make([]bool, len(x))
	for j, integer := range p.Integer {
		if integer {
			q.Lower[j], q.Upper[j] = x[j], x[j]
		}
	}
	return &q
}

// snapped returns x within its bounds, and with its integer variables rounded.
func snapped(p *lp.Problem, x lp.Point) lp.Point {
	x = slices.Clone(x)
	for j, v := range x {
		if p.Integer[j] {
			v = math.Round(v)
		}
		x[j] = min(max(v, p.Lower[j]), p.Upper[j])
	}
	return x
}

// holdsExactly reports whether x satisfies the rows up to rounding. A point that
// uses HiGHS's tolerance of 1e-6 can be far better than any that does not.
func holdsExactly(p *lp.Problem, x lp.Point) bool {
	const absolute, relative = 1e-8, 1e-11
	for i := range p.NumRows() {
		index, value := p.Row(i)
		sum, size := 0.0, 0.0
		for k, j := range index {
			sum += value[k] * x[j]
			size += math.Abs(value[k] * x[j])
		}
		if !(max(p.RowLower[i]-sum, sum-p.RowUpper[i]) <= absolute+relative*size) {
			return false
		}
	}
	return true
}
