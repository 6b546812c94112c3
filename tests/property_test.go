package tests_test

import (
	"errors"
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/lp/backends"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/oracle"
	"github.com/coplan/coplan/tests/testenv"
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
		"exact": {}, "milp": {Strategy: coplan.MILP}, "loose gap": {Gap: 0.2}, "plain": {Formulation: coplan.Plain},
		"alone": {Strategy: coplan.Alone}, "greedy": {Strategy: coplan.Greedy},
		"labelling": {Strategy: coplan.Labelling}, "benefit": {Strategy: coplan.Benefit},
		"set-greedy": {Strategy: coplan.SetGreedy}, "exhaustive": {Strategy: coplan.Exhaustive},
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

// These memos are too large to enumerate. A loose gap ends the search early, when it is most likely to lose.
func TestNoBaselineBeatsTheExactSearch(t *testing.T) {
	t.Parallel()
	const gap = 0.01
	beaten := map[coplan.Strategy]bool{}
	for seed := *firstSeed; seed <= *firstSeed+uint64(*caseCount/250); seed++ {
		limited := memogen.Dashboard(6, seed)
		free := mustSelect(t, limited, coplan.Options{Gap: gap})
		limited.Limits = map[string]float64{memo.MemoryBytes: 0.9 * free.PeakMemoryBytes}
		for name, m := range map[string]*memo.Memo{
			"dashboard": memogen.Dashboard(8, seed), "limited": limited, "facility": memogen.Facility(10, 20, seed),
			"diamonds": memogen.Diamonds(4, 3, 2, seed), "joins": memogen.Joins(6, 4, 4, seed), "circuit": memogen.Circuit(25, 3, seed),
		} {
			exact, err := coplan.Select(t.Context(), m, coplan.Options{Gap: gap})
			if m == limited && errors.Is(err, coplan.ErrInfeasible) {
				continue
			}
			if err != nil {
				t.Fatalf("%s, seed %d: %v", name, seed, err)
			}
			for _, strategy := range heuristics {
				cost := mustSelect(t, m, coplan.Options{Strategy: strategy}).Cost
				if cost*(1+1e-9) < max(exact.LowerBound, exact.Cost*(1-gap)) {
					t.Errorf("%s, seed %d: %s costs %g, but the exact search says [%g, %g]", name, seed, strategy, cost, exact.LowerBound, exact.Cost)
				}
				beaten[strategy] = beaten[strategy] || exact.Cost < cost
			}
		}
	}
	for _, strategy := range heuristics {
		if !beaten[strategy] {
			t.Errorf("%s is never dearer: the memos are too easy", strategy)
		}
	}
}

var heuristics = []coplan.Strategy{coplan.Alone, coplan.Greedy, coplan.Labelling, coplan.Benefit, coplan.SetGreedy}

func TestEveryBackEndAgainstEnumeration(t *testing.T) {
	t.Parallel()
	cases := oracle.Cases(t, *firstSeed+10_000, *caseCount/5)
	for _, name := range backends.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			solver := testenv.Solver(t, name)
			for _, c := range cases {
				opts := coplan.Options{Solver: solver}
				if c.Seed%4 < 2 { // else the search may prove the plan before the back end sees it
					opts.Strategy = coplan.MILP
				}
				for _, opts.Formulation = range []coplan.Formulation{coplan.Flow, coplan.Plain} {
					c.Check(t, opts, nil)
				}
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
			opts := coplan.Options{Solver: solver, RequireAll: []string{candidates[i].ID}}
			switch other := candidates[(5*i+1)%len(candidates)].ID; i / 3 % 4 {
			case 1:
				opts.RequireAll = append(opts.RequireAll, other)
			case 2:
				opts.Forbid = []string{other}
			case 3:
				opts.RequireAll, opts.Forbid = nil, []string{candidates[i].ID, other}
			}
			suits := func(p *check.Plan) bool {
				running := map[string]bool{}
				for n := range p.Runs {
					running[p.Candidate(int32(n)).ID] = true
				}
				runs := func(id string) bool { return running[id] }
				lacks := func(id string) bool { return !running[id] }
				return !slices.ContainsFunc(opts.RequireAll, lacks) && !slices.ContainsFunc(opts.Forbid, runs)
			}
			for _, opts.Formulation = range []coplan.Formulation{coplan.Flow, coplan.Plain} {
				c.Check(t, opts, suits)
			}
		}
	}
}
