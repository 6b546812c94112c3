package cuts_test

import (
	"math/rand/v2"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/cuts"
	"github.com/coplan/coplan/lp/internal/simplex"
	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

const integers = 5

// randomProblem has integer variables first, then continuous ones with variable bounds.
func randomProblem(r *rand.Rand) *sparse.Problem {
	m := lp.NewModel("cuts")
	var vars []lp.Var
	for range integers {
		vars = append(vars, m.Integer("n", float64(-r.IntN(4)/3), float64(1+r.IntN(4)/3)))
	}
	for range r.IntN(4) {
		x := m.Continuous("x", 0, 9)
		m.LE("on", x, vars[r.IntN(integers)].Times(3+4*r.Float64()).Plus(lp.Const(r.IntN(2))))
		vars = append(vars, x)
	}
	for range 1 + r.IntN(4) {
		var row lp.Expr
		for _, v := range vars {
			row = row.Plus(v.Times(float64(r.IntN(2)*(r.IntN(14)-4)) / float64(1+r.IntN(5)/4)))
		}
		upper := float64(r.IntN(12))
		m.Range("row", []float64{-lp.Inf, -lp.Inf, -upper, 0}[r.IntN(4)], row, upper)
	}
	for _, v := range vars {
		m.AddObjective(v.Times(r.Float64() - 0.8))
	}
	return (*sparse.Problem)(m.Problem())
}

// greatest maximizes a cut's activity over the problem, by trying every integer value.
func greatest(t *testing.T, p *sparse.Problem, cut sparse.Row) float64 {
	q := *p
	q.Cost = make([]float64, p.NumVars())
	for k, j := range cut.Index {
		q.Cost[j] = -cut.Value[k]
	}
	solver, most := simplex.New(work.NewMeter(t.Context(), nil), &q), -lp.Inf
	var try func(j int)
	try = func(j int) {
		if j == integers {
			solver.Solve(simplex.Limits{Cutoff: lp.Inf})
			most = max(most, -solver.Bound())
			return
		}
		for x := p.Lower[j]; x <= p.Upper[j]; x++ {
			solver.SetBounds(j, x, x)
			try(j + 1)
		}
	}
	try(0)
	return most
}

func TestCutsRemoveTheRelaxedPointAndNoIntegerOne(t *testing.T) {
	checked := 0
	for trial := range uint64(300) {
		p := randomProblem(rand.New(rand.NewPCG(1, trial)))
		solver, separator, x := simplex.New(work.NewMeter(t.Context(), nil), p), cuts.New(p), make([]float64, p.NumVars())
		var all []sparse.Row
		for round := 0; round < 3 && solver.Solve(simplex.Limits{Cutoff: lp.Inf}) == simplex.Optimal; round++ {
			solver.Values(x)
			found := separator.Separate(work.NewMeter(t.Context(), nil), x, p.Lower, p.Upper, all, solver, 10)
			for _, cut := range found {
				if most := greatest(t, p, cut); most > cut.Upper+1e-6 || sparse.Dot(cut.Index, cut.Value, x) <= cut.Upper {
					t.Fatalf("trial %d: cut %v at %v; integer points reach %v", trial, cut, x, most)
				}
				checked++
			}
			solver.AddRows(found)
			all = append(all, found...)
		}
	}
	if checked < 300 {
		t.Errorf("only %d cuts were found", checked)
	}
}
