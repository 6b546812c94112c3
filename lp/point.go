package lp

import (
	"math"
	"slices"
)

// Point holds a value for each variable of a model, by [Var.Index].
type Point []float64

// NewPoint returns a point with no value set yet (all NaN), for a warm start.
func (m *Model) NewPoint() Point { return slices.Repeat(Point{math.NaN()}, m.NumVars()) }

// Set gives v a value.
func (x Point) Set(v Var, value float64) { x[v.index] = value }

// Value evaluates e at the point. It is NaN if the point lacks a variable of e.
func (x Point) Value(e Linear) float64 {
	terms, total := split(e)
	for _, t := range terms {
		if t.Var.model == 0 || uint(t.Var.index) >= uint(len(x)) {
			return math.NaN()
		}
		total += t.Coef * x[t.Var.index]
	}
	return total
}

// Complete returns a copy of x with its unset (NaN or missing) values filled
// in. In the order they were created, the variables take the least value that
// their bounds and the rows over already known variables allow. That gives
// every helper's variable its true value, so a warm start need only set the
// decisions. The result may still be infeasible: see [Problem.Check].
func (p *Problem) Complete(x Point) Point {
	x = slices.Clone(x[:min(len(x), p.NumVars())])
	x = append(x, slices.Repeat(Point{math.NaN()}, p.NumVars()-len(x))...)
	// Each row waits for the last of its unset variables.
	first, next := make([]int32, len(x)), make([]int32, p.NumRows()+1)
	for i := range p.NumRows() {
		index, _ := p.Row(i)
		last := int32(-1)
		for _, j := range index {
			if math.IsNaN(x[j]) {
				last = max(last, j)
			}
		}
		if last >= 0 {
			next[i+1], first[last] = first[last], int32(i+1)
		}
	}
	for j := range x {
		if !math.IsNaN(x[j]) {
			continue
		}
		lower, upper := p.Lower[j], p.Upper[j]
		for i := first[j]; i != 0; i = next[i] {
			lo, hi := p.allows(int(i-1), j, x)
			lower, upper = max(lower, lo), min(upper, hi)
		}
		if !finite(lower) {
			lower = min(0, upper)
		}
		if p.Integer[j] {
			lower = math.Ceil(lower - tolerance)
		}
		x[j] = max(p.Lower[j], min(lower, p.Upper[j]))
	}
	return x
}

// allows returns the range that row i leaves variable j, the rest being at x.
func (p *Problem) allows(i, j int, x Point) (lower, upper float64) {
	index, value := p.Row(i)
	rest, own := 0.0, 0.0
	for k, v := range index {
		if int(v) == j {
			own = value[k]
		} else {
			rest += value[k] * x[v]
		}
	}
	a, b := (p.RowLower[i]-rest)/own, (p.RowUpper[i]-rest)/own
	return min(a, b), max(a, b)
}
