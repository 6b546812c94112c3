package highs

import (
	"context"
	"errors"
	"math"

	"github.com/coplan/coplan/lp"
)

// HiGHS 1.15 calls about one in a hundred badly scaled integer programs
// infeasible, and now and then proves a false optimum of a well scaled one. No
// setting is free of that, but different settings fail on different models. So
// a claim stands only once other settings have tried to refute it.
const (
	// smallModel is the most nonzeros at which an optimum is confirmed. Above it,
	// a run without presolve can take many times as long as the first.
	smallModel = 20_000
	// confirmNodes limits a run that only confirms.
	confirmNodes = 100
	// refutation is the share of its size by which a point must beat a bound.
	refutation = 1e-7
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

	// best is the start or the best exact point, or nil.
	best lp.Point
	// claim is a finished result that best does not refute, or nil.
	claim *lp.Result
	// firm says that the claim needs no help from HiGHS's tolerances.
	firm bool
	// assents counts the runs that agree with the claim.
	assents int
	// vague is the first result that settled nothing, and failure the first error.
	vague   *lp.Result
	failure error
	// told is the objective of the best point that Progress has heard of.
	told float64
}

func solve(ctx context.Context, c *capi, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	if _, chosen := opts.Params["presolve"]; chosen {
		return newRun(ctx, c, p, opts).wait()
	}
	t := &trial{c: c, p: p, opts: opts, best: opts.Start, told: lp.Inf}
	for _, s := range settings {
		if s.presolve && opts.NoPresolve {
			continue
		}
		res, err := t.run(ctx, s)
		switch {
		case errors.Is(err, lp.ErrBadParam), errors.Is(err, errRefused):
			return nil, err
		case err != nil && t.failure == nil:
			t.failure = err
		case err == nil:
			t.weigh(res)
		}
		if t.claim == nil && err == nil && isStopped(res) {
			return t.withBest(res), nil
		}
		if t.isSettled() || err == nil && isStopped(res) || ctx.Err() != nil {
			break
		}
	}
	return t.verdict()
}

func (t *trial) run(ctx context.Context, s setting) (*lp.Result, error) {
	opts := t.opts
	opts.NoPresolve = !s.presolve
	if t.claim != nil {
		opts.NodeLimit = confirmNodes
	}
	scaled := scaleColumns(widened(t.p, s.widening), s.columnSize)
	opts.Start = scaled.into(t.best)
	if opts.Progress != nil {
		opts.Progress = func(now lp.Progress) {
			now.Point = scaled.back(now.Point)
			t.tell(now)
		}
	}
	r := newRun(ctx, t.c, scaled.Problem, opts)
	r.tolerance = s.tolerance
	res, err := r.wait()
	if err == nil {
		res.Point = scaled.back(res.Point)
		res.ReducedCosts = scaled.into(res.ReducedCosts)
	}
	return res, err
}

// tell passes on a report, but not one that would end the solve before it is confirmed.
func (t *trial) tell(now lp.Progress) {
	if now.Objective >= t.told {
		now.Objective, now.Point = t.told, nil
	}
	t.told = now.Objective
	if t.confirmsOptima() && t.closesGap(now.Objective, now.Bound) {
		now.Bound = -lp.Inf
	}
	if now.Point != nil || now.Bound > -lp.Inf {
		t.opts.Progress(now)
	}
}

func (t *trial) closesGap(objective, bound float64) bool {
	return objective < lp.Inf && objective-bound <= max(t.opts.Gap*math.Abs(objective), t.opts.AbsGap)
}

func (t *trial) confirmsOptima() bool { return len(t.p.Value) <= smallModel && t.p.IsMIP() }

func (t *trial) isSettled() bool {
	switch {
	case t.claim == nil:
		return false
	case t.claim.Status == lp.Infeasible:
		sizes := t.p.Stats().Coefficients
		return t.assents >= 2 && (sizes.Max < wideSpread*sizes.Min || len(t.p.Value) > smallModel)
	case t.claim.Status == lp.Optimal && t.confirmsOptima():
		return t.assents >= 2 && t.firm
	}
	return true
}

// weigh takes in the result of one run.
func (t *trial) weigh(res *lp.Result) {
	x := snapped(t.p, res.Point)
	exact := x != nil && holdsExactly(t.p, x)
	feasible := exact || x != nil && t.p.Check(x) == nil
	if exact && (t.best == nil || t.p.Objective(x) < t.p.Objective(t.best)) {
		t.best = x
	}
	if t.claim != nil && (t.refutes(t.claim) || feasible && t.claim.Status == lp.Infeasible) {
		t.claim = nil
	}
	switch {
	case t.refutes(res):
	case res.Status == lp.Optimal && feasible:
		res.Point, res.Objective = x, t.p.Objective(x)
		t.assent(res, exact && t.closesGap(res.Objective-refutation, res.Bound))
	case res.Status == lp.Infeasible && t.claim != nil && t.claim.HasPoint():
	case res.Status == lp.Infeasible, res.Status == lp.Unbounded, res.Status == lp.InfeasibleOrUnbounded:
		t.assent(res, false)
	case t.vague == nil && !isStopped(res):
		t.vague = res
	}
}

// assent counts a run that agrees with the claim, or makes it.
func (t *trial) assent(res *lp.Result, firm bool) {
	switch {
	case t.claim == nil:
		t.claim, t.firm, t.assents = res, firm, 0
	case firm && !t.firm:
		t.claim, t.firm = res, true
	}
	t.assents++
}

// refutes reports whether the best point shows the bound of res to be false.
func (t *trial) refutes(res *lp.Result) bool {
	if t.best == nil {
		return false
	}
	objective := t.p.Objective(t.best)
	return res.Bound > objective+refutation*(1+math.Abs(objective))
}

// verdict is the answer once no more runs are to come.
func (t *trial) verdict() (*lp.Result, error) {
	doubted := t.claim != nil && t.claim.Status == lp.Infeasible && t.vague != nil && t.vague.HasPoint()
	switch {
	case t.claim != nil && !doubted:
		return t.claim, nil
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
	if t.best != nil {
		res.Point, res.Objective = t.best, t.p.Objective(t.best)
		res.Duals, res.ReducedCosts = nil, nil
	}
	return res
}

func isStopped(res *lp.Result) bool {
	return res.Status == lp.TimeLimit || res.Status == lp.Interrupted || res.Status == lp.OtherLimit
}
