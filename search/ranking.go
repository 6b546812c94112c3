package search

import (
	"context"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/search/internal/lagrange"
)

// ranking is a space with the reduced cost of each edge.
type ranking struct {
	space   *contexts.Space
	reduced []lagrange.ReducedCosts
	// floor is the bound that they are above. Half of them are below median.
	floor, median float64
}

func rank(ctx context.Context, r *lagrange.Relaxation) (*ranking, error) {
	reduced, err := r.ReducedCosts(ctx)
	if err != nil {
		return nil, err
	}
	ranked := &ranking{space: r.Space, reduced: reduced, floor: r.Bound()}
	ranked.median = ranked.nthLeast(0, len(reduced), ranked.choices()/2)
	return ranked, r.Spend(ctx)
}

// upTo is the cut that leaves a plan, and of each query the edges whose reduced cost is within a limit.
func (r *ranking) upTo(best *check.Plan, limit func(i int) float64) contexts.Cut {
	return contexts.Cut{Keep: best.Graph, Drop: func(i int) []bool {
		drop, most := make([]bool, len(r.reduced[i].ByEdge)), limit(i)
		for e, reduced := range r.reduced[i].ByEdge {
			drop[e] = reduced > most
		}
		return drop
	}}
}

// within returns the space of the plans that may cost less than a plan and some room.
func (r *ranking) within(ctx context.Context, best *check.Plan, room float64) (*contexts.Space, error) {
	cut := r.upTo(best, func(int) float64 { return best.Objective*(1+10*rounding) + room - r.floor })
	cut.DropDominated = true
	return r.space.Restrict(ctx, cut)
}

// near returns a plan's neighbourhood: the plan, and for each of its runs some number of the edges of
// least reduced cost.
func (r *ranking) near(ctx context.Context, best *check.Plan, width int) (*contexts.Space, error) {
	most := r.nthLeast(0, len(r.reduced), width*len(best.Runs))
	return restrict(ctx, r.space, r.upTo(best, func(int) float64 { return most }))
}

// nearEach is near with as many edges for each free query, and none for the others. Reduced costs scale
// with a query's rate, so one limit for all would leave the dearest queries the fewest.
func (r *ranking) nearEach(ctx context.Context, best *check.Plan, width int, free []bool) (*contexts.Space, error) {
	return restrict(ctx, r.space, r.upTo(best, func(i int) float64 {
		if !free[i] {
			return -1
		}
		return r.nthLeast(i, i+1, width*len(best.Runs)/len(free))
	}))
}

// choices counts the edges out of ports.
func (r *ranking) choices() (count int) {
	for _, q := range r.space.Queries {
		for v, vertex := range q.Vertices {
			if vertex.Port {
				count += len(q.Below(int32(v)))
			}
		}
	}
	return count
}

// nthLeast is the reduced cost that has about n below it, among some queries' edges out of
// ports. Of very many, it sorts only a sample.
func (r *ranking) nthLeast(first, end, n int) float64 {
	var sample []float64
	stride, skip := int32(max(1, n/leastBelow)|1), int32(0)
	for i, q := range r.space.Queries[first:end] {
		for v, vertex := range q.Vertices {
			if !vertex.Port {
				continue
			}
			e := q.First[v] + skip
			for ; e < q.First[v+1]; e += stride {
				sample = append(sample, r.reduced[first+i].ByEdge[e])
			}
			skip = e - q.First[v+1]
		}
	}
	if slices.Sort(sample); len(sample) == 0 {
		return 0
	}
	return sample[min(n/int(stride), len(sample)-1)]
}

// restrict is Space.Restrict, with its work counted.
func restrict(ctx context.Context, space *contexts.Space, cut contexts.Cut) (*contexts.Space, error) {
	smaller, err := space.Restrict(ctx, cut)
	if err != nil {
		return nil, err
	}
	return smaller, work.Spend(ctx, ticksToRestrict*(space.Size()/4+smaller.Size()))
}
