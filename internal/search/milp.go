package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
)

const (
	// One step counts for up to latencyRange times the slowest query that is known to matter.
	latencyRange = 100
	// maxCuts bounds the plans excluded, one by one, where a solver's tolerances
	// have let it past a limit or a cost.
	maxCuts = 50
	// Of a gap, the solver gets solverShare, and held memory that is left out heldShare.
	solverShare, heldShare = 0.8, 0.1
	// solverNoise is the share by which an honest solver's bound may pass its own plan's cost.
	solverNoise = 1e-5
	// lp.Solve starts again, at a finer scale, once it has a plan over rescaled times
	// below its start. Bounds that low are not to be trusted while it runs.
	rescaled = 1000
	// The fallback takes over once the first solver has closed under leastPace of the gap in
	// a period of leastPatience, and patiencePerRow more for each row.
	leastPatience, patiencePerRow, leastPace = time.Second, 150 * time.Microsecond, 0.1
)

// request says how to solve a part's MILP.
type request struct {
	gap float64
	// noBound asks for a plan only.
	noBound bool
	// untimed is set where the caller counts the time.
	untimed bool
}

// solve solves a part's MILP, from its best plan, and offers it what comes out.
func (s *search) solve(ctx context.Context, p *part, req request) error {
	slowest := 0.0
	for _, q := range p.space.Queries {
		slowest = max(slowest, q.LeastMS[q.Root()])
	}
	if p.best != nil {
		slowest = slowestQuery(p.best)
	}
	m, err := s.model(ctx, p, req, latencyRange*slowest)
	for cuts := 0; err == nil; cuts++ {
		var unwanted *check.Plan
		unwanted, err = s.trySolvers(ctx, p, m, req)
		switch {
		case unwanted == nil:
			return err
		case cuts == maxCuts:
			s.stats.warn("the solver's tolerances keep letting plans past a limit or a cost, so a gap stays open")
			return nil
		case slowest > 0 && slowestQuery(unwanted) > latencyRange*slowest:
			slowest = slowestQuery(unwanted)
			m, err = s.model(ctx, p, req, latencyRange*slowest)
		default:
			decode.Exclude(m, unwanted.Graph, culprits(unwanted, p.space.IDs()))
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

// model builds a part's MILP.
func (s *search) model(ctx context.Context, p *part, req request, longestMS float64) (*formulation.Model, error) {
	if !req.untimed {
		defer s.stats.spent(&s.stats.Build, time.Now())
	}
	opts := formulation.Options{Plain: s.Method == Plain, LongestMS: longestMS, Names: lp.FeaturesOf(s.Solver).Names}
	if p.best != nil {
		// Another plan may have twice the nodes.
		opts.Negligible = heldShare * req.gap * p.bound / float64(2*len(p.best.Runs)+1)
	}
	m, err := formulation.Build(ctx, p.space, opts)
	if err != nil {
		return nil, err
	}
	return m, costterms.Add(ctx, m)
}

// trySolvers is solveOnce on the solver, and then if need be on the fallback. A
// failure costs a warning, and never the plan in hand.
func (s *search) trySolvers(ctx context.Context, p *part, m *formulation.Model, req request) (*check.Plan, error) {
	if !req.untimed {
		defer s.stats.spent(&s.stats.Solve, time.Now())
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	first, stop := context.WithCancel(ctx)
	defer stop()
	if s.Fallback != nil {
		patience := leastPatience + time.Duration(m.LP.NumRows())*patiencePerRow
		watching.Add(1)
		go func() {
			defer watching.Done()
			if stalls(first, patience, func() float64 { return s.gapOf(p) }) && s.Fallback() != nil {
				stop()
			}
		}()
	}
	unwanted, failed, err := s.trySolver(first, p, m, s.Solver, req)
	if (failed || first.Err() != nil) && err == nil && ctx.Err() == nil && s.Fallback != nil && s.Fallback() != nil {
		unwanted, failed, err = s.trySolver(ctx, p, m, s.Fallback(), req)
		if failed && first.Err() != nil {
			unwanted, _, err = s.trySolver(ctx, p, m, s.Solver, req)
		}
	}
	return unwanted, err
}

// stalls waits for a period in which a gap shrinks too little. It is false if ctx ends first.
func stalls(ctx context.Context, period time.Duration, gap func() float64) bool {
	for before := gap(); ; {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(period):
		}
		after := gap()
		if after >= (1-leastPace)*before {
			return true
		}
		before = after
	}
}

func (s *search) trySolver(
	ctx context.Context, p *part, m *formulation.Model, solver lp.Solver, req request,
) (unwanted *check.Plan, failed bool, err error) {
	s.stats.count(m.LP, solver)
	unwanted, err = s.solveOnce(ctx, p, m, solver, req)
	if err == nil || errors.As(err, new(*InfeasibleError)) {
		return unwanted, false, err
	}
	s.stats.fail(solver, err)
	return nil, true, nil
}

func (st *Stats) count(m *lp.Model, solver lp.Solver) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.Solves++
	if m.NumVars() >= st.Variables {
		st.Variables = m.NumVars()
		st.Rows = m.NumRows()
		st.Solver = solver.Name()
	}
}

func (st *Stats) fail(solver lp.Solver, err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.Failure = cmp.Or(st.Failure, err)
	prefix := "the solver " + solver.Name() + " failed"
	if !slices.ContainsFunc(st.Warnings, func(w string) bool { return strings.HasPrefix(w, prefix) }) {
		st.Warnings = append(st.Warnings, fmt.Sprintf("%s, and the search went on without its answer: %v", prefix, err))
	}
}

// solveOnce returns the solver's plan if that is illegal or leaves the gap open,
// although the solver is done.
func (s *search) solveOnce(ctx context.Context, p *part, m *formulation.Model, solver lp.Solver, req request) (*check.Plan, error) {
	start, before := time.Now(), p.cost()
	// Excluded plans are illegal or no better than the best, so a bound holds up to that.
	offer := func(found *check.Plan, bound float64) {
		if req.noBound || math.IsNaN(bound) {
			bound = 0
		}
		s.offer(p, found, bound)
	}
	opts := lp.Options{Gap: solverShare * req.gap, Logger: s.Logger}
	if p.best != nil {
		opts.Start = decode.Start(m, p.best.Graph)
	}
	opts.Progress = func(now lp.Progress) {
		if found, err := decoded(m, now.Point); err == nil {
			offer(found, 0)
		}
		if now.Bound > before/rescaled {
			offer(nil, now.Bound)
		}
	}
	res, err := lp.Solve(ctx, m.LP, solver, opts)
	if err != nil {
		return nil, err
	}
	s.Logger.Debug("milp", "queries", len(p.space.Queries), "edges", p.space.Size(), "variables", m.LP.NumVars(), "rows", m.LP.NumRows(),
		"solver", solver.Name(), "status", res.Status, "from", before, "objective", res.Objective, "bound", res.Bound, "took", time.Since(start))
	if res.Status == lp.Infeasible || res.Status == lp.InfeasibleOrUnbounded {
		if p.best == nil {
			return nil, &InfeasibleError{p.space.IDs()}
		}
		offer(nil, before) // only an excluded start lets lp.Solve say so
		return nil, nil
	}
	found, err := decoded(m, res.Point)
	if err != nil {
		return nil, err
	}
	if found.Better(nil) && found.Objective < res.Bound*(1-solverNoise) {
		return nil, fmt.Errorf("its bound %g is above the cost %g of its own plan", res.Bound, found.Objective)
	}
	offer(found, res.Bound)
	done := res.Status == lp.Optimal || res.Status == lp.Inexact
	if !done && ctx.Err() == nil && res.Status != lp.TimeLimit {
		return nil, fmt.Errorf("it stopped with the status %v", res.Status)
	}
	if !done || p.best != nil && (req.noBound || p.gap() <= req.gap*p.cost()) {
		return nil, nil
	}
	return found, nil
}

// decoded returns the plan of a point, legal or not, or nil if there is no point.
func decoded(m *formulation.Model, x lp.Point) (*check.Plan, error) {
	if x == nil {
		return nil, nil
	}
	found, err := decode.Plan(m, x)
	var illegal *decode.IllegalError
	if errors.As(err, &illegal) {
		return illegal.Plan, nil
	}
	return found, err
}

// culprits are the queries whose routes, together, make a plan unwanted: a late
// query and those that share a scan with it, or else all of them.
func culprits(unwanted *check.Plan, all []int32) []int32 {
	if len(unwanted.Violations) == 0 || unwanted.Violations[0].Rule != check.MaxLatency {
		return all
	}
	late := unwanted.Violations[0].Query
	queries := []int32{late}
	for n, run := range unwanted.Runs {
		if unwanted.Candidate(int32(n)).Scan != nil && slices.Contains(run.Queries, late) {
			queries = append(queries, run.Queries...)
		}
	}
	return queries
}
