package tests_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/tests/testenv"
)

// Each memo has one plan, whose terms are worked out by hand. The objective of
// both models must come to the same.
func TestCostTerms(t *testing.T) {
	const scan = `"scan": {"source": "s", "cpu_ops_per_s": 1}`
	for name, c := range map[string]struct {
		groups  string
		queries []string
		want    cost.Terms
	}{
		"schedule groups: the fastest of each, summed": {
			`{"id": "g", "candidates": [{"id": "c", "keep": "evaluation", "usage": {"cpu_ops": 6, "scanned_bytes": 4, "requests": 9}}]}`,
			[]string{
				query("a", `"g"`, `, "schedule": {"every_ms": 1000, "step_ms": 10, "span_ms": 25}`),
				query("b", `"g"`, `, "schedule": {"every_ms": 1000, "phase_ms": 2000, "step_ms": 10, "span_ms": 10}`),
				query("c", `"g"`, `, "schedule": {"every_ms": 1000, "phase_ms": 1}`),
				query("d", `"g"`, `, "schedule": {"per_second": 0.5}`), query("e", `"g"`, `, "schedule": {"per_second": 0.5}`),
				query("f", `"g"`, `, "schedule": {"times": 3600}`), query("g", `"g"`, `, "schedule": {"times": 7200}`),
			},
			cost.Terms{Work: 10 * (3 + 1 + 0.5 + 0.5 + 2)},
		},
		"held memory: the quick reader's rate for the slow reader's latency": {
			`{"id": "m", "candidates": [{"id": "m", "keep": "evaluation", "usage": {"working_bytes": 10, "state_bytes": 90, "latency_ms": 100}}]},
			{"id": "slow", "candidates": [{"id": "slow", "inputs": [{"group": "m"}], "usage": {"latency_ms": 1900, "working_bytes": 7}}]}`,
			[]string{query("a", `"m"`, `, "schedule": {"every_ms": 100}`), query("b", `"slow"`, "")},
			cost.Terms{Held: (10+1)*100*2 + 7*2},
		},
		"raw retention: once, for the wider of two windows": {
			`{"id": "g", "candidates": [{"id": "c", ` + scan + `}]}`,
			[]string{query("a", `"g", "window": {"width_ms": 60000}`, ""), query("b", `"g", "window": {"width_ms": 5000, "offset_ms": 100000}`, "")},
			cost.Terms{Work: 60 + 5, RawRetention: 10 * 105},
		},
		"a shared scan covers the stretch between two offsets": {
			`{"id": "g", "candidates": [{"id": "c", "keep": "evaluation", ` + scan + `}]}`,
			[]string{query("a", `"g", "window": {"width_ms": 10000, "offset_ms": 20000}`, ""), query("b", `"g", "window": {"width_ms": 5000, "offset_ms": 100000}`, "")},
			cost.Terms{Work: 105 - 20, RawRetention: 10 * 105},
		},
		"a kept chain: the furthest reader and the longest span, each rounded up": {
			`{"id": "g", "candidates": [{"id": "c", "keep": "always", "panes": {"width_ms": 10000, "bytes_per_pane": 3}, "usage": {"state_bytes": 5, "disk_bytes": 6}}]}`,
			[]string{
				query("a", `"g", "window": {"width_ms": 61000}`, `, "schedule": {"every_ms": 1000, "step_ms": 5000, "span_ms": 5000}`),
				query("b", `"g", "window": {"width_ms": 10000}`, `, "schedule": {"every_ms": 1000, "step_ms": 5000, "span_ms": 25000}`),
			},
			cost.Terms{Kept: 11, Panes: 3 * (7 + 3)},
		},
		"ingestion: once a second, whatever the readers do": {
			`{"id": "g", "candidates": [{"id": "c", "timing": "ingestion", "keep": "always", "usage": {"cpu_ops": 4, "working_bytes": 8, "latency_ms": 99}}]}`,
			[]string{query("a", `"g"`, `, "max_latency_ms": 0, "schedule": {"every_ms": 1}`)},
			cost.Terms{Work: 4, Held: 8},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := parse(t, c.groups, c.queries...)
			eachFormulation(t, m, func(t *testing.T, s *coplan.Selection) {
				nodes := 0.0
				for _, n := range s.Nodes {
					nodes += n.Cost
				}
				model, err := coplan.Export(t.Context(), m, coplan.Options{Formulation: s.Search.Formulation})
				if err != nil {
					t.Fatal(err)
				}
				objective := solveExport(t, model, lp.Options{}).Objective / model.Problem().Scale
				total := c.want.Total()
				if diff := cmp.Diff(c.want, s.CostByTerm, approx) + cmp.Diff([]float64{total, total}, []float64{nodes, objective}, approx); diff != "" {
					t.Errorf("terms, then the nodes' sum and the objective (-want +got):\n%s", diff)
				}
			})
		})
	}
}

func solveExport(t testing.TB, model *coplan.Model, opts lp.Options) *lp.Result {
	t.Helper()
	res, err := lp.Solve(t.Context(), model.Problem().Model(), testenv.Solver(t, ""), opts)
	if err != nil || res.Status != lp.Optimal {
		t.Fatalf("result %+v, error %v", res, err)
	}
	return res
}
