package formulation_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/oracle"
)

var (
	firstSeed = flag.Uint64("seed", 50_000, "the first seed of the property tests")
	caseCount = flag.Int("cases", 150, "how many random memos each property test tries")
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachModel tests the flow and the plain model of random memos, with every legal plan kept.
// The memos have all three cost models, with limits and without.
func eachModel(t *testing.T, test func(t *testing.T, c *oracle.Case, m *formulation.Model, legal []*check.Plan)) {
	t.Parallel()
	limited := map[int]bool{}
	for _, c := range oracle.Cases(t, *firstSeed, *caseCount) {
		legal := slices.DeleteFunc(slices.Clone(c.Plans), func(p *check.Plan) bool { return p.Err() != nil })
		space, err := contexts.Build(t.Context(), c.Memo, contexts.Options{})
		if errors.As(err, new(*contexts.UnservedError)) && len(legal) == 0 {
			continue
		}
		must(t, err)
		if len(c.Memo.Limits) > 0 && len(legal) > 1 {
			limited[c.Memo.CostModel] = true
		}
		for _, plain := range []bool{false, true} {
			t.Run(fmt.Sprintf("seed=%d,plain=%t", c.Seed, plain), func(t *testing.T) {
				m, err := formulation.Build(t.Context(), space, formulation.Options{Plain: plain})
				must(t, err)
				must(t, costterms.Add(t.Context(), m))
				test(t, &c, m, legal)
			})
		}
	}
	if len(limited) < 3 {
		t.Errorf("the only cost models with limits and a choice are %v", limited)
	}
}

// solve returns the model's best plan, or nil if it has none.
func solve(t *testing.T, m *formulation.Model) *check.Plan {
	t.Helper()
	res, err := lp.Solve(t.Context(), m.LP, builtin.New(), lp.Options{})
	must(t, err)
	if res.Status == lp.Infeasible {
		return nil
	}
	p, err := decode.Plan(m, res.Point)
	must(t, err)
	return p
}

func near(a, b float64) bool { return math.Abs(a-b) <= 2*lp.DefaultGap*max(a, b) }

func running(p *check.Plan) map[string]bool {
	ids := map[string]bool{}
	for _, node := range p.Plan().Nodes {
		ids[node.Candidate] = true
	}
	return ids
}

// With a plan's choices fixed, the solver looks for any Runs that it can set wrong.
func TestRunsIsOneExactlyWhenTheCandidateRuns(t *testing.T) {
	const sampled = 8
	eachModel(t, func(t *testing.T, c *oracle.Case, m *formulation.Model, legal []*check.Plan) {
		for i := 0; i < len(legal); i += 1 + len(legal)/sampled {
			var wrong lp.Expr
			runs := running(legal[i])
			for _, candidate := range c.Checker.Index.Candidates {
				if runs[candidate.ID] {
					wrong = wrong.Plus(lp.Not(m.Runs(candidate.ID)))
				} else {
					wrong = wrong.Plus(m.Runs(candidate.ID))
				}
			}
			fixed := withChoices(t, m, legal[i])
			fixed.Maximize(wrong)
			res, err := lp.Solve(t.Context(), fixed, builtin.New(), lp.Options{})
			must(t, err)
			if !res.HasPoint() || res.Bound > 1e-4 {
				t.Fatalf("%s: Runs can be wrong by %g for the plan of %v", res.Status, res.Bound, runs)
			}
		}
	})
}

// withChoices returns a copy of the model in which only a plan's own picks are fixed.
func withChoices(t *testing.T, m *formulation.Model, p *check.Plan) *lp.Model {
	t.Helper()
	fixed := m.LP.Clone()
	for i, q := range m.Space.Queries {
		whole := m.Space.Follow(&q.Graph, p.Graph, func(_, e int32) {
			if pick, ok := m.Pick(i, e); ok {
				fixed.SetBounds(pick, 1, 1)
			}
		})
		if !whole {
			t.Fatalf("the space lacks the legal plan of %v", running(p))
		}
	}
	return fixed
}

func views(m *memo.Memo) (ids []string) {
	for _, g := range m.Groups {
		for _, c := range g.Candidates {
			if c.View() {
				ids = append(ids, c.ID)
			}
		}
	}
	return ids
}

func countViews(p *check.Plan) (count int) {
	for n := range p.Runs {
		if p.Candidate(int32(n)).View() {
			count++
		}
	}
	return count
}

func atMostViews(m *formulation.Model, most int) {
	var count lp.Expr
	for _, id := range views(m.Space.Index.Memo) {
		count = count.Plus(m.Runs(id))
	}
	m.LP.LE("views", count, lp.Const(most))
}

// Each row allows one view fewer than the last optimum had, so each one binds.
func TestAtMostNViewsAgainstEnumeration(t *testing.T) {
	eachModel(t, func(t *testing.T, c *oracle.Case, m *formulation.Model, _ []*check.Plan) {
		for most := len(views(c.Memo)); ; {
			atMostViews(m, most)
			got := solve(t, m)
			want := c.Optimum(func(p *check.Plan) bool { return countViews(p) <= most })
			if got == nil && math.IsInf(want, 1) {
				return
			}
			if got == nil || math.IsInf(want, 1) || countViews(got) > most || !near(got.Objective, want) {
				t.Fatalf("with at most %d views, got %+v; want the objective %g", most, got, want)
			}
			most = countViews(got) - 1
		}
	})
}

// A memo too large to enumerate: the row must agree with a limit on a resource that each view takes.
func TestAtMostNViewsAgainstALimit(t *testing.T) {
	t.Parallel()
	workload := memogen.Dashboard(6, 1)
	free := solve(t, build(t, workload))
	most := countViews(free) - 1

	m := build(t, workload)
	atMostViews(m, most)
	byRow := solve(t, m)

	workload = memogen.Dashboard(6, 1)
	workload.Limits = map[string]float64{"views": float64(most)}
	for _, g := range workload.Groups {
		for i := range g.Candidates {
			if g.Candidates[i].View() {
				g.Candidates[i].Usage.Resources = memo.Resources{"views": 1}
			}
		}
	}
	byLimit := solve(t, build(t, workload))
	if byRow == nil || byLimit == nil {
		t.Fatalf("no plan has at most %d views", most)
	}
	if countViews(byRow) > most || !near(byRow.Objective, byLimit.Objective) || byRow.Objective <= free.Objective {
		t.Errorf("%d views cost %g; a limit of %d costs %g, and none %g",
			countViews(byRow), byRow.Objective, most, byLimit.Objective, free.Objective)
	}
}

func build(t *testing.T, workload *memo.Memo) *formulation.Model {
	t.Helper()
	space, err := contexts.Build(t.Context(), workload, contexts.Options{})
	must(t, err)
	m, err := formulation.Build(t.Context(), space, formulation.Options{})
	must(t, err)
	must(t, costterms.Add(t.Context(), m))
	return m
}

// Excluding each solution in turn lists the legal plans, all and once each, best first.
func TestTheSolutionsAreTheLegalPlans(t *testing.T) {
	const mostPlans = 20
	eachModel(t, func(t *testing.T, _ *oracle.Case, m *formulation.Model, legal []*check.Plan) {
		var want []float64
		for _, p := range legal {
			want = append(want, p.Objective)
		}
		slices.Sort(want)
		for i, objective := range want[:min(len(want), mostPlans)] {
			got := solve(t, m)
			if got == nil || !near(got.Objective, objective) {
				t.Fatalf("plan %d of %d is %+v; want the objective %g", i, len(want), got, objective)
			}
			decode.Exclude(m, got.Graph, m.Space.IDs())
		}
		if len(want) <= mostPlans && solve(t, m) != nil {
			t.Errorf("the model has more than the %d legal plans", len(want))
		}
	})
}

func TestRunsOfAnUnknownCandidateIsAMistake(t *testing.T) {
	m := build(t, memogen.Dashboard(1, 1))
	m.LP.LE("own", m.Runs("missing"), lp.Const(0))
	_, err := lp.Solve(t.Context(), m.LP, builtin.New(), lp.Options{})
	if !errors.Is(err, lp.ErrInvalidModel) || !strings.Contains(err.Error(), `no candidate "missing"`) {
		t.Errorf("got %v", err)
	}
}
