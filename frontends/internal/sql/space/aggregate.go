package space

import (
	"fmt"
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// aggregation is the work of grouping in's rows by r, holding open groups at a time.
func (p *planner) aggregation(kind Kind, r *rel.Rel, in *group, n *node, open float64) *alt {
	keys := rel.DefExprs(r.Keys)
	perRow, perGroup := float64(nsStreamGroup), float64(nsRow)
	switch kind {
	case HashAggregate:
		perRow, perGroup = nsHashGroup, nsRow+nsNewGroup
	case PartialAggregate:
		perRow, perGroup = nsPartialGroup, nsRow+nsNewGroup
	}
	a := &alt{
		Operator: Operator{Kind: kind, Label: string(kind) + by(keys), Rel: r, Blocks: kind == HashAggregate || kind == TotalAggregate},
		work:     work{cpu: in.node.rows*(perRow+nsKey*float64(len(keys))) + n.rows*perGroup, memory: open * (n.width + rowOverhead)},
		inputs:   []*group{in},
	}
	if kind == PartialAggregate {
		a.Label += ", closing groups at each new " + sortedBy(in.order)
	}
	for _, d := range r.Defs {
		if d.Expr.Agg != nil && d.Expr.Agg.Distinct {
			args, _ := d.Expr.AggParts()
			a.work.memory += p.est.Groups(slices.Concat(keys, args), in.node.rows) * rowOverhead * open / n.rows
		}
	}
	return p.evaluating(a, in.node.rows, rel.DefExprs(r.Keys, r.Defs)...)
}

func (p *planner) addAggregates(g *group) {
	n, r := g.node, g.node.rel
	in, keys := p.node(r.Input), rel.DefExprs(r.Keys)
	in.inPlace = in.inPlace || in.groupedByIndex(keys)
	switch {
	case len(keys) == 0 && len(g.order) == 0:
		p.add(g, p.aggregation(TotalAggregate, r, p.group(in, nil), n, 1))
	case len(g.order) == 0:
		p.add(g, p.aggregation(HashAggregate, r, p.group(in, nil), n, n.rows))
	}
	if len(keys) == 0 || !sortsWithin(g.order, rel.DefCols(r.Keys)) {
		return
	}
	// Input sorted by any function of the keys closes groups whenever that changes.
	order := expandOrder(g.order, r.Keys)
	if len(order) > 0 && p.free(in, order) == nil {
		return
	}
	if order = p.extended(in, order, keys); len(order) == 0 {
		return
	}
	whole := completed(order, keys)
	p.add(g, p.aggregation(StreamAggregate, r, p.group(in, whole), n, 1))
	if len(whole) > len(order) {
		open := n.rows / p.est.Groups(rel.SortExprs(order), n.rows)
		p.add(g, p.aggregation(PartialAggregate, r, p.group(in, order), n, open))
	}
}

// addSortedAggregate sorts the input, so that the groups need no sort after.
func (p *planner) addSortedAggregate(g *group) {
	n, r := g.node, g.node.rel
	if n.join == nil && r.Op == rel.Aggregate && len(r.Keys) > 0 && sortsWithin(g.order, rel.DefCols(r.Keys)) {
		order := completed(expandOrder(g.order, r.Keys), rel.DefExprs(r.Keys))
		p.add(g, p.aggregation(StreamAggregate, r, p.group(p.node(r.Input), order), n, 1))
	}
}

func (p *planner) addWindows(g *group) {
	n, r := g.node, g.node.rel
	in := p.node(r.Input)
	partition, order := r.Defs[0].Expr.Partitioning()
	ahead := slices.ContainsFunc(r.Defs, func(d rel.Def) bool { return d.Expr.Window.LooksAhead })
	partitions := p.est.Groups(partition, n.rows)
	window := func(kind Kind, from *group, w work) *alt {
		label := string(kind) + listed(" partitioned by ", ", ", partition, (*rel.Expr).String)
		if len(order) > 0 {
			label += fmt.Sprintf(" in order of %s", sortedBy(order))
		}
		op := Operator{Kind: kind, Label: label, Rel: r, Blocks: ahead && len(partition) == 0}
		return p.evaluating(&alt{Operator: op, work: w, inputs: []*group{from}}, n.rows, rel.DefExprs(r.Defs)...)
	}

	// One partition after another. They may come in any order, so take the one asked for.
	var lead []rel.SortKey
	for _, k := range g.order {
		if id := k.Expr.ID(); !slices.ContainsFunc(partition, func(e *rel.Expr) bool { return e.ID() == id }) {
			break
		}
		lead = append(lead, k)
	}
	if sorted := slices.Concat(completed(p.extended(in, lead, partition), partition), order); hasPrefix(sorted, g.order) {
		if from := p.group(in, sorted); from.partly || len(g.order) == 0 {
			p.add(g, window(SortedWindow, from, work{memory: n.bytes() / partitions}))
		}
	}

	// All partitions side by side, as rows arrive.
	if len(partition) > 0 && !ahead && sortsWithin(g.order, in.cols) {
		for _, wanted := range [][]rel.SortKey{order, g.order} {
			if hasPrefix(wanted, order) && hasPrefix(wanted, g.order) && p.group(in, wanted).partly {
				w := work{cpu: n.rows * nsPartition, memory: partitions * (n.width + rowOverhead)}
				p.add(g, window(LinearWindow, p.group(in, wanted), w))
				break
			}
		}
	}
}
