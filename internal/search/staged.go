package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/par"
)

// stage is what a part needs next. Cheaper stages go first, for all parts.
type stage int

const (
	starting  stage = iota // a first plan
	bounding               // a bound, then fewer edges
	polishing              // a better plan, from MILPs on its neighbourhood
	proving                // the part's own MILP
	finished
)

// staged works in rounds, each of one stage, and decides only between rounds
// what is worth doing. So, deadline apart, threads do not change the result.
func (s *search) staged(ctx context.Context, space *contexts.Space) error {
	parts := []*part{}
	for _, component := range space.Components() {
		parts = append(parts, &part{space: component})
	}
	s.replace(parts)
	for {
		round := s.nextRound()
		if len(round) == 0 {
			return nil
		}
		if err := s.play(ctx, round); err != nil {
			return err
		}
	}
}

func (s *search) replace(parts []*part) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parts = parts
	s.report(true)
}

// nextRound shares out the gap that may remain, and returns the parts that are
// at the earliest stage among those with more than their share.
func (s *search) nextRound() []*part {
	var open []*part
	cost, bound := s.totals()
	budget, weight := s.Gap*cost*(1-1e-6), 0.0
	if math.IsInf(cost, 1) {
		open = slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return p.best != nil || p.stage == finished })
	} else if cost-bound > budget {
		for _, p := range s.parts {
			if p.stage == finished || p.gap() == 0 {
				budget -= p.gap()
			} else {
				open, weight = append(open, p), weight+p.cost()
			}
		}
		// Half of the budget goes to leaving the smallest gaps alone.
		slices.SortStableFunc(open, func(a, b *part) int { return cmp.Compare(a.gap(), b.gap()) })
		for spare := budget / 2; len(open) > 0 && open[0].gap() <= spare; open = open[1:] {
			spare, budget, weight = spare-open[0].gap(), budget-open[0].gap(), weight-open[0].cost()
		}
		for _, p := range open {
			p.allowance = p.cost() * min(0.5, max(budget/weight, s.Gap/2))
		}
		open = slices.DeleteFunc(open, func(p *part) bool { return p.gap() <= p.allowance })
	}
	if len(open) == 0 {
		return nil
	}
	earliest := slices.MinFunc(open, func(a, b *part) int { return int(a.stage - b.stage) }).stage
	open = slices.DeleteFunc(open, func(p *part) bool { return p.stage != earliest })
	// The largest go first, to end together; but a large MILP may take all the time there is.
	sizes := make(map[*part]int, len(open))
	for _, p := range open {
		if sizes[p] = p.space.Size(); earliest != proving {
			sizes[p] *= -1
		}
	}
	slices.SortStableFunc(open, func(a, b *part) int { return sizes[a] - sizes[b] })
	return open
}

// play takes each part of a round through its stage.
func (s *search) play(ctx context.Context, round []*part) error {
	next, errs := make([][]*part, len(round)), make([]error, len(round))
	inner, stop := context.WithCancel(ctx)
	defer stop()
	err := par.For(inner, s.Threads, len(round), func(i int) {
		if next[i], errs[i] = s.advance(inner, round[i]); errs[i] != nil {
			stop()
		}
	})
	for _, err := range errs {
		if err != nil && !errors.Is(err, inner.Err()) {
			return err
		}
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	gone, parts := map[*part]bool{}, []*part(nil)
	for i, p := range round {
		gone[p], parts = next[i] != nil, append(parts, next[i]...)
	}
	s.replace(append(slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return gone[p] }), parts...))
	return nil
}

// advance returns the parts that replace p, or nil if it stays.
func (s *search) advance(ctx context.Context, p *part) ([]*part, error) {
	switch p.stage {
	case starting:
		p.stage = bounding
		return nil, s.start(ctx, p)
	case bounding:
		return s.tighten(ctx, p)
	case polishing:
		return s.polish(ctx, p)
	}
	p.stage, p.views = finished, nil
	switch {
	case p.space.Size() > largestMILP:
		return nil, nil
	case !choices(p.space):
		s.offer(p, nil, p.cost())
		return nil, nil
	}
	err := s.solve(ctx, p, request{gap: p.allowance / p.cost()})
	if p.gap() <= p.allowance {
		p.stage = proving // in case the allowance shrinks
	}
	return nil, err
}
