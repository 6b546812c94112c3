package presolve

import "math"

// A sum adds up terms of which some are infinite, all with one sign.
type sum struct {
	finite, err float64
	infinite    int32
}

func (s *sum) add(term, err float64) {
	if math.IsInf(term, 0) {
		s.infinite++
	} else {
		s.finite += term
		s.err += err + noise(term)
	}
}

// without is the sum less one of its terms; infinity is its value if it is still infinite.
func (s sum) without(term, infinity float64) float64 {
	if math.IsInf(term, 0) {
		s.infinite--
		term = 0
	}
	if s.infinite > 0 || math.Abs(term) > 1e9 { // too little would be left of the other terms' digits
		return infinity
	}
	return s.finite - term
}

// activity is the range of a row within the bounds of its variables.
type activity struct {
	least, most sum
	known       bool
}

func (a activity) span() (least, most float64) {
	return a.least.without(0, -inf), a.most.without(0, inf)
}

// terms is the range of one entry times its variable.
func (r *reducer) terms(e entry) (least, most float64) {
	if e.value > 0 {
		return e.value * r.lower[e.col], e.value * r.upper[e.col]
	}
	return e.value * r.upper[e.col], e.value * r.lower[e.col]
}

func (r *reducer) activity(i int32) activity {
	if !r.activities[i].known {
		a := activity{known: true}
		for _, at := range r.row(i) {
			e := r.entries[at]
			least, most := r.terms(e)
			err := math.Abs(e.value) * r.colErr[e.col]
			a.least.add(least, err)
			a.most.add(most, err)
		}
		r.activities[i] = a
	}
	return r.activities[i]
}

// implied is the range that the row of e leaves its variable.
func (r *reducer) implied(e entry) (lower, upper measure) {
	i, a := e.row, r.activity(e.row)
	least, most := r.terms(e)
	return interval(
		measure{r.rowLower[i] - a.most.without(most, inf), r.rowErr[i] + a.most.err},
		measure{r.rowUpper[i] - a.least.without(least, -inf), r.rowErr[i] + a.least.err},
		e.value)
}

func (r *reducer) touchRow(i int32) {
	r.rowDirty[i], r.activities[i].known = true, false
	r.changes++
}

// touchSides notes a change in the sides of row i, which its columns may profit from.
func (r *reducer) touchSides(i int32) {
	r.touchRow(i)
	for _, at := range r.row(i) {
		r.colDirty[r.entries[at].col] = true
	}
}

func (r *reducer) dropRow(i int32) {
	for _, at := range r.row(i) {
		r.colDirty[r.entries[at].col] = true
		r.remove(at)
	}
	r.rowGone[i] = true
	r.changes++
}

// fix removes column j at the value x.
func (r *reducer) fix(j int32, x float64) {
	r.history.push(step{kind: fixed, col: j, cost: r.cost[j], value: x, column: r.saveColumn(j, -1)})
	for _, at := range r.col(j) {
		e := r.entries[at]
		r.shiftSides(e.row, e.value*x, math.Abs(e.value)*r.colErr[j])
		r.touchRow(e.row)
		r.remove(at)
	}
	r.offset += r.cost[j] * x
	r.colGone[j] = true
	r.changes++
}

// tighten narrows the variable of e to bounds that the row of e implies.
func (r *reducer) tighten(e entry, from, to measure) {
	j := e.col
	from, to = r.safeBound(j, from, -1), r.safeBound(j, to, 1)
	lower, upper := from.value, to.value
	raise, cut := lower > r.lower[j], upper < r.upper[j]
	if !raise && !cut {
		return
	}
	if raise {
		r.colErr[j] = max(r.colErr[j], from.err)
	}
	if cut {
		r.colErr[j] = max(r.colErr[j], to.err)
	}
	lower, upper = max(lower, r.lower[j]), min(upper, r.upper[j])
	if lower > upper {
		excess := (lower - upper) * min(1, math.Abs(e.value))
		if r.integer[j] || excess > feasibilityTolerance+slack(lower) {
			r.infeasible = true
			return
		}
		r.colErr[j] += lower - upper
		lower = min(lower, r.upper[j])
		upper = lower
	}
	r.noteImplied(e, raise, cut)
	r.lower[j], r.upper[j], r.colDirty[j] = lower, upper, true
	for _, at := range r.col(j) {
		r.touchRow(r.entries[at].row)
	}
}

// noteImplied records that bounds of the variable of e stand for the row of e.
func (r *reducer) noteImplied(e entry, lower, upper bool) {
	if !r.mip {
		r.history.push(step{kind: bounded, row: e.row, col: e.col, value: e.value, raised: lower, cut: upper, rest: r.saveRow(e.row, e.col)})
	}
}

// saveRow stores row i without column skip.
func (r *reducer) saveRow(i, skip int32) span {
	h := &r.history
	from := len(h.terms)
	for _, at := range r.row(i) {
		if e := r.entries[at]; e.col != skip {
			h.terms = append(h.terms, term{e.col, e.value})
		}
	}
	return span{int32(from), int32(len(h.terms))}
}

// saveColumn stores column j without row skip, where duals will need it.
func (r *reducer) saveColumn(j, skip int32) span {
	if r.mip {
		return span{}
	}
	h := &r.history
	from := len(h.terms)
	for _, at := range r.col(j) {
		if e := r.entries[at]; e.row != skip {
			h.terms = append(h.terms, term{e.row, e.value})
		}
	}
	return span{int32(from), int32(len(h.terms))}
}
