package route

import (
	"cmp"
	"context"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/search/internal/edgecost"
)

// over reports whether the routes use more of a limit than most, which is by meter.
func (p *Planner) over(most []float64) bool {
	for meter := 1; meter < p.FirstRow(); meter++ {
		if p.use[meter] > most[meter] {
			return true
		}
	}
	return false
}

// fit raises the price of each limit that the routes break, and moves queries and
// closes shared runs at those prices, until none is broken. It reports whether that came about.
func (p *Planner) fit(ctx context.Context, most []float64) bool {
	growth := firstGrowth
	for round := 0; round < maxPriceRounds && p.over(most) && p.goOn(ctx); round++ {
		before := slices.Clone(p.use)
		for meter := 1; meter < p.FirstRow(); meter++ {
			switch {
			case p.use[meter] <= most[meter]:
			case p.Prices[meter] > 0:
				p.Prices[meter] *= growth
			default:
				p.Prices[meter] = firstShare * p.scale() / p.use[meter]
			}
		}
		growth *= acceleration * acceleration
		for i := 0; i < len(p.Queries) && p.over(most) && p.goOn(ctx); i++ {
			p.try(move{queries: []int{i}, merit: p.priced, keep: true})
		}
		for _, o := range p.inUse() {
			if len(o.queries) > 1 && p.over(most) && p.goOn(ctx) {
				p.try(move{queries: o.queries, guide: p.without(o.candidate), merit: p.priced, keep: true})
			}
		}
		if p.priced() > hopeless*p.scale() && !p.usesLess(before) {
			break
		}
	}
	return !p.over(most)
}

// usesLess reports whether the routes use notably less of some limit than they did.
func (p *Planner) usesLess(before []float64) bool {
	for meter := 1; meter < p.FirstRow(); meter++ {
		if p.use[meter] < (1-leastRelief)*before[meter] {
			return true
		}
	}
	return false
}

// scale is a typical cost: the routes' objective, or if that is 0, the sum of each query's mean edge cost.
func (p *Planner) scale() (total float64) {
	if p.use[edgecost.Objective] > 0 {
		return p.use[edgecost.Objective]
	}
	for _, costs := range p.Costs {
		for e, own := range costs.Own {
			for _, item := range costs.Items(int32(e)) {
				if item.Meter == edgecost.Objective {
					own += item.Amount
				}
			}
			total += own / float64(len(costs.Own))
		}
	}
	return cmp.Or(total, 1)
}

// reserve lowers most by what a plan uses beyond its edge costs, for each limit
// that it breaks, and reports whether there was one.
func (p *Planner) reserve(illegal *check.Plan, most []float64) bool {
	for k, use := range illegal.Use {
		if meter := k + 1; use > p.Most[meter] {
			most[meter] = min(most[meter], p.use[meter]) - (use - p.Most[meter])
		}
	}
	return slices.ContainsFunc(illegal.Violations, func(v check.Violation) bool { return v.Rule == check.Limits })
}
