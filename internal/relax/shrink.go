package relax

import (
	"slices"

	"github.com/coplan/coplan/contexts"
)

// maxInline bounds the entries of a subtree that is folded into the edge above it.
const maxInline = 8

// shrinker copies a net without some edges and levels.
type shrinker struct {
	from, to *net
	// open is a level that is now paid for, and closed one that nobody may use;
	// either may be -1. free marks the levels that open takes with it.
	open, closed int32
	free         []bool
	// levels numbers the levels that are left, from 1, and kept is its inverse.
	levels, kept []int32

	// By entry: whether it is closed, whether a live edge uses it, and the entry
	// that takes its place, or -1.
	shut, used []bool
	entries    []int32
	// By vertex and by edge.
	alive, reached, live []bool
	moved, inline        []int32
}

// shrink returns the net in which a level is paid for, or closed, less the dead
// edges; and for each of its levels, the one that it was. The net is nil if a
// query has no tree left.
func (s *shrinker) shrink(n *net, dead [][]bool, open, closed int32) (*net, []int32) {
	s.from, s.open, s.closed, s.kept = n, open, closed, nil
	s.to = &net{queries: make([]query, 0, len(n.queries)), paid: n.paid, scratch: n.scratch[:1], stride: n.stride, smooth: -inf}
	s.to.level, s.to.lowest, s.to.stake = make([]int32, 0, len(n.level)), make([]bool, 0, len(n.level)), make([]float64, 0, len(n.level))
	s.free, s.levels = reset(s.free, len(n.cost)), reset(s.levels, len(n.cost))
	s.shut, s.used, s.entries = reset(s.shut, len(n.level)), reset(s.used, len(n.level)), reset(s.entries, len(n.level))
	if open >= 0 {
		for k := n.membersOf(open)[0]; ; k-- {
			s.free[n.level[k]], s.to.paid = true, s.to.paid+n.cost[n.level[k]]
			if n.lowest[k] {
				break
			}
		}
	}
	for i := range n.queries {
		q := &n.queries[i]
		if !s.prune(q, dead[i]) {
			return nil, nil
		}
		s.moveEntries(q)
		s.moveGraph(q)
	}
	s.to.listMembers()
	return s.to, s.kept
}

func reset[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// prune marks the live edges and the entries that they use, and reports whether
// a tree is left.
func (s *shrinker) prune(q *query, dead []bool) bool {
	for k := q.start; k < q.end; k++ {
		s.shut[k] = s.from.level[k] == s.closed || !s.from.lowest[k] && s.shut[k-1]
	}
	s.alive, s.reached, s.live = reset(s.alive, len(q.Vertices)), reset(s.reached, len(q.Vertices)), reset(s.live, len(q.To))
	for v, vertex := range q.Vertices {
		s.alive[v] = !vertex.Port
		for e := q.First[v]; e < q.First[v+1]; e++ {
			live := s.alive[q.To[e]]
			if !vertex.Port {
				s.live[e], s.alive[v] = true, s.alive[v] && live
				continue
			}
			live = live && !dead[e]
			for _, k := range q.usesOf(e) {
				live = live && !s.shut[k]
			}
			s.live[e], s.alive[v] = live, s.alive[v] || live
		}
	}
	s.reached[q.Root()] = true
	for v := q.Root(); v >= 0; v-- {
		for e := q.First[v]; s.reached[v] && e < q.First[v+1]; e++ {
			if !s.live[e] {
				continue
			}
			s.reached[q.To[e]] = true
			for _, k := range q.usesOf(e) {
				s.used[k] = true
			}
		}
	}
	return s.alive[q.Root()]
}

func (s *shrinker) moveEntries(q *query) {
	from, to := s.from, s.to
	for k := q.end - 1; k > q.start; k-- {
		s.used[k-1] = s.used[k-1] || s.used[k] && !from.lowest[k]
	}
	to.queries = append(to.queries, query{position: len(to.queries), single: q.single, start: int32(len(to.level))})
	for k := q.start; k < q.end; k++ {
		below, l := int32(-1), from.level[k]
		if !from.lowest[k] {
			below = s.entries[k-1]
		}
		if s.entries[k] = below; !s.used[k] || s.free[l] {
			continue
		}
		if s.levels[l] == 0 {
			to.cost, s.kept = append(to.cost, from.cost[l]), append(s.kept, l)
			s.levels[l] = int32(len(to.cost))
		}
		s.entries[k] = int32(len(to.level))
		to.level, to.lowest, to.stake = append(to.level, s.levels[l]-1), append(to.lowest, below < 0), append(to.stake, from.best[k])
	}
	to.queries[len(to.queries)-1].end = int32(len(to.level))
}

// moveGraph copies the live part of a graph. A run with no choice left below it
// becomes the one leaf, vertex 0, and its subtree's cost goes on the edge.
func (s *shrinker) moveGraph(q *query) {
	c := &s.to.queries[len(s.to.queries)-1]
	edges := 0
	for _, live := range s.live {
		if live {
			edges++
		}
	}
	c.Graph = contexts.Graph{Vertices: make([]contexts.Vertex, 1, 4), First: make([]int32, 2, 5), To: make([]int32, 0, edges)}
	c.own, c.firstUse, c.uses = make([]float64, 0, edges), make([]int32, 1, edges+1), make([]int32, 0, edges)
	s.moved, s.inline = reset(s.moved, len(q.Vertices)), reset(s.inline, len(q.Vertices))
	for v := range int32(len(q.Vertices)) {
		if s.reached[v] {
			s.inline[v] = s.weigh(q, v)
		}
	}
	// Only what an edge that is not folded leads to needs a vertex.
	clear(s.reached)
	s.reached[q.Root()] = true
	for v := q.Root(); v >= 0; v-- {
		for e := q.First[v]; s.reached[v] && e < q.First[v+1]; e++ {
			if to := q.To[e]; s.live[e] && (q.Vertices[to].Port || s.inline[to] > maxInline) {
				s.reached[to] = true
			}
		}
	}
	for v := range int32(len(q.Vertices)) {
		if !s.reached[v] {
			continue
		}
		for e := q.First[v]; e < q.First[v+1]; e++ {
			if s.live[e] {
				c.own = append(c.own, s.fold(q, c, e))
				c.To, c.firstUse = append(c.To, s.moved[q.To[e]]), append(c.firstUse, int32(len(c.uses)))
			}
		}
		s.moved[v] = int32(len(c.Vertices))
		c.Vertices, c.First = append(c.Vertices, q.Vertices[v]), append(c.First, int32(len(c.To)))
	}
}

// weigh is the size of the one tree below a vertex, or more than maxInline.
func (s *shrinker) weigh(q *query, v int32) int32 {
	size, edges := int32(0), 0
	for e := q.First[v]; e < q.First[v+1]; e++ {
		if s.live[e] {
			size, edges = size+1+s.inline[q.To[e]], edges+1
		}
	}
	if q.Vertices[v].Port && edges > 1 {
		return maxInline + 1
	}
	return min(size, maxInline+1)
}

// fold adds the entries of an edge to c, with those below it if its end gets no
// vertex, and returns their own cost.
func (s *shrinker) fold(q, c *query, e int32) float64 {
	own, to := q.own[e], q.To[e]
	for _, k := range q.usesOf(e) {
		if s.entries[k] >= 0 {
			c.uses = append(c.uses, s.entries[k])
		}
	}
	if q.Vertices[to].Port || s.inline[to] > maxInline {
		return own
	}
	for _, port := range q.Below(to) {
		for below := q.First[port]; below < q.First[port+1]; below++ {
			if s.live[below] {
				own += s.fold(q, c, below)
			}
		}
	}
	return own
}
