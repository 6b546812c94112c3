package cost

import "slices"

// Rate is how often a run executes for a set of queries: the sum, over schedule groups,
// of the fastest member that is in the set. The zero value is that of no query.
type Rate struct {
	// fastest has one demand for each group, sorted by group.
	fastest []Demand
	total   float64
}

func (r *Rate) find(group int) (at int, found bool) {
	return slices.BinarySearchFunc(r.fastest, group, func(d Demand, group int) int { return d.Group - group })
}

// PerSecond is the rate.
func (r *Rate) PerSecond() float64 { return r.total }

// Fastest is that of a schedule group's members in the set, or 0.
func (r *Rate) Fastest(group int) float64 {
	if at, found := r.find(group); found {
		return r.fastest[at].PerSecond
	}
	return 0
}

// Extra is what one more query would add to the rate.
func (r *Rate) Extra(d Demand) float64 { return max(0, d.PerSecond-r.Fastest(d.Group)) }

// Add adds a query to the set.
func (r *Rate) Add(d Demand) {
	at, found := r.find(d.Group)
	if !found {
		r.fastest = slices.Insert(r.fastest, at, Demand{Group: d.Group})
	}
	if extra := d.PerSecond - r.fastest[at].PerSecond; extra > 0 {
		r.total += extra
		r.fastest[at] = d
	}
}

// Reset empties the set, and keeps its memory.
func (r *Rate) Reset() { *r = Rate{fastest: r.fastest[:0]} }

// CopyFrom makes the set that of another rate.
func (r *Rate) CopyFrom(other *Rate) { *r = Rate{append(r.fastest[:0], other.fastest...), other.total} }
