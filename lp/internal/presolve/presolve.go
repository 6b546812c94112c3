// Package presolve makes a problem smaller and tighter, and carries a solution
// of the result, with its duals, back to the problem it was given.
//
// The reduced problem has the same optimal value, but not every optimal point.
// Its variables are some of the original ones, with their meaning unchanged.
package presolve

import (
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

const (
	// tolerance is how far two numbers may differ and count as equal.
	tolerance = 1e-9
	// feasibilityTolerance is the violation that proves infeasibility.
	feasibilityTolerance = 1e-7
	// integerTolerance is how far from whole a computed bound may be and still be rounded to it.
	integerTolerance = 1e-6
	maxRounds        = 60
)

var inf = math.Inf(1)

// Reduction is a reduced problem and the way back from it.
type Reduction struct {
	// Problem has only empty names. It is nil if the original is infeasible.
	Problem *sparse.Problem

	original   *sparse.Problem
	cols, rows []int32 // the original numbers of what is left
	history    history
}

// reducer is a problem under reduction.
type reducer struct {
	matrix
	cost, lower, upper []float64
	rowLower, rowUpper []float64
	integer            []bool
	offset             float64
	// rowErr and colErr are the errors of the sides and of the bounds.
	rowErr, colErr []float64
	// mip allows the reductions that keep no duals.
	mip bool

	rowGone, colGone   []bool
	rowDirty, colDirty []bool
	activities         []activity
	history            history
	infeasible         bool
	changes            int
}

// Keep is the reduction that changes nothing.
func Keep(p *sparse.Problem) *Reduction {
	all := func(n int) []int32 {
		places := make([]int32, n)
		for k := range places {
			places[k] = int32(k)
		}
		return places
	}
	return &Reduction{Problem: p, original: p, cols: all(p.NumVars()), rows: all(p.NumRows())}
}

// Reduce presolves a minimization. If the meter stops, it returns what it has reached.
func Reduce(meter *work.Meter, p *sparse.Problem) *Reduction {
	r := newReducer(p)
	meter.Add(p.Entries(), work.Allocate)
	for round := range maxRounds {
		if !r.sweep(meter, round) {
			break
		}
	}
	if r.infeasible {
		return &Reduction{}
	}
	r.widenDoubtfulRows()
	return r.result(p)
}

func newReducer(p *sparse.Problem) *reducer {
	n, m := p.NumVars(), p.NumRows()
	r := &reducer{
		matrix: newMatrix(p), offset: p.Offset, integer: slices.Clone(p.Integer), mip: slices.Contains(p.Integer, true),
		cost: slices.Clone(p.Cost), lower: slices.Clone(p.Lower), upper: slices.Clone(p.Upper),
		rowLower: slices.Clone(p.RowLower), rowUpper: slices.Clone(p.RowUpper),
		rowErr: make([]float64, m), colErr: make([]float64, n),
		rowGone: make([]bool, m), colGone: make([]bool, n), activities: make([]activity, m),
		rowDirty: slices.Repeat([]bool{true}, m), colDirty: slices.Repeat([]bool{true}, n),
	}
	for i := range int32(m) {
		r.rowErr[i] = r.sideNoise(i)
	}
	for j := range int32(n) {
		if r.lower[j] > r.upper[j] {
			r.infeasible = true
		} else if r.lower[j] == r.upper[j] {
			r.fix(j, r.lower[j])
		}
	}
	return r
}

// sweep visits what changed since the last sweep, and reports whether another is worth it.
func (r *reducer) sweep(meter *work.Meter, round int) bool {
	r.changes = 0
	visit := func(dirty, gone []bool, sizes []int32, reduce func(int32)) {
		for k := range dirty {
			if r.infeasible || k%1024 == 0 && meter.Stopped() {
				return
			}
			if dirty[k] && !gone[k] {
				dirty[k] = false
				meter.Add(2+int(sizes[k]), work.Reduce)
				reduce(int32(k))
			}
		}
	}
	visit(r.rowDirty, r.rowGone, r.rowSize, r.reduceRow)
	visit(r.colDirty, r.colGone, r.colSize, r.reduceColumn)
	if (round == 2 || r.changes == 0) && !r.infeasible && !meter.Stopped() {
		r.mergeParallelRows()
	}
	return r.changes > 0 && !r.infeasible && !meter.Stopped()
}

func (r *reducer) result(original *sparse.Problem) *Reduction {
	p := &sparse.Problem{Name: original.Name, Scale: original.Scale, Offset: r.offset, RowStart: []int32{0}}
	out := &Reduction{Problem: p, original: original, history: r.history}
	place := make([]int32, len(r.cost))
	for j, gone := range r.colGone {
		if !gone {
			place[j], out.cols = int32(len(out.cols)), append(out.cols, int32(j))
		}
	}
	for i, gone := range r.rowGone {
		if gone {
			continue
		}
		out.rows = append(out.rows, int32(i))
		for _, e := range r.row(int32(i)) {
			p.Index, p.Value = append(p.Index, place[r.entries[e].col]), append(p.Value, r.entries[e].value)
		}
		p.RowStart = append(p.RowStart, int32(len(p.Index)))
	}
	p.Cost, p.Lower, p.Upper, p.Integer = pick(r.cost, out.cols), pick(r.lower, out.cols), pick(r.upper, out.cols), pick(r.integer, out.cols)
	p.RowLower, p.RowUpper = pick(r.rowLower, out.rows), pick(r.rowUpper, out.rows)
	p.VarNames, p.RowNames = make([]string, len(out.cols)), make([]string, len(out.rows))
	return out
}

func pick[T any](all []T, places []int32) []T {
	some := make([]T, len(places))
	for k, at := range places {
		some[k] = all[at]
	}
	return some
}

// Project keeps the values of the variables that are left. The result need not be feasible.
func (r *Reduction) Project(x []float64) []float64 {
	if x == nil {
		return nil
	}
	return pick(x, r.cols)
}

// slack is the tolerance for comparing with x.
func slack(x float64) float64 {
	if math.IsInf(x, 0) {
		return 0
	}
	return tolerance + 10*roundoff*math.Abs(x)
}

// allowed is how far a row may be from its side x and still hold.
func allowed(x float64) float64 {
	if math.IsInf(x, 0) {
		return 0
	}
	return feasibilityTolerance + 1000*roundoff*math.Abs(x)
}

func whole(x float64) bool { return math.Abs(x-math.Round(x)) <= 1e-11 }
