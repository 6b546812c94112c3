package route

import (
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/edgecost"
)

// merit says how good the routes are: less is better, and +Inf will not do.
type merit func() float64

// objective is the merit of routes that must stay within the limits.
func (p *Planner) objective() float64 {
	if p.over(p.Most) {
		return math.Inf(1)
	}
	return p.use[edgecost.Objective]
}

// Improve moves one query at a time to its best route given the others, and
// returns the better of the result and the plan.
func (p *Planner) Improve(ctx context.Context, best *check.Plan) *check.Plan {
	if best == nil || !p.load(best.Graph) || !p.settle(ctx) {
		return best
	}
	return p.better(ctx, best)
}

// settle moves single queries while that helps and the limits hold, and reports whether it did.
func (p *Planner) settle(ctx context.Context) bool {
	defer func(before float64) { p.shortPrice = before }(p.shortPrice)
	p.shortPrice = p.priced()
	moved := p.descend(ctx, p.objective)
	moved = p.respond(ctx) || moved
	// What is left of a limit is free, so cheaper routes may fit that its price hides.
	prices := slices.Clone(p.Prices)
	for round := 0; round < maxPasses && slices.ContainsFunc(prices[1:], func(price float64) bool { return price > 0 }); round++ {
		for meter := 1; meter < len(prices); meter++ {
			p.Prices[meter] /= 3
		}
		moved = p.descend(ctx, p.objective) || moved
	}
	p.Prices = prices
	return moved
}

// descend moves single queries while that helps, and reports whether it did.
func (p *Planner) descend(ctx context.Context, merit merit) (moved bool) {
	for range maxPasses {
		saved := 0.0
		for i := 0; i < len(p.Queries) && p.goOn(ctx); i++ {
			saved += p.try(move{queries: []int{i}, merit: merit, keep: true})
		}
		if saved == 0 {
			break
		}
		moved = true
	}
	return moved
}

// better returns the better of the routes and a plan.
func (p *Planner) better(ctx context.Context, best *check.Plan) *check.Plan {
	if found := p.finish(ctx, nil); found.Better(best) {
		return found
	}
	return best
}

// move routes some queries again.
type move struct {
	queries []int
	// They take their routes from routes, which is by query; or if that is nil, find them under guide.
	routes [][]step
	guide  Guide
	merit  merit
	// keep lets the new routes stay, if they save something or cost less than tolerance more.
	keep      bool
	tolerance float64
	// mayBreak leaves the shortfall of readers, and the constraints, to merit.
	mayBreak bool
}

// try returns what a move saves, or 0.
func (p *Planner) try(m move) (saving float64) {
	before, short, broken := m.merit(), p.short, p.broken
	use := slices.Clone(p.use)
	old := p.removeAll(m.queries)
	placed := true
	for _, i := range m.queries {
		if m.routes != nil {
			p.restore(i, m.routes[i])
		} else {
			placed = placed && p.insert(i, m.guide)
		}
	}
	after := m.merit()
	if placed && !m.mayBreak && p.broken > broken {
		p.raisePenalties(2) // so that the next route avoids this
	} else if placed && (p.short <= short || m.mayBreak) && after < before*(1-leastGain)+m.tolerance {
		saving = max(0, before-after)
		if m.keep {
			return saving
		}
	}
	p.removeAll(m.queries)
	for k, i := range m.queries {
		p.restore(i, old[k])
	}
	copy(p.use, use) // no drift from rounding
	p.broken = broken
	return saving
}

// offer is a shareable candidate and some queries that could use it, or do.
type offer struct {
	candidate int32
	queries   []int
	saving    float64
}

// offers collects queries by shareable candidate, in the order that they come.
type offers struct {
	list     []offer
	position map[int32]int
}

func (o *offers) add(candidate int32, i int) {
	k, ok := o.position[candidate]
	if !ok {
		k = len(o.list)
		o.position[candidate] = k
		o.list = append(o.list, offer{candidate: candidate})
	}
	if known := o.list[k].queries; len(known) == 0 || known[len(known)-1] != i {
		o.list[k].queries = append(o.list[k].queries, i)
	}
}

// possible lists each shareable candidate with the queries that could use it.
func (p *Planner) possible() []offer {
	all := offers{position: map[int32]int{}}
	for i, q := range p.Queries {
		for _, v := range q.Vertices {
			if v.Shareable() {
				all.add(v.ID, i)
			}
		}
	}
	return all.list
}

// inUse lists each shareable candidate of the routes with the queries that use it.
func (p *Planner) inUse() []offer {
	all := offers{position: map[int32]int{}}
	for i, q := range p.Queries {
		for _, s := range p.routes[i] {
			if v := q.Vertices[q.To[s.edge]]; v.Shareable() {
				all.add(v.ID, i)
			}
		}
	}
	return all.list
}

// discount is the Guide under which the contexts of some shareable candidates
// cost next to nothing, as if they were already paid for.
func (p *Planner) discount(open func(candidate int32) bool) Guide {
	return func(i int, prices []float64) {
		q := p.Queries[i]
		for e, to := range q.To {
			if k := q.Vertices[to].Context; k.Kind() == plan.InShared && open(k.Of()) {
				prices[e] *= paidFor
			}
		}
	}
}

// without is the Guide that keeps routes off a shareable candidate.
func (p *Planner) without(candidate int32) Guide {
	return func(i int, prices []float64) {
		q := p.Queries[i]
		for e, to := range q.To {
			if q.Vertices[to].Context == plan.SharedContext(candidate) {
				prices[e] = math.Inf(1)
			}
		}
	}
}
