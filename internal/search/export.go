package search

import (
	"context"

	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/internal/greedy"
	"github.com/coplan/coplan/internal/judge"
	"github.com/coplan/coplan/internal/tariff"
	"github.com/coplan/coplan/lp"
)

// Whole is the exact model of a memo, with names.
type Whole struct {
	Model *formulation.Model
	// Start is a reference plan's point, or nil.
	Start lp.Point
	// Solo is as in Outcome.
	Solo map[int32]float64
}

// Export builds the whole model, the same however long it takes.
func Export(ctx context.Context, j *judge.Judge, queries []int32, opts Options) (*Whole, error) {
	space, err := buildSpace(ctx, j, queries, opts)
	if err != nil {
		return nil, err
	}
	t, err := tariff.New(ctx, space)
	if err != nil {
		return nil, err
	}
	planner := greedy.New(t)
	solo := planner.Solo(ctx)
	reference := planner.Improve(ctx, planner.Alone(ctx))
	m, err := model(ctx, space, formulation.Options{Names: true}, 0)
	if err != nil {
		return nil, err
	}
	whole := &Whole{Model: m, Solo: solo}
	if reference != nil {
		whole.Start = decode.Start(m, reference.Graph)
	}
	return whole, ctx.Err()
}
