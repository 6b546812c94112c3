// Package lu factors a simplex basis, solves with it and updates it.
//
// The factorization takes singleton columns and rows first and eliminates the
// rest by Markowitz's rule with threshold pivoting. Updates are Forrest and
// Tomlin's. A solve costs about as much as the entries that it touches.
package lu

import (
	"math"

	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

// Factor is B = L R⁻¹ U, where R is the product of the updates' row operations.
// Column p of B has its pivot in row p. The zero Factor is ready for Build.
type Factor struct {
	// Threshold is the least size of a pivot relative to its column, from 0.1 to 1.
	Threshold float64

	meter                      *work.Meter
	m                          int
	lCols, lRows, uCols, uRows triangle
	diagonal                   []float64
	etas                       sparse.Matrix
	etaPivot                   []int32
	// A leaf is a row whose column has been a unit column since Build. Nothing in a
	// solve with U depends on it, so its entries are in uLeaves and not in uCols.
	leaf    []bool
	uLeaves triangle

	// Work, in entries: what Build cost, the size of U then, and what the
	// updates have added to the solves since.
	buildWork, builtSize, updateWork int

	spike, unitRow sparse.Matrix // one line each: half-done solves that Update needs
	pending        []uint64
	builder        builder
}

// maxUpdates bounds the error that updates gather, and the ranks that they use.
func (f *Factor) maxUpdates() int { return min(100+f.m/16, 2000) }

// Updates is the number of updates since Build.
func (f *Factor) Updates() int { return len(f.etaPivot) }

// Worn reports whether to Build again; there is no room for an Update until then.
func (f *Factor) Worn() bool {
	return f.Updates() >= f.maxUpdates() || f.Updates() >= 30 && f.updateWork > f.buildWork
}

// Set makes f a copy of another factorization.
func (f *Factor) Set(from *Factor) {
	f.meter = from.meter
	f.m, f.buildWork, f.builtSize, f.updateWork = from.m, from.buildWork, from.builtSize, from.updateWork
	f.lCols.set(&from.lCols)
	f.lRows.set(&from.lRows)
	f.uCols.set(&from.uCols)
	f.uRows.set(&from.uRows)
	f.uLeaves.set(&from.uLeaves)
	f.leaf = append(f.leaf[:0], from.leaf...)
	f.diagonal = append(f.diagonal[:0], from.diagonal...)
	f.etas.Set(&from.etas)
	f.etaPivot = append(f.etaPivot[:0], from.etaPivot...)
	f.pending = sparse.Resized(f.pending, len(from.pending))
}

// Solve overwrites v with B⁻¹v.
func (f *Factor) Solve(v *sparse.Vector) {
	f.solveLower(v)
	f.solveUpper(v)
}

// SolveEntering is Solve for the column that the next Update brings in.
func (f *Factor) SolveEntering(v *sparse.Vector) {
	f.solveLower(v)
	keep(&f.spike, v)
	f.solveUpper(v)
}

// SolveAt is Solve for a caller that reads only the given places of the result.
func (f *Factor) SolveAt(v *sparse.Vector, places []int32) {
	f.solveLower(v)
	f.solve(&f.uCols, v, f.diagonal)
	for _, i := range places {
		if f.leaf[i] {
			index, value := f.uRows.line(i)
			v.Add(i, -sparse.Dot(index, value, v.Value))
		}
	}
}

func (f *Factor) solveUpper(v *sparse.Vector) {
	f.solve(&f.uCols, v, f.diagonal)
	for _, p := range v.Index {
		index, value := f.uLeaves.line(p)
		v.AddScaled(-v.Value[p], index, value)
	}
	v.Prune(sparse.Tiny)
}

// SolveTransposed overwrites v with B⁻ᵀv.
func (f *Factor) SolveTransposed(v *sparse.Vector) {
	f.solve(&f.uRows, v, f.diagonal)
	f.solveLowerTransposed(v)
}

// InverseRow sets v to row p of B⁻¹. The next Update may replace column p.
func (f *Factor) InverseRow(p int32, v *sparse.Vector) {
	v.Clear()
	v.Add(p, 1)
	f.solve(&f.uRows, v, f.diagonal)
	keep(&f.unitRow, v)
	f.solveLowerTransposed(v)
}

func (f *Factor) solve(t *triangle, v *sparse.Vector, diagonal []float64) {
	f.meter.Add(t.solve(v, diagonal, f.pending)+len(f.pending), work.Read)
	f.meter.Add(len(v.Index), work.Visit)
}

func keep(to *sparse.Matrix, v *sparse.Vector) {
	to.Reset()
	for _, i := range v.Index {
		if x := v.Value[i]; math.Abs(x) > sparse.Tiny {
			to.Push(i, x)
		}
	}
}

func (f *Factor) solveLower(v *sparse.Vector) {
	if len(f.lCols.index) > 0 {
		f.solve(&f.lCols, v, nil)
	}
	f.meter.Add(len(f.etas.Index)+len(f.etaPivot), work.Read)
	for k, p := range f.etaPivot {
		index, value := f.etas.Line(k)
		if sum := sparse.Dot(index, value, v.Value); sum != 0 {
			v.Add(p, sum)
		}
	}
}

func (f *Factor) solveLowerTransposed(v *sparse.Vector) {
	for k := len(f.etaPivot) - 1; k >= 0; k-- {
		if x := v.Value[f.etaPivot[k]]; math.Abs(x) > sparse.Tiny {
			index, value := f.etas.Line(k)
			v.AddScaled(x, index, value)
		}
	}
	f.solve(&f.lRows, v, nil)
}

// Update replaces column p, last given to InverseRow, by the column last given
// to SolveEntering, whose solution had alpha in place p.
func (f *Factor) Update(p int32, alpha float64) {
	f.uCols.drop(p, &f.uRows)
	f.uLeaves.drop(p, &f.uRows)
	f.uRows.drop(p, f.columnsFor(p))
	f.leaf[p] = false
	f.openU(p)
	for k, i := range f.spike.Index {
		if i != p {
			f.columnsFor(i).push(p, i, f.spike.Value[k])
			f.uRows.insert(i, p, f.spike.Value[k])
		}
	}
	for k, i := range f.unitRow.Index {
		if i != p {
			f.etas.Push(i, f.unitRow.Value[k]*f.diagonal[p])
		}
	}
	f.etas.EndLine()
	f.diagonal[p] *= alpha
	f.placeInU(p, f.m+f.Updates())
	f.etaPivot = append(f.etaPivot, p)
	f.updateWork += len(f.etas.Index) + 2*f.Updates() + (len(f.uCols.index)+len(f.uLeaves.index)-f.builtSize)/4
}

// columnsFor is the part of U, by columns, that holds the entries of row i.
func (f *Factor) columnsFor(i int32) *triangle {
	if f.leaf[i] {
		return &f.uLeaves
	}
	return &f.uCols
}

func (f *Factor) openU(p int32) {
	f.uCols.open(p)
	f.uLeaves.open(p)
}

// placeInU makes p the k-th pivot of U.
func (f *Factor) placeInU(p int32, k int) {
	f.uRows.place(p, k)
	f.uCols.place(p, len(f.uCols.pivot)-1-k)
}
