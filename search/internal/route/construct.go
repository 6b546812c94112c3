package route

import (
	"context"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/plan"
)

// Construct routes the queries one after another, and returns the legal plan
// that results, or nil.
func (p *Planner) Construct(ctx context.Context, guide Guide) *check.Plan {
	p.clear()
	if !p.place(ctx, p.everyone(), guide) {
		return nil
	}
	return p.finish(ctx, guide)
}

// Resume is Construct from what still fits of some earlier choices.
func (p *Planner) Resume(ctx context.Context, choose plan.Chooser) *check.Plan {
	p.clear()
	var waiting []int
	for i, q := range p.Queries {
		g, err := plan.Build(p.Index, []int32{q.ID}, choose)
		if err != nil || !p.adopt(i, g) {
			waiting = append(waiting, i)
		}
	}
	if !p.place(ctx, waiting, nil) {
		return nil
	}
	return p.finish(ctx, nil)
}

// place routes the waiting queries. One that the others' choices leave no way
// goes ahead of them.
func (p *Planner) place(ctx context.Context, waiting []int, guide Guide) bool {
	for evictions := 0; len(waiting) > 0; waiting = waiting[1:] {
		i := waiting[0]
		if !p.goOn(ctx) {
			return false
		}
		if p.insert(i, guide) {
			continue
		}
		evictions++
		if evictions > spareEvictions+len(p.Queries) {
			return false
		}
		evicted, ok := p.insertFirst(i, guide)
		if !ok {
			return false
		}
		waiting = append(waiting, evicted...)
	}
	return true
}

// insertFirst routes a query as if it were alone, and returns the queries that disagree with it.
func (p *Planner) insertFirst(i int, guide Guide) (evicted []int, ok bool) {
	routes := p.removeAll(p.everyone())
	if !p.insert(i, guide) && (p.Rescue == nil || !p.adopt(i, p.Rescue(i))) {
		return nil, false
	}
	for j, route := range routes {
		if slices.ContainsFunc(route, func(s step) bool { return !p.agrees(j, s) }) {
			evicted = append(evicted, j)
		} else {
			p.restore(j, route)
		}
	}
	return evicted, true
}

// finish checks the routes. While they break a rule that routing does not see,
// it bans the candidate to blame and routes its queries again.
func (p *Planner) finish(ctx context.Context, guide Guide) *check.Plan {
	most := slices.Clone(p.Most)
	for range maxRepairs {
		if !p.repair(ctx, guide, most) {
			return nil
		}
		found := p.evaluate(p.Checker, p.everyone()...)
		if found == nil || len(found.Violations) == 0 {
			return found
		}
		moved := p.ban(found)
		if !p.reserve(found, most) && len(moved) == 0 || !p.place(ctx, moved, guide) {
			return nil
		}
	}
	return nil
}

// repair makes the routes meet the rules that tie them together, and reports whether it could.
func (p *Planner) repair(ctx context.Context, guide Guide, most []float64) bool {
	for range maxPasses {
		if !p.gather(ctx, guide) || !p.meet(ctx) {
			return false
		}
		if p.short == 0 || len(p.Rows) == 0 {
			break
		}
	}
	return p.fit(ctx, most)
}

// ban takes out the queries that are to blame for a plan's violations, and bans a candidate for each.
func (p *Planner) ban(illegal *check.Plan) (moved []int) {
	position := make(map[int32]int, len(p.Queries))
	for i, q := range p.Queries {
		position[q.ID] = i
	}
	for _, v := range illegal.Violations {
		candidate, queries := blame(illegal.Graph, v)
		for _, id := range queries {
			if p.banFor(position[id], candidate) {
				moved = append(moved, position[id])
			}
		}
	}
	return moved
}

// banFor takes a query out and bans a candidate for it, unless it is out already:
// one ban at a time, as the others may no longer be needed.
func (p *Planner) banFor(i int, candidate int32) bool {
	if p.remove(i) == nil {
		return false
	}
	if p.banned[i] == nil {
		p.banned[i] = map[int32]bool{}
	}
	p.banned[i][candidate] = true
	return true
}

// blame returns a candidate, and the queries that should do without it.
func blame(g *plan.Graph, v check.Violation) (candidate int32, queries []int32) {
	switch {
	case v.Run >= 0 && v.Query >= 0:
		return g.Runs[v.Run].Candidate, []int32{v.Query}
	case v.Run >= 0:
		return g.Runs[v.Run].Candidate, g.Runs[v.Run].Queries
	}
	// A late route was quick enough, so another query has widened one of its scans.
	for n, run := range g.Runs {
		if g.Candidate(int32(n)).Scan != nil && len(run.Queries) > 1 && slices.Contains(run.Queries, v.Query) {
			return run.Context.Of(), []int32{v.Query}
		}
	}
	return -1, nil
}
