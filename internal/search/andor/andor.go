// Package andor writes the edge costs of a space as one AND-OR graph, in which a
// plan pays once for each vertex that it reaches, however many ways lead there.
// That is the problem of extracting a DAG from an e-graph.
//
// What is the same for several queries is one vertex. A resource that several
// vertices ask for is a chain of levels, each of which needs the one below.
// Limits, latency, accuracy and reader constraints are left out, so the graph is a relaxation.
package andor

import (
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/plan"
)

// Graph lists producers first. A port needs one vertex below it, and any other vertex all.
// Levels and the root have the ID -1.
type Graph struct {
	contexts.Graph
	// Cost is by vertex, and 0 for a port.
	Cost  []float64
	Space *contexts.Space

	// The vertices above v are above[firstAbove[v]:firstAbove[v+1]].
	firstAbove, above []int32
}

// Above lists the vertices that have an edge to v.
func (g *Graph) Above(v int32) []int32 { return g.above[g.firstAbove[v]:g.firstAbove[v+1]] }

// Usable reports whether v has what it needs, if some number of its edges are left.
func (g *Graph) Usable(v int32, left int) bool {
	return left == len(g.Below(v)) || g.Vertices[v].Port && left > 0
}

// Choices returns the vertex that a plan takes at each port that it reaches. It is
// nil if the plan is not in the graph.
func (g *Graph) Choices(p *plan.Graph) []int32 {
	choices := make([]int32, len(g.Vertices))
	whole := g.Space.Follow(&g.Graph, p, func(port, e int32) { choices[port] = g.To[e] })
	if !whole {
		return nil
	}
	return choices
}

// Reach visits the vertices that some choices reach, readers first.
func (g *Graph) Reach(choices []int32, visit func(v int32)) {
	reached := make([]bool, len(g.Vertices))
	reached[g.Root()] = true
	for v := g.Root(); v >= 0; v-- {
		if !reached[v] {
			continue
		}
		visit(v)
		if g.Vertices[v].Port {
			reached[choices[v]] = true
			continue
		}
		for _, to := range g.Below(v) {
			reached[to] = true
		}
	}
}

// CostOf is the cost of the vertices that some choices reach, which is at most that of their plan.
func (g *Graph) CostOf(choices []int32) (total float64) {
	g.Reach(choices, func(v int32) { total += g.Cost[v] })
	return total
}

// Plan checks and costs some choices. Where two ports of a slot disagree, one has
// its way. It is nil if the result is not well formed, or not in the graph.
func (g *Graph) Plan(choices []int32) *check.Plan {
	picked := map[plan.Slot]int32{}
	g.Reach(choices, func(v int32) {
		if g.Vertices[v].Port {
			picked[g.Space.Slot(g.Vertices[v])] = g.Vertices[choices[v]].ID + 1
		}
	})
	found, err := g.Space.Checker.Plan(g.Space.IDs(), func(_ int32, at plan.Slot) int32 { return picked[at] - 1 })
	if err != nil || g.Choices(found.Graph) == nil {
		return nil
	}
	return found
}
