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
// takes the run whose whole sub-plan, as a set, is cheapest. The plan may be illegal.
// It is nil if ctx ends first, or if two ports of one slot disagree.
func Greedy(ctx context.Context, g *andor.Graph) *check.Plan {
	s := sets{Graph: g, choices: make([]int32, len(g.Vertices)), seen: make([]int, len(g.Vertices))}
	// least is a lower bound on the cost of each vertex's sub-plan, and exact for a port.
	least := make([]float64, len(g.Vertices))
	for v := range g.Root() {
		if !g.Vertices[v].Port {
			for _, to := range g.Below(v) {
				least[v] = max(least[v], least[to])
			}
			least[v] += g.Cost[v]
			continue
		}
		if ctx.Err() != nil {
			return nil
		}
		least[v] = math.Inf(1)
		s.choices[v] = g.Below(v)[0]
		for _, run := range g.Below(v) {
			if least[run] < least[v] && len(g.Below(run)) > 1 {
				s.walks++
				least[run] = s.cost(run)
			}
			if least[run] < least[v] {
				least[v], s.choices[v] = least[run], run
			}
		}
	}
	return g.Plan(s.choices)
}

// sets are walked and not stored, which would take memory quadratic in the depth.
type sets struct {
	*andor.Graph
	choices []int32
	// seen has the last walk that met each vertex.
	seen  []int
	walks int
}

// cost is that of the vertices at or below v that this walk has not met.
func (s *sets) cost(v int32) float64 {
	if s.seen[v] == s.walks {
		return 0
	}
	s.seen[v] = s.walks
	if s.Vertices[v].Port {
		return s.cost(s.choices[v])
	}
	total := s.Cost[v]
	for _, to := range s.Below(v) {
		total += s.cost(to)
	}
	return total
}
