package tests_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
)

func TestWordsThatLookAlikeDrawAWarning(t *testing.T) {
	for _, c := range []struct{ kind, unbounded, needs, want string }{
		{"rank", "rank", "non_negative", ""},
		{"rank", "count", "sorted", ""},
		{"rank", "Rank", "non_negative", `"Rank" and "rank"`},
		{"rank.", " rank", "non_negative", `" rank" and "rank."`},
		{"caf\u00e9", "cafe\u0301", "non_negative", `"cafe\u0301" and "caf\u00e9"`},
		{"Relative", "count", "non_negative", `"relative" and "Relative"`},
		{"rank", "rank", "non-negative", `"non_negative" and "non-negative"`},
	} {
		m := parse(t, fmt.Sprintf(`{"id": "raw", "facts": ["non_negative"], "candidates": [{"id": "sketch", "error": {"kind": %q}}]},
			{"id": "g", "candidates": [{"id": "exact"}, {"id": "estimate", "inputs": [{"group": "raw", "unbounded": [%q], "needs": [%q]}]}]}`,
			c.kind, c.unbounded, c.needs), query("q", `"g"`, ""))
		got := strings.Join(mustSelect(t, m, coplan.Options{}).Warnings, "\n")
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v: the warnings are %q", c, got)
		}
	}
}

func TestUsageWithNoPriceDrawsAWarning(t *testing.T) {
	for name, c := range map[string]struct {
		prices memo.Prices
		model  int
		usage  memo.Usage
		warns  bool
	}{
		"no prices":                {memo.Prices{}, 1, memo.Usage{CPUOps: 1}, true},
		"another price":            {memo.Prices{ScannedByte: 1}, 1, memo.Usage{CPUOps: 1}, true},
		"only a price of building": {memo.Prices{CPUOp: 1}, 2, memo.Usage{CPUOps: 1}, true},
		"only requests":            {memo.Prices{Request: 1}, 1, memo.Usage{Requests: 1}, true},
		"only latency":             {memo.Prices{CPUOp: 1}, 1, memo.Usage{LatencyMS: 1}, true},
		"no usage":                 {memo.Prices{CPUOp: 1}, 1, memo.Usage{}, false},
		"priced":                   {memo.Prices{CPUOp: 1}, 1, memo.Usage{CPUOps: 1}, false},
		"an objective":             {memo.Prices{}, 3, memo.Usage{LatencyMS: 1}, false},
	} {
		b := memo.NewBuilder(c.prices)
		b.CostModel(c.model)
		b.Query("q", memo.PerSecond(1), b.Group("g").Add(
			memo.Candidate{ID: "scan", Usage: c.usage},
			memo.Candidate{ID: "kept", Keep: memo.KeepAlways, Usage: memo.Usage{BuildCPUOps: 1}},
		).Input())
		m, err := b.Build()
		if err != nil {
			t.Fatal(err)
		}
		if got := mustSelect(t, m, coplan.Options{}).Warnings; c.warns != (len(got) > 0) {
			t.Errorf("%s: the warnings are %q", name, got)
		}
	}
}
