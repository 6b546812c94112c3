package search

import (
	"context"
	"slices"

	"github.com/coplan/coplan/check"
)

// Bounded is a plan for some queries that are independent of the rest, and a bound on all such plans.
type Bounded struct {
	Plan  *check.Plan
	Bound float64
}

// Spare is how much more the plan could cost than it does, within its share of a search's relative gap.
func (b Bounded) Spare(gap float64) float64 {
	return gap*b.Plan.Objective*(1-gapMargin) - (b.Plan.Objective - b.Bound)
}

// minimizeRest is the staged search of the queries that are not settled. It may use the gap that those leave.
func (s *search) minimizeRest(ctx context.Context, queries []int32) error {
	settled := make([]bool, len(s.checker.Index.Queries))
	for _, b := range s.Settled {
		for _, root := range b.Plan.Roots {
			settled[root.Query] = true
		}
	}
	space, err := s.buildSpace(ctx, s.checker, slices.DeleteFunc(slices.Clone(queries), func(q int32) bool { return settled[q] }))
	if err != nil {
		return err
	}
	var parts []*part
	for _, b := range s.Settled {
		parts = append(parts, &part{space: space.With(s.checker, nil), best: b.Plan, bound: b.Bound, stage: finished})
	}
	for _, component := range space.Components() {
		parts = append(parts, &part{space: component})
	}
	s.replace(parts)
	return s.playAll(ctx)
}

func (s *search) bounded() (parts []Bounded) {
	for _, p := range s.parts {
		if len(p.best.Roots) > 0 {
			parts = append(parts, Bounded{p.best, min(p.bound, p.cost())})
		}
	}
	return parts
}
