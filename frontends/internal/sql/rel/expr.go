package rel

import (
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// Column is one occurrence of a value per row. Two mentions of a table have
// different Columns.
type Column struct {
	// ID is unique within a batch.
	ID         int
	Name, Type string
	// Alias is what the query calls the column's table, if it has one.
	Alias string
	// Base is set for a table's column, and Def for a computed one.
	Base *catalog.Column
	Def  *Expr
}

// Kind is the broad class of an expression.
type Kind int

// The kinds of expression.
const (
	// Ref reads Col.
	Ref Kind = iota
	// Const is a literal; Name is its value.
	Const
	// Operator is an operator or a construct such as "and", "in" or "case".
	Operator
	// Cast converts to Type.
	Cast
	// Call is a scalar function.
	Call
	// Agg is an aggregate function.
	Agg
	// Over is a window function.
	Over
	// Nested is a subquery; Args are the outer columns that it reads.
	Nested
)

// Expr is an immutable scalar expression. It carries its own spelling, so all
// that changes its meaning is both printed and compared.
type Expr struct {
	Kind Kind
	Name string
	// Type is "" if it is not known, and "unknown" for a bare string or NULL.
	Type string
	// Text surrounds Args: it has one more element.
	Text []string
	Args []*Expr
	// Open is set if the expression needs parentheses as an operand.
	Open bool
	// Declared is set for a call of one of the schema's functions.
	Declared bool

	Col    *Column
	Sub    *Subquery
	Agg    *AggCall
	Window *WindowCall
}

// AggCall is the form of an aggregate with no ORDER BY. Its Args are its
// arguments, then the FILTER condition if it has one.
type AggCall struct{ Distinct, Filtered bool }

// WindowCall is how a window function sees its rows.
type WindowCall struct {
	// Partitions and Order describe the last of Args.
	Partitions int
	Order      []syntax.Direction
	// LooksAhead is set if a row's value depends on rows after its peers.
	LooksAhead bool
	// ByRows is set if its frame counts rows, and so splits ties.
	ByRows bool
}

// Subquery is a query inside an expression.
type Subquery struct {
	Select
	// Outer are the columns of enclosing queries that it reads.
	Outer []*Column
	// ReadsWith is set if it mentions a WITH query defined outside it.
	ReadsWith bool
	key       string
}

// RefTo reads a column.
func RefTo(c *Column) *Expr { return &Expr{Kind: Ref, Col: c, Type: c.Type, Name: c.Name} }

// Literal is a constant with its spelling.
func Literal(value, spelling, typ string) *Expr {
	return &Expr{Kind: Const, Name: value, Type: typ, Text: []string{spelling}, Open: strings.HasPrefix(spelling, "-")}
}

// List spells args between open and end, apart by sep.
func List(kind Kind, name, typ, open, sep, end string, args ...*Expr) *Expr {
	e := &Expr{Kind: kind, Name: name, Type: typ, Text: slices.Repeat([]string{sep}, len(args)+1), Args: args, Open: open == ""}
	e.Text[len(args)] = ""
	e.Text[0] = open
	e.AppendText(end)
	return e
}

// AppendText continues the spelling of an expression that is being built.
func (e *Expr) AppendText(text string) { e.Text[len(e.Text)-1] += text }

// Append gives it a further argument, after a text.
func (e *Expr) Append(before string, arg *Expr) {
	e.AppendText(before)
	e.Text, e.Args = append(e.Text, ""), append(e.Args, arg)
}

// AppendList gives it arguments apart by sep, after a text if there are any.
func (e *Expr) AppendList(before, sep string, args ...*Expr) {
	for _, arg := range args {
		e.Append(before, arg)
		before = sep
	}
}

// Integer is a constant of type int4.
func Integer(n int) *Expr { return Literal(strconv.Itoa(n), strconv.Itoa(n), "int4") }

// OrZero is e, or 0 in place of NULL.
func OrZero(e *Expr, typ string) *Expr {
	return List(Call, "coalesce", typ, "COALESCE(", ", ", ")", e, Integer(0))
}

// Infix joins args by an operator.
func Infix(op, typ string, args ...*Expr) *Expr {
	if len(args) == 1 {
		return args[0]
	}
	return List(Operator, op, typ, "", " "+strings.ToUpper(op)+" ", "", args...)
}

// CastTo converts e to a type with the given spelling.
func CastTo(e *Expr, typ, spelling string) *Expr {
	return List(Cast, typ, typ, "CAST(", "", " AS "+spelling+")", e)
}

// Aggregated calls an aggregate; no args means "*", and filter may be nil.
func Aggregated(name string, distinct bool, filter *Expr, args ...*Expr) *Expr {
	open := name + "("
	if distinct {
		open += "DISTINCT "
	} else if len(args) == 0 {
		open += "*"
	}
	e := List(Agg, name, AggType(name, args), open, ", ", ")", slices.Clone(args)...)
	e.Agg = &AggCall{distinct, filter != nil}
	if filter != nil {
		e.Append(" FILTER (WHERE ", filter)
		e.AppendText(")")
	}
	return e
}

// AggParts returns the arguments and the filter of an aggregate with an AggCall.
func (e *Expr) AggParts() (args []*Expr, filter *Expr) {
	if e.Agg.Filtered {
		return e.Args[:len(e.Args)-1], e.Args[len(e.Args)-1]
	}
	return e.Args, nil
}

// Nest makes a subquery an expression.
func Nest(s Select, readsWith bool) *Expr {
	sub := &Subquery{Select: s, Outer: s.Free(), ReadsWith: readsWith}
	canon := &Canon{outer: sub.Outer}
	sub.key = canon.selectKey(s)
	e := &Expr{Kind: Nested, Sub: sub, Args: lists.Map(sub.Outer, RefTo)}
	if len(s.Outputs) == 1 {
		e.Type = s.Outputs[0].Type
	}
	return e
}

// Indexed reports whether e is a column by which an index or a partitioning may find rows.
func (e *Expr) Indexed() bool {
	switch {
	case e.Kind != Ref:
		return false
	case e.Col.Base == nil:
		return e.Col.Def != nil && e.Col.Def.Indexed()
	}
	return slices.ContainsFunc(e.Col.Base.Table.Family(), func(t *catalog.Table) bool {
		col := t.Column(e.Col.Base.Name)
		return col != nil && col.Searchable
	})
}

// Base returns the table's column that e is, or nil.
func (e *Expr) Base() *catalog.Column {
	if e.Kind != Ref {
		return nil
	}
	return e.Col.Base
}

// Is reports whether e is one of the named operators.
func (e *Expr) Is(ops ...string) bool { return e.Kind == Operator && slices.Contains(ops, e.Name) }

// Any reports whether test holds for e or a part of it, outside subqueries.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(a *Expr) bool { return a.Any(test) })
}

// Has reports whether a part of e is of one of the kinds.
func (e *Expr) Has(kinds ...Kind) bool {
	return e.Any(func(x *Expr) bool { return slices.Contains(kinds, x.Kind) })
}

// collect adds to found, once each, what pick gives for the parts of exprs, outside subqueries.
func collect[T any](found []*T, exprs []*Expr, pick func(*Expr) *T) []*T {
	for _, e := range exprs {
		if item := pick(e); item != nil {
			found = lists.Add(found, item)
		}
		found = collect(found, e.Args, pick)
	}
	return found
}

// ColumnsOf lists the columns that the expressions read, each once.
func ColumnsOf(exprs ...*Expr) []*Column {
	return collect(nil, exprs, func(e *Expr) *Column { return e.Col })
}

// SubqueriesOf lists the subqueries in the expressions, each once.
func SubqueriesOf(exprs ...*Expr) []*Subquery {
	return collect(nil, exprs, func(e *Expr) *Subquery { return e.Sub })
}

// Within reports whether e reads only the given columns.
func (e *Expr) Within(cols []*Column) bool {
	return !e.Any(func(x *Expr) bool { return x.Kind == Ref && !slices.Contains(cols, x.Col) })
}

// Replace rewrites e from the top: where with returns nil, it goes on to the
// parts. It leaves subqueries alone.
func (e *Expr) Replace(with func(*Expr) *Expr) *Expr {
	if other := with(e); other != nil {
		return other
	}
	if len(e.Args) == 0 || e.Kind == Nested {
		return e
	}
	changed := *e
	changed.Args = lists.Map(e.Args, func(a *Expr) *Expr { return a.Replace(with) })
	return &changed
}

// ReplaceColumns is Replace for the columns alone.
func (e *Expr) ReplaceColumns(with func(*Column) *Expr) *Expr {
	return e.Replace(func(x *Expr) *Expr {
		if x.Kind == Ref {
			return with(x.Col)
		}
		return nil
	})
}

// Expand replaces the columns that defs define by their definitions.
func (e *Expr) Expand(defs []Def) *Expr {
	return e.ReplaceColumns(func(c *Column) *Expr { return lists.Find(defs, func(d Def) bool { return d.Col == c }).Expr })
}

// Format spells e, with leaf spelling columns and subqueries.
func (e *Expr) Format(leaf func(*Expr) string) string {
	if e.Kind == Ref || e.Kind == Nested {
		return leaf(e)
	}
	var b strings.Builder
	for i, a := range e.Args {
		b.WriteString(e.Text[i])
		if e.Open && a.Open {
			b.WriteString("(" + a.Format(leaf) + ")")
		} else {
			b.WriteString(a.Format(leaf))
		}
	}
	b.WriteString(e.Text[len(e.Args)])
	return b.String()
}

// String spells e for people.
func (e *Expr) String() string {
	return e.Format(func(x *Expr) string {
		if x.Kind == Nested {
			return "(subquery)"
		}
		return x.Col.Name
	})
}

// Qualified is String with the tables' aliases.
func (e *Expr) Qualified() string {
	return e.Format(func(x *Expr) string {
		if x.Kind == Ref && x.Col.Alias != "" {
			return x.Col.Alias + "." + x.Col.Name
		}
		return x.String()
	})
}

// ID is equal for equal expressions over the same Columns.
func (e *Expr) ID() string { return e.Key(func(c *Column) string { return "#" + strconv.Itoa(c.ID) }) }

// Key is equal for expressions that mean the same, given names for columns. It
// ignores the order of operands where that does not matter.
func (e *Expr) Key(name func(*Column) string) string {
	if e.Kind == Ref {
		return name(e.Col)
	}
	args := lists.Map(e.Args, func(a *Expr) string { return a.Key(name) })
	head := strings.Join(e.Text, "\x00")
	switch {
	case e.Kind == Nested:
		head = e.Sub.key
	case e.Is("and", "or", "=", "<>"):
		slices.Sort(args)
	case e.Is("in"):
		slices.Sort(args[1:])
	case e.Is(">", ">="):
		slices.Reverse(args)
		head = strings.ReplaceAll(head, ">", "<")
	}
	return Digest(append(args, head)...)
}

// Conjuncts splits a condition at its ANDs.
func Conjuncts(e *Expr) []*Expr { return operands(e, "and") }

func operands(e *Expr, op string) []*Expr {
	if !e.Is(op) {
		return []*Expr{e}
	}
	return lists.FlatMap(e.Args, func(a *Expr) []*Expr { return operands(a, op) })
}
