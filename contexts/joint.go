package contexts

import (
	"context"
	"errors"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/cost"
)

// Forecast guesses at the space of some queries, from the graph of a typical one.
type Forecast struct {
	// QueryEdges is the size of that graph. Deep is set if its flow has to leave inputs out.
	QueryEdges int
	Deep       bool
}

// Foresee takes the median of the first, middle and last query. It works out Deep only for a graph of over so many edges.
func Foresee(ctx context.Context, checker *check.Checker, queries []int32, edges int) (Forecast, error) {
	s := &Space{Checker: checker, Index: checker.Index}
	s.catalog, _ = s.newCatalog(ctx, false) // it fails only in finding dominance
	s.catalog.narrowFlows = true
	sample, err := s.expand(ctx, slices.Compact([]int32{queries[0], queries[len(queries)/2], queries[len(queries)-1]}), nil)
	if errors.Is(err, ErrTooLarge) {
		return Forecast{QueryEdges: maxQueryEdges, Deep: true}, nil
	}
	if err != nil {
		return Forecast{}, err
	}
	slices.SortStableFunc(sample, func(a, b *Query) int { return len(a.To) - len(b.To) })
	q := sample[len(sample)/2]
	if len(q.To) <= edges {
		return Forecast{QueryEdges: len(q.To)}, nil
	}
	s.complete(q)
	return Forecast{len(q.To), !q.Flow.Complete}, nil
}

// BuildJoint returns a space in which the queries of one schedule share a graph, so that the context
// of a shareable candidate is written once for them all. It has every legal plan, and some that
// break a query's own rules. Its graphs have no flows, and it is of no use to a formulation or to Restrict.
// mostEdges is as in [Options].
func BuildJoint(ctx context.Context, checker *check.Checker, queries []int32, mostEdges int) (s *Space, err error) {
	type schedule struct {
		cost.Demand
		spanMS int64
	}
	var firsts []int32
	firstOf, others := map[schedule]int32{}, map[int32][]int32{}
	for _, q := range queries {
		key := schedule{checker.Cost.Demand(int(q)), checker.Index.Queries[q].Schedule.SpanMS}
		if first, ok := firstOf[key]; ok {
			others[first] = append(others[first], q)
		} else {
			firstOf[key], firsts = q, append(firsts, q)
		}
	}
	s = &Space{Checker: checker, Index: checker.Index}
	s.catalog, _ = s.newCatalog(ctx, false)
	s.catalog.joint, s.catalog.mostEdges = true, mostEdges
	s.Queries, err = s.expand(ctx, firsts, others)
	return s, err
}
