package route

import (
	"context"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/unionfind"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/edgecost"
)

// Blend routes all queries anew under a guide, and returns the best of the result,
// a plan, and any mix of the two. In a large space the new routes are better in
// some places and worse in others, and a mix keeps only the former.
func (p *Planner) Blend(ctx context.Context, guide Guide, best *check.Plan) *check.Plan {
	if best != p.loaded {
		if !p.load(best.Graph) {
			return p.Improve(ctx, p.Construct(ctx, guide))
		}
		p.loaded, p.loadedRoutes, p.loadedCost = best, slices.Clone(p.routes), p.use[edgecost.Objective]
	}
	p.clear()
	if !p.place(ctx, p.everyone(), guide) || !p.repair(ctx, guide, p.Most) {
		return best
	}
	p.settle(ctx)
	fresh := slices.Clone(p.routes)
	for _, queries := range p.differences(fresh, p.loadedRoutes) {
		if !p.goOn(ctx) {
			break
		}
		p.try(move{queries: queries, routes: p.loadedRoutes, merit: p.objective, keep: true, tolerance: leastGain * p.loadedCost})
	}
	if !(p.objective() < p.loadedCost*(1-leastGain)) {
		return best
	}
	return p.better(ctx, best)
}

// differences groups the queries whose routes differ between two plans, so that
// no two groups share a resource or slot that the other queries leave undecided.
func (p *Planner) differences(a, b [][]step) [][]int {
	var changed []int
	for i := range a {
		if !sameRoute(a[i], b[i]) {
			changed = append(changed, i)
		}
	}
	p.removeAll(changed)
	sets := unionfind.New(len(a))
	byResource, bySlot := map[int32]int{}, map[int32]int{}
	byScan := map[contexts.Vertex]int{}
	for _, i := range changed {
		for _, s := range slices.Concat(a[i], b[i]) {
			for _, item := range p.Costs[i].Items(s.edge) {
				if item.Amount > p.paid[item.Resource] {
					unionfind.Link(sets, byResource, item.Resource, i)
				}
			}
			if run := p.runOf(i, s); run.Context.Kind() == plan.InShared && p.Index.Candidates[run.ID].Scan != nil {
				unionfind.Link(sets, byScan, run, i)
			}
			for _, slot := range []int32{p.slots[i][s.port], p.slots[i][p.Queries[i].To[s.edge]]} {
				if slot >= 0 && p.readers[slot] == 0 {
					unionfind.Link(sets, bySlot, slot, i)
				}
			}
		}
	}
	groups := make([][]int, len(a))
	for _, i := range changed {
		p.restore(i, a[i])
		groups[sets.Find(i)] = append(groups[sets.Find(i)], i)
	}
	return slices.DeleteFunc(groups, func(queries []int) bool { return queries == nil })
}

// sameRoute reports whether two routes have the same steps, in any order.
func sameRoute(a, b []step) bool {
	byEdge := func(s, t step) int { return int(s.edge - t.edge) }
	return len(a) == len(b) && slices.Equal(slices.SortedFunc(slices.Values(a), byEdge), slices.SortedFunc(slices.Values(b), byEdge))
}
