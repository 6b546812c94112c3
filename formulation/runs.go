package formulation

import (
	"fmt"

	"github.com/coplan/coplan/lp"
)

// Runs returns what is 1 exactly when a candidate runs, in any context, and else
// 0. It is a variable, x[candidate] if the model has names, and is fixed at 0 for
// a candidate that the space lacks. An unknown id is a mistake, which
// Model.LP.Err and lp.Solve report.
//
// A row over it can make a dominated plan the best: build the space without
// contexts.Options.DropDominated.
func (m *Model) Runs(candidate string) lp.Linear {
	position, ok := m.index.Find(candidate)
	if !ok {
		m.LP.Fail(fmt.Errorf("there is no candidate %q", candidate))
		return lp.Const(0)
	}
	if _, ok := m.runs[position]; !ok {
		m.runs[position] = m.anyRun(position)
	}
	return m.runs[position]
}

// anyRun is x for any candidate. A shareable one with several users has it already.
//
//	x[c] = OR of D[q,κ,c]
func (m *Model) anyRun(candidate int32) lp.Var {
	name, nodes := m.name("x", m.index.Candidates[candidate].ID), m.nodesOf(candidate)
	if nodes == nil {
		return m.LP.Continuous(name, 0, 0)
	}
	var depends []lp.Var
	for _, n := range nodes {
		depends = append(depends, dependencies(n.users)...)
	}
	if len(depends) > 1 && nodes[0].at.Shareable() {
		m.needsReader(nodes[0])
		return nodes[0].on
	}
	return m.LP.Or(name, lp.Each(depends)...)
}

// needsReader is the upper half of row 5, which a plan that costs least does not need.
//
//	x[m] ≤ Σ D[q,m]
func (m *Model) needsReader(n *Node) {
	m.LP.Implies(m.nodeName("needs_reader", nil, n), n.on, lp.SumOf(dependencies(n.users)))
}

func (m *Model) nodesOf(candidate int32) []*Node {
	if m.byCandidate == nil {
		m.byCandidate = map[int32][]*Node{}
		for _, n := range m.Nodes {
			m.byCandidate[n.at.ID] = append(m.byCandidate[n.at.ID], n)
		}
	}
	return m.byCandidate[candidate]
}

// required makes a candidate run.
//
//	x[c] ≥ 1
func (m *Model) required(candidate int32) {
	id := m.index.Candidates[candidate].ID
	m.LP.GE(m.name("required", id), m.Runs(id), lp.Const(1))
}
