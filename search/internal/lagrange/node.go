package lagrange

import (
	"context"
	"slices"
)

// A node is split as soon as patience more steps, at the present pace, would not finish it.
const patience, mostSteps = 10, 40

// schedule is how a node cools: from heat times its gap per query, for at least some steps.
type schedule struct {
	heat, cooling float64
	leastSteps    int
}

// The multipliers of a pool take longer to settle than those of other levels.
var levelSchedule, poolSchedule = schedule{0.3, 0.9, 6}, schedule{0.4, 0.95, 36}

// node is a dual that is still to be split, and without its dead edges.
type node struct {
	*dual
	dead  [][]bool
	split split
	// origin is each level's number in the root. By those numbers, opened lists the levels
	// that are paid for, and treesUse those that the queries' cheapest trees use.
	origin, opened, treesUse []int32
	// treesCost is the edge cost of those trees, or +Inf if they break a limit.
	treesCost float64
}

// bytes is about the memory that a waiting node holds.
func (n *node) bytes() int { return 20*n.size + 40*len(n.levels) + 400*len(n.queries) }

// choice is a node's child.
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
func (w *worker) child(ctx context.Context, by choice, cheapest, allowance float64) (*node, error) {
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
	temperature, err := c.settle(ctx, max(cheapest-n.bound, allowance), cheapest-allowance)
	if err == nil && max(c.bound, n.bound) < cheapest-allowance {
		c.split = c.bestSplit(temperature)
		err = c.inspect(ctx, cheapest)
	}
	c.bound = max(c.bound, n.bound)
	// Its own children need only the best multipliers.
	c.multiplier, c.previous, c.charge, c.reduced = nil, nil, nil, nil
	return c, err
}

// settle steps for as long as the bound may yet get to a target.
func (c *node) settle(ctx context.Context, gap, target float64) (temperature float64, err error) {
	s := levelSchedule
	if len(c.pools) > 0 {
		s = poolSchedule
	}
	temperature = s.heat * gap / float64(len(c.queries))
	var history [3]float64
	for step := 0; step < mostSteps && c.bound < target; step++ {
		temperature *= s.cooling
		if err := c.Step(ctx, temperature); err != nil {
			return 0, err
		}
		gain := (c.bound - history[step%3]) / 3
		history[step%3] = c.bound
		if len(c.levels) == 0 || step >= s.leastSteps && patience*gain < target-c.bound {
			break
		}
	}
	return temperature, nil
}
