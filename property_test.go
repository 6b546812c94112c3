package coplan_test

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/oracle"
	"github.com/coplan/coplan/internal/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the property tests")
	caseCount = flag.Int("cases", 250, "how many random memos each property test tries")
)

func TestEveryStrategyAgainstEnumeration(t *testing.T) {
	t.Parallel()
	cases := oracle.Cases(t, *firstSeed, *caseCount)
	feasible := 0
	for _, c := range cases {
		if !math.IsInf(c.Optimum(nil), 1) {
			feasible++
		}
	}
	if feasible < len(cases)/2 || feasible == len(cases) {
		t.Fatalf("%d of %d memos are feasible: the generator no longer gives a mix", feasible, len(cases))
	}
	for name, opts := range map[string]coplan.Options{
		"exact": {}, "loose gap": {Gap: 0.2}, "plain": {Formulation: coplan.Plain},
		"alone": {Strategy: coplan.Alone}, "greedy": {Strategy: coplan.Greedy},
		"labelling": {Strategy: coplan.Labelling}, "benefit": {Strategy: coplan.Benefit},
		"exhaustive": {Strategy: coplan.Exhaustive},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			opts.Solver = testenv.Solver(t, "")
			for _, c := range cases {
				c.Check(t, opts, nil)
			}
		})
	}
}

func TestEveryBackEndAgainstEnumeration(t *testing.T) {
	t.Parallel()
	cases := oracle.Cases(t, *firstSeed+10_000, *caseCount/5)
	for _, name := range []string{"highs", "cbc", "lpsolve", "builtin"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			solver := testenv.Solver(t, name)
			for _, c := range cases {
				c.Check(t, coplan.Options{Solver: solver}, nil)
				c.Check(t, coplan.Options{Solver: solver, Formulation: coplan.Plain}, nil)
			}
		})
	}
}

func TestRequireAndForbidAgainstEnumeration(t *testing.T) {
	t.Parallel()
	solver := testenv.Solver(t, "")
	for _, c := range oracle.Cases(t, *firstSeed+20_000, *caseCount/4) {
		candidates := c.Checker.Index.Candidates
		for i := int(c.Seed % 3); i < len(candidates); i += 3 {
			opts := coplan.Options{Solver: solver, Require: candidates[i].ID}
			switch other := candidates[(5*i+1)%len(candidates)].ID; i / 3 % 4 {
			case 1:
				opts.RequireAll = []string{other}
			case 2:
				opts.Forbid = []string{other}
			case 3:
				opts.Require, opts.Forbid = "", []string{opts.Require, other}
			}
			suits := func(p *check.Plan) bool {
				running := map[string]bool{"": true}
				for n := range p.Runs {
					running[p.Candidate(int32(n)).ID] = true
				}
				runs := func(id string) bool { return running[id] }
				lacks := func(id string) bool { return !running[id] }
				return runs(opts.Require) && !slices.ContainsFunc(opts.RequireAll, lacks) && !slices.ContainsFunc(opts.Forbid, runs)
			}
			for _, opts.Formulation = range []coplan.Formulation{coplan.Flow, coplan.Plain} {
				c.Check(t, opts, suits)
			}
		}
	}
}
