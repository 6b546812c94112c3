package contexts

import (
	"context"
	"errors"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/cost"
)

// Forecast guesses at the space of some queries, from the graph of one.
type Forecast struct {
	// QueryEdges is the size of that graph. Deep is set if its flow has to leave inputs out.
	QueryEdges int
	Deep       bool
}

// Foresee builds the graph of one query. It works out Deep only for one of over so many edges.
func Foresee(ctx context.Context, checker *check.Checker, query int32, edges int) (Forecast, error) {
	s := &Space{Checker: checker, Index: checker.Index}
	s.catalog, _ = s.newCatalog(ctx, false) // it fails only in finding dominance
	s.catalog.narrowFlows = true
	queries, err := s.expand(ctx, []int32{query}, nil)
	if errors.Is(err, ErrTooLarge) {
		return Forecast{QueryEdges: maxQueryEdges, Deep: true}, nil
	}
	if err != nil || len(queries[0].To) <= edges {
		return Forecast{}, err
	}
	s.complete(queries[0])
	return Forecast{len(queries[0].To), !queries[0].Flow.Complete}, nil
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
