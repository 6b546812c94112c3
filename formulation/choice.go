package formulation

import (
	"slices"

	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/lp"
)

// Choice reads the decisions off an integer solution.
func (m *Model) Choice(x lp.Point) dag.Choice {
	plan := dag.Choice{}
	for _, q := range m.queries {
		q.Walk(func(port int32) int32 {
			for e := q.First[port]; e < q.First[port+1]; e++ {
				if unset(q.gate[e]) || x.Value(q.gate[e]) > 0.5 {
					plan[m.Slot(q.Vertices[port])] = q.Vertices[q.To[e]].ID
					return e
				}
			}
			return -1
		})
	}
	return plan
}

// Point returns the solution that stands for a plan, or nil if the space lacks
// part of it. Call it once the model is finished.
func (m *Model) Point(plan dag.Choice) lp.Point {
	x := m.LP.NewPoint()
	set := func(value float64, vars ...lp.Var) {
		for _, v := range vars {
			if !unset(v) {
				x.Set(v, value)
			}
		}
	}
	for _, s := range m.slotList {
		set(0, s.picks...)
	}
	for _, q := range m.queries {
		set(0, q.flow...)
		set(0, q.taken...)
	}
	for _, q := range m.queries {
		whole := m.Follow(&q.Graph, plan, func(_, e int32) {
			set(1, q.gate[e], q.runs[q.To[e]].on)
			if q.taken != nil {
				set(1, q.taken[e])
			}
		})
		if !whole {
			return nil
		}
		if q.flow != nil {
			m.Follow(&q.Flow.Graph, plan, func(_, e int32) { set(1, q.flow[e]) })
		}
	}
	x = m.LP.Problem().Complete(x)
	for _, hint := range m.hints {
		hint(x)
	}
	return x
}

// Exclude adds a row against every plan that serves these queries as this one does.
//
//	Σ p over the plan's n choices ≤ n − 1
func (m *Model) Exclude(plan dag.Choice, queries []int32) {
	var gates []lp.Var
	seen := map[lp.Var]bool{{}: true}
	for _, q := range m.queries {
		if !slices.Contains(queries, q.ID) {
			continue
		}
		m.Follow(&q.Graph, plan, func(_, e int32) {
			if gate := q.gate[e]; !seen[gate] {
				seen[gate], gates = true, append(gates, gate)
			}
		})
	}
	m.LP.LE("excluded", lp.SumOf(gates), lp.Const(len(gates)-1))
}
