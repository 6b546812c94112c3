package formulation

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestCliquesHoldEveryEdgeAndNoOtherPair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	longest := 0
	for range 200 {
		edges := make([][2]int32, random.IntN(40))
		want := map[[2]int32]bool{}
		for i := range edges {
			a, b := random.Int32N(8), random.Int32N(8)
			edges[i] = [2]int32{a, b}
			want[[2]int32{min(a, b), max(a, b)}] = true
		}
		got := map[[2]int32]bool{}
		for _, clique := range coverWithCliques(edges) {
			longest = max(longest, len(clique))
			for i, a := range clique {
				for _, b := range clique[:i] {
					got[[2]int32{min(a, b), max(a, b)}] = true
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("the cliques of %v have the pairs %v", edges, got)
		}
	}
	if longest < 4 {
		t.Errorf("no clique has over %d members", longest)
	}
}

func TestTenantsThatAllExcludeEachOtherAreOneClique(t *testing.T) {
	const tenants = 300
	var edges [][2]int32
	for a := range int32(tenants) {
		for b := range a {
			edges = append(edges, [2]int32{a, b})
		}
	}
	if cliques := coverWithCliques(edges); len(cliques) != 1 || len(cliques[0]) != tenants {
		t.Errorf("%d cliques, the first of %d", len(cliques), len(cliques[0]))
	}
}
