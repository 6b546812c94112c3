package lp

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Matrix is a view of a problem's constraint matrix for gonum: rows by
// [Row.Index], columns by [Var.Index]. It copies nothing.
type Matrix struct{ p *Problem }

var _ interface {
	mat.Matrix
	mat.NonZeroDoer
	mat.RowNonZeroDoer
} = Matrix{}

// Matrix returns A as a [mat.Matrix].
func (p *Problem) Matrix() Matrix { return Matrix{p} }

// Dims returns the numbers of rows and variables.
func (a Matrix) Dims() (rows, cols int) { return a.p.NumRows(), a.p.NumVars() }

// At returns a coefficient, in time linear in the row's length. Like every
// gonum matrix, it panics on an index out of range.
func (a Matrix) At(i, j int) float64 {
	if uint(i) >= uint(a.p.NumRows()) {
		panic(mat.ErrRowAccess)
	}
	if uint(j) >= uint(a.p.NumVars()) {
		panic(mat.ErrColAccess)
	}
	index, value := a.p.Row(i)
	if k := slices.Index(index, int32(j)); k >= 0 {
		return value[k]
	}
	return 0
}

// T returns the transpose, as a view.
func (a Matrix) T() mat.Matrix { return mat.Transpose{Matrix: a} }

// DoNonZero calls fn for each coefficient, row by row.
func (a Matrix) DoNonZero(fn func(i, j int, v float64)) {
	for i := range a.p.NumRows() {
		a.DoRowNonZero(i, fn)
	}
}

// DoRowNonZero calls fn for each coefficient of row i.
func (a Matrix) DoRowNonZero(i int, fn func(i, j int, v float64)) {
	index, value := a.p.Row(i)
	for k, j := range index {
		fn(i, int(j), value[k])
	}
}
