package analysis

import (
	"context"
	"slices"

	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/report"
	"github.com/coplan/coplan/search"
)

// MarkBinding finds the limits that bind although some of them is left. Plans use resources in
// lumps, so the next better one may need much more. It may do half as much work as the search
// did, and at least a unit.
func (p Problem) MarkBinding(ctx context.Context, s *report.Selection, out *search.Outcome) {
	ctx, cancel := work.Limit(ctx, int64(max(1, out.Work/2)*work.Unit))
	defer cancel()
	for k := range s.Limits {
		// The search has already gone without a limit that was idle.
		_, idle := slices.BinarySearch(out.Idle, s.Limits[k].Name)
		if limit := &s.Limits[k]; !limit.Binds && !idle && ctx.Err() == nil {
			limit.Binds = p.betterWithout(ctx, limit.Name, s)
		}
	}
}

// betterWithout searches without one limit, until it is clear whether that gives a better plan than s.
func (p Problem) betterWithout(ctx context.Context, resource string, s *report.Selection) bool {
	minimized, opts := report.Minimized(s), p.Options.Exactly()
	opts.Enough = func(found, least float64) bool {
		// Under cost model 3, an equal objective leaves the cost to compare.
		return below(found, minimized.LowerBound) || s.Objective == nil && !below(least, minimized.LowerBound)
	}
	out, err := p.under(p.Checker.Unlimited(resource)).run(ctx, opts)
	if err != nil || out.Plan == nil {
		return false
	}
	return better(out.Plan, minimized.Value, s.Cost) && p.Checker.Evaluate(out.Plan.Graph).Err() != nil
}
