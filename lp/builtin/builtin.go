// Package builtin is a solver for linear and mixed-integer programs in pure Go.
// It needs nothing installed, and no cgo.
//
//	res, err := lp.Solve(ctx, model, builtin.New(), lp.Options{})
//
// It presolves, solves linear programs by a sparse dual simplex method, and
// integer ones by branch and cut. It uses one thread, and gives the same answer
// every time unless its context ends first.
//
// It suits small models, and large ones whose relaxation is tight. HiGHS is the
// better choice for models that need a large search tree, for large dense
// programs and for badly conditioned ones: see docs/builtin.md.
package builtin

import (
	"context"
	"log/slog"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/simplex"
	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

// New returns the solver. It is safe for concurrent use.
func New() lp.Solver { return solver{} }

type solver struct{}

func (solver) Name() string { return "builtin" }

func (solver) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	return solve(ctx, p, opts, nil), nil
}

// Features implements [lp.Describer].
func (solver) Features() lp.Features {
	return lp.Features{Duals: true, NodeLimit: true, Seed: true, Log: true, Checkpoint: true, Trusted: true}
}

// Open implements [lp.Opener].
func (solver) Open() lp.Instance { return new(session) }

// session keeps the basis of the last linear program.
type session struct{ last *simplex.Solver }

func (s *session) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	return solve(ctx, p, opts, s), nil
}

func (s *session) Close() { s.last = nil }

// solve takes a session, or nil.
func solve(ctx context.Context, p *lp.Problem, opts lp.Options, kept *session) *lp.Result {
	if opts.Log != nil {
		opts.Logger = slog.New(slog.NewTextHandler(opts.Log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	r := newRun(ctx, opts)
	open := (*lp.Problem)(flat(p).Opened())
	var res *lp.Result
	if p.IsMIP() {
		res = r.solveInteger(open)
	} else {
		res = r.solveLinear(open, kept)
	}
	res.Work = r.meter.Seconds()
	return res
}

// run is one solve.
type run struct {
	ctx   context.Context
	opts  lp.Options
	meter *work.Meter
}

func newRun(ctx context.Context, opts lp.Options) *run {
	r := &run{ctx: ctx, opts: opts}
	var checkpoint func() bool
	if opts.Checkpoint != nil {
		checkpoint = func() bool { return opts.Checkpoint(lp.Progress{Work: r.meter.Seconds()}) }
	}
	r.meter = work.NewMeter(ctx, checkpoint)
	return r
}

// stopStatus is the status of a solve that did not finish.
func (r *run) stopStatus() lp.Status {
	if r.ctx.Err() != nil {
		return lp.StopStatus(r.ctx)
	}
	return lp.OtherLimit
}

func (r *run) tell(res *lp.Result, x lp.Point) {
	if r.opts.Progress != nil {
		r.opts.Progress(lp.Progress{Objective: res.Objective, Bound: res.Bound, Point: x, Work: r.meter.Seconds()})
	}
}

// isWide reports whether the coefficients are so far apart that rounding may decide feasibility.
func isWide(p *lp.Problem) bool {
	const wide = 1e3
	sizes := p.Stats().Coefficients
	return sizes.Max > wide*sizes.Min
}

func flat(p *lp.Problem) *sparse.Problem { return (*sparse.Problem)(p) }
