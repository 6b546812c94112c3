package formulation

import (
	"fmt"

	"github.com/coplan/coplan/lp"
)

// Runs returns what is 1 exactly when a candidate runs, in any context, and else
// 0. It is a variable, x[candidate] if the model has names, and is fixed at 0 for
// a candidate that the space lacks. An unknown id is a mistake of Model.LP.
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

// anyRun is the upper half of row 5, which a plan that costs least does not need.
//
//	x[c] = OR of D[q,κ,c]
func (m *Model) anyRun(candidate int32) lp.Var {
	nodes := m.nodesOf(candidate)
	var depends []lp.Var
	for _, n := range nodes {
		depends = append(depends, dependencies(n.users)...)
	}
	id := m.index.Candidates[candidate].ID
	if len(nodes) == 1 && nodes[0].at.Shareable() && len(depends) > 1 {
		m.LP.Implies(m.name("is_read", id), nodes[0].on, lp.SumOf(depends))
		return nodes[0].on
	}
	return m.LP.Or(m.name("x", id), lp.Each(depends)...)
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
