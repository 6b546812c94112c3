// Package route finds good plans quickly, and proves nothing.
//
// A Planner holds a route for each query, and moves one query at a time to its
// cheapest route given the others, by dynamic programming on the edge costs.
// Every plan that it hands out has been checked.
package route

import (
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/edgecost"
	"github.com/coplan/coplan/search/internal/pricing"
)

// step is an edge out of a port. A query's steps are its route.
type step struct{ port, edge int32 }

// Planner is a plan under construction. It is not safe for concurrent use.
type Planner struct {
	*edgecost.Table
	// Rescue, if set, returns a plan that serves a query for which no route is
	// found, or nil.
	Rescue func(query int) *plan.Graph
	// Prices weigh the meters while routing: 1 for the objective, and for each
	// limit its Lagrange multiplier.
	Prices []float64
	// Priced lists the runs that a move may give a whole new set of readers.
	Priced []*pricing.Run

	// routes is by query; an empty one is not planned.
	routes [][]step
	// slots numbers, by query and vertex, the slot of a port or a stateless run,
	// and the candidate of a shareable one; it is -1 where no other reader matters.
	slots [][]int32
	// chosen is the candidate of each slot that has readers; minimum is that of a shareable run.
	chosen, readers, minimum []int32

	// holdings and paid are by resource, and use by meter.
	holdings  [][]holding
	paid, use []float64
	// scans are the shared ones; scanEdges is by query.
	scans     []*sharedScan
	scanEdges [][]scanEdge
	// places is by query.
	places [][]*place
	// short is the runs' shortfall of readers, and shortPrice what routing makes of each.
	short      int
	shortPrice float64
	// opening is a candidate that is to gather readers however few it has, or -1.
	opening int32
	rows
	// reaching has, by switch, the queries that could turn it on.
	reaching [][]int
	// banned holds, by query, the candidates that repair has ruled out.
	banned []map[int32]bool
	// The effort is in edges priced.
	work.Counter

	// loaded is the plan that Blend last got, with its routes and their edge cost.
	loaded       *check.Plan
	loadedRoutes [][]step
	loadedCost   float64

	// price is by edge, and value and seen by vertex, of the query in hand.
	price, value []float64
	seen         []bool
	// cyclic is by query, for those whose graphs have cycles.
	cyclic map[int]*digraph.AndOr
}

// goOn counts the work so far, and reports whether to do more.
func (p *Planner) goOn(ctx context.Context) bool { return p.Charge(ctx, ticksPerEdge) }

// New returns a planner with no routes.
func New(t *edgecost.Table) *Planner {
	p := &Planner{
		Table:    t,
		opening:  -1,
		Prices:   make([]float64, len(t.Most)),
		routes:   make([][]step, len(t.Queries)),
		slots:    make([][]int32, len(t.Queries)),
		banned:   make([]map[int32]bool, len(t.Queries)),
		holdings: make([][]holding, t.Resources),
		paid:     make([]float64, t.Resources),
		use:      make([]float64, len(t.Most)),
		rows:     rows{through: make([]int32, len(t.Switches)), penalty: make([]float64, len(t.Most))},
		cyclic:   map[int]*digraph.AndOr{},
	}
	p.Prices[edgecost.Objective] = 1
	ids := map[plan.Slot]int32{}
	vertices, edges := 0, 0
	for i, q := range t.Queries {
		vertices = max(vertices, len(q.Vertices))
		edges = max(edges, len(q.To))
		p.slots[i] = p.numberSlots(q, ids)
		p.Effort += vertexEffort * len(q.Vertices)
	}
	p.findScans()
	p.findPlaces()
	p.findReaching()
	p.countBroken()
	p.chosen = make([]int32, len(ids))
	p.readers = make([]int32, len(ids))
	p.price = make([]float64, edges)
	p.value = make([]float64, vertices)
	p.seen = make([]bool, vertices)
	return p
}

func (p *Planner) numberSlots(q *contexts.Query, ids map[plan.Slot]int32) []int32 {
	slots := make([]int32, len(q.Vertices))
	for v, vertex := range q.Vertices {
		var at plan.Slot
		switch {
		case vertex.Port && (vertex.Context.Kind() != plan.InQuery || !q.Tree()):
			at = p.Slot(vertex)
		case vertex.Shareable() || vertex.IsRun() && vertex.Context.Kind() == plan.InRefresh:
			at = vertex.Context.Fills(p.Index, vertex.ID)
		default:
			slots[v] = -1
			continue
		}
		id, ok := ids[at]
		if !ok {
			id = int32(len(ids))
			ids[at] = id
			p.minimum = append(p.minimum, 0)
		}
		if vertex.Shareable() {
			p.minimum[id] = int32(min(p.Index.Candidates[vertex.ID].Readers.MinimumQueries, math.MaxInt32))
		}
		slots[v] = id
	}
	return slots
}

// take adds a step to a query's route. first says that the route has not been
// through its run before.
func (p *Planner) take(i int, s step, first bool) {
	p.routes[i] = append(p.routes[i], s)
	p.count(i, s, first, 1)
	p.countScan(i, s.edge, true)
	p.use[edgecost.Objective] += p.Costs[i].Own[s.edge]
	for _, item := range p.Costs[i].Items(s.edge) {
		p.hold(item)
	}
}

// count adds a step to the readers of its slots, or takes it off them.
func (p *Planner) count(i int, s step, first bool, change int32) {
	p.Effort += stepEffort
	run := p.Queries[i].To[s.edge]
	candidate := p.Queries[i].Vertices[run].ID
	if slot := p.slots[i][s.port]; slot >= 0 {
		p.chosen[slot] = candidate
		p.readers[slot] += change
	}
	if !first {
		return
	}
	p.countPlace(i, run, change)
	if len(p.Switches) > 0 {
		p.countSwitch(candidate, change)
	}
	if slot := p.slots[i][run]; slot >= 0 {
		p.short -= p.shortfall(slot, p.readers[slot])
		p.chosen[slot] = candidate
		p.readers[slot] += change
		p.short += p.shortfall(slot, p.readers[slot])
	}
}

// eachStep tells visit whether each step is the route's first through its run.
func (p *Planner) eachStep(i int, route []step, visit func(s step, first bool)) {
	to := p.Queries[i].To
	for _, s := range route {
		p.seen[to[s.edge]] = false
	}
	for _, s := range route {
		visit(s, !p.seen[to[s.edge]])
		p.seen[to[s.edge]] = true
	}
}

// remove takes a query's route out, and returns it.
func (p *Planner) remove(i int) []step {
	route := p.routes[i]
	p.routes[i] = nil
	p.eachStep(i, route, func(s step, first bool) {
		p.count(i, s, first, -1)
		p.countScan(i, s.edge, false)
		p.use[edgecost.Objective] -= p.Costs[i].Own[s.edge]
		for _, item := range p.Costs[i].Items(s.edge) {
			p.release(item)
		}
	})
	return route
}

// removeAll takes some queries' routes out, and returns them. A removal can take as long as its
// scans have readers, so for many it is quicker to put the others back.
func (p *Planner) removeAll(queries []int) [][]step {
	const many, share = 200, 8
	old := make([][]step, len(queries))
	if len(queries) < many || len(queries) < len(p.routes)/share {
		for k, i := range queries {
			old[k] = p.remove(i)
		}
		return old
	}
	kept, banned := slices.Clone(p.routes), slices.Clone(p.banned)
	for k, i := range queries {
		old[k], kept[i] = kept[i], nil
	}
	p.loadRoutes(kept)
	p.banned = banned
	return old
}

func (p *Planner) restore(i int, route []step) {
	p.routes[i] = slices.Grow(p.routes[i], len(route))
	p.eachStep(i, route, func(s step, first bool) { p.take(i, s, first) })
}

// clear takes every route out and lifts every ban.
func (p *Planner) clear() {
	p.Effort += len(p.holdings) / 8
	for r := range p.holdings {
		p.holdings[r] = p.holdings[r][:0]
	}
	for _, s := range p.scans {
		s.reset(nil)
	}
	for _, s := range slices.Concat(p.places...) {
		s.blocked = 0
	}
	clear(p.readers)
	clear(p.paid)
	clear(p.use)
	clear(p.routes)
	clear(p.banned)
	clear(p.through)
	p.countBroken()
	p.short = 0
}

// load makes a plan the planner's own, and reports whether the space has all of it.
func (p *Planner) load(g *plan.Graph) bool {
	p.clear()
	for i := range p.Queries {
		if !p.adopt(i, g) {
			return false
		}
	}
	return true
}

func (p *Planner) loadRoutes(routes [][]step) {
	p.clear()
	for i, route := range routes {
		p.restore(i, route)
	}
}

func (p *Planner) runOf(i int, s step) contexts.Vertex {
	return p.Queries[i].Vertices[p.Queries[i].To[s.edge]]
}

// adopt gives a query the route that a plan has for it, if the space has all of that.
func (p *Planner) adopt(i int, g *plan.Graph) bool {
	if g == nil {
		return false
	}
	var route []step
	whole := p.Follow(&p.Queries[i].Graph, g, func(port, e int32) { route = append(route, step{port, e}) })
	if whole {
		p.restore(i, route)
	}
	return whole
}

// evaluate checks and costs the routes of some queries. It is nil if they are not well formed.
func (p *Planner) evaluate(checker *check.Checker, queries ...int) *check.Plan {
	steps := 0
	for _, i := range queries {
		steps += len(p.routes[i])
	}
	picked := make(plan.Choices, steps)
	ids := make([]int32, len(queries))
	for k, i := range queries {
		q := p.Queries[i]
		for _, s := range p.routes[i] {
			picked[p.Slot(q.Vertices[s.port])] = q.Vertices[q.To[s.edge]].ID
		}
		p.Effort += checkEffort * len(p.routes[i])
		ids[k] = q.ID
	}
	evaluated, err := checker.Plan(ids, picked.Choose)
	if err != nil {
		return nil
	}
	return evaluated
}

func (p *Planner) everyone() []int {
	all := make([]int, len(p.Queries))
	for i := range all {
		all[i] = i
	}
	return all
}

// priced is the routes' objective, plus their use of each limit at its price.
func (p *Planner) priced() (total float64) {
	for meter, use := range p.use[:p.FirstRow()] {
		total += p.Prices[meter] * use
	}
	return total
}

// EdgeCost is the objective of a plan in the space by the edge costs, and the surplus of its
// shared scans. Together they are at most its true one.
func (p *Planner) EdgeCost(g *plan.Graph) (edges, surplus float64) {
	p.load(g)
	for _, s := range p.scans {
		surplus += s.perMS[edgecost.Objective] * s.surplus()
	}
	return p.use[edgecost.Objective] - surplus, surplus
}
