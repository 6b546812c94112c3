package search

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coplan/coplan/internal/search/lagrange"
	"github.com/coplan/coplan/internal/search/route"
)

const (
	// A smaller relative gap than worthBranching is left to edge fixing and the solver.
	worthBranching = 0.003
	// Past largestBranched edges a node takes seconds.
	largestBranched = 500_000
	// patienceAlone is how long branching keeps a thread where none is spare.
	patienceAlone = 2 * turn
)

// branch closes the gap that is due to fractional sharing, if that is nearly all of it.
// Solvers are slow at this: each LP costs them as much as hundreds of steps.
func (s *search) branch(ctx context.Context, p *part, r *lagrange.Relaxation, planner *route.Planner) error {
	if p.closed() || !r.Complete() || p.space.Size() > largestBranched {
		return nil
	}
	cheapest, spill := planner.EdgeCost(p.best.Graph)
	if r.Priced() {
		cheapest += spill
	}
	if p.cost()-cheapest > p.gap()/10 {
		return nil
	}
	p.branched = true
	if r.Priced() {
		p.supports = new(lagrange.Supports)
	}
	start := time.Now()
	nodes := 0
	err := s.beside(ctx, p, func(ctx context.Context) (err error) {
		threads, giveBack := s.borrow(ctx)
		defer giveBack()
		if r.Priced() {
			// Its leaves are seldom plans, so the improvers make more of a thread.
			defer time.AfterFunc(headStart, giveBack).Stop()
		}
		nodes, err = r.Branch(ctx, cheapest, p.allowance()/2, lagrange.Watcher{
			Found:    func() { s.guide(ctx, p, r, planner) },
			Bound:    func(bound float64) { s.offer(p, nil, bound) },
			Cutoff:   p.cost,
			Threads:  threads,
			Supports: p.supports,
		})
		return err
	})
	s.Logger.Debug("branch", "queries", len(p.space.Queries), "nodes", nodes, "cost", p.cost(), "gap", p.gap()/p.cost(), "took", time.Since(start))
	return err
}

// borrow takes the spare threads, a turn at a time so that other work gets its share. threads
// says how many the caller has now. While it has only its own, it lends that between turns.
func (s *search) borrow(ctx context.Context) (threads func() int, giveBack func()) {
	ctx, stop := context.WithCancel(ctx)
	var borrowed atomic.Int32
	var lenders errgroup.Group
	for range s.Threads - 1 {
		lenders.Go(func() error {
			for s.threads.Acquire(ctx, 1) == nil {
				borrowed.Add(1)
				select {
				case <-ctx.Done():
				case <-time.After(turn):
				}
				borrowed.Add(-1)
				s.threads.Release(1)
			}
			return nil
		})
	}
	since := time.Now()
	threads = func() int {
		if borrowed.Load() > 0 {
			since = time.Now()
		} else if time.Since(since) > patienceAlone {
			s.threads.Release(1)
			_ = s.threads.Acquire(context.WithoutCancel(ctx), 1) // it cannot end
			since = time.Now()
		}
		return 1 + int(borrowed.Load())
	}
	return threads, func() {
		stop()
		_ = lenders.Wait() // they return no error
	}
}
