package bind

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

func (b *binding) exprs(nodes []*pg.Node, in *scope) []*rel.Expr {
	return lists.Map(nodes, b.within(in))
}

// within binds expressions in one scope.
func (b *binding) within(in *scope) func(*pg.Node) *rel.Expr {
	return func(n *pg.Node) *rel.Expr { return b.expr(n, in) }
}

// optional binds a clause that may be absent, as no expression or one.
func (b *binding) optional(n *pg.Node, in *scope) []*rel.Expr {
	if n == nil {
		return nil
	}
	return []*rel.Expr{b.expr(n, in)}
}

func (b *binding) expr(n *pg.Node, in *scope) *rel.Expr {
	e := b.anyExpr(n, in)
	parts := 0
	if e.Any(func(*rel.Expr) bool { parts++; return parts > maxExprParts }) {
		b.giveUp("an expression has more than %d parts", maxExprParts)
	}
	if !b.building() {
		return null()
	}
	if e.Is("collate") || e.Kind == rel.Nested || n.GetColumnRef() != nil {
		return e
	}
	e.Type = b.collated(e.Type, e.Args...)
	if (e.Kind == rel.Agg || e.Kind == rel.Over) && explicit(e) {
		b.giveUp("%s() takes its collation from COLLATE", e.Name)
	}
	return e
}

// spelled is a construct whose text surrounds its arguments.
func spelled(name, typ string, open bool, text []string, args ...*rel.Expr) *rel.Expr {
	return &rel.Expr{Kind: rel.Operator, Name: name, Type: typ, Text: text, Args: args, Open: open}
}

func not(e *rel.Expr) *rel.Expr { return spelled("not", "bool", true, []string{"NOT ", ""}, e) }

func (b *binding) anyExpr(node *pg.Node, in *scope) *rel.Expr {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return b.columnRef(n.ColumnRef, in)
	case *pg.Node_AConst:
		if variable := b.stmt.VariableAt(n.AConst.Location); variable != "" {
			return rel.List(rel.Call, rel.Variable, "unknown", variable, "", "")
		}
		return literal(n.AConst)
	case *pg.Node_AExpr:
		return b.operator(n.AExpr, in)
	case *pg.Node_BoolExpr:
		args := b.exprs(n.BoolExpr.Args, in)
		if n.BoolExpr.Boolop == pg.BoolExprType_NOT_EXPR {
			return not(args[0])
		}
		return rel.Infix(strings.ToLower(strings.TrimSuffix(n.BoolExpr.Boolop.String(), "_EXPR")), "bool", args...)
	case *pg.Node_NullTest:
		test := strings.ReplaceAll(n.NullTest.Nulltesttype.String(), "_", " ")
		return spelled(strings.ToLower(test), "bool", true, []string{"", " " + test}, b.expr(n.NullTest.Arg, in))
	case *pg.Node_BooleanTest:
		test := strings.ReplaceAll(n.BooleanTest.Booltesttype.String(), "_", " ")
		return spelled("is", "bool", true, []string{"", " " + test}, b.expr(n.BooleanTest.Arg, in))
	case *pg.Node_TypeCast:
		return b.cast(n.TypeCast, in)
	case *pg.Node_CollateClause:
		name := syntax.Qualified(syntax.Strings(n.CollateClause.Collname)...)
		typ := catalog.Collate + syntax.Last(n.CollateClause.Collname)
		return spelled("collate", typ, true, []string{"", " COLLATE " + name}, b.expr(n.CollateClause.Arg, in))
	case *pg.Node_CaseExpr:
		return b.caseExpr(n.CaseExpr, in)
	case *pg.Node_CoalesceExpr:
		return choice("coalesce", b.exprs(n.CoalesceExpr.Args, in))
	case *pg.Node_MinMaxExpr:
		return choice(strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_")), b.exprs(n.MinMaxExpr.Args, in))
	case *pg.Node_AArrayExpr:
		return rel.List(rel.Operator, "array", "", "ARRAY[", ", ", "]", b.exprs(n.AArrayExpr.Elements, in)...)
	case *pg.Node_AIndirection:
		return b.subscript(n.AIndirection, in)
	case *pg.Node_SqlvalueFunction:
		return valueFunction(n.SqlvalueFunction)
	case *pg.Node_FuncCall:
		return b.call(n.FuncCall, in)
	case *pg.Node_SubLink:
		return b.subquery(n.SubLink, in)
	case *pg.Node_ParamRef:
		b.giveUp("it has parameters")
	case *pg.Node_RowExpr:
		b.giveUp("it uses a row as a value")
	}
	node.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		b.giveUp("it uses syntax that the planner does not know (%s)", field.JSONName())
		b.checkNames(v.Message().Interface(), in)
		return true
	})
	return null()
}

// checkNames binds the columns and subqueries inside a construct that is not understood.
func (b *binding) checkNames(construct proto.Message, in *scope) {
	syntax.Walk(construct, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.ColumnRef:
			b.columnRef(n, in)
		case *pg.SelectStmt:
			b.statement(n, in)
		default:
			return true
		}
		return false
	})
}

func literal(c *pg.A_Const) *rel.Expr {
	switch v := c.Val.(type) {
	case *pg.A_Const_Ival:
		return rel.Integer(int(v.Ival.Ival))
	case *pg.A_Const_Fval:
		text, typ := v.Fval.Fval, "numeric"
		if _, err := strconv.ParseInt(text, 10, 32); err == nil {
			typ = "int4"
		} else if !strings.ContainsAny(text, ".eE") || strings.ContainsAny(text, "xX") {
			typ = ""
			if _, err := strconv.ParseInt(text, 10, 64); err == nil {
				typ = "int8"
			}
		}
		return rel.Literal(text, text, typ)
	case *pg.A_Const_Boolval:
		text := strconv.FormatBool(v.Boolval.Boolval)
		return rel.Literal(text, strings.ToUpper(text), "bool")
	case *pg.A_Const_Sval:
		return rel.Literal(v.Sval.Sval, syntax.Literal(v.Sval.Sval), "unknown")
	case *pg.A_Const_Bsval:
		return rel.Literal(v.Bsval.Bsval, v.Bsval.Bsval[:1]+syntax.Literal(v.Bsval.Bsval[1:]), "bit")
	}
	return null()
}

func choice(name string, args []*rel.Expr) *rel.Expr {
	return rel.List(rel.Call, name, rel.CommonType(args...), strings.ToUpper(name)+"(", ", ", ")", args...)
}

func valueFunction(f *pg.SQLValueFunction) *rel.Expr {
	text, precise := strings.CutSuffix(strings.TrimPrefix(f.Op.String(), "SVFOP_"), "_N")
	name := strings.ToLower(text)
	if precise {
		text += "(" + strconv.Itoa(int(f.Typmod)) + ")"
	}
	typ := map[string]string{"current_date": "date", "current_timestamp": "timestamptz", "localtimestamp": "timestamp"}[name]
	return rel.List(rel.Call, name, typ, text, "", "")
}

// operand binds one side of a comparison, which may be a row.
func (b *binding) operand(n *pg.Node, in *scope) *rel.Expr {
	if row := n.GetRowExpr(); row != nil {
		return rel.List(rel.Operator, "row", "", "ROW(", ", ", ")", b.exprs(row.Args, in)...)
	}
	return b.expr(n, in)
}

var likeWords = map[string]string{"~~": "LIKE", "!~~": "NOT LIKE", "~~*": "ILIKE", "!~~*": "NOT ILIKE"}

func (b *binding) operator(a *pg.A_Expr, in *scope) *rel.Expr {
	op := syntax.Last(a.Name)
	if len(a.Name) > 1 {
		b.giveUp("it names an operator's schema")
	}
	if a.Lexpr == nil {
		arg := b.expr(a.Rexpr, in)
		if op == "-" && rel.IsNumber(arg.Type) {
			return spelled("negate", arg.Type, true, []string{"- ", ""}, arg)
		}
		return spelled("prefix", "", true, []string{op + " ", ""}, arg)
	}
	if list := a.Rexpr.GetList(); list != nil {
		return b.listOperator(a.Kind, op, b.expr(a.Lexpr, in), b.exprs(list.Items, in))
	}
	bindSide := b.expr
	if a.Lexpr.GetRowExpr() != nil && a.Rexpr.GetRowExpr() != nil {
		bindSide = b.operand
	}
	left, right := bindSide(a.Lexpr, in), bindSide(a.Rexpr, in)
	switch a.Kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		word := strings.TrimPrefix(a.Kind.String(), "AEXPR_OP_")
		return spelled("quantified", "bool", true, []string{"", " " + op + " " + word + " (", ")"}, left, right)
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return spelled("distinct", "bool", true, []string{"", " IS DISTINCT FROM ", ""}, left, right)
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return spelled("distinct", "bool", true, []string{"", " IS NOT DISTINCT FROM ", ""}, left, right)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		e := choice("nullif", []*rel.Expr{left, right})
		if left.Type != right.Type && left.Type != "numeric" || !rel.IsExact(right.Type) {
			e.Type = ""
		}
		return e
	}
	e := rel.Infix(op, rel.OperatorType(op, left, right), left, right)
	if word, ok := likeWords[op]; ok {
		e.Text[1] = " " + word + " "
	}
	return e
}

// listOperator binds IN, and BETWEEN as the comparisons that PostgreSQL makes of it.
func (b *binding) listOperator(kind pg.A_Expr_Kind, op string, left *rel.Expr, list []*rel.Expr) *rel.Expr {
	if kind == pg.A_Expr_Kind_AEXPR_IN {
		name := map[string]string{"=": "in", "<>": "not in"}[op]
		e := rel.List(rel.Operator, name, "bool", "", ", ", ")", append([]*rel.Expr{left}, list...)...)
		e.Text[1] = " " + strings.ToUpper(name) + " ("
		return e
	}
	if left.Has(rel.Nested) {
		return spelled("between", "bool", true, []string{"", " " + op + " ", " AND ", ""}, left, list[0], list[1])
	}
	between := func(low, high *rel.Expr) *rel.Expr {
		return rel.Infix("and", "bool", rel.Infix(">=", "bool", left, low), rel.Infix("<=", "bool", left, high))
	}
	e := between(list[0], list[1])
	if strings.HasSuffix(op, "SYMMETRIC") {
		if e.Has(rel.Nested) {
			b.giveUp("BETWEEN SYMMETRIC has a subquery")
		}
		e = rel.Infix("or", "bool", e, between(list[1], list[0]))
	}
	if strings.HasPrefix(op, "NOT") {
		return not(e)
	}
	return e
}

// intervalFields spells the modifier of INTERVAL '1' YEAR and its kin.
var intervalFields = map[string]string{"4": "year", "2": "month", "8": "day", "1024": "hour", "2048": "minute", "4096": "second"}

func (b *binding) cast(c *pg.TypeCast, in *scope) *rel.Expr {
	t, typ := c.TypeName, syntax.TypeOf(c.TypeName)
	var mods []string
	for _, m := range t.Typmods {
		if m.GetAConst().GetIval() == nil {
			b.giveUp("it casts to %s with a modifier that is not a number", typ)
		}
		mods = append(mods, strconv.Itoa(int(m.GetAConst().GetIval().GetIval())))
	}
	name := syntax.Qualified(syntax.Strings(t.Names)...)
	if base := strings.TrimSuffix(typ, "[]"); rel.IsPlain(base) || base == "interval" && len(mods) == 0 {
		name = base
	}
	if len(mods) > 0 {
		name += "(" + strings.Join(mods, ",") + ")"
	}
	e := rel.CastTo(b.expr(c.Arg, in), typ, name+strings.Repeat("[]", len(t.ArrayBounds)))
	if c.Arg.GetAConst().GetSval() != nil && len(mods) == 0 && (rel.IsTime(typ) || typ == "interval") {
		e.Text = []string{typ + " ", ""}
	} else if c.Arg.GetAConst().GetSval() != nil && len(mods) == 1 && typ == "interval" && intervalFields[mods[0]] != "" {
		e.Text = []string{"interval ", " " + intervalFields[mods[0]]}
	}
	return e
}

func (b *binding) caseExpr(c *pg.CaseExpr, in *scope) *rel.Expr {
	e := spelled("case", "", false, []string{"CASE"})
	var results []*rel.Expr
	e.AppendList(" ", "", b.optional(c.Arg, in)...)
	for _, w := range c.Args {
		e.Append(" WHEN ", b.expr(w.GetCaseWhen().Expr, in))
		result := b.expr(w.GetCaseWhen().Result, in)
		e.Append(" THEN ", result)
		results = append(results, result)
	}
	otherwise := b.optional(c.Defresult, in)
	e.AppendList(" ELSE ", "", otherwise...)
	e.AppendText(" END")
	e.Type = rel.CommonType(append(results, otherwise...)...)
	return e
}

func (b *binding) subscript(n *pg.A_Indirection, in *scope) *rel.Expr {
	e := spelled("subscript", "", false, []string{"(", ")"}, b.expr(n.Arg, in))
	add := func(before string, index *pg.Node) {
		e.AppendText(before)
		e.AppendList("", "", b.optional(index, in)...)
	}
	for _, step := range n.Indirection {
		switch index := step.GetAIndices(); {
		case index == nil:
			b.giveUp("it reads a field of a composite value")
		case index.IsSlice:
			add("[", index.Lidx)
			add(" : ", index.Uidx)
		default:
			add("[", index.Uidx)
		}
		add("]", nil)
	}
	return e
}

func (b *binding) subquery(link *pg.SubLink, in *scope) *rel.Expr {
	var test *rel.Expr
	if link.Testexpr != nil {
		test = b.operand(link.Testexpr, in)
	}
	reads := b.withReads
	s := b.nested(link.Subselect.GetSelectStmt(), in)
	if len(link.OperName) > 1 {
		b.giveUp("it names an operator's schema")
	}
	if !b.building() {
		return null()
	}
	if link.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK {
		s.Outputs, s.Names = nil, nil
	}
	sub, op := rel.Nest(s, b.withReads > reads), syntax.Last(link.OperName)
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return spelled("exists", "bool", false, []string{"EXISTS ", ""}, sub)
	case pg.SubLinkType_ANY_SUBLINK:
		if op == "" || op == "=" {
			return spelled("in subquery", "bool", true, []string{"", " IN ", ""}, test, sub)
		}
		return spelled("quantified", "bool", true, []string{"", " " + op + " ANY ", ""}, test, sub)
	case pg.SubLinkType_ALL_SUBLINK:
		return spelled("quantified", "bool", true, []string{"", " " + op + " ALL ", ""}, test, sub)
	case pg.SubLinkType_EXPR_SUBLINK:
		if len(s.Outputs) != 1 {
			b.fail(link.Location, "the subquery must return one column")
		}
		return sub
	}
	b.giveUp("ARRAY(SELECT ...) depends on the order of rows")
	return null()
}
