// Package cbc solves with the cbc program of COIN-OR (2.10), as package program
// runs it. That is the one that COPLAN_CBC names, else cbc on PATH.
package cbc

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/installed"
	"github.com/coplan/coplan/lp/program"
)

// wideSpread is a ratio of coefficients from which a model counts as badly scaled.
const wideSpread = 1e4

// Solver is the CBC back end.
type Solver struct{ cbc installed.Program }

var greeting = regexp.MustCompile(`CBC MILP Solver\s+Version: *(\S+)`)

// New returns the back end. It looks for the program at the first use.
func New() *Solver {
	return &Solver{installed.Program{
		Name: "cbc", Env: "COPLAN_CBC", Title: "CBC", Greeting: greeting, Arg: "-quit",
		Advice: "install it with `apt-get install coinor-cbc`, `brew install cbc` or `conda install -c conda-forge coin-or-cbc`",
	}}
}

// Name is "cbc".
func (*Solver) Name() string { return "cbc" }

// Version finds the program and returns its version. The error wraps
// [lp.ErrUnavailable] and says how to install it.
func (s *Solver) Version() (string, error) { return s.cbc.Version() }

// Solve implements [lp.Solver]; call it through [lp.Solve].
func (s *Solver) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	if _, err := s.Version(); err != nil {
		return nil, err
	}
	if err := s.checkParams(opts.Params); err != nil {
		return nil, err
	}
	res, err := s.attempt(ctx, p, opts)
	if err != nil || res.Status != lp.Infeasible || !mayBeUnbounded(p) {
		return res, err
	}
	// CBC calls some unbounded models infeasible. Without an objective it cannot.
	blind := *p
	blind.Cost, blind.Offset = make([]float64, p.NumVars()), 0
	work := res.Work
	res, err = s.attempt(ctx, &blind, lp.Options{Gap: opts.Gap, Threads: opts.Threads, NodeLimit: opts.NodeLimit})
	if err != nil || res.Status == lp.Infeasible {
		return res, err
	}
	if !res.HasPoint() { // it ran into a limit
		return &lp.Result{Status: res.Status, Bound: -lp.Inf, Work: work + res.Work}, nil
	}
	return &lp.Result{Status: lp.InfeasibleOrUnbounded, Bound: -lp.Inf, Work: work + res.Work}, nil
}

// Features implements [lp.Describer]. Params are the options that `cbc -?` lists.
func (*Solver) Features() lp.Features {
	return lp.Features{Duals: true, NodeLimit: true, Seed: true, Log: true, Params: true}
}

// attempt runs CBC with or without preprocessing, and the other way if that
// fails: with it CBC can spoil its point, and without it crash on an infeasible model.
func (s *Solver) attempt(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	preprocess := !opts.NoPresolve && s.preprocessesSafely(p)
	res, err := s.run(ctx, p, opts, preprocess)
	crash := new(exec.ExitError)
	crashed := errors.As(err, &crash)
	spoilt := err == nil && p.IsMIP() && res.HasPoint() && p.Check(res.Point) != nil
	if preprocess && spoilt || !preprocess && crashed {
		return s.run(ctx, p, opts, !preprocess)
	}
	return res, err
}

func (s *Solver) run(ctx context.Context, p *lp.Problem, opts lp.Options, preprocess bool) (*lp.Result, error) {
	c := &run{preprocess: preprocess, doubtful: hasBigM(p)}
	return program.New(program.Spec{Name: s.Name(), Command: s.cbc.Path, Args: c.arguments, Line: c.line, Read: c.read}).Solve(ctx, p, opts)
}

// preprocessesSafely is false where preprocessing cuts off optima: in older
// releases, and on badly scaled models.
func (s *Solver) preprocessesSafely(p *lp.Problem) bool {
	var patch int
	version, _ := s.Version() // Solve has seen to the error
	_, err := fmt.Sscanf(version, "2.10.%d", &patch)
	old := err == nil && patch < 13
	sizes := p.Stats().Coefficients
	return !old && sizes.Max <= wideSpread*sizes.Min
}

func mayBeUnbounded(p *lp.Problem) bool {
	for j, c := range p.Cost {
		if c > 0 && p.Lower[j] == -lp.Inf || c < 0 && p.Upper[j] == lp.Inf {
			return true
		}
	}
	return false
}

// hasBigM reports whether an integer variable switches a wide one by a coefficient
// so large that CBC proves false bounds.
func hasBigM(p *lp.Problem) bool {
	const big = 2e6
	for i := range p.NumRows() {
		index, value := p.Row(i)
		switching, switched := 0.0, lp.Inf
		for k, j := range index {
			if size := max(value[k], -value[k]); p.Upper[j]-p.Lower[j] > 1 {
				switched = min(switched, size)
			} else if p.Integer[j] {
				switching = max(switching, size)
			}
		}
		if switching >= big*switched {
			return true
		}
	}
	return false
}
