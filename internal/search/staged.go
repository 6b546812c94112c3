package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/par"
)

// stage is what a part needs next. Cheaper stages go first, for all parts.
type stage int

const (
	starting  stage = iota // a first plan
	bounding               // a bound, then fewer edges
	refining               // a finer bound and branching, where much gap is left; then fewer edges
	polishing              // a better plan, from MILPs on its neighbourhood
	proving                // the part's own MILP
	finished
)

// gapMargin keeps the sum of the parts' allowances, as rounded, within the gap that was asked for.
const gapMargin = 1e-6

// staged works in rounds, each of one stage, and decides only between rounds
// what is worth doing. So, deadline apart, threads do not change the result.
func (s *search) staged(ctx context.Context, space *contexts.Space) error {
	parts := []*part{}
	for _, component := range space.Components() {
		parts = append(parts, &part{space: component})
	}
	s.replace(parts)
	return s.playAll(ctx)
}

// playAll plays rounds until no part needs work.
func (s *search) playAll(ctx context.Context) error {
	deep := extractions{}
	for {
		round := s.nextRound()
		if len(round) == 0 {
			return nil
		}
		deep.admit(round)
		if err := s.play(ctx, round, deep); err != nil {
			return err
		}
	}
}

// nextRound returns the parts that are at the earliest stage among those that need work.
func (s *search) nextRound() []*part {
	open := s.openParts()
	if len(open) == 0 {
		return nil
	}
	earliest := slices.MinFunc(open, func(a, b *part) int { return int(a.stage - b.stage) }).stage
	open = slices.DeleteFunc(open, func(p *part) bool { return p.stage != earliest })
	sizes := make(map[*part]int, len(open))
	for _, p := range open {
		sizes[p] = p.space.Size()
	}
	// The largest go first, to end together; but one that is branched on may take all the time that it gets.
	slices.SortStableFunc(open, func(a, b *part) int { return sizes[b] - sizes[a] })
	if earliest == refining || earliest == proving {
		slices.Reverse(open)
	}
	return open
}

// openParts shares out the gap that may remain, and returns the parts that have more than their share.
func (s *search) openParts() (open []*part) {
	cost, bound := s.totals()
	if math.IsInf(cost, 1) {
		return slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return p.best != nil || p.stage == finished })
	}
	budget := s.Gap * cost * (1 - gapMargin)
	if s.AnyPlan || cost-bound <= budget || cost <= s.decisive || bound > s.decisive {
		return nil
	}
	if s.keepTies {
		s.tieRoom = (s.Gap + 2*agreement) * cost
	}
	openCost := 0.0
	for _, p := range s.parts {
		if p.stage == finished || p.gap() == 0 {
			budget -= p.gap()
		} else {
			open = append(open, p)
			openCost += p.cost()
		}
	}
	// Half of the budget goes to leaving the smallest gaps alone.
	slices.SortStableFunc(open, func(a, b *part) int { return cmp.Compare(a.gap(), b.gap()) })
	for spare := budget / 2; len(open) > 0 && open[0].gap() <= spare; open = open[1:] {
		spare -= open[0].gap()
		budget -= open[0].gap()
		openCost -= open[0].cost()
	}
	for _, p := range open {
		p.share = min(0.5, max(budget/openCost, s.Gap/2))
	}
	return slices.DeleteFunc(open, (*part).closed)
}

// play takes each part of a round through its stage, or a deep one through a turn of its extraction.
func (s *search) play(ctx context.Context, round []*part, deep extractions) error {
	successors := make([][]*part, len(round))
	errs := make([]error, len(round))
	inner, stop := context.WithCancel(ctx)
	defer stop()
	stopped := par.For(inner, s.Threads, len(round), func(i int) {
		round[i].slice = timeSlice(ctx, s.Threads, len(round)-i)
		if successors[i], errs[i] = s.advance(inner, round[i], deep[round[i]]); errs[i] != nil {
			stop()
		}
	})
	for _, err := range errs {
		if err != nil && !errors.Is(err, inner.Err()) {
			return err
		}
	}
	if err := cmp.Or(ctx.Err(), stopped); err != nil {
		return err
	}
	replaced := map[*part]bool{}
	for i, p := range round {
		replaced[p] = successors[i] != nil
		if replaced[p] {
			delete(deep, p)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return replaced[p] })
	s.replace(append(kept, slices.Concat(successors...)...))
	return nil
}

// timeSlice is how long the first of some waiting parts may be branched on, so that
// the others get their turn before the deadline; or 0 for no limit.
func timeSlice(ctx context.Context, threads, waiting int) time.Duration {
	deadline, timed := ctx.Deadline()
	if !timed || waiting <= threads {
		return 0
	}
	turns := (waiting + threads - 1) / threads
	return max(turn, time.Until(deadline)/time.Duration(turns))
}

// advance returns the parts that replace p, or nil if it stays. x is nil but for a deep part.
func (s *search) advance(ctx context.Context, p *part, x *extraction) ([]*part, error) {
	if err := s.threads.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.threads.Release(1)
	if x != nil && !x.ended {
		return nil, s.extract(ctx, p, x)
	}
	switch p.stage {
	case starting:
		return nil, s.start(ctx, p)
	case bounding:
		return s.tighten(ctx, p)
	case refining:
		return s.refineAndFix(ctx, p)
	case polishing:
		return s.polish(ctx, p)
	}
	return nil, s.prove(ctx, p)
}
