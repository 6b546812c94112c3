// Package decode turns a solution of the selection MILP into a checked plan, and
// a plan into a warm start.
package decode

import (
	"fmt"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/plan"
)

// IllegalError is for a solution whose plan is well formed, but breaks a rule. A
// solver's tolerance can let one past a limit by a hair; [Exclude] cuts it off.
type IllegalError struct{ Plan *check.Plan }

func (e *IllegalError) Error() string {
	return "the solution's plan is illegal: " + e.Plan.Err().Error()
}

// Plan returns the legal plan that an integer solution stands for, checked and
// costed apart from the model.
func Plan(m *formulation.Model, x lp.Point) (*check.Plan, error) {
	if err := m.LP.Problem().Check(x); err != nil {
		return nil, fmt.Errorf("the point does not solve the model: %w", err)
	}
	p, err := m.Space.Plan(func(i int, port int32) int32 {
		q := m.Space.Queries[i]
		for e := q.First[port]; e < q.First[port+1]; e++ {
			if pick := m.Picks[i][e]; unset(pick) || x.Value(pick) > 0.5 {
				return e
			}
		}
		return -1
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("the solution is not a plan: %w", err)
	case p.Err() != nil:
		return nil, &IllegalError{p}
	}
	return p, nil
}

// Start returns the point that stands for a plan, or nil if the model lacks part
// of it. Call it once the model is finished.
func Start(m *formulation.Model, g *plan.Graph) lp.Point {
	x := m.LP.NewPoint()
	set := func(v lp.Var, value float64) {
		if !unset(v) {
			x.Set(v, value)
		}
	}
	for _, d := range m.Decisions {
		for _, v := range d.Vars {
			set(v, 0)
		}
	}
	for _, d := range m.Decisions {
		if !m.Space.Follow(d.Graph, g, func(_, e int32) { set(d.Vars[e], 1) }) {
			return nil
		}
	}
	return m.LP.Problem().Complete(x)
}

// Exclude adds a row against every plan that serves some queries as this one does.
//
//	Σ p over the plan's n choices ≤ n − 1
func Exclude(m *formulation.Model, g *plan.Graph, queries []int32) {
	var picks []lp.Var
	for i, q := range m.Space.Queries {
		if slices.Contains(queries, q.ID) {
			m.Space.Follow(&q.Graph, g, func(_, e int32) { picks = append(picks, m.Picks[i][e]) })
		}
	}
	picks = slices.DeleteFunc(picks, unset)
	slices.SortFunc(picks, func(a, b lp.Var) int { return a.Index() - b.Index() })
	picks = slices.Compact(picks)
	m.LP.LE("excluded", lp.SumOf(picks), lp.Const(len(picks)-1))
}

func unset(v lp.Var) bool { return v == lp.Var{} }
