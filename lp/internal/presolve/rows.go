package presolve

import "math"

func (r *reducer) reduceRow(i int32) {
	if r.rowSize[i] == 1 {
		if r.singletonRow(i); r.rowGone[i] {
			return
		}
	}
	lower, upper := r.rowLower[i], r.rowUpper[i]
	a := r.activity(i)
	least, most := a.span()
	leastErr, mostErr := r.rowErr[i]+a.least.err, r.rowErr[i]+a.most.err
	switch {
	case least-leastErr > upper+allowed(upper), most+mostErr < lower-allowed(lower):
		r.infeasible = true
	case r.rowSize[i] == 0, least >= lower-r.rowSlack(i, lower) && most <= upper+r.rowSlack(i, upper):
		r.dropRow(i)
	case least >= upper-r.rowSlack(i, upper) && r.pins(i, max(upper-least, 0)+leastErr):
		r.forceRow(i, -1)
	case most <= lower+r.rowSlack(i, lower) && r.pins(i, max(most-lower, 0)+mostErr):
		r.forceRow(i, 1)
	case lower == upper && r.rowSize[i] == 2 && r.doubletonEquation(i):
	default:
		r.dropIdleSides(i, least, most)
		if r.mip {
			r.roundSides(i)
			r.tightenCoefficients(i)
			r.tightenBounds(i)
		}
	}
}

// rowSlack is the tolerance for comparing with a side of row i. It is small
// enough that no variable of the row can move noticeably within it.
func (r *reducer) rowSlack(i int32, side float64) float64 {
	smallest := 1.0
	for _, at := range r.row(i) {
		if size := math.Abs(r.entries[at].value); size < smallest {
			smallest = size
		}
	}
	return smallest * slack(side)
}

// pins reports whether so little room in row i keeps its variables from any
// move that another row would notice.
func (r *reducer) pins(i int32, room float64) bool {
	for _, at := range r.row(i) {
		e := r.entries[at]
		move := room / math.Abs(e.value)
		if move >= 0.5 || !r.integer[e.col] && move*r.colLargest[e.col] > harmless {
			return false
		}
	}
	return true
}

// singletonRow turns a row of one variable into bounds.
func (r *reducer) singletonRow(i int32) {
	e := r.entries[r.row(i)[0]]
	lower, upper := interval(measure{r.rowLower[i], r.rowErr[i]}, measure{r.rowUpper[i], r.rowErr[i]}, e.value)
	if r.isDoubtful(e.col, lower) || r.isDoubtful(e.col, upper) {
		return // the simplex method will find the value from a better row
	}
	r.tighten(e, lower, upper)
	// Behind a large coefficient, a bound that was rounded outwards does not ensure the row.
	least, most := r.terms(e)
	if !r.integer[e.col] || least >= r.rowLower[i]-allowed(least) && most <= r.rowUpper[i]+allowed(most) {
		r.dropRow(i)
	}
}

// forceRow fixes the variables of a row that holds only at its greatest (sign 1)
// or least (sign -1) activity.
func (r *reducer) forceRow(i int32, sign float64) {
	if !r.mip {
		r.history.push(step{kind: forced, row: i, value: sign, rest: r.saveRow(i, -1)})
	}
	for _, at := range r.row(i) {
		if e := r.entries[at]; sign*e.value > 0 {
			r.fix(e.col, r.upper[e.col])
		} else {
			r.fix(e.col, r.lower[e.col])
		}
	}
	r.dropRow(i)
}

// dropIdleSides removes a side of a ranged row that the bounds already ensure.
func (r *reducer) dropIdleSides(i int32, least, most float64) {
	switch lower, upper := r.rowLower[i], r.rowUpper[i]; {
	case lower == -inf || upper == inf:
	case least >= lower:
		r.rowLower[i] = -inf
		r.touchSides(i)
	case most <= upper:
		r.rowUpper[i] = inf
		r.touchSides(i)
	}
}

// divisor is the greatest whole number that divides every value of row i, or 0.
func (r *reducer) divisor(i int32) float64 {
	divisor := int64(0)
	for _, at := range r.row(i) {
		e := r.entries[at]
		if !r.integer[e.col] || e.value != math.Round(e.value) || math.Abs(e.value) > 1e12 {
			return 0
		}
		for b := int64(math.Abs(e.value)); b != 0; {
			divisor, b = b, divisor%b
		}
	}
	return float64(divisor)
}

// roundSides moves the sides of a row in to values that it can take.
func (r *reducer) roundSides(i int32) {
	g := r.divisor(i)
	if g == 0 {
		return
	}
	margin := integerTolerance + r.rowErr[i]/g
	lower, upper := g*math.Ceil(r.rowLower[i]/g-margin), g*math.Floor(r.rowUpper[i]/g+margin)
	if lower < r.rowLower[i]-allowed(lower) || upper > r.rowUpper[i]+allowed(upper) {
		return // with a large divisor, the tolerance would loosen the row
	}
	if lower != r.rowLower[i] || upper != r.rowUpper[i] {
		r.rowLower[i], r.rowUpper[i] = lower, upper
		r.infeasible = r.infeasible || lower > upper
		r.touchSides(i)
	}
}

// tightenCoefficients shrinks the coefficient of an integer variable whose
// first step from its bound already makes a one-sided row redundant.
func (r *reducer) tightenCoefficients(i int32) {
	a := r.activity(i)
	least, most := a.span()
	side, sign, excess, err := r.rowUpper[i], 1.0, most-r.rowUpper[i], a.most.err
	if r.rowUpper[i] == inf {
		side, sign, excess, err = r.rowLower[i], -1, r.rowLower[i]-least, a.least.err
	} else if r.rowLower[i] > -inf {
		return
	}
	if !(excess > 1e-6*max(1, 1e-3*math.Abs(side))) {
		return
	}
	for _, at := range r.row(i) {
		e := &r.entries[at]
		if !r.integer[e.col] || math.Abs(e.value) <= excess*(1+1e-6) {
			continue
		}
		bound, smaller := r.upper[e.col], math.Copysign(excess, e.value)
		if sign*e.value < 0 {
			bound = r.lower[e.col]
		}
		r.shiftSides(i, (e.value-smaller)*bound, err)
		e.value = smaller
		r.touchRow(i)
	}
}

// tightenBounds narrows the variables of row i. A continuous one must gain
// much, or two rows could narrow each other for ever.
func (r *reducer) tightenBounds(i int32) {
	const largest = 1e8
	a := r.activity(i)
	for _, at := range r.row(i) {
		e := r.entries[at]
		r.activities[i] = a // looser than the truth after a change, and not computed again for each
		lower, upper := r.implied(e)
		j, gain := e.col, 0.0
		if !r.integer[j] {
			gain = max(1e-2, 0.3*min(r.upper[j]-r.lower[j], largest))
		}
		if math.Abs(lower.value) > largest || lower.value < r.lower[j]+gain {
			lower = measure{value: -inf}
		}
		if math.Abs(upper.value) > largest || upper.value > r.upper[j]-gain {
			upper = measure{value: inf}
		}
		r.tighten(e, lower, upper)
	}
	r.activities[i].known = !r.rowDirty[i]
}
