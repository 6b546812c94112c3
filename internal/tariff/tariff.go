// Package tariff states a plan's cost as resources that its edges use.
//
// Taking an edge asks for some amount of a few resources, and a resource costs
// the most that any query asks of it. Summed over resources that is a lower
// bound on the plan's cost, and nearly equal to it: it misses only what one
// schedule group pays for another's slowness or wider window, and latency above
// the least possible. The heuristics and the Lagrangian bound both work on it.
package tariff

import (
	"context"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
)

// Tariff prices the edges of a space.
type Tariff struct {
	*contexts.Space
	// Prices follows Space.Queries.
	Prices []Prices
	// Resources is their number.
	Resources int
}

// Prices is one query's part of a tariff, by edge of its graph.
type Prices struct {
	// Own is the cost that nothing else can share.
	Own   []float64
	first []int32
	items []Item
}

// Item asks for an amount of a resource, in cost per second.
type Item struct {
	Resource int32
	Amount   float64
}

// Items lists what an edge asks for. One branch of a plan asks for a resource
// at most once.
func (p *Prices) Items(edge int32) []Item { return p.items[p.first[edge]:p.first[edge+1]] }

// The resources of a run, beside one for each schedule group. A source's has no run.
const (
	standing = -1 - iota
	span
	retention
)

type resource struct {
	contexts.Place
	kind int32
}

// New prices a space.
func New(ctx context.Context, s *contexts.Space) (*Tariff, error) {
	t := &Tariff{Space: s, Prices: make([]Prices, len(s.Queries))}
	ids := make(map[resource]int32, s.Size()/8)
	for i, q := range s.Queries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		t.Prices[i] = t.price(q, ids)
	}
	t.Resources = len(ids)
	return t, nil
}

func (t *Tariff) price(q *contexts.Query, ids map[resource]int32) Prices {
	p := Prices{make([]float64, len(q.To)), make([]int32, 1, len(q.To)+1), make([]Item, 0, len(q.To))}
	ask := func(at contexts.Place, kind int32, amount float64) {
		if amount == 0 {
			return
		}
		id, ok := ids[resource{at, kind}]
		if !ok {
			id = int32(len(ids))
			ids[resource{at, kind}] = id
		}
		p.items = append(p.items, Item{id, amount})
	}
	demand, spanMS := t.Cost.Demand(int(q.ID)), t.Memo.Queries[q.ID].Schedule.SpanMS
	for v, port := range q.Vertices {
		for e := q.First[v]; e < q.First[v+1]; e++ {
			if port.Port {
				run, window := q.Vertices[q.To[e]], t.Memo.Inputs[port.ID].Window
				c := &t.Memo.Cands[run.ID]
				fixed, work := t.Cost.Standing(c.Candidate).Total(), 0.0
				if c.AtQuery() {
					work = t.Cost.Work(c.Candidate) + t.Cost.Held(c.Candidate)*q.Least[q.To[e]]
				}
				if c.Panes != nil {
					fixed += t.Cost.Panes(c.Panes, window.FarMS())
					ask(run.Place(), span, t.Cost.Panes(c.Panes, spanMS))
				}
				if c.Scan != nil {
					work += t.Cost.ScanWork(c.Scan, window.WidthMS)
					ask(contexts.Place{Cand: c.Source}, retention, t.Cost.Retention(&t.Memo.Sources[c.Source], window.FarMS()))
				}
				ask(run.Place(), standing, fixed)
				if run.Context.Kind() == dag.InQuery && q.Tree() {
					p.Own[e] = demand.PerSecond * work
				} else {
					ask(run.Place(), int32(demand.Group), demand.PerSecond*work)
				}
			}
			p.first = append(p.first, int32(len(p.items)))
		}
	}
	return p
}
