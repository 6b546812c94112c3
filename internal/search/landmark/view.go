package landmark

import (
	"math"
	"slices"

	"github.com/coplan/coplan/internal/search/andor"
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
	// effort counts the edges looked at, as a clock that is the same on every run.
	effort int
}

func newView(g *andor.Graph) *view {
	return &view{Graph: g, below: make([][]int32, len(g.Vertices)), edges: make([]int32, 0, len(g.To))}
}

// show takes some states, and adds what follows from them. It reports whether they may have a plan.
func (g *view) show(states []state) bool {
	g.state = states
	g.effort += 2 * len(g.To)
	g.live, g.edges = g.live[:0], g.edges[:0]
	for v := range int32(len(states)) {
		if states[v] == excluded {
			continue
		}
		first := len(g.edges)
		for _, to := range g.Below(v) {
			if states[to] != excluded {
				g.edges = append(g.edges, to)
			}
		}
		g.below[v] = g.edges[first:]
		if !g.Usable(v, len(g.below[v])) && !g.exclude(v) {
			return false
		}
	}
	for v := g.Root(); v >= 0; v-- {
		if states[v] == excluded {
			continue
		}
		if v != g.Root() && !slices.ContainsFunc(g.Above(v), g.isLive) {
			if !g.exclude(v) {
				return false
			}
			continue
		}
		g.live = append(g.live, v)
		if states[v] == required && (!g.Vertices[v].Port || len(g.below[v]) == 1) {
			for _, to := range g.below[v] {
				states[to] = required
			}
		}
	}
	slices.Reverse(g.live)
	return true
}

func (g *view) isLive(v int32) bool { return g.state[v] != excluded }

func (g *view) exclude(v int32) (possible bool) {
	possible = g.state[v] != required
	g.state[v] = excluded
	return possible
}

// heightBelow is the least height of a port's runs, or the greatest of a run's inputs.
func (g *view) heightBelow(v int32, heights []float64) float64 {
	g.effort += 1 + len(g.below[v])
	height := 0.0
	if g.Vertices[v].Port {
		height = math.Inf(1)
		for _, to := range g.below[v] {
			if heights[to] < height {
				height = heights[to]
			}
		}
		return height
	}
	for _, to := range g.below[v] {
		if heights[to] > height {
			height = heights[to]
		}
	}
	return height
}
