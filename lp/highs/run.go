package highs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/work"
)

// grace is how long HiGHS has to answer an ended context.
const grace = 150 * time.Millisecond

var errRefused = errors.New("the model was refused: coefficients must be under 1e15, and a binding bound under 1e20")

// run is one solve. HiGHS works on a thread of its own, so that the caller can
// leave it behind.
type run struct {
	c    *capi
	ctx  context.Context
	p    *lp.Problem // may be read only until loaded is closed
	opts lp.Options
	mip  bool
	// earlierWork is that of the runs before it in the same solve.
	earlierWork float64
	// session, if set, has the HiGHS instance of an earlier solve.
	session              *session
	cols, rows, nonzeros int

	loaded     chan struct{}
	progress   chan lp.Progress
	checkpoint chan float64
	resume     chan bool
	log        chan string
	done       chan struct{}
	abandoned  chan struct{}
	reported   reported
	// res and err may be read once done is closed.
	res *lp.Result
	err error
	// finished says that HiGHS answered, and was not left behind.
	finished bool
}

func newRun(ctx context.Context, c *capi, p *lp.Problem, opts lp.Options) *run {
	return &run{
		c: c, ctx: ctx, p: p, opts: opts, mip: p.IsMIP(), cols: p.NumVars(), rows: p.NumRows(), nonzeros: len(p.Value),
		checkpoint: make(chan float64), resume: make(chan bool, 1),
		loaded: make(chan struct{}), progress: make(chan lp.Progress), log: make(chan string),
		done: make(chan struct{}), abandoned: make(chan struct{}),
		reported: reported{objective: lp.Inf, bound: -lp.Inf},
	}
}

// wait starts the run, relays its progress, and returns its answer or, if that
// is late, the best seen.
func (r *run) wait() (*lp.Result, error) {
	go r.work()
	defer close(r.abandoned)
	best := &lp.Result{Bound: -lp.Inf}
	loaded := r.loaded
	var ended <-chan struct{}
	var late <-chan time.Time
	for {
		select {
		case <-loaded:
			loaded, ended = nil, r.ctx.Done()
		case <-r.done:
			r.finished = true
			return r.res, r.err
		case text := <-r.log:
			fmt.Fprint(r.opts.Log, text)
		case now := <-r.progress:
			best.Bound, best.Work = now.Bound, now.Work
			if now.Point != nil {
				best.Point, best.Objective = slices.Clone(now.Point), now.Objective
			}
			if r.opts.Progress != nil {
				r.opts.Progress(now)
			}
		case best.Work = <-r.checkpoint:
			r.resume <- r.opts.Checkpoint(lp.Progress{Work: best.Work})
		case <-ended:
			ended, late = nil, time.After(grace)
		case <-late:
			best.Status = lp.StopStatus(r.ctx)
			return best, nil
		}
	}
}

func (r *run) work() {
	// HiGHS keeps a scheduler per OS thread, and refuses a run whose thread
	// count differs from that scheduler's.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer r.c.ResetScheduler(1)
	var h instance
	if r.session != nil {
		h = r.session.h
		defer r.session.busy.Done()
	} else {
		h = r.c.Create()
		defer r.c.Destroy(h)
	}
	defer r.listen(h)()
	defer close(r.done)

	r.err = r.load(h)
	close(r.loaded)
	if r.err != nil {
		return
	}
	if deadline, ok := r.ctx.Deadline(); ok && r.opts.Params["time_limit"] == "" {
		// An instance's clock runs on from one solve to the next.
		r.c.SetDouble(h, "time_limit", r.c.RunTime(h)+max(time.Until(deadline).Seconds(), 1e-4))
	}
	r.c.Run(h) // the model status says all that this call's does
	r.res, r.err = r.result(h)
}

func (r *run) load(h instance) error {
	if err := r.configure(h); err != nil {
		return err
	}
	if r.session != nil {
		return r.session.load(r)
	}
	return r.loadWhole(h)
}

func (r *run) loadWhole(h instance) error {
	c, p := r.c, r.p
	status := r.pass(h)
	if status == callWarning && slices.ContainsFunc(p.Value, func(a float64) bool { return math.Abs(a) <= 1e-9 }) {
		c.SetDouble(h, "small_matrix_value", 1e-12) // it dropped them
		status = r.pass(h)
	}
	if status == callError {
		return errRefused
	}
	if !r.mip {
		return nil
	}
	if flags := integrality(p.Integer); c.SetIntegrality(h, 0, int32(len(flags)-1), flags) == callError {
		return errors.New("the integer variables were refused")
	}
	if r.opts.Start != nil {
		c.SetSolution(h, r.opts.Start, nil, nil, nil) // last: a change to the model discards it
	}
	return nil
}

func (r *run) pass(h instance) int32 {
	p := r.p
	return r.c.PassLP(h, int32(r.cols), int32(r.rows), int32(len(p.Value)), rowWise, minimize, p.Offset,
		p.Cost, p.Lower, p.Upper, p.RowLower, p.RowUpper, p.RowStart, p.Index, p.Value)
}

// integrality returns HiGHS's flags, up to the last integer variable.
func integrality(integer []bool) []int32 {
	for !integer[len(integer)-1] {
		integer = integer[:len(integer)-1]
	}
	flags := make([]int32, len(integer))
	for j, is := range integer {
		if is {
			flags[j] = 1
		}
	}
	return flags
}

func (r *run) result(h instance) (*lp.Result, error) {
	var iterations int32
	nodes := int64(-1)
	r.c.IntInfo(h, "simplex_iteration_count", &iterations)
	r.c.Int64Info(h, "mip_node_count", &nodes)
	res := &lp.Result{Bound: -lp.Inf, Work: r.effort(int64(max(iterations, 0)), max(nodes, 0))}
	switch status := r.c.ModelStatus(h); status {
	case modelOptimal:
		res.Status = lp.Optimal
	case modelInfeasible:
		res.Status, res.Bound = lp.Infeasible, lp.Inf
		return res, nil
	case modelUnbounded:
		res.Status = lp.Unbounded
		return res, nil
	case modelUnboundedOrInfeasible:
		res.Status = lp.InfeasibleOrUnbounded
		return res, nil
	case modelTimeLimit, modelInterrupted:
		res.Status = lp.StopStatus(r.ctx)
		if status == modelInterrupted && r.ctx.Err() == nil { // by the checkpoint
			res.Status = lp.OtherLimit
		}
	case modelIterationLimit, modelSolutionLimit, modelMemoryLimit, modelObjectiveBound, modelObjectiveTarget:
		res.Status = lp.OtherLimit
	case modelUnknown, modelPresolveError, modelSolveError, modelPostsolveError: // rounding has defeated it
		res.Status = lp.Inexact
		return res, nil
	default:
		return nil, fmt.Errorf("the run failed with model status %d", status)
	}
	var primal int32
	r.c.IntInfo(h, "primal_solution_status", &primal)
	solvedLP := !r.mip && res.Status == lp.Optimal
	if primal == solutionFeasible || res.Status == lp.Optimal {
		res.Point = make(lp.Point, r.cols)
		if solvedLP {
			res.Duals, res.ReducedCosts = make([]float64, r.rows), make([]float64, r.cols)
		}
		r.c.GetSolution(h, res.Point, res.ReducedCosts, nil, res.Duals)
		r.c.DoubleInfo(h, "objective_function_value", &res.Objective)
	}
	switch {
	case solvedLP:
		res.Bound = res.Objective
	case r.mip && nodes >= 0: // a run that stopped before its search leaves -1, and a bound of 0 that means nothing
		r.c.DoubleInfo(h, "mip_dual_bound", &res.Bound)
	}
	return res, nil
}

func (r *run) effort(iterations, nodes int64) float64 {
	rates := work.Rates{Start: 240e3, Entry: 700, Step: 11e3, StepEntry: 0.8}
	if r.mip {
		rates = work.Rates{Start: 1.2e6, Entry: 2400, Step: 80e3, StepEntry: 5}
	}
	return r.earlierWork + rates.Seconds(r.cols+r.rows+r.nonzeros, iterations+nodes)
}
