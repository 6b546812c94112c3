package lp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// ErrBadSolution is wrapped when a back end's answer fails the checks of [Solve].
var ErrBadSolution = errors.New("the solver's answer is wrong")

var errNoSolver = errors.New("lp.Solve needs a model and a solver")

// Solve solves m on a back end, and checks the answer.
//
// A returned point satisfies the model (see [Problem.Check]), its integer
// variables are exactly whole, and its objective is computed here. The status
// is Optimal only if that objective is within the gap of the bound, and the
// claim has withstood its duals or a short search by the built-in solver. When
// ctx ends, Solve returns the best point and bound so far, and no error.
func Solve(ctx context.Context, m *Model, solver Solver, opts Options) (*Result, error) {
	switch {
	case m == nil || missing(solver):
		return nil, errNoSolver
	case m.err != nil:
		return nil, m.err
	case len(opts.Start) > m.NumVars():
		return nil, fmt.Errorf("the warm start has %d values for %d variables", len(opts.Start), m.NumVars())
	}
	opts, err := opts.withDefaults(solver)
	if err != nil {
		return nil, err
	}
	p := m.problemFor(opts)
	opts.Start = feasibleStart(p, opts)

	j := newJob(ctx, p, solver, opts)
	res, err := j.solve(p)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", solver.Name(), err)
	}
	if status := j.stopStatus(); j.refused || status != Unknown && res.Status == Inexact {
		res.Status, res.Duals, res.ReducedCosts = status, nil, nil
	}
	res.Work, res.Corrected, res.model = j.work, j.refuted, m.lineage
	return res, nil
}

// solve answers in the units of p.
func (j *job) solve(p *Problem) (*Result, error) {
	start := j.opts.Start
	scaled := p.Scaled(start)
	if start != nil && scaled.largestGain(start) > hugeGain {
		scaled = p.Scaled(nil)
	}
	res, err := j.attempt(scaled, j.options(scaled, start))
	// The optimum may turn out far below what set the scale: then look again.
	for err == nil && res.isSearched() && scaled.coarse(res.Point) {
		finer := p.Scaled(res.Point)
		if math.Abs(finer.Scale) <= math.Abs(scaled.Scale) {
			break
		}
		scaled = finer
		res, err = j.attempt(scaled, j.options(scaled, res.Point))
	}
	if err != nil {
		return nil, err
	}
	if res.isSearched() && (res.Status == Inexact || j.refuted && j.features.Duals && !p.IsMIP()) {
		res = j.retry(scaled, res)
	}
	if res.Status == Inexact {
		res = j.confirm(scaled, j.options(scaled, start), res, thorough)
	}
	scaled.doubtIfCoarse(res, j.opts.Gap)
	res.unscale(p, scaled.Scale)
	return res, nil
}

// isSearched reports whether the point is the best that a whole search found.
func (r *Result) isSearched() bool {
	return r.HasPoint() && (r.Status == Optimal || r.Status == Inexact)
}

func feasibleStart(p *Problem, opts Options) Point {
	if opts.Start == nil {
		return nil
	}
	x, err := p.checked(p.Complete(opts.Start))
	if err != nil && opts.Logger != nil {
		opts.Logger.Debug("ignoring an infeasible warm start", "model", p.Name, "cause", err)
	}
	return x
}

// attemptOnce runs the back end once on a scaled problem, and checks its answer.
func (j *job) attemptOnce(p *Problem, opts Options) (*Result, error) {
	if res := solveTrivial(p); res != nil {
		return res, nil
	}
	if status := j.stopStatus(); status != Unknown {
		return j.verify(p, opts, &Result{Status: status, Bound: -Inf})
	}
	res, err := j.run(p, j.listening(p, opts))
	if err == nil {
		res, err = j.verify(p, opts, res)
	}
	if err != nil {
		return nil, err
	}
	return j.confirm(p, opts, res, brief), nil
}

// retry gives the back end an easier form of p, for which it has left res unproven.
// A linear program gets larger costs, beside which the dual tolerance matters less.
// An integer program gets bounds, from which presolve can shrink a big-M.
func (j *job) retry(p *Problem, res *Result) *Result {
	easier := *p
	if !p.IsMIP() {
		easier.Cost = slices.Clone(p.Cost)
		easier.multiply(powerOfTwoBelow(max(1, min(1<<16, costCeiling/spanOf(p.Cost).Max))))
	} else if easier.Upper = p.affordable(res.Point); j.refuted || j.features.Trusted || slices.Equal(easier.Upper, p.Upper) {
		return res
	}
	opts := j.options(&easier, res.Point)
	opts.NoPresolve = opts.NoPresolve || !p.IsMIP()
	again, err := j.attempt(&easier, opts)
	switch {
	case err != nil: // the first answer is still good
	case again.Status == Optimal || again.Status == Unbounded:
		again.unscale(p, easier.Scale/p.Scale)
		return again
	case res.Status == Inexact:
		res.keepBetter(p, again.Point)
		if j.refuted {
			res.Bound = again.Bound * p.Scale / easier.Scale
		}
	}
	return res
}

// solveTrivial answers the models that back ends get wrong or refuse.
func solveTrivial(p *Problem) *Result {
	for j := range p.Lower {
		if p.Lower[j] > p.Upper[j] { // no whole number between the bounds
			return &Result{Status: Infeasible, Bound: Inf}
		}
	}
	for i := range p.NumRows() {
		if p.RowStart[i] == p.RowStart[i+1] && (p.RowLower[i] > 1e-9 || p.RowUpper[i] < -1e-9) {
			return &Result{Status: Infeasible, Bound: Inf}
		}
	}
	if p.NumVars() == 0 {
		return &Result{Status: Optimal, Point: Point{}, Objective: p.Offset, Bound: p.Offset, Duals: make([]float64, p.NumRows())}
	}
	return nil
}

// checked returns x rounded, if it passes the check both before and after.
func (p *Problem) checked(x Point) (Point, error) {
	if err := p.Check(x); err != nil {
		return nil, err
	}
	whole := p.rounded(x)
	if !slices.Equal(whole, x) {
		if err := p.Check(whole); err != nil {
			return nil, err
		}
	}
	return whole, nil
}

// rounded returns x with whole integer variables.
func (p *Problem) rounded(x Point) Point {
	x = slices.Clone(x)
	for j, integer := range p.Integer {
		if integer {
			x[j] = math.Round(x[j])
		}
		x[j] = unsigned(x[j])
	}
	return x
}

func (r *Result) unscale(model *Problem, scale float64) {
	r.Objective, r.Bound = math.NaN(), unsigned(r.Bound/scale)
	if r.HasPoint() {
		r.Objective = model.Objective(r.Point)
	}
	for _, duals := range [][]float64{r.Duals, r.ReducedCosts} {
		for i := range duals {
			duals[i] = unsigned(duals[i] / scale)
		}
	}
}

// unsigned turns -0 into 0.
func unsigned(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}
