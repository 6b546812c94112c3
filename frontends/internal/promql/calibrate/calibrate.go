// Package calibrate measures the per-operation costs that the planner uses, on
// Prometheus's own storage and engine and on the runtime's states.
package calibrate

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strconv"
	"time"

	"github.com/coplan/coplan/frontends/internal/promql/cputime"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// bench times operations. After an error it times nothing more.
type bench struct {
	ctx context.Context
	// each is the time to spend on one round of one operation.
	each time.Duration
	err  error
}

// rounds is how often an operation is timed. The best counts, since other
// programs only ever slow it down.
const rounds = 5

const serverHeap = 32 << 20

// Measure returns the built-in costs with every time measured here, spending
// about this long on each of some fifty operations.
func Measure(ctx context.Context, each time.Duration) (workload.Costs, error) {
	b, costs := &bench{ctx: ctx, each: each / rounds}, workload.DefaultCosts()
	// A server's heap is large, so it collects garbage far less often than this
	// small process would.
	heap := make([]byte, serverHeap)
	defer runtime.KeepAlive(heap)
	b.storage(&costs.Operations)
	b.engine(&costs.Operations)
	b.sharing(&costs.Operations)
	b.states(&costs.States)
	return costs, errors.Join(b.err, ctx.Err())
}

// time is the nanoseconds of CPU that one call takes, collecting its garbage included.
func (b *bench) time(operation func() error) float64 {
	best := math.Inf(1)
	for range rounds {
		runtime.GC()
		calls, start := 0, time.Now()
		spent := cputime.Of(func() {
			for b.err == nil && b.ctx.Err() == nil && (calls == 0 || time.Since(start) < b.each) {
				b.err = operation()
				calls++
			}
		})
		best = min(best, float64(spent)/float64(max(calls, 1)))
	}
	return best
}

// line is the intercept and the slope through two measurements.
func line(x1, y1, x2, y2 float64) (fixed, each float64) {
	each = (y2 - y1) / (x2 - x1)
	return tidy(y1 - each*x1), tidy(each)
}

// leastCost keeps a difference that noise has made negative from looking free.
const leastCost = 0.01

// tidy keeps two digits, which is all that a measurement has.
func tidy(nanoseconds float64) float64 {
	x, _ := strconv.ParseFloat(strconv.FormatFloat(max(nanoseconds, leastCost), 'g', 2, 64), 64)
	return x
}
