package tests_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/tests/memogen"
)

func mustSelect(t testing.TB, m *memo.Memo, opts coplan.Options) *coplan.Selection {
	t.Helper()
	s, err := coplan.Select(t.Context(), m, opts)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const countMin = `{"id": "rows", "facts": ["non_negative"], "candidates": [{"id": "rows", "usage": {"working_bytes": 2e12, "requests": 3}}]},
	{"id": "none", "candidates": []},
	{"id": "stray", "candidates": [{"id": "stray"}]},
	{"id": "g", "candidates": [
		{"id": "cms", "inputs": [{"group": "rows", "needs": ["non_negative"]}], "usage": {"cpu_ops": 1}, "error": {"kind": "l1", "bound": 0.01, "failure_probability": 0.001}},
		{"id": "worse", "inputs": [{"group": "rows", "needs": ["non_negative"]}], "usage": {"cpu_ops": 2}, "error": {"kind": "l1", "bound": 0.02, "failure_probability": 0.001}},
		{"id": "rough", "error": {"kind": "l1", "bound": 0.5}},
		{"id": "slow", "usage": {"latency_ms": 9}},
		{"id": "private", "readers": {"allowed_outputs": []}},
		{"id": "orphan", "inputs": [{"group": "none"}]},
		{"id": "exact", "usage": {"cpu_ops": 50}}]}`

func countMinMemo(t *testing.T) *memo.Memo {
	return parse(t, countMin, query("a", `"g"`, `, "max_latency_ms": 1, "accuracy": {"max_error": 0.05, "failure_probability": 0.01}`))
}

func TestReport(t *testing.T) {
	s := mustSelect(t, countMinMemo(t), coplan.Options{})
	diff := cmp.Diff([]coplan.Pruned{
		{Candidate: "stray", Reason: "unreachable"}, {Candidate: "worse", Reason: "dominated", By: "cms"}, {Candidate: "rough", Reason: "accuracy"},
		{Candidate: "slow", Reason: "latency"}, {Candidate: "private", Reason: "readers"}, {Candidate: "orphan", Reason: "no_producer"},
	}, s.Pruned)
	diff += cmp.Diff([]coplan.Fact{{Node: 1, Group: "rows", Fact: "non_negative"}}, s.Facts)
	diff += cmp.Diff([]coplan.QueryReport{{ID: "a", Accuracy: &memo.Error{Kind: "l1", Bound: 0.01, FailureProbability: 0.001}, Cost: 1, AloneCost: 1}}, s.Queries)
	if diff != "" || s.RequestFees != 3 || len(s.Warnings) != 1 || s.Search.PlanBy != "route" {
		t.Errorf("fees %g, warnings %q, search %+v (-want +got):\n%s", s.RequestFees, s.Warnings, s.Search, diff)
	}
}

type sceptic struct{}

func (sceptic) Proven(*memo.Group, string) bool { return false }

func TestOtherAccuracyModelsAndEvidence(t *testing.T) {
	for want, opts := range map[string]coplan.Options{"rough@a": {Accuracy: accuracy.AcceptAll{}}, "exact@a": {Evidence: sceptic{}}} {
		if got := runs(mustSelect(t, countMinMemo(t), opts)); !cmp.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// Rule A1 admits only what the composed guarantee does. It turns down more only
// where values are of two kinds, or one is too coarse for an equal share.
func TestEqualSharesIsConservative(t *testing.T) {
	choices := []memo.Error{{Kind: "rank", Bound: 0.01}, {Kind: "rank", Bound: 0.03}, {Kind: memo.Relative, Bound: 0.01}, {Kind: memo.Relative, Bound: 0.0165}}
	const target = 0.05
	stricter := 0
	for pick := range 4 * 4 * 4 {
		b, picked := memo.NewBuilder(memo.Prices{}), []memo.Error{choices[pick%4], choices[pick/4%4], choices[pick/16]}
		var inputs []memo.Input
		var values []accuracy.Value
		excluded := false
		for i, e := range picked {
			inputs = append(inputs, b.Group(fmt.Sprint(i)).Add(memo.Candidate{ID: fmt.Sprint(i), Error: &e}).Input())
			values = append(values, accuracy.Value{Error: e})
			excluded = excluded || e.Kind != picked[0].Kind || e.Bound > 0.0162
		}
		b.Query("q", memo.PerSecond(1), inputs...).Accepts(target, 0)
		m, err := b.Build()
		if err != nil {
			t.Fatal(err)
		}
		_, err = coplan.Select(t.Context(), m, coplan.Options{})
		satisfies := accuracy.EqualShares{}.Compose(&m.Queries[0], values).Bound <= target
		if admitted := err == nil; admitted == excluded || admitted && !satisfies {
			t.Errorf("%v: admitted %t, satisfies %t", picked, admitted, satisfies)
		} else if satisfies && !admitted {
			stricter++
		}
	}
	if stricter == 0 {
		t.Error("no case shows the rule being conservative")
	}
}

func TestRefreshGroups(t *testing.T) {
	view := func(id, refresh, input string) string {
		return fmt.Sprintf(`{"id": %q, "candidates": [{"id": %q, "timing": "ingestion", "keep": "always", %s "inputs": [{"group": %q}]}]},`, id, id, refresh, input)
	}
	const ten, minute = `"refresh": {"width_ms": 10000},`, `"refresh": {"width_ms": 60000},`
	views := `{"id": "in", "candidates": [{"id": "in", "timing": "ingestion"}]},` + view("hourly", minute, "dd") + view("total", "", "in") +
		view("kll", ten, "in") + view("dd", `"refresh": {"width_ms": 10000, "phase_ms": 30000},`, "in") + view("back", ten, "hourly")
	groups := func(inputs string) (names [][]string, windows []*memo.Refresh) {
		s := mustSelect(t, parse(t, views+`{"id": "g", "candidates": [{"id": "c", "inputs": [`+inputs+`]}]}`, query("a", `"g"`, "")), coplan.Options{})
		for _, g := range s.RefreshGroups {
			names, windows = append(names, nil), append(windows, g.Window)
			for _, n := range g.Views {
				names[len(names)-1] = append(names[len(names)-1], s.Nodes[n].Candidate)
				if !cmp.Equal(s.Nodes[n].RefreshWindow, g.Window) || s.Nodes[n].Context.Kind != plan.InShared {
					t.Errorf("node %+v is in group %+v", s.Nodes[n], g)
				}
			}
		}
		return names, windows
	}
	names, windows := groups(`{"group": "hourly"}, {"group": "total"}, {"group": "kll"}`)
	if diff := cmp.Diff([][]string{{"dd", "kll"}, {"hourly"}, {"total"}}, names) + cmp.Diff([]*memo.Refresh{{WidthMS: 10000}, {WidthMS: 60000}, nil}, windows); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	names, _ = groups(`{"group": "back"}`)
	if diff := cmp.Diff([][]string{{"dd"}, {"hourly"}, {"back"}}, names); diff != "" {
		t.Errorf("windows that read each other (-want +got):\n%s", diff)
	}
}

func TestTheSameMemoGivesTheSameModelAndPlan(t *testing.T) {
	m := memogen.Dashboard(16, 3)
	for _, f := range []coplan.Formulation{coplan.Flow, coplan.Plain} {
		var files [2]bytes.Buffer
		for i := range files {
			model, err := coplan.Export(t.Context(), m, coplan.Options{Formulation: f, Threads: 1 + 3*i})
			if err == nil {
				err = mpsfile.Write(&files[i], model.Problem())
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
			t.Errorf("%s: two exports differ", f)
		}
	}
	one, four := mustSelect(t, m, coplan.Options{Threads: 1}), mustSelect(t, m, coplan.Options{Threads: 4})
	if diff := cmp.Diff(one, four, cmpopts.IgnoreFields(coplan.Selection{}, "Search", "LowerBound")); diff != "" {
		t.Errorf("threads change the plan:\n%s", diff)
	}
}

// On one thread the phases follow each other, so this holds however slow the machine is.
func TestNoTimeIsCountedTwice(t *testing.T) {
	m := memogen.Dashboard(3, 1)
	for _, opts := range []coplan.Options{{}, {Formulation: coplan.Plain}, {Strategy: coplan.Greedy}} {
		opts.Threads = 1
		if r := mustSelect(t, m, opts).Search; r.SolveMS == 0 || r.BuildMS+r.SolveMS+r.ValidateMS > r.TotalMS+1e-6 {
			t.Errorf("%+v", r)
		}
	}
}

// Memos of this size take the search through all of its stages, and are still
// small enough for one MILP to say what the answer is.
func TestStagedSearchAgreesWithTheWholeModel(t *testing.T) {
	t.Parallel()
	var memos []*memo.Memo
	for seed := range uint64(*caseCount / 50) {
		memos = append(memos, memogen.Dashboard(4+int(seed%5), *firstSeed+seed), memogen.Facility(14, 20, *firstSeed+seed))
	}
	for i, m := range memos {
		model, err := coplan.Export(t.Context(), m, coplan.Options{})
		if err != nil {
			t.Fatal(err)
		}
		whole, err := model.Decode(t.Context(), solveExport(t, model, lp.Options{}).Point)
		if err != nil {
			t.Fatal(err)
		}
		s := mustSelect(t, m, coplan.Options{})
		if s.Status != coplan.Optimal || math.Abs(s.Cost/whole.Cost-1) > 2e-6 || s.LowerBound > whole.Cost*(1+1e-9) {
			t.Errorf("memo %d: %s in [%g, %g], but the whole model gives %g", i, s.Status, s.LowerBound, s.Cost, whole.Cost)
		}
	}
}
