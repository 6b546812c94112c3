package search

import (
	"context"
	"log/slog"

	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/plan"
)

// coreSearch runs a search of its own on a nested part's edges of least reduced cost, and then on
// more of them. Such a core is small enough to branch on, which finds plans that local moves do not.
type coreSearch struct{}

func (coreSearch) share(p *part) float64 {
	return when(p.nests && !p.inherited && p.graph == nil && p.gapAbove(narrowGap), 1)
}

func (coreSearch) run(ctx context.Context, j *job) error {
	for width := firstCore; j.part.hasRoomFor(coreRoom*width) && !j.closed(); width *= widening {
		best, gap := j.best(), j.gap()
		core, err := j.part.ranking.near(ctx, best, width, true)
		if err != nil {
			return err
		}
		opts := j.Exactly()
		opts.Start, opts.Gap, opts.Logger = best.Choice, max(j.allowance(), coreGap*gap)/j.cost(), slog.New(slog.DiscardHandler)
		// A better plan lets edges be fixed, which may make the rest of this search needless.
		opts.Progress = func(cost, _ float64, build func() *plan.Graph) {
			if cost < j.cost() {
				j.offer(core.Checker.Evaluate(build()))
			}
		}
		inner := newSearch(core.Checker, opts, new(Stats))
		inner.workers, inner.lanes, inner.isCore = workersNamed("route", "relax", "fix", "branch", "anneal-graph"), firstLanes, true
		brief, stop := work.Limit(ctx, coreTicks*int64(core.Size()))
		out, err := inner.minimizeIn(brief, core)
		stop()
		if err != nil {
			return err
		}
		// The next would be far slower, so it is tried only if this one gained or ran out of work.
		if core.Size() > slowCore && out.Stopped == nil && j.gap() > (1-2*coreGap)*gap {
			break
		}
	}
	return ctx.Err()
}
