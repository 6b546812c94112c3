package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/internal/golden"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

const runningExample = "../../examples/running/memo.json"

func TestSelectPrintsThePlan(t *testing.T) {
	for name, input := range map[string]string{"running.txt": runningExample, "every-key.txt": "../../testdata/every-key.json"} {
		code, stdout, stderr := piped(t, "", "select", input)
		if code != 0 || stderr != "" {
			t.Fatalf("exit %d: %s", code, stderr)
		}
		golden.Check(t, "../../testdata/"+name, regexp.MustCompile(`optimal: gap .*`).ReplaceAllString(stdout, "optimal: ..."))
	}
}

func TestAPlanFileOpensAndChecks(t *testing.T) {
	m, err := memo.ReadFile(runningExample)
	if err != nil {
		t.Fatal(err)
	}
	stored, whole := pipedJSON[plan.Plan](t, "", "select", runningExample), pipedJSON[coplan.Selection](t, "", "select", runningExample)
	if s, err := coplan.Check(m, &stored, coplan.Options{}); err != nil || s.Cost != whole.Cost || whole.Format != plan.Format {
		t.Errorf("error %v for a plan in format %q", err, whole.Format)
	}
}

func TestExitCodes(t *testing.T) {
	const late = `{"format": "coplan-memo/1", "groups": [{"id": "g", "candidates": [{"id": "c", "usage": {"latency_ms": 2}}]}],
		"queries": [{"id": "q", "schedule": {"times": 1}, "max_latency_ms": 1, "outputs": [{"id": "o", "group": "g"}]}]}`
	for _, c := range []struct {
		stdin, args, says string
		code              int
	}{
		{"", "", "usage: coplan", 2},
		{"", "selct", `did you mean "select"`, 2},
		{"", "select", "one memo file", 2},
		{"", "select missing.json", "missing.json: no such file", 2},
		{"", "select .", "is a directory", 2},
		{"", "select -", "1:1: expected an object, found the end of the file", 2},
		{`{"format": "coplan-memo/1", "cost_model": 4}`, "select -", "unsupported cost model", 2},
		{late, "select - --limit memory_byte=8GiB", `no resource "memory_byte" (did you mean "memory_bytes"?)`, 2},
		{late, "select - --limit cores=-1", "must not be negative", 2},
		{late, "select - --cost-model 4", "must be 1, 2 or 3", 2},
		{late, "export - -o model.mps --objective cores", "is for cost model 3 only", 2},
		{late, "select - --require d", `no candidate "d" to require`, 2},
		{late, "select - --forbid c --forbid d", `no candidate "d" to forbid`, 2},
		{late, "select - --from missing.json", "missing.json: no such file", 2},
		{late, "tradeoff -", "a memo file and a resource", 2},
		{late, "tradeoff - core", `no resource "core" (did you mean "cores"?)`, 2},
		{late, "tradeoff - cores --amounts 1,-2", "must not be negative", 2},
		{late, "tradeoff - cores", "max_latency_ms of 1", 3},
		{"", "select --limit memory_bytes=1MB " + limitsExample, "memory_bytes=300000000 (the least)", 3},
		{"", "select --limit views=1 --require sales-view --require stock-view " + limitsExample, "views=2 (the least)", 3},
		{late, "select - --dedline 1s", `did you mean "deadline"`, 2},
		{late, "select - --deadline -1s", "negative", 2},
		{late, "select - --gap 2", "between 0 and 1", 2},
		{late, "select - --solver gurobi", "gurobi", 2},
		{late, "select - --strategy magic", "magic", 2},
		{late, "export - -o model.txt", ".mps or .lp", 2},
		{late, "select --json -", `query "q": no plan meets its max_latency_ms of 1`, 3},
		{"", "select --deadline 1ns " + runningExample, "no legal plan was found in time", 4},
	} {
		code, stdout, stderr := piped(t, c.stdin, strings.Fields(c.args)...)
		if code != c.code || stdout != "" || !strings.Contains(stderr, c.says) {
			t.Errorf("coplan %s: exit %d, %q, %q; want exit %d and %q", c.args, code, stdout, stderr, c.code, c.says)
		}
	}
}

func TestIDsCannotDriveTheTerminal(t *testing.T) {
	const hostile = `{"format": "coplan-memo/1", "groups": [{"id": "g", "candidates": [{"id": "\u001b[2J", "label": "a\nStatus optimal"}]}],
		"queries": [{"id": "\u202eq", "schedule": {"times": 1}, "outputs": [{"id": "o", "group": "g"}]}]}`
	code, stdout, _ := piped(t, hostile, "select", "-")
	if code != 0 || strings.ContainsAny(stdout, "\x1b\u202e") || strings.Count(stdout, "\nStatus") != 1 {
		t.Errorf("exit %d: %q", code, stdout)
	}
}
