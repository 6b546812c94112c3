package search

import (
	"context"

	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/search/internal/andor"
	"github.com/coplan/coplan/search/internal/extract"
	"github.com/coplan/coplan/search/internal/landmark"
)

// A query is deep if its sub-plans overlap so much that routes, which are trees, and flows,
// which follow one input, see little of its cost. These workers take its part as one AND-OR graph.

func (p *part) mostlyDeep() bool { return 2*p.deepEdges > p.edges }

// setGreedy writes that graph, and extracts a plan from it greedily. A part that is mostly
// shallow is relaxed first, as that may split it.
type setGreedy struct{}

func (setGreedy) share(p *part) float64 {
	return when(p.best != nil && p.mostlyDeep() || p.deepEdges > 0 && p.fixedGap > 0 && p.gapAbove(worthExtracting), 1)
}

func (setGreedy) run(ctx context.Context, j *job) error {
	table, err := j.edgeCosts(ctx)
	if err != nil {
		return err
	}
	g, err := andor.New(ctx, table)
	if err != nil {
		return err
	}
	// Its walks can take time quadratic in the depth.
	brief, stop := work.Limit(ctx, greedyTicks*int64(len(g.To)))
	defer stop()
	j.offer(extract.Greedy(brief, g))
	j.post(func() { j.part.graph = g })
	return nil
}

// landmarks bounds a deep part by branch and cut.
type landmarks struct{}

func (landmarks) share(p *part) float64 {
	if p.mostlyDeep() {
		return when(p.graph != nil, 8)
	}
	return when(p.graph != nil, 1)
}

func (landmarks) run(ctx context.Context, j *job) error {
	tree := landmark.New(ctx, j.part.graph, j.best())
	tree.MostBytes = j.memory.tree()
	for posted := int64(0); !tree.Done() && ctx.Err() == nil; {
		j.prove(tree.Bound())
		j.offer(tree.Advance(ctx, j.best(), j.allowance()/2))
		if spent := work.Spent(ctx); spent-posted > min(posted/2, longestStep) {
			used := tree.Support()
			j.post(func() { j.part.used = used })
			posted = spent
		}
	}
	j.prove(tree.Bound())
	j.post(func() { j.part.exhausted = true })
	return ctx.Err()
}
