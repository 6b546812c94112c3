package formulation

import (
	"slices"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/lp"
)

// class is the approximate nodes that look alike to one query.
type class struct {
	value accuracy.Value
	// shares is how many approximate nodes the query may have in all, with one of these.
	shares  float64
	depends []lp.Var
	used    lp.Var
}

// limitError is row 8. Unusable candidates are not in the query's graph, so one
// approximate node always fits.
func (m *Model) limitError(q *query) {
	most := q.maxSum(func(n *Node) float64 {
		if n.Candidate.Error == nil {
			return 0
		}
		return 1
	})
	if most >= 2 {
		classes := m.classify(q)
		m.errorShares(q, classes, most)
		m.errorKinds(q, classes)
		m.errorBudgets(q, classes, most)
	}
}

// errorShares holds the number of approximate nodes to what each of them allows.
//
//	N[q] = Σ D[q,κ,c] over approximate c
//	N[q] ≤ shares(c) while used[q,c]
//	Σ D[q,κ,c] / shares(c) ≤ 1
func (m *Model) errorShares(q *query, classes []*class, most float64) {
	if !slices.ContainsFunc(classes, func(c *class) bool { return c.shares < most }) {
		return
	}
	var all, weighted lp.Expr
	for _, c := range classes {
		all = all.Plus(lp.SumOf(c.depends))
		weighted = weighted.Plus(lp.SumOf(c.depends).Times(1 / min(c.shares, most)))
	}
	name := m.queryName("error_shares", q)
	count := m.LP.Continuous(name, 0, most)
	m.LP.EQ(name, count, all)
	for _, c := range classes {
		if c.shares < most {
			m.LP.Indicator(name, m.errorUsed(q, c), count, lp.Const(c.shares))
		}
	}
	m.LP.LE(name, weighted, lp.Const(1))
}

// errorBudgets holds what the nodes spend, under an additive model, to each of the query's two budgets.
//
//	Σ spends(c) D[q,κ,c] ≤ 1
func (m *Model) errorBudgets(q *query, classes []*class, most float64) {
	model, ok := m.Space.Checker.Accuracy.(accuracy.Additive)
	for budget := 0; ok && budget < 2; budget++ {
		var spent lp.Expr
		dearest := 0.0
		for _, c := range classes {
			spends := model.Spends(&m.index.Queries[q.ID], c.value)[budget]
			spent = spent.Plus(lp.SumOf(c.depends).Times(RowScale * spends))
			dearest = max(dearest, spends)
		}
		if dearest*most > 1 {
			m.LP.LE(m.queryName("error_budget", q), spent, lp.Const(m.Loosened(RowScale)))
		}
	}
}

// errorKinds keeps apart the values that do not mix.
//
//	used[q,c] + used[q,c'] ≤ 1
func (m *Model) errorKinds(q *query, classes []*class) {
	for i, c := range classes {
		for _, other := range classes[:i] {
			if !m.Space.Checker.Accuracy.Mix(&m.index.Queries[q.ID], other.value, c.value) {
				m.LP.LE(m.queryName("error_kinds", q), m.errorUsed(q, c).Plus(m.errorUsed(q, other)), lp.Const(1))
			}
		}
	}
}

// errorUsed is 1 if the query depends on a node of the class.
//
//	used[q,c] ≥ D[q,κ,c]
func (m *Model) errorUsed(q *query, c *class) lp.Var {
	if unset(c.used) {
		c.used = m.anyOf(m.queryName("error_used", q), c.depends)
	}
	return c.used
}

func (m *Model) classify(q *query) (classes []*class) {
	checker := m.Space.Checker
	for v, n := range q.nodes {
		if n == nil || n.Candidate.Error == nil {
			continue
		}
		value := checker.Value(q.ID, n.at.ID)
		i := slices.IndexFunc(classes, func(c *class) bool { return c.value == value })
		if i < 0 {
			i = len(classes)
			shares := checker.Accuracy.Shares(&m.index.Queries[q.ID], value)
			classes = append(classes, &class{value: value, shares: float64(shares)})
		}
		classes[i].depends = append(classes[i].depends, q.depends[v])
	}
	return classes
}
