package builtin_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/tests/testenv"
)

func TestConformance(t *testing.T) { lptest.Run(t, builtin.New()) }

func solve(ctx context.Context, t testing.TB, m *lp.Model, solver lp.Solver, opts lp.Options) *lp.Result {
	t.Helper()
	res, err := lp.Solve(ctx, m, solver, opts)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// The points of HiGHS are checked, so a bound of ours above one is wrong for certain.
func TestNoPointOfHiGHSIsBetter(t *testing.T) {
	highs := testenv.Solver(t, "highs")
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			for trial := range *trials / 300 {
				m := f.draw(rand.New(rand.NewPCG(3, uint64(trial))), 6+trial%8)
				got, want := solve(t.Context(), t, m, builtin.New(), lp.Options{}), solve(t.Context(), t, m, highs, lp.Options{})
				if got.Status != lp.Optimal && got.Status != want.Status || got.Bound > want.Objective+1e-6*math.Abs(want.Objective) {
					t.Errorf("trial %d: %v at %v, but HiGHS is %v at %v", trial, got.Status, got.Objective, want.Status, want.Objective)
				}
			}
		})
	}
}

func TestSolvesRepeatExactly(t *testing.T) {
	for _, f := range families {
		m := f.draw(rand.New(rand.NewPCG(4, 0)), 9)
		var runs [2][]lp.Progress
		for k := range runs {
			solve(t.Context(), t, m, builtin.New(), lp.Options{Progress: func(p lp.Progress) { runs[k] = append(runs[k], p) }})
		}
		if diff := cmp.Diff(runs[0], runs[1], cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("%s: the second solve differs:\n%s", f.name, diff)
		}
	}
}

// countdown is a context that is cancelled once it has been asked often enough,
// which stops a solve at an exact place.
type countdown struct {
	context.Context
	left *int
}

func (c countdown) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestEveryStopLeavesAValidBound(t *testing.T) {
	for _, f := range families {
		for _, relax := range []bool{false, true} {
			m, opts := f.draw(rand.New(rand.NewPCG(5, 1)), 10), lp.Options{Relax: relax}
			left := math.MaxInt
			best := solve(countdown{t.Context(), &left}, t, m, builtin.New(), opts)
			polls, ceiling := math.MaxInt-left, best.Objective+1e-9*math.Abs(best.Objective)
			opts.Progress = func(p lp.Progress) {
				if p.Bound > ceiling {
					t.Errorf("%s: reported the bound %v, above the optimum %v", f.name, p.Bound, best.Objective)
				}
			}
			for stop := 2; stop < polls; stop += 1 + stop/2 {
				left = stop
				res := solve(countdown{t.Context(), &left}, t, m, builtin.New(), opts)
				if res.Bound > ceiling || res.Status != lp.Interrupted && res.Status != best.Status {
					t.Errorf("%s, stopped at %d: %v with bound %v, want %v", f.name, stop, res.Status, res.Bound, best.Objective)
				}
				if left < -60 {
					t.Errorf("%s, stopped at %d: went on through %d more checks", f.name, stop, -left)
				}
			}
		}
	}
}

func TestEveryCheckpointLeavesAValidBound(t *testing.T) {
	for _, relax := range []bool{false, true} {
		size := map[bool]int{false: 20, true: 600}[relax]
		m := fixedCharges(rand.New(rand.NewPCG(8, 0)), size)
		best := solve(t.Context(), t, m, builtin.New(), lp.Options{Relax: relax})
		if best.Work < 0.003 {
			t.Fatalf("the model takes only the work %v", best.Work)
		}
		for limit := 0.001; limit < best.Work/1.5; limit *= 2 {
			res := solve(t.Context(), t, m, builtin.New(), lp.Options{
				Relax: relax, Checkpoint: func(now lp.Progress) bool { return now.Work < limit },
			})
			if res.Status != lp.OtherLimit || res.Bound > best.Objective*(1+1e-9) || res.Work > limit+0.003 {
				t.Errorf("stopped at %v: %v with bound %v and work %v; the optimum is %v", limit, res.Status, res.Bound, res.Work, best.Objective)
			}
		}
	}
}

func TestWarmStartsKeepTheOptimum(t *testing.T) {
	for _, f := range families {
		for trial := range *trials / 300 {
			m := f.draw(rand.New(rand.NewPCG(6, uint64(trial))), 6)
			var points []lp.Point
			cold := solve(t.Context(), t, m, builtin.New(), lp.Options{Progress: func(p lp.Progress) {
				if p.Point != nil {
					points = append(points, p.Point)
				}
			}})
			for _, start := range points {
				warm := solve(t.Context(), t, m, builtin.New(), lp.Options{Start: start})
				if warm.Status != lp.Optimal || math.Abs(warm.Objective-cold.Objective) > 2e-6*math.Abs(cold.Objective) {
					t.Errorf("%s, trial %d: %v at %v from a start, %v without", f.name, trial, warm.Status, warm.Objective, cold.Objective)
				}
			}
		}
	}
}

// No branching settles x − y = ½ + z/3 on unbounded integers, so the search must give up.
func TestEndlessSearchEnds(t *testing.T) {
	m := lp.NewModel("endless")
	x, y, z := m.Integer("x", 0, lp.Inf), m.Integer("y", 0, lp.Inf), m.Integer("z", 0, lp.Inf)
	m.Range("between", 0.1, lp.Sum(x.Times(1.5), y.Times(-1.5), z.Times(0.5)), 0.4)
	m.Minimize(lp.Sum(x, y, z))
	if res := solve(t.Context(), t, m, builtin.New(), lp.Options{}); res.HasPoint() || res.Status == lp.Optimal {
		t.Errorf("got %v at %v", res.Status, res.Point)
	}
}

// A binary variable at 5/M is not 0, however large M is.
func TestBigM(t *testing.T) {
	for _, big := range []float64{1e4, 1e7, 1e8, 1e10, 1e12, 1e15} {
		for sources := 1; sources <= 3; sources++ {
			m := lp.NewModel("big M")
			var total lp.Expr
			for k := range sources {
				x, open := m.Continuous("x", 0, lp.Inf), m.Binary("open")
				m.LE("needs", x, open.Times(big))
				m.AddObjective(x.Plus(open.Times(float64(100 + k))))
				total = total.Plus(x)
			}
			m.GE("demand", total, lp.Const(5))
			if err := agrees(solve(t.Context(), t, m, builtin.New(), lp.Options{}), 105, 0); err != nil {
				t.Errorf("M = %g, %d sources: %v", big, sources, err)
			}
		}
	}
}

// Here a cut cancels to 0 ≤ 0, and its rounding errors must not pass for a cut.
func TestCutThatCancels(t *testing.T) {
	m := lp.NewModel("cancels")
	a, b, c, d := m.Integer("a", -1, 2), m.Binary("b"), m.Integer("c", 0, 2), m.Integer("d", 0, 2)
	m.Range("first", 13, lp.Sum(c.Times(4), a.Times(8), d, b.Times(-8)), 14)
	m.LE("second", lp.Sum(c.Times(3), a.Times(-1), b, d.Times(2)), lp.Const(6))
	m.Minimize(b.Times(10.1).Plus(c.Times(16.27)))
	if err := agrees(solve(t.Context(), t, m, builtin.New(), lp.Options{Gap: 0.2}), 16.27, 0.2); err != nil {
		t.Error(err)
	}
}

func TestLargeModelHasAPointBeforeItsRelaxation(t *testing.T) {
	r, m := rand.New(rand.NewPCG(9, 0)), lp.NewModel("cover")
	sets := m.Binaries("set", 1000)
	for _, set := range sets {
		m.AddObjective(set.Times(1 + r.Float64()))
	}
	for range 2500 {
		var covers lp.Expr
		for range 10 {
			covers = covers.Plus(sets[r.IntN(len(sets))])
		}
		m.GE("covered", covers, lp.Const(1))
	}
	left := 50
	if res := solve(countdown{t.Context(), &left}, t, m, builtin.New(), lp.Options{}); !res.HasPoint() || res.Status != lp.Interrupted {
		t.Errorf("got %v with objective %v", res.Status, res.Objective)
	}
}

func TestHugeBoundsAreInfinite(t *testing.T) {
	m := lp.NewModel("huge")
	x, y := m.Continuous("x", -1e30, 1e30), m.Continuous("y", -1e30, 1e30)
	m.Range("near", 1, x.Minus(y), 2)
	m.Range("open", -1e30, x.Plus(y), 1e30)
	m.Minimize(y.Minus(x))
	if err := agrees(solve(t.Context(), t, m, builtin.New(), lp.Options{}), -2, 0); err != nil {
		t.Error(err)
	}
}
