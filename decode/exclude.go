package decode

import (
	"errors"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// Exclude adds a row against every plan that serves some queries as this one does. They are given as
// positions in the memo, and none stands for all. It adds no row if the model has no such plan.
// A nil plan is a mistake, and so is a space built with DropDominated, which may lack the next best plan.
func Exclude(m *formulation.Model, g *plan.Graph, queries []int32) {
	switch {
	case g == nil:
		m.LP.Fail(errors.New("the plan to exclude is nil"))
	case m.Space.Reduced():
		m.LP.Fail(errors.New("the next best plan may need what DropDominated left out; build the space without it"))
	default:
		exclude(m, g, queries)
	}
}

// exclude writes the row.
//
//	Σ p over the plan's n choices ≤ n − 1
func exclude(m *formulation.Model, g *plan.Graph, queries []int32) {
	var picks []lp.Var
	for i, q := range m.Space.Queries {
		if len(queries) > 0 && !slices.Contains(queries, q.ID) {
			continue
		}
		whole := m.Space.Follow(&q.Graph, g, func(_, e int32) {
			if pick, ok := m.Pick(i, e); ok {
				picks = append(picks, pick)
			}
		})
		if !whole {
			return
		}
	}
	notAll(m, picks)
}

func notAll(m *formulation.Model, conditions []lp.Var) {
	slices.SortFunc(conditions, func(a, b lp.Var) int { return a.Index() - b.Index() })
	conditions = slices.Compact(conditions)
	m.LP.LE("excluded", lp.SumOf(conditions), lp.Const(len(conditions)-1))
}

// Cut adds rows against a plan of the model. Where the plan is past a limit or a bound, the row
// is a cover cut: it is also against every other plan that has the same cause.
func Cut(m *formulation.Model, p *check.Plan) {
	var covers [][]lp.Var
	for _, v := range p.Violations {
		switch v.Rule {
		case check.Constraints:
			m.ExcludeSum(m.Space.Checker.Constraints[v.Row], p.Graph)
		case check.Limits:
			covers = append(covers, causesOfUse(m, m.Space.Checker.Limits[v.Row].Formula))
		case check.MaxLatency:
			covers = append(covers, causesOfLatency(m, p, v.Query))
		default:
			exclude(m, p.Graph, nil)
		}
	}
	if len(p.Violations) == 0 {
		exclude(m, p.Graph, nil)
	}
	x := Start(m, p.Graph)
	for _, causes := range covers {
		notAll(m, slices.DeleteFunc(causes, func(v lp.Var) bool { return !(x.Value(v) > 0.5) }))
	}
}

// causesOfUse are the conditions of which more can only add to what a formula measures.
func causesOfUse(m *formulation.Model, f *cost.Formula) (causes []lp.Var) {
	for _, n := range m.Nodes {
		c := n.Candidate
		switch {
		case c.Windowed() && !f.Own(), c.AtQuery() && f.Work(c.Candidate) > 0, f.Name() == memo.MeanLatency:
			causes = append(append(causes, n.Dependencies(-1)...), n.Requests()...)
		case f.Standing(c.Candidate).Total() > 0:
			causes = append(causes, n.On())
		}
	}
	return causes
}

// causesOfLatency are those for one query's latency: its runs, and whatever widens the scans that it has in a plan.
func causesOfLatency(m *formulation.Model, p *check.Plan, query int32) (causes []lp.Var) {
	for _, n := range m.Nodes {
		c := n.Candidate
		if cost.DelayOf(c.Candidate, 1).MS() > 0 {
			causes = append(causes, n.Dependencies(query)...)
		}
		waitsFor := func(run plan.Run) bool { return n.Is(run) && slices.Contains(run.Queries, query) }
		if c.Scan != nil && slices.ContainsFunc(p.Runs, waitsFor) {
			causes = append(causes, n.Requests()...)
		}
	}
	return causes
}
