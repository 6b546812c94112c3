package lagrange

import (
	"slices"
	"testing"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/memogen"
	"github.com/coplan/coplan/internal/search/edgecost"
	"github.com/coplan/coplan/internal/search/pricing"
	"github.com/coplan/coplan/internal/search/route"
)

func TestBranchingYieldsEachSupportOnce(t *testing.T) {
	whole := edgeCosts(t, memogen.Tenants(10, 40, 1))
	cost := route.New(whole).Alone(t.Context()).Objective
	priced := pricing.Find(whole.Space)
	table, err := edgecost.NewWithout(t.Context(), whole.Space, pricing.Vertices(priced))
	if err != nil {
		t.Fatal(err)
	}
	r, err := New(t.Context(), table, Options{Prices: []float64{1}, Priced: priced})
	if err != nil {
		t.Fatal(err)
	}
	if err := r.Step(t.Context(), cost/1000); err != nil {
		t.Fatal(err)
	}
	var supports Supports
	var taken [][]contexts.Vertex
	take := func(float64) {
		idle := supports.Take()
		if slices.ContainsFunc(taken, func(earlier []contexts.Vertex) bool { return slices.Equal(earlier, idle) }) {
			t.Errorf("the support without %v came twice", idle)
		}
		if idle != nil {
			taken = append(taken, idle)
		}
	}
	watcher := Watcher{Found: func() {}, Bound: take, Cutoff: func() float64 { return cost }, Threads: func() int { return 1 }, Supports: &supports}
	if _, err := r.Branch(t.Context(), cost, cost/100, watcher); err != nil {
		t.Fatal(err)
	}
	if len(taken) < 3 {
		t.Errorf("only %d supports", len(taken))
	}
}
