// Package lpsolve solves with lp_solve 5.5, through its shared library and
// without cgo. It suits small models: lp_solve has no cuts, runs on one thread,
// and gives no bound and no progress until its search is complete.
//
// The library is loaded at the first use: from the path in COPLAN_LPSOLVE_LIB,
// else beside an lp_solve program on PATH, in CONDA_PREFIX, on the loader's
// path, or where Debian puts it. The build tag nodlopen leaves the loader out.
package lpsolve

import (
	"context"
	"fmt"
	"sync"

	"github.com/coplan/coplan/internal/dynlib"
	"github.com/coplan/coplan/lp"
)

const advice = "install it with `apt-get install lp-solve`, `brew install lp_solve` or " +
	"`conda install -c conda-forge lp_solve`, or put the library's path in COPLAN_LPSOLVE_LIB"

// Solver is the lp_solve back end.
type Solver struct {
	once sync.Once
	c    *capi
	err  error
}

// New returns the back end. It loads nothing yet.
func New() *Solver { return new(Solver) }

// Name is "lpsolve".
func (*Solver) Name() string { return "lpsolve" }

// Version loads lp_solve and returns its version. The error wraps
// [lp.ErrUnavailable] and says how to install it.
func (s *Solver) Version() (string, error) {
	c, err := s.load()
	if err != nil {
		return "", err
	}
	var major, minor, release, build int32
	c.Version(&major, &minor, &release, &build)
	return fmt.Sprintf("%d.%d.%d.%d", major, minor, release, build), nil
}

func (s *Solver) load() (*capi, error) {
	s.once.Do(func() {
		if s.c, s.err = dynlib.Load(search, bind); s.err != nil {
			s.err = fmt.Errorf("%w: lp_solve: %w", lp.ErrUnavailable, s.err)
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
	r := &run{c: c, ctx: ctx, p: p, opts: opts}
	return r.solve()
}

// Features implements [lp.Describer]. Params are named after lp_solve's set_
// functions, such as "scaling" and "epsint".
func (*Solver) Features() lp.Features {
	return lp.Features{Duals: true, NodeLimit: true, Log: true, Params: true}
}
