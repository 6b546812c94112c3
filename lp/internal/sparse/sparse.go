// Package sparse holds the vector and matrix that the solver's parts exchange.
package sparse

import "math"

// Tiny is the size under which a computed entry is taken for rounding noise.
const Tiny = 1e-14

// listedZero stands for an entry that cancelled but is still in the index.
const listedZero = 1e-100

// Vector is a dense array with a list of the places that are not zero.
type Vector struct {
	Index []int32
	Value []float64
}

// NewVector returns a zero vector of length n.
func NewVector(n int) *Vector {
	return &Vector{Index: make([]int32, 0, n), Value: make([]float64, n)}
}

// Clear makes v zero, in time proportional to its entries.
func (v *Vector) Clear() {
	if len(v.Index) > len(v.Value)/4 {
		clear(v.Value)
	} else {
		for _, i := range v.Index {
			v.Value[i] = 0
		}
	}
	v.Index = v.Index[:0]
}

// Add adds x to entry i.
func (v *Vector) Add(i int32, x float64) {
	old := v.Value[i]
	if old == 0 {
		v.Index = append(v.Index, i)
	}
	if x += old; x == 0 {
		x = listedZero
	}
	v.Value[i] = x
}

// AddScaled adds k times the given entries.
func (v *Vector) AddScaled(k float64, index []int32, value []float64) {
	value = value[:len(index)]
	for at, i := range index {
		v.Add(i, k*value[at])
	}
}

// Set makes v a copy of w.
func (v *Vector) Set(w *Vector) {
	v.Clear()
	v.Index = append(v.Index, w.Index...)
	for _, i := range w.Index {
		v.Value[i] = w.Value[i]
	}
}

// Prune removes the entries that are no larger than limit.
func (v *Vector) Prune(limit float64) {
	kept := v.Index[:0]
	for _, i := range v.Index {
		if math.Abs(v.Value[i]) > limit {
			kept = append(kept, i)
		} else {
			v.Value[i] = 0
		}
	}
	v.Index = kept
}

// SquaredNorm is v·v.
func (v *Vector) SquaredNorm() float64 {
	total := 0.0
	for _, i := range v.Index {
		total += v.Value[i] * v.Value[i]
	}
	return total
}

// Dot is the product of some entries with a dense vector.
func Dot(index []int32, value, dense []float64) float64 {
	value = value[:len(index)]
	total := 0.0
	for at, i := range index {
		total += value[at] * dense[i]
	}
	return total
}

// Matrix is a sequence of sparse lines: the rows of a matrix, or its columns.
// Line k is Index and Value from Start[k] up to Start[k+1].
type Matrix struct {
	Start, Index []int32
	Value        []float64
}

// Lines is the number of lines.
func (a *Matrix) Lines() int { return max(0, len(a.Start)-1) }

// Line returns the entries of line k.
func (a *Matrix) Line(k int) ([]int32, []float64) {
	from, to := a.Start[k], a.Start[k+1]
	return a.Index[from:to], a.Value[from:to]
}

// Reset removes all lines and keeps the memory.
func (a *Matrix) Reset() {
	a.Start, a.Index, a.Value = append(a.Start[:0], 0), a.Index[:0], a.Value[:0]
}

// Push adds an entry to the line that the next EndLine closes.
func (a *Matrix) Push(i int32, x float64) {
	a.Index, a.Value = append(a.Index, i), append(a.Value, x)
}

// EndLine closes a line.
func (a *Matrix) EndLine() {
	if len(a.Start) == 0 {
		a.Start = append(a.Start, 0)
	}
	a.Start = append(a.Start, int32(len(a.Index)))
}

// Append adds a whole line.
func (a *Matrix) Append(index []int32, value []float64) {
	a.Index, a.Value = append(a.Index, index...), append(a.Value, value...)
	a.EndLine()
}

// Set makes a a copy of b.
func (a *Matrix) Set(b *Matrix) {
	a.Start = append(a.Start[:0], b.Start...)
	a.Index = append(a.Index[:0], b.Index...)
	a.Value = append(a.Value[:0], b.Value...)
}

// Transpose returns the matrix read the other way; it has the given number of lines.
func (a *Matrix) Transpose(lines int) Matrix {
	start := make([]int32, lines+2)
	for _, i := range a.Index {
		start[i+2]++
	}
	for i := range lines {
		start[i+2] += start[i+1]
	}
	t := Matrix{start[:lines+1], make([]int32, len(a.Index)), make([]float64, len(a.Index))}
	for k := range a.Lines() {
		index, value := a.Line(k)
		for at, i := range index {
			to := start[i+1]
			t.Index[to], t.Value[to] = int32(k), value[at]
			start[i+1]++
		}
	}
	return t
}

// Resized returns n zeros, in the memory of s if that is large enough.
func Resized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/8)
	}
	s = s[:n]
	clear(s)
	return s
}

// Row is the constraint Lower ≤ Σ Value[k] × x[Index[k]] ≤ Upper.
type Row struct {
	Index        []int32
	Value        []float64
	Lower, Upper float64
}
