// Package oracle tests the search against enumeration on random memos.
package oracle

import (
	"errors"
	"math"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search"
	"github.com/coplan/coplan/tests/memogen"
)

// Case is a memo with all of its plans.
type Case struct {
	Seed    uint64
	Memo    *memo.Memo
	Checker *check.Checker
	// Plans are the well-formed ones, legal or not.
	Plans []*check.Plan
}

// maxPlans keeps a case quick.
const maxPlans = 3000

// Cases returns the first n random memos, from a seed on, that have few enough
// plans. Every other one has limits, or another cost model; and some have cycles, constraints or summed errors.
func Cases(t testing.TB, seed uint64, n int) []Case {
	t.Helper()
	var cases []Case
	for ; len(cases) < n; seed++ {
		m := memogen.Random(seed)
		if seed%3 == 0 {
			m = memogen.Cyclic(seed, m)
		}
		if seed%7 < 3 {
			m.ErrorBudget = memo.Sum
		}
		c, ok := New(t, seed, m)
		if ok && seed%5 < 2 && len(c.Plans) > 0 {
			c, ok = New(t, seed, memogen.Constrained(seed, m, 1+int(seed%4), c.Running()))
		}
		if ok && seed%2 == 1 {
			c, ok = New(t, seed, c.limited())
		}
		if ok {
			cases = append(cases, c)
		}
	}
	return cases
}

// Coupled returns some memos of each shape in which readers interact, small enough to enumerate.
func Coupled(t testing.TB, each uint64) (cases []Case) {
	t.Helper()
	for seed := range each {
		for _, m := range []*memo.Memo{
			memogen.Windows(5, 2, seed), memogen.Tenants(2, 6, seed), memogen.Rates(2, 5, seed),
			memogen.Pipelines(3, 2, seed), memogen.Cube(2, 3, seed),
		} {
			c, ok := New(t, seed, m)
			if !ok {
				t.Fatalf("seed %d: a memo has too many plans", seed)
			}
			cases = append(cases, c)
		}
	}
	return cases
}

// New enumerates a memo's plans, and reports whether they were few enough.
func New(t testing.TB, seed uint64, m *memo.Memo) (Case, bool) {
	t.Helper()
	checker, err := check.New(t.Context(), m, check.Options{})
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	c := Case{Seed: seed, Memo: m, Checker: checker}
	collect := func(p *check.Plan) { c.Plans = append(c.Plans, p) }
	err = search.Enumerate(t.Context(), checker, checker.Index.AllQueries(), maxPlans, collect)
	if err != nil && !errors.Is(err, contexts.ErrTooLarge) {
		t.Fatalf("seed %d: %v", seed, err)
	}
	return c, err == nil
}

// Running lists the candidates of some of the plans, once for each node.
func (c *Case) Running() (ids []string) {
	for k := 0; k < len(c.Plans); k += 1 + len(c.Plans)/8 {
		for _, node := range c.Plans[k].Plan().Nodes {
			ids = append(ids, node.Candidate)
		}
	}
	return ids
}

// limited takes its limits from what one of the plans uses, so that they often bind.
func (c *Case) limited() *memo.Memo {
	return memogen.Limited(c.Seed, c.Memo, func(resource string) float64 {
		if len(c.Plans) == 0 {
			return 1
		}
		return c.Checker.Cost.Of(resource).Measure(c.Plans[int(c.Seed*7)%len(c.Plans)].Bill)
	})
}

// Optimum is the least objective of a legal plan that suits, or +Inf. A nil suits takes all.
func (c *Case) Optimum(suits func(*check.Plan) bool) float64 {
	least := math.Inf(1)
	for _, p := range c.Plans {
		if p.Err() == nil && (suits == nil || suits(p)) {
			least = min(least, p.Objective)
		}
	}
	return least
}

// margin allows for the order in which two sums are taken.
const margin = 1 + 1e-7

// Check runs Select, and fails the test unless every bound on the way is valid,
// every plan legal and no better than the optimum, and an exact strategy proves it.
// suits picks the plans that the options allow.
func (c *Case) Check(t testing.TB, opts coplan.Options, suits func(*check.Plan) bool) {
	t.Helper()
	optimum := c.Optimum(suits)
	opts.Progress = func(p coplan.Progress) {
		if p.LowerBound > optimum*margin || p.Cost*margin < optimum {
			t.Errorf("seed %d: progress puts the optimum %g in [%g, %g]", c.Seed, optimum, p.LowerBound, p.Cost)
		}
	}
	s, err := coplan.Select(t.Context(), c.Memo, opts)
	if math.IsInf(optimum, 1) {
		if !errors.Is(err, coplan.ErrInfeasible) {
			t.Errorf("seed %d: error %v for an infeasible memo", c.Seed, err)
		}
		return
	}
	if err != nil {
		t.Errorf("seed %d: %v, but the optimum is %g", c.Seed, err, optimum)
		return
	}
	want := coplan.Feasible
	if opts.Strategy.Proves() {
		want = coplan.Optimal
	}
	value, bound, gap := s.Cost, s.LowerBound, max(opts.Gap, lp.DefaultGap)
	if s.Objective != nil {
		value, bound = s.Objective.Value, s.Objective.LowerBound
	}
	if s.Status != want || bound > optimum*margin || value*margin < optimum || want == coplan.Optimal && s.Gap() > gap {
		t.Errorf("seed %d: %s in [%g, %g], want %s with optimum %g; %q",
			c.Seed, s.Status, bound, value, want, optimum, s.Warnings)
	}
	for _, p := range c.Plans {
		tie := p.Err() == nil && (suits == nil || suits(p)) && p.Objective <= value
		if tie && want == coplan.Optimal && p.Bill.Total()*margin < s.Cost*(1-gap) {
			t.Errorf("seed %d: cost %g, but a plan with no worse an objective costs %g", c.Seed, s.Cost, p.Bill.Total())
			break
		}
	}
	if again, err := coplan.Check(c.Memo, s.Plan(), opts); err != nil || again.Cost != s.Cost {
		t.Errorf("seed %d: the plan does not check: %v", c.Seed, err)
	}
}
