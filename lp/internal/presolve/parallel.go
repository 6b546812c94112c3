package presolve

import "math"

// mergeParallelRows drops each row that is a multiple of an earlier one, which takes over its sides.
func (r *reducer) mergeParallelRows() {
	first := make(map[uint64]int32, len(r.rowGone)/2)
	dense := make([]float64, len(r.cost))
	for i := range int32(len(r.rowGone)) {
		if r.rowSize[i] < 2 {
			continue
		}
		key := r.hashRow(i)
		if earlier, ok := first[key]; !ok {
			first[key] = i
		} else if k := r.ratio(i, earlier, dense); k != 0 {
			r.merge(i, earlier, k)
		}
	}
}

// hashRow depends neither on the order of the row nor on its scale.
func (r *reducer) hashRow(i int32) uint64 {
	lead := entry{col: math.MaxInt32}
	for _, at := range r.row(i) {
		if e := r.entries[at]; e.col < lead.col {
			lead = e
		}
	}
	hash := uint64(0)
	for _, at := range r.row(i) {
		e := r.entries[at]
		h := (uint64(e.col)<<32 | uint64(math.Float32bits(float32(e.value/lead.value)))) * 0x9E3779B97F4A7C15
		hash += (h ^ h>>31) * 0xBF58476D1CE4E5B9
	}
	return hash
}

// ratio returns k such that row i is k times row of, or 0. dense is zero before and after.
func (r *reducer) ratio(i, of int32, dense []float64) float64 {
	if r.rowSize[i] != r.rowSize[of] {
		return 0
	}
	for _, at := range r.row(of) {
		dense[r.entries[at].col] = r.entries[at].value
	}
	lead := r.entries[r.row(i)[0]]
	k := lead.value / dense[lead.col]
	for _, at := range r.row(i) {
		if e := r.entries[at]; !(math.Abs(e.value-k*dense[e.col]) <= 1e-14*math.Abs(e.value)) {
			k = 0
		}
	}
	for _, at := range r.row(of) {
		dense[r.entries[at].col] = 0
	}
	return k
}

func (r *reducer) merge(i, into int32, k float64) {
	a, b := r.rowLower[i]/k, r.rowUpper[i]/k
	lower, upper := max(min(a, b), r.rowLower[into]), min(max(a, b), r.rowUpper[into])
	if lower > upper { // the simplex method judges whether that is rounding
		return
	}
	raised, cut := lower > r.rowLower[into], upper < r.rowUpper[into]
	r.dropRow(i)
	if raised || cut {
		r.history.push(step{kind: merged, row: i, col: into, value: k, raised: raised, cut: cut})
		r.rowLower[into], r.rowUpper[into] = lower, upper
		r.rowErr[into] += r.rowErr[i]/math.Abs(k) + r.sideNoise(into)
		r.touchSides(into)
	}
}
