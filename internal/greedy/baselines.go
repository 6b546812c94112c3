package greedy

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/internal/dag"
)

// fullPrice is the Guide of a query that ignores what others have paid for.
func (p *Planner) fullPrice(i int, prices []float64) {
	for e := range prices {
		prices[e] = p.Prices[i].Own[e]
		for _, item := range p.Prices[i].Items(int32(e)) {
			r, own := item.Resource, 0.0
			// The query's own holdings, if any, are the last.
			for k := len(p.holders[r]) - 1; k >= 0 && p.holders[r][k].query == int32(i); k-- {
				own = max(own, p.holders[r][k].amount)
			}
			prices[e] += max(0, item.Amount-own)
		}
	}
}

// Alone gives each query the plan that is cheapest for it by itself. Where two
// pick the same shareable candidate it runs once, as the rules demand.
func (p *Planner) Alone(ctx context.Context) *Plan { return p.Construct(ctx, p.fullPrice) }

// Solo is the cost of the cheapest plan found for each query deployed by
// itself, or +Inf, by the query's position in the memo. No candidate that needs several queries is used.
func (p *Planner) Solo(ctx context.Context) map[int32]float64 {
	p.clear()
	costs := make(map[int32]float64, len(p.Queries))
	for i, q := range p.Queries {
		costs[q.ID] = math.Inf(1)
		guide := func(_ int, prices []float64) {
			for e, to := range q.To {
				if run := q.Vertices[to]; run.IsRun() && p.Memo.Cands[run.ID].Readers.MinimumQueries > 1 {
					prices[e] = math.Inf(1)
				}
			}
		}
		if ctx.Err() != nil || !p.insert(i, guide) {
			continue
		}
		if g, err := p.graph(i); err == nil {
			if verdict, err := p.Check(g); err == nil {
				costs[q.ID] = verdict.Total()
			}
		}
		p.remove(i)
	}
	return costs
}

// offer is a shareable candidate and the queries that could use it.
type offer struct {
	cand    int32
	queries []int
	saving  float64
}

func (p *Planner) offers() []offer {
	var offers []offer
	position := map[int32]int{}
	for i, q := range p.Queries {
		for _, v := range q.Vertices {
			if v.Port || v.Context != dag.InShared.Of(v.ID) {
				continue
			}
			k, ok := position[v.ID]
			if !ok {
				k, position[v.ID], offers = len(offers), len(offers), append(offers, offer{cand: v.ID})
			}
			offers[k].queries = append(offers[k].queries, i)
		}
	}
	return offers
}

// discount is the Guide under which the contexts of some shareable candidates
// cost next to nothing, as if they were already paid for.
func (p *Planner) discount(open func(cand int32) bool) Guide {
	return func(i int, prices []float64) {
		q := p.Queries[i]
		for e, to := range q.To {
			if k := q.Vertices[to].Context; k.Kind() == dag.InShared && open(k.ID()) {
				prices[e] *= 1e-3
			}
		}
	}
}

// Share improves a plan as Roy et al. do: it materializes the candidate that
// saves most, again and again, taking it that savings only shrink. It stops
// once it has priced effort times the space.
func (p *Planner) Share(ctx context.Context, plan *Plan, effort int) *Plan {
	if plan == nil || !p.load(plan) {
		return plan
	}
	limit := float64(p.effort) + float64(effort)*float64(p.Size())
	going := func() bool { return ctx.Err() == nil && float64(p.effort) < limit }
	trial := func(o *offer, keep bool) float64 {
		return p.try(o.queries, p.discount(func(cand int32) bool { return cand == o.cand }), keep)
	}
	var queue []offer
	for _, o := range p.offers() {
		if len(o.queries) > 1 && going() {
			if o.saving = trial(&o, false); o.saving > 0 {
				queue = append(queue, o)
			}
		}
	}
	bySaving := func(a, b offer) int { return cmp.Compare(a.saving, b.saving) }
	slices.SortStableFunc(queue, bySaving)
	for len(queue) > 0 && ctx.Err() == nil {
		o := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		if o.saving = trial(&o, false); o.saving <= 0 {
			continue
		}
		if k, _ := slices.BinarySearchFunc(queue, o, bySaving); k < len(queue) && queue[len(queue)-1].saving > o.saving {
			queue = slices.Insert(queue, k, o)
		} else {
			trial(&o, true)
		}
	}
	return p.best(context.WithoutCancel(ctx), plan)
}

const labellingRounds = 100

// Label improves a plan as BigSubs does. Each round flips shareable candidates
// on or off at random, by how much they would save, and then lets each query
// choose by itself with those that are on already paid for.
func (p *Planner) Label(ctx context.Context, best *Plan) *Plan {
	random, offers := rand.New(rand.NewPCG(1, 1)), p.offers()
	on := map[int32]bool{}
	for round := 0; round < labellingRounds && best != nil && ctx.Err() == nil; round++ {
		used := map[int32]int{}
		for _, n := range best.Nodes {
			used[n.Cand] = len(n.Queries)
		}
		// Fewer labels flip as the rounds go by.
		flips := 2 * float64(len(p.Queries)) / float64(len(offers)+1) / float64(1+round/4)
		for _, o := range offers {
			if n := used[o.cand]; n > 0 {
				on[o.cand] = random.Float64() > min(0.5, 4*flips)/float64(n)
			} else {
				on[o.cand] = random.Float64() < flips*(1-1/float64(len(o.queries)))
			}
		}
		paid := p.discount(func(cand int32) bool { return on[cand] })
		guide := func(i int, prices []float64) {
			p.fullPrice(i, prices)
			paid(i, prices)
		}
		// Labels stay only where the queries that they draw save by them.
		if !p.load(best) {
			break
		}
		for _, o := range offers {
			if on[o.cand] != (used[o.cand] > 0) && ctx.Err() == nil {
				p.try(o.queries, guide, true)
			}
		}
		best = p.best(ctx, best)
	}
	return best
}
