package space

import (
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// finer is an aggregate being assembled for the members that will read it.
type finer struct {
	*planner
	rel     *rel.Rel
	columns map[string]*rel.Expr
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
		for _, c := range rel.ColumnsOf(e) {
			f.used[c] = true
		}
	}
	return f.columns[id]
}

func (f *finer) key(name string, e *rel.Expr) *rel.Expr { return f.column(&f.rel.Keys, name, e) }

// reading is how one member is computed from the finer aggregate.
type reading struct {
	tests []*rel.Expr
	rel   *rel.Rel
}

func (f *finer) serve(m *member, onto func(*rel.Expr) *rel.Expr, tests []*rel.Expr) reading {
	r := reading{rel: &rel.Rel{Op: rel.Aggregate}}
	for _, k := range m.node.rel.Keys {
		r.rel.Keys = append(r.rel.Keys, rel.Def{Col: k.Col, Expr: f.key(k.Col.Name, onto(k.Expr))})
	}
	for _, t := range tests {
		r.tests = append(r.tests, f.key("passes", t))
	}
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
	if len(tests) > 0 && slices.ContainsFunc(args, func(a *rel.Expr) bool { return !a.Infallible() }) {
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
		sum := rel.List(rel.Call, "coalesce", "numeric", "COALESCE(", ", ", ")", total("sum", "count"), rel.Literal("0", "0", "int4"))
		return rel.CastTo(sum, "int8", "int8")
	case e.Name == "avg":
		return rel.Infix("/", "numeric", total("sum", "sum"), total("sum", "count"))
	case e.Name == "sum" && e.Type == "int8":
		return rel.CastTo(total("sum", "sum"), "int8", "int8")
	}
	return total(e.Name, e.Name)
}

// addRollup offers one finer aggregate to the members, if it can pay.
func (p *planner) addRollup(members []*member, name string) bool {
	first := members[0]
	all := grainOf(first, first)
	for _, m := range members[1:] {
		all = all.merge(grainOf(m, first))
	}
	f := &finer{planner: p, rel: &rel.Rel{Op: rel.Aggregate}, columns: map[string]*rel.Expr{}}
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
	if len(f.rel.Keys)+len(f.rel.Defs) == 0 || p.est.Rows(f.rel) > maxFinerShare*p.est.Rows(f.rel.Input) {
		return false
	}
	return p.offerFiner(f.rel, members, readings, name)
}

func (p *planner) offerFiner(r *rel.Rel, members []*member, readings []reading, name string) bool {
	notes := p.notes
	p.owner = &owner{name: name, query: members[0].node.owner.query}
	body := p.group(p.node(r), nil)
	p.notes = notes
	n := body.node
	table := slices.ContainsFunc(members, func(m *member) bool { return m.node.owner != members[0].node.owner })
	write, read := spoolWork(n.rows, n.width, float64(len(n.cols)), table)
	kept := p.spoolOver(body, write, n.bytes())
	same := map[*rel.Column]*rel.Column{}
	for _, c := range n.cols {
		same[c] = c
	}
	gain := -p.price(write) - p.cost(body)
	alts := make([]*alt, len(members))
	for i, m := range members {
		from := p.newGroup(&node{owner: m.node.owner, label: n.label, rows: n.rows, width: n.width, stream: n.stream}, nil)
		op := Operator{Kind: ReadSpool, Label: "read spool", Columns: same, Filter: readings[i].tests}
		for _, t := range readings[i].tests {
			op.Label += where([]*rel.Expr{t.Col.Def})
		}
		from.offer(&alt{Operator: op, work: read, inputs: []*group{kept}})
		alts[i] = p.aggregation(HashAggregate, readings[i].rel, from, m.node, m.node.rows)
		alts[i].Kind, alts[i].Label = Rollup, string(Rollup)+by(rel.DefExprs(m.node.rel.Keys))
		gain += p.saving(m.group, read.plus(alts[i].work))
	}
	for i, m := range members {
		if gain > 0 {
			m.offer(alts[i])
		}
	}
	return gain > 0
}
