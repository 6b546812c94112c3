package search

import (
	"context"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
)

// Reference returns a quick plan for a space, or nil, and the costs of Outcome.Solo.
// They are the same however long it takes.
func Reference(ctx context.Context, space *contexts.Space) (*check.Plan, map[int32]float64, error) {
	planner, err := newPlanner(ctx, space)
	if err != nil {
		return nil, nil, err
	}
	solo := planner.Solo(ctx)
	return planner.Improve(ctx, planner.Alone(ctx)), solo, ctx.Err()
}
