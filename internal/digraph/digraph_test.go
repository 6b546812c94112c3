package digraph_test

import (
	"math"
	"slices"
	"testing"

	"github.com/coplan/coplan/internal/digraph"
)

func TestComponents(t *testing.T) {
	g := digraph.Of([][]int32{{1}, {2}, {1, 3}, {}})
	if component, sizes := g.Components(); !slices.Equal(component, []int32{2, 1, 1, 0}) || !slices.Equal(sizes, []int32{1, 2, 1}) {
		t.Errorf("got %v of sizes %v", component, sizes)
	}
}

func TestNoTreeGoesRoundACycle(t *testing.T) {
	// OR vertex 0 has a free way through itself, and a leaf for 5. OR vertex 1 has only a way through itself.
	g := digraph.Of([][]int32{{2, 3}, {4}, {0}, {}, {0, 1}})
	value := make([]float64, 5)
	digraph.NewAndOr(g, func(v int32) bool { return v < 2 }).Settle(func(_, edge int32) float64 { return []float64{0, 5, 0}[edge] }, value)
	if want := []float64{5, math.Inf(1), 5, 0, math.Inf(1)}; !slices.Equal(value, want) {
		t.Errorf("got %v, want %v", value, want)
	}
}
