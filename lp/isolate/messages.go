package isolate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/coplan/coplan/lp"
)

// request goes to a child, with one field set.
type request struct {
	Job *job
	// Cancel ends the context of the running job.
	Cancel bool
	// Resume and Stop answer a checkpoint.
	Resume, Stop bool
	// Forget closes the child's session.
	Forget bool
}

// job is one solve.
type job struct {
	Solver   int
	Keep     bool
	Problem  lp.Problem
	Deadline time.Time

	Gap, AbsGap              float64
	Threads, NodeLimit, Seed int
	Start                    lp.Point
	Params                   map[string]string
	NoPresolve               bool
	WantProgress, WantLog    bool
	WantCheckpoint           bool
}

func newJob(ctx context.Context, p *lp.Problem, opts lp.Options, withNames bool) *job {
	j := &job{
		Problem: *p, Gap: opts.Gap, AbsGap: opts.AbsGap, Threads: opts.Threads, NodeLimit: opts.NodeLimit,
		Seed: opts.Seed, Start: opts.Start, Params: opts.Params, NoPresolve: opts.NoPresolve,
		WantProgress: opts.Progress != nil, WantLog: opts.Log != nil, WantCheckpoint: opts.Checkpoint != nil,
	}
	j.Deadline, _ = ctx.Deadline()
	if !withNames {
		j.Problem.VarNames, j.Problem.RowNames = nil, nil
	}
	return j
}

func (j *job) problem() *lp.Problem {
	p := &j.Problem
	if p.VarNames == nil {
		p.VarNames = make([]string, p.NumVars())
		p.RowNames = make([]string, p.NumRows())
	}
	return p
}

func (j *job) options() lp.Options {
	return lp.Options{
		Gap: j.Gap, AbsGap: j.AbsGap, Threads: j.Threads, NodeLimit: j.NodeLimit,
		Seed: j.Seed, Start: j.Start, Params: j.Params, NoPresolve: j.NoPresolve,
	}
}

// reply comes from a child. One with no Progress, Checkpoint or Log ends the job.
type reply struct {
	Progress   *lp.Progress
	Checkpoint *lp.Progress
	Log        []byte
	Result     *lp.Result
	Failure    *failure
}

// sentinels are the errors that a caller can still test for after the journey.
var sentinels = []error{lp.ErrUnavailable, lp.ErrBadParam}

// failure is a back end's error.
type failure struct {
	Text     string
	Sentinel int // a place in sentinels, or -1
}

func newFailure(err error) *failure {
	return &failure{err.Error(), slices.IndexFunc(sentinels, func(s error) bool { return errors.Is(err, s) })}
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Is(target error) bool { return f.Sentinel >= 0 && sentinels[f.Sentinel] == target }
