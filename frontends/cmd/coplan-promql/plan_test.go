package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/internal/golden"
	"github.com/coplan/coplan/memo"
	_ "github.com/coplan/coplan/tests/testenv" // finds the solvers
)

const (
	exampleDir  = "../../../examples/promql/"
	pinnedCosts = "../../internal/promql/planner/testdata/costs.yaml"
)

// invoke runs the program, and fails unless it exits with the code.
func invoke(t *testing.T, code int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	if got := cli.Run(t.Context(), cli.Env{Stdout: &out, Stderr: &errs}, "coplan-promql", commands, args); got != code {
		t.Fatalf("%q exits with %d, want %d:\n%s", args, got, code, &errs)
	}
	return out.String(), errs.String()
}

func tempInput(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func mustSay(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestPlanGoldens(t *testing.T) {
	inputs, err := filepath.Glob("testdata/plans/*.yaml")
	if err != nil || len(inputs) == 0 {
		t.Fatal("no inputs", err)
	}
	for _, input := range inputs {
		t.Run(filepath.Base(input), func(t *testing.T) {
			flags := strings.Fields(regexp.MustCompile(`# flags:(.*)`).FindStringSubmatch(contentOf(t, input))[1])
			got, _ := invoke(t, 0, append([]string{"plan", input, "--costs", pinnedCosts, "--candidates", "--all", "--gap", "1e-6"}, flags...)...)
			golden.Check(t, strings.TrimSuffix(input, ".yaml")+".txt", got)
		})
	}
}

var runningExample = []string{"plan", exampleDir + "workload.yaml", "--costs", exampleDir + "costs.yaml"}

func TestPlanTheRunningExample(t *testing.T) {
	text, _ := invoke(t, 0, runningExample...)
	mustSay(t, text,
		"[1] sum by (instance, region) (avg_over_time(data[1m]))\n      computed once for q3, q4",
		"divide the sum by the count", "one scan of 1m for 2 readers", "roll up ← [1]",
		"[2] KLL of data, in 10s panes\n      kept for q1, q2", "kept as data arrives", "merge 90 panes of 10s ← [2]", "merge 360 panes of 10s ← [2]",
		"rank error ≤", "Status: optimal")
	mustSay(t, contentOf(t, "../../../docs/promql.md"), text)
}

func TestPlanTheManualsWorkload(t *testing.T) {
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(contentOf(t, "../../../docs/promql.md"))[1]
	text, _ := invoke(t, 0, "plan", tempInput(t, example))
	mustSay(t, text, "p99: ", "every 30s, over 6h in steps of 1m", "of 5000 allowed")
}

func TestPlanAgreesWithSelectOnItsMemo(t *testing.T) {
	memoPath, pagePath := filepath.Join(t.TempDir(), "memo.json"), filepath.Join(t.TempDir(), "plan.html")
	text, _ := invoke(t, 0, "plan", exampleDir+"mixed.yaml", exampleDir+"rules.yaml", "--json", "--gap", "1e-6", "--emit-memo", memoPath, "--html", pagePath)
	var got struct {
		coplan.Selection
		Assumptions []string
	}
	if err := json.Unmarshal([]byte(text), &got); err != nil {
		t.Fatal(err)
	}
	m, err := memo.ReadFile(memoPath)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := coplan.Check(m, got.Plan(), coplan.Options{}); err != nil {
		t.Error(err)
	}
	want, err := coplan.Select(t.Context(), m, coplan.Options{})
	if err != nil || math.Abs(got.Cost-want.Cost) > 2e-6*want.Cost {
		t.Errorf("the plan costs %v; select gives %+v, %v", got.Cost, want, err)
	}
	mustSay(t, strings.Join(got.Assumptions, "\n"), "1000 series of http_request")
	mustSay(t, contentOf(t, pagePath), "17 queries of 2 files", "CheckoutSlow", "<th>What can be deployed", "<td>rules</td>")
}

func TestPlanWithStatsAssumesNothing(t *testing.T) {
	text, _ := invoke(t, 0, "plan", exampleDir+"rules.yaml", "--stats", exampleDir+"stats.yaml")
	if mustSay(t, text, "CheckoutErrors", "rules.yaml:12", ", in checkout", "What can be deployed", "\n  rules  "); strings.Contains(text, "Assumed") {
		t.Errorf("something is assumed:\n%s", text)
	}
}

func TestPlanTargetsComeFromFlagsAndQueries(t *testing.T) {
	input := tempInput(t, `queries:
  - quantile_over_time(0.9, x[1h])
  - {expr: "quantile_over_time(0.9, x[1h])", max_error: 0.1}
  - {expr: "quantile_over_time(0.9, x[1h])", max_error: 0}`)
	for flags, want := range map[string][]*memo.Accuracy{
		"--failure-probability 0.2": {nil, {MaxError: 0.1, FailureProbability: 0.2}, nil},
		"--max-error 0.03":          {{MaxError: 0.03, FailureProbability: 0.01}, {MaxError: 0.1, FailureProbability: 0.01}, nil},
	} {
		path := filepath.Join(t.TempDir(), "memo.json")
		invoke(t, 0, append([]string{"plan", input, "--emit-memo", path}, strings.Fields(flags)...)...)
		m, err := memo.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, []*memo.Accuracy{m.Queries[0].Accuracy, m.Queries[1].Accuracy, m.Queries[2].Accuracy}); diff != "" {
			t.Errorf("%s: %s", flags, diff)
		}
	}
}

// candidates maps the id of each candidate of a plan's memo to what it is.
func candidates(t *testing.T, args ...string) map[string]string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "memo.json")
	invoke(t, 0, append(slices.Clone(args), "--emit-memo", path)...)
	m, err := memo.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]string{}
	for _, g := range m.Groups {
		for _, c := range g.Candidates {
			all[c.ID] = fmt.Sprintf("%s: %s, kept %q", g.Label, c.Label, c.Keep)
		}
	}
	return all
}

// idOf finds the least id of the candidates whose description has all the parts.
func idOf(t *testing.T, all map[string]string, parts ...string) string {
	t.Helper()
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(all[id], part) }) {
			return id
		}
	}
	t.Fatalf("no candidate has %q", parts)
	return ""
}

func TestCandidateIDsOutlastOtherQueries(t *testing.T) {
	rules := contentOf(t, exampleDir+"rules.yaml") + "      - {record: copy, expr: 'job:http_requests:rate5m < 1'}\n"
	another := strings.Replace(rules, "groups:\n", `groups:
  - name: earlier
    rules:
      - {record: a, expr: 'sum(rate(other_total[5m]))'}
      - {record: b, expr: 'max(rate(http_requests_total{job="checkout"}[5m]))'}
`, 1)
	before := candidates(t, "plan", tempInput(t, rules), exampleDir+"workload.yaml")
	after := candidates(t, "plan", tempInput(t, "queries: [{expr: 'quantile_over_time(0.5, z[1h])', max_error: 0.1, interval: 7s}]"),
		exampleDir+"workload.yaml", tempInput(t, another))
	for id, what := range before {
		if after[id] != what || strings.Contains(id, "_") {
			t.Errorf("%s was %q, and is now %q", id, what, after[id])
		}
	}
}

func TestPlanWhyNot(t *testing.T) {
	all := candidates(t, runningExample...)
	for candidate, want := range map[string][]string{
		idOf(t, all, "[1h]", "from DDSketch"):   {"DDSketch", ") more.", "proven dearer", "q2 would change"},
		idOf(t, all, "[1h]", "from KLL (k=90)"): {"runs it already"},
	} {
		text, _ := invoke(t, 0, append(slices.Clone(runningExample), "--why-not", candidate)...)
		mustSay(t, text, want...)
	}
	hurried := tempInput(t, "queries: [{expr: 'sum(sum_over_time(x[1d]))', max_latency: 5ms}]")
	exact := idOf(t, candidates(t, "plan", hurried, "--costs", pinnedCosts), "evaluate sum_over_time")
	text, _ := invoke(t, 0, "plan", hurried, "--costs", pinnedCosts, "--why-not", exact)
	mustSay(t, text, "No legal plan runs it", "too slow")
	text, _ = invoke(t, 0, "plan", hurried, "--costs", pinnedCosts, "--why-not", exact, "--json")
	mustSay(t, text, `"why_not"`, `"forbidden"`)
}

func TestPlanFailures(t *testing.T) {
	good, facts := tempInput(t, "queries: [x]"), tempInput(t, "data: {}")
	exact := idOf(t, candidates(t, "plan", good), "evaluate")
	bad := tempInput(t, "groups:\n- name: g\n  rules:\n  - {alert: Good, expr: up}\n  - {alert: Bad, expr: 'rate(up)'}")
	for _, test := range []struct {
		code int
		want string
		args []string
	}{
		{cli.ExitBadInput, "name at least one", nil},
		{cli.ExitBadInput, "nowhere.yaml: ", []string{"nowhere.yaml"}},
		{cli.ExitBadInput, `input.yaml:5: "Bad": `, []string{bad}},
		{cli.ExitBadInput, "fraction below 1", []string{good, "--max-error", "5"}},
		{cli.ExitBadInput, "will not be overwritten", []string{good, "--emit-memo", good}},
		{cli.ExitBadInput, "will not be overwritten", []string{good, "--stats", facts, "--html", facts}},
		{cli.ExitBadInput, `did you mean "` + exact, []string{good, "--why-not", exact + "ly"}},
		{cli.ExitInfeasible, "raw data is not retained", []string{good, "--raw-retained=false", "--ingestion-state=false"}},
		{cli.ExitInfeasible, `"q1"`, []string{tempInput(t, "queries: [{expr: 'deriv(x[1y])', max_latency: 1ms}]")}},
	} {
		stdout, stderr := invoke(t, test.code, append([]string{"plan"}, test.args...)...)
		if mustSay(t, stderr, test.want); stdout != "" {
			t.Errorf("%q prints %s", test.args, stdout)
		}
	}
	text, _ := invoke(t, 0, "plan", bad, "--skip-invalid")
	mustSay(t, text, "Good: up", `input.yaml:5: "Bad"`)
}

func TestPlanTextCannotDriveTheTerminal(t *testing.T) {
	text, _ := invoke(t, 0, "plan", tempInput(t, `queries: [{name: "a\e[2J\nb", expr: "x{l=\"\e[31m\u202e\"}"}]`), "--candidates")
	if mustSay(t, text, `a\x1b[2J\nb`); strings.ContainsAny(text, "\x1b\u202e") {
		t.Errorf("control characters got through: %q", text)
	}
}

func planned(t *testing.T, flags ...string) (s coplan.Selection) {
	t.Helper()
	text, _ := invoke(t, 0, append([]string{"plan", exampleDir + "mixed.yaml", "--json", "--gap", "1e-6"}, flags...)...)
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestPlanTakesLimitsAndCostModels(t *testing.T) {
	free := planned(t)
	most := 0.5 * free.Resources[memo.MemoryBytes]
	limit := fmt.Sprint("memory_bytes=", most)
	if s := planned(t, "--limit", limit); s.Resources[memo.MemoryBytes] > most || s.Cost <= free.Cost {
		t.Errorf("within %s, the plan uses %v and costs %v, against %v", limit, s.Resources, s.Cost, free.Cost)
	}
	// The built-in list has the same prices for what is used and what is provisioned.
	if s := planned(t, "--cost-model", "2"); math.Abs(s.Cost/free.Cost-1) > 0.05 || s.CostByTerm.Work > 0 {
		t.Errorf("provisioned, it costs %+v, against %v", s.CostByTerm, free.Cost)
	}
	if s := planned(t, "--cost-model", "3", "--objective", "memory_bytes"); s.Objective.Value > most {
		t.Errorf("the objective is %+v", s.Objective)
	}
	with := func(flags ...string) []string { return slices.Concat(runningExample, flags) }
	realize(t, 0, " of 8.59 GB\n", with("--limit", "memory_bytes=8GiB")...)
	realize(t, 0, "Minimized before the cost: worst_latency ", with("--cost-model", "3")...)
	realize(t, cli.ExitInfeasible, "no legal plan", with("--limit", "cores=0")...)
	realize(t, cli.ExitBadInput, `"gpus"`, with("--limit", "gpus=1")...)
	realize(t, cli.ExitBadInput, "cost model 3", with("--objective", "cores")...)
}
