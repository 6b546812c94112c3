package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/lp"
)

// Why a MILP was left unsolved, besides the end of its context.
var (
	errBudget  = errors.New("its work is spent")
	errOutdone = errors.New("another worker has a much better plan")
	errSolver  = errors.New("the solver could not finish")
)

// milp is the solving of one space's MILP, for a job.
type milp struct {
	*job
	space *contexts.Space
	// best is the plan to start from, or nil, and becomes the best that is found. bound is one on the space.
	best  *check.Plan
	bound float64
	// gap is the relative gap to reach, and budget, unless 0, the ticks to do it in.
	gap    float64
	budget int64
	// whole is set if the space has every better plan of the job's part. The job then gets all plans and bounds.
	whole bool

	model *formulation.Model
	// slowestMS is the latency that the model is written for.
	slowestMS float64
}

// solveOnAny hands the model on to the second solver, if the first cannot finish. A failure costs
// a warning, and never the plan in hand.
func (m *milp) solveOnAny(ctx context.Context) error {
	err := m.solve(ctx, m.Solver)
	if errors.Is(err, errSolver) && m.secondSolver() != nil {
		err = m.solve(ctx, m.secondSolver())
	}
	if errors.Is(err, errSolver) {
		return nil
	}
	return err
}

// solve returns nil once the gap is reached. The model is a relaxation, and solvers have tolerances,
// so it cuts off each optimum that is illegal or dearer than it seems, and solves again.
func (m *milp) solve(ctx context.Context, solver lp.Solver) error {
	for _, q := range m.space.Queries {
		m.slowestMS = max(m.slowestMS, q.LeastMS[q.Root()])
	}
	if m.best != nil {
		m.slowestMS = slowestQuery(m.best)
	}
	err := m.write(ctx, solver)
	for cuts := 0; err == nil; cuts++ {
		var unwanted *check.Plan
		unwanted, err = m.optimum(ctx, solver)
		switch {
		case unwanted == nil:
			return err
		case cuts == maxCuts:
			m.post(func() { m.stats.warn("the solver's tolerances keep letting plans past a limit or a cost") })
			return errSolver
		case m.slowestMS > 0 && slowestQuery(unwanted) > latencyRange*m.slowestMS:
			m.slowestMS = slowestQuery(unwanted)
			err = m.write(ctx, solver)
		default:
			decode.Cut(m.model, unwanted)
		}
	}
	return err
}

func slowestQuery(p *check.Plan) (ms float64) {
	for _, latency := range p.Bill.LatencyMS {
		ms = max(ms, latency)
	}
	return ms
}

func (m *milp) write(ctx context.Context, solver lp.Solver) (err error) {
	start := time.Now()
	opts := formulation.Options{Plain: m.Formulation == Plain, Names: lp.FeaturesOf(solver).Names, LongestMS: latencyRange * m.slowestMS, Slack: rowSlack}
	if m.best != nil {
		// Another plan may have twice the nodes.
		opts.Negligible = heldShare * m.gap * m.bound / float64(2*len(m.best.Runs)+1)
	}
	if m.model, err = formulation.Build(ctx, m.space, opts); err == nil {
		err = costterms.Add(ctx, m.model)
	}
	m.modelling += time.Since(start)
	if err != nil {
		return err
	}
	return work.Spend(ctx, ticksToModel*m.space.Size())
}

// optimum solves the model as it is. It returns the solver's plan if that does not reach the gap.
func (m *milp) optimum(ctx context.Context, solver lp.Solver) (unwanted *check.Plan, err error) {
	before := costOf(m.best)
	res, err := m.call(ctx, solver)
	if err != nil {
		return nil, err
	}
	if res.Status == lp.Infeasible || res.Status == lp.InfeasibleOrUnbounded {
		if m.best == nil {
			return nil, &InfeasibleError{m.space.IDs()}
		}
		m.take(nil, before) // only a start that was cut off lets lp.Solve say so
		return nil, nil
	}
	found, err := m.decoded(res.Point)
	if found.Better(nil) && found.Objective < res.Bound*(1-solverNoise) {
		err = fmt.Errorf("its bound %g is above the cost %g of its own plan", res.Bound, found.Objective)
	}
	if err != nil {
		return nil, m.fail(solver, err)
	}
	m.take(found, res.Bound)
	switch {
	case m.best != nil && (m.best.Objective-m.bound <= m.gap*m.best.Objective || !m.whole && res.Status == lp.Optimal):
		return nil, nil
	case res.Status == lp.Optimal || res.Status == lp.Inexact && found != nil:
		return found, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case res.Status == lp.TimeLimit:
		m.post(func() { m.outOfTime = true })
		return nil, errSolver
	}
	return nil, m.fail(solver, fmt.Errorf("it stopped with the status %v", res.Status))
}

// call runs the solver, and spends its work. One that has checkpoints is paused there. Any
// other gets a number of nodes, and if it uses them up, starts again with more.
func (m *milp) call(ctx context.Context, solver lp.Solver) (*lp.Result, error) {
	features, before, firstBound := lp.FeaturesOf(solver), costOf(m.best), m.bound
	opts := lp.Options{Gap: solverShare * m.gap, Seed: int(m.Seed % math.MaxInt32)}
	if !features.Checkpoint && features.NodeLimit && (m.isPortfolio() || m.limited()) {
		opts.NodeLimit = firstNodes
	}
	for ; ; opts.NodeLimit *= nodeGrowth {
		var stop error
		var spent int64
		spend := func(units float64) error {
			ticks := int64(units*work.Unit) - spent
			spent += ticks
			return work.Spend(ctx, ticks)
		}
		opts.Checkpoint = func(now lp.Progress) bool {
			found, _ := m.decoded(now.Point) // the result reports a point that is no plan
			m.take(found, when(now.Bound > before/rescaled, now.Bound))
			stop = m.reasonToStop(spend(now.Work), spent, firstBound)
			return stop == nil
		}
		if m.best != nil {
			opts.Start = decode.Start(m.model, m.best.Graph)
		}
		res, err := lp.Solve(ctx, m.model.LP, solver, opts)
		if err != nil {
			return nil, m.fail(solver, err)
		}
		solved := &Stats{Solves: 1, Variables: m.model.LP.NumVars(), Rows: m.model.LP.NumRows(), Solver: solver.Name()}
		m.post(func() { m.stats.addSolves(solved) })
		if res.Status != lp.OtherLimit || stop == nil && opts.NodeLimit == 0 {
			work.Owe(ctx, int64(res.Work*work.Unit)-spent)
			return res, nil
		}
		found, _ := m.decoded(res.Point)
		m.take(found, res.Bound)
		if stop == nil && m.budget > 0 {
			stop = errBudget
		}
		if stop = cmp.Or(stop, spend(res.Work)); stop != nil {
			return nil, stop
		}
	}
}

func (m *milp) reasonToStop(ended error, spent int64, firstBound float64) error {
	switch {
	case ended != nil:
		return ended
	case m.budget > 0 && spent > m.budget:
		return errBudget
	case m.whole && m.best != nil && m.best.Objective-m.cost() > worthRestarting*max(0, m.best.Objective-firstBound):
		return errOutdone
	}
	return nil
}

// take keeps a plan, which may be illegal or nil, and a bound. What was cut off is illegal or
// no better than the best, so a bound holds up to that.
func (m *milp) take(found *check.Plan, bound float64) {
	if found.Better(m.best) {
		m.best = found
	}
	if bound > m.bound {
		m.bound = bound
	}
	m.bound = min(m.bound, costOf(m.best))
	if m.whole {
		m.offer(m.best)
		m.prove(min(bound, m.bound))
	}
}

func (m *milp) fail(solver lp.Solver, err error) error {
	m.post(func() { m.stats.fail(solver.Name(), err) })
	return errSolver
}

// decoded returns the plan of a point, legal or not, or nil if there is no point.
func (m *milp) decoded(x lp.Point) (*check.Plan, error) {
	if x == nil {
		return nil, nil
	}
	found, err := decode.Plan(m.model, x)
	var illegal *decode.IllegalError
	if errors.As(err, &illegal) {
		return illegal.Plan, nil
	}
	return found, err
}
