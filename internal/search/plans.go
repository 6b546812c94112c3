package search

import (
	"fmt"
	"maps"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/greedy"
	"github.com/coplan/coplan/internal/judge"
)

// join returns the plans of independent parts as one unlinked graph, in an
// order that does not depend on how the parts fell.
func join(j *judge.Judge, plans []*greedy.Plan) *dag.Graph {
	choice, queries := dag.Choice{}, []int32(nil)
	for _, p := range plans {
		maps.Copy(choice, p.Choice())
		for _, r := range p.Roots {
			queries = append(queries, r.Query)
		}
	}
	slices.Sort(queries)
	g, _ := choice.Graph(j.Memo, queries) // the choices of whole plans lack nothing
	return g
}

// planOf judges the plan that a choice makes for a space's queries.
func planOf(space *contexts.Space, choice dag.Choice) (*greedy.Plan, error) {
	g, err := choice.Graph(space.Memo, space.IDs())
	if err != nil {
		return nil, err
	}
	verdict, err := space.Check(g)
	if err != nil {
		return nil, fmt.Errorf("a part of a legal plan is illegal: %w", err)
	}
	return &greedy.Plan{Graph: g, Cost: verdict.Total()}, nil
}

// split returns the components of a space that holds the plan, each with its share of it.
func split(space *contexts.Space, choice dag.Choice) ([]*part, error) {
	var parts []*part
	for _, component := range space.Components() {
		best, err := planOf(component, choice)
		if err != nil {
			return nil, err
		}
		parts = append(parts, &part{space: component, best: best})
	}
	return parts, nil
}
