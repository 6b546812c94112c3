package lptest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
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
func stops(ctx context.Context, solver lp.Solver, want lp.Status, warm bool) error {
	m, start := hard()
	if !warm {
		start = nil
	}
	type answer struct {
		res *lp.Result
		err error
	}
	done := make(chan answer, 1)
	go func() {
		res, err := lp.Solve(ctx, m, solver, lp.Options{Start: start})
		done <- answer{res, err}
	}()
	var got answer
	select {
	case got = <-done:
	case <-time.After(limit + prompt):
		return fmt.Errorf("still running %v after the context ended", prompt)
	}
	switch res := got.res; {
	case got.err != nil:
		return got.err
	case res.Bound > hardOptimum+1e-3:
		return fmt.Errorf("status %v with bound %v, above the optimum %v", res.Status, res.Bound, hardOptimum)
	case res.Status != want && res.Status != lp.Optimal:
		return fmt.Errorf("status %v, want %v", res.Status, want)
	case warm && !(res.Objective <= m.Problem().Objective(start)):
		return fmt.Errorf("objective %v is worse than the start", res.Objective)
	}
	return nil
}

func deadline(solver lp.Solver) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return stops(ctx, solver, lp.TimeLimit, false)
}

func startIsKept(solver lp.Solver) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit/20)
	defer cancel()
	return stops(ctx, solver, lp.TimeLimit, true)
}

func cancellation(solver lp.Solver) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	time.AfterFunc(limit, cancel)
	return stops(ctx, solver, lp.Interrupted, false)
}

func alreadyOver(solver lp.Solver) error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return stops(ctx, solver, lp.Interrupted, true)
}

// progress checks that reports, if there are any, are true, come one at a
// time, and end with the solve.
func progress(solver lp.Solver) error {
	m, _ := hard()
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var busy, returned atomic.Bool
	var failure atomic.Pointer[string]
	fail := func(text string) { failure.CompareAndSwap(nil, &text) }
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
	if text := failure.Load(); text != nil {
		return errors.New(*text)
	}
	return err
}

// concurrentSolves mixes thread counts, which upsets a solver with one
// scheduler per process.
func concurrentSolves(solver lp.Solver) error {
	errs := make([]error, 4)
	var workers sync.WaitGroup
	for w := range errs {
		workers.Add(1)
		go func() {
			defer workers.Done()
			errs[w] = each(3, func(seed uint64) error {
				m := cover(seed+uint64(10*w), plainCost)
				optimum, _ := bruteForce(m)
				_, err := expect(m, solver, lp.Options{Threads: 1 + (w+int(seed))%2}, optimum)
				return err
			})
		}()
	}
	workers.Wait()
	return errors.Join(errs...)
}

// problemUnchanged calls the back end directly, to see the arrays it is given.
func problemUnchanged(solver lp.Solver) error {
	p, twin := randomIP(0).Problem().Scaled(nil), randomIP(0).Problem().Scaled(nil)
	_, worst := bruteForce(randomIP(0))
	start := slices.Clone(worst)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if _, err := solver.Solve(ctx, p, lp.Options{Gap: lp.DefaultGap, Threads: 1, Start: start}); err != nil {
		return err
	}
	if !reflect.DeepEqual(p, twin) || !slices.Equal(start, worst) {
		return errors.New("the back end changed the problem or the start")
	}
	return nil
}
