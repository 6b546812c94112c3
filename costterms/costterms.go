// Package costterms gives the selection MILP its objective, and the rows of its
// limits. Package formulation has the quantities, and every number comes from
// package cost.
//
// Each quantity is only at least its value, and no coefficient is negative. So at
// an optimum the objective is the plan's own, and a limit holds for the plan.
package costterms

import (
	"cmp"
	"context"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
)

// Add adds to the model's objective what the memo minimizes, and writes its
// limits. Under cost model 3 that is the memo's objective, and not the cost.
// A second call for one model is an error.
func Add(ctx context.Context, m *formulation.Model) error {
	m.AddCost(func() lp.Expr {
		objective := measure(ctx, m, m.Nodes, m.Space.Checker.Objective)
		addLimits(ctx, m)
		return objective
	})
	return cmp.Or(ctx.Err(), m.LP.Err())
}

func addLimits(ctx context.Context, m *formulation.Model) {
	limits := m.Space.Checker.Limits
	counted := make([][]*formulation.Node, len(limits))
	for _, n := range m.Nodes {
		for _, k := range m.Space.Checker.LimitsOn(n.Candidate.Candidate) {
			counted[k] = append(counted[k], n)
		}
	}
	for k, limit := range limits {
		withinLimit(ctx, m, counted[k], limit)
	}
}

// leastAmount keeps the scale of a limit's row finite.
const leastAmount = 1e-300

// withinLimit is row 11: a plan uses no more of a resource than its limit.
//
//	use × 1024 / limit ≤ 1024
func withinLimit(ctx context.Context, m *formulation.Model, nodes []*formulation.Node, limit check.Limit) {
	scale := 1.0 // under a limit of 0, no run in the space uses any
	if limit.Amount > 0 {
		scale = formulation.RowScale / max(limit.Amount, leastAmount)
	}
	use := measure(ctx, m, nodes, limit.Formula)
	m.LP.LE("limit["+limit.Formula.Name()+"]", use.Times(scale), lp.Const(scale*m.Loosened(limit.Most())))
}

// measure is a formula over the model's variables, as [cost.Formula.Measure] is
// over a plan. It writes only the quantities that have a price.
func measure(ctx context.Context, m *formulation.Model, nodes []*formulation.Node, f *cost.Formula) (total lp.Expr) {
	add := func(price float64, quantity func() lp.Expr) {
		if price > 0 && ctx.Err() == nil {
			total = total.Plus(quantity().Times(price))
		}
	}
	for _, n := range nodes {
		c := n.Candidate
		add(f.Standing(c.Candidate).Total(), func() lp.Expr { return lp.Sum(n.On()) })
		add(f.Work(c.Candidate), n.Executions)
		add(f.Held(c.Candidate), n.HeldMS)
		if c.Scan != nil {
			add(f.ScanWork(c.Scan, 1), n.ScannedMS)
		}
		if c.Panes != nil {
			add(f.Panes(c.Panes, c.Panes.WidthMS), n.Panes)
		}
	}
	if f.Own() {
		return total
	}
	sources := m.Space.Index.Sources
	for i := range sources {
		add(f.Retention(&sources[i], 1), func() lp.Expr { return m.RetainedMS(int32(i)) })
	}
	for i, q := range m.Space.Queries {
		add(f.Wait(int(q.ID)), func() lp.Expr { return m.LatencyMS(i) })
	}
	if f.Name() == memo.WorstLatency {
		add(1, m.WorstLatencyMS)
	}
	return total
}
