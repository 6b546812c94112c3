package planner_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

func TestEqualExpressionsAreOneGroup(t *testing.T) {
	for _, pair := range [][2]string{
		{`x{a="1",b=~"2"}`, `x{b=~'2', a="1", a="1"}`},
		{`x{a="1"}`, `{a="1",__name__="x"}`},
		{`x`, `{"x"}`},
		{`sum by (a, b) (x)`, `SUM(x) BY (b, a, b)`},
		{`sum by () (x)`, `sum((x))`},
		{`rate(x[60s] offset 1h)`, `rate(x[1m] offset 60m)`},
		{`rate(x[2m*5])`, `rate(x[10m])`},
		{`x * on (a, b) group_left (c, d) y`, `(x) * on (b, a) group_left (d, c) (y)`},
		{`x + (y * z)`, "x + y * z # a comment"},
		{`x > 60`, `x > 1m`},
		{`absent(x{a="1",b="2"})`, `absent((x{b="2",a="1"}))`},
	} {
		if c := build(t, each("", pair[0], pair[1]), planner.Options{}); rootOf(c, 0) != rootOf(c, 1) {
			t.Errorf("%s and %s are in different groups", pair[0], pair[1])
		}
	}
}

func TestEveryChangeOfMeaningIsAnotherGroup(t *testing.T) {
	exprs := []string{
		`x`, `y`, `x{a="1"}`, `x{a!="1"}`, `x{a=~"1"}`, `x{a!~"1"}`, `x{a="2"}`, `x{b="1"}`, `x{a="1\",b=\"1"}`, `x{a="1",b="1"}`,
		`x offset 1m`, `x offset -1m`, `x @ 100`, `x @ 100.5`, `x @ start()`, `x @ end()`, `x smoothed`,
		`rate(x[5m])`, `rate(x[6m])`, `irate(x[5m])`, `rate(x[5m] offset 1m)`, `rate(x[5m] @ 100)`, `rate(x[5m] anchored)`, `rate(x[5m] smoothed)`,
		`rate(x[5m:])`, `rate(x[5m:1m])`, `rate(x[5m:1m] offset 1m)`, `rate(x[5m:1m] @ 100)`, `rate((x offset 1m)[5m:1m])`,
		`x > y`, `y > x`, `x >= y`, `x > bool y`, `x > on () y`, `x > on (a) y`, `x > ignoring (a) y`,
		`x > on (a) group_left y`, `x > on (a) group_right y`, `x > on (a) group_left (b) y`,
		`x + y`, `x + fill (0) y`, `x + fill (1) y`, `x + fill_left (0) y`, `x + fill_right (0) y`,
		`x - y - z`, `x - (y - z)`, `x ^ y ^ z`, `(x ^ y) ^ z`, `-x ^ 2`, `(-x) ^ 2`, `(-2) ^ x`, `-2 ^ x`,
		`x and y or z`, `x and (y or z)`,
		`sum(x)`, `max(x)`, `sum by (a) (x)`, `sum without (a) (x)`, `sum without () (x)`, `sum by ("a, b") (x)`, `sum by (a, b) (x)`,
		`topk(1, x)`, `topk(2, x)`, `quantile(0.9, x)`, `quantile(0.9000001, x)`, `count_values("a", x)`, `count_values("b", x)`,
		`absent(x{a="1",a=~"1"})`, `absent(x{a=~"1",a="1"})`, `absent(x{a="1"})`, `absent(x{a="1",a="1"})`,
	}
	c, first := build(t, each("", exprs...), planner.Options{}), map[string]string{}
	for i, expr := range exprs {
		if other, ok := first[rootOf(c, i)]; ok {
			t.Errorf("%s and %s are one group", other, expr)
		}
		first[rootOf(c, i)] = expr
	}
	solve(t, c, coplan.Options{Gap: 0.1})
}

func TestTheRangeOfAQueryIsPartOfItsMeaning(t *testing.T) {
	for expr, same := range map[string]bool{"x": true, "x @ start()": false, "x * range()": false, "rate(x[range()])": false} {
		c := build(t, fmt.Sprintf("queries: [{expr: %q, step: 1m, span: 1h}, {expr: %[1]q, step: 1m, span: 2h}]", expr), planner.Options{})
		if got := rootOf(c, 0) == rootOf(c, 1); got != same {
			t.Errorf("%s over two ranges: one group is %v, want %v", expr, got, same)
		}
	}
}

func TestNothingIsSharedAcrossAWrite(t *testing.T) {
	c := build(t, `
groups:
- name: g
  rules:
  - {alert: Before, expr: "sum_over_time(r[1h])"}
  - {record: r, expr: "sum by (a) (x)"}
  - {alert: After, expr: "sum_over_time(r[1h])"}
  - {alert: AfterToo, expr: "sum_over_time(r[1h])"}
`+"---\nformat: coplan-stats/1"+dense, planner.Options{})
	if rootOf(c, 0) == rootOf(c, 2) || rootOf(c, 2) != rootOf(c, 3) {
		t.Errorf("the groups are %s, %s and %s; only the last two should be one", rootOf(c, 0), rootOf(c, 2), rootOf(c, 3))
	}
	for _, g := range c.Memo.Groups {
		for _, candidate := range g.Candidates {
			op := c.Ops[candidate.ID]
			if op.Kind == planner.Ingest || op.Kind == planner.Combine && g.ID == rootOf(c, 0) {
				t.Errorf("%s would miss the sample that its own group writes", candidate.ID)
			}
			// The rule gives 5 series, once a minute, at 40 ns a sample.
			if op.Kind == planner.Scan && op.Selector.Metric() == "r" && candidate.Scan.CPUOpsPerS != 3.33333 {
				t.Errorf("%s decodes for %v ns per second of window", candidate.ID, candidate.Scan.CPUOpsPerS)
			}
		}
	}
}

func TestRuleGroupsShareOnlyIfAligned(t *testing.T) {
	const rules = `
groups:
- {name: a, rules: [{record: r, expr: "sum(rate(x[1h]))"}]}
- {name: a, rules: [{record: r, expr: "sum(rate(x[1h]))"}]}
- {name: late, query_offset: 1m, rules: [{record: r, expr: "sum(rate(x[1h]))"}]}
`
	for aligned, want := range map[bool]int{false: 1, true: 2} {
		c := buildFrom(t, parse(t, rules, workload.Options{AssumeAligned: aligned}), planner.Options{})
		most := 0
		for _, n := range solve(t, c, coplan.Options{}).Nodes {
			most = max(most, len(n.Queries))
		}
		if most != want {
			t.Errorf("aligned %v: a node serves %d queries, want %d", aligned, most, want)
		}
	}
}

func TestTheSameInputGivesTheSameMemo(t *testing.T) {
	text := each("max_error: 0.05, error_kind: any", randomExprs(3, 40)...)
	var first, second bytes.Buffer
	if err := errors.Join(build(t, text, planner.Options{}).Memo.Write(&first), build(t, text, planner.Options{}).Memo.Write(&second)); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Error("two builds differ")
	}
}

func TestBuildStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := planner.Build(ctx, parse(t, each("", "x"), workload.Options{}), fixedCosts(t), planner.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzEveryExpressionGetsAPlan(f *testing.F) {
	for _, expr := range append(randomExprs(1, 10),
		`1`, `"text"`, `time()`, `x[5m]`, `x[5m:]`, `vector(1)[5m:1s]`, `-(1)`, `{__name__=~"a|b"}`, `{"é.x", "ü"="ß"}`, `{__name__="inf"}`,
		`{__name__="x",__name__="y"}`, `rate(x[1m-2m])`, `x offset (1m/step())`, `rate(x[1ms])`, `rate(x[290y] offset 290y)`,
		`info(x)`, `info(rate(x[5m]), {a=~".+"})`, `info(x, {__name__="build_info"})`, `timestamp((x))`, `absent_over_time(x[1h])`,
		`quantile_over_time(scalar(y), x[5m])`, `quantile_over_time(NaN, x[5m])`, `quantile(scalar(y), vector(1))`, `topk(scalar(x), x)`,
		`topk(Inf, count_over_time(x[1h]))`, `topk(NaN, x)`, `limit_ratio(0.5, x)`, `sum by (__name__) (sum_over_time(x[5m]))`,
		`max_over_time(max_over_time(rate(x[5m] offset -1h)[1h:] offset 2h)[1d:1h] @ end())`, `histogram_quantile(0.9, sum(rate(x[5m])))`,
	) {
		f.Add(expr)
	}
	costs := fixedCosts(f)
	f.Fuzz(func(t *testing.T, text string) {
		expr, err := workload.ParseExpr(text)
		if err != nil {
			t.Skip(err)
		}
		w := parse(t, each("max_error: 0.1, error_kind: any", "x", "x"), workload.Options{})
		w.Queries[0].Expr, w.Queries[1].Expr = expr, expr
		c, err := planner.Build(t.Context(), w, costs, planner.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := c.AsWritten(); err != nil {
			t.Fatal(err)
		}
	})
}
