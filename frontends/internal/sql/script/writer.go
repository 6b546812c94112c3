package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// writer turns steps into blocks. Each step is told the columns that are wanted
// of it, which is how projections are pushed down.
type writer struct {
	*statement
	spools map[*space.Step]*spool
	// outer spells the columns of the queries around a correlated subquery.
	outer []*block
	err   error
}

func (w *writer) begin(first, last int) *statement {
	w.statement = &statement{aliases: namer{}, workers: 1, first: first, last: last}
	return w.statement
}

func (w *writer) fail(format string, args ...any) {
	w.err = cmp.Or(w.err, fmt.Errorf(format, args...))
}

func (w *writer) column(b *block, c *rel.Column) string {
	for _, in := range slices.Backward(append(slices.Clone(w.outer), b)) {
		if spell := in.columns[c]; spell != nil {
			return spell()
		}
	}
	w.fail("cannot write the script: the plan lost the column %s", c.Name)
	return "NULL"
}

// expr spells e over b. Its subqueries are those of step s.
func (w *writer) expr(s *space.Step, b *block, e *rel.Expr) string {
	return e.Format(func(x *rel.Expr) string {
		if x.Kind == rel.Ref {
			return w.column(b, x.Col)
		}
		i := slices.IndexFunc(s.Subqueries, func(p space.SubqueryPlan) bool { return p.Subquery == x.Sub })
		if i < 0 {
			w.fail("cannot write the script: the plan lost a subquery")
			return "NULL"
		}
		w.outer = append(w.outer, b)
		defer func() { w.outer = w.outer[:len(w.outer)-1] }()
		return parenthesized(w.list(x.Sub.Outputs, s.Subqueries[i].Plan))
	})
}

func (w *writer) exprs(s *space.Step, b *block, exprs []*rel.Expr) []string {
	return lists.Map(exprs, func(e *rel.Expr) string { return w.expr(s, b, e) })
}

func (w *writer) operand(s *space.Step, b *block, e *rel.Expr) string {
	if e.Open {
		return "(" + w.expr(s, b, e) + ")"
	}
	return w.expr(s, b, e)
}

// conds spells conditions that will be joined by AND.
func (w *writer) conds(s *space.Step, b *block, exprs []*rel.Expr) []string {
	return lists.Map(exprs, func(e *rel.Expr) string {
		if e.Is("or") {
			return w.operand(s, b, e)
		}
		return w.expr(s, b, e)
	})
}

// wanting is want and the columns of exprs.
func wanting(want []*rel.Column, exprs ...*rel.Expr) []*rel.Column {
	return lists.Add(slices.Clone(want), rel.ColumnsOf(exprs...)...)
}

// list spells a query whose outputs need no names.
func (w *writer) list(outputs []*rel.Expr, s *space.Step) string {
	b := w.block(s, wanting(nil, outputs...))
	return b.text(w.exprs(s, b, outputs))
}

func (w *writer) query(q rel.Select, root *space.Step) string {
	want := wanting(nil, q.Exprs()...)
	b := w.block(root, want)
	order := func() string { return rel.OrderKey(q.Order, func(e *rel.Expr) string { return w.expr(root, b, e) }) }
	if len(q.Order) > 0 && b.order != order() {
		b = w.before(limitClause, b, want)
		b.order = order()
	}
	var list []string
	for i, e := range q.Outputs {
		text, name := w.expr(root, b, e), syntax.Ident(q.Names[i])
		if e.Kind != rel.Ref || !strings.HasSuffix(text, "."+name) {
			text += " AS " + name
		}
		list = append(list, text)
	}
	return b.text([]string{strings.Join(list, ", ")})
}

func (w *writer) named(b *block, c *rel.Column, name string) string {
	text := w.column(b, c)
	if strings.HasSuffix(text, "."+name) {
		return text
	}
	return text + " AS " + name
}

// before returns b if it has not reached that clause, or else a block that reads it.
func (w *writer) before(limit clause, b *block, want []*rel.Column) *block {
	if b.reached < limit {
		return b
	}
	return w.subquery(b, want)
}

// subquery returns a block that reads the wanted columns from b.
func (w *writer) subquery(b *block, want []*rel.Column) *block {
	var cols []*rel.Column
	var names, list []string
	taken := namer{}
	for _, c := range want {
		if b.columns[c] != nil {
			name := taken.fresh(c.Name)
			cols, names, list = append(cols, c), append(names, name), append(list, w.named(b, c, name))
		}
	}
	return w.item(parenthesized(b.text(list)), "t", cols, names)
}

// item is a block over one thing in FROM, under an alias of its own.
func (w *writer) item(sql, hint string, cols []*rel.Column, names []string) *block {
	alias := w.aliases.fresh(hint)
	b := &block{from: sql, columns: map[*rel.Column]func() string{}}
	if alias != sql {
		b.from += " AS " + alias
	}
	for i, c := range cols {
		b.columns[c] = func() string { return alias + "." + names[i] }
	}
	return b
}

func (w *writer) renamed(sql, hint string, cols []*rel.Column) *block {
	taken := namer{}
	names := lists.Map(cols, func(c *rel.Column) string { return taken.fresh(c.Name) })
	b := w.item(sql, hint, cols, names)
	if len(names) > 0 {
		b.from += " (" + strings.Join(names, ", ") + ")"
	}
	return b
}
