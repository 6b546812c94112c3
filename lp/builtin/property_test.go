package builtin_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/internal/simplex"
	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

var trials = flag.Int("trials", 900, "random models in each property test")

// shape says what kind of random model to draw.
type shape struct {
	integers, continuous, rows int
	// open allows infinite bounds on the continuous variables.
	open bool
}

// randomModel is built around a point, so that it is feasible unless a row is
// moved off it. Its short rows, repeated rows, small whole coefficients and
// sides that touch the point give presolve and degeneracy much to do.
func randomModel(r *rand.Rand, s shape) *lp.Model {
	m := lp.NewModel("random")
	var vars []lp.Var
	var point []float64
	for j := range s.integers + s.continuous {
		lower := []float64{0, 0, 0, -1, 2}[r.IntN(5)]
		upper := lower + []float64{1, 1, 1, 1, 2, 3, 0}[r.IntN(7)]
		point = append(point, lower+float64(r.IntN(int(upper-lower)+1)))
		if j < s.integers {
			vars = append(vars, m.Integer("n", lower, upper))
			continue
		}
		upper += float64(r.IntN(2) * r.IntN(20))
		if s.open && r.IntN(2) == 0 {
			upper = lp.Inf
		}
		if s.open && r.IntN(6) == 0 {
			lower = -lp.Inf
		}
		vars = append(vars, m.Continuous("x", lower, upper))
	}
	var terms []lp.Term
	for range s.rows {
		if len(terms) > 0 && r.IntN(10) == 0 {
			for k := range terms {
				terms[k].Coef *= -2
			}
		} else {
			terms = randomTerms(r, vars)
		}
		lower, upper := randomSides(r, lp.Point(point).Value(lp.SumOf(terms)))
		m.AddRow("row", lower, upper, terms...)
	}
	fraction := float64(r.IntN(2))
	for _, v := range vars {
		if r.IntN(4) > 0 {
			m.AddObjective(v.Times(float64(r.IntN(30)-10) + fraction*r.Float64()))
		}
	}
	return m
}

func randomTerms(r *rand.Rand, vars []lp.Var) []lp.Term {
	size := min(len(vars), []int{1, 2, 2, 3, 3, 4, 6, 12}[r.IntN(8)])
	largest, unit := []int{1, 1, 3, 20}[r.IntN(4)], []float64{1, 1, 1, 0.3}[r.IntN(4)]
	var terms []lp.Term
	for _, j := range r.Perm(len(vars))[:size] {
		terms = append(terms, vars[j].Times(unit*float64((1+r.IntN(largest))*[]int{1, 1, -1}[r.IntN(3)])))
	}
	return terms
}

func randomSides(r *rand.Rand, at float64) (lower, upper float64) {
	if r.IntN(40) == 0 {
		at += 1.5
	}
	room := func() float64 { return float64(r.IntN(3)*r.IntN(6)) / 2 }
	switch r.IntN(7) {
	case 0:
		return at, at
	case 1:
		return at - room(), at + room()
	case 2, 3:
		return at - room(), lp.Inf
	}
	return -lp.Inf, at + room()
}

// enumerate tries every value of the integer variables, and leaves the others
// to the bare simplex method, without presolve, cuts or search.
func enumerate(t *testing.T, p *lp.Problem) float64 {
	best, x := lp.Inf, make(lp.Point, p.NumVars())
	var relaxed *simplex.Solver
	if slices.Contains(p.Integer, false) {
		relaxed = simplex.New(work.NewMeter(t.Context(), nil), (*sparse.Problem)(p))
	}
	var try func(j int)
	try = func(j int) {
		switch {
		case j < len(x) && p.Integer[j]:
			for x[j] = p.Lower[j]; x[j] <= p.Upper[j]; x[j]++ {
				try(j + 1)
			}
		case relaxed != nil:
			for k := range j {
				relaxed.SetBounds(k, x[k], x[k])
			}
			if relaxed.Solve(simplex.Limits{Cutoff: lp.Inf}) == simplex.Failed {
				t.Fatal("the simplex method failed")
			}
			best = min(best, relaxed.Bound())
		case p.Objective(x) < best && p.Check(x) == nil:
			best = p.Objective(x)
		}
	}
	try(0)
	return best
}

// agrees compares a result with the optimum, which is infinite if there is none.
func agrees(res *lp.Result, want, gap float64) error {
	status := lp.Optimal
	if math.IsInf(want, 1) {
		status = lp.Infeasible
	} else if math.IsInf(want, -1) {
		status = lp.Unbounded
	}
	noise := 1e-6 * (1 + math.Abs(want))
	if res.Status != status || status == lp.Optimal &&
		(res.Bound > want+noise || res.Objective < want-noise || res.Objective > want+noise+gap*math.Abs(res.Objective)) {
		return fmt.Errorf("%v at %v with bound %v, want %v", res.Status, res.Objective, res.Bound, want)
	}
	return nil
}

func TestIntegerProgramsAgainstEnumeration(t *testing.T) {
	for trial := range *trials {
		r := rand.New(rand.NewPCG(1, uint64(trial)))
		s := shape{integers: 2 + r.IntN(9), rows: 1 + r.IntN(10)}
		if trial%2 == 1 {
			s = shape{integers: 1 + r.IntN(6), continuous: 1 + r.IntN(8), rows: 1 + r.IntN(12), open: r.IntN(2) == 0}
		}
		m, gap := randomModel(r, s), []float64{1e-9, 1e-9, 0.2}[r.IntN(3)]
		res, err := lp.Solve(t.Context(), m, builtin.New(), lp.Options{Gap: gap})
		if err == nil {
			err = agrees(res, enumerate(t, m.Problem()), gap)
		}
		if err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
	}
}

func TestLinearProgramsComeWithTheirProof(t *testing.T) {
	seen := map[lp.Status]int{}
	for trial := range *trials {
		r := rand.New(rand.NewPCG(2, uint64(trial)))
		size := []int{4, 10, 40}[trial%3]
		m := randomModel(r, shape{continuous: 1 + r.IntN(size), rows: r.IntN(size), open: r.IntN(3) > 0})
		res, err := lp.Solve(t.Context(), m, builtin.New(), lp.Options{})
		if err == nil {
			err = agrees(res, enumerate(t, m.Problem()), 0)
		}
		if err == nil && res.Status == lp.Optimal {
			err = checkDuals(m.Problem(), res)
		}
		if err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		seen[res.Status]++
	}
	if seen[lp.Optimal] == 0 || seen[lp.Infeasible] == 0 || seen[lp.Unbounded] == 0 {
		t.Errorf("the models miss an outcome: %v", seen)
	}
}

// checkDuals checks the conditions that prove a point of a minimization optimal.
func checkDuals(p *lp.Problem, res *lp.Result) error {
	const tolerance = 1e-6
	slack := func(dual, x, lower, upper float64) bool {
		return dual > tolerance && x > lower+tolerance || dual < -tolerance && x < upper-tolerance
	}
	reduced := slices.Clone(p.Cost)
	for i, y := range res.Duals {
		index, value := p.Row(i)
		activity := 0.0
		for k, j := range index {
			reduced[j] -= y * value[k]
			activity += value[k] * res.Point[j]
		}
		if slack(y, activity, p.RowLower[i], p.RowUpper[i]) {
			return fmt.Errorf("row %d has dual %g at %g in [%g, %g]", i, y, activity, p.RowLower[i], p.RowUpper[i])
		}
	}
	for j, d := range reduced {
		if math.Abs(d-res.ReducedCosts[j]) > tolerance || slack(d, res.Point[j], p.Lower[j], p.Upper[j]) {
			return fmt.Errorf("variable %d has reduced cost %g, reported as %g, at %g in [%g, %g]", j, d, res.ReducedCosts[j], res.Point[j], p.Lower[j], p.Upper[j])
		}
	}
	return nil
}

// inOtherUnits multiplies the rows and the continuous variables by up to 1000 either way.
func inOtherUnits(r *rand.Rand, m *lp.Model) *lp.Model {
	p, scaled := m.Problem(), lp.NewModel("other units")
	factor := func() float64 { return math.Pow(10, 6*r.Float64()-3) }
	var old []lp.Term
	for j, integer := range p.Integer {
		if k := factor(); integer {
			old = append(old, scaled.Integer("n", p.Lower[j], p.Upper[j]).Times(1))
		} else {
			old = append(old, scaled.Continuous("x", p.Lower[j]/k, p.Upper[j]/k).Times(k))
		}
		scaled.AddObjective(old[j].Var.Times(old[j].Coef * p.Cost[j]))
	}
	for i := range p.NumRows() {
		index, value := p.Row(i)
		k, terms := factor(), make([]lp.Term, len(index))
		for at, j := range index {
			terms[at] = old[j].Var.Times(old[j].Coef * k * value[at])
		}
		scaled.AddRow("row", k*p.RowLower[i], k*p.RowUpper[i], terms...)
	}
	return scaled
}

func TestUnitsDoNotMatter(t *testing.T) {
	for trial := range *trials / 10 {
		r := rand.New(rand.NewPCG(7, uint64(trial)))
		f := families[trial%len(families)]
		m, opts := f.draw(r, 2+r.IntN(6)), lp.Options{Relax: r.IntN(3) == 0}
		want := solve(t.Context(), t, m, builtin.New(), opts)
		got := solve(t.Context(), t, inOtherUnits(r, m), builtin.New(), opts)
		if got.Status != want.Status || math.Abs(got.Objective-want.Objective) > 1e-5*(1e-9+math.Abs(want.Objective)) {
			t.Errorf("trial %d (%s, %+v): %v at %v, but %v at %v in plain units", trial, f.name, opts.Relax, got.Status, got.Objective, want.Status, want.Objective)
		}
	}
}
