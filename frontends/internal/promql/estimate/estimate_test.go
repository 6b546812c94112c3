package estimate_test

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/internal/human"
)

func shape(t *testing.T, text string) (estimate.Shape, []string) {
	t.Helper()
	w, err := workload.Parse("f", []byte(`
groups:
- name: g
  rules:
  - {record: r, expr: "sum by (a) (x)", labels: {kind: one}}
  - {record: r, expr: "sum by (b) (x)", labels: {kind: two}}
  - {record: loop, expr: "loop - 1"}
---
format: coplan-stats/1
data:
  x: {series: 600, sample_interval: 1s, type: counter, labels: {a: 3, b: 20, le: 10}}
  g: {series: 8, sample_interval: 1s}`), workload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	expr, err := workload.ParseExpr(text)
	if err != nil {
		t.Fatal(err)
	}
	e := estimate.New(w)
	return e.Shape(expr), e.Assumptions(human.Names)
}

func TestRowsAndSigns(t *testing.T) {
	for text, want := range map[string]struct {
		rows        float64
		nonNegative bool
	}{
		`x{a="1"}`: {200, true}, `x{b=~"1|2"}`: {60, true}, `x{a!="1"}`: {400, true},
		`sum by (a, b) (rate(x[5m]))`: {60, true}, `sum by (a, b) (x{a="1"})`: {20, true}, `sum without (b) (x)`: {30, true},
		`sum by (b) (sum by (a) (x))`: {1, true}, `topk by (a) (2, x)`: {6, true}, `histogram_quantile(0.9, x)`: {60, false},
		`g * on () group_right x`: {600, false}, `1 - x`: {600, false}, `g > bool 0`: {8, true}, `deriv(x[5m])`: {600, false},
		`absent(x)`: {1, true}, `r`: {23, true}, `r{kind="two"}`: {20, true}, `r{kind="three"}`: {1, true},
	} {
		got, guesses := shape(t, text)
		if math.Abs(got.Rows-want.rows) > 1e-9 || got.NonNegative != want.nonNegative || len(guesses) > 0 {
			t.Errorf("%s: got %v rows, non-negative %v, guessing %q; want %+v", text, got.Rows, got.NonNegative, guesses, want)
		}
	}
}

func TestGuessesAreListed(t *testing.T) {
	_, got := shape(t, `sum by (zone) (unknown{job="j"}) + loop`)
	want := []string{
		"1000 series of loop, unknown", "a sample every 15s of loop, unknown", "10 values of the label zone",
		"50% of series (if negated, 90%) pass a matcher on job",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestASubqueryWithNoStepRunsAtTheEvaluationInterval(t *testing.T) {
	w, err := workload.Parse("f", []byte("{queries: ['max_over_time(x[1h:])'], data: {x: {series: 1}}}"),
		workload.Options{EvaluationInterval: 10 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	if got := (estimate.Model{Sizes: estimate.New(w)}).Of(w.Queries[0].Expr).Samples; got != 360 {
		t.Errorf("it reads %v samples", got)
	}
}
