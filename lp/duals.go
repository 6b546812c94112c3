package lp

import (
	"math"
	"slices"
)

// dualGap is how much better than x the duals y leave room for a point to be:
// what each variable and row would gain by moving to the bound that its price asks for.
func (p *Problem) dualGap(x Point, y []float64) float64 {
	// A price that is only a solver's noise would gain without end at a far bound.
	// It is taken to move no further than the largest value of the point.
	reach := max(1, slices.Max(x), -slices.Min(x))
	gain := func(price, at, lower, upper, furthest float64) float64 {
		if price > 0 {
			return price * min(max(at-lower, 0), furthest)
		}
		return -price * min(max(upper-at, 0), furthest)
	}
	gap, reduced, terms := 0.0, slices.Clone(p.Cost), make([]float64, len(x))
	for i, price := range y {
		if price == 0 {
			continue
		}
		index, value := p.Row(i)
		sum := 0.0
		for k, j := range index {
			sum += value[k] * x[j]
			reduced[j] -= price * value[k]
			terms[j] += math.Abs(price * value[k])
		}
		gap += gain(price, sum, p.RowLower[i], p.RowUpper[i], max(reach, math.Abs(sum)))
	}
	for j, price := range reduced {
		switch size := terms[j] + math.Abs(p.Cost[j]); {
		case math.Abs(price) <= 10*sumError*size:
		case p.Cost[j] != 0 && math.Abs(price) > 1e-6*size: // too much of its cost to be noise
			gap += gain(price, x[j], p.Lower[j], p.Upper[j], Inf)
		default:
			gap += gain(price, x[j], p.Lower[j], p.Upper[j], reach)
		}
	}
	if math.IsNaN(gap) {
		return Inf
	}
	return gap
}
