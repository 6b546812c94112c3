package formulation

// cliqueEffort bounds the pairs that are looked at, for each edge of a graph. Past that, edges stay as they are.
const cliqueEffort = 100

// conflicts is a graph that is being covered with cliques.
type conflicts struct {
	neighbours map[int32][]int32
	// covered has each edge, both ways round.
	covered map[[2]int32]bool
	effort  int
}

// coverWithCliques grows each edge into a maximal clique, unless an earlier one has it. A loop stays as it is.
func coverWithCliques(edges [][2]int32) (cliques [][]int32) {
	g := conflicts{neighbours: map[int32][]int32{}, covered: map[[2]int32]bool{}}
	for _, e := range edges {
		g.neighbours[e[0]] = append(g.neighbours[e[0]], e[1])
		g.neighbours[e[1]] = append(g.neighbours[e[1]], e[0])
		g.setCovered(e[:], false)
	}
	for _, e := range edges {
		if g.covered[e] {
			continue
		}
		clique := []int32{e[0], e[1]}
		if e[0] != e[1] && g.effort < cliqueEffort*len(edges) {
			clique = g.grow(clique)
		}
		g.setCovered(clique, true)
		cliques = append(cliques, clique)
	}
	return cliques
}

func (g *conflicts) grow(clique []int32) []int32 {
	for _, v := range g.neighbours[clique[0]] {
		if g.joins(v, clique) {
			clique = append(clique, v)
		}
	}
	return clique
}

// joins reports whether v is not in a clique, and adjacent to all of it.
func (g *conflicts) joins(v int32, clique []int32) bool {
	for _, member := range clique {
		g.effort++
		if _, adjacent := g.covered[[2]int32{member, v}]; !adjacent || member == v {
			return false
		}
	}
	return true
}

func (g *conflicts) setCovered(clique []int32, covered bool) {
	for i, a := range clique {
		for _, b := range clique[:i] {
			g.covered[[2]int32{a, b}] = covered
			g.covered[[2]int32{b, a}] = covered
		}
	}
}
