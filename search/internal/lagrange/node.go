package lagrange

import (
	"context"
	"math"
	"slices"
)

// schedule is how a node cools: from heat times its gap per query, for some number of steps.
type schedule struct {
	heat, cooling         float64
	leastSteps, mostSteps int
}

// node is an open node of the tree. dead marks, by query, the edges that its children drop.
type node struct {
	*dual
	dead  [][]bool
	split split
	// proven is the dual's bound, or a higher one from iterative deepening, whose rounds deepened counts.
	proven   float64
	deepened int
	// origin is each level's number in the root. By those numbers, opened lists the levels
	// that are paid for, and treesUse those that the queries' cheapest trees use.
	origin, opened, treesUse []int32
	// treesCost is the edge cost of those trees, or +Inf if they break a limit.
	treesCost float64
}

// bytes is about the memory that a waiting node holds.
func (n *node) bytes() int { return 20*n.size + 40*len(n.levels) + 400*len(n.queries) }

// choice is a child still to be bounded: its parent, and the branching decision.
type choice struct {
	parent *node
	answer
}

// worker is the memory with which one goroutine bounds nodes.
type worker struct {
	shrinker
	scratch []scratch
}

func (d *dual) root() *node {
	n := &node{dual: d, origin: make([]int32, len(d.levels)), dead: make([][]bool, len(d.queries))}
	for l := range n.origin {
		n.origin[l] = int32(l)
	}
	for i := range n.dead {
		n.dead[i] = make([]bool, len(d.queries[i].To))
	}
	return n
}

// child returns a bounded node, or nil if it has no plan. One whose bound comes within
// allowance of cheapest, or that has nothing left to decide, has no split.
func (w *worker) child(ctx context.Context, by choice, s schedule, cheapest, allowance float64) (*node, error) {
	n := by.parent
	smaller, levels := w.shrink(n.dual, n.dead, by.answer)
	if smaller == nil {
		return nil, nil
	}
	smaller.scratch = w.scratch
	c := &node{dual: smaller, split: noSplit, origin: levels, opened: slices.Clip(n.opened), treesCost: inf}
	for l, was := range levels {
		c.origin[l] = n.origin[was]
	}
	for l, free := range w.free {
		if free {
			c.opened = append(c.opened, n.origin[l])
		}
	}
	c.ticks = ticksPerEdge * (n.size + 2*c.size)
	var err error
	open := func() bool { return err == nil && max(c.bound, n.bound) < cheapest-allowance }
	// A leaf's bound caps the tree's, so it gets several tries.
	for try := 0; try == 0 || try < leafTries && len(c.pools) > 0 && c.split == noSplit && open(); try++ {
		var temperature float64
		if temperature, err = c.settle(ctx, s, max(cheapest-n.bound, allowance), by.doubt, cheapest-allowance); open() {
			c.split = c.bestSplit(temperature)
		}
	}
	if open() {
		err = c.inspect(ctx, cheapest)
	}
	c.bound = max(c.bound, n.bound)
	c.proven = c.bound
	// Its own children need only the best multipliers.
	c.multiplier, c.previous, c.charge, c.reduced = nil, nil, nil, nil
	return c, err
}

// settle takes dual steps until the bound reaches a target, or rises too slowly to reach it.
func (n *node) settle(ctx context.Context, s schedule, gap, doubt, target float64) (temperature float64, err error) {
	hot := max(gap, upheaval*doubt)
	s.cooling *= math.Pow(gap/hot, 1/float64(s.leastSteps))
	temperature = s.heat * hot / float64(len(n.queries))
	var history [3]float64
	for step := 0; step < s.mostSteps && n.bound < target; step++ {
		temperature *= s.cooling
		if err := n.Step(ctx, temperature); err != nil {
			return 0, err
		}
		gain := (n.bound - history[step%3]) / 3
		history[step%3] = n.bound
		if len(n.levels) == 0 || step >= s.leastSteps && patience*gain < target-n.bound {
			break
		}
	}
	return temperature, nil
}
