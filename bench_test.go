package coplan_test

import (
	"math"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/internal/memogen"
	"github.com/coplan/coplan/lp"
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
