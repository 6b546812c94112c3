package landmark

import (
	"math"
	"slices"

	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/search/internal/andor"
)

// state is what the plans of a node of the tree do with a vertex.
type state int8

const (
	free state = iota
	required
	excluded
)

// view is a graph less its excluded vertices.
type view struct {
	*andor.Graph
	state []state
	// live lists the vertices that are left, producers first, and below has their edges.
	live  []int32
	below [][]int32
	edges []int32
	// marked and waits are scratch space, by vertex.
	marked []bool
	waits  []int32
	// A walk has in ties the vertices whose key is that of the last one taken, and the rest in queue.
	key   float64
	ties  []int32
	queue digraph.Queue
	// The effort is in edges looked at.
	work.Counter
}

func newView(g *andor.Graph) *view {
	n := len(g.Vertices)
	return &view{Graph: g, below: make([][]int32, n), edges: make([]int32, 0, len(g.To)), marked: make([]bool, n), waits: make([]int32, n)}
}

// show applies some states, and propagates them. It returns false if they are infeasible.
func (g *view) show(states []state) bool {
	g.state = states
	g.live = g.live[:0]
	for v := range int32(len(states)) {
		if states[v] != excluded {
			g.live = append(g.live, v)
		}
	}
	g.markPlanned()
	if !g.keepMarked() {
		return false
	}
	g.markReached()
	if !g.keepMarked() {
		return false
	}
	g.edges = g.edges[:0]
	for _, v := range g.live {
		first := len(g.edges)
		for _, to := range g.Below(v) {
			if states[to] != excluded {
				g.edges = append(g.edges, to)
			}
		}
		g.below[v] = g.edges[first:]
	}
	g.propagateRequired()
	return true
}

// push adds a vertex to the walk, which takes the least key first. A key is at least that of the vertex in hand.
func (g *view) push(v int32, key float64) {
	if key > g.key {
		g.queue.Push(v, key)
	} else {
		g.ties = append(g.ties, v)
	}
}

// walk visits the vertices that are pushed, as in Dijkstra's algorithm. To sweep a graph with cycles until
// nothing changes would take time quadratic in their length.
func (g *view) walk(visit func(v int32, key float64)) {
	for len(g.ties) > 0 || g.queue.Len() > 0 {
		var v int32
		if last := len(g.ties) - 1; last >= 0 {
			v, g.ties = g.ties[last], g.ties[:last]
		} else {
			v, g.key = g.queue.Pop()
			g.Effort += effortPerPop
		}
		g.Effort += 2
		visit(v, g.key)
	}
	g.key = 0
}

// climb visits the live vertices that have a finite plan, with their heights, from the leaves up.
func (g *view) climb(own func(v int32) float64, visit func(v int32, height float64)) {
	for _, v := range g.live {
		if g.waits[v] = int32(len(g.Below(v))); g.Vertices[v].Port {
			g.waits[v] = 1
		} else if g.waits[v] == 0 {
			g.push(v, own(v))
		}
	}
	g.walk(func(v int32, height float64) {
		visit(v, height)
		g.Effort += len(g.Above(v))
		for _, up := range g.Above(v) {
			if g.waits[up]--; g.waits[up] == 0 && g.state[up] != excluded {
				g.push(up, height+own(up))
			}
		}
	})
}

// markPlanned marks the live vertices that have a finite plan.
func (g *view) markPlanned() {
	clear(g.marked)
	g.climb(func(int32) float64 { return 0 }, func(v int32, _ float64) { g.marked[v] = true })
}

// markReached marks the live vertices that the root reaches.
func (g *view) markReached() {
	clear(g.marked)
	g.marked[g.Root()] = true
	g.push(g.Root(), 0)
	g.walk(func(v int32, _ float64) {
		for _, to := range g.Below(v) {
			if !g.marked[to] && g.state[to] != excluded {
				g.marked[to] = true
				g.push(to, 0)
			}
		}
	})
}

// propagateRequired requires the inputs of a required run, and the only run of a required port.
func (g *view) propagateRequired() {
	for _, v := range g.live {
		if g.state[v] == required {
			g.push(v, 0)
		}
	}
	g.walk(func(v int32, _ float64) {
		if g.Vertices[v].Port && len(g.below[v]) > 1 {
			return
		}
		for _, to := range g.below[v] {
			if g.state[to] != required {
				g.state[to] = required
				g.push(to, 0)
			}
		}
	})
}

// keepMarked excludes the other vertices, and reports whether none of them was required.
func (g *view) keepMarked() (possible bool) {
	possible = true
	g.live = slices.DeleteFunc(g.live, func(v int32) bool {
		if !g.marked[v] {
			possible = possible && g.state[v] != required
			g.state[v] = excluded
		}
		return !g.marked[v]
	})
	return possible
}

// findHeights sets the height of each live vertex: its own amount, plus heightBelow.
func (g *view) findHeights(own func(v int32) float64, heights []float64) {
	if g.Cyclic {
		g.climb(own, func(v int32, height float64) { heights[v] = height })
		return
	}
	for _, v := range g.live {
		heights[v] = own(v) + g.heightBelow(v, heights)
	}
}

// heightBelow is the least height of a port's runs, or the greatest of a run's inputs.
func (g *view) heightBelow(v int32, heights []float64) float64 {
	g.Effort += 1 + len(g.below[v])
	height := 0.0
	if g.Vertices[v].Port {
		height = math.Inf(1)
		for _, to := range g.below[v] {
			height = min(height, heights[to])
		}
		return height
	}
	for _, to := range g.below[v] {
		height = max(height, heights[to])
	}
	return height
}
