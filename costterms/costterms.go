// Package costterms prices the selection MILP: the objective, and the rows of
// row 10 that only the objective needs. Every number comes from package cost.
//
// Each term that is a maximum over readers is one-sided, with a cost that is
// not negative, so at an optimum the objective is the plan's cost.
//
// This is a stage of coplan.Select. Its inputs are internal types, so it cannot
// be called from outside the module, and its names are not part of the API.
package costterms

import (
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
)

type pricer struct {
	*formulation.Model
	negligible float64
	// scans lists, by source, the windows that its scans may be asked for.
	scans [][]formulation.Ask
}

// Add gives the model its objective.
//
// Held memory that can cost at most negligible more than its lower bound is
// charged at that bound, which saves a variable and a big-M row. The objective
// stays a lower bound on the cost; with 0 it is the cost.
func Add(ctx context.Context, m *formulation.Model, negligible float64) error {
	p := pricer{m, negligible, make([][]formulation.Ask, len(m.Memo.Sources))}
	err := formulation.Each(ctx, m.Runs, func(r *formulation.Run) {
		if standing := m.Cost.Standing(r.Candidate.Candidate).Total(); standing > 0 {
			m.LP.AddObjective(r.On().Times(standing))
		}
		if r.AtQuery() {
			p.work(r)
		}
		if r.Panes != nil {
			p.paneRetention(r)
		}
		if r.Scan != nil {
			p.scans[r.Source] = append(p.scans[r.Source], r.Asks...)
		}
	})
	if err != nil {
		return err
	}
	p.rawRetention()
	return m.LP.Err()
}

// work charges a query-time run, and each segment of a scan, at its rate.
func (p *pricer) work(r *formulation.Run) {
	work, held := p.Cost.Work(r.Candidate.Candidate), p.Cost.Held(r.Candidate.Candidate)
	if r.Scan != nil {
		work += p.Cost.ScanWork(r.Scan, r.BaseMS)
	}
	if work > 0 || held > 0 {
		for _, level := range p.Rate(r, nil) {
			p.LP.AddObjective(level.Reached.Times(level.PerSecond * work))
			if held > 0 {
				p.heldMemory(r, level, level.PerSecond*held)
			}
		}
	}
	for _, s := range r.Segments {
		if work := p.Cost.ScanWork(r.Scan, s.MS); work > 0 {
			for _, level := range p.Rate(r, s) {
				p.LP.AddObjective(level.Reached.Times(level.PerSecond * work))
			}
		}
	}
}

// heldMemory charges price for each ms that a run holds its memory. With flows,
// the least latency of any plan through the run is charged directly, and only
// the excess needs a big-M.
//
//	least × runs + W ≥ H − max H (1 − runs)
//	least × runs + W ≥ least(q) D[q,κ,c]
func (p *pricer) heldMemory(r *formulation.Run, level formulation.Level, price float64) {
	least, most := 0.0, p.MostHeld(r)
	if !p.Plain {
		least = math.Inf(1)
		for _, u := range level.Users {
			least = min(least, u.Least(), most)
		}
		p.LP.AddObjective(level.Reached.Times(price * least))
	}
	if price*(most-least) <= p.negligible || most <= least*(1+1e-11) {
		return
	}
	name, held := p.RunName("held", r, nil), p.HeldFor(r)
	excess := p.NewDuration(name, 0, most)
	p.AtLeast(name, excess, held.While(level.Reached).Minus(level.Reached.Times(least)))
	for _, u := range level.Users {
		if !p.Plain && u.Least() > least {
			p.AtLeast(name, excess, p.Depends(u).Times(min(u.Least(), most)).Minus(level.Reached.Times(least)))
		}
	}
	p.LP.AddObjective(excess.Var.Times(price * excess.Unit))
}

// paneRetention charges a chain for its furthest reader, and for the longest
// span of a range query that depends on it.
func (p *pricer) paneRetention(r *formulation.Run) {
	name := p.RunName("pane_retention", r, nil)
	price := func(ms int64) float64 { return p.Cost.Panes(r.Panes, ms) }
	p.furthest(name, r.Asks, price, r.On())
	var spans []lp.Demand
	for _, u := range r.Users {
		if span := p.Memo.Queries[u.Query.ID].Schedule.SpanMS; price(span) > 0 {
			spans = append(spans, lp.Demand{When: p.Depends(u), Level: float64(span)})
		}
	}
	p.LP.AddObjective(p.LP.ThresholdOr(name, spans...).Cost(func(ms float64) float64 { return price(int64(ms)) }))
}

// rawRetention charges each source for its furthest scan.
func (p *pricer) rawRetention() {
	for i, asks := range p.scans {
		source := &p.Memo.Sources[i]
		p.furthest(p.Name("raw_retention", source.ID), asks, func(ms int64) float64 { return p.Cost.Retention(source, ms) }, lp.Var{})
	}
}

// furthest charges price(far) for the greatest far end that is asked for, step
// by step. asked, unless it is the zero Var, is 1 if any is.
//
//	v[far] ≥ the asks that reach far or beyond
func (p *pricer) furthest(name string, asks []formulation.Ask, price func(ms int64) float64, asked lp.Var) {
	fars := make([]int64, len(asks))
	for i, a := range asks {
		fars[i] = a.FarMS()
	}
	slices.Sort(fars)
	paid := 0.0
	for i, far := range slices.Compact(fars) {
		step := price(far) - paid
		if step <= 0 {
			continue
		}
		reached := asked
		if i > 0 || asked == (lp.Var{}) {
			reached = p.Asked(name, asks, func(a formulation.Ask) bool { return a.FarMS() >= far })
		}
		p.LP.AddObjective(reached.Times(step))
		paid += step
	}
}
