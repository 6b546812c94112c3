package space

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// maxLabel keeps one long condition from filling the screen.
const maxLabel = 160

func short(text string) string {
	if runes := []rune(syntax.OneLine(text)); len(runes) > maxLabel {
		return string(runes[:maxLabel-1]) + "…"
	}
	return syntax.OneLine(text)
}

// listed spells exprs after a prefix, or nothing if there are none.
func listed(prefix, sep string, exprs []*rel.Expr, spell func(*rel.Expr) string) string {
	if len(exprs) == 0 {
		return ""
	}
	parts := make([]string, len(exprs))
	for i, e := range exprs {
		if parts[i] = spell(e); e.Is("or") && len(exprs) > 1 {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	return prefix + short(strings.Join(parts, sep))
}

func where(conds []*rel.Expr) string { return listed(" where ", " AND ", conds, (*rel.Expr).String) }

func by(keys []*rel.Expr) string { return listed(" by ", ", ", keys, (*rel.Expr).String) }

func sortedBy(order []rel.SortKey) string { return short(rel.OrderKey(order, (*rel.Expr).String)) }

// describe names a relation briefly.
func describe(r *rel.Rel) string {
	switch r.Op {
	case rel.Scan:
		return r.Table.FullName()
	case rel.Source:
		return short(r.From.String())
	case rel.Aggregate:
		return short(fmt.Sprintf("aggregate of %s%s", describe(r.Input), by(rel.DefExprs(r.Keys))))
	case rel.Join, rel.SetOp:
		return short(strings.Join(lists.Map(r.Inputs(), describe), " "+cmp.Or(r.Text, "⋈")+" "))
	case rel.Window:
		return short("window over " + describe(r.Input))
	}
	return describe(r.Input)
}
