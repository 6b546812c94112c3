package formulation

import (
	"iter"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/lp"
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
