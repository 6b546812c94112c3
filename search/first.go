package search

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/andor"
	"github.com/coplan/coplan/search/internal/edgecost"
	"github.com/coplan/coplan/search/internal/extract"
	"github.com/coplan/coplan/search/internal/route"
)

// router gives a part its first plan: by routing one query after another, or by a baseline strategy.
type router struct{}

func (router) share(p *part) float64 { return when(p.best == nil, 1) }

// when is a share if a condition holds, and else 0.
func when(condition bool, share float64) float64 {
	if condition {
		return share
	}
	return 0
}

func (router) run(ctx context.Context, j *job) error {
	planner, err := newPlanner(ctx, j.part.space)
	if err != nil {
		return err
	}
	if j.solo != nil && !j.AnyPlan && j.checker.Objective.Name() == "" && len(j.solo) < len(j.checker.Index.Queries) {
		costs := planner.Solo(ctx)
		j.post(func() { maps.Copy(j.solo, costs) })
	}
	// A query that cannot be routed goes to the solver by itself. Repair may come back to it thousands of times.
	rescued := map[int]*plan.Graph{}
	planner.Rescue = func(i int) *plan.Graph {
		if _, tried := rescued[i]; !tried && err == nil {
			space := j.part.space
			single := milp{job: j, space: space.With(space.Checker.Alone(), space.Queries[i:i+1]), gap: 1}
			rescued[i], err = nil, single.solveOnAny(ctx)
			if single.best != nil {
				rescued[i] = single.best.Graph
			}
		}
		return rescued[i]
	}
	if j.isPortfolio() && !j.AnyPlan {
		j.prove(planner.Bound(ctx) * (1 - rounding))
	}
	// The plan is offered last, since the part has no more use for this worker once it has one.
	j.offer(j.firstPlan(ctx, planner))
	if j.found != nil && !hasChoice(j.part.space) {
		j.prove(j.found.Objective)
	}
	j.post(func() {
		j.part.planner, j.part.table, j.part.prices = planner, planner.Table, slices.Clone(planner.Prices)
	})
	return err
}

func newPlanner(ctx context.Context, space *contexts.Space) (*route.Planner, error) {
	table, err := edgecost.New(ctx, space)
	if err != nil {
		return nil, err
	}
	return route.New(table), nil
}

// firstPlan may be illegal, or nil.
func (j *job) firstPlan(ctx context.Context, planner *route.Planner) (first *check.Plan) {
	switch j.Strategy {
	case Benefit:
		return planner.Benefit(ctx)
	case SetGreedy:
		if g, err := andor.New(ctx, planner.Table); err == nil {
			return extract.Greedy(ctx, g)
		}
		return nil
	}
	if j.Start != nil {
		first = planner.Resume(ctx, j.Start)
	}
	if first == nil && j.isPortfolio() {
		first = planner.Construct(ctx, nil)
	}
	if first == nil || !j.isPortfolio() {
		if alone := planner.Alone(ctx); alone.Better(first) {
			first = alone
		}
	}
	switch {
	case j.Strategy == Greedy:
		return planner.Share(ctx, first, math.MaxInt32)
	case j.Strategy == Labelling:
		return planner.Label(ctx, first, j.Seed)
	case j.Strategy.Proves() && !j.isPortfolio():
		return planner.Share(ctx, planner.Improve(ctx, first), referenceEffort)
	}
	return first
}

// feasibility settles whether a part has a plan, where the heuristics found none.
type feasibility struct{}

func (feasibility) share(p *part) float64 { return when(p.best == nil, 1) }

func (feasibility) run(ctx context.Context, j *job) error {
	if !j.Strategy.Proves() {
		j.post(func() {
			j.stats.warn("the strategy found no legal plan by itself; this one comes from the exact search for any plan")
		})
	}
	space := j.part.space
	if contradict(ctx, space.Checker.Constraints) {
		return &InfeasibleError{space.IDs()}
	}
	// The least use of a limit is far quicker to search for than a plan within it.
	for _, limit := range space.Checker.Limits[:min(len(space.Checker.Limits), mostFrugal)] {
		most, opts := limit.Most()*(1+agreement), j.Exactly()
		opts.Gap, opts.Threads, opts.AnyPlan = agreement, 1, false
		opts.Enough = func(use, bound float64) bool { return use <= limit.Most() || bound > most }
		frugal := j.inner(space.Checker.With(nil, space.Checker.Constraints).Minimizing(limit.Formula), opts)
		out, err := frugal.minimizeIn(ctx, space)
		j.post(func() { j.stats.addSolves(frugal.stats) })
		if err != nil {
			return err
		}
		if out.Bound > most {
			return &InfeasibleError{space.IDs()}
		}
		if out.Plan != nil {
			j.offer(space.Checker.Evaluate(out.Plan.Graph))
		}
		if j.found != nil {
			return nil
		}
	}
	// Any plan will do: the other workers are quicker at a good one.
	m := milp{job: j, space: space, gap: 1}
	err := m.solveOnAny(ctx)
	j.offer(m.best)
	return err
}

// contradict reports whether no set of candidates meets some constraints, whatever they read.
// That takes a model with only a variable for each, where a part's may be far too large.
func contradict(ctx context.Context, constraints []check.Constraint) bool {
	if len(constraints) == 0 {
		return false
	}
	res, err := lp.Solve(ctx, formulation.OfConstraints(constraints, rowSlack), builtin.New(), lp.Options{NodeLimit: contradictionNodes})
	return err == nil && res.Status == lp.Infeasible
}

// Reference returns a quick plan for a space, or nil, and the costs of Outcome.Solo.
func Reference(ctx context.Context, space *contexts.Space) (*check.Plan, map[int32]float64, error) {
	planner, err := newPlanner(ctx, space)
	if err != nil {
		return nil, nil, err
	}
	solo := planner.Solo(ctx)
	return planner.Improve(ctx, planner.Alone(ctx)), solo, ctx.Err()
}
