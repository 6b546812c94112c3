package search

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/memogen"
	"github.com/coplan/coplan/lp/builtin"
)

// tenants returns the search of a memo with reader constraints, and a plan that shares nothing.
func tenants(t *testing.T) (*lns, *check.Plan) {
	t.Helper()
	space, err := contexts.Build(t.Context(), memogen.Tenants(10, 40, 1), contexts.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := newSearch(space.Checker, Options{Solver: builtin.New(), Threads: 1, Logger: slog.New(slog.DiscardHandler)}, new(Stats))
	l := newLNS(s, space, 1)
	alone := l.solveWithout(t.Context(), func(_ int, to contexts.Vertex) bool { return to.Shareable() }, nil, time.Hour)
	if alone == nil || len(alone.Runs) != len(space.Queries) {
		t.Fatal("there is no plan with a run for each query")
	}
	return l, alone
}

func TestANeighbourhoodMovesOnlyItsQueries(t *testing.T) {
	l, alone := tenants(t)
	free := l.draw(alone)
	if !slices.Contains(free, false) {
		t.Fatal("every query is free")
	}
	found := l.solveWithout(t.Context(), func(i int, _ contexts.Vertex) bool { return !free[i] }, alone, time.Hour)
	if !found.Better(alone) {
		t.Errorf("from %g to %g", alone.Objective, found.Objective)
	}
	for i, root := range found.Roots {
		if !free[i] && len(root.Runs) > 1 {
			t.Errorf("query %d has moved to a view", i)
		}
	}
}
