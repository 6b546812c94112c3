package route

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/check"
)

// fullPrice is the Guide of a query that ignores what others have paid for.
func (p *Planner) fullPrice(i int, prices []float64) {
	own := map[int32]float64{} // what its route so far has paid
	for _, s := range p.routes[i] {
		for _, item := range p.Costs[i].Items(s.edge) {
			own[item.Resource] = max(own[item.Resource], item.Amount)
		}
	}
	for e := range prices {
		prices[e] = p.Costs[i].Own[e]
		for _, item := range p.Costs[i].Items(int32(e)) {
			prices[e] += p.Prices[item.Meter] * max(0, item.Amount-own[item.Resource])
		}
	}
}

// Alone gives each query the plan that is cheapest for it by itself. Where two
// pick the same shareable candidate it runs once, as the rules demand.
func (p *Planner) Alone(ctx context.Context) *check.Plan { return p.Construct(ctx, p.fullPrice) }

// Solo is the cost of the cheapest plan found for each query deployed by itself,
// with no limits or constraints, or +Inf. It is by the query's position in the memo, and comes
// before any limit has a price.
func (p *Planner) Solo(ctx context.Context) map[int32]float64 {
	p.clear()
	checker := p.Checker.With(nil, nil)
	unshared := func(i int, prices []float64) {
		q := p.Queries[i]
		for e, to := range q.To {
			if run := q.Vertices[to]; run.Shareable() && p.Index.Candidates[run.ID].Readers.MinimumQueries > 1 {
				prices[e] = math.Inf(1)
			}
		}
	}
	costs := make(map[int32]float64, len(p.Queries))
	for i, q := range p.Queries {
		costs[q.ID] = math.Inf(1)
		if !p.goOn(ctx) || !p.insert(i, unshared) {
			continue
		}
		if solo := p.evaluate(checker, i); solo.Better(nil) {
			costs[q.ID] = solo.Bill.Total()
		}
		p.remove(i)
	}
	return costs
}

// Share improves a plan as Roy et al. do: it materializes the candidate that
// saves most, again and again, taking it that savings only shrink. It stops
// looking for candidates once it has priced effort times the space.
func (p *Planner) Share(ctx context.Context, best *check.Plan, effort int) *check.Plan {
	if best == nil || !p.load(best.Graph) {
		return best
	}
	limit := float64(p.Effort) + float64(effort)*float64(p.Size())
	open := func(o offer, keep bool) float64 {
		guide := p.discount(func(candidate int32) bool { return candidate == o.candidate })
		return p.try(move{queries: o.queries, guide: guide, merit: p.objective, keep: keep})
	}
	var queue []offer
	for _, o := range p.possible() {
		if len(o.queries) < 2 || !p.goOn(ctx) || float64(p.Effort) >= limit {
			continue
		}
		o.saving = open(o, false)
		if o.saving > 0 {
			queue = append(queue, o)
		}
	}
	bySaving := func(a, b offer) int { return cmp.Compare(a.saving, b.saving) }
	slices.SortStableFunc(queue, bySaving)
	for len(queue) > 0 && p.goOn(ctx) {
		o := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		o.saving = open(o, false)
		switch {
		case o.saving <= 0:
		case len(queue) > 0 && queue[len(queue)-1].saving > o.saving:
			k, _ := slices.BinarySearchFunc(queue, o, bySaving)
			queue = slices.Insert(queue, k, o)
		default:
			open(o, true)
		}
	}
	return p.better(context.WithoutCancel(ctx), best)
}

// Label improves a plan as BigSubs does. Each round flips shareable candidates
// on or off at random, by how much they would save, and then lets each query
// choose by itself with those that are on already paid for.
func (p *Planner) Label(ctx context.Context, best *check.Plan, seed uint64) *check.Plan {
	random := rand.New(rand.NewPCG(seed+1, 1))
	possible, on := p.possible(), map[int32]bool{}
	paid := p.discount(func(candidate int32) bool { return on[candidate] })
	guide := func(i int, prices []float64) {
		p.fullPrice(i, prices)
		paid(i, prices)
	}
	for round := 0; round < labellingRounds && best != nil && p.goOn(ctx) && p.load(best.Graph); round++ {
		users := map[int32]int{}
		for _, run := range best.Runs {
			users[run.Candidate] = len(run.Queries)
		}
		// Fewer labels flip as the rounds go by.
		flips := 2 * float64(len(p.Queries)) / float64(len(possible)+1) / float64(1+round/4)
		for _, o := range possible {
			if n := users[o.candidate]; n > 0 {
				on[o.candidate] = random.Float64() > min(0.5, 4*flips)/float64(n)
			} else {
				on[o.candidate] = random.Float64() < flips*(1-1/float64(len(o.queries)))
			}
		}
		// Labels stay only where the queries that they draw save by them.
		for _, o := range possible {
			if on[o.candidate] != (users[o.candidate] > 0) && p.goOn(ctx) {
				p.try(move{queries: o.queries, guide: guide, merit: p.objective, keep: true})
			}
		}
		best = p.better(ctx, best)
	}
	return best
}
