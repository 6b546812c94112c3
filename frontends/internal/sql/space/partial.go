package space

import (
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/estimate"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// readsPart reports whether PostgreSQL may well need only a few rows of r's input at that position.
func (p *planner) readsPart(r *rel.Rel, input int) bool {
	switch r.Op {
	case rel.Limit:
		return r.Rows == 0 || r.Rows > 0 && searches(r.Order[0].Expr)
	case rel.Aggregate:
		return extremesByIndex(r)
	case rel.Join:
		g := p.est.Join(r).Graph
		return narrowed(g, rel.Only(input)) || p.matchesEarly(r, input) ||
			len(g.Local(input)) > 0 && takesConditions(r.Leaves[input].Rel)
	}
	return false
}

// matchesEarly reports whether an EXISTS or IN may find a match for every outer row in the first rows of its subquery.
func (p *planner) matchesEarly(r *rel.Rel, input int) bool {
	j, leaf := p.est.Join(r), r.Leaves[input]
	if leaf.Kind != rel.Semi && leaf.Kind != rel.Anti {
		return false
	}
	var keys []*rel.Expr
	for _, sides := range equated(leaf.On...) {
		if j.Reads(sides[0]) == rel.Only(input) {
			keys = append(keys, sides[0])
		}
	}
	rows := p.est.Rows(leaf.Rel)
	return len(keys) == 0 || j.Rows(j.All()&^rel.Only(input))*p.est.Groups(keys, rows) < rows
}

// searches reports whether an index may serve a condition or a sort key.
func searches(e *rel.Expr) bool { return e.Any((*rel.Expr).Indexed) }

// minReadShare is the least share of a roll-up's input that a query which joins it must read by itself.
const minReadShare = 0.25

// narrowSearches lists the conditions by which indexes or partitions may find a
// small part of a table. Only statistics can show that the part is large.
func narrowSearches(j *estimate.Join, conds []*rel.Expr) (narrow []*rel.Expr) {
	searched := lists.Drop(conds, func(c *rel.Expr) bool {
		return !searches(c) && (!estimate.Hidden(c) || !drives(j, j.Reads(c)))
	})
	for _, own := range lists.GroupBy(searched, func(c *rel.Expr) rel.Set { return j.Reads(c) }) {
		if slices.ContainsFunc(own, j.Guesses) || j.Selectivity(own...) < minReadShare {
			narrow = append(narrow, own...)
		}
	}
	return narrow
}

// drives reports whether the rows of a part of a join could be looked up in an index of a larger table.
func drives(j *estimate.Join, part rel.Set) bool {
	return slices.ContainsFunc(j.Preds, func(p rel.Pred) bool {
		return slices.ContainsFunc(equated(p.Expr), func(sides [2]*rel.Expr) bool {
			to := j.Reads(sides[0]) &^ part
			return to != 0 && part != 0 && sides[0].Indexed() &&
				j.Estimator.Rows(j.Leaves[to.First()].Rel) > j.Estimator.Rows(j.Leaves[part.First()].Rel)
		})
	})
}

// withoutSmall drops the members that read far less than another does.
func withoutSmall(members []*member) []*member {
	most := 0.0
	for _, m := range members {
		most = max(most, m.best.total.scanned)
	}
	return slices.DeleteFunc(members, func(m *member) bool { return m.best.total.scanned < minReadShare*most })
}

// extremesByIndex reports whether an aggregate takes just the ends of indexes.
func extremesByIndex(r *rel.Rel) bool {
	return len(r.Keys) == 0 && !slices.ContainsFunc(r.Defs, func(d rel.Def) bool {
		return d.Expr.Name != "min" && d.Expr.Name != "max" || len(d.Expr.Args) != 1 || !d.Expr.Args[0].Indexed()
	})
}

// takesConditions reports whether PostgreSQL moves conditions into r, where the algebra leaves them above.
func takesConditions(r *rel.Rel) bool {
	if r.Op == rel.Window { // A bound on a rank ends its scan of an index.
		partition, order := r.Defs[0].Expr.Partitioning()
		return len(partition) == 0 && len(order) > 0 && searches(order[0].Expr)
	}
	if r.Op == rel.Compute {
		return takesConditions(r.Input)
	}
	return r.Op == rel.SetOp || r.Op == rel.Limit && r.Text == "" || r.Op == rel.Join
}

// lookedUp reports whether a subquery stops at its first row, or finds an outer row's matches by an index.
func lookedUp(sub *rel.Subquery) bool {
	found := len(sub.Outputs) == 0
	sub.Rel.Visit(func(r *rel.Rel) {
		for _, sides := range equated(r.Where...) {
			found = found || sides[0].Indexed() && sides[1].Has(rel.Ref) && sides[1].Within(sub.Outer)
		}
	})
	return found
}

// equated lists the sides of each equality, both ways round.
func equated(conds ...*rel.Expr) (sides [][2]*rel.Expr) {
	for _, c := range conds {
		if c.Is("=") {
			sides = append(sides, [2]*rel.Expr{c.Args[0], c.Args[1]}, [2]*rel.Expr{c.Args[1], c.Args[0]})
		}
	}
	return sides
}

// narrowed reports whether a spool of a part of a join would keep PostgreSQL from
// reading few rows: by passing a constant along an equality, into or out of the
// part, or by looking the filtered rest up in an index of the part.
func narrowed(g *rel.Graph, part rel.Set) bool {
	rest := g.All() &^ part
	conds := lists.Map(g.Preds, func(p rel.Pred) *rel.Expr { return p.Expr })
	filtered := false
	for i, leaf := range g.Leaves {
		conds = append(conds, leaf.On...)
		filtered = filtered || rest.Covers(rel.Only(i)) && (leaf.Rel.Op != rel.Scan || len(g.Local(i)) > 0)
	}
	var crossings [][2]*rel.Expr
	fixed := map[string]bool{}
	for _, sides := range equated(conds...) {
		own, other := g.Reads(sides[0]), g.Reads(sides[1])
		if other == 0 {
			fixed[sides[0].ID()] = true
		} else if own != 0 && part.Covers(own) && rest.Covers(other) {
			crossings = append(crossings, sides)
		}
	}
	return slices.ContainsFunc(crossings, func(sides [2]*rel.Expr) bool {
		probes := filtered && sides[0].Indexed() && g.Leaves[g.Reads(sides[0]).First()].Rel.Op != rel.Aggregate
		return probes || fixed[sides[0].ID()] || fixed[sides[1].ID()]
	})
}
