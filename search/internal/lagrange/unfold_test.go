package lagrange

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search/internal/edgecost"
	"github.com/coplan/coplan/tests/memogen"
)

func edgeCosts(t *testing.T, m *memo.Memo) *edgecost.Table {
	t.Helper()
	space, err := contexts.Build(t.Context(), m, contexts.Options{})
	if err != nil {
		t.Fatal(err)
	}
	table, err := edgecost.New(t.Context(), space)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestTheHullBoundsTheExactFrontierClosely(t *testing.T) {
	r, err := New(t.Context(), edgeCosts(t, memogen.Pipelines(10, 20, 1)), Options{Prices: []float64{1}})
	if err != nil {
		t.Fatal(err)
	}
	cheapest := func(trees []*label, like *label) float64 {
		least := inf
		for _, tree := range trees {
			if slices.Equal(tree.uses, like.uses) {
				least = min(least, tree.own)
			}
		}
		return least
	}
	for i := range r.queries {
		exact, convex := r.quickTrees(&r.queries[i], false, new(atomic.Int64)), r.quickTrees(&r.queries[i], true, new(atomic.Int64))
		if len(exact) <= len(convex) {
			t.Fatalf("query %d: %d trees, and %d on the hull", i, len(exact), len(convex))
		}
		for _, tree := range exact {
			if ratio := cheapest(convex, tree) / cheapest(exact, tree); ratio > 1+1e-12 || ratio < 0.9 {
				t.Fatalf("query %d: the hull gives %g of the cheapest tree", i, ratio)
			}
		}
	}
}
