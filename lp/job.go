package lp

import (
	"context"
	"slices"
)

// A job is one call of [Solve]. It may run the back end several times, and
// shows the caller one solve.
type job struct {
	ctx    context.Context
	solver Solver
	// opts are the caller's, with their defaults.
	opts Options
	// work is that of the runs that have ended.
	work float64
	// refused says that the checkpoint has returned false.
	refused bool
	// heard is the last report, in the model's units. Its point is one that the
	// checkpoint has yet to get.
	heard Progress
}

func newJob(ctx context.Context, p *Problem, solver Solver, opts Options) *job {
	j := &job{ctx: ctx, solver: solver, opts: opts, heard: Progress{Objective: Inf, Bound: -Inf}}
	if p.Maximize {
		j.heard = Progress{Objective: -Inf, Bound: Inf}
	}
	if !FeaturesOf(solver).Checkpoint {
		j.opts.Checkpoint = nil
	}
	return j
}

// stopStatus is why the job must stop, or Unknown if it may go on.
func (j *job) stopStatus() Status {
	switch {
	case j.ctx.Err() != nil:
		return StopStatus(j.ctx)
	case j.refused:
		return OtherLimit
	}
	return Unknown
}

// listening returns opts with callbacks that pass on the reports of a run on p.
func (j *job) listening(p *Problem, opts Options) Options {
	if j.opts.Progress != nil || j.opts.Checkpoint != nil {
		opts.Progress = func(now Progress) { j.hear(p, now) }
	}
	if j.opts.Checkpoint != nil {
		opts.Checkpoint = func(now Progress) bool { return j.checkpoint(now.Work) }
	}
	return opts
}

// hear puts a report in the model's own units, and drops a bad point.
func (j *job) hear(p *Problem, now Progress) {
	if now.Point != nil && p.Check(now.Point) == nil {
		now.Point = p.rounded(now.Point)
	}
	if now.Point != nil && p.Check(now.Point) != nil || !(now.Objective < j.heard.Objective*p.Scale) {
		now.Point = nil
	} else {
		j.heard.Objective = now.Objective / p.Scale
	}
	j.heard.Bound = now.Bound / p.Scale
	if now.Point != nil && j.opts.Checkpoint != nil {
		j.heard.Point = slices.Clone(now.Point)
	}
	if j.opts.Progress != nil {
		j.opts.Progress(Progress{j.heard.Objective, j.heard.Bound, now.Point, j.work + now.Work})
	}
}

// checkpoint takes the work of the present run, and reports whether it may go on.
func (j *job) checkpoint(work float64) bool {
	if !j.refused {
		now := j.heard
		now.Work, j.heard.Point = j.work+work, nil
		j.refused = !j.opts.Checkpoint(now)
	}
	return !j.refused
}
