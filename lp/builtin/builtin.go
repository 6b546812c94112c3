// Package builtin is a solver for linear and mixed-integer programs in pure Go.
// It needs nothing installed, and no cgo.
//
//	res, err := lp.Solve(ctx, model, builtin.New(), lp.Options{})
//
// It presolves, solves linear programs by a sparse dual simplex method, and
// integer ones by branch and cut. It uses one thread, and gives the same answer
// every time unless its context ends first.
//
// It suits small models, and large ones whose relaxation is tight. HiGHS is the
// better choice for models that need a large search tree, for large dense
// programs and for badly conditioned ones: see docs/builtin.md.
package builtin

import (
	"context"
	"slices"

	"github.com/coplan/coplan/lp"
)

// New returns the solver. It is safe for concurrent use.
func New() lp.Solver { return solver{} }

type solver struct{}

func (solver) Name() string { return "builtin" }

func (solver) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	open := *p
	open.Lower, open.Upper = opened(p.Lower, -1), opened(p.Upper, 1)
	open.RowLower, open.RowUpper = opened(p.RowLower, -1), opened(p.RowUpper, 1)
	if p.IsMIP() {
		return solveInteger(ctx, &open, opts), nil
	}
	return solveLinear(ctx, &open, opts), nil
}

// opened takes lower (sign -1) or upper (sign 1) bounds from 1e20 on as
// infinite, as other solvers do and as people who write 1e30 mean.
func opened(bounds []float64, sign float64) []float64 {
	bounds = slices.Clone(bounds)
	for k, b := range bounds {
		if sign*b >= 1e20 {
			bounds[k] = sign * lp.Inf
		}
	}
	return bounds
}
