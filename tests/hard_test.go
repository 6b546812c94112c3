package tests_test

import (
	"math"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
)

// These have shapes that the random memos are too small to have.
func TestHardShapes(t *testing.T) {
	for file, optimum := range map[string]float64{"port-shares-a-run-below-deep-forks.json": 167, "one-very-slow-scan.json": 5.0065123e-11} {
		t.Run(file, func(t *testing.T) {
			m, err := memo.ReadFile("../testdata/hard/" + file)
			if err != nil {
				t.Fatal(err)
			}
			eachFormulation(t, m, func(t *testing.T, s *coplan.Selection) {
				if math.Abs(s.Cost/optimum-1) > 2e-6 {
					t.Errorf("cost %g, want %g", s.Cost, optimum)
				}
			})
		})
	}
}

func TestRoutingSpendsTheErrorBudgetWhereItMust(t *testing.T) {
	const sketch = `"error": {"kind": "rank", "bound": 0.04}`
	m := parse(t, `{"id": "a", "candidates": [{"id": "only", `+sketch+`}]},
		{"id": "b", "candidates": [{"id": "cheap", `+sketch+`}, {"id": "exact", "usage": {"cpu_ops": 9}}]},
		{"id": "g", "candidates": [{"id": "both", "inputs": [{"group": "a"}, {"group": "b"}]}]}`, query("q", `"g"`, `, "accuracy": {"max_error": 0.05}`))
	if s := mustSelect(t, m, coplan.Options{Strategy: coplan.Alone}); s.Cost != 9 || s.Search.Solves != 0 {
		t.Errorf("cost %g after %d solves, want 9 after none", s.Cost, s.Search.Solves)
	}
}
