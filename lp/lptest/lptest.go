// Package lptest is the conformance suite for [lp.Solver] back ends.
//
//	func TestConformance(t *testing.T) { lptest.Run(t, mysolver.New()) }
//
// Answers are compared with brute force, with duality, or with a planted
// solution; never with another solver. The suite takes a few seconds.
package lptest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/coplan/coplan/lp"
)

type check struct {
	name string
	run  func(lp.Solver) error
}

// errLacks is returned by a check of something that the back end says it lacks.
var errLacks = errors.New("the back end does not have this")

// needs makes a check depend on one of the back end's [lp.Features].
func needs(has func(lp.Features) bool, run func(lp.Solver) error) func(lp.Solver) error {
	return func(solver lp.Solver) error {
		if !has(lp.FeaturesOf(solver)) {
			return errLacks
		}
		return run(solver)
	}
}

func hasDuals(f lp.Features) bool { return f.Duals }

func checks() []check {
	return slices.Concat(knownChecks(), helperChecks(), []check{
		{"duals/known", needs(hasDuals, knownDuals)},
		{"duals/random", needs(hasDuals, randomDuals)},
		{"random/integer", randomIntegerPrograms},
		{"random/tiny_costs", tinyCosts},
		{"random/one_huge_cost", oneHugeCost},
		{"tiny_gains", tinyGains},
		{"relaxation", relaxation},
		{"gap", looseGap},
		{"start/improved", startIsImproved},
		{"start/kept_at_limit", startIsKept},
		{"limit/deadline", deadline},
		{"limit/cancel", cancellation},
		{"limit/already_over", alreadyOver},
		{"progress", progress},
		{"concurrent", concurrentSolves},
		{"problem_unchanged", problemUnchanged},
	}, numericChecks(), optionChecks(), workChecks(), toolkitChecks())
}

// Run runs each check as a subtest. Those named in skip, such as
// "duals/known", are skipped visibly, as are those of [lp.Features] that the
// back end lacks.
func Run(t *testing.T, solver lp.Solver, skip ...string) {
	t.Helper()
	all := checks()
	for _, name := range skip {
		if !slices.ContainsFunc(all, func(c check) bool { return c.name == name }) {
			t.Errorf("there is no check %q to skip", name)
		}
	}
	for _, c := range all {
		t.Run(c.name, func(t *testing.T) {
			if slices.Contains(skip, c.name) {
				t.Skipf("not asked of %s", solver.Name())
			}
			if err := c.run(solver); errors.Is(err, errLacks) {
				t.Skipf("%s says that it lacks this", solver.Name())
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

// Check is [Run] outside a test: it returns the first failure.
func Check(solver lp.Solver) error {
	for _, c := range checks() {
		if err := c.run(solver); err != nil && !errors.Is(err, errLacks) {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

// patience turns a hang into a failure. It is not a speed target.
const patience = time.Minute

func solve(m *lp.Model, solver lp.Solver, opts lp.Options) (*lp.Result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return lp.Solve(ctx, m, solver, opts)
}

// expect solves m and compares with its optimum; NaN means infeasible.
func expect(m *lp.Model, solver lp.Solver, opts lp.Options, optimum float64) (*lp.Result, error) {
	res, err := solve(m, solver, opts)
	switch {
	case err != nil:
	case res.Corrected:
		err = errors.New("its answer was wrong, and lp.Solve had to correct it")
	case math.IsNaN(optimum):
		// With every variable bounded, the vaguer status is as good as a proof.
		if res.Status != lp.Infeasible && res.Status != lp.InfeasibleOrUnbounded {
			err = fmt.Errorf("status %v, want infeasible", res.Status)
		}
	case res.Status != lp.Optimal:
		err = fmt.Errorf("status %v (objective %v, bound %v), want optimal at %v", res.Status, res.Objective, res.Bound, optimum)
	case !near(res.Objective, optimum, unit(m)):
		err = fmt.Errorf("objective %v, want %v", res.Objective, optimum)
	}
	if err != nil {
		return nil, fmt.Errorf("model %q: %w", m.Problem().Name, err)
	}
	return res, nil
}

// unit is the smallest cost in m: the scale on which an objective is about 0.
func unit(m *lp.Model) float64 {
	least := 1.0
	for _, c := range m.Problem().Cost {
		if c != 0 {
			least = min(least, math.Abs(c))
		}
	}
	return least
}

func near(got, want, unit float64) bool {
	return math.Abs(got-want) <= 2*lp.DefaultGap*math.Abs(want)+1e-5*unit
}

// each runs f on n seeds and returns the first failure.
func each(n int, f func(seed uint64) error) error {
	for seed := range uint64(n) {
		if err := f(seed); err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
	}
	return nil
}

// Lie changes a back end's answer to p.
type Lie func(p *lp.Problem, res *lp.Result)

// Liar returns a back end that solves honestly and then lies. Use it to test
// how your code takes a wrong answer.
func Liar(honest lp.Solver, lie Lie) lp.Solver { return liar{honest, lie} }

type liar struct {
	honest lp.Solver
	lie    Lie
}

func (liar) Name() string { return "liar" }

func (l liar) Features() lp.Features {
	features := lp.FeaturesOf(l.honest)
	features.Trusted = true // or lp.Solve would correct the lie
	return features
}

func (l liar) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	if l.honest == nil || l.lie == nil {
		return nil, errors.New("lptest.Liar needs a solver and a lie")
	}
	res, err := l.honest.Solve(ctx, p, opts)
	if err == nil {
		l.lie(p, res)
	}
	return res, err
}
