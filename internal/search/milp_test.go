package search

import (
	"math"
	"testing"
)

func TestASolverKeepsItsModelWhileItClosesTheGap(t *testing.T) {
	for name, c := range map[string]struct {
		gaps []float64
		last int
	}{
		"no gain":      {[]float64{8, 8, 1}, 1},
		"no plan":      {[]float64{math.Inf(1), math.Inf(1), 1}, 1},
		"a first plan": {[]float64{math.Inf(1), 8, 8}, 2},
		"slowing down": {[]float64{8, 6, 5, 4.9, 1}, 3},
	} {
		period := -1
		next := func() float64 {
			period++
			return c.gaps[period]
		}
		if !stalls(t.Context(), 0, next) || period != c.last {
			t.Errorf("%s: it lost the model after %d periods, want %d", name, period, c.last)
		}
	}
}
