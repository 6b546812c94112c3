package tests_test

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/oracle"
	"github.com/coplan/coplan/tests/testenv"
)

// The tests against enumeration cover cycles and constraints only if those decide some of the cases.
func TestTheRandomMemosMixCyclesWithEveryRule(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, c := range oracle.Cases(t, 1, 250) {
		offCycles := func(p *check.Plan) bool {
			return !slices.ContainsFunc(p.Runs, func(run plan.Run) bool { return c.Checker.Index.Candidates[run.Candidate].OnCycle })
		}
		best := c.Optimum(nil)
		if math.IsInf(best, 1) || c.Optimum(offCycles) == best {
			continue
		}
		for _, p := range c.Plans {
			if len(p.Violations) == 1 && p.Objective < best {
				seen[string(p.Violations[0].Rule)] = true
			}
		}
	}
	for _, rule := range []check.Rule{check.Constraints, check.Limits, check.Accuracy, check.MaxLatency} {
		if !seen[string(rule)] {
			t.Errorf("%s never decides a memo whose best plan is on a cycle", rule)
		}
	}
}

func TestAPlainCandidateCannotReadItsOwnGroup(t *testing.T) {
	m := parse(t, `{"id": "g", "candidates": [{"id": "scan", "usage": {"cpu_ops": 9}}, {"id": "sort", "inputs": [{"group": "g"}]}]}`,
		query("q", `"g"`, ""))
	eachFormulation(t, m, func(t *testing.T, s *coplan.Selection) {
		if s.Cost != 9 || !slices.Contains(s.Pruned, coplan.Pruned{Candidate: "sort", Reason: "cycle"}) {
			t.Errorf("cost %g, pruned %v", s.Cost, s.Pruned)
		}
	})
	_, err := coplan.Select(t.Context(), m, coplan.Options{RequireAll: []string{"sort"}})
	if !errors.Is(err, coplan.ErrInfeasible) || !strings.Contains(err.Error(), "it would depend on itself") {
		t.Errorf("required: %v", err)
	}
	for name, nodes := range map[string][]plan.Node{
		"reads itself":  {{ID: 0, Candidate: "scan"}, {ID: 1, Candidate: "sort", Inputs: []int{1}}},
		"reads another": {{ID: 0, Candidate: "scan"}, {ID: 1, Candidate: "sort", Inputs: []int{0}}},
	} {
		p := &plan.Plan{Nodes: nodes, Outputs: map[string]int{"q.out": 1}}
		if _, err := coplan.Check(m, p, coplan.Options{}); !errors.Is(err, coplan.ErrIllegalPlan) {
			t.Errorf("a node that %s: %v", name, err)
		}
	}
}

func TestAGroupWithOnlyCyclesIsNamed(t *testing.T) {
	m := parse(t, `{"id": "egg", "candidates": [{"id": "lay", "inputs": [{"group": "hen"}]}]},
		{"id": "hen", "candidates": [{"id": "hatch", "keep": "evaluation", "inputs": [{"group": "egg"}]}]}`, query("q", `"egg"`, ""))
	for _, strategy := range append([]coplan.Strategy{coplan.Exact, coplan.MILP, coplan.Exhaustive}, heuristics...) {
		_, err := coplan.Select(t.Context(), m, coplan.Options{Strategy: strategy})
		var why *coplan.InfeasibleError
		if !errors.As(err, &why) || why.Query != "q" || !strings.Contains(why.Detail, `group "egg", which has no finite plan`) {
			t.Errorf("%s: %v", strategy, err)
		}
	}
}

// The only path that loses the bound goes round the cycle, and no plan takes it.
func TestAnErrorLosesItsBoundThroughACycle(t *testing.T) {
	for unbounded, want := range map[string]string{"rank": "exact@q", "other": "sketch@q"} {
		m := parse(t, `{"id": "g", "candidates": [{"id": "exact", "usage": {"cpu_ops": 9}},
			{"id": "sketch", "error": {"kind": "rank", "bound": 0.1}}, {"id": "from-h", "inputs": [{"group": "h"}]}]},
			{"id": "h", "candidates": [{"id": "from-g", "inputs": [{"group": "g", "unbounded": ["`+unbounded+`"]}]}]}`,
			query("q", `"g"`, `, "accuracy": {"max_error": 0.5}`))
		m.ErrorBudget = memo.Sum
		eachFormulation(t, m, func(t *testing.T, s *coplan.Selection) {
			if got := runs(s); !slices.Equal(got, []string{want}) {
				t.Errorf("unbounded %s: got %v, want %s", unbounded, got, want)
			}
		})
	}
}

// The ring is longer than the expansion may recurse, and a path may go round it again under the shareable candidate.
// The outputs are too far apart to share: each takes its nearest cheap leaf.
func TestALongRingTakesLinearWork(t *testing.T) {
	const groups, far = 25_000, 20_000
	leaf := func(i int) float64 { return float64(1000 + i*7919%9000) }
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	name := func(kind string, i int) string { return kind + strconv.Itoa(i%groups) }
	for i := range groups {
		next := []memo.Input{{Group: name("g", i+1)}}
		candidates := []memo.Candidate{
			{ID: name("leaf", i), Usage: memo.Usage{CPUOps: leaf(i)}},
			{ID: name("step", i), Usage: memo.Usage{CPUOps: 1}, Inputs: next},
		}
		if i == groups/2 {
			candidates = append(candidates, memo.Candidate{ID: "kept", Keep: memo.KeepEvaluation, Inputs: next})
		}
		b.Group(name("g", i)).Add(candidates...)
	}
	b.Query("q", memo.Every(time.Second), memo.Input{Group: "g0"}, memo.Input{Group: name("g", far)})
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	first, second := math.Inf(1), math.Inf(1)
	for steps := range groups - far {
		first, second = min(first, float64(steps)+leaf(steps)), min(second, float64(steps)+leaf(far+steps))
	}
	s := mustSelect(t, m, coplan.Options{Work: 2})
	if want := first + second; s.Status != coplan.Optimal || s.Cost != want {
		t.Errorf("got %s at %g, want a proof of %g", s.Status, s.Cost, want)
	}
}

// HiGHS 1.15 crashes on the models of these memos if its rule for forcing rows is off.
func TestHiGHSPresolvesWellScaledModelsAsUsual(t *testing.T) {
	highs := testenv.Solver(t, "highs")
	for _, seed := range []uint64{595, 801, 825} {
		m := memogen.Cyclic(seed, memogen.Random(seed))
		want, got := mustSelect(t, m, coplan.Options{}), mustSelect(t, m, coplan.Options{Solver: highs, Strategy: coplan.MILP})
		if got.Status != coplan.Optimal || math.Abs(got.Cost-want.Cost) > 2e-6*want.Cost {
			t.Errorf("memo %d: got %s at %g, want a proof of %g", seed, got.Status, got.Cost, want.Cost)
		}
	}
}
