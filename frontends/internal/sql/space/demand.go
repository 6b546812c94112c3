package space

import (
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// demand is how much of a result PostgreSQL computes for the query as written.
// A spool computes all of it, ahead of its readers.
type demand int

const (
	// guarded results are computed whole, unless a condition or an empty input spares them.
	guarded demand = iota
	// certain results are always computed whole, so their errors are the query's too.
	certain
	// conditional results may well be skipped. Only a WITH query, which is filled when it is read, can hold them.
	conditional
	// partial results may be read through an index, in part, or not at all.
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
	part := &rel.Rel{Op: rel.Join, Where: g.Conds(s.Covers)}
	for i := range s.All() {
		part.Leaves = append(part.Leaves, g.Leaves[i])
	}
	return part.Total()
}

// spared is the demand for a result that its reader may not need all of.
func (d demand) spared() demand {
	if d == certain {
		return guarded
	}
	return d
}

// survey records the demand for r and all below it. The columns that r's readers need are marked already.
func (p *planner) survey(r *rel.Rel, d demand) {
	if gated(r) {
		d = max(d, conditional)
	}
	p.demands[r] = max(p.demands[r], d)
	dropped := p.markNeeded(r)
	unread := lists.Drop(r.Defs, func(def rel.Def) bool { return p.needed[def.Col] })
	if dropped != 0 || len(rel.SubqueriesOf(rel.DefExprs(unread)...)) > 0 { // Sharing r would save less than it seems to.
		p.demands[r] = partial
	}
	for i, in := range r.Inputs() {
		switch {
		case dropped.Covers(rel.Only(i)) || p.readsPart(r, i):
			p.survey(in, partial)
		case p.readsAll(r):
			p.survey(in, d)
		default:
			p.survey(in, d.spared())
		}
	}
	for _, e := range r.Exprs() {
		if slices.Contains(rel.DefExprs(unread), e) {
			p.surveySubqueries(e, partial)
		} else {
			p.surveySubqueries(e, d.spared())
		}
	}
	if n := p.nodes[r]; n != nil && n.decorrelated != nil {
		added := d.spared()
		for _, sub := range rel.SubqueriesOf(r.Exprs()...) {
			added = max(added, p.demands[sub.Rel])
		}
		p.surveyAdded(n.decorrelated, added)
	}
}

func (p *planner) surveySubqueries(e *rel.Expr, d demand) {
	if e.Kind == rel.Nested {
		if lookedUp(e.Sub) {
			d = partial
		}
		p.needed.add(e.Sub.Outputs...)
		p.survey(e.Sub.Rel, d)
	}
	for _, arg := range e.Args {
		p.surveySubqueries(arg, d)
		if slices.Contains([]string{"case", "coalesce", "and", "or"}, e.Name) { // They stop once their value is settled.
			d = max(d, conditional)
		}
	}
}

// gated reports whether one test can spare PostgreSQL a whole join: a condition
// on no row, such as on today's date, or an input that is empty.
func gated(r *rel.Rel) bool {
	onNoRow := func(c *rel.Expr) bool { return len(rel.ColumnsOf(c)) == 0 }
	return slices.ContainsFunc(r.Where, onNoRow) || slices.ContainsFunc(r.Leaves, func(l rel.Leaf) bool {
		if l.Kind == rel.Semi || l.Kind == rel.Anti {
			return len(l.On) == 0
		}
		return l.Kind == rel.Inner && l.Rel.Op == rel.Scan && l.Rel.Table.Rows == 0
	})
}

// markNeeded marks the columns that r needs for its readers. It returns the left
// joins of which they need none, which PostgreSQL drops if they are on a key.
func (p *planner) markNeeded(r *rel.Rel) (dropped rel.Set) {
	p.needed.add(slices.Concat(rel.DefExprs(r.Keys), rel.SortExprs(r.Order), r.Where)...)
	for _, branch := range r.Branches {
		p.needed.add(branch.Outputs...)
	}
	for _, def := range r.Defs {
		if p.needed[def.Col] {
			p.needed.add(def.Expr)
		}
	}
	for i, leaf := range slices.Backward(r.Leaves) {
		if leaf.Kind == rel.Left && !slices.ContainsFunc(leaf.Columns(), p.needed.has) {
			dropped |= rel.Only(i)
		} else {
			p.needed.add(leaf.On...)
		}
	}
	return dropped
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
		return len(r.Leaves) == 1 && lists.All(r.Where, func(c *rel.Expr) bool { return readsAggregate(c, r.Leaves[0].Rel) })
	case rel.Limit:
		return r.Rows < 0 || r.Rows > 0 && readsAggregate(r.Order[0].Expr, r.Input)
	case rel.SetOp: // It drops the columns that nobody reads.
		return strings.HasPrefix(r.Text, "UNION") && lists.All(r.Cols, p.used.has)
	}
	return true
}

// readsAggregate reports whether e reads an aggregate of r, or of the input that r filters.
func readsAggregate(e *rel.Expr, r *rel.Rel) bool {
	if r.Op == rel.Join && len(r.Leaves) == 1 {
		r = r.Leaves[0].Rel
	}
	return r.Op == rel.Aggregate && slices.ContainsFunc(rel.ColumnsOf(e), lists.In(rel.DefCols(r.Defs)))
}
