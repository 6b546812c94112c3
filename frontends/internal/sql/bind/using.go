package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// using returns the columns of a join, and the conditions of USING or NATURAL.
func (b *binding) using(j *pg.JoinExpr, left, right side) (*item, []*rel.Expr) {
	leftNames, leftExprs := starOf(left.items)
	rightNames, rightExprs := starOf(right.items)
	shared := syntax.Strings(j.UsingClause)
	if j.IsNatural {
		shared = lists.Keep(leftNames, func(n string) bool { return n != anyName && slices.Contains(rightNames, n) })
	}
	merged := &item{star: true}
	var on []*rel.Expr
	for _, name := range shared {
		ref := &pg.ColumnRef{Fields: []*pg.Node{pg.MakeStrNode(name)}, Location: j.Rarg.GetRangeVar().GetLocation()}
		l, r := b.columnRef(ref, &scope{items: left.items}), b.columnRef(ref, &scope{items: right.items})
		on = append(on, rel.Infix("=", "bool", l, r))
		merged.names = append(merged.names, name)
		merged.exprs = append(merged.exprs, b.merged(j.Jointype, name, l, r))
	}
	exprs := slices.Concat(leftExprs, rightExprs)
	for i, name := range slices.Concat(leftNames, rightNames) {
		if !slices.Contains(shared, name) {
			merged.names = append(merged.names, name)
			merged.exprs = append(merged.exprs, exprs[i])
		}
	}
	return merged, on
}

// merged is the one column that USING makes of two. PostgreSQL converts both to
// their common type, and in an inner join takes the one that needs no
// converting, which shows where equal values differ, as 1 and 1.00 do.
func (b *binding) merged(kind pg.JoinType, name string, l, r *rel.Expr) *rel.Expr {
	either := choice("coalesce", []*rel.Expr{l, r})
	either.Type = b.collated(either.Type, l, r)
	kept := l
	if kind == pg.JoinType_JOIN_RIGHT || kind == pg.JoinType_JOIN_INNER && l.Type != either.Type && r.Type == either.Type {
		kept = r
	}
	known := modifier(l) != "" && modifier(r) != ""
	resized := known && modifier(l) != modifier(r)
	isText := func(e *rel.Expr) bool { return e.Type == "text" || e.Type == "varchar" }
	// as is not COALESCE, which would keep a condition on the column from an index.
	as := func(typ string) *rel.Expr {
		if kept.Type == typ && (!resized || modifier(kept) == catalog.NoModifier) {
			return kept
		}
		return rel.CastTo(kept, typ, typ)
	}
	switch {
	case kind == pg.JoinType_JOIN_FULL:
		return either
	case l.Type == r.Type && (rel.EqualIsSame(l.Type) || known && !resized), isText(l) && isText(r):
		return as(l.Type)
	case rel.IsInteger(l.Type) && rel.IsInteger(r.Type):
		return as(either.Type)
	case kind == pg.JoinType_JOIN_LEFT && collationOf(l.Type) == collationOf(r.Type):
		return either
	}
	b.giveUp("the two columns of USING (%s) may differ in type, scale or collation", name)
	return null()
}

// modifier is the length or scale of a stored column, or "" if it is not known.
func modifier(e *rel.Expr) string {
	if e.Base() == nil {
		return ""
	}
	return e.Col.Base.Modifier
}
