package lagrange

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/internal/work"
)

// Watcher holds the callbacks and the memory limit of Branch.
type Watcher struct {
	// Found says that Guide now leads to a plan that may be cheaper.
	Found func()
	// Bound reports a bound on every plan in the space.
	Bound func(float64)
	// Cutoff is the cost of the best plan from anywhere.
	Cutoff func() float64
	// Support receives the support of each new node, if runs are priced.
	Support func(Support)
	// MostBytes bounds the memory of the nodes that wait for their turn.
	MostBytes int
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

type brancher struct {
	*Relaxation
	watcher Watcher
	workers []*worker
	// cheapest is the incumbent's cost in the relaxation. A node whose bound is within allowance of it is pruned, and
	// floor is the least bound of the pruned nodes.
	cheapest, allowance, floor float64
	// target takes the place of cheapest while a subtree is searched to that bound. Otherwise it is +Inf.
	target float64
	// proven is the bound that aspiration search has shown.
	proven float64
	// waiting is sorted, the least bound last, and waitingBytes is its memory.
	waiting      []*node
	waitingBytes int
	// dived is the part of the ticks spent that went into dives.
	nodes, spent, dived int
	// guessAt is the number of nodes at which to try the plan of the best one.
	guessAt int
}

// Branch solves the relaxation's own problem by branch and bound: each level is either
// paid for or closed. cheapest is at least that problem's optimum. It ends
// when no node is left that could raise the bound.
func (r *Relaxation) Branch(ctx context.Context, cheapest, allowance float64, watcher Watcher) error {
	b := brancher{Relaxation: r, watcher: watcher, cheapest: cheapest, allowance: allowance, floor: inf, target: inf}
	root := []choice{{r.root(), answer{split: noSplit}}}
	err := b.aspire(ctx, root)
	if err == nil && b.proven < b.cheapest-allowance {
		var first []*node
		first, err = b.expand(ctx, root)
		b.wait(first...)
	}
	for err == nil {
		open := inf
		if len(b.waiting) > 0 {
			open = b.waiting[len(b.waiting)-1].proven
		}
		watcher.Bound(min(b.floor, b.cheapest, max(open, b.proven)))
		if open >= min(b.floor, b.cheapest) {
			break
		}
		err = b.advance(ctx)
	}
	return err
}

// advance splits the nodes of least bound, so that the reported one rises; or dives from
// one to the bottom, to find a plan; or, once memory is short, searches below some depth first.
func (b *brancher) advance(ctx context.Context) error {
	switch {
	case b.waitingBytes > b.watcher.MostBytes:
		return b.deepen(ctx)
	case len(b.pools) == 0 && float64(b.dived) < diveShare*float64(b.spent):
		return b.dive(ctx)
	}
	b.guess(b.waiting[len(b.waiting)-1])
	children, err := b.split(ctx, b.take(batch))
	b.wait(children...)
	return err
}

// dive goes down from the node of least bound, into the child with the lower bound, and queues the other. Under
// a limit it takes the child that pays: closing levels one by one reaches a plan only after most are closed.
func (b *brancher) dive(ctx context.Context) (err error) {
	before := b.spent
	for next := b.take(1); len(next) > 0 && err == nil; {
		next, err = b.split(ctx, next)
		if len(b.meters) == 1 {
			slices.SortStableFunc(next, greaterBoundFirst)
		}
		if len(next) == 2 {
			b.wait(next[0])
			next = next[1:]
		}
	}
	b.dived += b.spent - before
	return err
}

// deepen is iterative deepening, which keeps no new node: it shows by depth-first search that the nodes of
// least bound have no plan below a target, and queues them again at that. The last target is the best plan's cost.
func (b *brancher) deepen(ctx context.Context) error {
	tops := b.take(batch)
	if top := tops[0]; top.deepened < deepenings {
		b.target = top.proven + deepening*(b.cheapest-top.proven)
	}
	if err := b.finish(ctx, slices.Clone(tops), math.MaxInt); err != nil {
		return err
	}
	for _, top := range tops {
		if top.deepened++; b.target < inf {
			top.proven = max(top.proven, b.target-b.allowance)
			b.wait(top)
		}
	}
	b.target = inf
	return nil
}

// aspire is aspiration search: it searches the whole tree with a cutoff just above the bound, and raises that
// while the trees stay small. So tight a cutoff fixes most edges by reduced cost, which makes nodes quick.
func (b *brancher) aspire(ctx context.Context, root []choice) error {
	defer func() { b.target = inf }()
	b.proven = b.bound
	for step := firstAim * (b.cheapest - b.bound); len(b.pools) == 0 && b.size > slowNode && b.proven+step < b.cheapest; step *= aimGrowth {
		b.target = b.proven + step
		stack, err := b.expand(ctx, root)
		last := b.nodes + aimNodes
		if err == nil {
			err = b.finish(ctx, stack, last)
		}
		if err != nil || b.nodes > last {
			return err
		}
		b.proven = min(b.floor, b.cheapest, b.target-b.allowance)
		if b.watcher.Bound(b.proven); b.proven < b.target-b.allowance {
			break
		}
	}
	return nil
}

// finish searches below some nodes depth first, the child of lower bound first, until the node count passes last.
func (b *brancher) finish(ctx context.Context, stack []*node, last int) error {
	for len(stack) > 0 && b.nodes <= last {
		b.guess(stack[len(stack)-1])
		first := max(0, len(stack)-batch)
		children, err := b.split(ctx, stack[first:])
		if err != nil {
			return err
		}
		slices.SortStableFunc(children, greaterBoundFirst)
		stack = append(stack[:first], children...)
	}
	return nil
}

// guess runs the primal heuristic at a node, at geometrically growing intervals.
func (b *brancher) guess(n *node) {
	if b.nodes >= b.guessAt {
		b.guessAt = b.nodes + b.nodes/guessEvery
		b.found(n)
	}
}

func greaterBoundFirst(a, b *node) int { return cmp.Compare(b.proven, a.proven) }

func (b *brancher) wait(nodes ...*node) {
	for _, n := range nodes {
		at, _ := slices.BinarySearchFunc(b.waiting, n, greaterBoundFirst)
		b.waiting = slices.Insert(b.waiting, at, n)
		b.waitingBytes += n.bytes()
	}
}

// take returns up to some number of the waiting nodes of least bound.
func (b *brancher) take(most int) []*node {
	first := max(0, len(b.waiting)-most)
	nodes := slices.Clone(b.waiting[first:])
	b.waiting = slices.Delete(b.waiting, first, len(b.waiting))
	for _, n := range nodes {
		b.waitingBytes -= n.bytes()
	}
	return nodes
}

// done reports whether a node with this bound can be pruned. If the incumbent prunes it, and not just a target,
// the bound goes into floor.
func (b *brancher) done(bound float64) bool {
	if bound >= b.cheapest-b.allowance {
		b.floor = min(b.floor, bound)
	}
	return bound >= min(b.cheapest, b.target)-b.allowance
}

// split branches on each node, and returns the children that are not pruned.
func (b *brancher) split(ctx context.Context, nodes []*node) ([]*node, error) {
	b.cheapest = min(b.cheapest, b.watcher.Cutoff())
	var choices []choice
	for _, n := range nodes {
		if !b.done(n.proven) {
			choices = append(choices, choice{n, answer{n.split, false}}, choice{n, answer{n.split, true}})
		}
	}
	return b.expand(ctx, choices)
}

// expand bounds a child for each choice, and returns those that are not done.
func (b *brancher) expand(ctx context.Context, choices []choice) ([]*node, error) {
	threads := par.Threads(ctx)
	for len(b.workers) < threads {
		b.workers = append(b.workers, &worker{scratch: make([]scratch, 1)})
	}
	s := slowSchedule
	if len(b.pools) > 0 {
		s = poolSchedule
	} else if b.nodes < quickNodes {
		s = quickSchedule
	}
	children := make([]*node, len(choices))
	errs := make([]error, len(choices))
	err := par.Workers(ctx, threads, len(choices), func(w, k int) {
		children[k], errs[k] = b.workers[w].child(ctx, choices[k], s, min(b.cheapest, b.target), b.allowance)
	})
	if err = cmp.Or(err, cmp.Or(errs...)); err != nil {
		return nil, err
	}
	b.nodes += len(choices)
	ticks := 0
	for k, c := range children {
		if ticks += choices[k].parent.size; c != nil {
			ticks += c.ticks
		}
	}
	b.spent += ticks
	children = slices.DeleteFunc(children, func(c *node) bool { return c == nil || b.finishes(c) })
	return children, work.Spend(ctx, ticks)
}

// finishes updates the incumbent from a new node, and reports whether the node is pruned or a leaf.
func (b *brancher) finishes(c *node) bool {
	if len(b.pools) > 0 && c.bound < b.cheapest {
		b.watcher.Support(b.support(c))
	}
	switch {
	case len(b.pools) == 0 && c.treesCost < b.cheapest*(1-10*rounding):
		b.cheapest = c.treesCost
		b.found(c)
	case len(b.pools) > 0 && c.split == noSplit && c.bound < min(b.cheapest, b.target)-b.allowance:
		b.found(c)
	}
	if b.done(c.proven) {
		return true
	}
	if c.split == noSplit {
		b.floor = min(b.floor, c.proven)
	}
	return c.split == noSplit
}

// found makes Guide lead to the levels that a node has paid for.
func (b *brancher) found(c *node) {
	free := make([]bool, len(b.levels))
	for _, l := range slices.Concat(c.opened, c.treesUse) {
		free[l] = true
	}
	b.chargeInFull(free)
	b.watcher.Found()
}
