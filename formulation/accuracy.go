package formulation

import (
	"slices"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/lp"
)

// class is the approximate runs that look alike to one query.
type class struct {
	accuracy.Value
	shares  float64
	depends []lp.Var
	used    lp.Var
}

// limitError is row 8. Unusable candidates are not in the query's graph, so one
// approximate node always fits.
//
//	N[q] = Σ D[q,κ,c] over approximate c
//	N[q] ≤ shares(c) + (max N[q] − shares(c)) (1 − used[q,c])
//	used[q,c] + used[q,c'] ≤ 1    for values that do not mix
//	Σ D[q,κ,c] / shares(c) ≤ 1    with flows
func (m *Model) limitError(q *Query) {
	most := q.most(func(r *Run) float64 {
		if r.Error == nil {
			return 0
		}
		return 1
	})
	if most < 2 {
		return
	}
	query, name := &m.Memo.Queries[q.ID], m.queryName("error_shares", q)
	classes := m.classify(q)
	used := func(c *class) lp.Var {
		if unset(c.used) {
			c.used = m.anyOf(m.queryName("error_used", q), c.depends)
		}
		return c.used
	}
	var count, weighted lp.Expr
	for _, c := range classes {
		count, weighted = count.Plus(lp.SumOf(c.depends)), weighted.Plus(lp.SumOf(c.depends).Times(1/min(c.shares, most)))
	}
	tight := false
	for i, c := range classes {
		if c.shares < most {
			m.LP.LE(name, count.Plus(used(c).Times(most-c.shares)), lp.Const(most))
			tight = true
		}
		for _, other := range classes[:i] {
			if !m.Accuracy.Mix(query, other.Value, c.Value) {
				m.LP.LE(m.queryName("error_kinds", q), used(c).Plus(used(other)), lp.Const(1))
			}
		}
	}
	if tight && !m.Plain {
		m.LP.LE(name, weighted, lp.Const(1))
	}
}

func (m *Model) classify(q *Query) []*class {
	var classes []*class
	for v, r := range q.runs {
		if r == nil || r.Error == nil {
			continue
		}
		value := m.Value(q.ID, r.Cand)
		i := slices.IndexFunc(classes, func(c *class) bool { return c.Value == value })
		if i < 0 {
			i, classes = len(classes), append(classes, &class{Value: value, shares: float64(m.Accuracy.Shares(&m.Memo.Queries[q.ID], value))})
		}
		classes[i].depends = append(classes[i].depends, m.Depends(User{q, int32(v)}))
	}
	return classes
}
