package search

import (
	"context"
	"math"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/search/enumerate"
	"github.com/coplan/coplan/internal/search/route"
)

const (
	// referenceEffort bounds the greedy sharing of the plain model's warm start.
	referenceEffort = 200
	// maxPlans is the most plans that are enumerated.
	maxPlans = 2_000_000
)

// baseline plans the whole space at once, by any method but the staged one.
func (s *search) baseline(ctx context.Context, space *contexts.Space) error {
	p := &part{space: space}
	s.replace([]*part{p})
	err := s.routeFirst(ctx, p, func(planner *route.Planner) { s.heuristic(ctx, p, planner) })
	switch {
	case err != nil:
		return err
	case s.Method == Plain && !s.AnyPlan:
		return s.solve(ctx, p, request{gap: s.Gap})
	case p.best == nil:
		// Only a proof can tell whether the heuristic missed a plan or there is none.
		if s.Method != Plain {
			s.stats.warn("the strategy found no legal plan by itself; this one comes from the exact search for any plan")
		}
		return s.findAny(ctx, p)
	}
	return nil
}

// heuristic offers a part the plans of the method, or for the plain model a warm start.
func (s *search) heuristic(ctx context.Context, p *part, planner *route.Planner) {
	switch s.Method {
	case Benefit:
		s.offer(p, planner.Benefit(ctx), 0)
		return
	case Extraction:
		s.offer(p, SetGreedy(ctx, planner), 0)
		return
	}
	s.offer(p, planner.Alone(ctx), 0)
	if s.Start != nil {
		s.offer(p, planner.Resume(ctx, s.Start), 0)
	}
	switch s.Method {
	case Greedy:
		s.offer(p, planner.Share(ctx, p.best, math.MaxInt32), 0)
	case Labelling:
		s.offer(p, planner.Label(ctx, p.best), 0)
	case Plain:
		s.offer(p, planner.Share(ctx, planner.Improve(ctx, p.best), referenceEffort), 0)
	}
}

func (s *search) exhaust(ctx context.Context, queries []int32) error {
	p, start := &part{}, time.Now()
	s.replace([]*part{p})
	err := enumerate.Each(ctx, s.checker, queries, maxPlans, func(found *check.Plan) { s.offer(p, found, 0) })
	s.stats.spent(&s.stats.Solve, start)
	switch {
	case err != nil:
		return err
	case p.best == nil:
		return &InfeasibleError{queries}
	}
	s.offer(p, nil, p.cost())
	// For the report only: what each query would cost by itself.
	space, err := s.buildSpace(ctx, s.checker, queries)
	s.pruned = nil
	if err != nil {
		return err
	}
	return s.routeFirst(ctx, &part{space: space}, func(*route.Planner) {})
}
