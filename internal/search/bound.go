package search

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/search/lagrange"
	"github.com/coplan/coplan/internal/search/route"
	"github.com/coplan/coplan/plan"
)

const (
	// The temperature starts at firstHeat times a query's mean cost. After each run of
	// steps comes a guided plan.
	firstHeat            = 0.05
	stepsPerRun, maxRuns = 12, 40
	// The bound has stalled once a run gains, and the temperature could still
	// hide, less than stalled times the gap.
	stalled = 0.04
	// A part is bounded again if no more than worthAnother of its edges are left, or
	// worthCooling of its gap: it then cools further before it stalls.
	worthAnother, worthCooling = 0.8, 0.4
	// A limit's first price makes all of it cost between leastWorth and mostWorth of the plan.
	leastWorth, mostWorth = 0.01, 0.5
)

// tighten bounds a part, and cuts it down to what could be in a better plan.
func (s *search) tighten(ctx context.Context, p *part) (_ []*part, err error) {
	start, planner := time.Now(), p.planner
	defer s.stats.spent(&s.stats.Solve, start)
	p.planner = nil
	if planner != nil {
		p.prices = planner.Prices
	} else if planner, err = newPlanner(ctx, p.space); err != nil {
		return nil, err
	}
	// What the plan does for a query will always do, if routing finds nothing.
	planner.Rescue = func(int) *plan.Graph { return p.best.Graph }
	r, err := lagrange.New(ctx, planner.Table, lagrange.Options{Prices: p.firstPrices(), Threads: s.Threads, ByRate: p.nested()})
	if err != nil {
		return nil, err
	}
	steps, err := s.anneal(ctx, p, r, planner)
	p.prices = r.Prices()
	if len(p.space.Queries) > 1 {
		s.Logger.Debug("relax", "queries", len(p.space.Queries), "edges", p.space.Size(), "steps", steps,
			"cost", p.cost(), "gap", p.gap()/p.cost(), "took", time.Since(start))
	}
	if err != nil || p.closed() && !s.keepTies {
		return nil, err // and the stage stays, in case the allowance shrinks
	}
	if p.ranking, err = rank(ctx, r); err != nil {
		return nil, err
	}
	p.relaxedGap = p.gap()
	if !p.branched && !p.closed() && p.gap() >= worthBranching*p.cost() {
		p.stage = refining
		p.relaxation = r
		p.planner = planner
		return nil, nil
	}
	p.stage = polishing
	return s.fix(ctx, p)
}

// firstPrices has the objective's, and then a positive one for each limit.
func (p *part) firstPrices() []float64 {
	prices := []float64{1}
	for k, limit := range p.space.Checker.Limits {
		price := leastWorth * p.cost() / cmp.Or(limit.Amount, 1)
		if p.prices != nil {
			price = min(max(price, p.prices[k+1]), price*mostWorth/leastWorth)
		}
		prices = append(prices, price)
	}
	return prices
}

// anneal cools the relaxation until the part is closed or the bound stalls.
func (s *search) anneal(ctx context.Context, p *part, r *lagrange.Relaxation, planner *route.Planner) (steps int, err error) {
	temperature := firstHeat * p.cost() / float64(len(p.space.Queries))
	for range maxRuns {
		before := r.Bound()
		for range stepsPerRun {
			if err := r.Step(ctx, temperature); err != nil {
				return steps, err
			}
			if r.Bound() > p.cost()*(1+agreement) {
				return steps, fmt.Errorf("the relaxation's bound %g is above the cost %g of a legal plan", r.Bound(), p.cost())
			}
			steps++
			temperature = r.Cool(temperature)
			s.offer(p, nil, r.Bound())
			if p.closed() {
				return steps, nil
			}
			if r.Settled() {
				break
			}
		}
		// While the bound moves by much of the gap, a guided plan would soon be outdone.
		if r.Bound()-before < p.gap() || r.Settled() {
			s.guide(ctx, p, r, planner)
		}
		gap := p.cost() - r.Bound()
		if p.closed() || r.Settled() || max(r.Bound()-before, r.Hidden()) < stalled*gap {
			break
		}
	}
	return steps, ctx.Err()
}

// guide offers the plan that the multipliers lead to.
func (s *search) guide(ctx context.Context, p *part, r *lagrange.Relaxation, planner *route.Planner) {
	planner.Prices = r.Prices()
	s.offer(p, planner.Blend(ctx, r.Guide, p.best), 0)
}

// fix drops the edges that no plan better than the best can take. It returns
// the parts that are left, or nil if p stays whole.
func (s *search) fix(ctx context.Context, p *part) ([]*part, error) {
	room := p.cost()*(1+10*rounding) + s.tieRoom - p.ranking.floor
	space, err := p.space.Restrict(ctx, contexts.Cut{Drop: p.ranking.dearerThan(room), Keep: p.best.Graph, DropDominated: true, Threads: s.Threads})
	if err != nil {
		return nil, err
	}
	parts, err := split(space, p.best)
	if err != nil {
		return nil, err
	}
	s.Logger.Debug("fix", "edges", p.space.Size(), "left", space.Size(), "parts", len(parts))
	stale := func(left *contexts.Space) bool {
		return float64(left.Size()) > worthAnother*float64(p.space.Size()) && (p.branched || p.gap() >= worthCooling*p.relaxedGap)
	}
	if len(parts) == 1 && stale(space) {
		p.cut = space
		return nil, nil
	}
	values := make(map[int32]float64, len(p.ranking.reduced))
	for i, reduced := range p.ranking.reduced {
		values[p.space.Queries[i].ID] = reduced.Value
	}
	for _, child := range parts {
		child.stage = bounding
		if child.space.Size() <= modestMILP && stale(child.space) {
			child.stage = proving
		}
		switch {
		case !hasChoice(child.space):
			child.bound = child.cost()
		case len(parts) == 1:
			child.bound = p.bound
			child.prices = p.prices
			child.branched = p.branched
		default:
			for _, q := range child.space.Queries {
				child.bound += values[q.ID]
			}
		}
	}
	return parts, nil
}
