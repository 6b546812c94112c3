package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/greedy"
	"github.com/coplan/coplan/internal/judge"
	"github.com/coplan/coplan/lp"
)

// request says how to solve a part's MILP.
type request struct {
	gap float64
	// noBound asks for a plan only.
	noBound bool
	// longestMS is as in formulation.Options.
	longestMS float64
}

const latencyRange = 100

// maxCuts bounds the plans excluded, one by one, where a solver's tolerances
// have let it past a limit or a cost.
const maxCuts = 50

// model builds the exact MILP of a space. See costterms.Add for negligible.
func model(ctx context.Context, space *contexts.Space, opts formulation.Options, negligible float64) (*formulation.Model, error) {
	m, err := formulation.Build(ctx, space, opts)
	if err != nil {
		return nil, err
	}
	return m, costterms.Add(ctx, m, negligible)
}

// solve solves a part's MILP, from its best plan, and offers it what comes out.
func (s *search) solve(ctx context.Context, p *part, req request) error {
	slowest := 0.0
	for _, q := range p.space.Queries {
		slowest = max(slowest, q.Least[q.Root()])
	}
	if p.best != nil {
		slowest = slowestQuery(p.space.Cost.Bill(p.best.Graph))
	}
	// Latencies count up to a multiple of the slowest known to matter. A solution
	// with more than that makes it the slowest.
	for req.longestMS = latencyRange * slowest; ; {
		slower, err := s.solveModel(ctx, p, req)
		if slower == 0 || err != nil {
			return err
		}
		req.longestMS = latencyRange * slower
	}
}

func slowestQuery(bill *cost.Bill) (ms float64) {
	for _, latency := range bill.LatencyMS {
		ms = max(ms, latency)
	}
	return ms
}

// solveModel returns a latency if the model must be built again to count it.
func (s *search) solveModel(ctx context.Context, p *part, req request) (slower float64, err error) {
	start, negligible := time.Now(), 0.0
	if p.best != nil && !p.space.Plain {
		// A tenth of the gap, spread over twice the nodes that a plan has.
		negligible = req.gap * p.bound / float64(20*len(p.best.Nodes)+1)
	}
	named, ok := s.Solver.(lp.NameUser)
	opts := formulation.Options{Names: ok && named.UsesNames(), LongestMS: req.longestMS}
	if p.best != nil && !p.space.Plain {
		opts.MaxRows = 4 * largestMILP
	}
	m, err := model(ctx, p.space, opts, negligible)
	if errors.Is(err, contexts.ErrTooLarge) {
		return 0, nil // the part keeps its plan and its gap
	} else if err != nil {
		return 0, err
	}
	s.count(m, start)
	for range maxCuts {
		g, verdict, err := s.solveOnce(ctx, p, m, req)
		if err != nil || g == nil {
			return 0, err
		}
		if slower = slowestQuery(verdict.Bill); req.longestMS > 0 && slower > req.longestMS {
			return slower, nil
		}
		m.Exclude(g.Choice(), culprits(g, verdict, p.space.IDs()))
	}
	return 0, nil
}

func (s *search) count(m *formulation.Model, since time.Time) {
	s.spent(&s.out.Build, since)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out.Solves++; m.LP.NumVars() > s.out.Variables {
		s.out.Variables, s.out.Rows = m.LP.NumVars(), m.LP.NumRows()
	}
}

// solveOnce returns the solver's plan if that is illegal or leaves the gap open,
// although the solver is done.
func (s *search) solveOnce(ctx context.Context, p *part, m *formulation.Model, req request) (*dag.Graph, *judge.Verdict, error) {
	start := time.Now()
	defer s.spent(&s.out.Solve, start)
	// Excluded plans are illegal or no better than the best, so a bound holds up to that.
	offer := func(plan *greedy.Plan, bound float64) {
		if req.noBound || math.IsNaN(bound) {
			bound = 0
		}
		s.offer(p, plan, bound)
	}
	opts := lp.Options{Gap: 0.8 * req.gap, Logger: s.Logger}
	if p.best != nil {
		opts.Start = decode.Start(m, p.best.Graph)
	}
	// The bound of a solve that lp.Solve goes on to redo is not to be trusted,
	// which can happen only once it has found a plan far below its start.
	trusted := p.cost() / 1000
	opts.Progress = func(now lp.Progress) {
		if now.Point != nil {
			if g, verdict, err := decode.Plan(m, now.Point); err == nil {
				offer(legal(g, verdict), 0)
			}
		}
		if now.Bound > trusted {
			offer(nil, min(now.Bound, p.cost()))
		}
	}
	res, err := lp.Solve(ctx, m.LP, s.Solver, opts)
	if err != nil {
		return nil, nil, err
	}
	s.Logger.Debug("milp", "queries", len(p.space.Queries), "edges", p.space.Size(), "variables", m.LP.NumVars(), "rows", m.LP.NumRows(),
		"status", res.Status, "from", p.cost(), "objective", res.Objective, "bound", res.Bound, "took", time.Since(start))
	if res.Status == lp.Infeasible || res.Status == lp.InfeasibleOrUnbounded {
		if p.best == nil {
			return nil, nil, &InfeasibleError{p.space.IDs()}
		}
		offer(nil, p.cost()) // only an excluded start lets lp.Solve say so
		return nil, nil, nil
	}
	if !res.HasPoint() {
		offer(nil, res.Bound)
		return nil, nil, nil
	}
	g, verdict, err := decode.Plan(m, res.Point)
	if err != nil {
		return nil, nil, err
	}
	if verdict.Total() < res.Bound*(1-1e-5) && len(verdict.Violations) == 0 {
		return nil, nil, fmt.Errorf("the model's bound %g is above the cost %g of its own plan", res.Bound, verdict.Total())
	}
	offer(legal(g, verdict), res.Bound)
	if res.Status != lp.Optimal && res.Status != lp.Inexact || p.best != nil && (req.noBound || p.gap() <= req.gap*p.cost()) {
		return nil, nil, nil
	}
	return g, verdict, nil
}

func legal(g *dag.Graph, v *judge.Verdict) *greedy.Plan {
	if len(v.Violations) > 0 {
		return nil
	}
	return &greedy.Plan{Graph: g, Cost: v.Total()}
}

// culprits are the queries whose routes, together, make the plan unwanted: a
// late query and those that share a scan with it, or else all of them.
func culprits(g *dag.Graph, v *judge.Verdict, all []int32) []int32 {
	if len(v.Violations) == 0 || v.Violations[0].Rule != dag.MaxLatency {
		return all
	}
	late := v.Violations[0].Query
	queries := []int32{late}
	for n, node := range g.Nodes {
		if g.Candidate(int32(n)).Scan != nil && slices.Contains(node.Queries, late) {
			queries = append(queries, node.Queries...)
		}
	}
	return queries
}
