package tests_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/oracle"
)

// sketches is a query of some outputs, each exact for 100 or approximate for 10.
func sketches(t *testing.T, target memo.Accuracy, guarantees ...memo.Error) *memo.Memo {
	t.Helper()
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	b.ErrorBudget(memo.Sum)
	var outputs []memo.Input
	for i := range guarantees {
		outputs = append(outputs, b.Group(fmt.Sprint("g", i)).Add(
			memo.Candidate{ID: fmt.Sprint("exact", i), Usage: memo.Usage{CPUOps: 100}},
			memo.Candidate{ID: fmt.Sprint("sketch", i), Usage: memo.Usage{CPUOps: 10}, Error: &guarantees[i]},
		).Input())
	}
	b.Query("q", memo.PerSecond(1), outputs...).Accepts(target.MaxError, target.FailureProbability)
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestSummedErrorBudgets(t *testing.T) {
	rank := func(bound, failure float64) memo.Error {
		return memo.Error{Kind: "rank", Bound: bound, FailureProbability: failure}
	}
	relative := func(bound float64) memo.Error { return memo.Error{Kind: memo.Relative, Bound: bound} }
	for name, c := range map[string]struct {
		a, b        memo.Error
		sum, shares float64
	}{
		"coarse beside fine":     {rank(0.08, 0), rank(0.02, 0), 20, 110},
		"just over":              {rank(0.08, 0), rank(0.0201, 0), 110, 110},
		"failures within":        {rank(0, 0.009), rank(0, 0.001), 20, 110},
		"failures over":          {rank(0, 0.009), rank(0, 0.002), 110, 110},
		"two kinds":              {rank(0.01, 0), relative(0.01), 110, 110},
		"relative within":        {relative(0.07), relative(0.02), 20, 110},
		"relative ones compound": {relative(0.07), relative(0.025), 110, 110},
	} {
		t.Run(name, func(t *testing.T) {
			m := sketches(t, memo.Accuracy{MaxError: 0.1, FailureProbability: 0.01}, c.a, c.b)
			eachFormulation(t, m, func(t *testing.T, s *coplan.Selection) {
				if got := s.Queries[0].Accuracy; s.Cost != c.sum || got.Bound > 0.1+1e-10 {
					t.Errorf("cost %g with %+v, want %g", s.Cost, got, c.sum)
				}
			})
			// The option overrides the memo's key, and the plan of the other rule settles nothing.
			shared := mustSelect(t, m, coplan.Options{Accuracy: accuracy.EqualShares{}})
			m.ErrorBudget = memo.EqualShares
			earlier := mustSelect(t, m, coplan.Options{})
			m.ErrorBudget = memo.Sum
			again := mustSelect(t, m, coplan.Options{From: earlier})
			if shared.Cost != c.shares || earlier.Cost != c.shares || again.Cost != c.sum {
				t.Errorf("equal shares cost %g and %g, want %g; then the sum %g, want %g", shared.Cost, earlier.Cost, c.shares, again.Cost, c.sum)
			}
		})
	}
}

// The sketches make a knapsack, which the random memos seldom do.
func TestSummedErrorBudgetsAgainstEnumeration(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+uint64(*caseCount/10); seed++ {
		random, guarantees := rand.New(rand.NewPCG(seed, 0)), make([]memo.Error, 6)
		for i := range guarantees {
			guarantees[i] = memo.Error{Kind: []string{"rank", memo.Relative}[seed%2], Bound: random.Float64() / 20, FailureProbability: random.Float64() / 200}
		}
		m := sketches(t, memo.Accuracy{MaxError: 0.1, FailureProbability: 0.01}, guarantees...)
		for _, g := range m.Groups {
			g.Candidates[0].Usage.CPUOps += 100 * random.Float64()
		}
		c, _ := oracle.New(t, seed, m)
		c.Check(t, coplan.Options{Formulation: coplan.Plain}, nil)
		for _, strategy := range append([]coplan.Strategy{coplan.Exact, coplan.MILP}, heuristics...) {
			c.Check(t, coplan.Options{Strategy: strategy}, nil)
		}
	}
}
