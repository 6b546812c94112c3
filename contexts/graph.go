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
//
// If it is Cyclic, some edges out of ports lead to later vertices. Each such edge
// lies on a cycle, and no port has only such edges.
type Graph struct {
	Vertices []Vertex
	// The edges of vertex v are First[v] up to First[v+1]; edge e leads to To[e].
	First, To []int32
	Cyclic    bool
}

func newGraph(vertices, edges int) Graph {
	return Graph{Vertices: make([]Vertex, 0, vertices), First: make([]int32, 1, vertices+1), To: make([]int32, 0, edges)}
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

// walk visits once each port that a plan reaches, and follows the edge that pick
// returns for it, if that is not -1.
func (g *Graph) walk(pick func(port int32) (edge int32)) {
	reached := make([]uint64, len(g.Vertices)/64+1)
	for runs := []int32{g.Root()}; len(runs) > 0; {
		run := runs[len(runs)-1]
		runs = runs[:len(runs)-1]
		for _, port := range g.Below(run) {
			if !g.Vertices[port].Port || reached[port/64]&(1<<(port%64)) != 0 {
				continue
			}
			reached[port/64] |= 1 << (port % 64)
			if e := pick(port); e >= 0 {
				runs = append(runs, g.To[e])
			}
		}
	}
}
