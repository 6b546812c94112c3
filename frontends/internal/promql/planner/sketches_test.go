package planner_test

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
)

func TestErrorsPassOnlyWhereTheyStayBounded(t *testing.T) {
	expand := strings.NewReplacer("P90", "quantile_over_time(0.9, x[1h])", "P50", "quantile_over_time(0.5, x[1h])", "SIGNED", "quantile_over_time(0.9, signed[1h])")
	for expr, want := range map[string]string{
		`P90`: "ddsketch kll", `quantile by (a) (0.9, x)`: "ddsketch kll", `sort(P90)`: "ddsketch kll", `P90 or P50`: "ddsketch kll",
		`P90 and y`: "ddsketch kll", `count(P90)`: "ddsketch kll", `label_join(P90, "d", "", "a")`: "ddsketch kll",
		`P90 / P50`: "ddsketch", `P90 * 1000`: "ddsketch", `P90 + P50`: "ddsketch", `-P90`: "ddsketch",
		`avg(P90)`: "ddsketch", `sum(P90)`: "ddsketch", `max(SIGNED)`: "ddsketch",
		`sum(SIGNED)`: "", `SIGNED + 1`: "", `P90 + fill (-1) y`: "", `P90 - P50`: "", `P90 > 1`: "", `P90 ^ 2`: "", `topk(3, P90)`: "", `ceil(P90)`: "",
		`P90 * P90`: "", `P90 * quantile_over_time(0.9, x{a="1"}[1h])`: "", `P90 > 1 or P90`: "", `max_over_time(P90[1h:])`: "",
		`topk(3, sum_over_time(x[1h]))`: "count-min", `topk(3, sum by (a) (count_over_time(signed[1h])))`: "count-min",
		`topk(3, sum_over_time(signed[1h]))`: "", `sum(topk(3, sum_over_time(x[1h])))`: "", `topk(3, rate(x[1h]))`: "",
	} {
		c := build(t, each("max_error: 0.05, error_kind: any", expand.Replace(expr)), planner.Options{})
		if got := offered(c, planner.Estimate, family); got != want {
			t.Errorf("%s: the sketches are %q, want %q", expr, got, want)
		}
	}
}

func TestQueriesGetOnlyTheErrorTheyAskFor(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                  "",
		"max_error: 0.05":                   "ddsketch",
		"max_error: 0.05, error_kind: rank": "kll",
		"max_error: 0.05, error_kind: any, failure_probability: 0": "ddsketch",
		"max_error: 1e-9, error_kind: any":                         "",
	} {
		if got := offered(build(t, each(settings, "quantile_over_time(0.9, x[1h])"), planner.Options{}), planner.Estimate, family); got != want {
			t.Errorf("%s: the sketches are %q, want %q", settings, got, want)
		}
	}
}

// Other queries bring KLL into the memo for both quantiles, and it is forced on them.
func TestARatioNeverTakesKLL(t *testing.T) {
	const p90, p50 = "quantile_over_time(0.9, x[1h])", "quantile_over_time(0.5, x[1h])"
	c := build(t, each("max_error: 0.05, error_kind: any", p90+" / "+p50, p90, p50), planner.Options{})
	tried := 0
	for id, op := range c.Ops {
		if op.Kind != planner.Estimate || op.State.Family != planner.KLL {
			continue
		}
		s, err := coplan.Select(t.Context(), c.Memo, coplan.Options{RequireAll: []string{id}})
		if errors.Is(err, coplan.ErrInfeasible) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		if tried++; s.Queries[0].Accuracy != nil && s.Queries[0].Accuracy.Kind != "relative" {
			t.Errorf("with %s, the ratio has a %s error", id, s.Queries[0].Accuracy.Kind)
		}
	}
	if tried == 0 {
		t.Error("no KLL could be forced")
	}
}

func TestAWholeResultNeedsALargerSketchThanOneValue(t *testing.T) {
	c := build(t, `queries:
  - {expr: "quantile_over_time(0.9, x[1h])", max_error: 0.05, error_kind: rank}
  - {expr: "quantile_over_time(0.9, x[1h])", max_error: 0.05, error_kind: rank, error_scope: per_value, interval: 7m}`+dense, planner.Options{})
	// 2.296 / k^0.9723 is 0.05 at k = 51.2; 1,000 values widen it by z(1e-5) / z(0.01) = 1.715.
	if got := offered(c, planner.Estimate, func(op *planner.Op) string { return op.State.String() }); got != "KLL (k=52) KLL (k=90)" {
		t.Fatalf("the sizes are %s", got)
	}
	ids := slices.Sorted(maps.Keys(c.Ops))
	small := ids[slices.IndexFunc(ids, func(id string) bool { return c.Ops[id].Kind == planner.Estimate && c.Ops[id].State.K == 52 })]
	for _, n := range nodes(c, solve(t, c, coplan.Options{RequireAll: []string{small}}), planner.Estimate) {
		if n.Queries[0] == "q1" && c.Ops[n.Candidate].State.K < 90 {
			t.Errorf("the whole result is estimated by %s", n.Candidate)
		}
	}
}

func TestThreeEstimatesSplitOneBudget(t *testing.T) {
	c := build(t, each("max_error: 0.05", "quantile_over_time(0.9, x[1h]) * quantile_over_time(0.9, y[1h]) / quantile_over_time(0.9, z[1h])"), planner.Options{})
	s := solve(t, c, coplan.Options{})
	worst := 1.0
	for _, n := range nodes(c, s, planner.Estimate) {
		worst /= 1 - c.Ops[n.Candidate].State.Alpha
	}
	if n := len(nodes(c, s, planner.Estimate)); n != 3 || worst > 1.05 || worst < 1.049 {
		t.Errorf("%d estimates may be off by a factor of %v together; want 3, just within 1.05", n, worst)
	}
}

func TestEnumerationConfirmsTheChoice(t *testing.T) {
	const settings = "max_error: 0.05, error_kind: any"
	for _, text := range []string{
		each(settings, "quantile_over_time(0.9, x[5m]) or quantile_over_time(0.5, x[5m])"),
		each(settings, "quantile_over_time(0.9, x[15m])", "quantile_over_time(0.9, x[1h])"),
	} {
		c := build(t, text, planner.Options{})
		got, want := solve(t, c, coplan.Options{}), solve(t, c, coplan.Options{Strategy: coplan.Exhaustive})
		if chains := len(nodes(c, got, planner.Panes)); math.Abs(got.Cost-want.Cost) > 1e-6*want.Cost || chains != 1 {
			t.Errorf("the plan costs %v with %d chains; enumeration finds %v, and one chain serves both", got.Cost, chains, want.Cost)
		}
	}
}

func TestManyTargetsGetFewSizesAndAllAreServed(t *testing.T) {
	text := "queries:\n"
	for _, target := range strings.Fields("0.01 0.011 0.012 0.02 0.021 0.03 0.05 0.051 0.1") {
		text += "  - {expr: 'quantile_over_time(0.9, x[1h])', max_error: " + target + "}\n"
	}
	c := build(t, text+dense, planner.Options{})
	if sizes := strings.Count(offered(c, planner.Estimate, func(op *planner.Op) string { return op.State.String() }), "DDSketch"); sizes != 6 {
		t.Errorf("%d sizes are offered, want 6", sizes)
	}
	for _, q := range solve(t, c, coplan.Options{Gap: 1e-3}).Queries {
		if q.Accuracy == nil {
			t.Errorf("%s has no sketch", q.ID)
		}
	}
}
