package formulation

import (
	"iter"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/plan"
)

// decisions has a variable, or the zero Var, for each edge of a graph.
type decisions struct {
	graph *contexts.Graph
	vars  []lp.Var
}

// Pick is for package decode. It returns the variable that is 1 if a port reads
// along one of its edges, in the graph of the query at a position in the space.
// ok is false where the port has no choice.
func (m *Model) Pick(query int, edge int32) (pick lp.Var, ok bool) {
	pick = m.queries[query].picks[edge]
	return pick, !unset(pick)
}

// Decisions is for package decode. It yields graphs, each with a variable or the
// zero Var for each edge. A variable is 1 in a plan that takes one of its edges,
// and else 0; the model's other variables follow from these.
func (m *Model) Decisions() iter.Seq2[*contexts.Graph, []lp.Var] {
	return func(yield func(*contexts.Graph, []lp.Var) bool) {
		for _, d := range m.decisions {
			if !yield(d.graph, d.vars) {
				return
			}
		}
	}
}

// listDecisions adds a query's picks, and the variables of the runs that it shares.
func (m *Model) listDecisions(q *query) {
	on := make([]lp.Var, len(q.To))
	for e, to := range q.To {
		if n := q.nodes[to]; n != nil && n.shared() {
			on[e] = n.on
		}
	}
	m.decisions = append(m.decisions, decisions{&q.Graph, q.picks}, decisions{&q.Graph, on})
}

// Is reports whether a run of a plan is this node.
func (n *Node) Is(run plan.Run) bool { return n.at.ID == run.Candidate && n.at.Context == run.Context }

// Dependencies is for package decode. It lists D of the query at a position in the memo, or with -1 of all.
func (n *Node) Dependencies(query int32) (depends []lp.Var) {
	for _, u := range n.users {
		if query < 0 || u.query.ID == query {
			depends = append(depends, u.depends())
		}
	}
	return depends
}

// Requests is for package decode. It lists the conditions under which some window is asked of the node.
func (n *Node) Requests() (conditions []lp.Var) {
	for _, r := range n.requests {
		conditions = append(conditions, r.when)
	}
	return conditions
}

// ExcludeSum is for package decode. It adds a row against every plan that runs the same of a constraint's candidates as g.
//
//	Σ x[c] over those that g lacks + Σ (1 − x[c]) over those that it has ≥ 1
func (m *Model) ExcludeSum(c check.Constraint, g *plan.Graph) {
	var differences lp.Expr
	for _, t := range c.Terms {
		if slices.ContainsFunc(g.Runs, func(run plan.Run) bool { return run.Candidate == t.Candidate }) {
			differences = differences.Plus(lp.Not(m.runs(t.Candidate)))
		} else {
			differences = differences.Plus(m.runs(t.Candidate))
		}
	}
	m.LP.GE("excluded", differences, lp.Const(1))
}
