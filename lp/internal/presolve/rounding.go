package presolve

import "math"

// A bound that a row implies is a difference of large terms over a coefficient,
// which may be small, and the next row may multiply it by a large one. Two such
// steps turn the last digit into a false proof of infeasibility. So each side
// and bound carries an estimate of its error, and gives way where that matters.
const (
	// roundoff is the relative error of one operation, with a margin.
	roundoff = 4e-16
	// harmless is an error in a row that is far inside every tolerance.
	harmless = 1e-9
)

// noise is the error of x as a number that was read or computed. One whose last
// bits are all zero, such as 6.75, is taken to be exact.
func noise(x float64) float64 {
	const lastBits = 1<<12 - 1
	if math.Float64bits(x)&lastBits == 0 {
		return 0
	}
	return roundoff * math.Abs(x)
}

// A measure is a computed number, and how far it may be from the true one.
type measure struct{ value, err float64 }

func (m measure) over(k float64) measure {
	if math.IsInf(m.value, 0) {
		return measure{value: m.value / k}
	}
	return measure{m.value / k, (m.err+noise(m.value))/math.Abs(k) + noise(m.value/k)}
}

// interval is the range of a variable whose term with coefficient k lies within [least, most].
func interval(least, most measure, k float64) (lower, upper measure) {
	if k < 0 {
		return most.over(k), least.over(k)
	}
	return least.over(k), most.over(k)
}

// isDoubtful reports whether a row could notice the error of m as a bound of variable j.
func (r *reducer) isDoubtful(j int32, m measure) bool {
	return !r.integer[j] && m.err*r.colLargest[j] > harmless
}

// safeBound makes a lower (direction -1) or upper (1) bound of variable j from m.
// It is moved outwards by its error, unless no row of j would notice that.
func (r *reducer) safeBound(j int32, m measure, direction float64) measure {
	switch {
	case r.integer[j]:
		return measure{value: direction * math.Floor(direction*m.value+m.err+integerTolerance)}
	case r.isDoubtful(j, m):
		return measure{value: m.value + direction*m.err}
	}
	return m
}

// shiftSides takes a term, with the given error, off both sides of row i.
func (r *reducer) shiftSides(i int32, term, err float64) {
	r.rowLower[i] -= term
	r.rowUpper[i] -= term
	r.rowErr[i] += err + noise(term) + r.sideNoise(i)
}

func (r *reducer) sideNoise(i int32) float64 { return max(noise(r.rowLower[i]), noise(r.rowUpper[i])) }

// widenDoubtfulRows lets the rows that are left give way by their errors.
func (r *reducer) widenDoubtfulRows() {
	for i, gone := range r.rowGone {
		if gone {
			continue
		}
		err, largest, doubtful := r.rowErr[i], 0.0, false
		for _, at := range r.row(int32(i)) {
			e := r.entries[at]
			largest = max(largest, math.Abs(e.value))
			doubtful = doubtful || r.isDoubtful(e.col, measure{err: err / math.Abs(e.value)})
		}
		if doubtful || err > harmless*min(1, largest) { // the simplex method scales a small row up
			r.rowLower[i] -= err
			r.rowUpper[i] += err
		}
	}
}

// likelySize guesses how large variable j gets, to weigh the error of a coefficient.
func (r *reducer) likelySize(j int32) float64 {
	const farBound = 100
	return min(max(math.Abs(r.lower[j]), math.Abs(r.upper[j])), farBound)
}
