package search

import (
	"context"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/search/extract"
)

const (
	// A part is annealed while the relative gap is over worthAnnealing, once at each of nearWidths
	// that it has room for. Over worthRepeating, the last of all is repeated until idleRounds in a row
	// each close under worthARound of the gap.
	worthAnnealing, worthRepeating = 0.01, 0.03
	idleRounds, worthARound        = 2, 0.02
	// Each edge of a neighbourhood is looked at nearPasses times, up to nearEffort in all.
	nearPasses, nearEffort = 3000, 60_000_000
)

// nearWidths are the edges of each neighbourhood, for each run of the plan. Most lead nowhere, and drop out.
var nearWidths = []int{100, 300, 1000}

// The annealers take turns at these heats: a few runs can cost many times the mean.
var heats = []float64{0.6, 1.2, 1.8, 2.4}

// nested reports whether a part has hundreds of edges for each run of its plan, as where shareable results nest.
func (p *part) nested() bool { return p.hasRoomFor(nearWidths[0]) }

// hasRoomFor reports whether a neighbourhood of some width is at most half of a part.
func (p *part) hasRoomFor(width int) bool { return 2*width*len(p.best.Runs) <= p.space.Size() }

// annealNear anneals a nested part's edges of least reduced cost as one graph. Routes, which move
// one query at a time, end far from the optimum there; branching from it would be wasted.
func (s *search) annealNear(ctx context.Context, p *part) error {
	if len(p.space.Checker.Limits) > 0 {
		return nil // the graph cannot see them
	}
	for round, idle := 0, 0; !p.closed() && p.gap() > worthAnnealing*p.cost(); round++ {
		width := nearWidths[min(round, len(nearWidths)-1)]
		repeats := round >= len(nearWidths)
		if !p.hasRoomFor(width) || repeats && (idle >= idleRounds || p.gap() < worthRepeating*p.cost()) {
			break
		}
		before := p.gap()
		if err := s.annealRound(ctx, p, width*len(p.best.Runs), round); err != nil {
			return err
		}
		if idle++; p.gap() < (1-worthARound)*before {
			idle = 0
		}
	}
	return ctx.Err()
}

// annealRound anneals a neighbourhood of some number of edges, at two heats.
func (s *search) annealRound(ctx context.Context, p *part, edges, round int) error {
	near, err := p.ranking.nearEach(ctx, p.best, edges/len(p.space.Queries), s.Threads)
	if err != nil {
		return err
	}
	g, err := newGraph(ctx, near)
	if err != nil {
		return err
	}
	var found [2]*check.Plan
	anneal := func(k int) func() {
		return func() {
			annealer := extract.NewAnnealer(g)
			annealer.Vary(heats[(round+2*k)%len(heats)], uint64(2*round+k))
			found[k] = annealer.Run(ctx, min(nearPasses*len(g.To), nearEffort), p.best)
		}
	}
	s.sideBySide(anneal(0), anneal(1))
	s.offer(p, found[0], 0)
	s.offer(p, found[1], 0)
	s.Logger.Debug("anneal", "queries", len(p.space.Queries), "edges", near.Size(), "cost", p.cost(), "gap", p.gap()/p.cost())
	return nil
}
