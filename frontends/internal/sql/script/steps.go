package script

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// block writes a step whose reader wants those columns, of which it may have only some.
func (w *writer) block(s *space.Step, want []*rel.Column) *block {
	if !w.pinned {
		s = s.InWrittenOrder()
	}
	w.workers = max(w.workers, s.Workers)
	want = wanting(want, s.Filter...)
	b := w.unfiltered(s, want)
	if len(s.Filter) == 0 {
		return b
	}
	// An aggregate spelled inside a subquery could be taken for the subquery's own.
	if b.reached == groupClause && !readsOuter(s.Filter) {
		b.having = append(b.having, w.conds(s, b, s.Filter)...)
		return b
	}
	b = w.before(groupClause, b, want)
	b.where = append(b.where, w.conds(s, b, s.Filter)...)
	return b
}

func readsOuter(exprs []*rel.Expr) bool {
	return slices.ContainsFunc(rel.SubqueriesOf(exprs...), func(s *rel.Subquery) bool { return len(s.Outer) > 0 })
}

func (w *writer) unfiltered(s *space.Step, want []*rel.Column) *block {
	r := s.Rel
	switch {
	case s.Kind == space.ReadSpool:
		return w.readSpool(s)
	case s.Join != "":
		return w.join(s, want)
	case s.Kind == space.Filter || s.Kind == space.Sort || s.Kind == space.PartialSort: // PostgreSQL sorts where it must.
		return w.block(s.Inputs[0], want)
	case r == nil:
		w.fail("PostgreSQL cannot run the step %q", s.Label)
		return &block{columns: map[*rel.Column]func() string{}}
	}
	switch r.Op {
	case rel.Scan:
		names := lists.Map(r.Cols, func(c *rel.Column) string { return syntax.Ident(c.Base.Name) })
		return w.item(r.Text, r.Alias, r.Cols, names)
	case rel.Source:
		return w.renamed(r.From.String(), r.Alias, r.Cols)
	case rel.SetOp:
		left, right := w.list(r.Branches[0].Outputs, s.Inputs[0]), w.list(r.Branches[1].Outputs, s.Inputs[1])
		return w.renamed(parenthesized(parenthesized(left)+" "+r.Text+" "+parenthesized(right)), r.Alias, r.Cols)
	case rel.Aggregate:
		return w.aggregate(s, want)
	case rel.Limit:
		want = wanting(want, rel.SortExprs(r.Order)...)
		b := w.before(limitClause, w.block(s.Inputs[0], want), want)
		b.order = rel.OrderKey(r.Order, func(e *rel.Expr) string { return w.expr(s, b, e) })
		b.reached, b.limit = limitClause, r.Text
		return b
	}
	return w.compute(s, want)
}

func (w *writer) readSpool(s *space.Step) *block {
	sp := w.spools[s.Inputs[0]]
	sp.readers = lists.Add(sp.readers, w.statement)
	b := w.item(sp.name, strings.TrimPrefix(sp.name, "coplan_"), nil, nil)
	alias := strings.TrimPrefix(b.from, sp.name+" AS ")
	for c, kept := range s.Columns {
		b.columns[c] = func() string {
			if sp.spelled[kept] == "" {
				sp.columns, sp.spelled[kept] = append(sp.columns, kept), sp.names.fresh(kept.Name)
			}
			return alias + "." + sp.spelled[kept]
		}
	}
	return b
}

// wantedDefs drops the definitions that nobody reads.
func wantedDefs(defs []rel.Def, want []*rel.Column) []rel.Def {
	return lists.Keep(defs, func(d rel.Def) bool { return slices.Contains(want, d.Col) })
}

// define adds defs to b's columns.
func (w *writer) define(s *space.Step, b *block, defs []rel.Def) {
	for _, d := range defs {
		text := w.operand(s, b, d.Expr)
		b.columns[d.Col] = func() string { return text }
	}
}

func (w *writer) aggregate(s *space.Step, want []*rel.Column) *block {
	defs := slices.Concat(s.Rel.Keys, wantedDefs(s.Rel.Defs, want))
	reads := wanting(nil, rel.DefExprs(defs)...)
	b := w.before(groupClause, w.block(s.Inputs[0], reads), reads)
	b.group = w.exprs(s, b, rel.DefExprs(s.Rel.Keys))
	if len(defs) == 0 { // There is one row, even if nobody reads an aggregate.
		b.group = []string{"()"}
	}
	b.reached = groupClause
	w.define(s, b, defs)
	// The parser merges nested ANDs, and would no longer find such a key in an expression.
	if slices.ContainsFunc(s.Rel.Keys, func(k rel.Def) bool { return k.Expr.Is("and", "or") }) {
		return w.subquery(b, want)
	}
	return b
}

// compute writes a Window or a Compute.
func (w *writer) compute(s *space.Step, want []*rel.Column) *block {
	defs := wantedDefs(s.Rel.Defs, want)
	exprs := rel.DefExprs(defs)
	reads := wanting(want, exprs...)
	b := w.block(s.Inputs[0], reads)
	if len(defs) == 0 {
		return b
	}
	overWindow := slices.ContainsFunc(rel.ColumnsOf(exprs...), lists.In(b.windowed))
	if b.reached >= limitClause || overWindow || b.reached > fromClause && readsOuter(exprs) {
		b = w.subquery(b, reads)
	}
	w.define(s, b, defs)
	if s.Rel.Op == rel.Compute {
		return w.subquery(b, want)
	}
	b.reached, b.windowed = windowClause, append(b.windowed, rel.DefCols(defs)...)
	return b
}

func (w *writer) join(s *space.Step, want []*rel.Column) *block {
	reads := wanting(want, s.On...)
	semi := s.Join == rel.Semi || s.Join == rel.Anti
	// side writes an input. Its WHERE moves up, unless that would change what it filters.
	side := func(i int, keepsWhere bool) *block {
		b := w.block(s.Inputs[i], reads)
		if b.reached > fromClause || b.placed && !semi || keepsWhere && len(b.where) > 0 {
			return w.subquery(b, reads)
		}
		return b
	}
	left, right := side(0, s.Join == rel.Full), side(1, s.Join == rel.Full)
	both := &block{columns: maps.Clone(left.columns), joined: true, where: left.where}
	maps.Copy(both.columns, right.columns)
	on := w.conds(s, both, s.On)
	if semi {
		right.where = append(right.where, on...)
		test := "EXISTS " + parenthesized(right.text(nil))
		if s.Join == rel.Anti {
			test = "NOT " + test
		}
		left.where, left.placed = append(left.where, test), w.pinned
		return left
	}
	if s.Join == rel.Left {
		on = append(on, right.where...)
	} else {
		both.where = slices.Concat(left.where, right.where)
	}
	if right.joined {
		right.from = parenthesized(right.from)
	}
	word := map[rel.JoinKind]string{rel.Inner: "JOIN", rel.Left: "LEFT JOIN", rel.Full: "FULL JOIN"}[s.Join]
	if len(on) == 0 && s.Join == rel.Inner {
		both.from = left.from + "\nCROSS JOIN " + right.from
	} else {
		both.from = fmt.Sprintf("%s\n%s %s ON %s", left.from, word, right.from, cmp.Or(indented(strings.Join(on, " AND ")), "TRUE"))
	}
	return both
}
