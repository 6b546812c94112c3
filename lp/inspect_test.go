package lp_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/backends"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/tests/testenv"
)

func TestDiff(t *testing.T) {
	a := lp.NewModel("a")
	x, y, gone := a.Binary("x"), a.Binary("y"), a.Binary("gone")
	a.LE("r", x.Plus(y), lp.Const(1))
	a.LE("r", x.Plus(gone), lp.Const(1))
	a.LE("old", x, y)

	b := lp.NewModel("b")
	fresh, y, x := b.Binary("fresh"), b.Continuous("y", -1, 1), b.Binary("x")
	b.LE("r", y.Plus(x), lp.Const(1))
	b.LE("r", fresh.Plus(x.Times(2)), lp.Const(3))
	b.Maximize(x.Plus(lp.Const(4)))

	want := []string{
		`objective: maximize false -> true`, `objective: constant 0 -> 4`,
		`variable "x": cost 0 -> 1`, `variable "y": integer true -> false`, `variable "y": lower bound 0 -> -1`,
		`variable "gone": removed`, `variable "fresh": added`,
		`row "r" #2: upper bound 1 -> 3`, `row "r" #2: coefficient of "x" 1 -> 2`,
		`row "r" #2: coefficient of "gone" 1 -> 0`, `row "r" #2: coefficient of "fresh" 0 -> 1`,
		`row "old": removed`,
	}
	if diff := cmp.Diff(want, lp.Diff(a.Problem(), b.Problem())); diff != "" {
		t.Error(diff)
	}
	if lines := lp.Diff(a.Problem(), a.Problem()); lines != nil {
		t.Errorf("a model differs from itself: %q", lines)
	}
}

// oddCycle hides three rows that no integers satisfy among harmless ones.
func oddCycle() *lp.Model {
	m := lp.NewModel("odd cycle")
	x, free := m.Binaries("x", 3), m.Continuous("free", -lp.Inf, lp.Inf)
	for i, name := range []string{"ab", "bc", "ca"} {
		for k := range 4 {
			m.LE("harmless", x[i].Plus(free), lp.Const(k))
		}
		m.EQ(name, x[i].Plus(x[(i+1)%3]), lp.Const(1))
	}
	m.Minimize(free)
	return m
}

func TestFindConflictOnEveryBackEnd(t *testing.T) {
	for _, name := range backends.Names() {
		t.Run(name, func(t *testing.T) {
			solver := testenv.Solver(t, name)
			c, err := lp.FindConflict(t.Context(), oddCycle(), solver)
			if err != nil || !c.Minimal || !cmp.Equal(c.Names, []string{"ab", "bc", "ca"}) {
				t.Errorf("got %+v, %v", c, err)
			}
			m, _ := knapsack()
			if _, err := lp.FindConflict(t.Context(), m, solver); !errors.Is(err, lp.ErrFeasible) {
				t.Errorf("feasible model: got %v", err)
			}
		})
	}
}

// Random clauses over five binaries, judged by their truth tables.
func TestConflictsAreInfeasibleAndMinimal(t *testing.T) {
	solver, rng := testenv.Solver(t, ""), rand.New(rand.NewPCG(2, 2))
	for range 10 {
		m := lp.NewModel("clauses")
		x := m.Binaries("x", 5)
		var allowed []uint32 // per row, a bit for each point that it allows
		satisfiable := func(rows []lp.Row) bool {
			all := ^uint32(0)
			for _, row := range rows {
				all &= allowed[row.Index()]
			}
			return all != 0
		}
		for rows := []lp.Row(nil); satisfiable(rows); {
			i, j, a, b := rng.IntN(5), rng.IntN(5), rng.IntN(2), rng.IntN(2)
			rows = append(rows, m.GE("clause", x[i].Times(float64(2*a-1)).Plus(x[j].Times(float64(2*b-1))), lp.Const(a+b-1)))
			allowed = append(allowed, 0)
			for point := range 32 {
				if point>>i&1 == a || point>>j&1 == b {
					allowed[len(allowed)-1] |= 1 << point
				}
			}
		}
		c, err := lp.FindConflict(t.Context(), m, solver)
		if err != nil || !c.Minimal || satisfiable(c.Rows) {
			t.Fatalf("got %+v, %v", c, err)
		}
		for i := range c.Rows {
			if !satisfiable(slices.Concat(c.Rows[:i], c.Rows[i+1:])) {
				t.Fatalf("%v conflicts without %v too", c.Rows, c.Rows[i])
			}
		}
	}
}

func TestCancelledConflictIsNotCalledMinimal(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	once := lptest.Liar(testenv.Solver(t, ""), func(*lp.Problem, *lp.Result) { cancel() })
	m := oddCycle()
	c, err := lp.FindConflict(ctx, m, once)
	if err != nil || c.Minimal || len(c.Rows) != m.NumRows() {
		t.Errorf("got %+v, %v", c, err)
	}
}
