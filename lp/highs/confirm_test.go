package highs_test

import (
	"math"
	"testing"

	"github.com/coplan/coplan/internal/testenv"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/highs"
	"github.com/coplan/coplan/lp/lptest"
)

func TestFalseClaimsAreRefuted(t *testing.T) {
	testenv.Solver(t, "highs")
	for name, tc := range map[string]struct {
		opts lp.Options
		runs int
		want float64
	}{
		"confirmed":            {lp.Options{}, 3, 10},
		"from a start":         {lp.Options{Start: lp.Point{1, 1, 0}}, 3, 10},
		"one run, as is asked": {lp.Options{Params: map[string]string{"presolve": "on"}}, 1, 9},
	} {
		solver := highs.New()
		runs, err := solver.ForbidInFirstRun(2)
		if err != nil {
			t.Fatal(err)
		}
		res, err := lp.Solve(t.Context(), knapsack(), solver, tc.opts)
		if err != nil || res.Status != lp.Optimal || res.Objective != tc.want || *runs != tc.runs {
			t.Errorf("%s: got %+v, %v in %d runs; want %v in %d", name, res, err, *runs, tc.want, tc.runs)
		}
	}
}

// HiGHS 1.15.1 proves 27.997 with presolve, and without it leaks to 23.7.
func TestRunThatLeaksConfirmsNothing(t *testing.T) {
	m, _ := lptest.Planted(15496)
	res, err := lp.Solve(t.Context(), m, testenv.Solver(t, "highs"), lp.Options{})
	if want := 1856.0 / 75; err != nil || math.Abs(res.Objective-want) > 1e-5 || res.Bound > want+1e-5 {
		t.Errorf("got %+v, %v; want %v", res, err, want)
	}
}
