package search_test

import (
	"errors"
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/search"
	"github.com/coplan/coplan/tests/oracle"
	"github.com/coplan/coplan/tests/testenv"
)

var caseCount = flag.Int("cases", 150, "how many random memos each property test tries")

// Everything that works on a space is checked here, plan by plan: the search
// seldom needs more than its bound on memos this small.
func TestSpacesAreExact(t *testing.T) {
	cases := oracle.Cases(t, 30_000, *caseCount)
	for _, mode := range []string{"flow", "plain", "cramped", "whole"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			incomplete := 0
			for _, c := range cases {
				opts := contexts.Options{DropDominated: mode != "whole"}
				if mode == "cramped" || mode == "whole" {
					opts.MostEdges = 1
				}
				space, err := contexts.Build(t.Context(), c.Memo, opts)
				for errors.Is(err, contexts.ErrTooLarge) {
					opts.MostEdges *= 2
					space, err = contexts.Build(t.Context(), c.Memo, opts)
				}
				if errors.As(err, new(*contexts.UnservedError)) && math.IsInf(c.Optimum(nil), 1) {
					continue
				}
				must(t, &c, err)
				if slices.ContainsFunc(space.Queries, func(q *contexts.Query) bool { return !q.Flow.Complete }) {
					incomplete++
				}
				m, err := formulation.Build(t.Context(), space, formulation.Options{Plain: mode == "plain", Names: true})
				must(t, &c, err)
				must(t, &c, costterms.Add(t.Context(), m))
				checkPoints(t, &c, m, mode == "whole")
				checkOptimum(t, &c, m)
				switch mode {
				case "whole":
					checkRuns(t, &c, m)
				case "cramped":
					checkSearch(t, &c, space)
					fallthrough
				case "flow":
					checkRelaxations(t, &c, space)
				}
			}
			if mode == "cramped" && incomplete < 10 {
				t.Errorf("only %d spaces have a flow that leaves inputs out", incomplete)
			}
		})
	}
}

func must(t *testing.T, c *oracle.Case, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("seed %d: %v", c.Seed, err)
	}
}

func near(a, b float64) bool { return math.Abs(a-b) <= 2e-6*max(a, b)+1e-20 }

// checkPoints: a plan's point is feasible just if the plan is legal, and then its
// objective is the plan's. A whole space has every legal plan.
func checkPoints(t *testing.T, c *oracle.Case, m *formulation.Model, whole bool) {
	t.Helper()
	problem := m.LP.Problem()
	for i, p := range c.Plans {
		if i > 40 && i%29 != 0 {
			continue
		}
		x := decode.Start(m, p.Graph)
		if x == nil {
			if whole && p.Err() == nil {
				t.Fatalf("seed %d: the space lacks a legal plan", c.Seed)
			}
			continue
		}
		err := problem.Check(x)
		if (err == nil) != (p.Err() == nil) && !byAHair(c, p) {
			t.Fatalf("seed %d: the checker says %v, but the model says %v", c.Seed, p.Err(), err)
		}
		if err == nil && !near(problem.Objective(x), p.Objective) {
			t.Fatalf("seed %d: objective %g for a plan that has %g", c.Seed, problem.Objective(x), p.Objective)
		}
	}
}

// byAHair reports whether a plan is over a limit by less than a point's tolerance.
func byAHair(c *oracle.Case, p *check.Plan) bool {
	for k, limit := range c.Checker.Limits {
		if p.Use[k] > limit.Most() && p.Use[k] < limit.Amount*(1+3e-5) {
			return true
		}
	}
	return false
}

// solve returns the model's best plan, or nil.
func solve(t *testing.T, c *oracle.Case, m *formulation.Model) *check.Plan {
	t.Helper()
	res, err := lp.Solve(t.Context(), m.LP, testenv.Solver(t, ""), lp.Options{})
	must(t, c, err)
	if !res.HasPoint() {
		return nil
	}
	p, err := decode.Plan(m, res.Point)
	must(t, c, err)
	if !near(res.Objective, p.Objective) {
		t.Errorf("seed %d: objective %g for a plan that has %g", c.Seed, res.Objective, p.Objective)
	}
	return p
}

func wantOptimum(t *testing.T, c *oracle.Case, got *check.Plan, optimum float64) {
	t.Helper()
	if (got == nil) != math.IsInf(optimum, 1) || got != nil && !near(got.Objective, optimum) {
		t.Errorf("seed %d: the model gives %+v; want %g", c.Seed, got, optimum)
	}
}

func checkOptimum(t *testing.T, c *oracle.Case, m *formulation.Model) {
	t.Helper()
	wantOptimum(t, c, solve(t, c, m), c.Optimum(nil))
}

func checkSearch(t *testing.T, c *oracle.Case, space *contexts.Space) {
	t.Helper()
	out, err := search.RunIn(t.Context(), space, search.Options{})
	if errors.As(err, new(*search.InfeasibleError)) {
		out, err = new(search.Outcome), nil
	}
	must(t, c, err)
	wantOptimum(t, c, out.Plan, c.Optimum(nil))
	if out.Plan != nil && !near(out.Bound, out.Plan.Objective) {
		t.Errorf("seed %d: the bound is %g, and the optimum %g", c.Seed, out.Bound, out.Plan.Objective)
	}
}

// checkRuns: a row over Runs, in either direction, keeps just the plans that it should.
func checkRuns(t *testing.T, c *oracle.Case, m *formulation.Model) {
	t.Helper()
	var count lp.Expr
	counted := func(candidate int32) bool { return (uint64(candidate)+c.Seed)%3 == 0 }
	for i, candidate := range c.Checker.Index.Candidates {
		if counted(int32(i)) {
			count = count.Plus(m.Runs(candidate.ID))
		}
	}
	want := int(c.Seed / 2 % 3)
	m.LP.EQ("own", count, lp.Const(want))
	wantOptimum(t, c, solve(t, c, m), c.Optimum(func(p *check.Plan) bool {
		running := map[int32]bool{}
		for _, run := range p.Runs {
			if counted(run.Candidate) {
				running[run.Candidate] = true
			}
		}
		return len(running) == want
	}))
}
