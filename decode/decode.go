// Package decode turns a solution of the selection MILP into a checked plan, and
// a plan into a warm start.
package decode

import (
	"errors"
	"fmt"
	"math"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/plan"
)

// IllegalError is for a solution whose plan is well formed, but breaks a rule. A
// solver's tolerance can let one past a limit by a hair; [Cut] cuts it off.
type IllegalError struct{ Plan *check.Plan }

func (e *IllegalError) Error() string {
	return "the solution's plan is illegal: " + e.Plan.Err().Error()
}

// Plan returns the legal plan that an integer solution stands for, checked and
// costed apart from the model.
func Plan(m *formulation.Model, x lp.Point) (*check.Plan, error) {
	if !m.Costed() {
		return nil, errors.New("the model has no cost and no limits: call costterms.Add before solving it")
	}
	if x == nil {
		return nil, errors.New("there is no point to decode: see the status of the result")
	}
	if err := m.LP.Problem().Check(x); err != nil {
		return nil, fmt.Errorf("the point does not solve the model: %w", err)
	}
	p, err := m.Space.Plan(func(i int, port int32) int32 {
		q := m.Space.Queries[i]
		for e := q.First[port]; e < q.First[port+1]; e++ {
			pick, hasChoice := m.Pick(i, e)
			if !hasChoice || math.Round(x.Value(pick)) == 1 {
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
		if v != (lp.Var{}) {
			x.Set(v, value)
		}
	}
	for _, vars := range m.Decisions() {
		for _, v := range vars {
			set(v, 0)
		}
	}
	for graph, vars := range m.Decisions() {
		whole := m.Space.Follow(graph, g, func(_, e int32) { set(vars[e], 1) })
		if !whole {
			return nil
		}
	}
	m.SetLevels(x)
	return m.LP.Problem().Complete(x)
}
