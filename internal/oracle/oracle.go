// Package oracle tests the search against enumeration on random memos.
package oracle

import (
	"errors"
	"math"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/enumerate"
	"github.com/coplan/coplan/internal/judge"
	"github.com/coplan/coplan/internal/memogen"
	"github.com/coplan/coplan/memo"
)

// Case is a memo with its known answer.
type Case struct {
	Seed  uint64
	Memo  *memo.Memo
	Judge *judge.Judge
	// Queries lists them all.
	Queries []int32
	// Optimum is +Inf if no plan is legal.
	Optimum float64
	// With is the optimum among the plans that run a candidate, where one is legal.
	With map[int32]float64
}

// maxPlans keeps a case quick.
const maxPlans = 3000

// Cases returns the first n random memos, from a seed on, that have few enough plans.
func Cases(t testing.TB, seed uint64, n int) []Case {
	t.Helper()
	var cases []Case
	for ; len(cases) < n; seed++ {
		c := Case{Seed: seed, Memo: memogen.Random(seed), Optimum: math.Inf(1), With: map[int32]float64{}}
		var err error
		if c.Judge, err = judge.New(c.Memo, nil, nil); err != nil {
			t.Fatal(err)
		}
		for q := range c.Memo.Queries {
			c.Queries = append(c.Queries, int32(q))
		}
		if err = enumerate.Each(t.Context(), c.Judge, c.Queries, maxPlans, c.note); err == nil {
			cases = append(cases, c)
		} else if !errors.Is(err, contexts.ErrTooLarge) {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	return cases
}

func (c *Case) note(g *dag.Graph, v *judge.Verdict) {
	if len(v.Violations) > 0 {
		return
	}
	c.Optimum = min(c.Optimum, v.Total())
	for _, n := range g.Nodes {
		if best, ok := c.With[n.Cand]; !ok || v.Total() < best {
			c.With[n.Cand] = v.Total()
		}
	}
}

// Check runs Select, and fails the test unless every bound on the way is valid,
// every plan legal and no cheaper than optimum, and an exact strategy proves it.
func (c *Case) Check(t testing.TB, opts coplan.Options, optimum float64) {
	t.Helper()
	const slack = 1 + 1e-7
	opts.Progress = func(p coplan.Progress) {
		if p.LowerBound > optimum*slack || p.Cost*slack < optimum {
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
	if opts.Strategy == "" || opts.Strategy == coplan.Exact || opts.Strategy == coplan.Exhaustive {
		want = coplan.Optimal
	}
	if s.Status != want || s.LowerBound > optimum*slack || s.Cost*slack < optimum || want == coplan.Optimal && s.Gap() > max(opts.Gap, 1e-6) {
		t.Errorf("seed %d: %s in [%g, %g], want %s with optimum %g", c.Seed, s.Status, s.LowerBound, s.Cost, want, optimum)
	}
	if again, err := coplan.Check(c.Memo, s.Plan(), opts); err != nil || again.Cost != s.Cost {
		t.Errorf("seed %d: the plan does not check: %v", c.Seed, err)
	}
}
