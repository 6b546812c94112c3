package route

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/edgecost"
)

// Benefit is the greedy of view and index advisors (Harinarayan et al.). From a plan
// that uses little of the limits, it keeps adding the shareable candidate that saves most
// for its share of them, among those that fit. It returns nil if it finds no plan to start from.
func (p *Planner) Benefit(ctx context.Context) *check.Plan {
	best := p.frugal(ctx)
	if best == nil || !p.load(best.Graph) {
		return best
	}
	clear(p.Prices[1:])
	p.chooseFirst(ctx)
	open := map[int32]bool{}
	for _, o := range p.inUse() {
		open[o.candidate] = true
	}
	// Lazy greedy: savings per share of the limits are assumed only to shrink, so a round ranks all offers once. A
	// move that frees some of a limit can make room for another round.
	for added := true; added && p.goOn(ctx); {
		added = p.addByBenefit(ctx, open)
	}
	p.descend(ctx, p.objective)
	return p.better(context.WithoutCancel(ctx), best)
}

// frugal routes the queries with the limits in mind, and the objective only for ties.
func (p *Planner) frugal(ctx context.Context) *check.Plan {
	alone := p.Alone(ctx)
	if p.FirstRow() == 1 {
		return alone
	}
	scale := p.scale()
	for meter := 1; meter < p.FirstRow(); meter++ {
		p.Prices[meter] = thrifty * scale / cmp.Or(p.Most[meter], 1)
	}
	return cmp.Or(p.Construct(ctx, nil), alone)
}

// chooseFirst takes the candidate that is best by itself. Where every plan needs one, as in
// the p-median problem, the frugal plan has whichever suited its first query.
func (p *Planner) chooseFirst(ctx context.Context) {
	var best offer
	for _, o := range p.possible() {
		if !p.goOn(ctx) {
			return
		}
		o.saving = p.benefit(o, nil, false)
		if o.saving > best.saving {
			best = o
		}
	}
	p.benefit(best, nil, true)
}

// addByBenefit opens candidates, the best first, and reports whether there was one.
func (p *Planner) addByBenefit(ctx context.Context, open map[int32]bool) (added bool) {
	var queue []offer
	for _, o := range p.possible() {
		if open[o.candidate] || !p.goOn(ctx) {
			continue
		}
		o.saving = p.benefit(o, open, false)
		if o.saving > 0 {
			queue = append(queue, o)
		}
	}
	bySaving := func(a, b offer) int { return cmp.Compare(a.saving, b.saving) }
	slices.SortStableFunc(queue, bySaving)
	for len(queue) > 0 && p.goOn(ctx) {
		o := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		o.saving = p.benefit(o, open, false)
		switch {
		case o.saving <= 0:
		case len(queue) > 0 && queue[len(queue)-1].saving > o.saving:
			k, _ := slices.BinarySearchFunc(queue, o, bySaving)
			queue = slices.Insert(queue, k, o)
		default:
			p.benefit(o, open, true)
			open[o.candidate] = true
			added = true
		}
	}
	return added
}

// benefit routes an offer's queries again, over it and the open candidates. It returns
// the saving for each share of the limits that this takes, or 0 if it does not fit.
func (p *Planner) benefit(o offer, open map[int32]bool, keep bool) float64 {
	paid := p.discount(func(candidate int32) bool { return candidate == o.candidate || open[candidate] })
	guide := func(i int, prices []float64) {
		paid(i, prices)
		q := p.Queries[i]
		for e, to := range q.To {
			k := q.Vertices[to].Context
			closed := k.Kind() == plan.InShared && k.Of() != o.candidate && !open[k.Of()]
			if closed && slices.ContainsFunc(p.Costs[i].Items(int32(e)), isLimited) {
				prices[e] = math.Inf(1)
			}
		}
	}
	before, share := slices.Clone(p.use), 0.0
	merit := func() float64 {
		share = 0
		for meter := 1; meter < p.FirstRow(); meter++ {
			share += (p.use[meter] - before[meter]) / cmp.Or(p.Most[meter], 1)
		}
		return p.objective()
	}
	saving := p.try(move{queries: o.queries, guide: guide, merit: merit, keep: keep})
	return saving / max(share, leastShare)
}

func isLimited(item edgecost.Item) bool { return item.Meter != edgecost.Objective && item.Amount > 0 }
