package search

import (
	"context"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/search/lagrange"
)

// ranking is a space with the reduced cost of each edge.
type ranking struct {
	space   *contexts.Space
	reduced []lagrange.ReducedCosts
	// floor is the bound that they are above.
	floor float64
}

func rank(ctx context.Context, r *lagrange.Relaxation) (*ranking, error) {
	reduced, err := r.ReducedCosts(ctx)
	return &ranking{r.Space, reduced, r.Bound()}, err
}

// dearerThan is the Drop of the edges whose reduced cost is above a limit.
func (r *ranking) dearerThan(limit float64) func(int) []bool {
	return func(i int) []bool {
		drop := make([]bool, len(r.reduced[i].ByEdge))
		for e, reduced := range r.reduced[i].ByEdge {
			drop[e] = reduced > limit
		}
		return drop
	}
}

// near returns a plan's neighbourhood: the plan, and for each of its runs some
// number of the edges of least reduced cost. It is nil if that is over half of them.
func (r *ranking) near(ctx context.Context, best *check.Plan, width, threads int) (*contexts.Space, error) {
	var reduced []float64
	for i := range r.space.Queries {
		reduced = r.appendChoices(reduced, i)
	}
	edges := width * len(best.Runs)
	if 2*edges > len(reduced) {
		return nil, nil
	}
	slices.Sort(reduced)
	return r.space.Restrict(ctx, contexts.Cut{Drop: r.dearerThan(reduced[edges]), Keep: best.Graph, Threads: threads})
}

// nearEach is near with some number of edges for each query. Reduced costs scale with
// a query's rate, so one limit for all would leave the dearest queries the fewest.
func (r *ranking) nearEach(ctx context.Context, best *check.Plan, edges, threads int) (*contexts.Space, error) {
	drop := func(i int) []bool {
		reduced := r.appendChoices(nil, i)
		if len(reduced) <= edges {
			return nil
		}
		slices.Sort(reduced)
		return r.dearerThan(reduced[edges])(i)
	}
	return r.space.Restrict(ctx, contexts.Cut{Drop: drop, Keep: best.Graph, Threads: threads})
}

// appendChoices appends the reduced costs of a query's edges out of ports.
func (r *ranking) appendChoices(reduced []float64, i int) []float64 {
	q := r.space.Queries[i]
	for v, vertex := range q.Vertices {
		if vertex.Port {
			reduced = append(reduced, r.reduced[i].ByEdge[q.First[v]:q.First[v+1]]...)
		}
	}
	return reduced
}
