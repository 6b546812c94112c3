// Package landmark bounds the cost of an AND-OR graph's plans, by branch and cut.
//
// A landmark is a set of vertices of which every plan has one. An LP with enough of them
// as rows is far tighter than the flow model where sub-plans overlap, and far smaller.
package landmark

import (
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/search/internal/andor"
)

// node is a subproblem: the vertices that are fixed, and a warm start for its LP.
type node struct {
	bound  float64
	states []state
	rows   []row
	sums   []sum
	x      []float32
	origin origin
	// pace is a running mean of what its rounds gain.
	pace float64
}

func (n *node) bytes() int { return 5*len(n.states) + 64*len(n.rows) }

// Tree is the search. It is not safe for concurrent use.
type Tree struct {
	// MostBytes is the memory of open nodes past which the search goes depth first.
	MostBytes int
	// Nodes counts those that have been branched on.
	Nodes int

	lp relaxation
	// current is the node in the LP, or nil, and open has the others, oldest first.
	current *node
	open    []*node
	// up and down are by vertex.
	up, down []pseudocost
	unit     unit
	// support marks the vertices that the LP has used since Support was last called.
	support []bool
	best    *check.Plan
	// floor is the least bound of what was pruned.
	floor float64
}

// New starts a search from a legal plan that costs something, with the bound of LM-cut.
func New(ctx context.Context, g *andor.Graph, best *check.Plan) *Tree {
	n := len(g.Vertices)
	t := &Tree{
		lp:      newRelaxation(g, meanStride*float64(len(best.Runs))/best.Objective),
		up:      make([]pseudocost, n),
		down:    make([]pseudocost, n),
		unit:    commonUnit(g.Cost),
		best:    best,
		support: make([]bool, n),
		floor:   math.Inf(1),
	}
	root := &node{states: make([]state, n), rows: modelRows(g), sums: newSums(g)}
	root.states[g.Root()] = required
	if choices := g.Choices(best.Graph); choices != nil {
		g.Reach(choices, func(v int32) { t.lp.x[v] = 1 })
	}
	t.load(root)
	t.lp.seed(ctx)
	root.bound = t.lp.value
	root.pace = best.Objective - root.bound
	return t
}

// Done reports whether no node is left.
func (t *Tree) Done() bool { return t.current == nil && len(t.open) == 0 }

// Bound holds for the objective of every legal plan.
func (t *Tree) Bound() float64 {
	bound := t.floor
	for _, n := range t.open {
		bound = min(bound, n.bound)
	}
	if t.current != nil {
		bound = min(bound, t.current.bound)
	}
	return min(t.best.Objective, t.unit.roundUp(bound))
}

// Advance gives a node a round. It looks only for plans that beat the best by
// more than allowance, and returns the best that it then knows.
func (t *Tree) Advance(ctx context.Context, best *check.Plan, allowance float64) *check.Plan {
	t.best = best
	if t.current == nil {
		t.load(t.pop())
	}
	if t.current != nil {
		t.advance(ctx, allowance)
	}
	t.lp.Charge(ctx, ticksPerEdge)
	return t.best
}

func (t *Tree) noteSupport() {
	for _, v := range t.lp.live {
		t.support[v] = t.support[v] || t.lp.x[v] > inUse
	}
}

// Support marks the vertices that the LP has used since it was last called.
func (t *Tree) Support() []bool {
	support := t.support
	t.support = make([]bool, len(support))
	return support
}

// pop takes the node of least bound, or the newest if memory is short.
func (t *Tree) pop() *node {
	next, bytes := len(t.open)-1, 0
	for k, n := range slices.Backward(t.open) {
		bytes += n.bytes()
		if n.bound < t.open[next].bound {
			next = k
		}
	}
	if bytes > t.MostBytes {
		next = len(t.open) - 1
	}
	n := t.open[next]
	t.open = slices.Delete(t.open, next, next+1)
	return n
}

// load makes a node the current one, unless it has no plan.
func (t *Tree) load(n *node) {
	for v, x := range n.x {
		t.lp.x[v] = float64(x)
	}
	t.lp.rows, t.lp.sums = n.rows, slices.Clone(n.sums)
	if t.lp.narrow(n.states) {
		t.current = n
	}
}

// advance gives the current node a round. Then it may prune it, or branch.
func (t *Tree) advance(ctx context.Context, allowance float64) {
	n, lp := t.current, &t.lp
	before := n.bound
	cutoff := t.unit.suffices(t.best.Objective - allowance)
	for k := 0; k < stepsPerRound && n.bound <= cutoff && lp.Charge(ctx, ticksPerEdge); k++ {
		lp.step()
		n.bound = max(n.bound, lp.value)
	}
	t.try(ctx, lp.round())
	t.noteSupport()

	cutoff = t.unit.suffices(t.best.Objective - allowance)
	t.floor = min(t.floor, cutoff)
	if n.bound > cutoff || lp.fix(cutoff) && !lp.narrow(n.states) {
		n.origin.learn(cutoff)
		t.current = nil
		return
	}
	lp.separate(ctx)

	n.pace = (n.pace + n.bound - before) / 2
	least := stalled
	if t.Nodes == 0 {
		least = rootStalled
	}
	if n.pace <= least*(cutoff-n.bound) {
		n.origin.learn(n.bound)
		t.branch(ctx)
	}
}

// try checks the plan of some choices, if it may be the best.
func (t *Tree) try(ctx context.Context, choices []int32) {
	cost := t.lp.CostOf(choices)
	if cost >= t.best.Objective*(1-rounding) {
		return
	}
	if found := t.lp.Plan(ctx, choices); found.Better(t.best) {
		t.best = found
	}
}
