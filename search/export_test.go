package search

import (
	"context"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/search/internal/extract"
)

// RunIn is Run in a space of the test's own, for the objective alone.
func RunIn(ctx context.Context, space *contexts.Space, opts Options) (*Outcome, error) {
	return newSearch(space.Checker, opts.WithDefaults(), new(Stats)).minimizeIn(ctx, space)
}

// RunWith is Run with a second back end, which has no other way in.
func RunWith(ctx context.Context, space *contexts.Space, opts Options, second lp.Solver) (*Outcome, error) {
	opts.second = func() lp.Solver { return second }
	return RunIn(ctx, space, opts)
}

// RunWithin is Run under a memory limit of its own, as the process's is shared by all tests.
func RunWithin(ctx context.Context, checker *check.Checker, bytes int64, opts Options) (*Outcome, error) {
	s := newSearch(checker, opts.WithDefaults(), new(Stats))
	s.memory = memory(bytes)
	return s.minimize(ctx, checker.Index.AllQueries())
}

// BoundJointly returns the bound of the joint space, which only huge memos get.
func BoundJointly(ctx context.Context, checker *check.Checker) (float64, error) {
	s, queries := newSearch(checker, Options{}.WithDefaults(), new(Stats)), checker.Index.AllQueries()
	graph, err := extract.NewMemo(ctx, checker, queries)
	if err != nil {
		return 0, err
	}
	s.consider(graph.Trees(ctx))
	_, err = s.improveJointly(ctx, queries, memoAnnealer{graph, shortestStep, 1}.entry(), true)
	return s.bound, err
}

// RunDivided routes and divides, however small the parts, and does no more.
func RunDivided(ctx context.Context, space *contexts.Space) (*Outcome, error) {
	s := newSearch(space.Checker, Options{}.WithDefaults(), new(Stats))
	s.workers = workersNamed("route", "feasibility", "divide")
	s.leastDivided = 0
	return s.minimizeIn(ctx, space)
}

// RunDecomposed routes and decomposes, however small the parts, and does no more. The blocks get every worker.
func RunDecomposed(ctx context.Context, space *contexts.Space) (*Outcome, error) {
	s := newSearch(space.Checker, Options{}.WithDefaults(), new(Stats))
	s.workers = workersNamed("route", "feasibility", "decompose")
	s.leastDivided = 0
	return s.minimizeIn(ctx, space)
}
