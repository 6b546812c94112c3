package search

import (
	"context"
	"errors"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/greedy"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/internal/tariff"
)

type stage int

func (s *search) staged(ctx context.Context, space *contexts.Space) error {
	s.parts = []*part{}
	for _, c := range space.Components() {
		s.parts = append(s.parts, &part{space: c})
	}
	errs := make([]error, len(s.parts))
	err := par.For(ctx, s.Threads, len(s.parts), func(i int) {
		p := s.parts[i]
		t, err := tariff.New(ctx, p.space)
		if errs[i] = err; err == nil {
			planner := greedy.New(t)
			s.noteSolo(ctx, planner)
			s.offer(p, planner.Share(ctx, planner.Improve(ctx, planner.Alone(ctx)), referenceEffort), 0)
			errs[i] = s.solve(ctx, p, request{gap: s.Gap})
		}
	})
	return errors.Join(append(errs, err)...)
}
