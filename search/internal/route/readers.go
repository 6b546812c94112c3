package route

import (
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/contexts"
)

// place is one query as a possible reader of a run that has reader constraints.
type place struct {
	// edges lead to the run, which is vertex in the query's graph.
	edges  []int32
	vertex int32
	// rivals are the places of queries with incompatible outputs, and blocked counts those that read the run now.
	rivals  []*place
	blocked int32
}

// findPlaces lists each query's places. Only a query with one output has rivals: of the
// others, a step does not say which outputs depend on it.
func (p *Planner) findPlaces() {
	byOutput := map[contexts.Vertex]map[int32]*place{}
	p.places = make([][]*place, len(p.Queries))
	for i, q := range p.Queries {
		byVertex := map[int32]*place{}
		for e, to := range q.To {
			run := q.Vertices[to]
			if !run.Shareable() || !p.constrained(run.ID) {
				continue
			}
			if byVertex[to] == nil {
				byVertex[to] = &place{vertex: to}
				p.places[i] = append(p.places[i], byVertex[to])
			}
			byVertex[to].edges = append(byVertex[to].edges, int32(e))
			if byOutput[run] == nil {
				byOutput[run] = map[int32]*place{}
			}
			if len(p.Index.Outputs[q.ID]) == 1 {
				byOutput[run][p.Index.Output(q.ID, 0)] = byVertex[to]
			}
		}
	}
	for run, places := range byOutput {
		for _, pair := range p.Index.Candidates[run.ID].Incompatible {
			if a, b := places[pair[0]], places[pair[1]]; a != nil && b != nil {
				a.rivals = append(a.rivals, b)
				b.rivals = append(b.rivals, a)
			}
		}
	}
}

func (p *Planner) constrained(candidate int32) bool {
	c := &p.Index.Candidates[candidate]
	return c.Incompatible != nil || c.Readers.MinimumQueries > 1
}

// countPlace takes a query's place at a run, if it has one, or gives it up.
func (p *Planner) countPlace(i int, run, change int32) {
	if k := slices.IndexFunc(p.places[i], func(s *place) bool { return s.vertex == run }); k >= 0 {
		for _, rival := range p.places[i][k].rivals {
			rival.blocked += change
		}
	}
}

// shortfall is how many readers must come to a run, or leave it, to meet its minimum_queries.
func (p *Planner) shortfall(slot, readers int32) int {
	return int(max(0, min(readers, p.minimum[slot]-readers)))
}

// pricePlaces bans the runs that an incompatible query reads, and prices the query's effect on the shortfall.
func (p *Planner) pricePlaces(i int, prices []float64) {
	for _, s := range p.places[i] {
		slot := p.slots[i][s.vertex]
		extra := p.shortPrice * float64(p.shortfall(slot, p.readers[slot]+1)-p.shortfall(slot, p.readers[slot]))
		if p.Queries[i].Vertices[s.vertex].ID == p.opening && p.readers[slot] < p.minimum[slot] {
			extra = -p.shortPrice
		}
		if s.blocked > 0 {
			extra = math.Inf(1)
		}
		for _, e := range s.edges {
			prices[e] += extra
		}
	}
}

// gather meets each run's minimum_queries, by local search under a rising penalty on the shortfall. A run that is
// still short is then banned for its readers.
func (p *Planner) gather(ctx context.Context, guide Guide) bool {
	if p.short == 0 {
		return true
	}
	defer func(before float64) { p.shortPrice = before }(p.shortPrice)
	p.shortPrice = firstShortPrice * p.priced() / float64(len(p.Queries))
	for round := 0; round < shortDoublings && p.short > 0; round++ {
		p.descend(ctx, func() float64 { return p.priced() + p.shortPrice*float64(p.short) })
		p.shortPrice *= 2
	}
	for round := 0; round < maxRepairs && p.short > 0; round++ {
		if !p.place(ctx, p.banShort(), guide) {
			return false
		}
	}
	return true
}

// banShort takes out the readers of each run that has too few, and bans it for them.
func (p *Planner) banShort() (moved []int) {
	for _, o := range p.inUse() {
		if len(o.queries) >= p.Index.Candidates[o.candidate].Readers.MinimumQueries {
			continue
		}
		for _, i := range o.queries {
			if p.banFor(i, o.candidate) {
				moved = append(moved, i)
			}
		}
	}
	return moved
}
