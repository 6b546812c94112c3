package lagrange

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/internal/work"
)

// LatencyBound lists the positions of the queries that have one branch, and trees that are too slow for their latency limit.
func LatencyBound(s *contexts.Space) (positions []int) {
	for i, q := range s.Queries {
		if latencyBound(s, q) {
			positions = append(positions, i)
		}
	}
	return positions
}

func latencyBound(s *contexts.Space, q *contexts.Query) bool {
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
			slowest[v] = max(slowest[v], delay(s, f, int32(v), e).MS()+slowest[f.To[e]])
		}
	}
	return slowest[f.Root()] > limit
}

// delay is the least that an edge out of a port adds to its query's latency.
func delay(s *contexts.Space, f *contexts.Flow, port, e int32) cost.Delay {
	return cost.DelayOf(s.Index.Candidates[f.Vertices[f.To[e]].ID].Candidate, s.Index.Inputs[f.Vertices[port].ID].Window.WidthMS)
}

// unfoldAll unfolds some queries exactly if most of the first few allow it, and the rest by their hulls.
func (r *Relaxation) unfoldAll(ctx context.Context, positions []int) error {
	const few = 8
	var exact, labels atomic.Int64
	for start := 0; start < len(positions); start += few {
		tryExact := start == 0 || 2*exact.Load() > few
		_ = par.For(ctx, min(few, len(positions)-start), func(k int) { // Spend reports ctx's end
			q := &r.queries[positions[start+k]]
			if !tryExact || !q.unfold(r.quickTrees(q, false, &labels)) {
				q.unfold(r.quickTrees(q, true, &labels))
			} else if start == 0 {
				exact.Add(1)
			}
		})
		if err := work.Spend(ctx, ticksPerLabel*labels.Swap(0)); err != nil {
			return err
		}
	}
	return nil
}

// unfold holds a query to its latency limit, which the cheapest tree ignores, and reports whether it could.
// Its graph becomes one port, with an edge for each set of entries: the cheapest of the quick trees with those.
func (q *query) unfold(trees []*label) bool {
	slices.SortStableFunc(trees, func(a, b *label) int { return cmp.Or(slices.Compare(a.uses, b.uses), cmp.Compare(a.own, b.own)) })
	trees = slices.CompactFunc(trees, func(a, b *label) bool { return slices.Equal(a.uses, b.uses) })
	if len(trees) == 0 || len(trees) > maxTrees {
		return false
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
	return true
}

// quickTrees returns the trees within a query's limit that no other with the same entries
// beats in both cost and latency, or nil if there are too many. With convex it follows only the
// far fewer on the convex hull, and a tree's own cost is a bound on those of its kind. It counts its labels.
func (r *Relaxation) quickTrees(q *query, convex bool, count *atomic.Int64) []*label {
	f := r.Queries[q.position].Flow
	limit := r.Checker.LatencyLimit(r.Queries[q.position].ID) * (1 + 10*rounding)
	slowest := limit
	if convex {
		slowest = inf
	}
	labels, made := make([][]*label, len(f.Vertices)), 0
	defer func() { count.Add(int64(made)) }()
	for v, vertex := range f.Vertices {
		var here []*label
		if !vertex.Port {
			here = []*label{{edge: -1}}
		}
		for e := f.First[v]; e < f.First[v+1]; e++ {
			heads, tails := here, labels[f.To[e]]
			if vertex.Port {
				head := &label{own: q.own[e], uses: slices.Sorted(slices.Values(q.usesOf(e))), edge: e}
				head.Delay = delay(r.Space, f, int32(v), e)
				heads = []*label{head}
			} else {
				here = nil
			}
			if made+len(heads)*len(tails) > maxLabels {
				return nil
			}
			made += len(heads) * len(tails)
			here = appendJoins(here, heads, tails, slowest)
			if vertex.Port && e+1 < f.First[v+1] {
				continue
			}
			if here = frontier(here); convex {
				here = hull(here)
			}
		}
		labels[v] = here
	}
	if convex {
		return cutHull(labels[f.Root()], limit)
	}
	return labels[f.Root()]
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
