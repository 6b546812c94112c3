package highs

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/coplan/coplan/internal/dynlib"
	"github.com/coplan/coplan/lp"
)

// interval is the least work between two checkpoints, or two reports of the bound alone.
const interval = 1e-3

var (
	runs     dynlib.Handles[run]
	callback = sync.OnceValue(func() uintptr { return dynlib.Callback(dispatch) })
)

// reported is what a run last told its caller.
type reported struct {
	sync.Mutex
	objective, bound float64
	// next is the work at which a checkpoint is due.
	next float64
	// refused says that a checkpoint has returned false.
	refused bool
}

// listen subscribes to HiGHS's events, and returns how to stop.
func (r *run) listen(h instance) func() {
	var kinds []int32
	switch stoppable := r.ctx.Done() != nil || r.opts.Checkpoint != nil; {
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
	r.c.SetCallback(h, callback(), id)
	for _, kind := range kinds {
		r.c.StartCallback(h, kind)
	}
	return func() { runs.Remove(id) }
}

// dispatch is HiGHS's callback. In every release, the struct that it may
// write begins with the interrupt flag.
func dispatch(kind int32, message *byte, out unsafe.Pointer, interrupt *int32, id uintptr) uintptr {
	stop := false
	switch r := runs.Get(id); {
	case r == nil:
	case kind == onLog:
		r.relay(dynlib.String(message))
	case kind == onBetterPoint:
		r.report(out, true)
	default:
		stop = !r.report(out, false) || r.ctx.Err() != nil
	}
	if interrupt != nil {
		*interrupt = 0 // HiGHS keeps the flag from one run of an instance to the next
		if stop {
			*interrupt = 1
		}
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

// item reads a field of the callback's struct, or gives 0 if this release lacks it.
func item[T int32 | int64 | float64](r *run, out unsafe.Pointer, name string) T {
	if at := r.c.CallbackItem(out, name); at != nil {
		return *(*T)(at)
	}
	return 0
}

func (r *run) workAt(out unsafe.Pointer) float64 {
	if r.mip {
		return r.effort(item[int64](r, out, "mip_total_lp_iterations"), item[int64](r, out, "mip_node_count"))
	}
	return r.effort(int64(max(item[int32](r, out, "simplex_iteration_count"), 0)), 0)
}

// report passes on a better point at once, and else the bound and a checkpoint
// when they are due. It reports whether the run may go on.
func (r *run) report(out unsafe.Pointer, better bool) bool {
	if !r.mip && r.opts.Checkpoint == nil {
		return true
	}
	last := &r.reported
	last.Lock()
	defer last.Unlock()
	work := r.workAt(out)
	due := !better && !last.refused && work >= last.next
	if r.mip && (better || due) {
		r.reportProgress(out, better, work)
	}
	if due {
		last.next = work + interval
		last.refused = r.opts.Checkpoint != nil && !r.pause(work)
	}
	return !last.refused
}

func (r *run) reportProgress(out unsafe.Pointer, better bool, work float64) {
	last := &r.reported
	now := lp.Progress{Objective: last.objective, Bound: item[float64](r, out, "mip_dual_bound"), Work: work}
	if better {
		x, objective := r.c.CallbackItem(out, "mip_solution"), item[float64](r, out, "objective_function_value")
		if x != nil && objective < last.objective {
			now.Point, now.Objective = slices.Clone(unsafe.Slice((*float64)(x), r.cols)), objective
		}
	}
	if now.Point == nil && now.Bound == last.bound {
		return
	}
	last.objective, last.bound = now.Objective, now.Bound
	select {
	case r.progress <- now:
	case <-r.abandoned:
	}
}

// pause waits for the answer of the checkpoint, which the caller's goroutine runs.
func (r *run) pause(work float64) (goOn bool) {
	select {
	case r.checkpoint <- work:
	case <-r.ctx.Done():
		return false
	}
	select {
	case goOn = <-r.resume:
	case <-r.ctx.Done():
	case <-r.abandoned: // the checkpoint has panicked
	}
	return goOn
}
