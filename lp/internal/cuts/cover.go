package cuts

import (
	"cmp"
	"slices"
	"sort"
)

// cover makes a lifted cover inequality, if Σ terms ≤ side relaxes to a knapsack
// of binary variables. It reports whether that is violated.
func (s *Separator) cover() bool {
	b := &s.base
	capacity, ok := b.knapsack()
	if !ok {
		return false
	}
	s.work += 4 * len(b.terms)
	margin := 1e-6 * max(1, capacity)
	members := b.minimalCover(capacity + margin)
	if len(members) < 2 {
		return false
	}
	// Balas's lifting: an item as heavy as the h heaviest members counts h times.
	sums, total := b.numbers[:0], 0.0
	for _, k := range members {
		total += b.terms[k].weight()
		sums = append(sums, total)
	}
	b.numbers, b.cutSide = sums, float64(len(members)-1)
	for k := range b.terms {
		t := &b.terms[k]
		if t.cut = 0; t.binary() {
			t.cut = float64(sort.Search(len(sums), func(h int) bool { return sums[h] > t.weight() }))
		}
	}
	for _, k := range members {
		b.terms[k].cut = 1
	}
	activity := 0.0
	for k := range b.terms {
		t := &b.terms[k]
		if t.coef < 0 { // the item is 1 − t
			b.cutSide, t.cut = b.cutSide-t.cut, -t.cut
		}
		activity += t.cut * t.value
	}
	return activity > b.cutSide+minEfficacy
}

func (t *term) binary() bool { return t.integer && t.width == 1 }

// weight and packed are those of the item that a binary term stands for: t, or 1 − t.
func (t *term) weight() float64 { return max(t.coef, -t.coef) }

func (t *term) packed() float64 {
	if t.coef < 0 {
		return 1 - t.value
	}
	return t.value
}

// knapsack returns the room that is left for the items when all other terms are least.
func (b *base) knapsack() (capacity float64, ok bool) {
	capacity = b.side
	for k := range b.terms {
		if t := &b.terms[k]; t.coef < 0 {
			capacity -= t.coef * t.width
		}
	}
	return capacity, capacity > 0 && capacity < 1e9
}

// minimalCover returns well-packed items that weigh more than capacity, the heaviest first.
func (b *base) minimalCover(capacity float64) []int {
	items := b.order[:0]
	for k := range b.terms {
		if t := &b.terms[k]; t.binary() && t.packed() > onBound {
			items = append(items, k)
		}
	}
	b.order = items
	loss := func(k int) float64 { return (1 - b.terms[k].packed()) / b.terms[k].weight() }
	slices.SortStableFunc(items, func(j, k int) int { return cmp.Compare(loss(j), loss(k)) })
	total, count := 0.0, 0
	for ; count < len(items) && total <= capacity; count++ {
		total += b.terms[items[count]].weight()
	}
	if total <= capacity {
		return nil
	}
	items = items[:count]
	slices.SortStableFunc(items, func(j, k int) int {
		return cmp.Or(cmp.Compare(b.terms[j].packed(), b.terms[k].packed()), cmp.Compare(b.terms[j].weight(), b.terms[k].weight()))
	})
	members := items[:0]
	for _, k := range items {
		if w := b.terms[k].weight(); total-w > capacity {
			total -= w
		} else {
			members = append(members, k)
		}
	}
	slices.SortStableFunc(members, func(j, k int) int { return cmp.Compare(b.terms[k].weight(), b.terms[j].weight()) })
	return members
}
