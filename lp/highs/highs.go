// Package highs solves with HiGHS 1.7.2 or later, through its C API and
// without cgo.
//
// The shared library is loaded at the first use: from the path in
// COPLAN_HIGHS_LIB, else beside a highs program on PATH, in CONDA_PREFIX, or on
// the loader's path. The build tag nodlopen leaves the loader out.
//
// Package isolate runs HiGHS in a process of its own.
//
// HiGHS cannot be interrupted in presolve or in the root LP of a MIP. If it
// does not answer an ended context within 150 ms, Solve returns the best point
// and bound reported so far, and the run frees itself when it next looks up.
package highs

import (
	"context"
	"fmt"
	"sync"

	"github.com/coplan/coplan/internal/dynlib"
	"github.com/coplan/coplan/lp"
)

const advice = "install it with `conda install -c conda-forge highs` or `brew install highs`, " +
	"and put its highs program on PATH or the library's path in COPLAN_HIGHS_LIB"

// Solver is the HiGHS back end.
type Solver struct {
	once sync.Once
	c    *capi
	err  error
}

// New returns the back end. It loads nothing yet.
func New() *Solver { return new(Solver) }

// Name is "highs".
func (*Solver) Name() string { return "highs" }

// Version loads HiGHS and returns its version. The error wraps
// [lp.ErrUnavailable] and says how to install it.
func (s *Solver) Version() (string, error) {
	c, err := s.load()
	if err != nil {
		return "", err
	}
	return c.Version(), nil
}

func (s *Solver) load() (*capi, error) {
	s.once.Do(func() {
		if s.c, s.err = dynlib.Load(search, bind); s.err != nil {
			s.err = fmt.Errorf("%w: HiGHS: %w", lp.ErrUnavailable, s.err)
		}
	})
	return s.c, s.err
}

// Solve implements [lp.Solver]; call it through [lp.Solve].
func (s *Solver) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	c, err := s.load()
	if err != nil {
		return nil, err
	}
	return solve(ctx, c, p, opts)
}

// Features implements [lp.Describer]. Params are the options of HiGHS's manual.
func (*Solver) Features() lp.Features {
	return lp.Features{Duals: true, NodeLimit: true, Seed: true, Log: true, Params: true, Checkpoint: true}
}
