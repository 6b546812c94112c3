package lptest

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/lp"
)

// sessionFollowsChanges edits a linear program in every way, and compares each
// solve of a session with a fresh one.
func sessionFollowsChanges(solver lp.Solver) {
	each(3, func(seed uint64) {
		rng := rand.New(rand.NewPCG(seed, 6))
		m := lp.NewModel("changing")
		for range 8 {
			m.AddObjective(m.Continuous("x", -3, 3).Times(rng.NormFloat64()))
		}
		randomRow(rng, m, make(lp.Point, m.NumVars()))
		session := lp.Open(solver)
		defer session.Close()
		for step := range 14 {
			change(rng, m, step)
			within(fmt.Sprint("after change ", step), func() { sameAsFresh(m, session, solver) })
		}
	})
}

// change makes one edit, after which the origin is still feasible.
func change(rng *rand.Rand, m *lp.Model, step int) {
	anyRow := func() lp.Row { return m.Row(rng.IntN(m.NumRows())) }
	v := m.Var(rng.IntN(m.NumVars()))
	switch step % 7 {
	case 0:
		randomRow(rng, m, make(lp.Point, m.NumVars()))
	case 1:
		m.AddColumn("new", -2, 0, 5, anyRow().Times(2), anyRow().Times(-3))
	case 2:
		m.SetBounds(v, -rng.Float64(), rng.Float64())
	case 3:
		m.SetCost(v, 10*rng.NormFloat64())
	case 4:
		m.SetRowBounds(anyRow(), -rng.Float64(), rng.Float64())
	case 5:
		m.AddObjective(lp.Const(7))
	default:
		m.AddColumn("new", 1, -5, 0, anyRow().Times(1))
		randomRow(rng, m, make(lp.Point, m.NumVars()))
	}
}

func sameAsFresh(m *lp.Model, session *lp.Session, solver lp.Solver) {
	fresh := solve(m, solver, lp.Options{})
	if res := expect(m, session, lp.Options{}, fresh.Objective); res.Duals != nil {
		certify(m.Problem(), res)
	}
}

// sessionTakesOtherModels gives one session unrelated programs, linear and integer.
func sessionTakesOtherModels(solver lp.Solver) {
	session := lp.Open(solver)
	defer session.Close()
	each(6, func(seed uint64) {
		sameAsFresh(randomLP(rand.New(rand.NewPCG(seed, 1))), session, solver)
		matchesBruteForce(randomIP(seed), session, lp.Options{})
	})
}

// sessionOutlivesACancel hands the back end a cancelled solve, which lp.Solve would not, and then the same one afresh.
func sessionOutlivesACancel(solver lp.Solver) {
	m, _ := hard()
	for j := range m.NumVars() {
		m.SetInteger(m.Var(j), false)
	}
	session := lp.Open(solver)
	defer session.Close()
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	must(session.Solve(ctx, m.Problem().Scaled(nil), lp.Options{Gap: lp.DefaultGap, Threads: 1}))
	// With no deadline, nothing makes a back end look at its flag for stopping again.
	res := must(lp.Solve(context.Background(), m, session, lp.Options{}))
	failIf(res.Status != lp.Optimal || !near(res.Objective, hardOptimum, 1),
		"status %v at %v, want %v", res.Status, res.Objective, hardOptimum)
}

// lazyRows keeps all the rows of a model back, and gives out one broken row at a time.
func lazyRows(solver lp.Solver) {
	each(8, func(seed uint64) {
		whole := randomIP(seed)
		optimum, _ := bruteForce(whole)
		p := whole.Problem()
		bare := *p
		bare.RowLower, bare.RowUpper, bare.RowNames = nil, nil, nil
		bare.RowStart, bare.Index, bare.Value = []int32{0}, nil, nil
		m := bare.Model()
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		res := must(lp.SolveLazy(ctx, m, solver, lp.Options{}, func(x lp.Point) { addBrokenRow(m, p, x) }))
		right := math.IsNaN(optimum) && res.Status == lp.Infeasible ||
			res.Status == lp.Optimal && satisfies(p, res.Point) && near(res.Objective, optimum, 1)
		failIf(!right, "status %v at %v, want %v", res.Status, res.Objective, optimum)
	})
}

func addBrokenRow(m *lp.Model, whole *lp.Problem, x lp.Point) {
	for i := range whole.NumRows() {
		index, value := whole.Row(i)
		var row lp.Expr
		for k, j := range index {
			row = row.Plus(m.Var(int(j)).Times(value[k]))
		}
		if sum := x.Value(row); sum < whole.RowLower[i] || sum > whole.RowUpper[i] {
			m.Range("lazy", whole.RowLower[i], row, whole.RowUpper[i])
			return
		}
	}
}

// lexicographic takes the fewest items that cover, and of those the highest numbered.
func lexicographic(solver lp.Solver) {
	each(3, func(seed uint64) {
		m := cover(seed, equalCost)
		var count, rank lp.Expr
		for j := range m.NumVars() {
			count = count.Plus(m.Var(j))
			rank = rank.Plus(m.Var(j).Times(float64(j)))
		}
		want := []float64{lp.Inf, 0}
		enumerate(m.Problem(), func(x lp.Point) {
			if here := []float64{x.Value(count), -x.Value(rank)}; slices.Compare(here, want) < 0 {
				want = here
			}
		})
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		results := must(lp.SolveLexicographic(ctx, m, solver, lp.Options{},
			lp.Goal{Objective: count}, lp.Goal{Objective: rank, Maximize: true}))
		last := results[len(results)-1]
		got := []float64{last.Value(count), -last.Value(rank)}
		failIf(last.Status != lp.Optimal || !slices.Equal(got, want), "status %v at %v, want %v", last.Status, got, want)
	})
}

func conflict(solver lp.Solver) {
	m := lp.NewModel("conflict")
	x, y, z := m.Continuous("x", 0, 2), m.Continuous("y", 0, 9), m.Continuous("z", 1, 9)
	m.LE("harmless", x.Plus(z), lp.Const(20))
	m.GE("demand", x.Plus(y), lp.Const(6))
	m.LE("space", y.Plus(z), lp.Const(4))
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	c := must(lp.FindConflict(ctx, m, solver))
	const want = "[demand space] [x <= 2 z >= 1] true"
	got := fmt.Sprint(c.Names, c.Bounds, c.Minimal)
	failIf(got != want, "got %s, want %s", got, want)
}
