package search

import (
	"context"
	"errors"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// Where shareable results nest, each query's graph copies all that lies below each of them, and
// the space can be thousands of times the size of the memo. Such a search starts with a plan from
// the memo itself, and improves that in a joint space. The full one comes last, if at all.

// searchJointly does nothing unless the space would be huge. It reports whether the search is over.
func (s *search) searchJointly(ctx context.Context, queries []int32) (over bool, err error) {
	ix := s.checker.Index
	if !s.isPortfolio() || len(s.Settled) > 0 || largestGraph(ix)*len(queries) < hugeSpace {
		return false, nil
	}
	huge := max(hugeQuery, hugeSpace/len(queries))
	next, err := contexts.Foresee(ctx, s.checker, queries, huge)
	slow := next.QueryEdges*len(queries) > max(slowSpace, slowSpacePerCandidate*len(ix.Candidates))
	if err != nil || next.QueryEdges <= huge && !slow {
		return false, Infeasible(err)
	}
	first := s.planFromMemo(queries)
	if first == nil {
		return false, nil
	}
	s.record([]*check.Plan{first}, first.Objective, 0)
	// Flows bound a shallow space far better than landmarks do.
	fits := next.QueryEdges*len(queries) <= min(s.memory.edges(bytesPerEdge), contexts.MaxEdges)
	if s.stats.PlanBy = "memo"; s.AnyPlan || next.QueryEdges <= huge || fits && (!next.Deep || len(queries) == 1) {
		return s.AnyPlan, nil
	}
	return s.improveJointly(ctx, queries, first, fits)
}

// improveJointly works on a plan in the joint space: to the end, unless the full space fits.
func (s *search) improveJointly(ctx context.Context, queries []int32, first *check.Plan, fits bool) (over bool, err error) {
	space, err := contexts.BuildJoint(ctx, s.checker, queries, s.memory.edges(bytesPerJointEdge))
	if err != nil {
		return true, s.withinLimits(err)
	}
	whole, enough := newPart(space, first), s.Enough
	s.workers, s.parts = workersNamed("set-greedy", "landmarks", "anneal-graph", "anneal-near"), []*part{whole}
	s.Enough = func(cost, bound float64) bool { return fits && whole.exhausted || enough != nil && enough(cost, bound) }
	if err = s.spend(ctx, int64(ticksToExpand*space.Size())); err == nil {
		err = s.schedule(ctx)
	}
	s.workers, s.parts, s.Enough, s.Start = portfolio, nil, enough, join(s.checker.Index, s.plans).Choice
	if over = err != nil || s.isClosed() || !whole.exhausted || !fits; !over {
		s.stats.forgetBounds()
	}
	return over, err
}

// withinLimits lets a search that has a plan end with that, if a space is too large.
func (s *search) withinLimits(err error) error {
	if s.plans != nil && errors.Is(err, contexts.ErrTooLarge) {
		s.stats.warn("the search stopped early, as " + err.Error())
		return nil
	}
	return err
}

// largestGraph bounds the size of one query's graph: the memo's, for each context.
func largestGraph(ix *memo.Index) int {
	edges, contexts := 0, 1
	for _, in := range ix.Inputs {
		edges += len(in.From)
	}
	for _, c := range ix.Candidates {
		if edges += len(c.In); c.Shareable() && len(c.In) > 0 {
			contexts++
		}
	}
	return edges * contexts
}

// planFromMemo returns what fits of the start, and otherwise each input's cheapest tree. Candidates
// that a rule may speak against come last. It is nil if that plan is illegal.
func (s *search) planFromMemo(queries []int32) *check.Plan {
	ix, objective, inputs := s.checker.Index, s.checker.Objective, int32(len(s.checker.Index.Inputs))
	g := digraph.Graph{First: []int32{0}}
	for _, in := range ix.Inputs {
		for _, candidate := range in.From {
			g.To = append(g.To, inputs+candidate)
		}
		g.First = append(g.First, int32(len(g.To)))
	}
	prices := make([]float64, len(ix.Candidates))
	for k, c := range ix.Candidates {
		g.To = append(g.To, c.In...)
		g.First = append(g.First, int32(len(g.To)))
		prices[k] = objective.Standing(c.Candidate).Total() + objective.Work(c.Candidate)*objective.Demand(int(queries[0])).PerSecond
		if c.Shareable() || c.Error != nil {
			prices[k] = doubtful * max(prices[k], rounding)
		}
	}
	for _, constraint := range s.checker.Constraints {
		for _, term := range constraint.Terms {
			prices[term.Candidate] = doubtful * max(prices[term.Candidate], rounding)
		}
	}
	value, choices := make([]float64, len(g.First)), slices.Repeat([]int32{-1}, int(inputs))
	settled := make([]bool, len(g.First))
	trees := digraph.NewAndOr(g, func(v int32) bool { return v < inputs })
	for _, v := range trees.Settle(func(_, edge int32) float64 { return prices[g.To[edge]-inputs] }, value) {
		settled[v] = true
		for _, run := range g.Below(v) {
			if v < inputs && settled[run] && value[run]+prices[run-inputs] <= value[v] {
				choices[v] = run - inputs
			}
		}
	}
	picked := plan.Choices{}
	var read func(k plan.ContextID, list []int32)
	read = func(k plan.ContextID, list []int32) {
		for _, in := range list {
			slot, candidate := plan.Slot{Context: k, Group: ix.Inputs[in].Group}, choices[in]
			if _, done := picked[slot]; !done && candidate >= 0 {
				picked[slot] = candidate
				read(k.Home(ix, candidate), ix.Candidates[candidate].In)
			}
		}
	}
	for _, q := range queries {
		read(plan.QueryContext(q), ix.Outputs[q])
	}
	var best *check.Plan
	for _, choose := range []plan.Chooser{picked.Choose, s.Start} {
		if choose != nil {
			if p, err := s.checker.Plan(queries, choose); err == nil && p.Better(best) {
				best = p
			}
		}
	}
	return best
}
