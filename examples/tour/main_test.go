package main

import (
	"math"
	"slices"
	"testing"

	"github.com/coplan/coplan/lp/builtin"
)

// shortestPath tries every order of the cities left, and ends at home.
func shortestPath(at, home city, left []city) float64 {
	if len(left) == 0 {
		return math.Hypot(at.x-home.x, at.y-home.y)
	}
	best := math.Inf(1)
	for k, to := range left {
		rest := shortestPath(to, home, slices.Concat(left[:k], left[k+1:]))
		best = min(best, math.Hypot(at.x-to.x, at.y-to.y)+rest)
	}
	return best
}

func TestTourIsTheShortestOfAll(t *testing.T) {
	tour, length, err := shortestTour(t.Context(), cities, builtin.New())
	want := shortestPath(cities[0], cities[0], cities[1:])
	if err != nil || len(tour) != len(cities) || math.Abs(length-want) > 1e-6 {
		t.Errorf("got %v of length %v, %v; want %v", tour, length, err, want)
	}
}
