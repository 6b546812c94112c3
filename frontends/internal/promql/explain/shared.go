package explain

import (
	"cmp"
	"slices"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/prices"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/internal/unionfind"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// sharing is a result that several queries depend on.
type sharing struct {
	node *coplan.Node
	// cost is that of the node and of what runs only for it.
	cost, saving float64
}

// sharings lists the shared results, the greatest saving first. What a connected
// set of queries saves over each being planned alone is split among its shared
// results, by what a copy for each reader would cost.
func (p *printer) sharings() []sharing {
	s := p.Selection
	contextCost := map[plan.Context]float64{}
	for _, n := range s.Nodes {
		contextCost[n.Context] += n.Cost
	}
	var all []sharing
	// A set has nodes that serve a query in common.
	sets, firstNode := unionfind.New(len(s.Nodes)), map[string]int{}
	for i := range s.Nodes {
		n := &s.Nodes[i]
		c, cost := p.op(i).Candidate, contextCost[n.Context]
		if c.Stateless() {
			cost = n.Cost
		}
		if len(n.Queries) > 1 && (c.Shareable() || c.Stateless() && p.readers[i] > 1) {
			all = append(all, sharing{n, cost, cost * float64(len(n.Queries)-1)})
			for _, id := range n.Queries {
				unionfind.Link(sets, firstNode, id, i)
			}
		}
	}
	saved, weight := map[int]float64{}, map[int]float64{}
	for _, q := range s.Queries {
		if node, shares := firstNode[q.ID]; shares {
			saved[sets.Find(node)] += q.AloneCost - q.Cost
		}
	}
	for _, x := range all {
		weight[sets.Find(x.node.ID)] += x.saving
	}
	for i, x := range all {
		if set := sets.Find(x.node.ID); weight[set] > 0 {
			all[i].saving *= max(0, saved[set]) / weight[set]
		}
	}
	slices.SortStableFunc(all, func(a, b sharing) int { return cmp.Compare(b.saving, a.saving) })
	return all
}

func (p *printer) sharedResults() {
	all := p.sharings()
	p.numbers = map[int]int{}
	switch {
	case len(all) == 0:
		p.linef("Nothing is shared between queries.")
	case len(all) > shownItems && !p.All:
		p.linef("Shared: the %d of %d results that save most (--all shows every one)", shownItems, len(all))
		all = all[:shownItems]
	default:
		p.linef("Shared")
	}
	for i, x := range all {
		p.numbers[x.node.ID] = i + 1
	}
	for i, x := range all {
		c, when := p.op(x.node.ID).Candidate, "once for"
		if c.Keep == memo.KeepEvaluation {
			when = "computed once for"
		} else if c.Shareable() {
			when = "kept for"
		}
		p.linef("  [%d] %s", i+1, p.short(p.op(x.node.ID).Group.Label))
		p.linef("      %s %s%s", when, p.names(x.node.Queries), p.home(x.node.Queries))
		p.linef("      costs %s and saves %s a month", prices.Money(x.cost), prices.Money(x.saving))
		if c.Shareable() {
			p.derivation(x.node.ID, true)
		}
	}
	p.linef("")
}

// home names the rule group or dashboard of the queries, if they have just one.
func (p *printer) home(ids []string) string {
	first := p.origins[ids[0]]
	if first.Group == "" || slices.ContainsFunc(ids,
		func(id string) bool { return p.origins[id].GroupKey != first.GroupKey }) {
		return ""
	}
	return ", in " + first.Group
}

func span(w *memo.Window) string { return planner.Span(*w, human.Span) }
