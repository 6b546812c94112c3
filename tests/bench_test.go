package tests_test

import (
	"math"
	"slices"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/tests/memogen"
)

// BenchmarkProof compares the formulations on 9-query dashboards. make bench has
// the whole table.
func BenchmarkProof(b *testing.B) {
	const seeds = 5
	speedup, root, building := 0.0, 1.0, 0.0
	for b.Loop() {
		speedup, building = 0, 0
		for seed := range uint64(seeds) {
			m := memogen.Dashboard(9, 1+seed)
			flow, plain := mustSelect(b, m, coplan.Options{}), mustSelect(b, m, coplan.Options{Formulation: coplan.Plain})
			if flow.Status != coplan.Optimal || math.Abs(flow.Cost/plain.Cost-1) > 2e-6 {
				b.Fatalf("flow is %s at %g, and plain %s at %g", flow.Status, flow.Cost, plain.Status, plain.Cost)
			}
			model, err := coplan.Export(b.Context(), m, coplan.Options{})
			if err != nil {
				b.Fatal(err)
			}
			root = min(root, solveExport(b, model, lp.Options{Relax: true}).Objective/model.Problem().Scale/flow.Cost)
			speedup += math.Log(plain.Search.TotalMS/flow.Search.TotalMS) / seeds
			building += flow.Search.BuildMS / (flow.Search.BuildMS + flow.Search.SolveMS) / seeds
		}
	}
	b.ReportMetric(math.Exp(speedup), "plain/flow")
	b.ReportMetric(root, "least-root-LP/optimum")
	b.ReportMetric(building, "building/search")
}

// BenchmarkReplan compares the time to a gap of 0.1% from an earlier plan with that from
// nothing, after one query of 1,000 has become twice as frequent. The ratio depends on the
// size of that query's region, so every 100th takes its turn.
func BenchmarkReplan(b *testing.B) {
	m, fresh := memogen.Dashboard(1000, 1), coplan.Options{Gap: 1e-3}
	again := fresh
	again.From = mustSelect(b, m, fresh)
	var ratios []float64
	for b.Loop() {
		for q := 0; q < len(m.Queries); q += 100 {
			changed := *m
			changed.Queries = slices.Clone(m.Queries)
			changed.Queries[q].Schedule.EveryMS /= 2
			ratios = append(ratios, mustSelect(b, &changed, again).Search.TotalMS/mustSelect(b, &changed, fresh).Search.TotalMS)
		}
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "median-again/fresh")
	b.ReportMetric(ratios[len(ratios)-1], "worst-again/fresh")
}
