package lagrange

import (
	"math"
	"slices"

	"github.com/coplan/coplan/contexts"
)

// shrinker copies a dual without some edges and levels.
type shrinker struct {
	from, to *dual
	answer   answer
	// free marks the levels that are now paid for.
	free []bool
	// numbers numbers the levels that are left, from 1, and kept is its inverse.
	numbers, kept []int32

	// By entry: whether it is closed, whether a live edge uses it, and the entry
	// that takes its place, or -1.
	shut, used []bool
	entries    []int32
	// By vertex and by edge.
	alive, reached, live []bool
	moved, inline        []int32
}

// shrink returns the dual of a child: n after a branching decision, without the dead edges. It also returns each
// level's number in n. The dual is nil if the child is infeasible.
func (s *shrinker) shrink(n *dual, dead [][]bool, a answer) (*dual, []int32) {
	s.start(n, a)
	if a.yes && n.levels[a.level].pool == nil && !s.pay(a.level) {
		return nil, nil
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
	if slices.ContainsFunc(s.to.meters[1:], func(m meter) bool { return m.exceeded(0) }) {
		return nil, nil
	}
	return s.to, s.kept
}

func (s *shrinker) start(from *dual, a answer) {
	entries := len(from.levelOf)
	s.from = from
	s.answer = a
	s.kept = nil
	s.to = &dual{
		queries:    make([]query, 0, len(from.queries)),
		meters:     slices.Clone(from.meters),
		multiplier: make([]float64, 0, entries),
		levelOf:    make([]int32, 0, entries),
		lowest:     make([]bool, 0, entries),
		stride:     from.stride,
		smooth:     -inf,
		bound:      -inf,
	}
	for k := range s.to.meters {
		m := &s.to.meters[k]
		if m.price = m.best; m.unit > 0 {
			m.pace = math.Copysign(constraintPace, m.pace)
		}
	}
	s.free = reset(s.free, len(from.levels))
	s.numbers = reset(s.numbers, len(from.levels))
	s.shut = reset(s.shut, entries)
	s.used = reset(s.used, entries)
	s.entries = reset(s.entries, entries)
}

// pay makes a level free, with those below it, and reports whether its limit has room for them.
func (s *shrinker) pay(open int32) bool {
	top, m := s.from.membersOf(open)[0], &s.to.meters[s.from.levels[open].meter]
	if level := s.from.levels[open]; level.reward() {
		m.used += level.amount
		m.credit += level.amount
		s.to.meters = append(s.to.meters, demand(-level.amount*m.price))
		return true
	}
	for _, l := range s.from.levelOf[s.from.bottom(top) : top+1] {
		s.free[l] = true
		m.used += s.from.levels[l].amount
	}
	return s.from.levels[open].meter == 0 || !m.exceeded(0)
}

// refused reports whether the answer closes an entry.
func (s *shrinker) refused(k int32) bool {
	l := s.from.levelOf[k]
	if s.answer.yes || l != s.answer.level {
		return false
	}
	p := s.from.levels[l].pool
	return p == nil || !s.answer.admits(p, s.from.readerOf(k))
}

// unfit reports whether a level's limit has no room left for it.
func (s *shrinker) unfit(l int32) bool {
	level := s.from.levels[l]
	m := &s.to.meters[level.meter]
	return level.meter > 0 && !s.free[l] && level.amount > 0 && m.exceeded(level.amount)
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
		s.shut[k] = s.refused(k) || s.unfit(s.from.levelOf[k]) || !s.from.lowest[k] && s.shut[k-1]
	}
	s.alive = reset(s.alive, len(q.Vertices))
	s.reached = reset(s.reached, len(q.Vertices))
	s.live = reset(s.live, len(q.To))
	for v, vertex := range q.Vertices {
		s.alive[v] = !vertex.Port
		for e := q.First[v]; e < q.First[v+1]; e++ {
			live := s.alive[q.To[e]]
			if !vertex.Port {
				s.live[e] = true
				s.alive[v] = s.alive[v] && live
				continue
			}
			live = live && !dead[e]
			for _, k := range q.usesOf(e) {
				live = live && !s.shut[k]
			}
			s.live[e] = live
			s.alive[v] = s.alive[v] || live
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
	to.queries = append(to.queries, query{position: len(to.queries), single: q.single, start: int32(len(to.levelOf))})
	for k := q.start; k < q.end; k++ {
		below, l := int32(-1), from.levelOf[k]
		if !from.lowest[k] {
			below = s.entries[k-1]
		}
		s.entries[k] = below
		if !s.used[k] || s.free[l] {
			continue
		}
		if s.numbers[l] == 0 {
			s.moveLevel(l)
		}
		if from.levels[l].pool != nil {
			kept := to.levels[s.numbers[l]-1].pool
			kept.readers = append(kept.readers, from.readerOf(k))
		}
		s.entries[k] = int32(len(to.levelOf))
		to.levelOf = append(to.levelOf, s.numbers[l]-1)
		to.lowest = append(to.lowest, below < 0)
		to.multiplier = append(to.multiplier, from.best[k])
	}
	to.queries[len(to.queries)-1].end = int32(len(to.levelOf))
}

func (s *shrinker) moveLevel(l int32) {
	level := s.from.levels[l]
	if p := level.pool; p != nil {
		level.pool = p.inherit(s.answer, l == s.answer.level)
		s.to.pools = append(s.to.pools, int32(len(s.to.levels)))
	}
	if level.reward() && s.answer.yes && l == s.answer.level {
		level.amount, level.meter = -1, int32(len(s.to.meters))-1
	}
	s.to.levels = append(s.to.levels, level)
	s.kept = append(s.kept, l)
	s.numbers[l] = int32(len(s.to.levels))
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
	c.own = make([]float64, 0, edges)
	c.firstUse = make([]int32, 1, edges+1)
	c.uses = make([]int32, 0, edges)
	s.moved = reset(s.moved, len(q.Vertices))
	s.inline = reset(s.inline, len(q.Vertices))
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
				c.To = append(c.To, s.moved[q.To[e]])
				c.firstUse = append(c.firstUse, int32(len(c.uses)))
			}
		}
		s.moved[v] = int32(len(c.Vertices))
		c.Vertices = append(c.Vertices, q.Vertices[v])
		c.First = append(c.First, int32(len(c.To)))
	}
}

// weigh counts the edges below a vertex, up to maxInline+1. It returns that too if a choice is left there.
func (s *shrinker) weigh(q *query, v int32) int32 {
	size, edges := int32(0), 0
	for e := q.First[v]; e < q.First[v+1]; e++ {
		if s.live[e] {
			size += 1 + s.inline[q.To[e]]
			edges++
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
