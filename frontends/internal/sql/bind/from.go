package bind

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/suggest"
)

// side is a bound part of a FROM clause.
type side struct {
	rel   *rel.Rel
	items []*item
}

func (b *binding) fromClause(nodes []*pg.Node, outer *scope) side {
	all := side{rel: oneRow()}
	for i, n := range nodes {
		next := b.fromItem(n, &scope{parent: outer, items: all.items})
		if i > 0 {
			next.rel = b.joined(rel.Inner, all.rel, next.rel)
		}
		all = side{next.rel, b.together(all.items, next.items)}
	}
	return all
}

func (b *binding) together(left, right []*item) []*item {
	for _, it := range right {
		if twin := (&scope{items: left}).item(it.alias); twin != nil && it.alias != "" {
			if it.table == nil || twin.table == nil || it.table.Table == twin.table.Table {
				b.fail(-1, "the name %q is given to two tables; give one an alias", it.alias)
			}
			b.giveUp("two tables are called %s", it.alias)
			it.names, twin.names = []string{anyName}, []string{anyName}
			it.exprs, twin.exprs = []*rel.Expr{null()}, []*rel.Expr{null()}
		}
	}
	return slices.Concat(left, right)
}

func (b *binding) joined(kind rel.JoinKind, left, right *rel.Rel, on ...*rel.Expr) *rel.Rel {
	if !b.building() {
		return left
	}
	return b.small(rel.Joined(kind, left, right, on...))
}

func (b *binding) filtered(r *rel.Rel, conds ...*rel.Expr) *rel.Rel {
	if !b.building() {
		return r
	}
	return b.small(rel.Filter(r, conds...))
}

func (b *binding) small(r *rel.Rel) *rel.Rel {
	if len(r.Leaves) > rel.MaxLeaves {
		b.giveUp("it joins more than %d inputs", rel.MaxLeaves)
	}
	return r
}

// fromItem binds one item; earlier holds the items to its left.
func (b *binding) fromItem(n *pg.Node, earlier *scope) side {
	switch n := n.Node.(type) {
	case *pg.Node_RangeVar:
		return b.relation(n.RangeVar, earlier.parent)
	case *pg.Node_JoinExpr:
		return b.join(n.JoinExpr, earlier)
	case *pg.Node_RangeFunction:
		return b.function(n.RangeFunction, earlier)
	case *pg.Node_RangeSubselect:
		sees := earlier.parent
		if n.RangeSubselect.Lateral {
			b.giveUp("it uses LATERAL")
			sees = earlier
		}
		return b.aliased(b.nested(n.RangeSubselect.Subquery.GetSelectStmt(), sees), "", n.RangeSubselect.Alias)
	case *pg.Node_RangeTableSample:
		b.giveUp("it samples a table")
		return b.fromItem(n.RangeTableSample.Relation, earlier)
	}
	b.giveUp("it uses XMLTABLE or JSON_TABLE")
	return b.aliased(unknownRows(), "", cmp.Or(n.GetJsonTable().GetAlias(), n.GetRangeTableFunc().GetAlias()))
}

func (b *binding) aliased(out rel.Select, name string, alias *pg.Alias) side {
	if alias != nil {
		name, out.Names = alias.Aliasname, b.renamed(out.Names, syntax.Strings(alias.Colnames), -1)
	}
	for i, e := range out.Outputs {
		if e.Kind == rel.Ref && e.Col.Base == nil && out.Names[i] != anyName {
			e.Col.Name = out.Names[i]
		}
	}
	r := *out.Rel
	if r.Alias == "" || r.Op != rel.Scan {
		r.Alias = name
	}
	return side{&r, []*item{{alias: name, names: out.Names, exprs: out.Outputs, star: true}}}
}

func (b *binding) relation(v *pg.RangeVar, outer *scope) side {
	if w := outer.withQuery(v.Relname); w != nil && v.Schemaname == "" {
		return b.aliased(b.readWith(w), v.Relname, v.Alias)
	}
	t := b.table(v)
	if t == nil {
		return b.aliased(unknownRows(), v.Relname, v.Alias)
	}
	b.query.Tables = append(b.query.Tables, t)
	scan := &rel.Rel{Op: rel.Scan, Table: t, Text: syntax.Qualified(v.Schemaname, v.Relname)}
	for _, base := range t.Columns {
		col := b.column(base.Name, base.Type)
		col.Base, col.Alias = base, cmp.Or(v.Alias.GetAliasname(), v.Relname)
		scan.Cols = append(scan.Cols, col)
	}
	s := b.aliased(selectAll(scan), v.Relname, v.Alias)
	s.items[0].table = s.rel
	return s
}

// table finds a table whose columns are known, or returns nil.
func (b *binding) table(v *pg.RangeVar) *catalog.Table {
	all := b.Catalog.Namesakes(v.Schemaname, v.Relname)
	for _, t := range all {
		if t.View != nil {
			b.readView(t)
		}
	}
	if len(all) != 1 {
		b.noSingleTable(v, all)
		return nil
	}
	t := all[0]
	if t.Opaque != "" {
		b.giveUp("the columns of %s are not known: %s", t.FullName(), t.Opaque)
		return nil
	}
	if !v.Inh {
		b.giveUp("it uses ONLY")
	}
	if t.Unordered {
		b.unordered = t.FullName()
		if len(v.Alias.GetColnames()) > 0 {
			b.needColumnOrder()
		}
	}
	return t
}

// noSingleTable says why a name has no table, or several.
func (b *binding) noSingleTable(v *pg.RangeVar, all []*catalog.Table) {
	switch {
	case len(all) > 1:
		b.giveUp("search_path decides whether %s is %s or %s", v.Relname, all[0].FullName(), all[1].FullName())
	case v.Schemaname == "pg_catalog", v.Schemaname == "information_schema", v.Schemaname == "" && strings.HasPrefix(v.Relname, "pg_"):
		b.giveUp("%s is a catalog of the system", v.Relname)
	case b.Catalog.Sequences[v.Relname] || strings.HasSuffix(v.Relname, "_seq"): // A serial column has one too.
		b.giveUp("%s is taken for a sequence", v.Relname)
	case b.Catalog.Unplaced(v.Relname) != nil:
		b.giveUp("search_path decides whether %s was created in %s", v.Relname, v.Schemaname)
	default:
		name := catalog.FullName(v.Schemaname, v.Relname)
		b.fail(v.Location, "unknown table %q%s", name, suggest.Hint(name, b.Catalog.TableNames()))
	}
}

// needColumnOrder is called where columns are taken by their positions.
func (b *binding) needColumnOrder() {
	if b.unordered != "" {
		b.giveUp("%s inherits columns, whose order a schema file does not settle", b.unordered)
		b.guessed = true
	}
}

// unknownSetRows is how many rows a function is taken to return.
const unknownSetRows = 1000

func (b *binding) function(f *pg.RangeFunction, earlier *scope) side {
	call := f.Functions[0].GetList().GetItems()[0].GetFuncCall()
	name := syntax.Last(call.GetFuncname())
	args := b.exprs(call.GetArgs(), earlier)
	_, declared := b.Catalog.Functions[name]
	simple := name == "generate_series" || name == "unnest" && len(args) == 1
	if !simple || declared || len(call.Funcname) > 1 || f.Ordinality || f.IsRowsfrom || len(f.Coldeflist) > 0 {
		b.giveUp("it reads from the function %s", name)
	}
	r := b.source(rel.List(rel.Call, name, "", name+"(", ", ", ")", args...), unknownSetRows)
	if !b.building() {
		return b.aliased(unknownRows(), name, f.Alias)
	}
	r.Cols = []*rel.Column{b.column(cmp.Or(f.Alias.GetAliasname(), name), "")}
	if name == "generate_series" && len(args) >= 2 {
		r.Cols[0].Type = rel.CommonType(args[:2]...)
		low, errLow := strconv.ParseFloat(args[0].Name, 64)
		high, errHigh := strconv.ParseFloat(args[1].Name, 64)
		if span := math.Abs(high-low) + 1; errLow == nil && errHigh == nil && len(args) == 2 && span < 1e15 {
			r.Rows = span
		}
	}
	return b.aliased(selectAll(r), name, f.Alias)
}

var joinKinds = map[pg.JoinType]rel.JoinKind{
	pg.JoinType_JOIN_INNER: rel.Inner, pg.JoinType_JOIN_LEFT: rel.Left, pg.JoinType_JOIN_RIGHT: rel.Left, pg.JoinType_JOIN_FULL: rel.Full,
}

func (b *binding) join(j *pg.JoinExpr, earlier *scope) side {
	left := b.fromItem(j.Larg, earlier)
	right := b.fromItem(j.Rarg, &scope{parent: earlier.parent, items: slices.Concat(earlier.items, left.items)})
	if j.Jointype == pg.JoinType_JOIN_RIGHT || j.Jointype == pg.JoinType_JOIN_FULL {
		left = b.nullable(left)
	}
	if j.Jointype == pg.JoinType_JOIN_LEFT || j.Jointype == pg.JoinType_JOIN_FULL {
		right = b.nullable(right)
	}
	merged, on := b.using(j, left, right)
	out := side{items: b.together(left.items, right.items)}
	on = append(on, b.optional(j.Quals, &scope{parent: earlier.parent, items: out.items})...)
	for _, it := range out.items {
		it.star = false
	}
	out.items = append(out.items, merged)
	if j.Jointype == pg.JoinType_JOIN_RIGHT {
		left, right = right, left
	}
	out.rel = b.joined(joinKinds[j.Jointype], left.rel, right.rel, on...)
	if j.JoinUsingAlias != nil {
		n := min(len(j.UsingClause), len(merged.names))
		out.items = append(out.items, &item{alias: j.JoinUsingAlias.Aliasname, names: merged.names[:n], exprs: merged.exprs[:n]})
	}
	if len(j.Alias.GetColnames()) > 0 {
		b.needColumnOrder()
	}
	if j.Alias != nil {
		return b.aliased(rel.Select{Rel: out.rel, Names: merged.names, Outputs: merged.exprs}, "", j.Alias)
	}
	return out
}

// nullable computes a side's expressions below the outer join that may replace
// them by NULL.
func (b *binding) nullable(s side) side {
	own := s.rel.Columns()
	computed := map[*rel.Expr]*rel.Expr{}
	var defs []rel.Def
	for _, it := range s.items {
		it.exprs = slices.Clone(it.exprs)
		for i, e := range it.exprs {
			if e.Kind == rel.Ref && slices.Contains(own, e.Col) {
				continue
			}
			if computed[e] == nil {
				defs = append(defs, b.define(it.names[i], e))
				computed[e] = rel.RefTo(defs[len(defs)-1].Col)
			}
			it.exprs[i] = computed[e]
		}
	}
	if len(defs) > 0 {
		s.rel = &rel.Rel{Op: rel.Compute, Alias: s.rel.Alias, Input: s.rel, Defs: defs}
	}
	return s
}
