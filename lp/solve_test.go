package lp_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coplan/coplan/lp"
)

// canned is a back end that gives whatever answer the test needs, and is taken at its word.
type canned func(p *lp.Problem, opts lp.Options) *lp.Result

func (canned) Name() string { return "canned" }

func (canned) Features() lp.Features { return lp.Features{Trusted: true} }

func (c canned) Solve(_ context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	return c(p, opts), nil
}

// claim answers with a point, and a bound in the model's own units.
func claim(status lp.Status, x lp.Point, bound float64) canned {
	return func(p *lp.Problem, _ lp.Options) *lp.Result {
		res := &lp.Result{Status: status, Point: x, Bound: bound * p.Scale}
		if len(x) == p.NumVars() {
			res.Objective = p.Objective(x)
		}
		return res
	}
}

// knapsack has the optimum 10, at {1, 0, 1}.
func knapsack() (*lp.Model, []lp.Var) {
	m := lp.NewModel("knapsack")
	x := m.Binaries("take", 3)
	m.LE("weight", lp.Sum(x[0].Times(3), x[1].Times(4), x[2].Times(5)), lp.Const(8))
	m.Maximize(lp.Sum(x[0].Times(4), x[1].Times(5), x[2].Times(6)))
	return m, x
}

func TestSolveJudgesTheAnswer(t *testing.T) {
	best, fair, poor := lp.Point{1, 0, 1}, lp.Point{1, 1, 0}, lp.Point{1, 0, 0}
	for _, tc := range []struct {
		name   string
		solver canned
		opts   lp.Options
		want   *lp.Result // nil: refused
	}{
		{"rounds", claim(lp.Optimal, lp.Point{1 - 1e-9, -1e-9, 1}, 10), lp.Options{}, &lp.Result{Status: lp.Optimal, Point: best, Objective: 10, Bound: 10}},
		{"open gap", claim(lp.Optimal, fair, 10), lp.Options{}, &lp.Result{Status: lp.Inexact, Point: fair, Objective: 9, Bound: 10}},
		{"allowed gap", claim(lp.Optimal, fair, 10), lp.Options{Gap: 0.2}, &lp.Result{Status: lp.Optimal, Point: fair, Objective: 9, Bound: 10}},
		{"better start", claim(lp.TimeLimit, poor, 11), lp.Options{Start: fair}, &lp.Result{Status: lp.TimeLimit, Point: fair, Objective: 9, Bound: 11}},
		{"bad start", claim(lp.TimeLimit, nil, 11), lp.Options{Start: lp.Point{1, 1, 1}}, &lp.Result{Status: lp.TimeLimit, Objective: math.NaN(), Bound: 11}},
		{"infeasible", claim(lp.Infeasible, nil, 0), lp.Options{}, &lp.Result{Status: lp.Infeasible, Objective: math.NaN(), Bound: -lp.Inf}},
		{"broken row", claim(lp.Optimal, lp.Point{1, 1, 1}, 15), lp.Options{}, nil},
		{"fraction at a limit", claim(lp.TimeLimit, lp.Point{0.5, 0, 0}, 15), lp.Options{}, nil},
		{"NaN", claim(lp.Optimal, lp.Point{math.NaN(), 0, 0}, 15), lp.Options{}, nil},
		{"bound beaten by the start", claim(lp.Optimal, poor, 4), lp.Options{Start: fair}, nil},
		{"infeasible despite the start", claim(lp.Infeasible, nil, 0), lp.Options{Start: fair}, nil},
		{"no result", func(*lp.Problem, lp.Options) *lp.Result { return nil }, lp.Options{}, nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			m, _ := knapsack()
			got, err := lp.Solve(t.Context(), m, tc.solver, tc.opts)
			diff := cmp.Diff(tc.want, got, cmpopts.EquateNaNs(), cmpopts.IgnoreUnexported(lp.Result{}))
			if diff != "" || errors.Is(err, lp.ErrBadSolution) != (tc.want == nil) {
				t.Errorf("error %v\n%s", err, diff)
			}
		})
	}
}

func TestSolveRefusesBadOptions(t *testing.T) {
	m, _ := knapsack()
	for _, opts := range []lp.Options{{Gap: -1}, {Gap: math.NaN()}, {Threads: -1}, {Start: make(lp.Point, 4)}} {
		if _, err := lp.Solve(t.Context(), m, canned(nil), opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
}

func TestLeakThroughABigMIsNeverOptimal(t *testing.T) {
	m := lp.NewModel("leak")
	open, flow := m.Binary("open"), m.Continuous("flow", 5, lp.Inf)
	m.LE("gate", flow, open.Times(1e8))
	m.Minimize(open.Times(100).Plus(flow))
	leaky := canned(func(p *lp.Problem, opts lp.Options) *lp.Result {
		if !p.IsMIP() { // asked again with open fixed at 0
			return &lp.Result{Status: lp.Infeasible}
		}
		return claim(lp.Optimal, lp.Point{5e-8, 5}, 5)(p, opts)
	})
	res, err := lp.Solve(t.Context(), m, leaky, lp.Options{})
	if err != nil || res.Status != lp.Inexact || res.HasPoint() || res.Bound != 5 {
		t.Errorf("got %+v, %v; want inexact with a bound and no point", res, err)
	}
}

func TestCostsTooFarApartAreNeverOptimal(t *testing.T) {
	m := lp.NewModel("far apart")
	dear, cheap := m.Continuous("dear", 0, 1), m.Continuous("cheap", 0, 1)
	m.GE("one", dear.Plus(cheap), lp.Const(1))
	m.Minimize(dear.Times(1e10).Plus(cheap.Times(1e-10)))
	res, err := lp.Solve(t.Context(), m, claim(lp.Optimal, lp.Point{0, 1}, 1e-10), lp.Options{})
	if err != nil || res.Status != lp.Inexact || res.Bound >= res.Objective {
		t.Errorf("got %+v, %v; want inexact", res, err)
	}
}

func TestCheapStartDoesNotBlowUpTheCosts(t *testing.T) {
	m, x := knapsack()
	m.Maximize(x[0].Times(1e-9).Plus(x[2].Times(1e3)))
	_, err := lp.Solve(t.Context(), m, canned(func(p *lp.Problem, _ lp.Options) *lp.Result {
		if largest := p.Stats().Costs.Max; largest > 1<<21 {
			t.Errorf("the back end got a cost of %g", largest)
		}
		return &lp.Result{Bound: -lp.Inf}
	}), lp.Options{Start: lp.Point{1, 0, 0}})
	if err != nil {
		t.Fatal(err)
	}
}

func TestProgressIsUnscaledAndChecked(t *testing.T) {
	m, _ := knapsack()
	var got []lp.Progress
	_, err := lp.Solve(t.Context(), m, canned(func(p *lp.Problem, opts lp.Options) *lp.Result {
		opts.Progress(lp.Progress{Objective: lp.Inf, Bound: 12 * p.Scale})
		opts.Progress(lp.Progress{Objective: 9 * p.Scale, Bound: 11 * p.Scale, Point: lp.Point{1, 1 - 1e-9, 0}})
		opts.Progress(lp.Progress{Objective: 15 * p.Scale, Bound: 11 * p.Scale, Point: lp.Point{1, 1, 1}})
		return &lp.Result{Bound: -lp.Inf}
	}), lp.Options{Progress: func(now lp.Progress) { got = append(got, now) }})
	want := []lp.Progress{{Objective: -lp.Inf, Bound: 12}, {Objective: 9, Bound: 11, Point: lp.Point{1, 1, 0}}, {Objective: 9, Bound: 11}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestScaled(t *testing.T) {
	m := lp.NewModel("m")
	dear, cheap, n := m.Binary("dear"), m.Binary("cheap"), m.Integer("n", -0.5, 2.5)
	m.Maximize(lp.Sum(dear.Times(-1e3), cheap.Times(-3e-12), n.Times(-1e-12), lp.Const(1e-12)))
	before := m.Problem().Model().Problem()
	for _, tc := range []struct {
		good    lp.Point
		largest int
		upper   []float64
	}{{nil, 0, []float64{1, 1, 2}}, {lp.Point{0, 1, 0}, 1, []float64{0, 1, 2}}} {
		s := m.Problem().Scaled(tc.good)
		fraction, _ := math.Frexp(s.Scale)
		if cost := s.Cost[tc.largest]; s.Maximize || fraction != -0.5 || cost <= 1<<19 || cost > 1<<20 {
			t.Errorf("from %v: scale %v, costs %v", tc.good, s.Scale, s.Cost)
		}
		x := lp.Point{0, 1, 2}
		if !cmp.Equal(s.Upper, tc.upper) || s.Lower[2] != 0 || s.Objective(x)/s.Scale != before.Objective(x) {
			t.Errorf("from %v: got %+v", tc.good, s)
		}
	}
	if diff := cmp.Diff(before, m.Problem()); diff != "" {
		t.Errorf("the model changed:\n%s", diff)
	}
}

func TestASessionOnNoSolverFailsAsNoSolverDoes(t *testing.T) {
	m, x := knapsack()
	refusals := func(solver lp.Solver) []error {
		_, plain := lp.Solve(t.Context(), m, solver, lp.Options{})
		_, lazy := lp.SolveLazy(t.Context(), m, solver, lp.Options{}, func(lp.Point) {})
		_, goals := lp.SolveLexicographic(t.Context(), m, solver, lp.Options{}, lp.Goal{Objective: lp.Sum(x[0])})
		_, conflict := lp.FindConflict(t.Context(), m, solver)
		return []error{plain, lazy, goals, conflict}
	}
	want := refusals(nil)
	for _, session := range []*lp.Session{lp.Open(nil), lp.Open(lp.Open(nil)), nil} {
		for i, err := range refusals(session) {
			if err == nil || err.Error() != want[i].Error() {
				t.Errorf("got %v, want %v", err, want[i])
			}
		}
	}
	session := lp.Open(nil)
	if _, err := session.Solve(t.Context(), m.Problem(), lp.Options{}); !errors.Is(err, want[0]) {
		t.Errorf("%s: got %v, want %v", session.Name(), err, want[0])
	}
}
