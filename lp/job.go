package lp

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// A job is one call of [Solve]. It may run the back end several times, and
// shows the caller one solve.
type job struct {
	ctx      context.Context
	solver   Solver
	features Features
	// opts are the caller's, with their defaults.
	opts Options
	// work is that of the runs that have ended.
	work float64
	// refused says that the checkpoint has returned false.
	refused bool
	// refuted says that an answer of the back end has turned out wrong.
	refuted bool
	// heard is the last report, in the model's units. Its point is one that the
	// checkpoint has yet to get.
	heard Progress
	// noBound is the bound that says nothing, and coarse that the last point was too cheap for its scale.
	noBound float64
	coarse  bool
}

func newJob(ctx context.Context, p *Problem, solver Solver, opts Options) *job {
	j := &job{ctx: ctx, solver: solver, features: FeaturesOf(solver), opts: opts, noBound: -Inf}
	if p.Maximize {
		j.noBound = Inf
	}
	j.heard = Progress{Objective: -j.noBound, Bound: j.noBound}
	if !j.features.Checkpoint {
		j.opts.Checkpoint = nil
	}
	return j
}

// options are those of a run on the scaled problem p.
func (j *job) options(p *Problem, start Point) Options {
	opts := j.opts
	opts.Start, opts.AbsGap = start, opts.AbsGap*math.Abs(p.Scale)
	return opts
}

// refute notes that the back end was wrong, and so may be the bounds that it reported.
func (j *job) refute(cause string) {
	j.refuted, j.heard.Bound = true, j.noBound
	if j.opts.Log != nil {
		fmt.Fprintf(j.opts.Log, "coplan: the answer of %s is wrong: %s\n", j.solver.Name(), cause)
	}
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

// hear puts a report in the model's own units, and drops a bad point or a doubtful bound.
func (j *job) hear(p *Problem, now Progress) {
	var err error
	if now.Point != nil {
		now.Point, err = p.checked(now.Point)
	}
	if err == nil && now.Objective < j.heard.Objective*p.Scale {
		j.heard.Objective = now.Objective / p.Scale
	} else {
		now.Point = nil
	}
	if now.Point != nil {
		j.coarse = p.coarse(now.Point)
	}
	// A bound that ends the search has yet to be confirmed, and one at too coarse a scale is noise.
	objective := j.heard.Objective * p.Scale
	closing := objective < Inf && objective-now.Bound <= max(j.opts.Gap*math.Abs(objective), j.opts.AbsGap*math.Abs(p.Scale))
	if (j.features.Trusted || !closing && !j.refuted) && !j.coarse && math.Abs(now.Bound) >= coarseObjective {
		j.heard.Bound = now.Bound / p.Scale
	}
	if now.Point != nil && j.opts.Checkpoint != nil {
		j.heard.Point = slices.Clone(now.Point)
	}
	if j.opts.Progress != nil {
		j.opts.Progress(Progress{j.heard.Objective, j.heard.Bound, now.Point, j.work + now.Work})
	}
}

// checkpoint takes the work of the present run, and reports whether it may go on.
func (j *job) checkpoint(work float64) bool {
	if !j.refused && j.opts.Checkpoint != nil {
		now := j.heard
		now.Work, j.heard.Point = j.work+work, nil
		j.refused = !j.opts.Checkpoint(now)
	}
	return !j.refused
}
