package space

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/estimate"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/memo"
)

func (n *node) scanOperator(kind Kind) Operator {
	name := n.scan.Table.FullName()
	if n.scan.Alias != n.scan.Table.Name {
		name += " " + n.scan.Alias
	}
	return Operator{Kind: kind, Label: short(fmt.Sprintf("%s %s", kind, name)) + where(n.filter), Rel: n.scan, Filter: n.filter, Rows: n.rows}
}

// filtering charges for conditions on that many rows. Those with subqueries go last.
func (p *planner) filtering(a *alt, j *join, rows float64, conds []*rel.Expr) *alt {
	nested, plain := lists.Split(conds, func(c *rel.Expr) bool { return c.Has(rel.Nested) })
	p.evaluating(a, rows, plain...)
	if len(nested) > 0 {
		p.evaluating(a, max(1, rows*j.Selectivity(plain...)), nested...)
	}
	return a
}

// tableWork is that of reading a whole table, or the tables under a view.
func (p *planner) tableWork(t *catalog.Table) (w work) {
	for _, scanned := range t.Scanned() {
		w = w.plus(scanWork(p.est.TableRows(scanned), scanned.Width()))
		if len(t.Under) > 1 {
			w.cpu += p.est.TableRows(scanned) * nsProbe
		}
	}
	return w
}

func (p *planner) addScans(g *group) {
	n, t := g.node, g.node.scan.Table
	if !n.scannedInOrder(g.order) {
		return
	}
	rows := p.est.TableRows(t)
	a := &alt{Operator: n.scanOperator(Scan), work: p.tableWork(t)}
	if n.windowMS > 0 { // A growing table is stored by time, and kept as far back as it is read.
		rows = t.RowsPerSecond * float64(n.windowMS) / 1000
		a.traits.Scan = &memo.Scan{Source: t.FullName()}
		a.work = scanWork(rows, t.Width())
	}
	p.add(g, p.filtering(a, n.join, rows, n.filter))
	if len(g.order) > 0 || n.windowMS > 0 {
		return
	}
	if matches := p.indexMatches(n); matches < rows {
		a := &alt{Operator: n.scanOperator(IndexScan), work: indexWork(1, matches, t.Width())}
		p.add(g, p.filtering(a, n.join, matches, n.filter))
	}
}

// indexMatches is how many rows the best index leaves for a scan's conditions.
func (p *planner) indexMatches(n *node) float64 {
	t := n.scan.Table
	share := 1.0
	for _, index := range t.Indexes {
		var usable []*rel.Expr
		for _, part := range index.Columns {
			on := lists.Keep(n.filter, func(c *rel.Expr) bool { return n.searched(c) == part.Column })
			usable = append(usable, on...)
			if !slices.ContainsFunc(on, func(c *rel.Expr) bool { return c.Is("=") }) {
				break
			}
		}
		if len(usable) > 0 {
			share = min(share, n.join.Selectivity(usable...))
		}
	}
	return max(1, share*p.est.TableRows(t))
}

// searched returns the column of n that cond compares with values from outside n.
func (n *node) searched(cond *rel.Expr) *catalog.Column {
	if !cond.Is("=", "<", "<=", ">", ">=", "in") {
		return nil
	}
	own := lists.Drop(cond.Args, func(a *rel.Expr) bool {
		return !a.Any(func(x *rel.Expr) bool { return slices.Contains(n.cols, x.Col) })
	})
	if len(own) != 1 {
		return nil
	}
	return own[0].Base()
}

// scannedInOrder reports whether the table's declared orderings give that order.
func (n *node) scannedInOrder(order []rel.SortKey) bool {
	// A fixed column is constant among the rows that tie on the keys so far.
	fixed := lists.Map(lists.Keep(n.filter, func(c *rel.Expr) bool { return c.Is("=") }), n.searched)
	for _, key := range order {
		col, reversed := key.Expr.Monotone()
		if col == nil || !slices.Contains(n.cols, col) {
			return false
		}
		want := catalog.Sorted{Column: col.Base, Direction: key.Direction}
		want.Desc = key.Desc != reversed
		leads := func(declared []catalog.Sorted) bool {
			i := slices.IndexFunc(declared, func(s catalog.Sorted) bool { return !slices.Contains(fixed, s.Column) })
			return i >= 0 && (declared[i] == want || want.Column.NotNull && declared[i].Column == want.Column && declared[i].Desc == want.Desc)
		}
		if !slices.Contains(fixed, col.Base) && !slices.ContainsFunc(n.scan.Table.Orderings, leads) {
			return false
		}
		if key.Expr.Kind == rel.Ref {
			fixed = append(fixed, col.Base)
		}
	}
	return true
}

func windowOf(filter []*rel.Expr) int64 {
	var narrowest int64
	for _, c := range filter {
		if ms := estimate.Recent(c); ms > 0 && (narrowest == 0 || ms < narrowest) {
			narrowest = ms
		}
	}
	return narrowest
}

func (p *planner) addSource(g *group) {
	r := g.node.rel
	rising := r.From.Name == "generate_series" && len(r.From.Args) == 2
	for _, key := range g.order {
		if col, reversed := key.Expr.Monotone(); !rising || col == nil || reversed != key.Desc {
			return
		}
	}
	p.add(g, &alt{Operator: Operator{Kind: Source, Label: g.node.label, Rel: r}, work: work{cpu: g.node.rows * nsRow}})
}

func (p *planner) addFilter(g *group) {
	n := g.node
	if in := p.free(p.node(n.join.Leaves[n.set.First()].Rel), g.order); in != nil {
		a := &alt{Operator: Operator{Kind: Filter, Label: "filter" + where(n.filter), Filter: n.filter}, inputs: []*group{in}}
		p.add(g, p.filtering(a, n.join, in.node.rows, n.filter))
	}
}

func (p *planner) addCompute(g *group) {
	r := g.node.rel
	if in := p.free(p.node(r.Input), expandOrder(g.order, r.Defs)); in != nil {
		exprs := rel.DefExprs(r.Defs)
		a := &alt{Operator: Operator{Kind: Compute, Label: listed("compute ", ", ", exprs, (*rel.Expr).String), Rel: r}, inputs: []*group{in}}
		p.add(g, p.evaluating(a, in.node.rows, exprs...))
	}
}

func (p *planner) addSetOp(g *group) {
	if len(g.order) > 0 {
		return
	}
	r := g.node.rel
	a := &alt{Operator: Operator{Kind: SetOp, Label: strings.ToLower(r.Text), Rel: r, Blocks: r.Text != "UNION ALL"}}
	for _, b := range r.Branches {
		in := p.group(p.node(b.Rel), nil)
		a.inputs = append(a.inputs, in)
		a.work.cpu += in.node.rows * (nsRow + nsOf(b.Outputs...))
		if a.Blocks {
			a.work = a.work.plus(work{cpu: in.node.rows * nsBuild, memory: in.node.bytes()})
		}
	}
	p.add(g, a)
}
