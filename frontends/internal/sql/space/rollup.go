package space

import (
	"math"
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/estimate"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// A finer aggregate must have at most this share of its input's rows.
const maxFinerShare = 0.5

// maxCluster bounds how many aggregates are compared pair by pair.
const maxCluster = 64

// member is an aggregate that could be computed from a finer one. Its input is
// core, which it has in common with the others, filtered by own.
type member struct {
	*group
	core  *rel.Rel
	shape rel.Shape
	own   []*rel.Expr
}

// offerRollups lets aggregates over the same join read a finer aggregate, which
// no query need have asked for.
func (p *planner) offerRollups() {
	members := lists.Found(p.groups, p.asMember)
	for _, all := range lists.GroupBy(members, func(m *member) string { return m.shape.Key + p.circle(m.node) }) {
		for cluster := range slices.Chunk(all, maxCluster) {
			for _, readers := range p.readerSets(cluster) {
				p.addRollups(readers)
			}
		}
	}
}

func (p *planner) asMember(g *group) *member {
	r := g.node.rel
	reached := !math.IsInf(g.detour, 1) && len(g.order) == 0
	if !reached || r.Op != rel.Aggregate || g.node.owner.incremental || !p.shareable(g.node) || extremesByIndex(r) {
		return nil
	}
	unguarded := rel.DefExprs(r.Keys)
	if slices.ContainsFunc(unguarded, (*rel.Expr).HasSpellings) { // Another of its values would stand for a group.
		return nil
	}
	for _, d := range r.Defs {
		if !decomposable(d.Expr) || d.Expr.Has(rel.Nested) {
			return nil
		}
		args, filter := d.Expr.AggParts()
		if d.Expr.Agg.Distinct && filter != nil && (!args[0].Infallible() || r.Input.Lazy()) {
			return nil // As a key, the argument would be out from under its FILTER.
		}
		if d.Expr.Agg.Distinct {
			unguarded = append(unguarded, args...)
		}
		if filter != nil {
			unguarded = append(unguarded, filter)
		}
	}
	m := &member{group: g, core: r.Input}
	if r.Input.Op == rel.Join && len(r.Input.Where) > 0 {
		p.liftFilters(m, unguarded)
	}
	m.shape = p.canon.Shape(m.core)
	return m
}

// liftFilters moves the conditions on single tables out of m's core, if nothing
// could fail on the rows that this lets through. Those that spare it most of a table stay.
func (p *planner) liftFilters(m *member, unguarded []*rel.Expr) {
	core, j := *m.core, p.est.Join(m.core)
	narrow := narrowSearches(j, m.core.Where)
	liftable := func(c *rel.Expr) bool {
		return j.Reads(c).Len() == 1 && c.Infallible() && estimate.Recent(c) == 0 && !slices.Contains(narrow, c)
	}
	var own []*rel.Expr
	own, core.Where = lists.Split(core.Where, liftable)
	total := lists.All(core.Inputs(), (*rel.Rel).Total) // PostgreSQL moves conditions into a subquery or a view.
	if total && lists.All(append(core.Exprs(), unguarded...), (*rel.Expr).Infallible) {
		m.core, m.own = &core, own
	}
}

// decomposable reports whether an aggregate can be computed exactly from parts.
func decomposable(e *rel.Expr) bool {
	if e.Agg == nil {
		return false
	}
	args, _ := e.AggParts()
	if e.Agg.Distinct {
		return e.Name == "count" && len(args) == 1 && rel.IsPlain(args[0].Type) && args[0].Has(rel.Ref)
	}
	switch e.Name {
	case "count", "min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or":
		return true
	case "sum", "avg":
		return len(args) == 1 && rel.IsExact(args[0].Type)
	}
	return false
}

// readerSets proposes sets of aggregates to serve from one finer aggregate:
// those that each one's keys cover, and those met by merging, again and again,
// the two sets whose common finer aggregate is smallest.
func (p *planner) readerSets(cluster []*member) [][]*member {
	var sets [][]*member
	propose := func(set []*member) {
		set = withoutSmall(lists.Keep(cluster, lists.In(set)))
		if len(set) > 1 && !slices.ContainsFunc(sets, func(other []*member) bool { return slices.Equal(set, other) }) {
			sets = append(sets, set)
		}
	}
	grains := lists.Map(cluster, func(m *member) grain { return grainOf(m, cluster[0]) })
	for _, g := range grains {
		covered := g
		for _, other := range grains {
			if both := g.merge(other); len(both.keys) == len(g.keys) && len(both.common) == len(g.common) && len(both.tests) == 0 {
				covered = covered.merge(other)
			}
		}
		propose(covered.members)
	}
	for len(grains) > 1 {
		var first, second int
		least := math.Inf(1)
		for i, a := range grains {
			for k, b := range grains[:i] {
				if rows := p.est.Groups(a.merge(b).exprs(), math.Inf(1)); rows < least {
					first, second, least = k, i, rows
				}
			}
		}
		grains[first] = grains[first].merge(grains[second])
		grains = slices.Delete(grains, second, second+1)
		propose(grains[first].members)
	}
	return sets
}

// term is an expression over one member's columns, with its key.
type term struct {
	key  string
	expr *rel.Expr
}

// grain is what a finer aggregate needs to serve its members: their keys, and
// as further keys, the tests that only some of them apply.
type grain struct {
	members             []*member
	keys, tests, common []term
}

// onto returns the function that rewrites m's expressions to target's columns.
func (m *member) onto(target *member) func(*rel.Expr) *rel.Expr {
	byName := map[string]*rel.Expr{}
	for _, c := range target.core.Columns() {
		byName[target.shape.Name(c)] = rel.RefTo(c)
	}
	return func(e *rel.Expr) *rel.Expr {
		return e.ReplaceColumns(func(c *rel.Column) *rel.Expr { return byName[m.shape.Name(c)] })
	}
}

func grainOf(m, target *member) grain {
	onto := m.onto(target)
	terms := func(exprs ...*rel.Expr) []term {
		var list []term
		for _, e := range exprs {
			list = union(list, []term{{m.shape.Of(e), onto(e)}})
		}
		return list
	}
	g := grain{members: []*member{m}, keys: terms(rel.DefExprs(m.node.rel.Keys)...), common: terms(m.own...)}
	for _, d := range m.node.rel.Defs {
		if d.Expr.Agg.Distinct {
			g.keys = union(g.keys, terms(d.Expr.Args...))
		}
	}
	return g
}

func has(list []term, t term) bool {
	return slices.ContainsFunc(list, func(o term) bool { return o.key == t.key })
}

func union(a, b []term) []term {
	return slices.Concat(a, lists.Drop(b, func(t term) bool { return has(a, t) }))
}

func (g grain) merge(o grain) grain {
	common, differing := lists.Split(union(g.common, o.common), func(t term) bool { return has(g.common, t) && has(o.common, t) })
	return grain{
		members: slices.Concat(g.members, o.members),
		keys:    union(g.keys, o.keys), tests: union(g.tests, union(o.tests, differing)), common: common,
	}
}

func (g grain) exprs() []*rel.Expr { return termExprs(union(g.keys, g.tests)) }

func termExprs(terms []term) []*rel.Expr {
	return lists.Map(terms, func(t term) *rel.Expr { return t.expr })
}
