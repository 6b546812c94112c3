package space

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// perLookup is how many rows of n's table the best index gives for one value of
// each of the keys, and how many of its columns that uses; none if there is no such index.
func (p *planner) perLookup(n *node, keys []*rel.Expr) (matches float64, columns int) {
	once := func(s *rel.Subquery) bool { return len(s.Outer) == 0 }
	if n.scan == nil || slices.ContainsFunc(rel.SubqueriesOf(n.filter...), once) {
		return 0, 0
	}
	for _, index := range n.scan.Table.Indexes {
		found := p.est.TableRows(n.scan.Table)
		for used, part := range index.Columns {
			i := slices.IndexFunc(keys, func(k *rel.Expr) bool { return k.Base() == part.Column })
			if i < 0 {
				break
			}
			if found = max(1, found/p.est.Distinct(keys[i])); columns == 0 || found < matches {
				matches, columns = found, used+1
			}
		}
	}
	return matches, columns
}

// keys lists one side of the equalities: 0 for the left, 1 for the right.
func (x pairing) keys(side int) []*rel.Expr {
	return lists.Map(x.equalities(), func(c *rel.Expr) *rel.Expr { return c.Args[side] })
}

// indexJoin looks n up once for each row of outer.
func (p *planner) indexJoin(g *group, x pairing, outer *group, n *node, matches float64) *alt {
	t, probes := n.scan.Table, outer.node.rows
	lookup := &alt{Operator: n.scanOperator(IndexLookup), work: indexWork(probes, matches, t.Width())}
	lookup.Rows = max(1, probes*matches*n.rows/p.est.TableRows(t))
	p.filtering(lookup, n.join, probes*matches, n.filter)
	a := p.joinAlt(x, IndexJoin, lookup.work.plus(work{cpu: g.node.rows * nsRow}), lookup.Rows, outer)
	a.lookup, a.Blocks = lookup, a.Blocks || n.stream
	return a
}

// addIndexJoin offers to look each left row up in an index of the right table.
func (p *planner) addIndexJoin(g *group, x pairing, left *group) {
	matches, columns := p.perLookup(x.right, x.keys(1))
	if columns == 0 || x.kind == rel.Full {
		return
	}
	perKept := p.est.TableRows(x.right.scan.Table) / x.right.rows
	if x.kind == rel.Semi || x.kind == rel.Anti { // The first match settles it.
		matches = min(matches, 2*perKept)
	} else if columns > 1 { // The columns of a key are seldom independent.
		matches = max(matches, g.node.rows/x.left.rows)
	}
	p.add(g, p.indexJoin(g, x, left, x.right, matches))
}

// addReversedSemiJoin offers to look each distinct value of a subquery up in the outer table.
func (p *planner) addReversedSemiJoin(g *group, x pairing) {
	if x.kind != rel.Semi || len(g.order) > 0 || len(x.residual()) > 0 {
		return
	}
	if matches, columns := p.perLookup(x.left, x.keys(0)); columns > 0 {
		a := p.indexJoin(g, x, p.group(x.right, nil), x.left, matches)
		a.work = a.work.plus(work{cpu: x.right.rows * nsBuild, memory: x.right.bytes()})
		a.lookupIsLeft, a.Blocks = true, true
		p.add(g, a)
	}
}

// groupedByIndex reports whether n is a whole table with an index that starts with one of the keys.
func (n *node) groupedByIndex(keys []*rel.Expr) bool {
	return n.scan != nil && len(n.filter) == 0 && slices.ContainsFunc(n.scan.Table.Indexes, func(index catalog.Index) bool {
		return slices.ContainsFunc(keys, func(k *rel.Expr) bool { return k.Base() == index.Columns[0].Column })
	})
}

// rowPointer is the least bytes that an index spends on a row, beside its values.
const rowPointer = 6

// covering names the narrowest index that holds all that a query needs of a
// scan, if that is so much less than the table that PostgreSQL reads it instead.
func (p *planner) covering(scan *rel.Rel) (name string) {
	least := minReadShare * (scan.Table.Width() + rowOverhead)
	for _, index := range scan.Table.Indexes {
		held := catalog.Table{Columns: slices.Concat(index.Included, index.Key())}
		lacks := func(c *rel.Column) bool { return p.needed[c] && !slices.Contains(held.Columns, c.Base) }
		if width := held.Width() + rowPointer; width < least && !slices.ContainsFunc(scan.Cols, lacks) {
			least, name = width, fmt.Sprint(scan.Table.FullName(), held.ColumnNames())
		}
	}
	return name
}

// indexOnly names the indexes that PostgreSQL reads in place of large tables
// under n, if it is spared most of n's input.
func (p *planner) indexOnly(n *node) string {
	spared := map[string]float64{}
	all := 0.0
	visit := func(r *rel.Rel) {
		if r.Op != rel.Scan {
			return
		}
		bytes := p.tableWork(r.Table).scanned
		all += bytes
		spared[p.covering(r)] += bytes
	}
	if n.join == nil {
		n.rel.Visit(visit)
	}
	for i := range n.set.All() {
		n.join.Leaves[i].Rel.Visit(visit)
	}
	if spared[""] >= all/2 {
		return ""
	}
	maps.DeleteFunc(spared, func(name string, bytes float64) bool { return name == "" || bytes < minReadShare*all })
	return strings.Join(slices.Sorted(maps.Keys(spared)), "")
}
