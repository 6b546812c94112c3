package search

import (
	"context"
	"maps"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/search/edgecost"
	"github.com/coplan/coplan/internal/search/route"
	"github.com/coplan/coplan/plan"
)

// start gives a part its first plan, or proves that it has none.
func (s *search) start(ctx context.Context, p *part) error {
	p.stage = bounding
	err := s.routeFirst(ctx, p, func(planner *route.Planner) {
		if s.Start != nil {
			s.offer(p, planner.Resume(ctx, s.Start), 0)
		}
		if p.best == nil {
			s.offer(p, planner.Construct(ctx, nil), 0)
		}
		if p.best == nil {
			s.offer(p, planner.Alone(ctx), 0)
		}
	})
	if err == nil && p.best == nil {
		err = s.findAny(ctx, p)
	}
	if p.best == nil {
		p.stage = finished
	}
	return err
}

// routeFirst gives a part a planner, and lets heuristics work with it. The planner
// calls a solver for a single query that it cannot route; one that has no plan at
// all gives an error.
func (s *search) routeFirst(ctx context.Context, p *part, heuristics func(*route.Planner)) (err error) {
	start, solving := time.Now(), time.Duration(0)
	defer func() { s.stats.spent(&s.stats.Solve, start.Add(solving)) }()
	if p.planner, err = newPlanner(ctx, p.space); err != nil {
		return err
	}
	s.noteSolo(ctx, p.planner)
	// Repair may come back to one query thousands of times.
	rescued := map[int]*plan.Graph{}
	p.planner.Rescue = func(i int) *plan.Graph {
		if _, tried := rescued[i]; tried || err != nil {
			return rescued[i]
		}
		defer func(since time.Time) { solving += time.Since(since) }(time.Now()) // which solve counts itself
		single := &part{space: p.space.With(solitary(p.space.Checker), p.space.Queries[i:i+1])}
		err = s.solve(ctx, single, request{gap: 1, noBound: true})
		rescued[i] = nil
		if single.best != nil {
			rescued[i] = single.best.Graph
		}
		return rescued[i]
	}
	heuristics(p.planner)
	return err
}

func newPlanner(ctx context.Context, space *contexts.Space) (*route.Planner, error) {
	table, err := edgecost.New(ctx, space)
	if err != nil {
		return nil, err
	}
	return route.New(table), nil
}

// solitary is the checker of a query by itself, which asks nothing that needs others.
func solitary(checker *check.Checker) *check.Checker {
	single := *checker
	single.Solitary = true
	single.Required = nil
	return &single
}

func (s *search) noteSolo(ctx context.Context, planner *route.Planner) {
	if s.AnyPlan || s.checker.Objective != s.checker.Cost {
		return
	}
	costs := planner.Solo(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.solo, costs)
}

// findAny settles whether a part has a plan, where the heuristics found none. The
// least use of each limit is far quicker to search for than a plan within it.
func (s *search) findAny(ctx context.Context, p *part) error {
	for _, limit := range p.space.Checker.Limits {
		frugal := *p.space.Checker
		frugal.Objective = limit.Formula
		frugal.Limits = nil
		opts := s.Options
		opts.Method, opts.Gap = Staged, agreement
		opts.AnyPlan, opts.Progress = false, nil
		least := newSearch(&frugal, opts, s.stats)
		least.decisive = limit.Most() * (1 + agreement)
		out, err := least.minimizeIn(ctx, p.space)
		if err != nil {
			return err
		}
		if out.Bound > least.decisive {
			return &InfeasibleError{p.space.IDs()}
		}
		if out.Plan != nil {
			s.offer(p, p.space.Checker.Evaluate(out.Plan.Graph), 0)
		}
		if p.best != nil {
			return nil
		}
	}
	// Any plan will do: the stages that follow are quicker at a good one.
	return s.solve(ctx, p, request{gap: 1, noBound: s.Method != Staged})
}
