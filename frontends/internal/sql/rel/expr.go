package rel

import (
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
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
	Order      []Direction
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
	text := []string{open}
	for i := range args {
		if i > 0 {
			text = append(text, sep)
		}
	}
	if len(args) == 0 {
		text[0] += end
	} else {
		text = append(text, end)
	}
	return &Expr{Kind: kind, Name: name, Type: typ, Text: text, Args: args, Open: open == ""}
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
		e.Text[len(e.Text)-1] += " FILTER (WHERE "
		e.Text, e.Args = append(e.Text, ")"), append(e.Args, filter)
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
	e := &Expr{Kind: Nested, Sub: sub}
	for _, c := range sub.Outer {
		e.Args = append(e.Args, RefTo(c))
	}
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

// Is reports whether e is the named operator.
func (e *Expr) Is(op string) bool { return e.Kind == Operator && e.Name == op }

// Any reports whether test holds for e or a part of it, outside subqueries.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(a *Expr) bool { return a.Any(test) })
}

// Has reports whether a part of e is of that kind.
func (e *Expr) Has(kind Kind) bool { return e.Any(func(x *Expr) bool { return x.Kind == kind }) }

// Walk visits every part of each expression, outside subqueries.
func Walk(visit func(*Expr), exprs ...*Expr) {
	for _, e := range exprs {
		visit(e)
		Walk(visit, e.Args...)
	}
}

// ColumnsOf lists the columns that the expressions read, each once.
func ColumnsOf(exprs ...*Expr) []*Column {
	var cols []*Column
	Walk(func(e *Expr) {
		if e.Kind == Ref && !slices.Contains(cols, e.Col) {
			cols = append(cols, e.Col)
		}
	}, exprs...)
	return cols
}

// SubqueriesOf lists the subqueries in the expressions, each once.
func SubqueriesOf(exprs ...*Expr) []*Subquery {
	var subs []*Subquery
	Walk(func(e *Expr) {
		if e.Kind == Nested && !slices.Contains(subs, e.Sub) {
			subs = append(subs, e.Sub)
		}
	}, exprs...)
	return subs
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
	changed.Args = make([]*Expr, len(e.Args))
	for i, a := range e.Args {
		changed.Args[i] = a.Replace(with)
	}
	return &changed
}

// Expand replaces the columns that defs define by their definitions.
func (e *Expr) Expand(defs []Def) *Expr {
	return e.Replace(func(x *Expr) *Expr {
		if i := slices.IndexFunc(defs, func(d Def) bool { return d.Col == x.Col }); i >= 0 {
			return defs[i].Expr
		}
		return nil
	})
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
	args := make([]string, len(e.Args))
	for i, a := range e.Args {
		args[i] = a.Key(name)
	}
	head := strings.Join(e.Text, "\x00")
	switch {
	case e.Kind == Nested:
		head = e.Sub.key
	case e.Is("and") || e.Is("or") || e.Is("=") || e.Is("<>"):
		slices.Sort(args)
	case e.Is("in"):
		slices.Sort(args[1:])
	case e.Is(">") || e.Is(">="):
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
	var all []*Expr
	for _, a := range e.Args {
		all = append(all, operands(a, op)...)
	}
	return all
}
