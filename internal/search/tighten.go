package search

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/greedy"
	"github.com/coplan/coplan/internal/relax"
	"github.com/coplan/coplan/internal/tariff"
)

const (
	// The temperature starts at firstHeat times a query's mean cost, and falls by
	// cooling with each step. After each run of steps comes a guided plan.
	firstHeat, cooling = 0.05, 0.93
	stepsPerRun        = 12
	maxRuns            = 24
	// The bound has stalled once a run gains, and the temperature could still
	// hide, less than stalled times the gap.
	stalled = 0.04
	// A part is bounded again if no more than worthAnother of its edges are left.
	worthAnother = 0.8
	// A smaller relative gap than worthBranching is left to edge fixing and the solver.
	worthBranching = 0.003
)

// start gives a part its first plan, if the heuristic finds one.
func (s *search) start(ctx context.Context, p *part) error {
	defer s.spent(&s.out.Solve, time.Now())
	t, err := tariff.New(ctx, p.space)
	if err != nil {
		return err
	}
	p.planner = greedy.New(t)
	failure := s.rescue(ctx, p.planner)
	s.offer(p, p.planner.Construct(ctx, nil), 0)
	if p.best == nil && *failure == nil {
		s.offer(p, p.planner.Alone(ctx), 0)
	}
	if *failure != nil {
		return *failure
	}
	s.noteSolo(ctx, p.planner)
	if p.best == nil {
		// Any plan will do: the stages that follow are quicker at a good one.
		return s.solve(ctx, p, request{gap: 1})
	}
	return nil
}

// rescue lets a planner call the solver for a single query that it cannot route.
// It returns where the first error goes; a query that has no plan at all gives one.
func (s *search) rescue(ctx context.Context, planner *greedy.Planner) *error {
	failure := new(error)
	planner.Rescue = func(i int) dag.Choice {
		single := &part{space: planner.Single(i, s.solitary())}
		if *failure == nil {
			*failure = s.solve(ctx, single, request{gap: 1, noBound: true})
		}
		if single.best == nil {
			return nil
		}
		return single.best.Choice()
	}
	return failure
}

// tighten bounds a part, and cuts it down to what could be in a better plan.
func (s *search) tighten(ctx context.Context, p *part) ([]*part, error) {
	start, planner := time.Now(), p.planner
	defer s.spent(&s.out.Solve, start)
	if p.planner, p.stage = nil, polishing; p.best == nil {
		p.stage = finished
		return nil, nil
	}
	if planner == nil {
		t, err := tariff.New(ctx, p.space)
		if err != nil {
			return nil, err
		}
		planner = greedy.New(t)
	}
	// What the plan does for a query will always do, if routing finds nothing.
	choice := sync.OnceValue(p.best.Choice)
	planner.Rescue = func(int) dag.Choice { return choice() }
	r, err := relax.New(ctx, planner.Tariff, s.Threads)
	if err != nil {
		return nil, err
	}
	steps, err := s.anneal(ctx, p, r, planner)
	if err == nil {
		err = s.branch(ctx, p, r, planner)
	}
	if err != nil || p.gap() <= p.allowance {
		p.stage = bounding // in case the allowance shrinks
		return nil, err
	}
	if p.views, err = r.Views(ctx); err != nil {
		return nil, err
	}
	parts, err := s.fix(ctx, p)
	if len(p.space.Queries) > 1 || parts == nil {
		s.Logger.Debug("bound", "queries", len(p.space.Queries), "edges", p.space.Size(), "steps", steps,
			"cost", p.cost(), "gap", p.gap()/p.cost(), "parts", len(parts), "took", time.Since(start))
	}
	return parts, err
}

// anneal cools the relaxation until the part is closed or the bound stalls.
func (s *search) anneal(ctx context.Context, p *part, r *relax.Relaxation, planner *greedy.Planner) (steps int, err error) {
	queries := float64(len(p.space.Queries))
	temperature := firstHeat * p.cost() / queries
	for range maxRuns {
		before := r.Bound()
		for range stepsPerRun {
			if err := r.Step(ctx, temperature); err != nil {
				return steps, err
			}
			if r.Bound() > p.cost()*(1+1e-9) {
				return steps, fmt.Errorf("the relaxation's bound %g is above the cost %g of a legal plan", r.Bound(), p.cost())
			}
			steps, temperature = steps+1, temperature*cooling
			if s.offer(p, nil, r.Bound()); p.gap() <= p.allowance {
				return steps, nil
			}
			if r.Settled() {
				break
			}
		}
		s.offer(p, planner.Improve(ctx, planner.Construct(ctx, r.Guide)), 0)
		gap := p.cost() - r.Bound()
		if p.gap() <= p.allowance || r.Settled() || max(r.Bound()-before, temperature*queries) < stalled*gap {
			break
		}
	}
	return steps, ctx.Err()
}

// branch closes the gap that is due to fractional sharing, if that is large and
// nearly all of it. Solvers are slow at this: each LP costs them as much as
// hundreds of steps.
func (s *search) branch(ctx context.Context, p *part, r *relax.Relaxation, planner *greedy.Planner) error {
	gap := p.gap()
	if p.branched || gap <= p.allowance || gap < worthBranching*p.cost() || !r.Complete() {
		return nil
	}
	tally := planner.Tally(p.best)
	if p.cost()-tally > gap/10 {
		return nil
	}
	p.branched = true
	start := time.Now()
	nodes, err := r.Branch(ctx, tally, p.allowance/2, relax.Watcher{
		Found: func() { s.offer(p, planner.Improve(ctx, planner.Construct(ctx, r.Guide)), 0) },
		Bound: func(bound float64) { s.offer(p, nil, bound) },
	})
	s.Logger.Debug("branch", "queries", len(p.space.Queries), "nodes", nodes, "cost", p.cost(), "gap", p.gap()/p.cost(), "took", time.Since(start))
	return err
}

// fix drops the edges that no plan better than the best can take. It returns
// the parts that are left, or nil if p stays whole.
func (s *search) fix(ctx context.Context, p *part) ([]*part, error) {
	bound, values := 0.0, make(map[int32]float64, len(p.views))
	for i, view := range p.views {
		bound, values[p.space.Queries[i].ID] = bound+view.Value, view.Value
	}
	choice := p.best.Choice()
	space, err := p.space.Restrict(ctx, contexts.Cut{Drop: p.slackAbove(p.cost()*(1+1e-11) - bound), Keep: choice, Exact: true, Threads: s.Threads})
	if err != nil {
		return nil, err
	}
	parts, err := split(space, choice)
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 && float64(space.Size()) > worthAnother*float64(p.space.Size()) {
		p.cut = space
		return nil, nil
	}
	for _, child := range parts {
		if child.stage, child.branched = bounding, p.branched && len(parts) == 1; !choices(child.space) {
			child.bound = child.cost()
			continue
		}
		for _, q := range child.space.Queries {
			child.bound += values[q.ID]
		}
	}
	if len(parts) == 1 {
		parts[0].bound = max(parts[0].bound, p.bound)
	}
	return parts, nil
}

// slackAbove is the Drop of the edges with more slack than limit.
func (p *part) slackAbove(limit float64) func(int) []bool {
	return func(i int) []bool {
		drop := make([]bool, len(p.views[i].Slack))
		for e, slack := range p.views[i].Slack {
			drop[e] = slack > limit
		}
		return drop
	}
}
