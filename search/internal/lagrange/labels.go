package lagrange

import (
	"cmp"
	"slices"

	"github.com/coplan/coplan/cost"
)

// label is a tree below a vertex: its own cost, its latency, and the entries that it uses, in order.
type label struct {
	own float64
	cost.Delay
	uses []int32
	// The tree is this one edge; or if that is -1, the join of left and right, which are nil in the empty tree.
	edge        int32
	left, right *label
}

// compareKinds is 0 for labels with the same entries and compaction.
func compareKinds(a, b *label) int {
	return cmp.Or(slices.Compare(a.uses, b.uses), cmp.Compare(a.CompactionMS, b.CompactionMS))
}

// between is the cost at some latency of the line through two labels.
func between(quick, slow *label, workMS float64) float64 {
	return quick.own + (slow.own-quick.own)*(workMS-quick.WorkMS)/(slow.WorkMS-quick.WorkMS)
}

// appendJoins adds each pair of a head and a tail that is within a latency limit.
func appendJoins(list, heads, tails []*label, limit float64) []*label {
	for _, head := range heads {
		for _, tail := range tails {
			delay := head.Plus(tail.Delay)
			if delay.MS() > limit {
				continue
			}
			uses := tail.uses
			if len(head.uses) > 0 {
				uses = slices.Concat(head.uses, tail.uses)
				slices.Sort(uses)
			}
			list = append(list, &label{head.own + tail.own, delay, uses, -1, head, tail})
		}
	}
	return list
}

// frontier keeps the labels of each kind that are Pareto-optimal in cost and latency, sorted by kind and then by
// latency.
func frontier(labels []*label) []*label {
	slices.SortFunc(labels, func(a, b *label) int {
		if kinds := compareKinds(a, b); kinds != 0 {
			return kinds
		}
		return cmp.Or(cmp.Compare(a.WorkMS, b.WorkMS), cmp.Compare(a.own, b.own))
	})
	kept := labels[:0]
	for _, l := range labels {
		if last := len(kept) - 1; last < 0 || compareKinds(kept[last], l) != 0 || l.own < kept[last].own {
			kept = append(kept, l)
		}
	}
	return kept
}

func (l *label) appendEdges(edges []int32) []int32 {
	switch {
	case l.left != nil:
		return l.right.appendEdges(l.left.appendEdges(edges))
	case l.edge >= 0:
		return append(edges, l.edge)
	}
	return edges
}

// hull drops each label of a frontier that is above the line between two others of its kind.
func hull(labels []*label) []*label {
	kept := labels[:0]
	for _, l := range labels {
		for n := len(kept); n > 1 && compareKinds(kept[n-2], l) == 0 && kept[n-1].own >= between(kept[n-2], l, kept[n-1].WorkMS); n-- {
			kept = kept[:n-1]
		}
		kept = append(kept, l)
	}
	return kept
}

// cutHull returns a hull's labels within a latency limit. The last of a kind takes the hull's cost at the limit.
func cutHull(labels []*label, limit float64) (quick []*label) {
	for k, l := range labels {
		room := limit - l.CompactionMS
		if l.WorkMS > room {
			continue
		}
		if k+1 < len(labels) && compareKinds(l, labels[k+1]) == 0 && labels[k+1].WorkMS > room {
			l.own = between(l, labels[k+1], room)
		}
		quick = append(quick, l)
	}
	return quick
}
