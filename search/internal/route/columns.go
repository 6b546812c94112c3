package route

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/search/internal/pricing"
)

// Reassigner improves plans by iterated local search. A move gives one run a whole new set of
// readers: the column of most profit, when each reader offers what the run would save it.
type Reassigner struct {
	*Planner
	random *rand.Rand
}

// NewReassigner returns a reassigner for p.Priced. Nothing else may use the planner after that.
func (p *Planner) NewReassigner(random *rand.Rand) *Reassigner {
	return &Reassigner{p, random}
}

// Run goes on from a plan for a fixed effort, and returns a plan that may be better, or nil.
func (c *Reassigner) Run(ctx context.Context, best *check.Plan) *check.Plan {
	if !c.load(best.Graph) {
		return nil
	}
	c.shortPrice = c.priced()
	c.respond(ctx)
	for end := c.Effort + reassignEffort; c.Effort < end && c.goOn(ctx); {
		before, routes := c.objective(), slices.Clone(c.routes)
		c.kick(ctx, c.Priced[c.random.IntN(len(c.Priced))])
		c.respond(ctx)
		if c.objective() > before {
			c.loadRoutes(routes)
		}
	}
	return c.better(ctx, best)
}

// kick is the perturbation: it forces a random reader onto a run, and half of the time scales down the offers of
// its present readers.
func (c *Reassigner) kick(ctx context.Context, run *pricing.Run) {
	offers := c.offers(ctx, run)
	if c.random.IntN(2) == 0 {
		for k, reader := range run.Readers {
			if c.reads(reader) {
				offers[k] *= c.random.Float64()
			}
		}
	}
	offers[c.random.IntN(len(offers))] = c.priced()
	c.reassign(run, offers, c.priced())
}

// respond reassigns each priced run in turn, while that helps, and reports whether it did.
func (p *Planner) respond(ctx context.Context) (moved bool) {
	for range maxPasses {
		saved := 0.0
		for k := 0; k < len(p.Priced) && p.goOn(ctx); k++ {
			saved += p.reassign(p.Priced[k], p.offers(ctx, p.Priced[k]), 0)
		}
		if saved == 0 {
			break
		}
		moved = true
	}
	return moved
}

func (p *Planner) reads(reader pricing.Reader) bool {
	return slices.ContainsFunc(p.routes[reader.Query], func(s step) bool {
		return slices.ContainsFunc(reader.Edges, func(e int32) bool { return p.Queries[reader.Query].Flow.Edge(e) == s.edge })
	})
}

// offers is, by reader, what its query would save if the run were free, against doing without it.
func (p *Planner) offers(ctx context.Context, run *pricing.Run) []float64 {
	offers := make([]float64, len(run.Readers))
	for k, reader := range run.Readers {
		if !p.goOn(ctx) {
			break
		}
		r := router{Planner: p, i: reader.Query, q: p.Queries[reader.Query]}
		route := p.remove(r.i)
		r.priceEdges()
		reward := r.prohibitive()
		p.setPrices(run, r.i, r.price, math.Inf(1))
		without := min(r.sweep(), reward)
		for _, e := range reader.Edges {
			r.price[r.q.Flow.Edge(e)] = p.retention(r.i, r.q.Flow.Edge(e)) - reward
		}
		offers[k] = without - (r.sweep() + reward)
		p.restore(r.i, route)
	}
	return offers
}

// retention is what an edge would add to the cost of its source, which is no run's.
func (p *Planner) retention(i int, e int32) (price float64) {
	for _, item := range p.Costs[i].Items(e) {
		if p.Retained[item.Resource] {
			price += p.Prices[item.Meter] * max(0, item.Amount-p.paid[item.Resource])
		}
	}
	return price
}

// setPrices sets those of a query's edges into a run.
func (p *Planner) setPrices(run *pricing.Run, i int, prices []float64, price float64) {
	q := p.Queries[i]
	for e, to := range q.To {
		if q.Vertices[to] == run.Vertex {
			prices[e] = price
		}
	}
}

// reassign gives a run the readers whose offers pay it best, and returns what that saves.
func (p *Planner) reassign(run *pricing.Run, offers []float64, tolerance float64) float64 {
	column := run.Best(offers, 0, pricing.Nowhere)
	p.Effort += column.Ticks / ticksPerEdge
	m := move{merit: p.objective, keep: true, tolerance: tolerance}
	joins := map[int][]int32{}
	changed := false
	for k, reader := range run.Readers {
		_, member := slices.BinarySearch(column.Readers, int32(k))
		member = member && (offers[k] > 0 || run.Signed)
		if member {
			joins[reader.Query] = append(joins[reader.Query], reader.Edges...)
		}
		if reads := p.reads(reader); member != reads {
			changed = true
			m.queries = append(m.queries, reader.Query)
		}
	}
	if !changed {
		return 0
	}
	m.queries = slices.Compact(m.queries)
	reward := 4 * p.priced()
	m.guide = func(i int, prices []float64) {
		p.setPrices(run, i, prices, math.Inf(1))
		for _, e := range joins[i] {
			prices[p.Queries[i].Flow.Edge(e)] = -reward
		}
	}
	return p.try(m)
}
