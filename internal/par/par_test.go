package par_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/coplan/coplan/internal/par"
)

func TestNestedLoopsShareTheThreads(t *testing.T) {
	const threads, n = 3, 20
	ctx := par.WithThreads(t.Context(), threads)
	var calls [n][n]int
	var running atomic.Int32
	err := par.For(ctx, n, func(i int) {
		_ = par.For(ctx, n, func(k int) {
			if now := running.Add(1); now > threads {
				t.Errorf("%d run at once", now)
			}
			runtime.Gosched()
			calls[i][k]++
			running.Add(-1)
		})
	})
	for i := range n * n {
		if count := calls[i/n][i%n]; count != 1 || err != nil {
			t.Fatalf("body %d ran %d times: %v", i, count, err)
		}
	}
}

func TestALoopEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	if err := par.For(ctx, 100, func(int) { calls++; cancel() }); !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("%d calls, and %v", calls, err)
	}
}
