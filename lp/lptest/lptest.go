// Package lptest is the conformance suite for [lp.Solver] back ends.
//
//	func TestConformance(t *testing.T) { lptest.Run(t, mysolver.New()) }
//
// Answers are compared with brute force, with duality, or with a planted
// solution; never with another solver. The suite takes a few seconds.
package lptest

import (
	"cmp"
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
	// run is nil if the back end says that it lacks what is checked.
	run func(lp.Solver)
}

func checks(has lp.Features) (all []check) {
	for _, k := range knownModels {
		all = append(all, check{"known/" + k.name, k.check})
	}
	for _, h := range helpers {
		all = append(all, check{"helper/" + h.name, h.check})
	}
	for _, k := range numericModels {
		all = append(all, check{"numerics/" + k.name, k.checkTruth})
	}
	return append(all, []check{
		{"duals/known", needs(has.Duals, knownDuals)},
		{"duals/random", needs(has.Duals, randomDuals)},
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
		{"option/abs_gap", absoluteGap},
		{"option/no_presolve", noPresolve},
		{"option/node_limit", needs(has.NodeLimit, nodeLimit)},
		{"option/seed", needs(has.Seed, seedRepeats)},
		{"option/log", needs(has.Log, writesLog)},
		{"option/unknown", unknownParam},
		{"work/repeats", workRepeats},
		{"checkpoint/waits", needs(has.Checkpoint, waitsChangeNothing)},
		{"checkpoint/cancel", needs(has.Checkpoint, cancelEndsAWait)},
		{"session/changes", sessionFollowsChanges},
		{"session/other_models", sessionTakesOtherModels},
		{"session/after_cancel", sessionOutlivesACancel},
		{"lazy", lazyRows},
		{"lexicographic", lexicographic},
		{"conflict", conflict},
	}...)
}

func needs(feature bool, run func(lp.Solver)) func(lp.Solver) {
	if !feature {
		return nil
	}
	return run
}

// Run runs each check as a subtest. Those named in skip, such as
// "duals/known", are skipped visibly, as are those of [lp.Features] that the
// back end lacks.
func Run(t *testing.T, solver lp.Solver, skip ...string) {
	t.Helper()
	all := checks(lp.FeaturesOf(solver))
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
			if c.run == nil {
				t.Skipf("%s says that it lacks this", solver.Name())
			}
			if err := try(func() { c.run(solver) }); err != nil {
				t.Error(err)
			}
		})
	}
}

// Check is [Run] outside a test: it returns the first failure.
func Check(solver lp.Solver) error {
	return try(func() {
		for _, c := range checks(lp.FeaturesOf(solver)) {
			if c.run != nil {
				within(c.name, func() { c.run(solver) })
			}
		}
	})
}

// patience turns a hang into a failure. It is not a speed target.
const patience = time.Minute

func solve(m *lp.Model, solver lp.Solver, opts lp.Options) *lp.Result {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return must(lp.Solve(ctx, m, solver, opts))
}

// expect solves m and compares with its optimum; NaN means infeasible.
func expect(m *lp.Model, solver lp.Solver, opts lp.Options, optimum float64) (res *lp.Result) {
	within(fmt.Sprintf("model %q", m.Problem().Name), func() {
		res = solve(m, solver, opts)
		failIf(res.Corrected, "its answer was wrong, and lp.Solve had to correct it")
		if math.IsNaN(optimum) {
			// With every variable bounded, the vaguer status is as good as a proof.
			failIf(res.Status != lp.Infeasible && res.Status != lp.InfeasibleOrUnbounded, "status %v, want infeasible", res.Status)
			return
		}
		failIf(res.Status != lp.Optimal, "status %v (objective %v, bound %v), want optimal at %v", res.Status, res.Objective, res.Bound, optimum)
		failIf(!near(res.Objective, optimum, unit(m)), "objective %v, want %v", res.Objective, optimum)
	})
	return res
}

// unit is the smallest cost in m: the scale on which an objective is about 0.
func unit(m *lp.Model) float64 { return min(1, cmp.Or(m.Problem().Stats().Costs.Min, 1)) }

func near(got, want, unit float64) bool {
	return math.Abs(got-want) <= 2*lp.DefaultGap*math.Abs(want)+1e-5*unit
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
