// Package bind resolves a query's names against a catalog and turns it into
// relational algebra.
//
// A query that the algebra cannot express, or whose rows could change with its
// plan, is opaque. Binding still goes through it, to report unknown names.
package bind

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// Past these sizes, counted after WITH queries and views are expanded, a query is opaque.
const (
	maxSelects   = 500
	maxDepth     = 64
	maxExprParts = 5000
)

// Query is a bound statement.
type Query struct {
	rel.Select
	Written *syntax.Statement
	Frame   syntax.Frame
	Footprint
	// Opaque, unless empty, says why the query must run as written.
	Opaque string
	// Confidential is set if its text may hold a password, a key or rows.
	Confidential bool
	// Tables has an entry for each time that a table is read.
	Tables []*catalog.Table
	// Derived lists the views that it is the first to read, each after those that
	// it reads, and any table that it creates.
	Derived []Derived
}

// SortColumns lists the outputs that the query is sorted by, up to the first key that is none.
func (q *Query) SortColumns() []int {
	var columns []int
	for _, key := range q.Order {
		i := slices.IndexFunc(q.Outputs, func(e *rel.Expr) bool { return e.ID() == key.Expr.ID() })
		if i < 0 || q.Opaque != "" {
			break
		}
		columns = append(columns, i)
	}
	return columns
}

// Binder binds the queries of one batch.
type Binder struct {
	Catalog *catalog.Catalog

	columns int
	derived []Derived
	views   map[*catalog.Table]view
	// namesOnly is set to find a view's columns, for which those of other views suffice.
	namesOnly bool
	// incomplete is set once a statement may have made tables or columns that the catalog lacks.
	incomplete bool
	// failure is that of fetching a view's definition.
	failure error
}

// NewBinder returns a binder that keeps c up to date with the statements that it binds.
func NewBinder(c *catalog.Catalog) *Binder {
	c.Describe = Describe
	return &Binder{Catalog: c, views: map[*catalog.Table]view{}}
}

// binding is the state of one query. It keeps the first error and goes on with
// placeholders, so that its methods need not return one.
type binding struct {
	*Binder
	query     Query
	stmt      *syntax.Statement
	err       error
	selects   int
	depth     int
	withReads int
	// fence names a WITH query that PostgreSQL computes apart from its readers, if there is one.
	fence string
	// unordered names a table whose columns are in no known order, if there is one.
	unordered string
	// guessed is set if the names of the outputs may be wrong.
	guessed bool
}

// checkPlannable looks for what shows only once conditions have been placed.
func (b *binding) checkPlannable(r *rel.Rel) {
	if other := rel.Decorrelate(b.small(r)); other != nil {
		r = other
	}
	// Without the fence, this could meet rows that the WITH query leaves out.
	unsafe := func(e *rel.Expr) bool { return e.Kind != rel.Agg && e.Kind != rel.Over && !e.Total() }
	if b.fence != "" && slices.ContainsFunc(r.Exprs(), unsafe) {
		b.giveUp("WITH %s is read twice, and may guard an expression that can raise an error", b.fence)
	}
	for _, s := range rel.SubqueriesOf(r.Exprs()...) {
		// The WITH query would run once per outer row, where PostgreSQL runs it once.
		if s.ReadsWith && len(s.Outer) > 0 {
			b.giveUp("a correlated subquery reads a WITH query")
		}
	}
}

func (b *binding) fail(offset int32, format string, args ...any) {
	if b.err == nil {
		b.err = b.stmt.Errorf(offset, format, args...)
	}
}

func (b *binding) giveUp(format string, args ...any) {
	if b.query.Opaque == "" {
		b.query.Opaque = fmt.Sprintf(format, args...)
	}
}

// building reports whether the algebra will be used.
func (b *binding) building() bool { return b.err == nil && b.query.Opaque == "" }

func (b *binding) column(name, typ string) *rel.Column {
	b.columns++
	return &rel.Column{ID: b.columns, Name: name, Type: typ}
}

func (b *binding) define(name string, e *rel.Expr) rel.Def {
	col := b.column(name, e.Type)
	col.Def = e
	return rel.Def{Col: col, Expr: e}
}

func null() *rel.Expr { return rel.Literal("", "NULL", "unknown") }

func oneRow() *rel.Rel {
	return &rel.Rel{Op: rel.Source, From: rel.Literal("", "(SELECT)", ""), Rows: 1}
}

// anyName among a relation's names means that its columns are not all known.
const anyName = "\x00"

func unknownRows() rel.Select {
	return rel.Select{Rel: oneRow(), Names: []string{anyName}, Outputs: []*rel.Expr{null()}}
}

// selectAll selects the columns that r itself defines.
func selectAll(r *rel.Rel) rel.Select {
	return rel.Select{Rel: r, Outputs: lists.Map(r.Cols, rel.RefTo), Names: lists.Map(r.Cols, func(c *rel.Column) string { return c.Name })}
}

// statement binds a whole SELECT, VALUES or set operation.
func (b *binding) statement(s *pg.SelectStmt, outer *scope) rel.Select {
	b.selects++
	b.depth++
	defer func() { b.depth-- }()
	tooLarge := b.selects > maxSelects || b.depth > maxDepth
	if tooLarge {
		b.giveUp("it has more than %d SELECTs, or nests more than %d", maxSelects, maxDepth)
	}
	if tooLarge || b.err != nil {
		return unknownRows()
	}
	if len(s.LockingClause) > 0 {
		b.giveUp("it locks rows")
	}
	inner := b.withClause(s.WithClause, outer)
	defer b.checkUnread(inner, outer)
	var out rel.Select
	switch {
	case s.Op > pg.SetOperation_SETOP_NONE:
		out = b.sortedByName(b.setOperation(s, inner), s, inner)
	case len(s.ValuesLists) > 0:
		out = b.sortedByName(b.values(s, inner), s, inner)
	default:
		out = b.block(s, inner)
	}
	out = b.limit(out, s, inner)
	if !b.building() && slices.Contains(out.Names, "?column?") { // It may be a subquery's column, whose name is lost.
		out.Names, out.Outputs = append(slices.Clone(out.Names), anyName), append(slices.Clone(out.Outputs), null())
	}
	return out
}

// nested binds a query that another reads.
func (b *binding) nested(s *pg.SelectStmt, outer *scope) rel.Select {
	out := b.branch(s, outer)
	out.Outputs = lists.Map(out.Outputs, typed)
	return out
}

// branch is nested, but leaves bare literals for a set operation to give a type.
func (b *binding) branch(s *pg.SelectStmt, outer *scope) rel.Select {
	out := b.statement(s, outer)
	if len(out.Order) > 0 && s.LimitCount == nil && s.LimitOffset == nil {
		out.Rel = &rel.Rel{Op: rel.Limit, Input: out.Rel, Order: out.Order, Rows: -1}
	}
	out.Order = nil
	return out
}

// typed gives a bare literal the type that it has as a column.
func typed(e *rel.Expr) *rel.Expr {
	if e.Type == "unknown" {
		return rel.CastTo(e, "text", "text")
	}
	return e
}

func (b *binding) setOperation(s *pg.SelectStmt, outer *scope) rel.Select {
	left, right := b.branch(s.Larg, outer), b.branch(s.Rarg, outer)
	r := &rel.Rel{Op: rel.SetOp, Branches: []rel.Select{left, right}, Text: strings.TrimPrefix(s.Op.String(), "SETOP_")}
	if s.All {
		r.Text += " ALL"
	}
	if len(left.Outputs) != len(right.Outputs) {
		if !slices.Contains(left.Names, anyName) && !slices.Contains(right.Names, anyName) {
			b.fail(-1, "the two sides of %s have %d and %d columns", r.Text, len(left.Outputs), len(right.Outputs))
		}
		return left
	}
	for i, name := range left.Names {
		sides := []*rel.Expr{left.Outputs[i], right.Outputs[i]}
		for _, e := range sides {
			if e.Kind == rel.Ref && e.Col.Def != nil && explicit(e.Col.Def) {
				b.giveUp("a column of %s has COLLATE", r.Text)
			}
		}
		col := b.column(name, b.collated(rel.CommonType(sides...), sides...))
		col.Def = left.Outputs[i]
		r.Cols = append(r.Cols, col)
	}
	return selectAll(r)
}

func (b *binding) values(s *pg.SelectStmt, outer *scope) rel.Select {
	var rows []*rel.Expr
	for _, row := range s.ValuesLists {
		items := b.exprs(row.GetList().GetItems(), &scope{parent: outer})
		if len(rows) > 0 && len(items) != len(rows[0].Args) {
			b.fail(-1, "the rows of VALUES differ in length")
			return unknownRows()
		}
		rows = append(rows, rel.List(rel.Operator, "row", "", "(", ", ", ")", items...))
	}
	r := b.source(rel.List(rel.Operator, "values", "", "(VALUES ", ", ", ")", rows...), float64(len(rows)))
	for i := range rows[0].Args {
		cells := lists.Map(rows, func(row *rel.Expr) *rel.Expr { return row.Args[i] })
		r.Cols = append(r.Cols, b.column(fmt.Sprint("column", i+1), b.collated(rel.CommonType(cells...), cells...)))
	}
	return selectAll(r)
}

func (b *binding) source(from *rel.Expr, rows float64) *rel.Rel {
	if from.Has(rel.Ref, rel.Nested) {
		b.giveUp("VALUES or a function in FROM reads columns or a subquery")
	}
	return &rel.Rel{Op: rel.Source, From: from, Rows: rows}
}

// sortedByName binds the ORDER BY of a query that has only its output columns.
func (b *binding) sortedByName(out rel.Select, s *pg.SelectStmt, outer *scope) rel.Select {
	in := &scope{parent: outer, items: []*item{{names: out.Names, exprs: out.Outputs, star: true}}}
	out.Order = b.orderBy(s.SortClause, out, in)
	if len(rel.SubqueriesOf(rel.SortExprs(out.Order)...)) > 0 {
		b.giveUp("VALUES is sorted by a subquery")
	}
	return out
}

func (b *binding) limit(out rel.Select, s *pg.SelectStmt, outer *scope) rel.Select {
	if s.LimitCount == nil && s.LimitOffset == nil {
		return out
	}
	r := &rel.Rel{Op: rel.Limit, Input: out.Rel, Order: out.Order, Rows: -1}
	number := func(n *pg.Node) int32 {
		if b.expr(n, &scope{parent: outer}); n.GetAConst().GetIval() == nil || n.GetAConst().GetIval().Ival < 0 {
			b.giveUp("its LIMIT or OFFSET is not a plain number")
		}
		return n.GetAConst().GetIval().GetIval()
	}
	offset := int32(0)
	if s.LimitOffset != nil {
		offset = number(s.LimitOffset)
		r.Text = fmt.Sprintf("OFFSET %d", offset)
	}
	if s.LimitCount != nil && !s.LimitCount.GetAConst().GetIsnull() {
		count := number(s.LimitCount)
		r.Rows = float64(count) + float64(offset)
		if s.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES {
			r.Text += fmt.Sprintf(" FETCH FIRST %d ROWS WITH TIES", count)
		} else {
			r.Text = fmt.Sprintf("LIMIT %d %s", count, r.Text)
		}
		r.Text = syntax.OneLine(r.Text)
	}
	if len(out.Order) == 0 {
		b.giveUp("LIMIT or OFFSET without ORDER BY picks rows that depend on the plan")
	}
	out.Rel = r
	return out
}
