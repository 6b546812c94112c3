package space

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

var directions = []syntax.Direction{{}, {Desc: true, NullsFirst: true}, {NullsFirst: true}, {Desc: true}}

func sameKey(a, b rel.SortKey) bool { return a.Direction == b.Direction && a.Expr.ID() == b.Expr.ID() }

func hasPrefix(order, prefix []rel.SortKey) bool {
	return len(prefix) <= len(order) && slices.EqualFunc(order[:len(prefix)], prefix, sameKey)
}

func sortsBy(order []rel.SortKey, e *rel.Expr) bool {
	id := e.ID()
	return slices.ContainsFunc(order, func(k rel.SortKey) bool { return k.Expr.ID() == id })
}

func sortsWithin(order []rel.SortKey, cols []*rel.Column) bool {
	return lists.All(order, func(k rel.SortKey) bool { return k.Expr.Within(cols) })
}

func expandOrder(order []rel.SortKey, defs []rel.Def) []rel.SortKey {
	return lists.Map(order, func(k rel.SortKey) rel.SortKey { return rel.SortKey{Expr: k.Expr.Expand(defs), Direction: k.Direction} })
}

// completed appends to order, ascending, the keys that it lacks.
func completed(order []rel.SortKey, keys []*rel.Expr) []rel.SortKey {
	order = slices.Clone(order)
	for _, e := range keys {
		if !sortsBy(order, e) {
			order = append(order, rel.SortKey{Expr: e})
		}
	}
	return order
}

// extended appends to order as many of the keys as n is sorted by for free.
func (p *planner) extended(n *node, order []rel.SortKey, keys []*rel.Expr) []rel.SortKey {
	for _, e := range keys {
		if !n.ordered || !maySort(e) || sortsBy(order, e) {
			continue
		}
		for _, d := range directions {
			if longer := append(slices.Clone(order), rel.SortKey{Expr: e, Direction: d}); p.free(n, longer) != nil {
				return p.extended(n, longer, keys)
			}
		}
	}
	return order
}

// maySort is a quick test that e comes from a column with an order.
func maySort(e *rel.Expr) bool {
	switch col, _ := e.Monotone(); {
	case col == nil:
		return false
	case col.Def != nil:
		return maySort(col.Def)
	case col.Base != nil:
		return slices.ContainsFunc(slices.Concat(col.Base.Table.Orderings...), func(s catalog.Sorted) bool { return s.Column == col.Base })
	}
	return true
}

// addSorts offers a full sort, and a partial one over each prefix that is free.
func (p *planner) addSorts(g *group) {
	n := g.node
	for k := len(g.order) - 1; k > 0; k-- {
		if in := p.free(n, g.order[:k]); in != nil {
			run := n.rows / p.est.Groups(rel.SortExprs(in.order), n.rows)
			label := fmt.Sprintf("partial sort by %s within each %s", sortedBy(g.order[k:]), sortedBy(in.order))
			p.add(g, &alt{Operator: Operator{Kind: PartialSort, Label: label}, work: sortWork(n, run, nsPartialSort), inputs: []*group{in}})
			g.partly = true
		}
	}
	sort := Operator{Kind: Sort, Label: "sort by " + sortedBy(g.order), Blocks: true}
	p.add(g, &alt{Operator: sort, work: sortWork(n, n.rows, nsSort), inputs: []*group{p.group(n, nil)}})
}

func (p *planner) addLimits(g *group) {
	r := g.node.rel
	if !hasPrefix(r.Order, g.order) {
		return
	}
	in := p.node(r.Input)
	clause := cmp.Or(strings.ToLower(r.Text), "keep the order")
	if sorted := p.group(in, r.Order); sorted.partly || r.Rows < 0 {
		p.add(g, &alt{Operator: Operator{Kind: Limit, Label: clause, Rel: r}, work: work{cpu: g.node.rows * nsRow}, inputs: []*group{sorted}})
	}
	if r.Rows >= 0 {
		top := Operator{Kind: TopN, Label: fmt.Sprintf("top-N sort by %s, %s", sortedBy(r.Order), clause), Rel: r, Blocks: true}
		w := sortWork(in, g.node.rows, nsSort).plus(work{cpu: g.node.rows * nsRow})
		p.add(g, &alt{Operator: top, work: w, inputs: []*group{p.group(in, nil)}})
	}
}
