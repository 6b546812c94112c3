package formulation

import (
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/plan"
)

// reads writes rows 1, 3, 4 and 6 for one query, over d[q,κ,c]: the query depends
// on a reader of c in κ.
type reads struct {
	*Model
	q *query
	// byCandidate has d for a candidate and the context that reads it; byEdge for each edge out of a port.
	byCandidate map[contexts.Vertex]lp.Var
	byEdge      []lp.Var
	// readers has the runs that may make each read; outputs marks those that an output may.
	readers multimap[lp.Var, lp.Var]
	outputs map[lp.Var]bool
}

func (m *Model) followReads(q *query) {
	r := reads{
		Model:       m,
		q:           q,
		byCandidate: map[contexts.Vertex]lp.Var{},
		byEdge:      make([]lp.Var, len(q.To)),
		outputs:     map[lp.Var]bool{},
	}
	above := make([][]int32, len(q.Vertices)) // a port's readers; a run's edges
	// On a cycle, a run comes up before some of the ports that read it.
	for v := int32(0); q.Cyclic && v < q.Root(); v++ {
		for e := q.First[v]; e < q.First[v+1]; e++ {
			if q.To[e] > v {
				r.byEdge[e] = r.read(q.Vertices[v].Context, e)
				above[q.To[e]] = append(above[q.To[e]], e)
			}
		}
	}
	for v := q.Root(); v >= 0; v-- {
		if q.Vertices[v].Port {
			r.readPort(v, above[v])
			for e := q.First[v]; e < q.First[v+1]; e++ {
				above[q.To[e]] = append(above[q.To[e]], e)
			}
			continue
		}
		if v != q.Root() {
			m.depends(q, v, r.distinctReads(above[v]), false)
		}
		for _, port := range q.Below(v) {
			above[port] = append(above[port], v)
		}
	}
	for _, d := range r.readers.keys {
		r.isRead(d)
	}
	m.decisions = append(m.decisions, decisions{&q.Graph, r.byEdge})
}

func (r *reads) readPort(port int32, readers []int32) {
	q, at := r.q, r.Space.Slot(r.q.Vertices[port])
	supply := r.byEdge[q.First[port]:q.First[port+1]]
	for i := range supply {
		supply[i] = r.read(at.Context, q.First[port]+int32(i))
	}
	if slices.Contains(readers, q.Root()) {
		r.serveOutput(q, at, supply)
		for _, d := range supply {
			r.outputs[d] = true
		}
		r.requestWindows(port, nil)
		return
	}
	depends := make([]lp.Var, len(readers))
	for i, v := range readers {
		depends[i] = q.depends[v]
	}
	for _, d := range supply {
		r.readers.add(d, depends...)
	}
	r.requireInput(at, supply, readers)
	r.requestWindows(port, depends)
}

// read returns d for an edge out of a port. In the query's own context it is the pick itself.
func (r *reads) read(k plan.ContextID, e int32) lp.Var {
	n, pick := r.q.nodes[r.q.To[e]], r.q.picks[e]
	key := contexts.Vertex{Context: k, ID: n.at.ID}
	if d, ok := r.byCandidate[key]; ok {
		return d
	}
	d := pick
	if unset(pick) || k.Kind() != plan.InQuery {
		d = r.LP.Continuous(r.placeName("d", r.q, k, n.Candidate.ID), 0, 1)
	}
	if !unset(pick) && pick != d {
		r.followsPick(r.q, d, pick)
	}
	if n.Candidate.Readers.HighestShared {
		n.readers.add(k, d)
	}
	r.byCandidate[key] = d
	return d
}

// requestWindows requests a port's window of its scans and pane chains. readers is nil for an output.
//
//	request ≥ d[q,κ,c] AND any D of the port's readers
func (r *reads) requestWindows(port int32, readers []lp.Var) {
	q := r.q
	var needed lp.Var
	for e := q.First[port]; e < q.First[port+1]; e++ {
		n, when := q.nodes[q.To[e]], r.byEdge[e]
		if !n.Candidate.Windowed() {
			continue
		}
		// The same read may serve another port, with another window.
		if readers != nil {
			name := r.nodeName("window_request", q, n)
			if unset(needed) {
				needed = r.anyOf(name, readers)
			}
			when = r.LP.AndAtLeast(name, when, needed)
		}
		r.request(n, request{r.index.Inputs[q.Vertices[port].ID].Window, when, r.newCliques(1), q})
	}
}

// serveOutput is row 1: every output has a candidate.
//
//	Σ d[q,c], or Σ f[q,c], over c in from(output) = 1
func (m *Model) serveOutput(q *query, at plan.Slot, supply []lp.Var) {
	m.LP.EQ(m.slotName("serve_output", q, at), lp.SumOf(supply), lp.Const(1))
}

// followsPick makes every query read what the context picks.
//
//	d[q,κ,c], or Σ f[q,b] over the edges that read c in κ, ≤ p[κ,c]
func (m *Model) followsPick(q *query, read lp.Linear, pick lp.Var) {
	m.LP.LE(m.queryName("follows_pick", q), read, pick)
}

// requireInput is row 3: a candidate that runs has an allowed producer for each
// input. Readers of one group in one context exclude each other, so they add up.
//
//	Σ d[q,κ,c'] over c' in from(input) ≥ Σ D[q,κ,c] over its readers c in one group
func (r *reads) requireInput(at plan.Slot, supply []lp.Var, readers []int32) {
	var demands multimap[int32, lp.Var]
	for _, v := range readers {
		demands.add(r.q.nodes[v].Candidate.Group, r.q.depends[v])
	}
	for _, group := range demands.keys {
		r.LP.GE(r.slotName("require_input", r.q, at), lp.SumOf(supply), demands.sum(group))
	}
}

// isRead is row 4: nothing is read but by an output, or by a candidate that runs.
//
//	d[q,κ,c'] ≤ Σ D[q,κ,c] over the readers c of c'
func (r *reads) isRead(d lp.Var) {
	if !r.outputs[d] {
		r.LP.Implies(r.queryName("is_read", r.q), d, r.readers.sum(d))
	}
}

// distinctReads returns the d of some edges. Those of one context have the same.
func (r *reads) distinctReads(edges []int32) []lp.Var {
	all := make([]lp.Var, len(edges))
	for i, e := range edges {
		all[i] = r.byEdge[e]
	}
	slices.SortFunc(all, func(a, b lp.Var) int { return a.Index() - b.Index() })
	return slices.Compact(all)
}
