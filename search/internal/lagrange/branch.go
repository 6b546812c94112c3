package lagrange

import (
	"cmp"
	"context"
	"slices"

	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/internal/work"
)

const (
	// batch is how many nodes are split at once, whatever the threads.
	batch = 4
	// Dives, which find plans, take up to diveShare of the work.
	diveShare = 0.2
	// The best node's plan is tried each time the nodes have grown by one in guessEvery.
	guessEvery = 2
)

// Watcher hears how Branch goes.
type Watcher struct {
	// Found says that Guide now leads to a plan that may be cheaper.
	Found func()
	// Bound reports a bound on every plan in the space.
	Bound func(float64)
	// Cutoff is the cost of the best plan from anywhere.
	Cutoff func() float64
	// Support gets that of each new node, if runs are priced.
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
	// cheapest is the cost of the best plan, as the relaxation sees it; a node whose bound
	// comes within allowance of it is done, and floor is the least bound of those.
	cheapest, allowance, floor float64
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
// when no node is left.
func (r *Relaxation) Branch(ctx context.Context, cheapest, allowance float64, watcher Watcher) error {
	b := brancher{Relaxation: r, watcher: watcher, cheapest: cheapest, allowance: allowance, floor: inf}
	first, err := b.expand(ctx, []choice{{r.root(), answer{split: noSplit}}})
	b.wait(first)
	for err == nil {
		bound := min(b.floor, b.cheapest)
		if len(b.waiting) > 0 {
			bound = min(bound, b.waiting[len(b.waiting)-1].bound)
		}
		watcher.Bound(bound)
		if len(b.waiting) == 0 {
			break
		}
		err = b.advance(ctx)
	}
	return err
}

// advance splits the nodes of least bound, so that the reported one rises; or dives from
// one to the bottom, to find a plan; or, once memory is short, finishes one.
func (b *brancher) advance(ctx context.Context) error {
	switch {
	case b.waitingBytes > b.watcher.MostBytes:
		return b.dive(ctx, false)
	case len(b.pools) == 0 && float64(b.dived) < diveShare*float64(b.spent):
		return b.dive(ctx, true)
	}
	if b.nodes >= b.guessAt {
		b.guessAt = b.nodes + b.nodes/guessEvery
		b.found(b.waiting[len(b.waiting)-1])
	}
	children, err := b.split(ctx, b.take(batch))
	b.wait(children)
	return err
}

// dive goes down from the node of least bound, into the child with the lower bound. It queues
// the other child if mayWait is set, and otherwise takes it next.
func (b *brancher) dive(ctx context.Context, mayWait bool) error {
	before := b.spent
	for stack := b.take(1); len(stack) > 0; {
		last := len(stack) - 1
		children, err := b.split(ctx, stack[last:])
		if err != nil {
			return err
		}
		slices.SortStableFunc(children, greaterBoundFirst)
		if mayWait && len(children) == 2 {
			b.wait(children[:1])
			children = children[1:]
		}
		stack = append(stack[:last], children...)
	}
	b.dived += b.spent - before
	return nil
}

func greaterBoundFirst(a, b *node) int { return cmp.Compare(b.bound, a.bound) }

func (b *brancher) wait(nodes []*node) {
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

// done reports whether a bound is good enough, and if so keeps it.
func (b *brancher) done(bound float64) bool {
	if bound < b.cheapest-b.allowance {
		return false
	}
	b.floor = min(b.floor, bound)
	return true
}

// split returns the children that are not done: of each node, the one that pays for its level last.
func (b *brancher) split(ctx context.Context, nodes []*node) ([]*node, error) {
	b.cheapest = min(b.cheapest, b.watcher.Cutoff())
	var choices []choice
	for _, n := range nodes {
		if !b.done(n.bound) {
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
	children := make([]*node, len(choices))
	errs := make([]error, len(choices))
	err := par.Workers(ctx, threads, len(choices), func(w, k int) {
		children[k], errs[k] = b.workers[w].child(ctx, choices[k], b.cheapest, b.allowance)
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

// finishes takes note of a new node, and reports whether it needs no more work.
func (b *brancher) finishes(c *node) bool {
	if len(b.pools) > 0 && c.bound < b.cheapest {
		b.watcher.Support(b.support(c))
	}
	switch {
	case len(b.pools) == 0 && c.treesCost < b.cheapest*(1-10*rounding):
		b.cheapest = c.treesCost
		b.found(c)
	case len(b.pools) > 0 && c.split == noSplit && c.bound < b.cheapest-b.allowance:
		b.found(c)
	}
	if c.split == noSplit {
		b.floor = min(b.floor, c.bound)
	}
	return c.split == noSplit || b.done(c.bound)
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
