package search

import (
	"context"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/search/andor"
	"github.com/coplan/coplan/internal/search/extract"
	"github.com/coplan/coplan/internal/search/route"
)

// SetGreedy returns the plan of the set-based greedy of e-graph extractors. That knows
// no latency limit, accuracy or reader constraint, so the plan may be illegal, or nil.
func SetGreedy(ctx context.Context, planner *route.Planner) *check.Plan {
	g, err := andor.New(ctx, planner.Table, planner.Prices)
	if err != nil {
		return nil // ctx has ended
	}
	return extract.Greedy(ctx, g)
}
