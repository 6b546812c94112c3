package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// block binds one SELECT ... FROM, up to its ORDER BY.
func (b *binding) block(s *pg.SelectStmt, outer *scope) rel.Select {
	from := b.fromClause(s.FromClause, outer)
	plain := &scope{parent: outer, items: from.items}
	in := &scope{parent: outer, items: from.items, calls: true, windows: lists.Map(s.WindowClause, (*pg.Node).GetWindowDef)}
	out := b.targets(s.TargetList, in)
	out.Rel = b.filtered(from.rel, b.optional(s.WhereClause, plain)...)
	keys := lists.Map(s.GroupClause, func(n *pg.Node) *rel.Expr { return b.groupKey(n, out, plain) })
	having := b.optional(s.HavingClause, in)
	out.Order = b.orderBy(s.SortClause, out, in)
	distinctOn := b.distinctOn(s.DistinctClause, out, in)
	aggregates := slices.ContainsFunc(out.Exprs(), func(e *rel.Expr) bool { return e.Has(rel.Agg) })
	if b.building() && (len(keys) > 0 || len(having) > 0 || aggregates) {
		out = b.aggregate(out, b.dependents(keys, append(out.Exprs(), having...), from.items), having)
	}
	if b.building() {
		out = b.computeApart(b.windows(out))
	}
	if b.building() && distinctOn > 0 {
		out.Rel = b.firstOfEach(out, distinctOn)
	} else if b.building() && len(s.DistinctClause) > 0 {
		out.Outputs = lists.Map(out.Outputs, typed)
		out = b.aggregate(out, append(slices.Clone(out.Outputs), null()), nil)
	}
	return out
}

// rewrite applies [rel.Expr.Replace] to all that [rel.Select.Exprs] lists.
func rewrite(s rel.Select, with func(*rel.Expr) *rel.Expr) rel.Select {
	s.Outputs = lists.Map(s.Outputs, func(e *rel.Expr) *rel.Expr { return e.Replace(with) })
	s.Order = slices.Clone(s.Order)
	for i, k := range s.Order {
		s.Order[i].Expr = k.Expr.Replace(with)
	}
	return s
}

func (b *binding) targets(list []*pg.Node, in *scope) rel.Select {
	var out rel.Select
	for _, n := range list {
		target := n.GetResTarget()
		if ref := target.Val.GetColumnRef(); ref != nil && ref.Fields[len(ref.Fields)-1].GetAStar() != nil {
			names, exprs := b.expandStar(ref, in)
			out.Names, out.Outputs = append(out.Names, names...), append(out.Outputs, exprs...)
			continue
		}
		e, name := b.expr(target.Val, in), target.Name
		if name == "" {
			name, _ = columnName(target.Val, e)
		}
		out.Names, out.Outputs = append(out.Names, name), append(out.Outputs, e)
	}
	return out
}

// output resolves a position or a bare name to an output column, or returns nil.
func (b *binding) output(n *pg.Node, out rel.Select) *rel.Expr {
	if number := n.GetAConst().GetIval(); number != nil {
		if i := int(number.Ival) - 1; i >= 0 && i < len(out.Outputs) {
			return out.Outputs[i]
		}
		if !slices.Contains(out.Names, anyName) {
			b.fail(n.GetAConst().Location, "position %d is not in the select list", number.Ival)
		}
		return null()
	}
	var found *rel.Expr
	if ref := n.GetColumnRef(); len(ref.GetFields()) == 1 {
		for i, name := range out.Names {
			if name != syntax.Last(ref.Fields) {
				continue
			}
			if found != nil && b.building() && found.ID() != out.Outputs[i].ID() {
				b.fail(ref.Location, "column %q is ambiguous", name)
			}
			found = out.Outputs[i]
		}
	}
	return found
}

// groupKey prefers an input column to an output of the same name.
func (b *binding) groupKey(n *pg.Node, out rel.Select, in *scope) *rel.Expr {
	if set := n.GetGroupingSet(); set != nil {
		b.giveUp("it uses GROUPING SETS, ROLLUP or CUBE")
		for _, part := range set.Content {
			b.groupKey(part, out, in)
		}
		return null()
	}
	if ref := n.GetColumnRef(); ref != nil {
		if found, _ := in.matches("", syntax.Last(ref.Fields)); len(found) > 0 {
			return b.expr(n, in)
		}
	}
	return b.sortKey(n, out, in)
}

// sortKey prefers an output to an input column of the same name.
func (b *binding) sortKey(n *pg.Node, out rel.Select, in *scope) *rel.Expr {
	e := b.output(n, out)
	if e == nil {
		return b.expr(n, in)
	}
	if i := slices.Index(out.Outputs, e); i >= 0 { // Sorting or grouping by a bare literal makes it text.
		out.Outputs[i] = typed(e)
	}
	return e
}

func (b *binding) orderBy(list []*pg.Node, out rel.Select, in *scope) []rel.SortKey {
	order := b.sortList(list, func(n *pg.Node) *rel.Expr { return b.sortKey(n, out, in) })
	return lists.Keep(order, func(k rel.SortKey) bool { return k.Expr.Has(rel.Ref, rel.Agg, rel.Over, rel.Nested) })
}

func (b *binding) sortList(list []*pg.Node, bindKey func(*pg.Node) *rel.Expr) []rel.SortKey {
	return lists.Map(list, func(n *pg.Node) rel.SortKey {
		by := n.GetSortBy()
		key := rel.SortKey{Expr: bindKey(by.Node), Direction: syntax.DirectionOf(by.SortbyDir, by.SortbyNulls)}
		if by.SortbyDir == pg.SortByDir_SORTBY_USING {
			b.giveUp("it uses ORDER BY ... USING")
		}
		return key
	})
}

// dependents adds to keys the ungrouped columns that a grouped primary key
// determines, as a spool of the table would not have that key.
func (b *binding) dependents(keys, used []*rel.Expr, items []*item) []*rel.Expr {
	var bare []*rel.Column
	for _, e := range used {
		e.Replace(func(x *rel.Expr) *rel.Expr {
			if x.Kind == rel.Agg {
				return x
			}
			if x.Kind == rel.Ref || x.Kind == rel.Nested {
				bare = append(bare, rel.ColumnsOf(x)...)
			}
			return nil
		})
	}
	isKey := func(c *rel.Column) bool {
		return slices.ContainsFunc(keys, func(k *rel.Expr) bool { return k.Col == c })
	}
	for _, it := range items {
		if it.table == nil || len(it.table.Table.PrimaryKey) == 0 {
			continue
		}
		grouped := lists.Keep(it.table.Cols, func(c *rel.Column) bool { return slices.Contains(it.table.Table.PrimaryKey, c.Base) && isKey(c) })
		for _, c := range it.table.Cols {
			if len(grouped) == len(it.table.Table.PrimaryKey) && slices.Contains(bare, c) && !isKey(c) {
				b.checkDependent(c, it.table.Table)
				keys = append(keys, rel.RefTo(c))
			}
		}
	}
	return keys
}

// checkDependent gives up unless grouping by c too leaves the groups as they are.
func (b *binding) checkDependent(c *rel.Column, t *catalog.Table) {
	typ, _, _ := strings.Cut(c.Type, catalog.Collate)
	others := []string{"jsonb", "bytea", "time", "interval", "inet"}
	switch {
	case len(t.Children) > 0 && !t.Partitioned:
		b.giveUp("%s is grouped through the primary key of %s, which does not cover its children", c.Name, t.FullName())
	case !rel.IsPlain(typ) && !b.Catalog.IsEnum(typ) && !slices.Contains(others, typ):
		b.giveUp("%s is grouped through a primary key, and its type %s is not known to have an equality", c.Name, typ)
	}
}

// aggregate groups out.Rel, and rewrites the rest of out to read the result.
func (b *binding) aggregate(out rel.Select, keys, having []*rel.Expr) rel.Select {
	r := &rel.Rel{Op: rel.Aggregate, Input: out.Rel}
	inputs := out.Rel.Columns()
	defined := map[string]*rel.Expr{}
	for _, e := range keys {
		if e.Has(rel.Nested, rel.Agg, rel.Over) || !e.Within(inputs) {
			b.giveUp("it groups by a subquery, an aggregate or an outer column")
		}
		if e.Kind != rel.Ref && e.Any(func(x *rel.Expr) bool { return x.Is("collate") }) {
			b.giveUp("it groups by an expression with COLLATE")
		}
		if e.Has(rel.Ref) && defined[e.ID()] == nil {
			key := rel.Def{Col: e.Col, Expr: e}
			if e.Kind != rel.Ref {
				key = b.define(nameFor(e, out, "key"), e)
			}
			r.Keys, defined[e.ID()] = append(r.Keys, key), rel.RefTo(key.Col)
		}
	}
	grouped := func(e *rel.Expr) *rel.Expr {
		id := e.ID()
		if e.Kind == rel.Agg && defined[id] == nil {
			if !e.Within(inputs) {
				b.giveUp("an aggregate reads a column of an outer query")
			}
			def := b.define(nameFor(e, out, e.Name), e)
			r.Defs, defined[id] = append(r.Defs, def), rel.RefTo(def.Col)
		}
		return defined[id]
	}
	if len(r.Keys) == 0 && len(keys) > 0 { // Constant keys make one group, but not of no rows.
		having = append(having, rel.Infix(">", "bool", rel.Aggregated("count", false, nil), rel.Integer(0)))
	}
	result := rewrite(out, grouped)
	conds := lists.Map(having, func(c *rel.Expr) *rel.Expr { return c.Replace(grouped) })
	for _, c := range rel.ColumnsOf(append(result.Exprs(), conds...)...) {
		if slices.Contains(inputs, c) && !slices.Contains(rel.DefCols(r.Keys), c) {
			b.giveUp("%s is not grouped, and the schema shows no grouped primary key that determines it", c.Name)
		}
	}
	result.Rel = r
	for _, c := range conds {
		if c.Has(rel.Over) {
			b.fail(-1, "HAVING cannot use a window function")
		}
		result.Rel = b.filtered(result.Rel, c)
	}
	return result
}

// nameFor names a computed column after the output that it is, if any.
func nameFor(e *rel.Expr, out rel.Select, otherwise string) string {
	id := e.ID()
	if i := slices.IndexFunc(out.Outputs, func(o *rel.Expr) bool { return o.ID() == id }); i >= 0 {
		return out.Names[i]
	}
	return otherwise
}

// windows makes one Window for each way in which the select list sorts rows.
func (b *binding) windows(out rel.Select) rel.Select {
	top := out.Rel
	bySort, defined := map[string]*rel.Rel{}, map[string]*rel.Expr{}
	result := rewrite(out, func(e *rel.Expr) *rel.Expr {
		if e.Kind != rel.Over {
			return nil
		}
		if slices.ContainsFunc(e.Args, func(a *rel.Expr) bool { return a.Has(rel.Over, rel.Nested) }) {
			b.giveUp("a window function has a subquery or another window function inside")
		}
		if defined[e.ID()] == nil {
			partition, order := e.Partitioning()
			sort := rel.List(rel.Call, "", "", "(", ",", ")", partition...).ID() + rel.OrderKey(order, (*rel.Expr).ID)
			if bySort[sort] == nil {
				top = &rel.Rel{Op: rel.Window, Input: top}
				bySort[sort] = top
			}
			def := b.define(nameFor(e, out, e.Name), e)
			bySort[sort].Defs, defined[e.ID()] = append(bySort[sort].Defs, def), rel.RefTo(def.Col)
		}
		return defined[e.ID()]
	})
	result.Rel = top
	return result
}

// computeApart gives columns of their own to the expressions that must not be
// copied into their readers: a subquery would run again, and COLLATE would
// become explicit there.
func (b *binding) computeApart(out rel.Select) rel.Select {
	r := &rel.Rel{Op: rel.Compute, Input: out.Rel}
	defined := map[string]*rel.Expr{}
	result := rewrite(out, func(e *rel.Expr) *rel.Expr {
		if !e.Any(func(x *rel.Expr) bool { return x.Kind == rel.Nested || x.Is("collate") }) {
			return e
		}
		if defined[e.ID()] == nil {
			def := b.define(nameFor(e, out, "value"), e)
			r.Defs, defined[e.ID()] = append(r.Defs, def), rel.RefTo(def.Col)
		}
		return defined[e.ID()]
	})
	if len(r.Defs) > 0 {
		result.Rel = r
	}
	return result
}
