package formulation

import (
	"context"
	"slices"

	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/lp"
)

// addFlows writes the flow rows, which take the place of rows 1 and 3 to 6.
func (m *Model) addFlows(ctx context.Context) error {
	firstAsker := map[*Query]int32{}
	for _, q := range m.queries {
		firstAsker[q], m.askers = m.askers+1, m.askers+int32(q.Flow.Branches)
		m.markCrowded(q, firstAsker[q])
	}
	// A slot needs picks only where flows that have a choice must agree.
	for _, s := range m.slotList {
		if len(s.cands) > 1 && (s.crowded || s.Context.Kind() == dag.InPipeline) {
			m.addPicks(s)
		}
	}
	err := Each(ctx, m.queries, func(q *Query) {
		m.setGates(q)
		copies := m.sendFlow(q, firstAsker[q])
		if q.Flow.Complete {
			m.dependOnCopies(q, copies)
		} else {
			m.followEveryInput(q, copies)
		}
	})
	if err == nil {
		err = Each(ctx, m.Runs, m.coverUsers)
	}
	if err == nil {
		err = Each(ctx, m.slotList, m.oneCandidate)
	}
	return err
}

func (m *Model) markCrowded(q *Query, firstAsker int32) {
	g := &q.Flow.Graph
	if !q.Flow.Complete {
		g = &q.Graph
	}
	met := make([]bool, len(q.Vertices))
	for v, port := range g.Vertices {
		if !port.Port {
			continue
		}
		s, asker, again := m.slots[m.Slot(port)], firstAsker, true
		if q.Flow.Complete {
			origin := q.Flow.Vertex(int32(v))
			asker, again, met[origin] = asker+q.Flow.Branch(int32(v)), met[origin], true
		}
		s.asker, s.crowded = asker, s.crowded || again || s.asker != 0 && s.asker != asker
	}
}

// sendFlow sends one unit from the query to every output, through one run of
// each port and on to all of a run's ports. It returns, for each run of the
// query's graph, the flow through its copy in each branch.
//
//	Σ f out of a port = Σ f into the runs that read it
func (m *Model) sendFlow(q *Query, firstAsker int32) (copies [][]lp.Var) {
	f := q.Flow
	q.flow, copies = make([]lp.Var, len(f.To)), make([][]lp.Var, len(q.Vertices))
	in := make([][]lp.Var, len(f.Vertices))
	var gated gateRows
	for v := f.Root() - 1; v >= 0; v-- {
		if !f.Vertices[v].Port {
			origin := f.Vertex(v)
			through := m.sum(m.RunName("through", q.runs[origin], q), in[v])
			copies[origin] = append(copies[origin], through)
			for _, port := range f.Below(v) {
				in[port] = append(in[port], through)
			}
			continue
		}
		s, window := m.slots[m.Slot(f.Vertices[v])], m.Memo.Inputs[f.Vertices[v].ID].Window
		m.splitFlow(q, v, s, in[v])
		for e := f.First[v]; e < f.First[v+1]; e++ {
			to, flow := f.To[e], q.flow[e]
			r := q.runs[f.Vertex(to)]
			in[to] = append(in[to], flow)
			if s.picks != nil {
				gated.add(q.gate[f.Edge(e)], f.Branch(v), flow)
			} else if len(s.cands) > 1 && !s.crowded {
				q.gate[f.Edge(e)] = flow
			}
			if r.Windowed() {
				r.Asks = append(r.Asks, Ask{window, flow, firstAsker + f.Branch(v), q})
			}
			if r.Readers.HighestShared {
				r.readers = append(r.readers, reader{s.Context, flow})
			}
		}
	}
	gated.write(m.LP, m.queryName("follows_pick", q))
	return copies
}

// splitFlow makes the variables for the edges out of a port, and conserves its flow.
func (m *Model) splitFlow(q *Query, port int32, s *slot, in []lp.Var) {
	f := q.Flow
	out := q.flow[f.First[port]:f.First[port+1]]
	output := slices.Contains(f.Below(f.Root()), port)
	if len(out) == 1 && len(in) == 1 && !output {
		out[0] = in[0]
		return
	}
	for i, to := range f.Below(port) {
		name := m.placeName("f", q, s.Context, q.runs[f.Vertex(to)].ID)
		if len(out) > 1 && s.picks == nil {
			out[i] = m.LP.Binary(name)
		} else {
			out[i] = m.LP.Continuous(name, 0, 1)
		}
	}
	if output {
		m.LP.EQ(m.slotName("serve_output", q, s.Slot), lp.SumOf(out), lp.Const(1))
	} else {
		m.LP.EQ(m.slotName("conserve_flow", q, s.Slot), lp.SumOf(out), lp.SumOf(in))
	}
}

// sum returns a variable equal to the sum of conditions of which at most one holds.
func (m *Model) sum(name string, conditions []lp.Var) lp.Var {
	if len(conditions) == 1 {
		return conditions[0]
	}
	total := m.LP.Continuous(name, 0, 1)
	m.LP.EQ(name, total, lp.SumOf(conditions))
	return total
}

// gateRows holds each branch's flows through a read below the read's pick.
//
//	Σ f[q,b] over the edges that read c in κ ≤ p[κ,c]
type gateRows struct {
	position map[gateKey]int
	rows     []lp.Expr
}

type gateKey struct {
	gate   lp.Var
	branch int32
}

func (g *gateRows) add(gate lp.Var, branch int32, flow lp.Var) {
	if g.position == nil {
		g.position = map[gateKey]int{}
	}
	i, ok := g.position[gateKey{gate, branch}]
	if !ok {
		i, g.position[gateKey{gate, branch}], g.rows = len(g.rows), len(g.rows), append(g.rows, lp.Sum(gate))
	}
	g.rows[i] = g.rows[i].Minus(flow)
}

func (g *gateRows) write(model *lp.Model, name string) {
	for _, row := range g.rows {
		model.GE(name, row, lp.Const(0))
	}
}

// dependOnCopies is row 6 for a complete flow: a query depends on what any of
// its branches flows through.
//
//	D[q,κ,c] = OR of f[q,b] through the run
func (m *Model) dependOnCopies(q *Query, copies [][]lp.Var) {
	for v, flows := range copies {
		if len(flows) == 1 || len(flows) > 1 && q.Flow.Once(int32(v)) {
			q.depends[v] = m.sum(m.RunName("depends", q.runs[v], q), flows)
		} else if len(flows) > 1 {
			q.depends[v] = m.LP.Or(m.RunName("depends", q.runs[v], q), lp.Each(flows)...)
		}
	}
}

// coverUsers is row 5: a shareable or stateless run happens if anyone depends on it.
//
//	x[m] ≥ D[q,m],  p[refresh window,c] ≥ D[q,c]
func (m *Model) coverUsers(r *Run) {
	switch {
	case r.Stateless():
		r.on = m.slots[dag.Slot{Context: r.Context, Group: r.Group}].pick(r.Cand)
	case !r.Shareable():
		return
	}
	if unset(r.on) && len(r.Users) == 1 {
		r.on = m.Depends(r.Users[0])
		return
	}
	if unset(r.on) {
		r.on = m.LP.Binary(m.RunName("x", r, nil))
	}
	for _, u := range r.Users {
		m.LP.Implies(m.RunName("needs_producer", r, u.Query), m.Depends(u), r.on)
	}
}
