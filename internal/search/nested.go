package search

import (
	"context"

	"github.com/coplan/coplan/internal/search/extract"
)

const (
	// Neighbourhoods are annealed while the relative gap is over worthAnnealing.
	worthAnnealing = 0.01
	// Each edge of one is looked at nearPasses times, up to nearEffort in all.
	nearPasses, nearEffort = 3000, 60_000_000
)

// nearWidths are the edges of each neighbourhood, for each node of the plan. Most lead nowhere, and drop out.
var nearWidths = []int{100, 300, 1000}

// annealNear anneals the edges of least reduced cost as one graph, where a space has hundreds
// for each node of its plan. That is so if shareable results nest, and then routes, which move
// one query at a time, end far from the optimum; branching from there would be wasted.
func (s *search) annealNear(ctx context.Context, p *part) error {
	if len(p.space.Checker.Limits) > 0 {
		return nil // the graph cannot see them
	}
	for _, width := range nearWidths {
		if p.closed() || p.gap() < worthAnnealing*p.cost() || 2*width*len(p.best.Runs) > p.space.Size() {
			return nil
		}
		near, err := p.ranking.near(ctx, p.best, width, s.Threads)
		if near == nil {
			return err
		}
		g, err := newGraph(ctx, near)
		if err != nil {
			return err
		}
		s.offer(p, extract.NewAnnealer(g).Run(ctx, min(nearPasses*len(g.To), nearEffort), p.best), 0)
		s.Logger.Debug("anneal", "queries", len(p.space.Queries), "edges", near.Size(), "cost", p.cost(), "gap", p.gap()/p.cost())
	}
	return ctx.Err()
}
