package coplan_test

import (
	"flag"
	"math"
	"testing"

	"github.com/coplan/coplan"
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
		if !math.IsInf(c.Optimum, 1) {
			feasible++
		}
	}
	if feasible < len(cases)/2 || feasible == len(cases) {
		t.Fatalf("%d of %d memos are feasible: the generator no longer gives a mix", feasible, len(cases))
	}
	for name, opts := range map[string]coplan.Options{
		"exact": {}, "loose gap": {Gap: 0.2}, "plain": {Formulation: coplan.Plain},
		"alone": {Strategy: coplan.Alone}, "greedy": {Strategy: coplan.Greedy},
		"labelling": {Strategy: coplan.Labelling}, "exhaustive": {Strategy: coplan.Exhaustive},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			opts.Solver = testenv.Solver(t, "")
			for _, c := range cases {
				c.Check(t, opts, c.Optimum)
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
				c.Check(t, coplan.Options{Solver: solver}, c.Optimum)
				c.Check(t, coplan.Options{Solver: solver, Formulation: coplan.Plain}, c.Optimum)
			}
		})
	}
}

func TestRequireAgainstEnumeration(t *testing.T) {
	t.Parallel()
	solver := testenv.Solver(t, "")
	for _, c := range oracle.Cases(t, *firstSeed+20_000, *caseCount/4) {
		for cand := int32(c.Seed % 3); int(cand) < len(c.Judge.Memo.Cands); cand += 3 {
			optimum, ok := c.With[cand]
			if !ok {
				optimum = math.Inf(1)
			}
			for _, f := range []coplan.Formulation{coplan.Flow, coplan.Plain} {
				c.Check(t, coplan.Options{Solver: solver, Formulation: f, Require: c.Judge.Memo.Cands[cand].ID}, optimum)
			}
		}
	}
}
