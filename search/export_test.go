package search

import (
	"context"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/lp"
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
