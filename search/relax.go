package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/lagrange"
	"github.com/coplan/coplan/search/internal/route"
)

// relaxer bounds a part by the Lagrangian relaxation, routes at its multipliers, and ranks the edges by reduced cost.
// On a deep part the landmarks are usually better, so there it only races them.
type relaxer struct{ deep bool }

func (w relaxer) share(p *part) float64 {
	return when(p.best != nil && !p.coasts && p.mostlyDeep() == w.deep, 1)
}

func (relaxer) run(ctx context.Context, j *job) error {
	p, planner := j.part, j.part.planner
	j.post(func() { p.planner = nil })
	if planner == nil {
		table, err := j.edgeCosts(ctx)
		if err != nil {
			return err
		}
		planner = route.New(table)
	}
	r, err := lagrange.New(ctx, planner.Table, lagrange.Options{Prices: j.firstPrices(planner), ByRate: p.isWide()})
	if err != nil {
		return err
	}
	if err := j.cool(ctx, r, planner); err != nil || j.closed() && !j.keepTies {
		j.post(func() { p.table = nil })
		return err
	}
	ranking, err := rank(ctx, r)
	if err != nil {
		return err
	}
	nests := p.isWide() && choosesInShared(p.space)
	j.post(func() {
		p.table, p.prices, p.ranking, p.relaxedGap = planner.Table, r.Prices(), ranking, p.cost()-r.Bound()
		p.nests = nests
		if p.worthBranching(r) {
			p.planner, p.relaxation, p.refining = planner, r, p.cost()-r.Bound() > worthRefining*p.cost() && p.edges > tinyMILP
		}
	})
	return nil
}

// firstPrices has the objective's, a positive one for each limit, and 0 for each constraint.
func (j *job) firstPrices(planner *route.Planner) []float64 {
	prices := make([]float64, len(planner.Most))
	prices[0] = 1
	for k, limit := range j.part.space.Checker.Limits {
		price := leastWorth * j.cost() / cmp.Or(limit.Amount, 1) / float64(planner.FirstRow()-1)
		if j.part.prices != nil {
			price = min(max(price, j.part.prices[k+1]), price*mostWorth/leastWorth)
		}
		prices[k+1] = price
	}
	return prices
}

// cool steps and cools a relaxation until the part is closed or the bound stalls.
func (j *job) cool(ctx context.Context, r *lagrange.Relaxation, planner *route.Planner) error {
	r.Temperature = cmp.Or(r.Temperature, firstHeat*j.cost()/float64(len(r.Queries)))
	for range maxRuns {
		before := r.Bound()
		for range stepsPerRun {
			if err := r.Step(ctx, r.Temperature); err != nil {
				return err
			}
			if r.Bound() > j.cost()*(1+agreement) {
				return fmt.Errorf("the relaxation's bound %g is above the cost %g of a legal plan", r.Bound(), j.cost())
			}
			r.Temperature = r.Cool(r.Temperature)
			if j.prove(r.Bound()); j.closed() {
				return nil
			}
			if err := r.Spend(ctx); err != nil {
				return err
			}
			if r.Settled() {
				break
			}
		}
		// While the bound moves by much of the gap, a guided plan would soon be outdone.
		if r.Bound()-before < j.cost()-r.Bound() || r.Settled() {
			j.guide(ctx, r, planner)
		}
		if j.closed() || r.Settled() || max(r.Bound()-before, r.Hidden()) < stalled*(j.cost()-r.Bound()) {
			break
		}
	}
	return ctx.Err()
}

// guide offers the plan that the multipliers lead to.
func (j *job) guide(ctx context.Context, r *lagrange.Relaxation, planner *route.Planner) {
	// What the best plan does for a query will always do, if routing finds nothing.
	planner.Rescue = func(int) *plan.Graph { return j.best().Graph }
	planner.Prices = r.Prices()
	j.offer(planner.Blend(ctx, r.Guide, j.best()))
}

// fixer drops the edges that no plan better than the best can take. If that shrinks or
// splits a part enough, what is left takes its place.
type fixer struct{}

func (fixer) share(p *part) float64 {
	// A young tree drops edges by itself, and often ends before a new one would have begun; but not one of slow nodes.
	if p.ranking == nil || p.relaxation != nil && p.proving > 0 && p.proving < headStart*int64(p.edges) && p.edges <= largestMILP {
		return 0
	}
	room := p.cost() - p.ranking.floor
	if p.nests && room > p.ranking.median {
		return 0 // it does not split, and the others keep to edges of low reduced cost as it is
	}
	return when(p.fixedGap == 0 && (p.graph == nil || room < 2*p.gap()) || room < worthFixing*p.fixedGap, 1)
}

func (fixer) run(ctx context.Context, j *job) error {
	for p := j.part; ; {
		best, ranking := p.best, p.ranking
		space, err := ranking.within(ctx, best, j.tieRoom)
		if err != nil {
			return err
		}
		parts, err := split(space, best)
		if err != nil {
			return err
		}
		j.post(func() {
			p.fixedGap = best.Objective - ranking.floor
			if p.worthReplacing(parts) {
				p.successors = parts
				j.bequeath(parts, best)
			}
		})
		if err := work.Pause(ctx, ticksToRestrict*p.edges+ticksToCheck*len(best.Runs)); err != nil {
			return err
		}
	}
}

// worthReplacing reports whether starting afresh on smaller parts gains more than it loses.
func (p *part) worthReplacing(parts []*part) bool {
	left := float64(parts[0].edges) / float64(p.edges)
	if invested := float64(p.proving) / float64(p.spent-p.proving); invested > cheapToLose {
		return left*invested <= worthAnother*cheapToLose
	}
	if p.relaxation != nil && p.gapAbove(narrowGap) && len(parts) == 1 {
		return left <= worthRebranching
	}
	return len(parts) > 1 || left <= worthAnother || p.cost()-p.ranking.floor < worthCooling*p.relaxedGap && !p.branched
}

// bequeath gives the parts that were split from the job's what holds of them.
func (j *job) bequeath(parts []*part, whole *check.Plan) {
	p, values := j.part, make(map[int32]float64, len(j.part.space.Queries))
	for i, reduced := range p.ranking.reduced {
		values[p.space.Queries[i].ID] = reduced.Value
	}
	for _, child := range parts {
		sum := 0.0
		for _, q := range child.space.Queries {
			sum += values[q.ID]
		}
		// The others cost at most what they do now, so this one has at most the whole gap.
		child.bound = max(child.bound, sum, child.cost()-(whole.Objective-p.bound))
		if child.space.Checker == p.space.Checker {
			child.prices = slices.Clone(p.prices)
		}
		child.branched = p.branched && len(parts) == 1
		child.coasts = float64(child.edges) > worthAnother*float64(p.edges) && child.edges <= modestMILP && p.gap() >= worthCooling*p.relaxedGap
	}
}
