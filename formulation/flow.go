package formulation

import (
	"github.com/coplan/coplan/lp"
)

// flow writes one query's flow.
type flow struct {
	*Model
	q *query
	// along is by edge of the query's Flow, and into by vertex.
	along []lp.Var
	into  [][]lp.Var
	// outputs marks the root's ports.
	outputs []bool
	// picked adds up, for each pick and branch, the flows that need the pick.
	picked multimap[branchPick, lp.Var]
}

type branchPick struct {
	pick   lp.Var
	branch int32
}

// sendFlow sends one unit from the query to every output, through one run of
// each port and on to all of a run's ports. It returns, for each run of the
// query's graph, the flow through its copy in each branch.
func (m *Model) sendFlow(q *query) (copies [][]lp.Var) {
	g := q.Flow
	f := flow{Model: m, q: q, along: make([]lp.Var, len(g.To)), into: make([][]lp.Var, len(g.Vertices))}
	f.outputs = make([]bool, len(g.Vertices))
	for _, port := range g.Below(g.Root()) {
		f.outputs[port] = true
	}
	copies = make([][]lp.Var, len(q.Vertices))
	for v := g.Root() - 1; v >= 0; v-- {
		if g.Vertices[v].Port {
			f.conserveFlow(v)
			f.passOn(v)
			continue
		}
		origin, through := g.Vertex(v), f.through(v)
		copies[origin] = append(copies[origin], through)
		for _, port := range g.Below(v) {
			f.into[port] = append(f.into[port], through)
		}
	}
	for _, key := range f.picked.keys {
		m.followsPick(q, f.picked.sum(key), key.pick)
	}
	m.decisions = append(m.decisions, decisions{&g.Graph, f.along})
	return copies
}

// through is the flow through a run.
//
//	through[q,κ,c] = Σ f into the run
func (f *flow) through(run int32) lp.Var {
	return f.sum(f.nodeName("through", f.q, f.q.nodes[f.q.Flow.Vertex(run)]), f.into[run])
}

// conserveFlow makes the variables for the edges out of a port. It implies rows 3 and 4.
//
//	Σ f out of a port = Σ f into the runs that read it
func (f *flow) conserveFlow(port int32) {
	g, in := f.q.Flow, f.into[port]
	s := f.slots[f.Space.Slot(g.Vertices[port])]
	out := f.along[g.First[port]:g.First[port+1]]
	output := f.outputs[port]
	if len(out) == 1 && len(in) == 1 && !output {
		out[0] = in[0]
		return
	}
	for i, run := range g.Below(port) {
		name := f.placeName("f", f.q, s.at.Context, f.q.nodes[g.Vertex(run)].Candidate.ID)
		if len(out) > 1 && s.picks == nil {
			out[i] = f.LP.Binary(name)
		} else {
			out[i] = f.LP.Continuous(name, 0, 1)
		}
	}
	if output {
		f.serveOutput(f.q, s.at, out)
	} else {
		f.LP.EQ(f.slotName("conserve_flow", f.q, s.at), lp.SumOf(out), lp.SumOf(in))
	}
}

// passOn hands the flows out of a port to its runs. Where the slot has no picks, they are the choice.
func (f *flow) passOn(port int32) {
	q, g := f.q, f.q.Flow
	s := f.slots[f.Space.Slot(g.Vertices[port])]
	for e := g.First[port]; e < g.First[port+1]; e++ {
		run, along := g.To[e], f.along[e]
		f.into[run] = append(f.into[run], along)
		if s.picks != nil {
			f.picked.add(branchPick{q.picks[g.Edge(e)], g.Branch(port)}, along)
		} else if len(s.candidates) > 1 {
			q.picks[g.Edge(e)] = along
		}
		n := q.nodes[g.Vertex(run)]
		if n.Candidate.Windowed() {
			window := f.index.Inputs[g.Vertices[port].ID].Window
			f.request(n, request{window, along, q.firstClique + g.Branch(port), q})
		}
		if n.Candidate.Readers.HighestShared {
			n.readers.add(s.at.Context, along)
		}
	}
}

// tieFlow ties a flow that leaves some inputs out to the query's dependencies.
//
//	D[q,κ,c] ≥ f[q,b] through the run,  or = Σ f where no plan reaches it twice
func (m *Model) tieFlow(q *query, copies [][]lp.Var) {
	for v, n := range q.nodes {
		if n == nil {
			continue
		}
		name := m.nodeName("tie_flow", q, n)
		if q.Flow.Once(int32(v)) {
			m.LP.EQ(name, q.depends[v], lp.SumOf(copies[v]))
			continue
		}
		for _, through := range copies[v] {
			m.LP.Implies(name, through, q.depends[v])
		}
	}
}
