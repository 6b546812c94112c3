package verify_test

import (
	"fmt"
	"iter"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/executor"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/verify"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// seeds yields a few seeds, or as many as COPLAN_SEEDS says.
func seeds(usual uint64) iter.Seq[uint64] {
	if n, err := strconv.ParseUint(os.Getenv("COPLAN_SEEDS"), 10, 64); err == nil {
		usual = n
	}
	return func(yield func(uint64) bool) {
		for seed := uint64(0); seed < usual && yield(seed); {
			seed++
		}
	}
}

func selectPlan(t *testing.T, w *workload.Workload, costs workload.Costs, opts planner.Options, require func(*planner.Catalog) string) verify.Plan {
	t.Helper()
	catalog, err := planner.Build(t.Context(), w, costs, opts)
	if err != nil {
		t.Fatal(err)
	}
	options := coplan.Options{Gap: 0.05, Realizer: executor.Realizer(catalog)}
	if require != nil {
		options.RequireAll = []string{require(catalog)}
	}
	selection, err := coplan.Select(t.Context(), catalog.Memo, options)
	if err != nil {
		t.Fatal(err)
	}
	return verify.Plan{Workload: w, Catalog: catalog, Selection: selection}
}

func verifyPlan(t *testing.T, p verify.Plan, opts verify.Options) *verify.Report {
	t.Helper()
	report, err := verify.Runtime(t.Context(), p, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func verifyRuntime(t *testing.T, w *workload.Workload, costs workload.Costs, deployment planner.Options, opts verify.Options) *verify.Report {
	t.Helper()
	return verifyPlan(t, selectPlan(t, w, costs, deployment, nil), opts)
}

func TestTheRunningExampleRuns(t *testing.T) {
	costs, err := workload.ReadCosts("../../../../examples/promql/costs.yaml")
	if err != nil {
		t.Fatal(err)
	}
	report := verifyRuntime(t, load(t, "../../../../examples/promql/workload.yaml"), costs, planner.Options{}, verify.Options{Evaluations: 6, Shards: 1})
	requireRight(t, report, "")
	if report.Count(verify.Same) != 2 || report.Count(verify.WithinBound) != 2 || report.Samples.Measured() < 0.9 {
		t.Errorf("%+v", report)
	}
}

func TestPublishedWorkloadsRun(t *testing.T) {
	for i, path := range corpus(t, "asap/seed-862-workload-*.json") {
		opts := verify.Options{Evaluations: 2, Shards: 2, ScrapeInterval: time.Second}
		report := verifyRuntime(t, load(t, path), workload.DefaultCosts(), planner.Options{NoRawData: i%2 == 1}, opts)
		if requireRight(t, report, path); report.Count(verify.NotExercised) > 0 {
			t.Errorf("%s: %+v", path, report.Checks)
		}
	}
}

const facts = "data:\n  a_total: {series: 1000, sample_interval: 1s, type: counter}\n  b: {series: 1000, sample_interval: 1s, non_negative: true}\n"

// Each sketch is forced in turn; then the runtime is given another question than the query's.
func TestSketchesKeepTheirBoundsAndAMissIsCaught(t *testing.T) {
	for _, c := range []struct {
		expr   string
		family planner.Family
		param  float64
	}{
		{"quantile_over_time(0.9, b[10m])", planner.KLL, 0.7},
		{"avg(quantile_over_time(0.9, b[10m]))", planner.DDSketch, 0.7},
		{"quantile by (job) (0.9, rate(a_total[1m]))", planner.KLL, 0.3},
		{"topk by (job) (2, sum_over_time(b[10m]))", planner.CountMin, 1},
		{"topk(2, sum by (instance) (count_over_time(b[10m])))", planner.CountMin, 3},
	} {
		w := parse(t, "w.yaml", fmt.Sprintf("queries:\n- {expr: %q, interval: 1m, max_error: 0.05, error_kind: any}\n%s", c.expr, facts))
		var estimate *planner.Op
		p := selectPlan(t, w, workload.DefaultCosts(), planner.Options{}, func(catalog *planner.Catalog) string {
			for _, g := range catalog.Memo.Groups {
				for _, candidate := range g.Candidates {
					if estimate = catalog.Ops[candidate.ID]; estimate.Kind == planner.Estimate && estimate.State.Family == c.family {
						return candidate.ID
					}
				}
			}
			t.Fatalf("%s: no %s is offered", c.expr, c.family)
			return ""
		})
		opts := verify.Options{Evaluations: 4, Shards: 2}
		if report := verifyPlan(t, p, opts); report.Count(verify.WithinBound) != 1 {
			t.Errorf("%s: %+v", c.expr, report.Checks)
		}
		estimate.Param = c.param
		if report := verifyPlan(t, p, opts); report.Count(verify.Wrong) != 1 {
			t.Errorf("%s, answered with %v: %+v", c.expr, c.param, report.Checks)
		}
	}
}

func TestRandomWorkloadsRun(t *testing.T) {
	kinds := map[planner.Kind]bool{}
	for seed := range seeds(12) {
		g := newExprs(seed)
		deployment := []planner.Options{{}, {NoIngestion: true}, {NoIngestion: true, NoKeptState: true}, {NoRawData: true}}[seed%4]
		var text strings.Builder
		for range 7 {
			expr := g.vector(g.IntN(3))
			if deployment.NoRawData {
				expr = strings.ReplaceAll(expr, " @ end()", "")
			}
			fmt.Fprintf(&text, "- {expr: %q, interval: %s%s}\n", expr, g.pick("30s", "30s", "1m"), g.pick("", "", ", max_error: 0.05, error_kind: any"))
		}
		// These two can always be rolled up; scrambled costs make unusual plans the cheapest.
		inner, costs := g.pick("rate(a_total", "max_over_time(b", "count_over_time(b"), workload.DefaultCosts()
		fmt.Fprintf(&text, "- {expr: '%s by (job) (%s{code=\"5\"}[2m]))'}\n- {expr: '%[1]s by (job, code) (%[2]s[2m]))'}\n", g.pick("sum", "count", "min"), inner)
		for _, cost := range []*float64{&costs.Operations.KeepRow, &costs.Operations.OutputRow, &costs.Operations.AggregateRow, &costs.Operations.SortSample} {
			*cost *= math.Pow(10, 4*g.Float64()-2)
		}
		p := selectPlan(t, parse(t, "w.yaml", "queries:\n"+text.String()+facts), costs, deployment, nil)
		requireRight(t, verifyPlan(t, p, verify.Options{Evaluations: 8, Shards: 2, ScrapeInterval: 5 * time.Second}), fmt.Sprintf("seed %d\n%s", seed, text.String()))
		for _, n := range p.Selection.Nodes {
			kinds[p.Catalog.Ops[n.Candidate].Kind] = true
		}
	}
	for _, kind := range []planner.Kind{planner.Scan, planner.Ingest, planner.Buffer, planner.Filter, planner.RollUp, planner.Panes, planner.Combine} {
		if !kinds[kind] {
			t.Errorf("no plan had a %s", kind)
		}
	}
}

func TestRangeQueriesRun(t *testing.T) {
	report := verifyRuntime(t, load(t, "testdata/dashboard.json"), workload.DefaultCosts(), planner.Options{}, verify.Options{Evaluations: 2, Shards: 1})
	if report.Count(verify.Same) != len(report.Checks) {
		t.Errorf("%+v", report.Checks)
	}
}
