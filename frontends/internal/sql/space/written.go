package space

import (
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// InWrittenOrder returns a whole join with the query's own order of tables and of
// conditions, since even that of its equalities sways PostgreSQL's estimates. Any
// other step, and a join of which a spool holds a part, is returned as it is.
func (s *Step) InWrittenOrder() *Step {
	j := s.graph
	if j == nil || s.sides.left|s.sides.right != j.All() {
		return s
	}
	whole := &Step{}
	leaves := make([]*Step, len(j.Leaves))
	if !s.gather(j, leaves, whole) {
		return s
	}
	conds := lists.Drop(j.rel.Where, func(c *rel.Expr) bool {
		repeated := c.Has(rel.Nested) && !slices.ContainsFunc(j.Preds, func(p rel.Pred) bool { return p.Expr == c })
		return repeated || j.Reads(c).Len() <= 1 && !j.Dependent(j.Reads(c)) // The plan has only the first, and the leaves have these.
	})
	top := leaves[0]
	for i, leaf := range j.Leaves[1:] {
		op := &Operator{Join: leaf.Kind, On: leaf.On}
		joined := rel.Only(i+2) - 1
		for leaf.Kind == rel.Inner && len(conds) > 0 && joined.Covers(j.Reads(conds[0])) {
			op.On = append(op.On, conds[0])
			conds = conds[1:]
		}
		top = &Step{Operator: op, Inputs: []*Step{top, leaves[i+1]}, Subqueries: whole.Subqueries, Workers: whole.Workers}
	}
	top.Filter = conds
	return top
}

// gather finds the step of each leaf below s, and adds the joins' subqueries and workers to whole.
func (s *Step) gather(j *join, leaves []*Step, whole *Step) bool {
	whole.Subqueries = append(whole.Subqueries, s.Subqueries...)
	whole.Workers = max(whole.Workers, s.Workers)
	if s.Kind == Sort || s.Kind == PartialSort {
		return s.Inputs[0].gather(j, leaves, whole)
	}
	if s.graph != j {
		return false
	}
	for i, side := range []rel.Set{s.sides.left, s.sides.right} {
		if side.Len() == 1 {
			leaves[side.First()] = s.Inputs[i]
		} else if !s.Inputs[i].gather(j, leaves, whole) {
			return false
		}
	}
	return true
}
