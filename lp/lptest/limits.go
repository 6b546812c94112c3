package lptest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coplan/coplan/lp"
)

const (
	// hardOptimum is planted in the hard model.
	hardOptimum = 1000
	// limit is when a solve of the hard model is told to stop.
	limit = 300 * time.Millisecond
	// prompt is generous, so that a busy machine does not fail the suite.
	prompt = 10 * time.Second
)

// hard is a market split problem: points are easy to find, but the optimum
// takes branch and bound hours. It also returns a poor start.
func hard() (*lp.Model, lp.Point) {
	rng := rand.New(rand.NewPCG(1, 4))
	m := lp.NewModel("market split")
	x := m.Binaries("x", 60)
	start := make(lp.Point, len(x))
	m.Minimize(lp.Const(hardOptimum))
	for range 7 {
		var row lp.Expr
		target := 0.0
		for j, v := range x {
			a := float64(rng.IntN(100))
			row, target = row.Plus(v.Times(a)), target+a*float64(j%2)
		}
		over, under := m.Continuous("over", 0, lp.Inf), m.Continuous("under", 0, lp.Inf)
		m.EQ("split", row.Minus(over).Plus(under), lp.Const(target))
		m.AddObjective(over.Plus(under))
		start = append(start, 0, target)
	}
	return m, start
}

// stops solves the hard model until ctx ends, and checks what is left.
func stops(ctx context.Context, solver lp.Solver, want lp.Status, warm bool) {
	m, start := hard()
	if !warm {
		start = nil
	}
	var res *lp.Result
	done := make(chan error, 1)
	go func() { done <- try(func() { res = must(lp.Solve(ctx, m, solver, lp.Options{Start: start})) }) }()
	var err error
	select {
	case err = <-done:
	case <-time.After(limit + prompt):
		err = fmt.Errorf("still running %v after the context ended", prompt)
	}
	failIf(err != nil, "%w", err)
	failIf(res.Bound > hardOptimum+1e-3, "status %v with bound %v, above the optimum %v", res.Status, res.Bound, hardOptimum)
	failIf(res.Status != want && res.Status != lp.Optimal, "status %v, want %v", res.Status, want)
	failIf(warm && !(res.Objective <= m.Problem().Objective(start)), "objective %v is worse than the start", res.Objective)
}

func deadline(solver lp.Solver) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	stops(ctx, solver, lp.TimeLimit, false)
}

func startIsKept(solver lp.Solver) {
	ctx, cancel := context.WithTimeout(context.Background(), limit/20)
	defer cancel()
	stops(ctx, solver, lp.TimeLimit, true)
}

func cancellation(solver lp.Solver) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	time.AfterFunc(limit, cancel)
	stops(ctx, solver, lp.Interrupted, false)
}

func alreadyOver(solver lp.Solver) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	stops(ctx, solver, lp.Interrupted, true)
}

// progress checks that reports, if there are any, are true, come one at a
// time, and end with the solve.
func progress(solver lp.Solver) {
	m, _ := hard()
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var busy, returned atomic.Bool
	var first atomic.Pointer[string]
	fail := func(text string) { first.CompareAndSwap(nil, &text) }
	_, err := lp.Solve(ctx, m, solver, lp.Options{Progress: func(now lp.Progress) {
		if busy.Swap(true) || returned.Load() {
			fail("a report came during another, or after the solve returned")
		}
		defer busy.Store(false)
		if !(now.Bound <= hardOptimum+1e-3 && now.Objective >= hardOptimum-1e-3) {
			fail(fmt.Sprintf("objective %v and bound %v; the optimum is %v", now.Objective, now.Bound, hardOptimum))
		}
		if now.Point != nil && !near(now.Objective, m.Problem().Objective(now.Point), 100) {
			fail(fmt.Sprintf("objective %v for a point of %v", now.Objective, m.Problem().Objective(now.Point)))
		}
	}})
	returned.Store(true)
	time.Sleep(limit / 10)
	if text := first.Load(); text != nil {
		err = errors.New(*text)
	}
	failIf(err != nil, "%w", err)
}

// concurrentSolves mixes thread counts, which upsets a solver with one
// scheduler per process.
func concurrentSolves(solver lp.Solver) {
	errs := make(chan error, 4)
	for w := range cap(errs) {
		one := func(seed uint64) {
			matchesBruteForce(cover(seed+uint64(10*w), plainCost), solver, lp.Options{Threads: 1 + (w+int(seed))%2})
		}
		go func() { errs <- try(func() { each(3, one) }) }()
	}
	var err error
	for range cap(errs) {
		err = errors.Join(err, <-errs)
	}
	failIf(err != nil, "%w", err)
}

// problemUnchanged calls the back end directly, to see the arrays it is given.
func problemUnchanged(solver lp.Solver) {
	p, twin := randomIP(0).Problem().Scaled(nil), randomIP(0).Problem().Scaled(nil)
	_, worst := bruteForce(randomIP(0))
	start := slices.Clone(worst)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	must(solver.Solve(ctx, p, lp.Options{Gap: lp.DefaultGap, Threads: 1, Start: start}))
	failIf(!reflect.DeepEqual(p, twin) || !slices.Equal(start, worst), "the back end changed the problem or the start")
}
