package digraph

import "math"

// AndOr finds the cheapest trees of an AND-OR graph that may have cycles, by Knuth's
// generalization of Dijkstra's algorithm. It is not safe for concurrent use.
type AndOr struct {
	Graph
	// or marks the vertices that need one of their edges. The others need all.
	or []bool
	// into lists the edges that lead to each vertex, and tail has the vertex that each leaves.
	into Graph
	tail []int32

	waits, order []int32
	queue        Queue
}

// NewAndOr returns the AND-OR graph in which some vertices are OR.
func NewAndOr(g Graph, or func(v int32) bool) *AndOr {
	n := len(g.First) - 1
	a := &AndOr{Graph: g, or: make([]bool, n), tail: make([]int32, len(g.To)), waits: make([]int32, n)}
	for v := range int32(n) {
		a.or[v] = or(v)
		for e := g.First[v]; e < g.First[v+1]; e++ {
			a.tail[e] = v
		}
	}
	a.into = g.reversed(func(_, e int32) int32 { return e })
	return a
}

// Settle sets value to the cost of each vertex's cheapest tree, or +Inf. price is that of an edge
// out of an OR vertex. It lists the vertices that have a tree, each after those of its own.
func (a *AndOr) Settle(price func(or, edge int32) float64, value []float64) (order []int32) {
	a.order = a.order[:0]
	for v := range int32(len(a.or)) {
		a.waits[v], value[v] = a.First[v+1]-a.First[v], math.Inf(1)
		if !a.or[v] && a.waits[v] == 0 {
			a.queue.Push(v, 0)
		}
	}
	const settled = -1
	for a.queue.Len() > 0 {
		v, least := a.queue.Pop()
		if a.waits[v] == settled {
			continue
		}
		a.waits[v], value[v], a.order = settled, least, append(a.order, v)
		for _, e := range a.into.Below(v) {
			up := a.tail[e]
			if !a.or[up] {
				if a.waits[up]--; a.waits[up] == 0 {
					a.queue.Push(up, a.sum(up, value))
				}
			} else if here := least + price(up, e); a.waits[up] != settled && here < value[up] {
				value[up] = here
				a.queue.Push(up, here)
			}
		}
	}
	return a.order
}

// sum stays finite, although a tree that repeats its subtrees can be vast.
func (a *AndOr) sum(v int32, value []float64) (total float64) {
	for _, to := range a.Below(v) {
		total += value[to]
	}
	return min(total, math.MaxFloat64/4)
}
