package rel

import (
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
)

// Filter keeps the rows of r that pass every condition.
func Filter(r *Rel, conds ...*Expr) *Rel {
	if len(conds) == 0 {
		return r
	}
	leaves, where := r.flatten()
	for _, cond := range lists.FlatMap(lists.FlatMap(conds, Conjuncts), factor) {
		leaves, where = place(leaves, where, cond)
	}
	return newJoin(leaves, where)
}

// Joined joins two relations. Inner and left joins merge into one graph, within
// which they can be reordered.
func Joined(kind JoinKind, left, right *Rel, on ...*Expr) *Rel {
	conds := lists.FlatMap(on, Conjuncts)
	if kind == Full {
		return newJoin([]Leaf{{Rel: left, Kind: Inner}, {right, Full, conds}}, nil)
	}
	leaves, where := left.flatten()
	if kind == Inner {
		more, moreWhere := right.flatten()
		return Filter(newJoin(append(leaves, more...), append(where, moreWhere...)), conds...)
	}
	own, across := lists.Split(conds, func(c *Expr) bool { return c.Has(Ref) && c.Within(right.Columns()) })
	return newJoin(append(leaves, Leaf{Filter(right, own...), kind, across}), where)
}

func newJoin(leaves []Leaf, where []*Expr) *Rel {
	if len(leaves) == 1 && len(where) == 0 {
		return leaves[0].Rel
	}
	return &Rel{Op: Join, Leaves: leaves, Where: where}
}

func (r *Rel) flatten() ([]Leaf, []*Expr) {
	if r.Op != Join || r.Leaves[len(r.Leaves)-1].Kind == Full {
		return []Leaf{{Rel: r, Kind: Inner}}, nil
	}
	return slices.Clone(r.Leaves), slices.Clone(r.Where)
}

// place adds a condition to a join: as a semi-join, inside a leaf, or to where.
func place(leaves []Leaf, where []*Expr, cond *Expr) ([]Leaf, []*Expr) {
	if leaf, ok := semiJoin(cond); ok {
		return append(leaves, leaf), where
	}
	for i, l := range leaves {
		if l.Kind == Inner && cond.Has(Ref) && !cond.Has(Nested) {
			if pushed := pushInto(l.Rel, cond); pushed != nil {
				leaves[i].Rel = pushed
				return leaves, where
			}
		}
	}
	return leaves, append(where, cond)
}

// pushInto returns r with cond applied below it, or nil if that changes the result.
func pushInto(r *Rel, cond *Expr) *Rel {
	pushed := *r
	switch r.Op {
	case Aggregate:
		if !cond.Within(DefCols(r.Keys)) {
			return nil
		}
		cond = cond.Expand(r.Keys)
	case Window:
		keys, _ := r.Defs[0].Expr.Partitioning()
		plain := lists.Keep(keys, func(e *Expr) bool { return e.Kind == Ref && IsPlain(e.Type) })
		if !cond.Within(ColumnsOf(plain...)) {
			return nil
		}
	case Compute:
		if !cond.Within(r.Input.Columns()) {
			return nil
		}
	default:
		return nil
	}
	pushed.Input = Filter(r.Input, cond)
	return &pushed
}

// factor takes what all arms of an OR have in common out of it.
func factor(cond *Expr) []*Expr {
	if !cond.Is("or") || cond.Has(Nested) {
		return []*Expr{cond}
	}
	arms := operands(cond, "or")
	count := map[string]int{}
	for i, arm := range arms {
		for _, c := range Conjuncts(arm) {
			if id := c.ID(); count[id] == i {
				count[id]++
			}
		}
	}
	inAll := func(c *Expr) bool { return count[c.ID()] == len(arms) }
	common := lists.Keep(Conjuncts(arms[0]), inAll)
	if len(common) == 0 {
		return []*Expr{cond}
	}
	for i, arm := range arms {
		rest := lists.Drop(Conjuncts(arm), inAll)
		if len(rest) == 0 {
			return common
		}
		arms[i] = Infix("and", "bool", rest...)
	}
	return append(common, Infix("or", "bool", arms...))
}

// semiJoin turns EXISTS, NOT EXISTS or IN into a leaf, if the subquery is
// correlated through its own WHERE alone. NOT IN stays a condition, since
// NULLs make it differ from an anti-join.
func semiJoin(cond *Expr) (Leaf, bool) {
	leaf := Leaf{Kind: Semi}
	if cond.Is("not") && cond.Args[0].Is("exists") {
		leaf.Kind, cond = Anti, cond.Args[0]
	}
	if !cond.Is("exists", "in subquery") {
		return leaf, false
	}
	sub := cond.Args[len(cond.Args)-1].Sub
	leaves, where := sub.Rel.flatten()
	inside := sub.Rel.Columns()
	where, leaf.On = lists.Split(where, func(c *Expr) bool { return c.Within(inside) })
	leaf.Rel = newJoin(leaves, where)
	if cond.Is("in subquery") {
		if len(sub.Outputs) != 1 || cond.Args[0].Is("row") {
			return leaf, false
		}
		leaf.On = append(leaf.On, Infix("=", "bool", cond.Args[0], sub.Outputs[0]))
	}
	return leaf, len(leaf.On) > 0 && len(SubqueriesOf(leaf.On...)) == 0 && len(Select{Rel: leaf.Rel}.Free()) == 0
}
