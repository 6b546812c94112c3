package search

import (
	"context"
	"errors"
	"slices"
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
var improvers = []func(ctx context.Context, s *search, p *part) (improver, error){annealRoutes}

// prove solves the part's own MILP, and improves its plan on any spare thread. A
// part that no solver can finish is only improved.
func (s *search) prove(ctx context.Context, p *part) error {
	p.reduced = nil
	switch {
	case !hasChoice(p.space):
		s.offer(p, nil, p.cost())
		return nil
	case p.unsolvable || p.space.Size() > largestMILP:
		return s.improveOnly(ctx, p)
	}
	req := request{gap: p.allowance / p.cost()}
	inner, stop := context.WithCancel(ctx)
	var beside errgroup.Group
	beside.Go(func() error {
		select {
		case <-inner.Done():
			return nil
		case <-time.After(headStart):
		}
		defer stop() // a better plan may close the gap
		return s.improve(inner, p)
	})
	err := s.solve(inner, p, req)
	stop()
	err = errors.Join(unlessEnded(inner, err), unlessEnded(inner, beside.Wait()))
	p.unsolvable = !p.closed()
	return err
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

// improve runs the improvers in turn on the spare threads, until the part is closed or ctx ends.
func (s *search) improve(ctx context.Context, p *part) error {
	for len(p.improvers) < len(improvers) {
		next, err := improvers[len(p.improvers)](ctx, s, p)
		if err != nil {
			return err
		}
		p.improvers = append(p.improvers, next)
	}
	var group errgroup.Group
	for _, improve := range p.improvers {
		group.Go(func() error {
			for improve != nil {
				now := s.snapshot(p)
				if now.closed() {
					break
				}
				if err := s.threads.Acquire(ctx, 1); err != nil {
					return err
				}
				start := time.Now()
				s.offer(p, improve(ctx, now.best), 0)
				s.stats.spent(&s.stats.Solve, start)
				s.threads.Release(1)
			}
			return nil
		})
	}
	return group.Wait()
}

func annealRoutes(ctx context.Context, _ *search, p *part) (improver, error) {
	planner, err := newPlanner(ctx, p.space)
	if err != nil {
		return nil, err
	}
	if p.prices != nil {
		planner.Prices = slices.Clone(p.prices)
	}
	return planner.NewAnnealer().Run, nil
}
