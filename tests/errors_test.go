package tests_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/testenv"
)

func TestInfeasibleNamesTheQueryAndLimit(t *testing.T) {
	const fine = `{"id": "fine", "candidates": [{"id": "fine"}]},`
	const sketch = `"error": {"kind": "rank", "bound": 0.04}`
	for name, c := range map[string]struct{ groups, more, query, limit, says string }{
		"latency": {
			`{"id": "g", "candidates": [{"id": "c", "usage": {"latency_ms": 6}}]}`,
			`, "max_latency_ms": 5`, "b", "max_latency_ms", "max_latency_ms of 5",
		},
		"compaction": {
			`{"id": "g", "candidates": [{"id": "c", "timing": "ingestion", "keep": "always", "compaction_ms": 6}]}`,
			`, "max_latency_ms": 5`, "b", "max_latency_ms", "max_latency_ms of 5",
		},
		"exact": {`{"id": "g", "candidates": [{"id": "c", ` + sketch + `}]}`, "", "b", "accuracy", "exact"},
		"two shares": {
			`{"id": "t", "candidates": [{"id": "t", ` + sketch + `}]}, {"id": "g", "candidates": [{"id": "c", "inputs": [{"group": "t"}], ` + sketch + `}]}`,
			`, "accuracy": {"max_error": 0.05}`, "b", "accuracy", "max_error 0.05",
		},
		"allowed outputs": {`{"id": "g", "candidates": [{"id": "c", "readers": {"allowed_outputs": []}}]}`, "", "b", "readers", "reader constraints"},
		"too few readers": {`{"id": "g", "candidates": [{"id": "c", "keep": "always", "readers": {"minimum_queries": 2}}]}`, "", "b", "readers", "reader constraints"},
		"no producer":     {`{"id": "g", "candidates": [{"id": "c", "timing": "ingestion"}]}`, "", "b", "outputs", "serves its outputs"},
	} {
		t.Run(name, func(t *testing.T) {
			m := parse(t, fine+c.groups, query("a", `"fine"`, ""), query("b", `"g"`, c.more))
			_, err := coplan.Select(t.Context(), m, coplan.Options{})
			var why *coplan.InfeasibleError
			if !errors.Is(err, coplan.ErrInfeasible) || !errors.As(err, &why) || why.Query != c.query || why.Limit != c.limit || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %#v", err)
			}
		})
	}
}

func TestInfeasibleTogetherBlamesNoOne(t *testing.T) {
	m := parse(t, `{"id": "g", "candidates": [{"id": "c", "keep": "always", "readers": {"incompatible_outputs": [["a.out", "b.out"]]}}]}`,
		query("a", `"g"`, ""), query("b", `"g"`, ""))
	_, err := coplan.Select(t.Context(), m, coplan.Options{})
	if why := new(*coplan.InfeasibleError); !errors.As(err, why) || (*why).Query != "" || !strings.Contains(err.Error(), `"a", "b"`) {
		t.Errorf("got %v", err)
	}
}

func TestRefusals(t *testing.T) {
	valid := func() *memo.Memo { return parse(t, `{"id": "g", "candidates": [{"id": "c"}]}`, query("a", `"g"`, "")) }
	for name, c := range map[string]struct {
		edit func(*memo.Memo)
		opts coplan.Options
		want error
	}{
		"cost model 4": {edit: func(m *memo.Memo) { m.CostModel = 4 }, want: coplan.ErrUnsupportedCostModel},
		"NaN":          {edit: func(m *memo.Memo) { m.Groups[0].Candidates[0].Usage.CPUOps = math.NaN() }, want: coplan.ErrInvalidMemo},
		"gap":          {opts: coplan.Options{Gap: math.NaN()}, want: coplan.ErrInvalidOptions},
		"strategy":     {opts: coplan.Options{Strategy: "magic"}, want: coplan.ErrInvalidOptions},
		"formulation":  {opts: coplan.Options{Formulation: "magic"}, want: coplan.ErrInvalidOptions},
		"require":      {opts: coplan.Options{RequireAll: []string{"nobody"}}, want: coplan.ErrInvalidOptions},
	} {
		m := valid()
		if c.edit != nil {
			c.edit(m)
		}
		if _, err := coplan.Select(t.Context(), m, c.opts); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	if _, err := coplan.Select(t.Context(), nil, coplan.Options{}); !errors.Is(err, coplan.ErrInvalidMemo) {
		t.Errorf("nil memo: got %v", err)
	}
	if _, err := coplan.Select(t.Context(), memogen.Dashboard(9, 1), coplan.Options{Strategy: coplan.Exhaustive}); !errors.Is(err, coplan.ErrTooLarge) {
		t.Errorf("enumerating a dashboard: got %v", err)
	}
}

func TestRealizerIsCalledOnce(t *testing.T) {
	calls, refusal := 0, errors.New("cannot build that")
	realizer := coplan.RealizerFunc(func(_ context.Context, _ *memo.Memo, s *coplan.Selection) error {
		if calls++; s.Status != coplan.Optimal {
			t.Errorf("status %s", s.Status)
		}
		return refusal
	})
	_, err := coplan.Select(t.Context(), memogen.Dashboard(9, 1), coplan.Options{Realizer: realizer})
	if calls != 1 || !errors.Is(err, coplan.ErrRealizerRejected) || !errors.Is(err, refusal) {
		t.Errorf("%d calls, error %v", calls, err)
	}
}

func TestNoPlanByTheDeadline(t *testing.T) {
	ctx, cancel := context.WithDeadline(t.Context(), time.Now().Add(-time.Second))
	defer cancel()
	_, err := coplan.Select(ctx, memogen.Dashboard(9, 1), coplan.Options{})
	if !errors.Is(err, coplan.ErrNoPlan) || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestCancellingKeepsTheBestPlan(t *testing.T) {
	m := memogen.Dashboard(30, 2)
	for _, f := range []coplan.Formulation{coplan.Flow, coplan.Plain} {
		ctx, cancel := context.WithCancel(t.Context())
		var heard *plan.Plan
		s, err := coplan.Select(ctx, m, coplan.Options{Formulation: f, Progress: func(p coplan.Progress) {
			if heard = p.Plan(); heard != nil {
				cancel()
			}
		}})
		cancel()
		if err != nil || s.Status != coplan.Interrupted || s.Gap() <= 0 {
			t.Fatalf("%s: selection %+v, error %v", f, s, err)
		}
		if last, err := coplan.Check(m, heard, coplan.Options{}); err != nil || math.Abs(last.Cost/s.Cost-1) > 1e-9 {
			t.Errorf("%s: the last plan heard of is not the one returned: %v", f, err)
		}
	}
}

// liar calls the zero point optimal.
type liar struct{ lp.Solver }

func (liar) Solve(_ context.Context, p *lp.Problem, _ lp.Options) (*lp.Result, error) {
	return &lp.Result{Status: lp.Optimal, Point: make(lp.Point, p.NumVars())}, nil
}

func TestALyingSolverCostsOnlyTheProof(t *testing.T) {
	opts := coplan.Options{Solver: liar{testenv.Solver(t, "")}, Formulation: coplan.Plain}
	s := mustSelect(t, memogen.Dashboard(3, 1), opts)
	if s.Status != coplan.Feasible || s.LowerBound != 0 || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], lp.ErrBadSolution.Error()) {
		t.Errorf("%s with bound %g and warnings %q", s.Status, s.LowerBound, s.Warnings)
	}
	// Only a solver can tell that these have no plan together.
	m := parse(t, `{"id": "g", "candidates": [{"id": "c", "keep": "always", "readers": {"incompatible_outputs": [["a.out", "b.out"]]}}]}`,
		query("a", `"g"`, ""), query("b", `"g"`, ""))
	if _, err := coplan.Select(t.Context(), m, opts); !errors.Is(err, lp.ErrBadSolution) {
		t.Errorf("with no plan in hand: %v", err)
	}
}

func TestCheckRefusesIllegalPlans(t *testing.T) {
	m := parse(t, `{"id": "t", "candidates": [{"id": "x"}, {"id": "y"}, {"id": "m", "keep": "evaluation"}, {"id": "slow", "usage": {"latency_ms": 9}}]},
		{"id": "g", "candidates": [{"id": "c", "inputs": [{"group": "t"}, {"group": "t", "from": ["x", "m", "slow"]}]}]}`,
		query("a", `"g"`, `, "max_latency_ms": 1`), query("b", `"t"`, ""))
	for says, c := range map[string]struct {
		leaves []string
		inputs []int
		b      int
	}{
		"":                       {[]string{"x", "y"}, []int{0, 0}, 1},
		"may not serve":          {[]string{"y", "x"}, []int{0, 0}, 1},
		"two nodes of group":     {[]string{"y", "x", "x"}, []int{0, 1}, 2},
		"in two contexts":        {[]string{"x"}, []int{0, 0}, 0},
		"runs twice":             {[]string{"m", "m"}, []int{0, 0}, 1},
		"unread":                 {[]string{"x", "y", "y"}, []int{0, 0}, 1},
		"needs 2":                {[]string{"x", "y"}, []int{0}, 1},
		"not listed before":      {[]string{"x", "y"}, []int{0, 2}, 1},
		"no candidate":           {[]string{"x", "z"}, []int{0, 0}, 1},
		"not meet its max_laten": {[]string{"slow", "y"}, []int{0, 0}, 1},
	} {
		p := &plan.Plan{Outputs: map[string]int{"a.out": len(c.leaves), "b.out": c.b}}
		for i, id := range c.leaves {
			p.Nodes = append(p.Nodes, plan.Node{ID: i, Candidate: id})
		}
		p.Nodes = append(p.Nodes, plan.Node{ID: len(p.Nodes), Candidate: "c", Inputs: c.inputs})
		_, err := coplan.Check(m, p, coplan.Options{})
		if says == "" && err != nil || says != "" && (!errors.Is(err, coplan.ErrIllegalPlan) || !strings.Contains(err.Error(), says)) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}
