// Package extract finds good plans where inputs overlap, and proves nothing.
//
// Routing costs a plan as a tree, and so counts a shared sub-plan once for each
// reader. These heuristics count it once. Every plan that they hand out has been checked.
package extract

import (
	"context"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/search/internal/andor"
)

// greedy has the state of Greedy. Sets are walked and not stored, which would take memory quadratic in the depth.
type greedy struct {
	*andor.Graph
	work.Counter
	// least is the cost of each settled vertex's sub-plan. queue has the runs whose inputs are
	// settled, by that cost if exact is set, and else by a lower bound on it.
	least []float64
	exact []bool
	queue digraph.Queue
	// waits counts the inputs that a vertex still needs.
	waits, choices []int32
	// seen has the last walk that met each vertex.
	seen  []int32
	walks int32
}

// Greedy is the set-based greedy of e-graph extractors: each port takes the run whose whole sub-plan,
// as a set, is cheapest. Ports are settled cheapest first, so none comes to depend on itself.
// The plan may be illegal, or nil.
func Greedy(ctx context.Context, graph *andor.Graph) *check.Plan {
	const ticksPerVisit = 8
	n := len(graph.Vertices)
	g := greedy{Graph: graph, least: make([]float64, n), exact: make([]bool, n), waits: make([]int32, n), choices: make([]int32, n), seen: make([]int32, n)}
	for v := range int32(n) {
		if g.waits[v] = int32(len(g.Below(v))); g.Vertices[v].Port {
			g.waits[v] = 1
		} else if g.waits[v] == 0 {
			g.offer(v)
		}
	}
	for g.queue.Len() > 0 && g.waits[g.Root()] > 0 {
		if !g.Charge(ctx, ticksPerVisit) {
			return nil
		}
		run, least := g.queue.Pop()
		switch {
		case g.exact[run]:
			g.settle(run, least)
		case g.wanted(run):
			g.walks++
			g.exact[run] = true
			g.queue.Push(run, g.cost(run))
		}
	}
	return g.Plan(ctx, g.choices)
}

// offer queues a run whose inputs are settled. It costs at least its dearest input.
func (g *greedy) offer(run int32) {
	least := 0.0
	for _, to := range g.Below(run) {
		least = max(least, g.least[to])
	}
	g.exact[run] = len(g.Below(run)) < 2
	g.queue.Push(run, least+g.Cost[run])
}

// wanted reports whether any reader still waits for a run.
func (g *greedy) wanted(run int32) bool {
	for _, up := range g.Above(run) {
		if g.waits[up] > 0 {
			return true
		}
	}
	return false
}

func (g *greedy) settle(v int32, cost float64) {
	g.least[v] = cost
	g.Effort += 8 + len(g.Above(v))
	for _, up := range g.Above(v) {
		switch g.waits[up]--; {
		case g.waits[up] != 0:
		case g.Vertices[up].Port:
			g.choices[up] = v
			g.settle(up, cost)
		default:
			g.offer(up)
		}
	}
}

// cost is that of the vertices at or below v that this walk has not met.
func (g *greedy) cost(v int32) float64 {
	g.Effort++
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
