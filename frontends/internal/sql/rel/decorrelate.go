package rel

import (
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
)

// Decorrelate returns r with its correlated scalar aggregates as left joins to
// grouped ones, or nil if it has none that can be. The result has r's rows and
// columns, and further columns.
func Decorrelate(r *Rel) *Rel {
	var added []Leaf
	rewrite := func(e *Expr) *Expr {
		return e.Replace(func(x *Expr) *Expr {
			if x.Is("exists", "in subquery", "quantified") {
				return x
			}
			if x.Kind != Nested || len(x.Args) == 0 {
				return nil
			}
			leaf, value := grouped(x.Sub)
			if value != nil {
				added = append(added, leaf)
			}
			return value
		})
	}
	other := *r
	joined := &other
	switch r.Op {
	case Join:
		other.Where = lists.Map(r.Where, rewrite)
	case Compute:
		other.Defs = lists.Map(r.Defs, func(d Def) Def { return Def{d.Col, rewrite(d.Expr)} })
		leaves, where := r.Input.flatten()
		joined = &Rel{Op: Join, Leaves: leaves, Where: where}
		other.Input = joined
	}
	if joined.Leaves = slices.Concat(joined.Leaves, added); len(added) == 0 || len(joined.Leaves) > MaxLeaves {
		return nil
	}
	return &other
}

// grouped computes a subquery for all outer rows at once. It returns the leaf to
// join and the subquery's value, or a nil value if that might change a result or
// raise an error on a row that the subquery never reads.
func grouped(sub *Subquery) (Leaf, *Expr) {
	r := sub.Rel
	if r.Op != Aggregate || len(r.Keys) > 0 || len(sub.Outputs) != 1 || sub.Outputs[0].Has(Nested) {
		return Leaf{}, nil
	}
	inside := r.Input.Columns()
	leaves, where := r.Input.flatten()
	where, on := lists.Split(where, func(c *Expr) bool { return c.Within(inside) })
	all := &Rel{Op: Aggregate, Input: newJoin(leaves, where), Defs: r.Defs}
	for _, c := range on {
		own, outer := lists.Split(c.Args, func(a *Expr) bool { return a.Kind == Ref && a.Within(inside) })
		if !c.Is("=") || len(own) != 1 || !outer[0].Within(sub.Outer) || own[0].Type != outer[0].Type || !IsPlain(own[0].Type) || !c.Infallible() {
			return Leaf{}, nil
		}
		if !slices.Contains(DefCols(all.Keys), own[0].Col) {
			all.Keys = append(all.Keys, Def{own[0].Col, own[0]})
		}
	}
	if len(on) == 0 || len(Select{Rel: all}.Free()) > 0 || !all.Total() {
		return Leaf{}, nil
	}
	var unmatched []Def // An outer row with no group must see the aggregates of no rows.
	for _, d := range r.Defs {
		if d.Expr.Name == "count" {
			unmatched = append(unmatched, Def{d.Col, OrZero(RefTo(d.Col), "int8")})
		}
	}
	return Leaf{all, Left, on}, sub.Outputs[0].Expand(unmatched)
}
