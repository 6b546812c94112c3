// Package par runs loops side by side.
package par

import (
	"context"
	"sync"
	"sync/atomic"
)

// For calls body for 0 to n−1, in that order of starting, on up to threads
// goroutines. It starts no more once ctx ends, and then returns ctx's error.
func For(ctx context.Context, threads, n int, body func(i int)) error {
	var next atomic.Int64
	work := func() {
		for ctx.Err() == nil {
			i := int(next.Add(1)) - 1
			if i >= n {
				return
			}
			body(i)
		}
	}
	var wg sync.WaitGroup
	for range min(threads, n) - 1 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			work()
		}()
	}
	work()
	wg.Wait()
	if int(next.Load()) < n {
		return ctx.Err()
	}
	return nil
}
