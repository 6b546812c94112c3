package lagrange

import (
	"container/heap"
	"context"
	"slices"
)

const (
	// A node starts at nodeHeat times its gap per query, and takes between
	// leastSteps and mostSteps. It is split as soon as patience more steps, at the
	// present pace, would not finish it.
	nodeHeat, nodeCooling = 0.2, 0.9
	leastSteps, mostSteps = 6, 40
	patience              = 10
	// Effort counts the entries and edges swept. At firstReview, and each time that has
	// doubled, Branch gives up unless it has since closed leastClosed of the gap.
	firstReview, leastClosed = 4e7, 0.05
	// maxWaiting bounds those of the duals that wait for their turn.
	maxWaiting = 4e6
)

// Watcher hears how Branch goes.
type Watcher struct {
	// Found says that Guide now leads to a cheaper plan, by the edge costs.
	Found func()
	// Bound reports a bound on every plan in the space.
	Bound func(float64)
	// Cutoff, if set, is the cost of the best plan from anywhere.
	Cutoff func() float64
}

// Complete reports whether the relaxation sees every input of every query.
func (r *Relaxation) Complete() bool {
	for _, q := range r.Queries {
		if !q.Flow.Complete {
			return false
		}
	}
	return true
}

// node is a dual that is still to be split: on a level, and without its dead edges.
type node struct {
	*dual
	dead  [][]bool
	split int32
	size  int
	// origin is each level's number in the root; opened lists those paid for.
	origin, opened []int32
}

type queue []*node

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].bound < q[j].bound }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)        { *q = append(*q, x.(*node)) }
func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	(*q)[len(*q)-1] = nil
	*q = (*q)[:len(*q)-1]
	return last
}

type brancher struct {
	*Relaxation
	watcher Watcher
	shrinker
	// cheapest is the edge cost of the best plan; a dual whose bound comes
	// within allowance of it is done, and floor is the least bound of those.
	cheapest, allowance, floor float64
	nodes, effort              int
}

// Branch solves the edge costs' own problem by branch and bound: each level is
// either paid for or closed. cheapest is the cost of a plan by the edge costs. It
// returns the number of nodes, and gives up once it gains too little.
func (r *Relaxation) Branch(ctx context.Context, cheapest, allowance float64, watcher Watcher) (int, error) {
	b := brancher{Relaxation: r, watcher: watcher, cheapest: cheapest, allowance: allowance, floor: inf}
	root := &node{dual: r.dual, origin: make([]int32, len(r.levels)), dead: make([][]bool, len(r.queries))}
	for l := range root.origin {
		root.origin[l] = int32(l)
	}
	for i := range root.dead {
		root.dead[i] = make([]bool, len(r.queries[i].To))
	}
	first, err := b.child(ctx, root, -1, -1)
	// The least bound goes first, so that the reported one rises, and each pick
	// dives to the bottom, to find plans. Once memory is short, dives finish first.
	var best queue
	var stack []*node
	if first != nil {
		stack = append(stack, first)
	}
	waiting := 0
	bound := r.bound
	review, reviewed := int(firstReview), bound
	for err == nil && len(stack)+len(best) > 0 {
		if b.effort > review {
			if bound-reviewed < leastClosed*(b.cheapest-bound) {
				break
			}
			review, reviewed = 2*review, bound
		}
		if len(stack) == 0 {
			stack = append(stack, heap.Pop(&best).(*node))
			waiting -= stack[0].size
			bound = max(bound, min(b.floor, b.cheapest, stack[0].bound))
			watcher.Bound(bound)
		}
		if watcher.Cutoff != nil {
			b.cheapest = min(b.cheapest, watcher.Cutoff())
		}
		var children []*node
		children, err = b.split(ctx, stack[len(stack)-1])
		stack = stack[:len(stack)-1]
		if len(children) == 2 && waiting < maxWaiting {
			heap.Push(&best, children[0])
			waiting += children[0].size
			children = children[1:]
		}
		stack = append(stack, children...)
	}
	if err == nil && len(stack)+len(best) == 0 {
		watcher.Bound(min(b.floor, b.cheapest))
	}
	return b.nodes, err
}

// done reports whether a bound is good enough, and if so keeps it.
func (b *brancher) done(bound float64) bool {
	if bound < b.cheapest-b.allowance {
		return false
	}
	b.floor = min(b.floor, bound)
	return true
}

// split returns the children that are not done, the one to dive into last.
func (b *brancher) split(ctx context.Context, n *node) (children []*node, err error) {
	for _, choice := range [][2]int32{{-1, n.split}, {n.split, -1}} {
		if b.done(n.bound) {
			break
		}
		child, err := b.child(ctx, n, choice[0], choice[1])
		if err != nil {
			return nil, err
		}
		if child != nil {
			children = append(children, child)
		}
	}
	return children, nil
}

// child returns a bounded child of n, or nil if it is done.
func (b *brancher) child(ctx context.Context, n *node, open, closed int32) (*node, error) {
	smaller, levels := b.shrink(n.dual, n.dead, open, closed)
	b.nodes++
	if smaller == nil {
		return nil, nil
	}
	c := &node{dual: smaller, origin: levels, opened: slices.Clip(n.opened), size: len(smaller.levelOf)}
	for l, was := range levels {
		c.origin[l] = n.origin[was]
	}
	for l, free := range b.free {
		if free {
			c.opened = append(c.opened, n.origin[l])
		}
	}
	for i := range c.queries {
		c.size += len(c.queries[i].To)
	}
	temperature, err := b.settle(ctx, c, n.bound)
	if err != nil || b.done(max(c.bound, n.bound)) {
		return nil, err
	}
	c.split = c.mostFractional(temperature)
	if err := b.markDead(ctx, c); err != nil {
		return nil, err
	}
	c.bound = max(c.bound, n.bound)
	// With no level left the trees are independent, and the bound is their cost.
	if b.done(c.bound) || c.split < 0 {
		b.floor = min(b.floor, c.bound)
		return nil, nil
	}
	return c, nil
}

// settle steps for as long as the bound may yet get good enough.
func (b *brancher) settle(ctx context.Context, c *node, inherited float64) (temperature float64, err error) {
	temperature = nodeHeat * max(b.cheapest-inherited, b.allowance) / float64(len(c.queries))
	var history [3]float64
	for step := 0; step < mostSteps && c.bound < b.cheapest-b.allowance; step++ {
		temperature *= nodeCooling
		if err := c.Step(ctx, temperature); err != nil {
			return 0, err
		}
		b.effort += c.size
		gain := (c.bound - history[step%3]) / 3
		history[step%3] = c.bound
		if len(c.levels) == 0 || step >= leastSteps && patience*gain < b.cheapest-c.bound {
			break
		}
	}
	return temperature, nil
}
