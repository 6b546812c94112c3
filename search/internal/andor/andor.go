// Package andor writes the edge costs of a space as one AND-OR graph, in which a
// plan pays once for each vertex that it reaches, however many ways lead there.
// That is the problem of extracting a DAG from an e-graph.
//
// What is the same for several queries is one vertex. A resource that several
// vertices ask for is a chain of levels, each of which needs the one below.
// Limits and constraints are sums over the vertices too. Latency, accuracy and reader
// constraints are left out, so the graph is a relaxation.
package andor

import (
	"context"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/edgecost"
)

// Graph lists producers first. A port needs one vertex below it, and any other vertex all.
// Levels and the root have the ID -1.
type Graph struct {
	contexts.Graph
	// Cost is by vertex, and 0 for a port.
	Cost  []float64
	Space *contexts.Space
	// Most is by meter, as in the edge costs. Weights is by vertex, and nil if the objective is the only meter.
	Most    []float64
	Weights [][]edgecost.Weight

	above digraph.Graph
}

// Above lists the vertices that have an edge to v.
func (g *Graph) Above(v int32) []int32 { return g.above.Below(v) }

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

// Reach visits once each vertex that some choices reach.
func (g *Graph) Reach(choices []int32, visit func(v int32)) {
	reached := make([]bool, len(g.Vertices))
	for stack := []int32{g.Root()}; len(stack) > 0; {
		v := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; reached[v] {
			continue
		}
		reached[v] = true
		visit(v)
		if g.Vertices[v].Port {
			stack = append(stack, choices[v])
		} else {
			stack = append(stack, g.Below(v)...)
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
func (g *Graph) Plan(ctx context.Context, choices []int32) *check.Plan {
	const ticksPerSlot = 1000
	picked := plan.Choices{}
	g.Reach(choices, func(v int32) {
		if g.Vertices[v].Port {
			picked[g.Space.Slot(g.Vertices[v])] = g.Vertices[choices[v]].ID
		}
	})
	work.Owe(ctx, ticksPerSlot*len(picked)+len(g.Vertices))
	found, err := g.Space.Checker.Plan(g.Space.IDs(), picked.Choose)
	if err != nil || g.Choices(found.Graph) == nil {
		return nil
	}
	return found
}
