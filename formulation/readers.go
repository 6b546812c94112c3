package formulation

import (
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/plan"
)

// The reader constraints are row 9.

// minimumQueries gives a node that runs enough queries.
//
//	Σ D[q,m] ≥ k x[m]
func (m *Model) minimumQueries(n *Node) {
	k := min(n.Candidate.Readers.MinimumQueries, len(n.users)+1)
	if k > 1 && !m.Space.Checker.Solitary {
		m.LP.GE(m.nodeName("minimum_queries", nil, n), lp.SumOf(dependencies(n.users)), n.on.Times(float64(k)))
	}
}

// highestShared gives a node that runs a reader with at most one query: any in a
// query's context, or one in a shared context that does not have several.
//
//	x[m] ≤ Σ reads[κ,m] − Σ (reads[κ,m] AND several[κ]),  Σ D[q,κ] ≤ 1 unless several[κ]
func (m *Model) highestShared(n *Node) {
	if !n.Candidate.Readers.HighestShared || m.Space.Checker.Solitary {
		return
	}
	name := m.nodeName("highest_shared", nil, n)
	var lone lp.Expr
	for _, k := range n.readers.keys {
		owner := m.owner(k)
		if owner == nil || len(owner.users) == 1 {
			lone = lone.Plus(n.readers.sum(k))
			continue
		}
		reads := m.or(name, n.readers.values[k])
		several := m.LP.Binary(m.nodeName("several", nil, owner))
		m.LP.Indicator(name, lp.Not(several), lp.SumOf(dependencies(owner.users)), lp.Const(1))
		lone = lone.Plus(reads).Minus(m.LP.And(name, reads, several))
	}
	m.LP.Implies(name, n.on, lone)
}

// mark identifies o[r,κ,c], which is 1 if output r depends on a node.
type mark struct {
	node   *Node
	output int32
}

// incompatibleOutputs lets a node serve at most one output of each clique of incompatible ones.
//
//	Σ o[r,κ,c] over a clique ≤ on[κ,c]
func (m *Model) incompatibleOutputs(n *Node, marks map[mark]lp.Var) {
	unmarked := func(pair [2]int32) bool { return unset(marks[mark{n, pair[0]}]) || unset(marks[mark{n, pair[1]}]) }
	pairs := slices.DeleteFunc(slices.Clone(n.Candidate.Incompatible), unmarked)
	for _, clique := range coverWithCliques(pairs) {
		var served lp.Expr
		for _, output := range clique {
			served = served.Plus(marks[mark{n, output}])
		}
		m.LP.LE(m.nodeName("incompatible_outputs", nil, n), served, n.On())
	}
}

// allowedOutputs keeps an output off a node that does not allow it.
//
//	o[r,κ,c] = 0 where r is not allowed
func (m *Model) allowedOutputs(q *query, at mark, o lp.Var) {
	if !at.node.Candidate.Allows(at.output) {
		m.LP.LE(m.nodeName("allowed_outputs", q, at.node), o, lp.Const(0))
	}
}

// markOutputs finds o for the nodes that have a rule about one of a query's outputs.
func (m *Model) markOutputs(q *query, marks map[mark]lp.Var) {
	hasRule := func(n *Node) bool {
		return n != nil && (n.Candidate.Readers.AllowedOutputs != nil || n.Candidate.Incompatible != nil)
	}
	if !slices.ContainsFunc(q.nodes, hasRule) {
		return
	}
	for i := range m.index.Outputs[q.ID] {
		output := m.index.Output(q.ID, i)
		names := func(pair [2]int32) bool { return slices.Contains(pair[:], output) }
		ruled := func(n *Node) bool {
			return n != nil && (!n.Candidate.Allows(output) || slices.ContainsFunc(n.Candidate.Incompatible, names))
		}
		if !slices.ContainsFunc(q.nodes, ruled) {
			continue
		}
		for v, o := range m.outputDepends(q, i, ruled) {
			n := q.nodes[v]
			if unset(o) || !ruled(n) {
				continue
			}
			marks[mark{n, output}] = o
			m.allowedOutputs(q, mark{n, output}, o)
		}
	}
}

// outputDepends follows one output down to the wanted nodes, and returns o by vertex.
//
//	o[r,κ,c'] ≥ o[r,κ,c] + p[κ,c'] − 1
func (m *Model) outputDepends(q *query, i int, wanted func(*Node) bool) []lp.Var {
	outputs := m.index.Outputs[q.ID]
	if len(outputs) == 1 {
		return q.depends
	}
	leads := make([]bool, len(q.Vertices))
	for v := range q.Root() {
		leads[v] = q.Cyclic || wanted(q.nodes[v]) || slices.ContainsFunc(q.Below(v), func(to int32) bool { return leads[to] })
	}
	name := m.name("output_depends", m.index.Queries[q.ID].Outputs[i].ID)
	port := contexts.Vertex{Context: plan.QueryContext(q.ID), ID: outputs[i], Port: true}
	top := int32(slices.Index(q.Vertices, port))
	reaches := make([][]lp.Linear, len(q.Vertices))
	reaches[top] = []lp.Linear{lp.Const(1)}
	marks := make([]lp.Var, len(q.Vertices))
	for v := q.Root() - 1; v >= 0; v-- {
		if !leads[v] || reaches[v] == nil && !q.Cyclic { // round a cycle it may yet be reached
			continue
		}
		marks[v] = m.LP.Continuous(name, 0, 1)
		for _, reach := range reaches[v] {
			m.LP.GE(name, marks[v], reach)
		}
		for e := q.First[v]; e < q.First[v+1]; e++ {
			var through lp.Linear = marks[v]
			if !unset(q.picks[e]) {
				through = lp.Sum(marks[v], q.picks[e], lp.Const(-1))
			}
			if to := q.To[e]; to > v {
				m.LP.GE(name, marks[to], through)
			} else {
				reaches[to] = append(reaches[to], through)
			}
		}
	}
	return marks
}
