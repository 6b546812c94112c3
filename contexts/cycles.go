package contexts

import (
	"math"
	"slices"

	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/plan"
)

// cyclicQuery is newQuery for a graph that may have cycles. It drops the edges that only a
// cycle takes, as far as it can tell. It is nil if that leaves no plan.
func (s *Space) cyclicQuery(id int32, g Graph) *Query {
	u := s.newUnroller(&g)
	if u == nil {
		return s.acyclicQuery(id, g)
	}
	if !u.tooLarge && !u.viable(g.Root(), 0) && !u.tooLarge {
		return nil
	}
	q := opaqueQuery(id, g)
	if q.Loops = true; u.tooLarge {
		return q
	}
	u.copy(g.Root(), 0)
	unused := slices.Repeat([]bool{true}, len(g.To))
	for _, e := range u.edgeOf {
		unused[e] = false
	}
	if slices.Contains(unused, true) {
		return s.cyclicQuery(id, s.withoutCycles(&g, unused))
	}
	unrolled := s.acyclicQuery(id, u.unrolled)
	s.complete(unrolled)
	u.foldInto(q, unrolled)
	return q
}

// withoutCycles drops some edges that only cycles take, and all that then has no finite plan.
// It notes why. The result has no vertices if no plan is left.
func (s *Space) withoutCycles(g *Graph, drop []bool) Graph {
	_, alive := g.alive(drop)
	for e, to := range g.To {
		switch run := g.Vertices[to]; {
		case run.Port, alive[to] && !drop[e]:
		case s.Index.Candidates[run.ID].OnCycle:
			s.catalog.note(run.ID, cycle)
		case !alive[to]:
			s.catalog.note(run.ID, noProducer)
		}
	}
	part, _ := g.Restrict(drop)
	return part
}

// unroller copies a graph with cycles into one without. Within a strongly connected component
// it copies a vertex for each set of slots that a path to it has passed, and leaves out
// what would pass one of them again. The result has every plan of the graph.
type unroller struct {
	*Graph
	// component is by vertex, with the ports of one slot taken as one. bit is that of a port's
	// slot among those of its component, or 0 if it is on no cycle.
	component []int32
	bit       []uint64
	// copies has dead, uncopied or a vertex of unrolled.
	copies map[passage]int32
	// tooLarge is set once the copy has more than mostEdges.
	edges, mostEdges int
	tooLarge         bool

	unrolled         Graph
	vertexOf, edgeOf []int32
}

// passage is a vertex, and the slots of its component that lie above it.
type passage struct {
	vertex int32
	passed uint64
}

const dead, uncopied = -1, -2

// newUnroller is nil if no path of the graph passes a slot twice.
func (s *Space) newUnroller(g *Graph) *unroller {
	if !slices.ContainsFunc(g.Vertices, func(v Vertex) bool { return v.IsRun() && s.Index.Candidates[v.ID].OnCycle }) {
		return nil
	}
	first := s.firstPorts(g)
	component, sizes := g.slotComponents(first)
	u := &unroller{Graph: g, component: component, mostEdges: s.mostFlowEdges(g)}
	u.bit = make([]uint64, len(g.Vertices))
	slots := make([]int, len(sizes))
	for v, vertex := range g.Vertices {
		if c := component[v]; vertex.Port && first[v] == int32(v) && sizes[c] > 1 {
			u.bit[v] = 1 << slots[c]
			u.tooLarge = u.tooLarge || u.bit[v] == 0
			slots[c]++
		}
		u.bit[v], u.component[v] = u.bit[first[v]], component[first[v]]
	}
	if slices.Max(slots) == 0 {
		return nil
	}
	u.copies, u.unrolled = map[passage]int32{}, newGraph(0, 0)
	return u
}

// firstPorts gives, for each port, the first of its slot; and for any other vertex, itself.
func (s *Space) firstPorts(g *Graph) []int32 {
	first, bySlot := make([]int32, len(g.Vertices)), map[plan.Slot]int32{}
	for v := range int32(len(g.Vertices)) {
		first[v] = v
		if !g.Vertices[v].Port {
			continue
		}
		if port, ok := bySlot[s.Slot(g.Vertices[v])]; ok {
			first[v] = port
		}
		bySlot[s.Slot(g.Vertices[v])] = first[v]
	}
	return first
}

// slotComponents returns the strongly connected components of the graph in which the first port of a slot stands for all.
func (g *Graph) slotComponents(first []int32) (component, sizes []int32) {
	below := make([][]int32, len(g.Vertices))
	for v := range int32(len(g.Vertices)) {
		for _, to := range g.Below(v) {
			below[first[v]] = append(below[first[v]], first[to])
		}
	}
	merged := digraph.Of(below)
	return merged.Components()
}

// next is the passage that follows an edge.
func (u *unroller) next(v int32, passed uint64, to int32) (int32, uint64) {
	if u.component[to] != u.component[v] {
		return to, 0
	}
	return to, passed | u.bit[v]
}

// viable reports whether a vertex has a plan that passes none of some slots.
func (u *unroller) viable(v int32, passed uint64) bool {
	if known, ok := u.copies[passage{v, passed}]; ok || u.tooLarge || passed&u.bit[v] != 0 {
		return ok && known != dead
	}
	u.edges += len(u.Below(v))
	u.tooLarge = u.edges > u.mostEdges
	viable := 0
	for _, to := range u.Below(v) {
		if u.viable(u.next(v, passed, to)) {
			viable++
		}
	}
	u.copies[passage{v, passed}] = dead
	if port := u.Vertices[v].Port; port && viable > 0 || !port && viable == len(u.Below(v)) {
		u.copies[passage{v, passed}] = uncopied
	}
	return u.copies[passage{v, passed}] != dead
}

// copy returns the copy of a viable passage.
func (u *unroller) copy(v int32, passed uint64) int32 {
	if at := u.copies[passage{v, passed}]; at != uncopied {
		return at
	}
	var edges, below []int32
	for e := u.First[v]; e < u.First[v+1]; e++ {
		if u.viable(u.next(v, passed, u.To[e])) {
			edges, below = append(edges, e), append(below, u.copy(u.next(v, passed, u.To[e])))
		}
	}
	u.edgeOf, u.vertexOf = append(u.edgeOf, edges...), append(u.vertexOf, v)
	u.unrolled.To = append(u.unrolled.To, below...)
	u.copies[passage{v, passed}] = u.unrolled.close(u.Vertices[v])
	return u.unrolled.Root()
}

// foldInto gives a query what holds of all copies in its unrolled graph, and that graph's flow.
func (u *unroller) foldInto(q, unrolled *Query) {
	from := unrolled.Flow
	q.Flow = &Flow{Graph: from.Graph, Complete: from.Complete, Branches: from.Branches}
	q.Flow.once = slices.Repeat([]bool{true}, len(q.Vertices))
	q.overlap, q.LeastMS = make([]bool, len(q.Vertices)), slices.Repeat([]float64{math.Inf(1)}, len(q.Vertices))
	for v, origin := range u.vertexOf {
		q.Flow.once[origin] = q.Flow.once[origin] && from.Once(int32(v))
		q.overlap[origin] = q.overlap[origin] || unrolled.Overlaps(int32(v))
		q.LeastMS[origin] = min(q.LeastMS[origin], unrolled.LeastMS[v])
	}
	for v := range int32(len(from.Vertices)) {
		q.Flow.vertexOf = append(q.Flow.vertexOf, u.vertexOf[from.Vertex(v)])
		q.Flow.branch = append(q.Flow.branch, from.Branch(v))
	}
	for e := range int32(len(from.To)) {
		q.Flow.edgeOf = append(q.Flow.edgeOf, u.edgeOf[from.Edge(e)])
	}
	if unrolled.late != nil {
		q.late = slices.Repeat([]bool{true}, len(q.To))
		for e, origin := range u.edgeOf {
			q.late[origin] = q.late[origin] && unrolled.late[e]
		}
	}
}
