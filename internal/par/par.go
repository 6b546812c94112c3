// Package par runs loops side by side.
package par

import (
	"context"
	"sync"
	"sync/atomic"
)

// pool has a token for each thread that is idle.
type pool chan struct{}

type poolKey struct{}

// WithThreads lets the loops under a context, nested or not, use some number of threads in all.
// A thread that one loop is done with joins another. Without it, a loop has one.
func WithThreads(ctx context.Context, threads int) context.Context {
	if ctx.Value(poolKey{}) != nil {
		return ctx
	}
	idle := make(pool, max(threads, 1))
	for range threads - 1 {
		idle <- struct{}{}
	}
	return context.WithValue(ctx, poolKey{}, idle)
}

// Threads is the most that a loop can use.
func Threads(ctx context.Context) int {
	idle, _ := ctx.Value(poolKey{}).(pool)
	return max(cap(idle), 1)
}

// For calls body for 0 to n−1, in that order of starting. It starts no more once ctx ends,
// and returns ctx's error.
func For(ctx context.Context, n int, body func(i int)) error {
	return Workers(ctx, Threads(ctx), n, func(_, i int) { body(i) })
}

// Do is For over some tasks.
func Do(ctx context.Context, tasks ...func()) error {
	return For(ctx, len(tasks), func(i int) { tasks[i]() })
}

// Workers is For on at most some goroutines. It tells body which it is on, from 0, so that each
// can keep its own memory.
func Workers(ctx context.Context, most, n int, body func(worker, i int)) error {
	var next atomic.Int64
	work := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			body(worker, i)
		}
	}
	if most = min(most, n, Threads(ctx)); most <= 1 {
		work(0)
		return ctx.Err()
	}
	idle, _ := ctx.Value(poolKey{}).(pool)
	var helpers sync.WaitGroup
	started := make(chan struct{})
	for worker := 1; worker < most; worker++ {
		helpers.Add(1)
		go func() {
			defer helpers.Done()
			select {
			case <-idle:
				work(worker)
				idle <- struct{}{}
			case <-started:
			}
		}()
	}
	work(0)
	close(started)
	idle <- struct{}{} // lent while this waits
	helpers.Wait()
	<-idle
	return ctx.Err()
}
