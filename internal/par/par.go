// Package par runs loops side by side.
package par

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// For calls body for 0 to n−1, in that order of starting, on up to threads
// goroutines. It starts no more once ctx ends, and then returns ctx's error.
func For(ctx context.Context, threads, n int, body func(i int)) error {
	return Workers(ctx, threads, n, func(_, i int) { body(i) })
}

// Workers is For, and tells body which goroutine it is on, from 0, so that each
// can keep its own memory.
func Workers(ctx context.Context, threads, n int, body func(worker, i int)) error {
	var next atomic.Int64
	work := func(worker int) error {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if err := ctx.Err(); err != nil {
				return err
			}
			body(worker, i)
		}
		return nil
	}
	if min(threads, n) <= 1 {
		return work(0)
	}
	var group errgroup.Group
	for worker := range min(threads, n) {
		group.Go(func() error { return work(worker) })
	}
	return group.Wait()
}
