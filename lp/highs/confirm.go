package highs

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/coplan/coplan/lp"
)

// HiGHS 1.15 calls about one in a hundred badly scaled integer programs
// infeasible, and now and then proves a false optimum of a well scaled one. No
// setting is free of that, but different settings fail on different models. So
// a claim stands only once another setting has tried to refute it.
const (
	// smallModel is the most nonzeros at which an optimum is confirmed. Above it,
	// a run without presolve can take many times as long as the first.
	smallModel = 20_000
	// confirmNodes limits a run that only confirms.
	confirmNodes = 100
	// objectiveError is the share of its terms by which an objective may be off.
	objectiveError = 1e-7
	// wideSpread is a ratio of coefficients from which a model counts as badly scaled.
	wideSpread = 1e3
)

// A setting is one way to run HiGHS.
type setting struct {
	presolve bool
	// columnSize, if not 0, is the size to which continuous columns are scaled down.
	columnSize float64
	// tolerance, if not 0, replaces HiGHS's feasibility tolerances.
	tolerance float64
	// widening is how far each row gives way.
	widening float64
}

var settings = []setting{
	{presolve: true},
	{columnSize: 1 << 10},
	{tolerance: 1e-9},
	{columnSize: 1, tolerance: 1e-8},
	{presolve: true, columnSize: 1, widening: 1e-6},
	{columnSize: 1, widening: 1e-6},
}

// trial is a solve under one setting after another, until a claim stands.
type trial struct {
	c    *capi
	p    *lp.Problem
	opts lp.Options

	// best is the best point that holds exactly, or nil.
	best lp.Point
	// feasible says that some point has passed the check.
	feasible bool
	// claim is a finished result that no point has refuted, or nil.
	claim *lp.Result
	// firm says that the claim is an optimum that needs no help from HiGHS's tolerances.
	firm bool
	// assents counts the runs that agree with the claim.
	assents int
	// vague is the first result that settled nothing, and failure the first error.
	vague   *lp.Result
	failure error
	// told is the objective of the best point that Progress has heard of.
	told float64
	// work is that of the runs that have ended, and refused says that a checkpoint has returned false.
	work    float64
	refused bool
}

func solve(ctx context.Context, c *capi, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	if _, chosen := opts.Params["presolve"]; chosen {
		return newRun(ctx, c, p, opts).wait()
	}
	t := &trial{c: c, p: p, opts: opts, told: lp.Inf}
	res, err := t.solve(ctx)
	if err == nil {
		res.Work = t.work
	}
	return res, err
}

func (t *trial) solve(ctx context.Context) (*lp.Result, error) {
	opts := t.opts
	t.notePoint(opts.Start)
	for next := 0; next < len(settings) && !t.isSettled(); {
		s := settings[next]
		if s.presolve && opts.NoPresolve {
			next++
			continue
		}
		confirming := t.claim != nil
		res, err := t.run(ctx, s)
		if errors.Is(err, lp.ErrBadParam) || errors.Is(err, errRefused) {
			return nil, err
		}
		if err != nil {
			t.failure = cmp.Or(t.failure, err)
			next++
			continue
		}
		t.mend(ctx, res)
		t.weigh(res)
		switch {
		case !isStopped(res):
			next++
		case t.claim != nil: // the model is too hard to confirm any further
			return t.verdict()
		case !confirming || ctx.Err() != nil || t.refused:
			return t.withBest(res), nil
		default: // it refuted the claim, and now runs again without our node limit
		}
	}
	return t.verdict()
}

func (t *trial) run(ctx context.Context, s setting) (*lp.Result, error) {
	if ctx.Err() != nil {
		return &lp.Result{Status: lp.StopStatus(ctx), Bound: -lp.Inf}, nil
	}
	opts := t.opts
	opts.NoPresolve = !s.presolve
	if t.claim != nil {
		opts.NodeLimit = min(cmp.Or(opts.NodeLimit, confirmNodes), confirmNodes)
	}
	if t.best != nil && (opts.Start == nil || t.p.Objective(t.best) < t.p.Objective(opts.Start)) {
		opts.Start = t.best
	}
	scaled := scaleColumns(widened(t.p, s.widening), s.columnSize)
	opts.Start = scaled.into(opts.Start)
	if opts.Progress != nil {
		opts.Progress = func(now lp.Progress) {
			now.Point = scaled.back(now.Point)
			now.Work += t.work
			t.tell(now)
		}
	}
	if opts.Checkpoint != nil {
		opts.Checkpoint = func(now lp.Progress) bool {
			t.refused = t.refused || !t.opts.Checkpoint(lp.Progress{Work: t.work + now.Work})
			return !t.refused
		}
	}
	r := newRun(ctx, t.c, scaled.Problem, opts)
	r.tolerance = s.tolerance
	res, err := r.wait()
	if err == nil {
		t.work += res.Work
		res.Point = scaled.back(res.Point)
		res.ReducedCosts = scaled.into(res.ReducedCosts)
	}
	return res, err
}

// mend replaces a point that leans on the integer solver's tolerance by an exact
// one with the same integer values, if the simplex method finds one.
func (t *trial) mend(ctx context.Context, res *lp.Result) {
	if res.Status != lp.Optimal || !t.isSmall() || !t.p.IsMIP() {
		return
	}
	x := snapped(t.p, res.Point)
	if holdsExactly(t.p, x) {
		return
	}
	fixed, err := newRun(ctx, t.c, withIntegersAt(t.p, x), lp.Options{Gap: t.opts.Gap, NoPresolve: true}).wait()
	if err != nil || !fixed.HasPoint() {
		return
	}
	x = snapped(t.p, fixed.Point)
	if holdsExactly(t.p, x) {
		res.Point, res.Objective = x, t.p.Objective(x)
	}
}

// tell passes on a report, but not a bound that would end the solve before it is confirmed.
func (t *trial) tell(now lp.Progress) {
	if now.Objective >= t.told {
		now.Objective, now.Point = t.told, nil
	}
	t.told = now.Objective
	if t.isSmall() && t.closesGap(now.Objective, now.Bound) {
		now.Bound = -lp.Inf
	}
	if now.Point != nil || now.Bound > -lp.Inf {
		t.opts.Progress(now)
	}
}

func (t *trial) closesGap(objective, bound float64) bool {
	return objective < lp.Inf && objective-bound <= max(t.opts.Gap*math.Abs(objective), t.opts.AbsGap)
}

func (t *trial) isSmall() bool { return len(t.p.Value) <= smallModel }

func (t *trial) isSettled() bool {
	switch {
	case t.claim == nil: // a large model's point is cheaper to mend than to find again
		return !t.isSmall() && t.vague != nil && t.vague.HasPoint()
	case t.claim.Status == lp.Optimal:
		return !t.isSmall() || !t.p.IsMIP() || t.assents >= 2 && t.firm
	}
	sizes := t.p.Stats().Coefficients
	return t.assents >= 2 && (!t.isSmall() || sizes.Max < wideSpread*sizes.Min)
}

// notePoint returns x snapped to its bounds if it then passes the check, else nil.
func (t *trial) notePoint(x lp.Point) (checked lp.Point, exact bool) {
	if x == nil {
		return nil, false
	}
	x = snapped(t.p, x)
	if t.p.Check(x) != nil {
		return nil, false
	}
	t.feasible = true
	exact = holdsExactly(t.p, x)
	if exact && (t.best == nil || t.p.Objective(x) < t.p.Objective(t.best)) {
		t.best = x
	}
	return x, exact
}

// weigh takes in the result of one run.
func (t *trial) weigh(res *lp.Result) {
	x, exact := t.notePoint(res.Point)
	if t.claim != nil && t.refutes(t.claim) {
		t.claim = nil
	}
	switch {
	case t.refutes(res) || isStopped(res):
	case res.Status == lp.Optimal && x != nil:
		res.Point, res.Objective = x, t.p.Objective(x)
		t.assent(res, exact && t.closesGap(res.Objective-t.noise(x)/10, res.Bound))
	case res.Status == lp.Infeasible, res.Status == lp.Unbounded, res.Status == lp.InfeasibleOrUnbounded:
		t.assent(res, false)
	case t.vague == nil:
		t.vague = res
	}
}

// assent counts a finished run for the claim, or makes it the claim.
func (t *trial) assent(res *lp.Result, firm bool) {
	switch {
	case t.claim == nil || rank(res.Status) > rank(t.claim.Status):
		t.claim, t.firm, t.assents = res, firm, 1
	case t.claim.Status == lp.Optimal && !firm && !t.supportsOptimum(res):
	case firm && !t.firm:
		t.claim, t.firm = res, true
		t.assents++
	default:
		t.assents++
	}
}

// supportsOptimum reports whether the bound of res leaves no room for a better point than the claim's.
func (t *trial) supportsOptimum(res *lp.Result) bool {
	return res.Status == lp.Optimal && t.closesGap(t.claim.Objective-t.noise(t.claim.Point), res.Bound)
}

// rank orders claims by their evidence: a point, a ray, or only a failure to find either.
func rank(status lp.Status) int {
	switch status {
	case lp.Optimal:
		return 2
	case lp.Unbounded:
		return 1
	}
	return 0
}

// refutes reports whether a point shows res to be false.
func (t *trial) refutes(res *lp.Result) bool {
	if res.Status == lp.Infeasible {
		return t.feasible
	}
	return t.best != nil && res.Bound > t.p.Objective(t.best)+t.noise(t.best)
}

// noise is how far the objective at x may be off.
func (t *trial) noise(x lp.Point) float64 {
	size := 1 + math.Abs(t.p.Offset)
	for j, c := range t.p.Cost {
		size += math.Abs(c * x[j])
	}
	return objectiveError * size
}

// verdict is the answer once no more runs are to come.
func (t *trial) verdict() (*lp.Result, error) {
	nearPoint := t.vague != nil && t.vague.HasPoint() && !t.refutes(t.vague)
	switch {
	case t.claim != nil && (t.claim.Status != lp.Infeasible || !nearPoint):
		return t.claim, nil
	case nearPoint:
		return t.vague, nil // lp.Solve tries to mend its point
	case t.vague != nil:
		return t.withBest(t.vague), nil
	case t.failure != nil:
		return nil, t.failure
	}
	return t.withBest(&lp.Result{Status: lp.Inexact, Bound: -lp.Inf}), nil
}

// withBest gives a result that proves no optimum the best point of all runs.
func (t *trial) withBest(res *lp.Result) *lp.Result {
	if t.refutes(res) {
		res.Bound = -lp.Inf
	}
	if t.best != nil && (!res.HasPoint() || t.p.Objective(t.best) <= res.Objective) {
		res.Point, res.Objective = t.best, t.p.Objective(t.best)
		res.Duals, res.ReducedCosts = nil, nil
	}
	return res
}

func isStopped(res *lp.Result) bool {
	return res.Status == lp.TimeLimit || res.Status == lp.Interrupted || res.Status == lp.OtherLimit
}
