package contexts

import (
	"slices"

	"github.com/coplan/coplan/internal/digraph"
)

// Restrict returns the part of g that can still make a whole plan without some edges out of
// ports, and the vertex of g that each of its own was. Those are nil if no part can.
func (g *Graph) Restrict(drop []bool) (part Graph, origin []int32) {
	order, alive := g.alive(drop)
	if !alive[g.Root()] {
		return Graph{}, nil
	}
	kept := func(v, e int32) bool { return alive[g.To[e]] && (!g.Vertices[v].Port || !drop[e]) }
	reached, edges := make([]bool, len(g.Vertices)), 0
	for stack := []int32{g.Root()}; len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for e := g.First[v]; e < g.First[v+1]; e++ {
			if !kept(v, e) {
				continue
			}
			edges++
			if to := g.To[e]; !reached[to] {
				reached[to] = true
				stack = append(stack, to)
			}
		}
	}
	origin = slices.DeleteFunc(order, func(v int32) bool { return !reached[v] && v != g.Root() })
	part = g.renumber(origin, edges, kept)
	if !part.Cyclic {
		return part, origin
	}
	// The order in which vertices came alive can have late edges that are on no cycle.
	order = digraph.Sorted((&digraph.Graph{First: part.First, To: part.To}).Components())
	part = part.renumber(order, edges, func(_, _ int32) bool { return true })
	for v, was := range order {
		order[v] = origin[was]
	}
	return part, order
}

// alive marks the vertices that have a finite plan without the dropped edges. It also lists
// them: each run after all of its ports, and each port after one of its runs.
func (g *Graph) alive(drop []bool) (order []int32, alive []bool) {
	if g.Cyclic {
		return g.aliveInCycles(drop)
	}
	order, alive = make([]int32, 0, len(g.Vertices)), make([]bool, len(g.Vertices))
	for v := range int32(len(g.Vertices)) {
		// A port lives from its first edge that is kept, and a run until its first that is not.
		port := g.Vertices[v].Port
		alive[v] = !port
		for e := g.First[v]; e < g.First[v+1] && alive[v] != port; e++ {
			alive[v] = alive[g.To[e]] && (!port || !drop[e])
		}
		if alive[v] {
			order = append(order, v)
		}
	}
	return order, alive
}

// aliveInCycles goes up from the leaves, and counts down what each vertex waits for.
func (g *Graph) aliveInCycles(drop []bool) (order []int32, alive []bool) {
	kept, waits := digraph.Graph{First: []int32{0}}, make([]int32, len(g.Vertices))
	for v, vertex := range g.Vertices {
		for e := g.First[v]; e < g.First[v+1]; e++ {
			if !vertex.Port || !drop[e] {
				kept.To = append(kept.To, g.To[e])
			}
		}
		kept.First = append(kept.First, int32(len(kept.To)))
		if waits[v] = g.First[v+1] - g.First[v]; vertex.Port {
			waits[v] = 1
		} else if waits[v] == 0 {
			order = append(order, int32(v))
		}
	}
	above, alive := kept.Reversed(), make([]bool, len(g.Vertices))
	for next := 0; next < len(order); next++ {
		alive[order[next]] = true
		for _, up := range above.Below(order[next]) {
			if waits[up]--; waits[up] == 0 {
				order = append(order, up)
			}
		}
	}
	return order, alive
}

// renumber returns the graph of some vertices, in a given order, and the edges that are kept between them.
func (g *Graph) renumber(order []int32, edges int, kept func(v, e int32) bool) Graph {
	moved := make([]int32, len(g.Vertices))
	for at, v := range order {
		moved[v] = int32(at)
	}
	part := newGraph(len(order), edges)
	for _, v := range order {
		for e := g.First[v]; e < g.First[v+1]; e++ {
			if kept(v, e) {
				part.To = append(part.To, moved[g.To[e]])
				part.Cyclic = part.Cyclic || moved[g.To[e]] > moved[v]
			}
		}
		part.close(g.Vertices[v])
	}
	return part
}
