package lagrange

import (
	"cmp"
	"math"
	"slices"
)

// split is a branching disjunction: whether a level is paid for, or a priced run runs; or, if side is not -1,
// whether that run's window extends to reach on that side.
type split struct {
	level, side int32
	reach       float64
	// doubt is the branching score: an estimate of the smaller of the two children's gains in bound.
	doubt float64
}

var noSplit = split{level: -1, side: -1, doubt: -1}

// bestSplit returns the split of highest score, from the fractional values of the last step. Paying for a level
// pays for those below it, and closing it closes those above.
func (d *dual) bestSplit(temperature float64) split {
	unpaid, paid := make([]float64, len(d.levels)), make([]float64, len(d.levels))
	for l := range int32(len(d.levels)) {
		paid[l] = d.cost(l) * d.share(l, temperature)
		unpaid[l] = d.cost(l) - paid[l]
		if below := d.below(l); below >= 0 {
			unpaid[l] += unpaid[below]
		}
	}
	best := noSplit
	consider := func(s split) {
		if s.doubt >= best.doubt {
			best = s
		}
	}
	for l := int32(len(d.levels)) - 1; l >= 0; l-- {
		if below := d.below(l); below >= 0 {
			paid[below] += paid[l]
		}
		p := d.levels[l].pool
		if d.levels[l].reward() {
			// A reward is worth branching on if it is taken in part, or more than once.
			if share := d.share(l, temperature); !d.meters[d.levels[l].meter].demand {
				consider(split{level: l, side: -1, doubt: -d.cost(l) * min(share, 1) * min(1, math.Abs(1-share))})
			}
		} else if p == nil || !p.running {
			consider(split{level: l, side: -1, doubt: paid[l] * unpaid[l] / (paid[l] + unpaid[l] + math.SmallestNonzeroFloat64)})
		}
		for side := int32(0); p != nil && side < int32(len(p.reach)); side++ {
			p.eachSplit(l, side, consider)
		}
	}
	return best
}

// below is the level of the same resource that comes before one, or -1. It has a lower number.
func (d *dual) below(l int32) int32 {
	if k := d.membersOf(l)[0]; !d.lowest[k] {
		return d.levelOf[k-1]
	}
	return -1
}

// eachSplit visits each way to part a pool's columns by their reach on one side.
func (p *pool) eachSplit(l, side int32, visit func(split)) {
	columns := slices.Clone(p.columns)
	slices.SortFunc(columns, func(a, b column) int { return cmp.Compare(b.Reach[side], a.Reach[side]) })
	share, price := 0.0, 0.0
	for j, c := range columns {
		share += c.share
		price += c.share * c.Cost
		last := j+1 == len(columns) || columns[j+1].Reach[side] < c.Reach[side]
		if last && c.Reach[side] > p.reach[side] && share > leastShare && share < 1-leastShare {
			visit(split{l, side, c.Reach[side], price * (1 - share)})
		}
	}
}

// admits reports whether a reader can still read a priced run on the split's no side.
func (s split) admits(p *pool, reader int32) bool {
	return s.side >= 0 && p.run.Readers[reader].Reach()[s.side] < s.reach
}

// inherit returns a copy of a pool, with no readers yet. asked is set if the answer is to a split on it.
func (p *pool) inherit(a answer, asked bool) *pool {
	next := newPool(p.run)
	next.running = p.running || asked && a.yes
	next.reach = p.reach
	next.columns = slices.Clone(p.columns)
	if asked && a.side >= 0 {
		next.columns = slices.DeleteFunc(next.columns, func(c column) bool { return c.Reach[a.side] >= a.reach != a.yes })
		if a.yes {
			next.reach[a.side] = a.reach
		}
	}
	return next
}

// answer is one side of a split.
type answer struct {
	split
	yes bool
}
