package landmark

import (
	"context"
	"slices"
)

// pseudocost sums, over the branchings on a vertex in one direction, the gain in bound and the change in its
// variable.
type pseudocost struct{ gain, moved float64 }

func (p pseudocost) rate(guess float64) float64 {
	return (p.gain + guessWeight*guess) / (p.moved + guessWeight)
}

// origin is the branching that made a node: whose pseudocost it adds to, and the parent's bound.
type origin struct {
	pseudocost   *pseudocost
	moved, bound float64
}

func (o origin) learn(bound float64) {
	if o.pseudocost != nil {
		o.pseudocost.gain += max(0, bound-o.bound)
		o.pseudocost.moved += max(leastMove, o.moved)
	}
}

// branch replaces the current node by one with a vertex, and one without.
func (t *Tree) branch(ctx context.Context) {
	n, lp := t.current, &t.lp
	t.current = nil
	v := t.choose()
	if v < 0 {
		t.settle(ctx, n)
		return
	}
	t.Nodes++
	x := make([]float32, len(lp.x))
	for _, live := range lp.live {
		x[live] = float32(lp.x[live])
	}
	add := func(side state, from origin) {
		child := &node{bound: n.bound, states: slices.Clone(n.states), rows: lp.rows, sums: lp.sums, x: x, origin: from}
		child.states[v] = side
		t.open = append(t.open, child)
	}
	add(excluded, origin{&t.down[v], lp.x[v], n.bound})
	add(required, origin{&t.up[v], 1 - lp.x[v], n.bound})
}

// choose is pseudocost branching with the product rule; it returns -1 if no vertex is free. A vertex's initial
// estimate is its cost, plus the duals of the rows that it heads.
func (t *Tree) choose() int32 {
	// These keep scores positive at an integral point, and favour the vertices at 1: that plan is illegal, or dearer
	// than the LP says.
	const leastUp, leastDown = 1e-3, 1e-6
	lp := &t.lp
	guess := slices.Clone(lp.Cost)
	for _, r := range lp.rows {
		if r.sign == atLeast {
			guess[r.head] += r.dual
		}
	}
	best, most := int32(-1), -1.0
	for _, v := range lp.live {
		up := t.up[v].rate(guess[v]) * (1 - lp.x[v] + leastUp)
		down := t.down[v].rate(guess[v]) * (lp.x[v] + leastDown)
		if lp.state[v] == free && up*down > most {
			best, most = v, up*down
		}
	}
	return best
}

// settle ends a node with no free vertex. It has one plan, unless a port can read either of two required runs.
func (t *Tree) settle(ctx context.Context, n *node) {
	lp := &t.lp
	t.try(ctx, lp.round())
	if slices.ContainsFunc(lp.live, func(v int32) bool { return lp.Vertices[v].Port && len(lp.below[v]) > 1 }) {
		t.floor = min(t.floor, n.bound)
	}
}
