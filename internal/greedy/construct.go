package greedy

import (
	"context"
	"slices"

	"github.com/coplan/coplan/internal/dag"
)

const (
	maxRepairs = 32
	maxPasses  = 4
)

// Construct routes the queries one after another, and returns the legal plan
// that results, or nil.
func (p *Planner) Construct(ctx context.Context, guide Guide) *Plan {
	p.clear()
	if !p.place(ctx, p.everyone(), guide) {
		return nil
	}
	return p.finish(ctx, guide)
}

// place routes the waiting queries. One that the others' choices leave no way
// goes ahead of them.
func (p *Planner) place(ctx context.Context, waiting []int, guide Guide) bool {
	for evictions := 0; len(waiting) > 0; waiting = waiting[1:] {
		i := waiting[0]
		if ctx.Err() != nil {
			return false
		}
		if p.insert(i, guide) {
			continue
		}
		routes := make([][]step, len(p.routes))
		for j := range routes {
			routes[j] = p.remove(j)
		}
		if evictions++; evictions > 8+len(p.Queries) || !p.insert(i, guide) && (p.Rescue == nil || !p.adopt(i, p.Rescue(i))) {
			return false
		}
		for j, route := range routes {
			if slices.ContainsFunc(route, func(s step) bool { return !p.agrees(j, s) }) {
				waiting = append(waiting, j)
			} else {
				p.restore(j, route)
			}
		}
	}
	return true
}

// finish judges the routes. While they break a rule that routing does not see,
// it bans the candidate to blame and routes its queries again.
func (p *Planner) finish(ctx context.Context, guide Guide) *Plan {
	position := make(map[int32]int, len(p.Queries))
	for i, q := range p.Queries {
		position[q.ID] = i
	}
	for range maxRepairs {
		g, err := p.graph(p.everyone()...)
		if err != nil {
			return nil
		}
		verdict, err := p.Weigh(g)
		if err != nil {
			return nil
		}
		if len(verdict.Violations) == 0 {
			if p.Require >= 0 && p.required == 0 {
				return nil
			}
			return &Plan{g, verdict.Total()}
		}
		var moved []int
		for _, v := range verdict.Violations {
			n, queries := blame(g, v)
			for _, id := range queries {
				i := position[id]
				if p.remove(i) == nil {
					continue // one ban at a time: the others may no longer be needed
				}
				if p.banned[i] == nil {
					p.banned[i] = map[int32]bool{}
				}
				p.banned[i][g.Nodes[n].Cand], moved = true, append(moved, i)
			}
		}
		if len(moved) == 0 || !p.place(ctx, moved, guide) {
			return nil
		}
	}
	return nil
}

// blame returns a node, and the queries that should do without it.
func blame(g *dag.Graph, v dag.Violation) (int32, []int32) {
	if v.Query < 0 {
		return v.Node, g.Nodes[v.Node].Queries
	}
	if v.Node >= 0 {
		return v.Node, []int32{v.Query}
	}
	// The route was quick enough, so another query has widened one of its scans.
	for n, node := range g.Nodes {
		if g.Candidate(int32(n)).Scan != nil && len(node.Queries) > 1 && slices.Contains(node.Queries, v.Query) {
			owner := slices.IndexFunc(g.Nodes, func(m dag.Node) bool { return m.Cand == node.Context.ID() })
			return int32(owner), []int32{v.Query}
		}
	}
	return 0, nil
}

// Improve moves one query at a time to its best route given the others, and
// returns the better of the result and the plan.
func (p *Planner) Improve(ctx context.Context, plan *Plan) *Plan {
	if plan == nil || !p.load(plan) {
		return plan
	}
	moved := false
	for range maxPasses {
		before := p.total
		for i := 0; i < len(p.Queries) && ctx.Err() == nil; i++ {
			p.try([]int{i}, nil, true)
		}
		if !p.cheaper(before) {
			break
		}
		moved = true
	}
	if !moved {
		return plan
	}
	return p.best(ctx, plan)
}

// best returns the better of the routes and the plan.
func (p *Planner) best(ctx context.Context, plan *Plan) *Plan {
	if found := p.finish(ctx, nil); found.Better(plan) {
		return found
	}
	return plan
}

func (p *Planner) cheaper(before float64) bool { return p.total < before*(1-1e-11) }

// try routes some queries again, and returns what that saves. The new routes
// stay if they save something and keep is set.
func (p *Planner) try(queries []int, guide Guide, keep bool) (saving float64) {
	before, short, required := p.total, p.short, min(p.required, 1)
	old := make([][]step, len(queries))
	for k, i := range queries {
		old[k] = p.remove(i)
	}
	placed := !slices.ContainsFunc(queries, func(i int) bool { return !p.insert(i, guide) })
	if placed && p.short <= short && p.required >= required && p.cheaper(before) {
		if saving = before - p.total; keep {
			return saving
		}
	}
	for _, i := range queries {
		p.remove(i)
	}
	for k, i := range queries {
		p.restore(i, old[k])
	}
	p.total = before // no drift from rounding
	return saving
}

// Tally is the tariff's cost of a plan in the space, which is at most its true one.
func (p *Planner) Tally(plan *Plan) float64 {
	p.load(plan)
	return p.total
}
