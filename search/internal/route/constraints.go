package route

import (
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/search/internal/edgecost"
)

// rows is the state of the constraints, whose sums are in Planner.use.
type rows struct {
	// through counts the routes' runs of each switch's candidate.
	through []int32
	// penalty is by meter. It is 0 until a row gets in the way, so one that never does changes nothing.
	penalty []float64
	// broken counts the rows that are over their bounds.
	broken int
}

// excess is a row's violation at some sum, in units of its largest weight. Any violation counts as at least 0.5.
func (p *Planner) excess(meter int32, sum float64) float64 {
	if sum <= p.Most[meter] {
		return 0
	}
	return max(0.5, (sum-p.Most[meter])/p.Rows[int(meter)-p.FirstRow()].Unit)
}

// countSwitch adds a run to those of its candidate's switch, if it has one, or takes it off them.
func (p *Planner) countSwitch(candidate, change int32) {
	s, ok := p.SwitchOf(candidate)
	if !ok {
		return
	}
	p.through[s] += change
	if p.through[s] != max(change, 0) {
		return
	}
	for _, w := range p.Switches[s].Weights {
		p.broken -= p.isBroken(w.Meter)
		p.use[w.Meter] += float64(change) * w.Amount
		p.broken += p.isBroken(w.Meter)
	}
}

func (p *Planner) isBroken(meter int32) int {
	if p.use[meter] > p.Most[meter] {
		return 1
	}
	return 0
}

// countBroken sets broken from the sums.
func (p *Planner) countBroken() {
	p.broken = 0
	for _, row := range p.Rows {
		p.broken += p.isBroken(row.Meter)
	}
}

// penalties is what the broken rows add to the merit of the routes.
func (p *Planner) penalties() (total float64) {
	for k := 0; k < len(p.Rows) && p.broken > 0; k++ {
		meter := p.Rows[k].Meter
		total += p.penalty[meter] * p.excess(meter, p.use[meter])
	}
	return total
}

// priceSwitches adds to the edges that would turn a switch on the price of its weights, and its effect on the penalties.
func (p *Planner) priceSwitches(i int, prices []float64) {
	for _, mark := range p.Costs[i].Marks {
		if p.through[mark.Switch] > 0 {
			continue
		}
		for _, w := range p.Switches[mark.Switch].Weights {
			sum := p.use[w.Meter]
			prices[mark.Edge] += p.Prices[w.Meter]*w.Amount + p.penalty[w.Meter]*(p.excess(w.Meter, sum+w.Amount)-p.excess(w.Meter, sum))
		}
	}
}

// raisePenalties multiplies those of the broken rows, up to what outweighs any saving.
func (p *Planner) raisePenalties(factor float64) {
	const dearestPenalty = 1e6
	scale := p.scale()
	for _, row := range p.Rows {
		if penalty := &p.penalty[row.Meter]; p.isBroken(row.Meter) > 0 {
			*penalty = min(max(factor**penalty, firstPenalty*scale/float64(len(p.Queries))), dearestPenalty*scale)
		}
	}
}

// meet makes the routes meet the constraints, and reports whether it could. The penalty of each
// broken row doubles until some move mends it, as in the breakout method.
func (p *Planner) meet(ctx context.Context) bool {
	merit := func() float64 { return p.priced() + p.penalties() + p.shortPrice*float64(p.short) }
	for round := 0; round < maxMeetRounds && p.broken > 0 && p.goOn(ctx); round++ {
		p.raisePenalties(2)
		for s := int32(0); int(s) < len(p.Switches) && p.broken > 0 && p.goOn(ctx); s++ {
			for _, m := range p.flips(s) {
				m.merit, m.keep, m.mayBreak = merit, true, true
				if p.wouldHelp(s) && p.goOn(ctx) {
					p.try(m)
				}
			}
		}
	}
	return p.broken == 0
}

// wouldHelp reports whether flipping a switch would lower the sum of a broken row.
func (p *Planner) wouldHelp(s int32) bool {
	return slices.ContainsFunc(p.Switches[s].Weights, func(w edgecost.Weight) bool {
		return p.isBroken(w.Meter) > 0 && w.Amount > 0 == (p.through[s] > 0)
	})
}

// flips lists the moves that may flip a switch, if that would help: all of its readers leave
// it; or one query that could read it, or all of them, take a route through it.
func (p *Planner) flips(s int32) (moves []move) {
	if !p.wouldHelp(s) {
		return nil
	}
	candidate := p.Switches[s].Candidate
	if p.through[s] > 0 {
		readers := slices.DeleteFunc(slices.Clone(p.reaching[s]), func(i int) bool { return !p.runs(i, candidate) })
		return []move{{queries: readers, guide: p.shift(s, math.Inf(1))}}
	}
	for _, i := range p.reaching[s] {
		moves = append(moves, move{queries: []int{i}})
	}
	if len(moves) > 1 {
		moves = append(moves, move{queries: p.reaching[s], guide: p.discount(func(other int32) bool { return other == candidate })})
	}
	return moves
}

// runs reports whether a query's route has a run of a candidate.
func (p *Planner) runs(i int, candidate int32) bool {
	return slices.ContainsFunc(p.routes[i], func(s step) bool { return p.runOf(i, s).ID == candidate })
}

// shift is the Guide that adds to the price of the edges that turn a switch on.
func (p *Planner) shift(s int32, by float64) Guide {
	return func(i int, prices []float64) {
		for _, mark := range p.Costs[i].Marks {
			if mark.Switch == s {
				prices[mark.Edge] += by
			}
		}
	}
}

// findReaching lists, for each switch, the queries that could turn it on.
func (p *Planner) findReaching() {
	p.reaching = make([][]int, len(p.Switches))
	for i := range p.Costs {
		for _, mark := range p.Costs[i].Marks {
			if known := p.reaching[mark.Switch]; len(known) == 0 || known[len(known)-1] != i {
				p.reaching[mark.Switch] = append(known, i)
			}
		}
	}
}
