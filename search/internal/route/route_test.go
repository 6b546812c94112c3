package route_test

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search/internal/edgecost"
	"github.com/coplan/coplan/search/internal/pricing"
	"github.com/coplan/coplan/search/internal/route"
	"github.com/coplan/coplan/tests/memogen"
)

// localOptimum returns a planner, and a plan that no move of one query improves.
func localOptimum(t *testing.T, m *memo.Memo) (*route.Planner, *check.Plan) {
	t.Helper()
	space, err := contexts.Build(t.Context(), m, contexts.Options{})
	if err != nil {
		t.Fatal(err)
	}
	table, err := edgecost.New(t.Context(), space)
	if err != nil {
		t.Fatal(err)
	}
	planner := route.New(table)
	best := planner.Improve(t.Context(), planner.Construct(t.Context(), nil))
	if !best.Better(nil) {
		t.Fatal("no legal plan")
	}
	return planner, best
}

func wantGain(t *testing.T, from *check.Plan, share float64, run func(context.Context, *check.Plan) *check.Plan) {
	t.Helper()
	if found := run(t.Context(), from); !found.Better(from) || found.Objective > (1-share)*from.Objective {
		t.Errorf("from %g to %+v, which saves under %g of it", from.Objective, found, share)
	}
}

func TestAnnealingOpensViewsThatNeedSeveralReaders(t *testing.T) {
	planner, best := localOptimum(t, memogen.Tenants(12, 40, 1))
	wantGain(t, best, 0.05, planner.NewAnnealer(best, 1, rand.New(rand.NewPCG(1, 1))).Run)
}

func TestRecastingMovesAScansWindow(t *testing.T) {
	planner, best := localOptimum(t, memogen.Windows(150, 3, 1))
	planner.Priced = pricing.Scans(planner.Space)
	wantGain(t, best, 0.05, planner.NewReassigner(rand.New(rand.NewPCG(1, 1))).Run)
}
