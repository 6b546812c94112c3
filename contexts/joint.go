package contexts

import (
	"context"
	"errors"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/cost"
)

// Forecast guesses at the space of some queries, from the graphs of a sample.
type Forecast struct {
	// Mean and Median are their edges. Deep is set if the flow of the largest has to leave inputs out.
	Mean, Median int
	Deep         bool
}

// Foresee works out Deep only if the mean is over some edges.
func Foresee(ctx context.Context, checker *check.Checker, queries []int32, edges int) (Forecast, error) {
	const fewest, most, oneIn = 3, 24, 16
	ids := make([]int32, min(max(len(queries)/oneIn, fewest), most))
	for k := range ids {
		ids[k] = queries[k*(len(queries)-1)/(len(ids)-1)]
	}
	s := &Space{Checker: checker, Index: checker.Index}
	s.catalog, _ = s.newCatalog(ctx, false) // it fails only in finding dominance
	s.catalog.narrowFlows, s.catalog.mostEdges = true, fewest*maxQueryEdges
	sample, err := s.expand(ctx, slices.Compact(ids), nil)
	if errors.Is(err, ErrTooLarge) {
		return Forecast{maxQueryEdges, maxQueryEdges, true}, nil
	}
	if err != nil {
		return Forecast{}, err
	}
	slices.SortStableFunc(sample, func(a, b *Query) int { return len(a.To) - len(b.To) })
	f := Forecast{Mean: s.With(checker, sample).Size() / len(sample), Median: len(sample[len(sample)/2].To)}
	if largest := sample[len(sample)-1]; f.Mean > edges {
		s.complete(largest)
		f.Deep = !largest.Flow.Complete
	}
	return f, nil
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
