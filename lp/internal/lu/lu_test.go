package lu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

// randomColumns returns n sparse columns followed by the identity.
func randomColumns(r *rand.Rand, m, n int) *sparse.Matrix {
	var cols sparse.Matrix
	for range n {
		for _, i := range r.Perm(m)[:1+r.IntN(min(m, 5))] {
			cols.Push(int32(i), []float64{1, -1, 2, 0.5 + r.Float64()}[r.IntN(4)])
		}
		cols.EndLine()
	}
	for i := range int32(m) {
		cols.Append([]int32{i}, []float64{1})
	}
	return &cols
}

func column(cols *sparse.Matrix, j, m int) *sparse.Vector {
	v := sparse.NewVector(m)
	index, value := cols.Line(j)
	v.AddScaled(1, index, value)
	return v
}

// checkSolves multiplies each kind of solution back.
func checkSolves(t *testing.T, f *Factor, cols *sparse.Matrix, basis []int32, j int) {
	t.Helper()
	m, near := len(basis), cmpopts.EquateApprox(1e-7, 1e-7)
	want, x, y, some := column(cols, j, m), column(cols, j, m), column(cols, j, m), column(cols, j, m)
	f.Solve(x)
	f.SolveTransposed(y)
	f.SolveAt(some, []int32{int32(j % m)})
	bx, yb := sparse.NewVector(m), make([]float64, m)
	for p, member := range basis {
		index, value := cols.Line(int(member))
		bx.AddScaled(x.Value[p], index, value)
		yb[p] = sparse.Dot(index, value, y.Value)
	}
	if diff := cmp.Diff(want.Value, bx.Value, near) + cmp.Diff(want.Value, yb, near) + cmp.Diff(x.Value[j%m], some.Value[j%m], near); diff != "" {
		t.Fatalf("after %d updates:\n%s", f.Updates(), diff)
	}
}

func TestSolvesSurviveUpdatesAndCopies(t *testing.T) {
	for trial := range uint64(12) {
		r := rand.New(rand.NewPCG(1, trial))
		m := 1 + r.IntN(50)
		cols, basis := randomColumns(r, m, 2*m), make([]int32, m)
		for p, j := range r.Perm(3 * m)[:m] {
			basis[p] = int32(j)
		}
		f := new(Factor)
		f.Build(work.NewMeter(t.Context(), nil), cols, basis)
		for range 40 {
			checkSolves(t, f, cols, basis, r.IntN(3*m))
			q := r.IntN(3 * m)
			entering := column(cols, q, m)
			f.SolveEntering(entering)
			p := entering.Index[r.IntN(len(entering.Index))]
			if math.Abs(entering.Value[p]) < 0.3 {
				continue
			}
			f.InverseRow(p, sparse.NewVector(m))
			f.Update(p, entering.Value[p])
			basis[p] = int32(q)
			twin := new(Factor)
			twin.Set(f)
			f = twin
		}
	}
}

func TestBuildReplacesADependentColumn(t *testing.T) {
	var cols sparse.Matrix
	cols.Append([]int32{0, 1}, []float64{1, 1})
	cols.Append([]int32{1, 2}, []float64{1, 1})
	cols.Append([]int32{0, 2}, []float64{1, -1})
	for i := range int32(3) {
		cols.Append([]int32{i}, []float64{1})
	}
	var f Factor
	basis := []int32{0, 1, 2}
	dropped := f.Build(work.NewMeter(t.Context(), nil), &cols, basis)
	if len(dropped) != 1 || slices.Contains(basis, dropped[0]) || slices.Max(basis) < 3 {
		t.Fatalf("dropped %v and kept %v", dropped, basis)
	}
	for j := range cols.Lines() {
		checkSolves(t, &f, &cols, basis, j)
	}
}
