package bind

import (
	"maps"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// distinctOn returns how many leading keys of out.Order are those of DISTINCT ON.
func (b *binding) distinctOn(clause []*pg.Node, out rel.Select, in *scope) int {
	if len(clause) == 0 || clause[0].GetNode() == nil {
		return 0
	}
	keys, sorted := map[string]bool{}, map[string]bool{}
	for _, n := range clause {
		keys[b.sortKey(n, out, in).ID()] = true
	}
	leading := 0
	for ; leading < len(out.Order) && keys[out.Order[leading].Expr.ID()]; leading++ {
		sorted[out.Order[leading].Expr.ID()] = true
	}
	if leading == len(out.Order) || !maps.Equal(keys, sorted) {
		b.giveUp("DISTINCT ON with no further ORDER BY picks rows that depend on the plan")
	}
	return leading
}

// firstOfEach keeps the first row, in out's order, for each value of its leading keys.
func (b *binding) firstOfEach(out rel.Select, leading int) *rel.Rel {
	number := windowed(rel.List(rel.Call, "row_number", "int8", "row_number(", "", ")"), rel.SortExprs(out.Order[:leading]), out.Order[leading:], "")
	def := b.define("row_number", number)
	numbered := &rel.Rel{Op: rel.Window, Input: out.Rel, Defs: []rel.Def{def}}
	return rel.Filter(numbered, rel.Infix("=", "bool", rel.RefTo(def.Col), rel.Integer(1)))
}
