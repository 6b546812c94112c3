package presolve

import "math"

const (
	// maxMultiplier limits the growth of coefficients in a substitution.
	maxMultiplier = 1e3
	// maxMovedCost keeps a huge cost from drowning the small ones that it would be added to.
	maxMovedCost = 1e9
)

// canSolveFor reports whether the row of e, with the given sides, can give the
// value of its variable: stably, and whole if it must be.
func (r *reducer) canSolveFor(e entry, lower, upper float64) bool {
	cost, integer := math.Abs(r.cost[e.col]), r.integer[e.col]
	if err := r.rowErr[e.row] / math.Abs(e.value); err > integerTolerance || r.isDoubtful(e.col, measure{err: err}) {
		return false
	}
	for _, side := range [2]float64{lower, upper} {
		if k := side / e.value; !math.IsInf(k, 0) && (integer && !whole(k) || cost*math.Abs(k) > maxMovedCost) {
			return false
		}
	}
	for _, at := range r.row(e.row) {
		other := r.entries[at]
		k := math.Abs(other.value / e.value)
		if k > maxMultiplier || cost*k > maxMovedCost || integer && !(r.integer[other.col] && k > 0.5 && whole(k)) {
			return false
		}
		if noise(k) > 0 && (k < 1/maxMultiplier || r.colLargest[e.col] > maxMultiplier*math.Abs(e.value)) {
			return false // the rounded multiplier would blur the small entries of other rows
		}
	}
	return true
}

// doubletonEquation eliminates one variable of a x + b y = c, and moves its bounds to the other.
func (r *reducer) doubletonEquation(i int32) bool {
	row, side := r.row(i), r.rowLower[i]
	out, stay := r.entries[row[0]], r.entries[row[1]]
	if r.colSize[out.col] > r.colSize[stay.col] {
		out, stay = stay, out
	}
	if k := math.Abs(out.value / stay.value); k > maxMultiplier || k < 1/maxMultiplier {
		return false
	}
	if !r.canSolveFor(out, side, side) {
		if out, stay = stay, out; !r.canSolveFor(out, side, side) {
			return false
		}
	}
	least, most := r.terms(out)
	err := r.rowErr[i] + math.Abs(out.value)*r.colErr[out.col] + max(noise(least), noise(most))
	lower, upper := interval(measure{side - most, err}, measure{side - least, err}, stay.value)
	if r.isDoubtful(stay.col, lower) || r.isDoubtful(stay.col, upper) {
		return false
	}
	r.tighten(stay, lower, upper)
	r.substitute(out)
	return true
}

// moveCost spreads the cost of the variable of e over the rest of its equation.
func (r *reducer) moveCost(e entry) {
	k := r.cost[e.col] / e.value
	if k == 0 {
		return
	}
	r.offset += k * r.rowLower[e.row]
	for _, at := range r.row(e.row) {
		other := r.entries[at]
		moved := k * other.value
		if r.cost[other.col] -= moved; math.Abs(r.cost[other.col]) <= 1e-15*math.Abs(moved) {
			r.cost[other.col] = 0
		}
	}
}

// substitute eliminates the variable of pivot, whose bounds are not needed, and its equation.
func (r *reducer) substitute(pivot entry) {
	i, j, side := pivot.row, pivot.col, r.rowLower[pivot.row]
	rest := r.saveRow(i, j)
	r.history.push(step{
		kind: solved, row: i, col: j, value: pivot.value, cost: r.cost[j], rest: rest, column: r.saveColumn(j, i),
		sides: [2]float64{side, side}, bounds: [2]float64{r.lower[j], r.upper[j]},
	})
	r.moveCost(pivot)
	r.dropRow(i)
	for _, at := range r.col(j) {
		e := r.entries[at]
		k := e.value / pivot.value
		r.remove(at)
		for _, t := range r.history.slice(rest) {
			r.add(e.row, t.index, -k*t.value)
			r.rowErr[e.row] += (noise(k)*math.Abs(t.value) + noise(k*t.value)) * r.likelySize(t.index)
		}
		r.shiftSides(e.row, k*side, math.Abs(k)*r.rowErr[i]+noise(k)*math.Abs(side))
		r.touchRow(e.row)
	}
	r.colGone[j] = true
}
