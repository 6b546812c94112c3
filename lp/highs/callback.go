package highs

import (
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/coplan/coplan/internal/dynlib"
	"github.com/coplan/coplan/lp"
)

// boundInterval is the least time between two reports of the bound alone.
const boundInterval = 20 * time.Millisecond

var (
	runs     dynlib.Handles[run]
	callback = sync.OnceValue(func() uintptr { return dynlib.Callback(dispatch) })
)

// reported is what a run last told its caller.
type reported struct {
	sync.Mutex
	objective, bound float64
	at               time.Time
}

// listen subscribes to HiGHS's events, and returns how to stop.
func (r *run) listen(h instance) func() {
	var kinds []int32
	switch stoppable := r.ctx.Done() != nil; {
	case r.mip && (stoppable || r.opts.Progress != nil):
		kinds = []int32{onBetterPoint, onMIPInterrupt}
	case stoppable:
		kinds = []int32{onSimplexInterrupt, onIPMInterrupt}
	}
	if r.opts.Log != nil {
		kinds = append(kinds, onLog)
	}
	if len(kinds) == 0 {
		return func() {}
	}
	id := runs.Add(r)
	r.c.setCallback(h, callback(), id)
	for _, kind := range kinds {
		r.c.startCallback(h, kind)
	}
	return func() { runs.Remove(id) }
}

// dispatch is HiGHS's callback. In every release, the struct that it may
// write begins with the interrupt flag.
func dispatch(kind int32, message *byte, out unsafe.Pointer, interrupt *int32, id uintptr) uintptr {
	r := runs.Get(id)
	if r == nil {
		return 0
	}
	if kind == onLog {
		r.relay(dynlib.String(message))
		return 0
	}
	if kind == onBetterPoint || kind == onMIPInterrupt {
		r.report(out, kind == onBetterPoint)
	}
	if kind != onBetterPoint && interrupt != nil && r.stopping() {
		*interrupt = 1
	}
	return 0
}

func (r *run) relay(text string) {
	if r.opts.Log == nil { // an earlier solve of the session asked for the log
		return
	}
	select {
	case r.log <- text:
	case <-r.abandoned:
	}
}

func (r *run) stopping() bool {
	select {
	case <-r.ctx.Done():
		return true
	case <-r.abandoned:
		return true
	default:
		return false
	}
}

func (r *run) report(out unsafe.Pointer, better bool) {
	last := &r.reported
	last.Lock()
	defer last.Unlock()
	if !better && time.Since(last.at) < boundInterval {
		return
	}
	now := lp.Progress{Objective: last.objective, Bound: last.bound}
	if bound := r.c.callbackItem(out, "mip_dual_bound"); bound != nil {
		now.Bound = *bound
	}
	if better {
		x, objective := r.c.callbackItem(out, "mip_solution"), r.c.callbackItem(out, "objective_function_value")
		if x != nil && objective != nil && *objective < last.objective {
			now.Point, now.Objective = slices.Clone(unsafe.Slice(x, r.cols)), *objective
		}
	}
	if now.Point == nil && now.Bound == last.bound {
		return
	}
	last.objective, last.bound, last.at = now.Objective, now.Bound, time.Now()
	select {
	case r.progress <- now:
	case <-r.abandoned:
	}
}
