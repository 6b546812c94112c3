package presolve

import "math"

// longRow is a length past which a row's activity is not computed again for a column's sake.
const longRow = 100

// locks are the rows that keep a variable from moving one way.
type locks struct {
	count int
	last  entry
}

func (r *reducer) locks(j int32) (down, up locks) {
	for _, at := range r.col(j) {
		e := r.entries[at]
		below, above := r.rowLower[e.row] > -inf, r.rowUpper[e.row] < inf
		if e.value < 0 {
			below, above = above, below
		}
		if below {
			down = locks{down.count + 1, e}
		}
		if above {
			up = locks{up.count + 1, e}
		}
	}
	return down, up
}

func (r *reducer) reduceColumn(j int32) {
	lower, upper, cost := r.lower[j], r.upper[j], r.cost[j]
	down, up := r.locks(j)
	switch {
	case lower == upper, cost >= 0 && down.count == 0 && lower > -inf:
		r.fix(j, lower)
	case cost <= 0 && up.count == 0 && upper < inf:
		r.fix(j, upper)
	case cost == 0 && down.count+up.count == 0:
		r.fix(j, 0)
	case r.colSize[j] == 1 && r.singletonColumn(j):
	case cost >= 0 && down.count == 1 && r.restOnRow(down.last, -1):
	case cost <= 0 && up.count == 1 && r.restOnRow(up.last, 1):
	default:
		r.substituteIfFree(j)
	}
}

func (r *reducer) isEquation(i int32) bool { return r.rowLower[i] == r.rowUpper[i] }

// cheaplyImplied is implied, or no range where that would be slow to find.
func (r *reducer) cheaplyImplied(e entry) (lower, upper float64) {
	if len(r.byRow[e.row]) > longRow && !r.activities[e.row].known {
		return -inf, inf
	}
	from, to := r.implied(e)
	return from.value, to.value
}

// singletonColumn removes a variable that is only the slack of its one row.
func (r *reducer) singletonColumn(j int32) bool {
	at := r.col(j)[0]
	e := r.entries[at]
	i := e.row
	if r.cost[j] != 0 && !r.isEquation(i) || len(r.byRow[i]) > longRow || !r.canSolveFor(e, r.rowLower[i], r.rowUpper[i]) {
		return false
	}
	r.history.push(step{
		kind: solved, row: i, col: j, value: e.value, cost: r.cost[j], rest: r.saveRow(i, j),
		sides: [2]float64{r.rowLower[i], r.rowUpper[i]}, bounds: [2]float64{r.lower[j], r.upper[j]},
	})
	r.moveCost(e)
	least, most := r.terms(e)
	r.rowLower[i] -= most
	r.rowUpper[i] -= least
	r.rowErr[i] += math.Abs(e.value) * r.colErr[j]
	r.remove(at)
	r.colGone[j] = true
	r.touchSides(i)
	return true
}

// restOnRow handles a variable that wants to move in the given direction and is
// stopped by the row of e alone, before its own bound: that row is then an equation.
func (r *reducer) restOnRow(e entry, direction float64) bool {
	i, j := e.row, e.col
	if r.isEquation(i) {
		return false
	}
	lower, upper := r.cheaplyImplied(e)
	if direction < 0 && lower < r.lower[j] || direction > 0 && upper > r.upper[j] {
		return false
	}
	side := r.rowUpper[i]
	if direction*e.value < 0 {
		side = r.rowLower[i]
	}
	if len(r.byRow[i]) > longRow || !r.canSolveFor(e, side, side) {
		return false
	}
	r.noteImplied(e, direction < 0, direction > 0)
	r.rowLower[i], r.rowUpper[i] = side, side
	r.touchSides(i)
	if r.rowSize[i] != 2 || !r.doubletonEquation(i) {
		r.substituteIfFree(j)
	}
	return true
}

// substituteIfFree eliminates a variable whose bounds the rows imply, by an
// equation that causes no growth of the matrix.
func (r *reducer) substituteIfFree(j int32) {
	const longColumn = 30
	if r.colSize[j] > longColumn {
		return
	}
	var pivot entry
	largest := 0.0
	for _, at := range r.col(j) {
		largest = max(largest, math.Abs(r.entries[at].value))
	}
	for _, at := range r.col(j) {
		e := r.entries[at]
		rowSize, colSize := r.rowSize[e.row], r.colSize[j]
		if r.isEquation(e.row) && rowSize <= longRow && (rowSize-1)*(colSize-1) <= rowSize+colSize && math.Abs(e.value) >= 0.01*largest &&
			(pivot.value == 0 || rowSize < r.rowSize[pivot.row]) && r.canSolveFor(e, r.rowLower[e.row], r.rowUpper[e.row]) {
			pivot = e
		}
	}
	if pivot.value == 0 {
		return
	}
	below, above := r.lower[j] == -inf, r.upper[j] == inf
	for _, at := range r.col(j) {
		lower, upper := r.cheaplyImplied(r.entries[at])
		below, above = below || lower >= r.lower[j], above || upper <= r.upper[j]
	}
	if below && above {
		r.substitute(pivot)
	}
}
