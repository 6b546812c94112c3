package contexts_test

import (
	"errors"
	"flag"
	"math"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/enumerate"
	"github.com/coplan/coplan/internal/judge"
	"github.com/coplan/coplan/internal/oracle"
	"github.com/coplan/coplan/internal/relax"
	"github.com/coplan/coplan/internal/tariff"
	"github.com/coplan/coplan/internal/testenv"
	"github.com/coplan/coplan/lp"
)

var caseCount = flag.Int("cases", 150, "how many random memos each property test tries")

// Everything that works on a space is checked here, plan by plan: the search
// seldom needs more than its bound on memos this small.
func TestSpacesAreExact(t *testing.T) {
	cases := oracle.Cases(t, 30_000, *caseCount)
	for _, mode := range []string{"flow", "plain", "cramped"} {
		t.Run(mode, func(t *testing.T) {
			if mode == "cramped" {
				contexts.CrampFlows(t)
			}
			incomplete := 0
			for _, c := range cases {
				space, err := contexts.Build(t.Context(), c.Judge, contexts.Options{Queries: c.Queries, Plain: mode == "plain", Require: -1, Threads: 1})
				if errors.As(err, new(*contexts.UnservedError)) && math.IsInf(c.Optimum, 1) {
					continue
				} else if err != nil {
					t.Fatalf("seed %d: %v", c.Seed, err)
				}
				for _, q := range space.Queries {
					if !q.Flow.Complete {
						incomplete++
					}
				}
				checkModel(t, &c, space)
				checkRelaxation(t, &c, space)
				if mode == "cramped" {
					c.Check(t, coplan.Options{Solver: testenv.Solver(t, "")}, c.Optimum)
				}
			}
			if mode == "cramped" && incomplete < 10 {
				t.Errorf("only %d flows left inputs out", incomplete)
			}
		})
	}
}

func eachPlan(t *testing.T, c *oracle.Case, visit func(*dag.Graph, *judge.Verdict)) {
	t.Helper()
	if err := enumerate.Each(t.Context(), c.Judge, c.Queries, math.MaxInt32>>6, visit); err != nil {
		t.Fatal(err)
	}
}

func near(a, b float64) bool { return math.Abs(a-b) <= 2e-6*max(a, b) }

// checkModel: a plan's point is feasible just if the plan is legal, and then its
// objective is its cost; and the model's optimum is the true one.
func checkModel(t *testing.T, c *oracle.Case, space *contexts.Space) {
	t.Helper()
	m, err := formulation.Build(t.Context(), space, formulation.Options{Names: true})
	if err == nil {
		err = costterms.Add(t.Context(), m, 0)
	}
	if err != nil {
		t.Fatalf("seed %d: %v", c.Seed, err)
	}
	p, tried := m.LP.Problem(), 0
	eachPlan(t, c, func(g *dag.Graph, v *judge.Verdict) {
		if tried++; tried > 40 && tried%29 != 0 {
			return
		}
		x := decode.Start(m, g)
		if x == nil {
			return
		}
		switch err := p.Check(x); {
		case (err == nil) != (len(v.Violations) == 0):
			t.Fatalf("seed %d: violations %v, but the model says %v", c.Seed, v.Violations, err)
		case err == nil && !near(p.Objective(x), v.Total()):
			t.Fatalf("seed %d: objective %g for a plan that costs %g", c.Seed, p.Objective(x), v.Total())
		}
	})
	res, err := lp.Solve(t.Context(), m.LP, testenv.Solver(t, ""), lp.Options{})
	if err != nil {
		t.Fatalf("seed %d: %v", c.Seed, err)
	}
	if math.IsInf(c.Optimum, 1) {
		if res.HasPoint() {
			t.Errorf("seed %d: the model of an infeasible memo is %v", c.Seed, res.Status)
		}
		return
	}
	_, v, err := decode.Plan(m, res.Point)
	if err != nil || len(v.Violations) > 0 || !near(v.Total(), c.Optimum) || !near(res.Objective, c.Optimum) && res.Objective > 1e-20 {
		t.Errorf("seed %d: %v with objective %g, error %v; want %g", c.Seed, res.Status, res.Objective, err, c.Optimum)
	}
}

// checkRelaxation: no legal plan is below the bound plus the slack of an edge
// that it takes, or faster than the least latency there; nor does branching
// take the bound past the optimum.
func checkRelaxation(t *testing.T, c *oracle.Case, space *contexts.Space) {
	t.Helper()
	if math.IsInf(c.Optimum, 1) || c.Optimum == 0 {
		return
	}
	must := func(err error) {
		if err != nil {
			t.Fatalf("seed %d: %v", c.Seed, err)
		}
	}
	prices, err := tariff.New(t.Context(), space)
	must(err)
	r, err := relax.New(t.Context(), prices, 1)
	must(err)
	for step := range 1 + c.Seed%30 {
		must(r.Step(t.Context(), c.Optimum/float64(10*(1+step))))
	}
	views, err := r.Views(t.Context())
	must(err)
	const slack = 1 + 1e-9
	eachPlan(t, c, func(g *dag.Graph, v *judge.Verdict) {
		choice, floor, whole := g.Choice(), r.Bound(), len(v.Violations) == 0
		for i, q := range space.Queries {
			least := 0.0
			whole = whole && space.Follow(&q.Graph, choice, func(_, e int32) {
				floor, least = max(floor, r.Bound()+views[i].Slack[e]), max(least, q.Least[q.To[e]])
			})
			if whole && least > v.LatencyMS[q.ID]*slack {
				t.Fatalf("seed %d: latency %g is below its bound %g", c.Seed, v.LatencyMS[q.ID], least)
			}
		}
		if whole && floor > v.Total()*slack {
			t.Fatalf("seed %d: cost %g is below its bound %g", c.Seed, v.Total(), floor)
		}
	})
	_, err = r.Branch(t.Context(), 3*c.Optimum, 1e-9*c.Optimum, relax.Watcher{Found: func() {}, Bound: func(bound float64) {
		if bound > c.Optimum*slack {
			t.Errorf("seed %d: branching proves %g, above the optimum %g", c.Seed, bound, c.Optimum)
		}
	}})
	must(err)
}
