package landmark

import (
	"iter"
	"math"
	"slices"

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
	// marked is scratch space, by vertex.
	marked []bool
	// The effort is in edges looked at.
	work.Counter
}

func newView(g *andor.Graph) *view {
	return &view{Graph: g, below: make([][]int32, len(g.Vertices)), edges: make([]int32, 0, len(g.To)), marked: make([]bool, len(g.Vertices))}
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
	g.sweep(slices.Backward, func(v int32) (changed bool) {
		for k := 0; states[v] == required && (!g.Vertices[v].Port || len(g.below[v]) == 1) && k < len(g.below[v]); k++ {
			changed = changed || states[g.below[v][k]] != required
			states[g.below[v][k]] = required
		}
		return changed
	})
	return true
}

// sweep visits the live vertices in some order: once, or if there are cycles, until no visit changes anything.
func (g *view) sweep(order func([]int32) iter.Seq2[int, int32], visit func(v int32) (changed bool)) {
	for again := true; again; {
		again = false
		g.Effort += 2 * len(g.live)
		for _, v := range order(g.live) {
			again = visit(v) && g.Cyclic || again
		}
	}
}

// markPlanned marks the live vertices that have a finite plan.
func (g *view) markPlanned() {
	clear(g.marked)
	g.sweep(slices.All, func(v int32) bool {
		if g.marked[v] {
			return false
		}
		planned := 0
		for _, to := range g.Below(v) {
			if g.marked[to] {
				planned++
			}
		}
		g.marked[v] = g.Usable(v, planned)
		return g.marked[v]
	})
}

// markReached marks the live vertices that the root reaches.
func (g *view) markReached() {
	clear(g.marked)
	g.sweep(slices.Backward, func(v int32) bool {
		reached := !g.marked[v] && (v == g.Root() || slices.ContainsFunc(g.Above(v), func(up int32) bool { return g.marked[up] }))
		g.marked[v] = g.marked[v] || reached
		return reached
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
	for _, v := range g.live {
		heights[v] = math.Inf(1)
	}
	g.sweep(slices.All, func(v int32) bool {
		before := heights[v]
		heights[v] = own(v) + g.heightBelow(v, heights)
		return heights[v] < before
	})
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
