package lp

import (
	"context"
	"errors"
	"math"
	"slices"
)

// SolveLazy solves a model that has more rows than can be written down, on any
// back end. It shows each candidate point to separate, which adds to m at least
// one row that the point breaks, or none if the point is good, and it solves
// again until the best point is good. The rows stay in m.
//
// Only a good point is returned or given to [Options.Progress], and the bound
// holds whenever the solve ends. The model must be bounded without its lazy
// rows. A [Options.NodeLimit] is for each round.
func SolveLazy(ctx context.Context, m *Model, solver Solver, opts Options, separate func(Point)) (*Result, error) {
	if m == nil || missing(solver) || separate == nil {
		return nil, errors.New("lp.SolveLazy needs a model, a solver and a function that adds rows")
	}
	session := Open(solver)
	defer session.Close()
	s := &lazySolve{m: m, opts: opts, separate: separate, vars: m.NumVars(), bound: -Inf, sense: 1}
	if m.p.Maximize {
		s.sense = -1
	}
	if m.err == nil && len(opts.Start) <= m.NumVars() { // else Solve says what is wrong
		s.vet(feasibleStart(m.problemFor(opts), opts))
	}
	for start := opts.Start; ; start = s.best {
		res, err := s.round(ctx, session, start)
		if err != nil || res != nil {
			return res, err
		}
	}
}

// lazySolve is the state of [SolveLazy]. Objectives and bounds in it are
// multiplied by sense, so that less is better.
type lazySolve struct {
	m        *Model
	opts     Options
	separate func(Point)
	vars     int
	sense    float64
	best     Point // the best good point, or nil
	bound    float64
	work     float64 // of the rounds that have ended
	// These say that Progress, and Checkpoint, have not heard of best.
	unreported, unchecked bool
}

// round solves with the rows so far. It returns nil and no error if another round is needed.
func (s *lazySolve) round(ctx context.Context, solver Solver, start Point) (*Result, error) {
	var seen []Point // the model must not change while it is being solved
	opts := s.opts
	opts.Start = start
	opts.Progress = func(now Progress) {
		if now.Point != nil {
			seen = append(seen, now.Point)
		}
	}
	if opts.Checkpoint != nil {
		opts.Checkpoint = func(now Progress) bool { return s.opts.Checkpoint(s.state(now.Work, &s.unchecked)) }
	}
	res, err := Solve(ctx, s.m, solver, opts)
	switch {
	case err != nil:
		return nil, err
	case res.Status == Unbounded || res.Status == InfeasibleOrUnbounded:
		return nil, errors.New("lp.SolveLazy needs a model that is bounded without its lazy rows")
	}
	s.bound, s.work = max(s.bound, s.sense*res.Bound), s.work+res.Work
	rows := s.m.NumRows()
	if !s.vet(res.Point) {
		for _, x := range slices.Backward(seen) {
			s.vet(x)
		}
	}
	switch {
	case s.m.err != nil:
		return nil, s.m.err
	case s.m.NumVars() != s.vars:
		return nil, errors.New("lp.SolveLazy can add rows, but not variables")
	}
	if s.opts.Progress != nil {
		s.opts.Progress(s.state(0, &s.unreported))
	}
	if res.Status != Optimal && res.Status != Inexact || !res.HasPoint() || s.holds(res.Point) {
		return s.result(res, s.m.NumRows()-rows), nil
	}
	return nil, nil
}

// vet separates a point, unless it is ruled out already, and reports whether it is good.
func (s *lazySolve) vet(x Point) bool {
	if !s.holds(x) {
		return false
	}
	s.separate(slices.Clone(x))
	if !s.holds(x) {
		return false
	}
	if !s.holds(s.best) || s.objective(x) < s.objective(s.best) {
		s.best, s.unreported, s.unchecked = x, true, true
	}
	return true
}

func (s *lazySolve) holds(x Point) bool {
	return x != nil && s.m.problemFor(s.opts).Check(x) == nil
}

func (s *lazySolve) objective(x Point) float64 {
	if x == nil {
		return Inf
	}
	return s.sense * s.m.p.Objective(x)
}

// state is a report after that much work in the present round. It has the best
// point if *isNew, which it clears.
func (s *lazySolve) state(work float64, isNew *bool) Progress {
	objective := s.objective(s.best)
	now := Progress{Objective: s.sense * objective, Bound: s.sense * min(s.bound, objective), Work: s.work + work}
	if *isNew {
		now.Point, *isNew = slices.Clone(s.best), false
	}
	return now
}

// result turns that of the last round into that of the whole solve.
func (s *lazySolve) result(res *Result, addedRows int) *Result {
	if !s.holds(res.Point) {
		res.Point, res.Objective = nil, math.NaN()
		if s.holds(s.best) {
			res.Point, res.Objective = s.best, s.sense*s.objective(s.best)
		}
	}
	res.Bound = unsigned(s.sense * min(s.bound, s.objective(res.Point)))
	res.Work = s.work
	if res.Duals != nil {
		res.Duals = append(res.Duals, make([]float64, addedRows)...)
	}
	return res
}
