package space

import (
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// demand is how much of a result PostgreSQL computes for the query as written.
// A spool computes all of it, ahead of its readers. Nothing here rests on estimates.
type demand int

const (
	// guarded results are computed whole, unless a condition or an empty input spares them.
	guarded demand = iota
	// certain results are always computed whole, so their errors are the query's too.
	certain
	// partial results may be read through an index, or only in part.
	partial
)

// shareable reports whether computing all of n ahead of time can neither raise
// an error that its query would not, nor be far more work.
func (p *planner) shareable(n *node) bool {
	d := p.demands[n.rel]
	if n.join != nil && n.set != n.join.All() {
		return d != partial && !narrowed(n.join.Graph, n.set) && totalPart(n.join.Graph, n.set)
	}
	return d == certain && !n.rel.Lazy() || d != partial && n.rel.Total()
}

func totalPart(g *rel.Graph, s rel.Set) bool {
	part := &rel.Rel{Op: rel.Join}
	for i := range s.All() {
		part.Leaves = append(part.Leaves, g.Leaves[i])
	}
	for _, pred := range g.Preds {
		if s.Covers(pred.Needs) {
			part.Where = append(part.Where, pred.Expr)
		}
	}
	return part.Total()
}

// survey records the demand for r and all below it.
func (p *planner) survey(r *rel.Rel, d demand) {
	p.demands[r] = max(p.demands[r], d)
	unsure := guarded
	if d == partial {
		unsure = partial
	}
	for i, in := range r.Inputs() {
		switch {
		case p.readsPart(r, i):
			p.survey(in, partial)
		case p.readsAll(r):
			p.survey(in, d)
		default:
			p.survey(in, unsure)
		}
	}
	rel.Walk(func(e *rel.Expr) {
		switch {
		case e.Kind == rel.Nested && lookedUp(e.Sub):
			p.survey(e.Sub.Rel, partial)
		case e.Kind == rel.Nested:
			p.survey(e.Sub.Rel, unsure)
		}
	}, r.Exprs()...)
	if n := p.nodes[r]; n != nil && n.decorrelated != nil {
		if slices.ContainsFunc(rel.SubqueriesOf(r.Exprs()...), lookedUp) {
			unsure = partial
		}
		p.surveyAdded(n.decorrelated, unsure)
	}
}

// surveyAdded records the demand for the relations that decorrelation has added.
func (p *planner) surveyAdded(r *rel.Rel, d demand) {
	if _, known := p.demands[r]; known {
		return
	}
	p.demands[r] = d
	for _, in := range r.Inputs() {
		p.surveyAdded(in, d)
	}
}

// readsAll reports whether r, once it is computed whole, has computed its inputs whole.
func (p *planner) readsAll(r *rel.Rel) bool {
	switch r.Op {
	case rel.Join: // PostgreSQL moves any condition but a HAVING into its input, or tests it first.
		return len(r.Leaves) == 1 && !slices.ContainsFunc(r.Where, func(c *rel.Expr) bool {
			return !readsAggregate(c, r.Leaves[0].Rel)
		})
	case rel.Limit:
		return r.Rows < 0 || r.Rows > 0 && readsAggregate(r.Order[0].Expr, r.Input)
	case rel.SetOp: // It drops the columns that nobody reads.
		unread := func(c *rel.Column) bool { return !p.used[c] }
		return strings.HasPrefix(r.Text, "UNION") && !slices.ContainsFunc(r.Cols, unread)
	}
	return true
}

// readsAggregate reports whether e reads an aggregate of r, or of the input that r filters.
func readsAggregate(e *rel.Expr, r *rel.Rel) bool {
	if r.Op == rel.Join && len(r.Leaves) == 1 {
		r = r.Leaves[0].Rel
	}
	return r.Op == rel.Aggregate && slices.ContainsFunc(rel.ColumnsOf(e), func(c *rel.Column) bool {
		return slices.Contains(rel.DefCols(r.Defs), c)
	})
}

// readsPart reports whether PostgreSQL may well need only a few rows of r's input at that position.
func (p *planner) readsPart(r *rel.Rel, input int) bool {
	switch r.Op {
	case rel.Limit:
		return r.Rows >= 0 && searches(r.Order[0].Expr)
	case rel.Aggregate:
		return extremesByIndex(r)
	case rel.Join:
		g := p.est.Join(r).Graph
		return narrowed(g, rel.Only(input)) || len(g.Local(input)) > 0 && takesConditions(r.Leaves[input].Rel)
	}
	return false
}

// searches reports whether an index may serve a condition or a sort key.
func searches(e *rel.Expr) bool { return e.Any((*rel.Expr).Indexed) }

// losesIndexes reports whether an index may serve each of the conditions, but
// none their OR, which would take an index of one table for them all.
func losesIndexes(g *rel.Graph, conds []*rel.Expr) bool {
	common := g.All()
	for _, cond := range conds {
		searched := g.Reads(slices.DeleteFunc(rel.Conjuncts(cond), func(c *rel.Expr) bool { return !searches(c) })...)
		if searched == 0 {
			return false
		}
		common &= searched
	}
	return common == 0
}

// extremesByIndex reports whether an aggregate takes just the ends of indexes.
func extremesByIndex(r *rel.Rel) bool {
	return len(r.Keys) == 0 && !slices.ContainsFunc(r.Defs, func(d rel.Def) bool {
		return d.Expr.Name != "min" && d.Expr.Name != "max" || len(d.Expr.Args) != 1 || !d.Expr.Args[0].Indexed()
	})
}

// takesConditions reports whether PostgreSQL moves conditions into r, where the algebra leaves them above.
func takesConditions(r *rel.Rel) bool {
	return r.Op == rel.SetOp || r.Op == rel.Limit && r.Text == "" || r.Op == rel.Join
}

// lookedUp reports whether a subquery stops at its first row, or finds an outer row's matches by an index.
func lookedUp(sub *rel.Subquery) bool {
	found := len(sub.Outputs) == 0
	sub.Rel.Visit(func(r *rel.Rel) {
		for _, c := range r.Where {
			for _, sides := range equated(c) {
				found = found || sides[0].Indexed() && sides[1].Has(rel.Ref) && sides[1].Within(sub.Outer)
			}
		}
	})
	return found
}

// equated returns the sides of an equality, both ways round.
func equated(cond *rel.Expr) [][2]*rel.Expr {
	if !cond.Is("=") {
		return nil
	}
	return [][2]*rel.Expr{{cond.Args[0], cond.Args[1]}, {cond.Args[1], cond.Args[0]}}
}

// narrowed reports whether a spool of a part of a join would keep PostgreSQL from
// reading few rows: by passing a constant along an equality, into or out of the
// part, or by looking the filtered rest up in an index of the part.
func narrowed(g *rel.Graph, part rel.Set) bool {
	rest := g.All() &^ part
	var conds []*rel.Expr
	filtered := false
	for i, leaf := range g.Leaves {
		conds = append(conds, leaf.On...)
		filtered = filtered || rest.Covers(rel.Only(i)) && (leaf.Rel.Op != rel.Scan || len(g.Local(i)) > 0)
	}
	for _, pred := range g.Preds {
		conds = append(conds, pred.Expr)
	}
	var crossings [][2]*rel.Expr
	fixed := map[string]bool{}
	for _, c := range conds {
		for _, sides := range equated(c) {
			own, other := g.Reads(sides[0]), g.Reads(sides[1])
			if other == 0 {
				fixed[sides[0].ID()] = true
			} else if own != 0 && part.Covers(own) && rest.Covers(other) {
				crossings = append(crossings, sides)
			}
		}
	}
	return slices.ContainsFunc(crossings, func(sides [2]*rel.Expr) bool {
		probes := filtered && sides[0].Indexed() && g.Leaves[g.Reads(sides[0]).First()].Rel.Op != rel.Aggregate
		return probes || fixed[sides[0].ID()] || fixed[sides[1].ID()]
	})
}

// PostgreSQL keeps a row within one page. It moves long values out of the row, and leaves a pointer for each.
const (
	maxRowBytes = 8160 - 256 // less a header with its bitmap of NULLs
	// slotBytes is the most that a value of a plain type, or a pointer, takes with its padding.
	slotBytes = 24
	// wideSlotBytes is that of the widest fixed type, name.
	wideSlotBytes = 64
)

// fits reports whether a table can hold any values of those columns. It then has
// fewer than PostgreSQL's 1,600 columns, too.
func fits(cols []*rel.Column) bool {
	bytes := 0
	for _, c := range cols {
		switch {
		case rel.IsNumber(c.Type) && c.Type != "numeric" || rel.IsTime(c.Type) || c.Type == "bool":
			bytes += 8
		case rel.IsPlain(c.Type):
			bytes += slotBytes
		default:
			bytes += wideSlotBytes
		}
	}
	return bytes <= maxRowBytes
}
