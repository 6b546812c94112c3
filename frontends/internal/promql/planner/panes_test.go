package planner_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

func TestPaneWidthsAreTheClosureOfTheGrids(t *testing.T) {
	for queries, want := range map[string]string{
		`{expr: "rate(x[15m])", interval: 10s}, {expr: "increase(x[1h])", interval: 1m}`: "10s 1m",
		`{expr: "rate(x[5m])", interval: 20s}, {expr: "rate(x[1h])", interval: 30s}`:     "10s 20s 30s",
		`{expr: "rate(x[90s])", interval: 1m}`:                                           "30s",
		`{expr: "rate(x[5m] offset 15s)", interval: 1m}`:                                 "15s",
		`{expr: "rate(x[5m])", interval: 1m, phase: 20s}`:                                "20s",
		`{expr: "rate(x[5m])", interval: 1m, step: 45s, span: 90s}`:                      "15s",
	} {
		if got := offered(build(t, "queries: ["+queries+"]", planner.Options{}), planner.Panes, paneWidth); got != want {
			t.Errorf("%s: the widths are %s, want %s", queries, got, want)
		}
	}
}

func randomWindows(seed uint64) string {
	r, text := rand.New(rand.NewPCG(seed, 1)), "queries:\n"
	for range 4 {
		function := []string{"sum_over_time(", "quantile_over_time(0.9, "}[seed%2]
		text += fmt.Sprintf("  - {expr: '%sx[%ds] offset %ds)', interval: %ds, max_error: %v}\n", function,
			[]int{120, 180, 300, 600}[r.IntN(4)], []int{0, 0, 30}[r.IntN(3)], []int{12, 20, 30, 60}[r.IntN(4)], []float64{0.01, 0.05}[r.IntN(2)])
	}
	return text + dense
}

func TestAllDivisorsFindNothingCheaper(t *testing.T) {
	for seed := range uint64(6) {
		closure, all := build(t, randomWindows(seed), planner.Options{}), build(t, randomWindows(seed), planner.Options{AllDivisors: true})
		if len(all.Ops) <= len(closure.Ops) {
			t.Fatalf("seed %d: all divisors give %d candidates, the closure %d", seed, len(all.Ops), len(closure.Ops))
		}
		want, got := solve(t, all, coplan.Options{}), solve(t, closure, coplan.Options{})
		if math.Abs(got.Cost-want.Cost) > 2e-6*want.Cost || len(nodes(closure, got, planner.Panes)) == 0 {
			t.Errorf("seed %d: the closure costs %v with %d chains, all divisors %v", seed, got.Cost, len(nodes(closure, got, planner.Panes)), want.Cost)
		}
	}
}

func TestEveryMergedWindowFallsOnPaneEdges(t *testing.T) {
	for seed := range uint64(10) {
		w := parse(t, randomWindows(seed), workload.Options{})
		w.Queries[0].Schedule.Clock, w.Queries[1].Schedule.Phase = "own", 4e9
		c := buildFrom(t, w, planner.Options{})
		s := solve(t, c, coplan.Options{})
		merges := append(nodes(c, s, planner.Merge), nodes(c, s, planner.Combine)...)
		for _, n := range merges {
			chain, window := c.Ops[s.Nodes[n.Inputs[0]].Candidate], c.Ops[n.Candidate].Window
			for _, q := range c.Memo.Queries {
				edges := []int64{q.Schedule.EveryMS, q.Schedule.PhaseMS - chain.PanePhaseMS, window.OffsetMS, window.WidthMS}
				for _, edge := range edges {
					if strings.Contains(strings.Join(n.Queries, " "), q.ID) && edge%chain.PaneMS != 0 {
						t.Errorf("seed %d: %s reads panes of %d ms at %v", seed, q.ID, chain.PaneMS, edges)
					}
				}
			}
		}
		if len(merges) == 0 {
			t.Errorf("seed %d: no panes are merged", seed)
		}
	}
}

func TestWhatTheDeploymentCanDo(t *testing.T) {
	text := each("", "sum_over_time(x[1h])", "deriv(x[5m]) > x")
	for _, test := range []struct {
		opts                           planner.Options
		scans, ingests, chains, buffer bool
	}{
		{planner.Options{NoKeptState: true}, true, true, true, false},
		{planner.Options{NoIngestion: true}, true, false, true, false},
		{planner.Options{NoIngestion: true, NoKeptState: true}, true, false, false, false},
		{planner.Options{NoRawData: true}, false, true, true, true},
	} {
		c := build(t, text, test.opts)
		s := solve(t, c, coplan.Options{})
		for kind, want := range map[planner.Kind]bool{planner.Scan: test.scans, planner.Ingest: test.ingests, planner.Panes: test.chains, planner.Buffer: test.buffer} {
			if got := len(nodes(c, s, kind)) > 0; got != want {
				t.Errorf("%+v: the plan has a %s: %v, want %v", test.opts, kind, got, want)
			}
		}
	}
	_, err := planner.Build(t.Context(), parse(t, text, workload.Options{}), fixedCosts(t), planner.Options{NoRawData: true, NoIngestion: true})
	if !errors.Is(err, planner.ErrNoData) {
		t.Errorf("with nothing to read, got %v", err)
	}
}

func TestNoStateForAdHocQueriesOrNativeHistograms(t *testing.T) {
	adHoc := parse(t, each("", "rate(x[1h])"), workload.Options{})
	adHoc.Queries[0].AdHoc = true
	native := parse(t, "queries: ['rate(h[1h])']\ndata: {h: {type: native_histogram}}", workload.Options{})
	for _, w := range []*workload.Workload{adHoc, native} {
		if got := offered(buildFrom(t, w, planner.Options{}), planner.Panes, family); got != "" {
			t.Errorf("%s is offered panes of %s", w.Queries[0].Text, got)
		}
	}
}

func TestCountersAreNeverMergedAcrossSeries(t *testing.T) {
	c := build(t, each("", "sum by (a) (rate(x[1h]))", "max by (a) (sum_over_time(x[1h]))", "min by (a) (min_over_time(x[1h]))"), planner.Options{})
	got := offered(c, planner.Panes, func(op *planner.Op) string { return fmt.Sprintf("%s:%v", op.State.Family, op.State.Grouping != nil) })
	if want := "counter:false min:false min:true sum:false"; got != want {
		t.Errorf("the chains, and whether they are grouped, are %s, want %s", got, want)
	}
}
