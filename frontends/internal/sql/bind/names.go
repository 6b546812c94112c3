package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// columnName is the name that PostgreSQL gives an output without an alias.
// A firm name is kept through a cast or CASE. e is the bound node, or nil.
func columnName(node *pg.Node, e *rel.Expr) (name string, firm bool) {
	arg := func(i int) *rel.Expr {
		if e == nil || len(e.Args) == 0 {
			return nil
		}
		return e.Args[(i+len(e.Args))%len(e.Args)]
	}
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return syntax.Last(n.ColumnRef.Fields), true
	case *pg.Node_FuncCall:
		return syntax.Last(n.FuncCall.Funcname), true
	case *pg.Node_AIndirection:
		if field := syntax.Last(n.AIndirection.Indirection); field != "" {
			return field, true
		}
		return columnName(n.AIndirection.Arg, arg(0))
	case *pg.Node_CollateClause:
		return columnName(n.CollateClause.Arg, arg(0))
	case *pg.Node_TypeCast:
		if name, firm = columnName(n.TypeCast.Arg, arg(0)); !firm {
			name = syntax.Last(n.TypeCast.TypeName.Names)
		}
		return name, firm
	case *pg.Node_CaseExpr:
		if name, firm = columnName(n.CaseExpr.Defresult, arg(-1)); !firm {
			name = "case"
		}
		return name, firm
	case *pg.Node_CoalesceExpr:
		return "coalesce", true
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_")), true
	case *pg.Node_SqlvalueFunction:
		return valueFunction(n.SqlvalueFunction).Name, true
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *pg.Node_SubLink:
		switch {
		case n.SubLink.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK:
			return "exists", true
		case e != nil && e.Kind == rel.Nested && len(e.Sub.Names) == 1:
			return e.Sub.Names[0], true
		}
	}
	return "?column?", false
}
