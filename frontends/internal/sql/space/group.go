package space

import (
	"math"
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/memo"
)

// node is one occurrence of a result: a relation, or some leaves of a join.
type node struct {
	owner *owner
	// name is its part of an id, and label is for people.
	name, label string
	rel         *rel.Rel
	join        *join
	set         rel.Set
	// decorrelated is the same result by a join in place of a subquery, or nil.
	decorrelated *rel.Rel
	cols         []*rel.Column
	rows         float64
	// width is the bytes per row of the columns that are used.
	width float64
	// scan and filter are set if the node is the rows of one table that pass conditions.
	scan   *rel.Rel
	filter []*rel.Expr
	// windowMS is how far back the scan of a growing table reads, or 0.
	windowMS int64
	// ordered is set if some order may come without a sort, and stream if the
	// node reads a table whose rows arrive in order.
	ordered, stream bool
	// inPlace is set for a table that PostgreSQL can group through an index, which a spool would lack.
	inPlace bool
	groups  map[string]*group
}

// group is the ways to give a node's rows in one order.
type group struct {
	node  *node
	order []rel.SortKey
	alts  []*alt
	// best is the cheapest way without sharing, memory aside.
	best *alt
	// free is set if the order needs no sort of the node's rows, and partly if
	// it needs none or a partial one.
	free, partly bool
	// detour is what the best plan of its query costs more for using this group.
	detour float64
	// id is set once it is in the memo, and hurried if a query with a latency bound reaches it.
	id      string
	hurried bool
}

// alt is a candidate before it is given workers.
type alt struct {
	Operator
	work work
	// inputs are the operator's own, then those of subqueries.
	inputs []*group
	// subqueries run once.
	subqueries []*rel.Subquery
	perRow     []correlated
	// lookup is the side of an index join that is not an input.
	lookup       *alt
	lookupIsLeft bool
	// total includes the best ways to compute the inputs.
	total work
	// replaces is the work of the best way without sharing, for a way with it.
	replaces work
	// traits has the fields of the candidate that are not usage or inputs.
	traits memo.Candidate
	// reads is the digest in the name of the shared result that it reads, if any.
	reads string
	// window is what is read of the inputs, if they are panes.
	window *memo.Window
}

// correlated is a subquery that runs for each row, by its own best plan.
type correlated struct {
	*rel.Subquery
	group *group
}

func (p *planner) node(r *rel.Rel) *node {
	if n := p.nodes[r]; n != nil {
		return n
	}
	var n *node
	if r.Op == rel.Join {
		j := p.newJoin(r)
		n = p.subset(j, j.All())
	} else {
		n = p.sized(&node{rel: r, label: describe(r), cols: r.Columns(), rows: p.est.Rows(r)})
		for _, in := range r.Inputs() {
			n.inherit(p.node(in))
		}
		if r.Op == rel.Scan {
			n.scan, n.ordered, n.stream = r, len(r.Table.Orderings) > 0, r.Table.Stream
		}
		n.ordered = n.ordered || r.Op == rel.Source || r.Op == rel.Limit
	}
	byIndex := p.Script && !p.owner.query.Pinned() && slices.ContainsFunc(rel.SubqueriesOf(r.Exprs()...), lookedUp)
	if n.rel == r && !byIndex {
		n.decorrelated = rel.Decorrelate(r)
	}
	p.nodes[r] = n
	return n
}

func (n *node) inherit(in *node) {
	n.ordered, n.stream = n.ordered || in.ordered, n.stream || in.stream
}

func (p *planner) sized(n *node) *node {
	n.owner, n.groups = p.owner, map[string]*group{}
	p.owner.nodes = append(p.owner.nodes, n)
	n.width = widthOf(lists.Keep(n.cols, p.used.has))
	return n
}

func (n *node) bytes() float64 { return n.rows * (n.width + rowOverhead) }

func newGroup(n *node, order []rel.SortKey) *group {
	return &group{node: n, order: order, detour: math.Inf(1)}
}

// group returns the ways to give n in that order.
func (p *planner) group(n *node, order []rel.SortKey) *group {
	key := rel.OrderKey(order, (*rel.Expr).ID)
	if g := n.groups[key]; g != nil {
		return g
	}
	g := newGroup(n, order)
	n.groups[key] = g
	if len(order) == 0 || n.ordered {
		p.implement(g)
		p.addDecorrelated(g)
	}
	g.free = len(g.alts) > 0
	g.partly = g.free
	if len(order) > 0 {
		if !g.free {
			p.addSortedAggregate(g)
		}
		p.addSorts(g)
	}
	p.groups = append(p.groups, g)
	return g
}

// free returns the group if the order comes without a sort, else nil.
func (p *planner) free(n *node, order []rel.SortKey) *group {
	if len(order) > 0 && (!n.ordered || !sortsWithin(order, n.cols)) {
		return nil
	}
	if g := p.group(n, order); g.free {
		return g
	}
	return nil
}

func (p *planner) implement(g *group) {
	n := g.node
	switch {
	case n.scan != nil:
		p.addScans(g)
	case n.join != nil && n.set.Len() == 1:
		p.addFilter(g)
	case n.join != nil:
		p.addJoins(g)
	case n.rel.Op == rel.Source:
		p.addSource(g)
	case n.rel.Op == rel.Aggregate:
		p.addAggregates(g)
	case n.rel.Op == rel.Window:
		p.addWindows(g)
	case n.rel.Op == rel.Compute:
		p.addCompute(g)
	case n.rel.Op == rel.Limit:
		p.addLimits(g)
	case n.rel.Op == rel.SetOp:
		p.addSetOp(g)
	}
}

// addDecorrelated offers the ways to compute g without a subquery per row.
func (p *planner) addDecorrelated(g *group) {
	if g.node.decorrelated == nil {
		return
	}
	if other := p.free(p.node(g.node.decorrelated), g.order); other != nil {
		for _, a := range other.alts {
			if a.Kind != Sort && a.Kind != PartialSort {
				p.add(g, new(*a))
			}
		}
	}
}

// evaluating charges a for computing exprs that many times, subqueries included.
func (p *planner) evaluating(a *alt, times float64, exprs ...*rel.Expr) *alt {
	a.work.cpu += times * nsOf(exprs...)
	for _, sub := range rel.SubqueriesOf(exprs...) {
		g := p.group(p.node(sub.Rel), nil)
		if len(sub.Outer) == 0 {
			a.subqueries, a.inputs = append(a.subqueries, sub), append(a.inputs, g)
			a.work.memory += g.node.bytes()
			a.Blocks = true
			continue
		}
		a.perRow = append(a.perRow, correlated{sub, g})
		a.work = a.work.plus(g.best.total.times(times))
	}
	return a
}

// add offers a as a way to compute g.
func (p *planner) add(g *group, a *alt) {
	a.Rows, a.total = g.node.rows, a.work
	for _, in := range a.inputs {
		a.total = a.total.plus(in.best.total)
	}
	g.alts = append(g.alts, a)
	if g.best == nil || p.price(a.total) < p.price(g.best.total) {
		g.best = a
	}
}

// offer adds a way that pays only if others take it too, so it is never best.
func (g *group) offer(a *alt) {
	if a.Rows = g.node.rows; g.best != nil {
		a.replaces = g.best.total
	}
	g.alts = append(g.alts, a)
}

func (p *planner) price(w work) float64 { return w.price(p.Prices) }

func (p *planner) cost(g *group) float64 { return p.price(g.best.total) }

// blocks reports whether the best plan of g holds back all output until some input ends.
func (g *group) blocks() bool {
	return g.best.Blocks || slices.ContainsFunc(g.best.inputs, func(in *group) bool { return in.node.stream && in.blocks() })
}

// keepIncremental drops the candidates that would block on a stream.
func keepIncremental(groups []*group) {
	dead := map[*group]bool{}
	for _, g := range groups {
		if !g.node.stream {
			continue
		}
		open := lists.Drop(g.alts, func(a *alt) bool {
			return a.Blocks || slices.ContainsFunc(a.inputs, func(in *group) bool { return dead[in] })
		})
		if dead[g] = len(open) == 0; !dead[g] {
			g.alts = open
		}
	}
}
