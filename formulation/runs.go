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
// So is a space that was built with DropDominated, as a row over Runs can make a dominated plan the best.
func (m *Model) Runs(candidate string) lp.Linear {
	position, ok := m.index.Find(candidate)
	switch {
	case !ok:
		m.LP.Fail(fmt.Errorf("there is no candidate %q", candidate))
	case m.Space.Reduced():
		m.LP.Fail(fmt.Errorf("a row over %q may need what DropDominated left out; build the space without it, or give the memo a constraint", candidate))
	default:
		return m.runs(position)
	}
	return lp.Const(0)
}

// NameRuns writes x for the shareable candidates, or for all, so that a file's solution shows what runs.
func (m *Model) NameRuns(all bool) {
	for candidate, c := range m.index.Candidates {
		if all || c.Shareable() {
			m.runs(int32(candidate))
		}
	}
}

func (m *Model) runs(candidate int32) lp.Var {
	if _, ok := m.running[candidate]; !ok {
		m.running[candidate] = m.anyRun(candidate)
	}
	return m.running[candidate]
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
