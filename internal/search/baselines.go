package search

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/enumerate"
	"github.com/coplan/coplan/internal/greedy"
	"github.com/coplan/coplan/internal/judge"
	"github.com/coplan/coplan/internal/tariff"
)

const (
	// referenceEffort bounds the greedy sharing of the plain model's warm start.
	referenceEffort = 200
	// maxPlans is the most plans that are enumerated.
	maxPlans = 2_000_000
)

// baseline plans the whole space at once, by any method but the staged one.
func (s *search) baseline(ctx context.Context, space *contexts.Space) error {
	p, start := &part{space: space}, time.Now()
	s.parts = []*part{p}
	t, err := tariff.New(ctx, space)
	if err != nil {
		return err
	}
	planner := greedy.New(t)
	s.noteSolo(ctx, planner)
	failure := s.rescue(ctx, planner)
	if s.offer(p, planner.Alone(ctx), 0); *failure != nil {
		return *failure
	}
	switch s.Method {
	case Greedy:
		s.offer(p, planner.Share(ctx, p.best, math.MaxInt32), 0)
	case Labelling:
		s.offer(p, planner.Label(ctx, p.best), 0)
	case Plain:
		s.offer(p, planner.Share(ctx, planner.Improve(ctx, p.best), referenceEffort), 0)
	}
	s.spent(&s.out.Solve, start)
	switch {
	case s.Method == Plain:
		return s.solve(ctx, p, request{gap: s.Gap})
	case p.best == nil:
		// Only a solver can tell whether the heuristic missed a plan or there is none.
		return s.solve(ctx, p, request{gap: 1, noBound: true})
	}
	return nil
}

func (s *search) noteSolo(ctx context.Context, planner *greedy.Planner) {
	costs := planner.Solo(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.out.Solo, costs)
}

func (s *search) exhaust(ctx context.Context, queries []int32) error {
	p, start := &part{}, time.Now()
	s.parts = []*part{p}
	defer s.spent(&s.out.Solve, start)
	err := enumerate.Each(ctx, s.judge, queries, maxPlans, func(g *dag.Graph, v *judge.Verdict) {
		runs := s.Require < 0 || slices.ContainsFunc(g.Nodes, func(n dag.Node) bool { return n.Cand == s.Require })
		if runs && len(v.Violations) == 0 && v.Total() < p.cost() {
			s.offer(p, &greedy.Plan{Graph: g, Cost: v.Total()}, 0)
		}
	})
	switch {
	case err != nil:
		return err
	case p.best == nil:
		return &InfeasibleError{queries}
	}
	s.offer(p, nil, p.cost())
	// For the report only: what each query would cost by itself.
	space, err := buildSpace(ctx, s.judge, queries, s.Options)
	if err != nil {
		return err
	}
	t, err := tariff.New(ctx, space)
	if err == nil {
		s.noteSolo(ctx, greedy.New(t))
	}
	return err
}
