// Package cbc solves with the cbc program of COIN-OR (2.10), as a child process.
//
// The program is the one that COPLAN_CBC names, else cbc on PATH. Each solve
// uses a temporary folder, and leaves neither it nor a process behind. When the
// context ends, CBC is asked to stop, and is killed if it does not: after half
// a second at a deadline, after two if cancelled.
package cbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/coplan/coplan/lp"
)

const advice = "install it with `apt-get install coinor-cbc`, `brew install cbc` or " +
	"`conda install -c conda-forge coin-or-cbc`, and put cbc on PATH or its path in COPLAN_CBC"

// answerTime is how long CBC may take over a question that needs no solving.
const answerTime = 20 * time.Second

// wideSpread is a ratio of coefficients from which a model counts as badly scaled.
const wideSpread = 1e4

// Solver is the CBC back end.
type Solver struct {
	once             sync.Once
	program, version string
	err              error
}

// New returns the back end. It looks for the program at the first use.
func New() *Solver { return new(Solver) }

// Name is "cbc".
func (*Solver) Name() string { return "cbc" }

// Version finds the program and returns its version. The error wraps
// [lp.ErrUnavailable] and says how to install it.
func (s *Solver) Version() (string, error) {
	s.once.Do(func() {
		if s.program, s.version, s.err = find(); s.err != nil {
			s.err = fmt.Errorf("%w: CBC: %w; %s", lp.ErrUnavailable, s.err, advice)
		}
	})
	return s.version, s.err
}

var versionLine = regexp.MustCompile(`CBC MILP Solver\s+Version: *(\S+)`)

func find() (program, version string, err error) {
	if program, err = exec.LookPath(cmp.Or(os.Getenv("COPLAN_CBC"), "cbc")); err != nil {
		return "", "", err
	}
	if program, err = filepath.Abs(program); err != nil {
		return "", "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), answerTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "-quit")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if match := versionLine.FindSubmatch(out); match != nil {
		return program, string(match[1]), nil
	}
	return "", "", fmt.Errorf("%s: %w", program, cmp.Or(err, errors.New("it does not answer as CBC")))
}

// Solve implements [lp.Solver]; call it through [lp.Solve].
func (s *Solver) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	if _, err := s.Version(); err != nil {
		return nil, err
	}
	if err := checkParams(ctx, s.program, opts.Params); err != nil {
		return nil, err
	}
	res, err := s.attempt(ctx, p, opts)
	if err != nil || res.Status != lp.Infeasible || !mayBeUnbounded(p) {
		return res, err
	}
	// CBC calls some unbounded models infeasible. Without an objective it cannot.
	blind := *p
	blind.Cost, blind.Offset = make([]float64, p.NumVars()), 0
	res, err = s.attempt(ctx, &blind, lp.Options{Gap: opts.Gap, Threads: opts.Threads, NodeLimit: opts.NodeLimit})
	if err != nil || res.Status == lp.Infeasible {
		return res, err
	}
	return &lp.Result{Status: lp.InfeasibleOrUnbounded, Bound: -lp.Inf}, nil
}

// Features implements [lp.Describer]. Params are the options that `cbc -?` lists.
func (*Solver) Features() lp.Features {
	return lp.Features{Duals: true, NodeLimit: true, Seed: true, Log: true, Params: true}
}

// attempt runs CBC with or without preprocessing, and the other way if that
// fails: with it CBC can spoil its point, and without it crash on an infeasible model.
func (s *Solver) attempt(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	preprocess := !opts.NoPresolve && s.preprocessesSafely(p)
	res, err := solve(ctx, s.program, p, opts, preprocess)
	crash := new(exec.ExitError)
	crashed := errors.As(err, &crash)
	spoilt := err == nil && p.IsMIP() && res.HasPoint() && p.Check(res.Point) != nil
	if preprocess && spoilt || !preprocess && crashed {
		return solve(ctx, s.program, p, opts, !preprocess)
	}
	return res, err
}

// preprocessesSafely is false where preprocessing cuts off optima: in older
// releases, and on badly scaled models.
func (s *Solver) preprocessesSafely(p *lp.Problem) bool {
	var patch int
	_, err := fmt.Sscanf(s.version, "2.10.%d", &patch)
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
