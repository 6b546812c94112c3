// Package extract finds good plans where inputs overlap, and proves nothing.
//
// Routing costs a plan as a tree, and so counts a shared sub-plan once for each
// reader. These heuristics count it once. Every plan that they hand out has been checked.
package extract

import (
	"context"
	"math"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/search/andor"
)

// Greedy is the set-based greedy of e-graph extractors: from the leaves up, each port
// takes the run whose whole sub-plan, as a set, is cheapest. Sets are walked and not
// stored, which would take memory quadratic in the depth.
type Greedy struct {
	*andor.Graph
	// The vertices before next are done. least is a lower bound on the cost of
	// each one's sub-plan, and exact for a port.
	next    int32
	least   []float64
	choices []int32
	// seen has the last walk that met each vertex.
	seen          []int
	walks, effort int
}

// NewGreedy returns the greedy for a graph.
func NewGreedy(g *andor.Graph) *Greedy {
	n := len(g.Vertices)
	return &Greedy{Graph: g, least: make([]float64, n), choices: make([]int32, n), seen: make([]int, n)}
}

// Done reports whether every port has chosen.
func (g *Greedy) Done() bool { return g.next == g.Root() }

// Run goes on for some effort, and returns the plan once it is done. That may
// be illegal, or nil.
func (g *Greedy) Run(ctx context.Context, effort int) *check.Plan {
	for start := g.effort; !g.Done(); g.next++ {
		if g.effort-start >= effort || ctx.Err() != nil {
			return nil
		}
		if g.Vertices[g.next].Port {
			g.choose(g.next)
			continue
		}
		for _, to := range g.Below(g.next) {
			g.least[g.next] = max(g.least[g.next], g.least[to])
		}
		g.least[g.next] += g.Cost[g.next]
	}
	return g.Plan(g.choices)
}

func (g *Greedy) choose(port int32) {
	g.least[port] = math.Inf(1)
	g.choices[port] = g.Below(port)[0]
	for _, run := range g.Below(port) {
		if g.least[run] < g.least[port] && len(g.Below(run)) > 1 {
			g.walks++
			g.least[run] = g.cost(run)
		}
		if g.least[run] < g.least[port] {
			g.least[port], g.choices[port] = g.least[run], run
		}
	}
}

// cost is that of the vertices at or below v that this walk has not met.
func (g *Greedy) cost(v int32) float64 {
	g.effort++
	if g.seen[v] == g.walks {
		return 0
	}
	g.seen[v] = g.walks
	if g.Vertices[v].Port {
		return g.cost(g.choices[v])
	}
	total := g.Cost[v]
	for _, to := range g.Below(v) {
		total += g.cost(to)
	}
	return total
}
