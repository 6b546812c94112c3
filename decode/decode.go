// Package decode turns a solution of the selection MILP into a plan, and a plan
// into a warm start.
//
// This is a stage of coplan.Select. Its inputs are internal types, so it cannot
// be called from outside the module, and its names are not part of the API.
package decode

import (
	"fmt"

	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/judge"
	"github.com/coplan/coplan/lp"
)

// Plan returns the DAG of runs that an integer solution stands for: one node
// for each shareable candidate, and one for each other in each context that
// reads it.
//
// The plan is well formed, but a solver's tolerance may let it break a latency
// limit by a hair: the verdict says so.
func Plan(m *formulation.Model, x lp.Point) (*dag.Graph, *judge.Verdict, error) {
	g, err := m.Choice(x).Graph(m.Memo, m.IDs())
	if err != nil {
		return nil, nil, fmt.Errorf("the solution is not a plan: %w", err)
	}
	verdict, err := m.Weigh(g)
	if err != nil {
		return nil, nil, fmt.Errorf("the solution is not a plan: %w", err)
	}
	return g, verdict, nil
}

// Start returns the warm start for a linked plan, or nil if there is no plan or
// the model lacks part of it.
func Start(m *formulation.Model, g *dag.Graph) lp.Point {
	if g == nil {
		return nil
	}
	return m.Point(g.Choice())
}
