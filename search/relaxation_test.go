package search_test

import (
	"errors"
	"math"
	"testing"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/search/internal/edgecost"
	"github.com/coplan/coplan/search/internal/lagrange"
	"github.com/coplan/coplan/search/internal/pricing"
	"github.com/coplan/coplan/tests/oracle"
)

// The plain relaxation cannot see windows, reader constraints or latency limits. The finer one can.
func TestFinerRelaxationsGetNearerTheOptimum(t *testing.T) {
	plainShort, finerShort := 0, 0
	for _, c := range oracle.Coupled(t, uint64(*caseCount/10)) {
		space, err := contexts.Build(t.Context(), c.Memo, contexts.Options{})
		if errors.As(err, new(*contexts.UnservedError)) {
			continue
		}
		must(t, &c, err)
		plain, finer := checkRelaxations(t, &c, space)
		if plain < 0.99 {
			plainShort++
		}
		if finer < 0.99 {
			finerShort++
		}
	}
	if finerShort >= plainShort/5 {
		t.Errorf("%d plain relaxations end short of the optimum, and still %d finer ones", plainShort, finerShort)
	}
}

// checkRelaxations returns the share of the optimum that branching proves, on the plain relaxation and the finest.
func checkRelaxations(t *testing.T, c *oracle.Case, space *contexts.Space) (plain, finest float64) {
	t.Helper()
	optimum := c.Optimum(nil)
	if math.IsInf(optimum, 1) || optimum == 0 {
		return 1, 1
	}
	r := relax(t, c, space, lagrange.Options{})
	if quick := r.Table.Bound(t.Context()); quick > optimum*margin {
		t.Errorf("seed %d: the bound of one pass is %g, for an optimum of %g", c.Seed, quick, optimum)
	}
	checkReducedCosts(t, c, r)
	plain = checkBranching(t, c, r)
	opts := lagrange.Options{Priced: pricing.Find(space), Grain: 1e-4 * optimum}
	checkReducedCosts(t, c, relax(t, c, space, opts))
	opts.Unfolded = lagrange.LatencyBound(space)
	return plain, checkBranching(t, c, relax(t, c, space, opts))
}

// relax takes some steps, and not always enough: any multipliers must give a bound.
func relax(t *testing.T, c *oracle.Case, space *contexts.Space, opts lagrange.Options) *lagrange.Relaxation {
	t.Helper()
	optimum := c.Optimum(nil)
	table, err := edgecost.NewWithout(t.Context(), space, pricing.Vertices(opts.Priced))
	must(t, c, err)
	opts.Prices = []float64{1}
	for _, most := range table.Most[1:table.FirstRow()] {
		opts.Prices = append(opts.Prices, optimum/max(most, 1e-9)/10)
	}
	for range table.Rows {
		opts.Prices = append(opts.Prices, float64(c.Seed/2%2)*optimum/10)
	}
	r, err := lagrange.New(t.Context(), table, opts)
	must(t, c, err)
	for step := range 1 + c.Seed%30 {
		must(t, c, r.Step(t.Context(), optimum/float64(10*(1+step))))
	}
	return r
}

// checkReducedCosts: no legal plan is below the bound plus the reduced cost of an edge
// that it takes, or faster than the least latency there.
func checkReducedCosts(t *testing.T, c *oracle.Case, r *lagrange.Relaxation) {
	t.Helper()
	reduced, err := r.ReducedCosts(t.Context())
	must(t, c, err)
	for _, p := range c.Plans {
		floor, whole := r.Bound(), p.Err() == nil
		for i, q := range r.Queries {
			least := 0.0
			whole = whole && r.Follow(&q.Graph, p.Graph, func(_, e int32) {
				floor = max(floor, r.Bound()+reduced[i].ByEdge[e])
				least = max(least, q.LeastMS[q.To[e]])
			})
			if whole && least > p.Bill.LatencyMS[q.ID]*margin {
				t.Fatalf("seed %d: latency %g is below its bound %g", c.Seed, p.Bill.LatencyMS[q.ID], least)
			}
		}
		if whole && floor > p.Objective*margin {
			t.Fatalf("seed %d: objective %g is below its bound %g", c.Seed, p.Objective, floor)
		}
	}
}

// checkBranching: the bound does not pass the optimum. It returns the share of that which it reaches.
func checkBranching(t *testing.T, c *oracle.Case, r *lagrange.Relaxation) (share float64) {
	t.Helper()
	optimum := c.Optimum(nil)
	cutoff := 1.002 * optimum
	err := r.Branch(t.Context(), cutoff, 1e-4*optimum, lagrange.Watcher{
		Found:   func() {},
		Bound:   func(bound float64) { share = max(share, bound/optimum) },
		Cutoff:  func() float64 { return cutoff },
		Support: func(lagrange.Support) {}, MostBytes: int(c.Seed%2) << 20,
	})
	must(t, c, err)
	if share > margin {
		t.Errorf("seed %d: branching proves %g times the optimum", c.Seed, share)
	}
	return share
}
