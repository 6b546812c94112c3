package contexts

import "github.com/coplan/coplan/plan"

// Vertex is a run, which needs all of its ports, or a port, which needs one of
// its runs. A port stands for all equal inputs in one context.
type Vertex struct {
	Context plan.ContextID
	// ID is a run's candidate or a port's input. The root is a run with ID -1,
	// whose ports are the query's outputs.
	ID   int32
	Port bool
}

// Shareable reports whether v is the run of a shareable candidate.
func (v Vertex) Shareable() bool { return !v.Port && v.Context == plan.SharedContext(v.ID) }

// IsRun is false for ports and for the root.
func (v Vertex) IsRun() bool { return !v.Port && v.ID >= 0 }

// Graph is an AND-OR graph. Vertices are listed producers first; the last is the root.
type Graph struct {
	Vertices []Vertex
	// The edges of vertex v are First[v] up to First[v+1]; edge e leads to To[e].
	First, To []int32
}

func newGraph(vertices, edges int) Graph {
	return Graph{make([]Vertex, 0, vertices), make([]int32, 1, vertices+1), make([]int32, 0, edges)}
}

// Root is the last vertex.
func (g *Graph) Root() int32 { return int32(len(g.Vertices)) - 1 }

// Below lists the vertices that v's edges lead to.
func (g *Graph) Below(v int32) []int32 { return g.To[g.First[v]:g.First[v+1]] }

// close adds a vertex whose edges are those appended to To since the last one.
func (g *Graph) close(v Vertex) int32 {
	g.Vertices = append(g.Vertices, v)
	g.First = append(g.First, int32(len(g.To)))
	return g.Root()
}

// walk visits, readers first, each port that a plan reaches, and follows the
// edge that pick returns for it, if that is not -1.
func (g *Graph) walk(pick func(port int32) (edge int32)) {
	reached := make([]bool, len(g.Vertices))
	reached[g.Root()] = true
	for v := g.Root(); v >= 0; v-- {
		switch {
		case !reached[v]:
		case !g.Vertices[v].Port:
			for _, port := range g.Below(v) {
				reached[port] = true
			}
		default:
			if e := pick(v); e >= 0 {
				reached[g.To[e]] = true
			}
		}
	}
}

// restrict returns the part of g that can still make a whole plan without the
// dropped edges out of ports; ok is false if no part can.
func (g *Graph) restrict(drop []bool) (part Graph, ok bool) {
	alive := make([]bool, len(g.Vertices))
	kept := func(v, e int32) bool { return alive[g.To[e]] && (!g.Vertices[v].Port || !drop[e]) }
	for v := range int32(len(g.Vertices)) {
		// A port lives from its first edge that is kept, and a run until its first that is not.
		port := g.Vertices[v].Port
		alive[v] = !port
		for e := g.First[v]; e < g.First[v+1] && alive[v] != port; e++ {
			alive[v] = kept(v, e)
		}
	}
	if !alive[g.Root()] {
		return Graph{}, false
	}
	reached := make([]bool, len(g.Vertices))
	vertices, edges := 0, 0
	reached[g.Root()] = true
	for v := g.Root(); v >= 0; v-- {
		if !reached[v] {
			continue
		}
		vertices++
		for e := g.First[v]; e < g.First[v+1]; e++ {
			if kept(v, e) {
				reached[g.To[e]] = true
				edges++
			}
		}
	}
	part = newGraph(vertices, edges)
	moved := make([]int32, len(g.Vertices))
	for v := range int32(len(g.Vertices)) {
		if !reached[v] {
			continue
		}
		for e := g.First[v]; e < g.First[v+1]; e++ {
			if kept(v, e) {
				part.To = append(part.To, moved[g.To[e]])
			}
		}
		moved[v] = part.close(g.Vertices[v])
	}
	return part, true
}
