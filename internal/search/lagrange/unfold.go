package lagrange

import (
	"cmp"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
)

// A query stays as it is if unfolding it would make over maxLabels labels, or leave over maxTrees trees.
const maxLabels, maxTrees = 100_000, 200

// label is a tree below a vertex: its own cost, its latency, and the entries that it uses, in order.
type label struct {
	own, workMS, compactionMS float64
	uses                      []int32
	// It is one edge, or with -1 for that the labels left and right, if any.
	edge        int32
	left, right *label
}

// Hurried lists the positions of the queries that have one branch, and trees that are too slow for their latency limit.
func Hurried(s *contexts.Space) (positions []int) {
	for i, q := range s.Queries {
		if hurried(s, q) {
			positions = append(positions, i)
		}
	}
	return positions
}

func hurried(s *contexts.Space, q *contexts.Query) bool {
	f, limit := q.Flow, s.Checker.LatencyLimit(q.ID)
	if !f.Complete || f.Branches > 1 || limit == inf {
		return false
	}
	slowest := make([]float64, len(f.Vertices))
	for v, vertex := range f.Vertices {
		for e := f.First[v]; e < f.First[v+1]; e++ {
			if !vertex.Port {
				slowest[v] += slowest[f.To[e]]
				continue
			}
			work, compaction := delay(s, f, int32(v), e)
			slowest[v] = max(slowest[v], work+compaction+slowest[f.To[e]])
		}
	}
	return slowest[f.Root()] > limit
}

// delay is the least that an edge out of a port adds to its query's latency.
func delay(s *contexts.Space, f *contexts.Flow, port, e int32) (workMS, compactionMS float64) {
	c := s.Index.Candidates[f.Vertices[f.To[e]].ID].Candidate
	return cost.Latency(c, s.Index.Inputs[f.Vertices[port].ID].Window.WidthMS), c.CompactionMS
}

// unfold holds a query to its latency limit, which the cheapest tree ignores. Its graph becomes
// one port, with an edge for each set of entries: the cheapest tree with those that is quick enough.
func (r *Relaxation) unfold(q *query) {
	trees := r.quickTrees(q)
	slices.SortStableFunc(trees, func(a, b *label) int { return cmp.Or(slices.Compare(a.uses, b.uses), cmp.Compare(a.own, b.own)) })
	trees = slices.CompactFunc(trees, func(a, b *label) bool { return slices.Equal(a.uses, b.uses) })
	if len(trees) == 0 || len(trees) > maxTrees {
		return
	}
	const leaf, port = 0, 1
	n := int32(len(trees))
	q.Graph = contexts.Graph{Vertices: []contexts.Vertex{leaf: {}, port: {Port: true}, {}}, First: []int32{0, 0, n, n + 1}}
	q.own, q.firstUse, q.uses = nil, []int32{0}, nil
	add := func(to int32, tree *label) {
		q.To = append(q.To, to)
		q.own = append(q.own, tree.own)
		q.uses = append(q.uses, tree.uses...)
		q.firstUse = append(q.firstUse, int32(len(q.uses)))
	}
	for _, tree := range trees {
		add(leaf, tree)
		q.trees = append(q.trees, tree.appendEdges(nil))
	}
	add(port, &label{})
}

// quickTrees returns the trees within a query's limit that no other with the same entries
// beats in both cost and latency, or nil if there are too many.
func (r *Relaxation) quickTrees(q *query) []*label {
	f := r.Queries[q.position].Flow
	limit := r.Checker.LatencyLimit(r.Queries[q.position].ID) * (1 + 10*rounding)
	labels, made := make([][]*label, len(f.Vertices)), 0
	for v, vertex := range f.Vertices {
		var here []*label
		if !vertex.Port {
			here = []*label{{edge: -1}}
		}
		for e := f.First[v]; e < f.First[v+1]; e++ {
			heads, tails := here, labels[f.To[e]]
			if vertex.Port {
				head := &label{own: q.own[e], uses: slices.Sorted(slices.Values(q.usesOf(e))), edge: e}
				head.workMS, head.compactionMS = delay(r.Space, f, int32(v), e)
				heads = []*label{head}
			} else {
				here = nil
			}
			if made += len(heads) * len(tails); made > maxLabels {
				return nil
			}
			here = frontier(appendJoins(here, heads, tails, limit))
		}
		labels[v] = here
	}
	return labels[f.Root()]
}

// appendJoins adds each pair of a head and a tail that is within a latency limit.
func appendJoins(list, heads, tails []*label, limit float64) []*label {
	for _, head := range heads {
		for _, tail := range tails {
			work, compaction := head.workMS+tail.workMS, max(head.compactionMS, tail.compactionMS)
			if work+compaction > limit {
				continue
			}
			uses := tail.uses
			if len(head.uses) > 0 {
				uses = slices.Concat(head.uses, tail.uses)
				slices.Sort(uses)
			}
			list = append(list, &label{head.own + tail.own, work, compaction, uses, -1, head, tail})
		}
	}
	return list
}

// frontier drops each label that another with the same entries and compaction beats.
func frontier(labels []*label) []*label {
	kind := func(a, b *label) int {
		return cmp.Or(slices.Compare(a.uses, b.uses), cmp.Compare(a.compactionMS, b.compactionMS))
	}
	slices.SortFunc(labels, func(a, b *label) int {
		return cmp.Or(kind(a, b), cmp.Compare(a.workMS, b.workMS), cmp.Compare(a.own, b.own))
	})
	kept := labels[:0]
	for _, l := range labels {
		if last := len(kept) - 1; last < 0 || kind(kept[last], l) != 0 || l.own < kept[last].own {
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

// guideToTree makes an unfolded query's cheapest tree free, and every other edge dear.
func (r *Relaxation) guideToTree(q *query, prices []float64) {
	var cheapest []int32
	least := inf
	for tree, edges := range q.trees {
		if price := r.charged(q, int32(tree)); price < least {
			cheapest, least = edges, price
		}
	}
	if cheapest == nil {
		return
	}
	f := r.Queries[q.position].Flow
	for e := range prices {
		prices[e] += 2 * max(least, r.bound)
	}
	for _, e := range cheapest {
		prices[f.Edge(e)] = 0
	}
}
