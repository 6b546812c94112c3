// Package greedy finds good plans quickly, and proves nothing.
//
// A Planner holds a route for each query, and moves one query at a time to its
// cheapest route given the others, by dynamic programming on the tariff. Every
// plan that it hands out has been judged.
package greedy

import (
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/tariff"
)

// Plan is a legal, linked plan for a space's queries, with its exact cost.
type Plan struct {
	*dag.Graph
	Cost float64
}

// Better reports whether p is a plan, and cheaper than other if that is one.
func (p *Plan) Better(other *Plan) bool { return p != nil && (other == nil || p.Cost < other.Cost) }

// step is an edge out of a port.
type step struct{ port, edge int32 }

type holder struct {
	query  int32
	amount float64
}

// Planner is a plan under construction. It is not safe for concurrent use.
type Planner struct {
	*tariff.Tariff
	// Rescue, if set, returns a plan that serves a query for which no route is
	// found, or nil.
	Rescue func(query int) dag.Choice

	// routes is by query; an empty one is not planned.
	routes [][]step
	// slots numbers, by query and vertex, the slot of a port or a stateless run,
	// and the candidate of a shareable one; it is -1 where no other reader matters.
	slots [][]int32
	// chosen is the candidate of each slot that has readers.
	chosen, readers []int32

	holders [][]holder
	paid    []float64
	// total is the tariff's cost of the routes; short counts the runs that are
	// below their minimum_queries.
	total float64
	short int
	// required counts the routes through the candidate that the plan must run.
	required int
	// banned holds, by query, the candidates that repair has ruled out.
	banned []map[int32]bool
	// effort counts the edges priced, as a clock that is the same on every run.
	effort int

	price, value []float64
	seen         []bool
}

// New returns a planner with no routes.
func New(t *tariff.Tariff) *Planner {
	n := len(t.Queries)
	p := &Planner{
		Tariff: t, routes: make([][]step, n), slots: make([][]int32, n), banned: make([]map[int32]bool, n),
		holders: make([][]holder, t.Resources), paid: make([]float64, t.Resources),
	}
	ids, vertices, edges := map[dag.Slot]int32{}, 0, 0
	for i, q := range t.Queries {
		vertices, edges = max(vertices, len(q.Vertices)), max(edges, len(q.To))
		p.slots[i] = make([]int32, len(q.Vertices))
		for v, vertex := range q.Vertices {
			at, ok := p.slotOf(q, vertex)
			if p.slots[i][v] = -1; !ok {
				continue
			}
			if p.slots[i][v], ok = ids[at]; !ok {
				p.slots[i][v], ids[at] = int32(len(ids)), int32(len(ids))
			}
		}
	}
	p.chosen, p.readers = make([]int32, len(ids)), make([]int32, len(ids))
	p.price, p.value, p.seen = make([]float64, edges), make([]float64, vertices), make([]bool, vertices)
	return p
}

func (p *Planner) slotOf(q *contexts.Query, v contexts.Vertex) (dag.Slot, bool) {
	switch {
	case v.Port:
		return p.Slot(v), v.Context.Kind() != dag.InQuery || !q.Tree()
	case v.IsRun() && (v.Context.Kind() == dag.InPipeline || v.Context == dag.InShared.Of(v.ID)):
		return dag.Slot{Context: v.Context, Group: p.Memo.Cands[v.ID].Group}, true
	}
	return dag.Slot{}, false
}

// take adds a step to a query's route. first says that the route has not been
// through its run before.
func (p *Planner) take(i int, s step, first bool) {
	p.routes[i] = append(p.routes[i], s)
	p.count(i, s, first, 1)
	p.total += p.Prices[i].Own[s.edge]
	for _, item := range p.Prices[i].Items(s.edge) {
		r := item.Resource
		p.holders[r] = append(p.holders[r], holder{int32(i), item.Amount})
		if item.Amount > p.paid[r] {
			p.total, p.paid[r] = p.total+item.Amount-p.paid[r], item.Amount
		}
	}
}

// count adds a step to the readers of its slots, or takes it off them.
func (p *Planner) count(i int, s step, first bool, change int32) {
	q := p.Queries[i]
	run := q.To[s.edge]
	cand := q.Vertices[run].ID
	if cand == p.Require && first {
		p.required += int(change)
	}
	if slot := p.slots[i][s.port]; slot >= 0 {
		p.chosen[slot], p.readers[slot] = cand, p.readers[slot]+change
	}
	if slot := p.slots[i][run]; slot >= 0 && first {
		minimum := p.Memo.Cands[cand].Readers.MinimumQueries
		short := func() int {
			if n := int(p.readers[slot]); n > 0 && n < minimum {
				return 1
			}
			return 0
		}
		p.short -= short()
		p.chosen[slot], p.readers[slot] = cand, p.readers[slot]+change
		p.short += short()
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
		p.total -= p.Prices[i].Own[s.edge]
		for _, item := range p.Prices[i].Items(s.edge) {
			r, most := item.Resource, 0.0
			p.holders[r] = slices.DeleteFunc(p.holders[r], func(h holder) bool { return h.query == int32(i) })
			for _, h := range p.holders[r] {
				most = max(most, h.amount)
			}
			p.total, p.paid[r] = p.total+most-p.paid[r], most
		}
	})
	return route
}

func (p *Planner) restore(i int, route []step) {
	p.eachStep(i, route, func(s step, first bool) { p.take(i, s, first) })
}

// clear takes every route out and lifts every ban.
func (p *Planner) clear() {
	clear(p.readers)
	for r := range p.holders {
		p.holders[r] = p.holders[r][:0]
	}
	clear(p.paid)
	clear(p.routes)
	clear(p.banned)
	p.total, p.short, p.required = 0, 0, 0
}

// load makes a plan the planner's own, and reports whether the space has all of it.
func (p *Planner) load(plan *Plan) bool {
	p.clear()
	choice := plan.Choice()
	for i := range p.Queries {
		if !p.adopt(i, choice) {
			return false
		}
	}
	return true
}

// adopt gives a query the route that a plan has for it, if the space has all of that.
func (p *Planner) adopt(i int, plan dag.Choice) bool {
	var route []step
	whole := p.Follow(&p.Queries[i].Graph, plan, func(port, e int32) { route = append(route, step{port, e}) })
	if whole {
		p.restore(i, route)
	}
	return whole
}

// graph returns the routes of some queries as an unlinked graph.
func (p *Planner) graph(queries ...int) (*dag.Graph, error) {
	choice, ids := make(dag.Choice, 8*len(queries)), make([]int32, len(queries))
	for k, i := range queries {
		q := p.Queries[i]
		for _, s := range p.routes[i] {
			choice[p.Slot(q.Vertices[s.port])] = q.Vertices[q.To[s.edge]].ID
		}
		ids[k] = q.ID
	}
	return choice.Graph(p.Memo, ids)
}

func (p *Planner) everyone() []int {
	all := make([]int, len(p.Queries))
	for i := range all {
		all[i] = i
	}
	return all
}
