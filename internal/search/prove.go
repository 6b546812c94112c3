package search

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coplan/coplan/check"
)

const (
	// largestMILP is the most edges of a MILP: past it a solver would need several gigabytes.
	largestMILP = 250_000
	// Most MILPs are solved within headStart, and then nothing has run beside them.
	headStart = time.Second
	// A part with no MILP is improved for one turn at a time, so that all get theirs.
	// With no deadline, it is given up after maxIdleTurns in a row that gain nothing.
	turn, maxIdleTurns = time.Second, 5
)

// improver looks for a better plan than the best, for a fraction of a second, and
// returns what it finds or nil. Each call goes on where the last left off.
type improver func(ctx context.Context, best *check.Plan) *check.Plan

// improvers are open-ended. One that is of no use to a part returns nil for it.
var improvers = []func(ctx context.Context, s *search, p *part) (improver, error){
	annealRoutes, recastScans, annealSets, freeQueries, followSupports,
}

// prove solves the part's own MILP, and improves its plan on any spare thread. A
// part that no solver can finish is only improved.
func (s *search) prove(ctx context.Context, p *part) error {
	switch {
	case !hasChoice(p.space):
		s.offer(p, nil, p.cost())
		return nil
	case p.unsolvable || p.space.Size() > largestMILP:
		return s.improveOnly(ctx, p)
	}
	start := time.Now()
	err := s.beside(ctx, p, func(ctx context.Context) error { return s.solve(ctx, p, request{gap: p.share}) })
	// A solver that only ran out of its slice may get a longer one.
	p.unsolvable = !p.closed() && (p.slice == 0 || time.Since(start) < p.slice/2)
	return err
}

// beside does some work on a part's bound, for its slice of time. If that takes long, the improvers run
// beside it, and end it if their plan closes the gap.
func (s *search) beside(ctx context.Context, p *part, work func(context.Context) error) error {
	inner, stop := context.WithCancel(ctx)
	if p.slice > 0 {
		defer time.AfterFunc(p.slice, stop).Stop()
	}
	var improving errgroup.Group
	improving.Go(func() error {
		defer stop()
		select {
		case <-inner.Done():
			return nil
		case <-time.After(headStart):
			return s.improve(inner, p)
		}
	})
	err := unlessEnded(inner, work(inner))
	stop()
	err = errors.Join(err, unlessEnded(inner, improving.Wait()))
	s.offer(p, nil, 0)
	return cmp.Or(err, ctx.Err())
}

// unlessEnded is nil for the error of a context that has ended.
func unlessEnded(ctx context.Context, err error) error {
	if errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

func (s *search) improveOnly(ctx context.Context, p *part) error {
	before := p.cost()
	inner, stop := context.WithTimeout(ctx, turn)
	defer stop()
	s.threads.Release(1) // the improvers take it
	err := unlessEnded(inner, s.improve(inner, p))
	err = errors.Join(err, s.threads.Acquire(context.WithoutCancel(ctx), 1))
	s.offer(p, nil, 0)
	p.idleTurns++
	if p.cost() < before {
		p.idleTurns = 0
	}
	if _, timed := ctx.Deadline(); !timed && p.idleTurns >= maxIdleTurns {
		p.stage = finished
		s.stats.warn("no solver could finish a part of the memo, and its plan stopped improving; with a deadline, the search would go on until then")
	}
	return err
}

// improve runs the improvers on the spare threads, until the part is closed or ctx ends.
func (s *search) improve(ctx context.Context, p *part) error {
	if p.improvedSpace != p.space {
		p.improvers, p.improvedSpace = nil, p.space
	}
	for len(p.improvers) < len(improvers) {
		next, err := improvers[len(p.improvers)](ctx, s, p)
		if err != nil {
			return err
		}
		p.improvers = append(p.improvers, next)
	}
	var group errgroup.Group
	for _, improve := range p.improvers {
		group.Go(func() (err error) {
			for closed := improve == nil; !closed && err == nil; {
				closed, err = s.takeTurn(ctx, p, improve)
			}
			return err
		})
	}
	if !p.surveyed {
		p.surveyed = true
		group.Go(func() error {
			for _, survey := range s.surveys(p) {
				if closed, err := s.takeTurn(ctx, p, forATurn(survey)); closed || err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// takeTurn calls an improver once, when a thread is spare, and reports whether the part is then closed.
func (s *search) takeTurn(ctx context.Context, p *part, improve improver) (closed bool, err error) {
	if err := s.threads.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer s.threads.Release(1)
	defer s.stats.spent(&s.stats.Solve, time.Now())
	best, _ := s.exchange(p, nil)
	_, closed = s.exchange(p, improve(ctx, best))
	return closed, nil
}

// exchange takes an improver's plan, or nil, and returns the part's best and whether that closes it.
func (s *search) exchange(p *part, found *check.Plan) (best *check.Plan, closed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	best = cmp.Or(p.improved, p.best)
	if found.Better(best) {
		best, p.improved = found, found
	}
	return best, best.Objective-p.bound <= p.share*best.Objective
}
