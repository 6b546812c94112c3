package space

import (
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// finer is an aggregate being assembled for the members that will read it.
type finer struct {
	*planner
	rel     *rel.Rel
	columns map[string]*rel.Expr
	// whole are columns that are keys themselves, so that readers compute what depends on them.
	whole []*rel.Column
}

// column returns the finer aggregate's column for e, adding it to defs if it is new.
func (f *finer) column(defs *[]rel.Def, name string, e *rel.Expr) *rel.Expr {
	id := e.ID()
	if f.columns[id] == nil {
		f.invented--
		col := &rel.Column{ID: f.invented, Name: name, Type: e.Type, Def: e}
		if e.Kind == rel.Ref {
			col.Name = e.Col.Name
		}
		*defs = append(*defs, rel.Def{Col: col, Expr: e})
		f.columns[id], f.used[col] = rel.RefTo(col), true
		f.used.add(e)
	}
	return f.columns[id]
}

// key returns e as its readers see it, once the aggregate groups finely enough for that.
func (f *finer) key(name string, e *rel.Expr) *rel.Expr {
	if !e.Within(f.whole) {
		return f.column(&f.rel.Keys, name, e)
	}
	return e.ReplaceColumns(func(c *rel.Column) *rel.Expr { return f.column(&f.rel.Keys, name, rel.RefTo(c)) })
}

// wholeColumns lists the columns of exprs whose equal values cannot be told apart.
func wholeColumns(exprs []*rel.Expr) []*rel.Column {
	return slices.DeleteFunc(rel.ColumnsOf(exprs...), func(c *rel.Column) bool { return !rel.EqualIsSame(c.Type) })
}

// reading is how one member is computed from the finer aggregate.
type reading struct {
	// tests read the finer aggregate; shown are the same as the member wrote them.
	tests, shown []*rel.Expr
	rel          *rel.Rel
}

func (f *finer) serve(m *member, onto func(*rel.Expr) *rel.Expr, tests []*rel.Expr) reading {
	r := reading{shown: tests, rel: &rel.Rel{Op: rel.Aggregate}}
	for _, k := range m.node.rel.Keys {
		r.rel.Keys = append(r.rel.Keys, rel.Def{Col: k.Col, Expr: f.key(k.Col.Name, onto(k.Expr))})
	}
	r.tests = lists.Map(tests, func(t *rel.Expr) *rel.Expr { return f.key("passes", t) })
	for _, d := range m.node.rel.Defs {
		r.rel.Defs = append(r.rel.Defs, rel.Def{Col: d.Col, Expr: f.combine(onto(d.Expr), tests)})
	}
	return r
}

// combine returns the expression that gives an aggregate from partial ones,
// with the value and the type that PostgreSQL would give it.
func (f *finer) combine(e *rel.Expr, tests []*rel.Expr) *rel.Expr {
	args, filter := e.AggParts()
	if e.Agg.Distinct {
		if filter != nil {
			filter = f.key("passes", filter)
		}
		return rel.Aggregated(e.Name, true, filter, f.key("counted", args[0]))
	}
	if len(tests) > 0 && !lists.All(args, (*rel.Expr).Infallible) {
		guards := slices.Clone(tests) // The query never computes its argument for other rows.
		if filter != nil {
			guards = append(guards, filter)
		}
		filter = rel.Infix("and", "bool", guards...)
	}
	total := func(outer, inner string) *rel.Expr {
		return rel.Aggregated(outer, false, nil, f.column(&f.rel.Defs, inner, rel.Aggregated(inner, false, filter, args...)))
	}
	switch {
	case e.Name == "count":
		return rel.CastTo(rel.OrZero(total("sum", "count"), "numeric"), "int8", "int8")
	case e.Name == "avg":
		return rel.Infix("/", "numeric", total("sum", "sum"), total("sum", "count"))
	case e.Name == "sum" && e.Type == "int8":
		return rel.CastTo(total("sum", "sum"), "int8", "int8")
	}
	return total(e.Name, e.Name)
}

// addRollups offers the members an aggregate by their keys and tests, and one
// by the columns under those, which has more groups but less to compute per row.
func (p *planner) addRollups(members []*member) {
	all := grainOf(members[0], members[0])
	for _, m := range members[1:] {
		all = all.merge(grainOf(m, members[0]))
	}
	plain := wholeColumns(slices.DeleteFunc(all.exprs(), func(e *rel.Expr) bool { return e.Kind != rel.Ref }))
	p.addRollup(all, plain)
	under := wholeColumns(all.exprs())
	if len(under) > len(plain) && !members[0].core.Lazy() {
		p.addRollup(all, under)
	}
}

// addRollup offers one finer aggregate, if it can pay.
func (p *planner) addRollup(all grain, whole []*rel.Column) {
	members, first := all.members, all.members[0]
	f := &finer{p, &rel.Rel{Op: rel.Aggregate}, map[string]*rel.Expr{}, whole}
	var readings []reading
	var wanted []*rel.Expr
	for _, m := range members {
		tests := termExprs(slices.DeleteFunc(grainOf(m, first).common, func(t term) bool { return has(all.common, t) }))
		readings = append(readings, f.serve(m, m.onto(first), tests))
		if len(tests) > 0 {
			wanted = append(wanted, rel.Infix("and", "bool", tests...))
		}
	}
	conds := termExprs(all.common)
	if len(wanted) == len(members) { // Skip the rows that no member wants.
		conds = append(conds, rel.Infix("or", "bool", wanted...))
	}
	f.rel.Input = first.core
	if len(conds) > 0 {
		input := *first.core
		input.Where = slices.Concat(input.Where, conds)
		f.rel.Input = &input
	}
	cols := f.rel.Columns()
	if len(cols) > 0 && fits(cols) && p.est.Rows(f.rel) <= maxFinerShare*p.est.Rows(f.rel.Input) {
		p.offerFiner(f.rel, members, readings)
	}
}

func (p *planner) offerFiner(r *rel.Rel, members []*member, readings []reading) {
	notes := p.notes
	first := members[0].node
	p.owner = &owner{query: first.owner.query}
	body := p.group(p.node(r), nil)
	p.nameNodes(p.owner)
	p.notes = notes
	n := body.node
	table := slices.ContainsFunc(members, func(m *member) bool { return m.node.owner != first.owner })
	write, read := spoolWork(n.rows, n.width, n.cols, table)
	kept := p.spoolOver(body, write, n.bytes())
	kept.alts[0].Finer = true
	same := map[*rel.Column]*rel.Column{}
	for _, c := range n.cols {
		same[c] = c
	}
	gain := -p.outlay(body, write)
	tag := Tag(p.canon.Shape(r).Key, p.circle(first))
	alts := make([]*alt, len(members))
	for i, m := range members {
		from := newGroup(&node{
			owner: m.node.owner, name: m.node.name + "-from-" + tag, label: n.label,
			rows: n.rows, width: n.width, stream: n.stream,
		}, nil)
		op := Operator{Kind: ReadSpool, Label: string(ReadSpool) + where(readings[i].shown), Columns: same, Filter: readings[i].tests}
		from.offer(p.evaluating(&alt{Operator: op, work: read, inputs: []*group{kept}}, n.rows, op.Filter...))
		alts[i] = p.aggregation(HashAggregate, readings[i].rel, from, m.node, m.node.rows)
		alts[i].Kind, alts[i].Label = Rollup, string(Rollup)+by(rel.DefExprs(m.node.rel.Keys))
		alts[i].reads = tag
		gain += p.saving(m.group, from.alts[0].work.plus(alts[i].work))
	}
	if gain > 0 {
		p.owner.name = p.owners.Unique("rollup-" + tag)
		for i, m := range members {
			m.offer(alts[i])
		}
	}
}
