// Package rel is the relational algebra that queries are bound to.
//
// There is no projection operator: a select list is expressions over the
// columns of a [Rel], and whoever reads a Rel takes just the columns it needs.
// [Canon] gives equal keys to equal results, whatever their aliases.
package rel

import (
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// Op is a relational operator.
type Op int

// The operators.
const (
	// Scan reads Table, spelled Text, as Cols.
	Scan Op = iota
	// Source is the constant rows of From, as Cols: VALUES or a function.
	Source
	// Join joins Leaves and keeps the rows that pass Where. One leaf makes a filter.
	Join
	// Aggregate groups Input by Keys and computes Defs.
	Aggregate
	// Window adds Defs, which share a partitioning and an order, to Input.
	Window
	// Compute adds Defs to Input.
	Compute
	// Limit sorts Input by Order and applies the clause Text, which may be empty.
	Limit
	// SetOp combines Branches by Text, such as "UNION ALL", as Cols.
	SetOp
)

// Rel is an immutable relation. Op says which fields it uses.
type Rel struct {
	Op Op
	// Alias is what the query calls it.
	Alias    string
	Text     string
	Table    *catalog.Table
	From     *Expr
	Cols     []*Column
	Input    *Rel
	Keys     []Def
	Defs     []Def
	Order    []SortKey
	Leaves   []Leaf
	Where    []*Expr
	Branches []Select
	// Rows is how many rows a Source has or a Limit reads; negative if unknown.
	Rows float64
}

// Def defines a column. A grouping key that is a plain column keeps its Column.
type Def struct {
	Col  *Column
	Expr *Expr
}

// JoinKind is how a leaf joins the others.
type JoinKind string

// The kinds of join. A Full leaf is the second of exactly two, with no Where.
const (
	Inner JoinKind = "inner"
	Left  JoinKind = "left"
	Full  JoinKind = "full"
	Semi  JoinKind = "semi"
	Anti  JoinKind = "anti"
)

// Leaf is an input of a Join. The first is always Inner, and Inner ones have no On.
type Leaf struct {
	Rel  *Rel
	Kind JoinKind
	On   []*Expr
}

// SortKey is one term of an ordering.
type SortKey struct {
	Expr *Expr
	syntax.Direction
}

// SortExprs returns the expressions of an ordering.
func SortExprs(order []SortKey) []*Expr {
	return lists.Map(order, func(k SortKey) *Expr { return k.Expr })
}

// OrderKey spells an ordering, given a spelling of expressions.
func OrderKey(order []SortKey, spell func(*Expr) string) string {
	return strings.Join(lists.Map(order, func(k SortKey) string { return spell(k.Expr) + k.SQL() }), ", ")
}

// DefExprs returns the expressions of definitions.
func DefExprs(defs ...[]Def) []*Expr {
	return lists.Map(slices.Concat(defs...), func(d Def) *Expr { return d.Expr })
}

// DefCols returns the columns of definitions.
func DefCols(defs ...[]Def) []*Column {
	return lists.Map(slices.Concat(defs...), func(d Def) *Column { return d.Col })
}

// Select is a relation with its select list.
type Select struct {
	Rel     *Rel
	Outputs []*Expr
	Names   []string
	// Order is set for a whole query only; elsewhere ORDER BY is a Limit.
	Order []SortKey
}

// Exprs lists the expressions of the select list and its ORDER BY.
func (s Select) Exprs() []*Expr { return slices.Concat(s.Outputs, SortExprs(s.Order)) }

// Columns lists what a reader of r may use.
func (r *Rel) Columns() []*Column {
	switch r.Op {
	case Join:
		return lists.FlatMap(r.Leaves, Leaf.Columns)
	case Aggregate:
		return DefCols(r.Keys, r.Defs)
	case Window, Compute, Limit:
		return slices.Concat(r.Input.Columns(), DefCols(r.Defs))
	}
	return r.Cols
}

// Columns lists what the leaf adds to its join.
func (l Leaf) Columns() []*Column {
	if l.Kind == Semi || l.Kind == Anti {
		return nil
	}
	return l.Rel.Columns()
}

// Inputs lists the relations that r reads directly, outside subqueries.
func (r *Rel) Inputs() []*Rel {
	switch {
	case r.Input != nil:
		return []*Rel{r.Input}
	case r.Op == SetOp:
		return []*Rel{r.Branches[0].Rel, r.Branches[1].Rel}
	}
	return lists.Map(r.Leaves, func(l Leaf) *Rel { return l.Rel })
}

// Exprs lists the expressions that r itself evaluates.
func (r *Rel) Exprs() []*Expr {
	exprs := slices.Concat(DefExprs(r.Keys, r.Defs), SortExprs(r.Order), r.Where)
	for _, l := range r.Leaves {
		exprs = append(exprs, l.On...)
	}
	for _, b := range r.Branches {
		exprs = append(exprs, b.Outputs...)
	}
	return exprs
}

// Visit calls visit for r and all below it, subqueries included.
func (r *Rel) Visit(visit func(*Rel)) {
	visit(r)
	for _, in := range r.Inputs() {
		in.Visit(visit)
	}
	for _, s := range SubqueriesOf(r.Exprs()...) {
		s.Rel.Visit(visit)
	}
}

// Free lists the columns that s reads and does not define.
func (s Select) Free() []*Column {
	defined := map[*Column]bool{}
	exprs := slices.Clone(s.Outputs)
	var walk func(*Rel)
	walk = func(r *Rel) {
		for _, c := range slices.Concat(r.Cols, DefCols(r.Defs)) {
			defined[c] = true
		}
		for _, k := range r.Keys {
			defined[k.Col] = defined[k.Col] || k.Expr.Col != k.Col
		}
		exprs = append(exprs, r.Exprs()...)
		for _, in := range r.Inputs() {
			walk(in)
		}
	}
	walk(s.Rel)
	return slices.DeleteFunc(ColumnsOf(exprs...), func(c *Column) bool { return defined[c] })
}

// Partitioning returns how the window function e divides and sorts its rows.
func (e *Expr) Partitioning() (partition []*Expr, order []SortKey) {
	w := e.Window
	tail := e.Args[len(e.Args)-len(w.Order)-w.Partitions:]
	for i, d := range w.Order {
		order = append(order, SortKey{tail[w.Partitions+i], d})
	}
	return tail[:w.Partitions], order
}
