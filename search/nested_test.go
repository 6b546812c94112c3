package search_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search/internal/extract"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/oracle"
)

// annealMemo returns nil if a query has no tree.
func annealMemo(t *testing.T, checker *check.Checker, ticks int) *check.Plan {
	t.Helper()
	graph, err := extract.NewMemo(t.Context(), checker, checker.Index.AllQueries())
	if err != nil {
		t.Fatal(err)
	}
	if graph == nil {
		return nil
	}
	return graph.Anneal(t.Context(), ticks, rand.New(rand.NewPCG(1, 2)))
}

// The cases have every kind of rule, and cycles.
func TestAnnealingTheMemoOftenFindsTheOptimum(t *testing.T) {
	t.Parallel()
	feasible, found := 0, 0
	for _, c := range oracle.Cases(t, 70_000, *caseCount) {
		p, optimum := annealMemo(t, c.Checker, 100_000), c.Optimum(nil)
		if !math.IsInf(optimum, 1) {
			feasible++
		}
		if p.Better(nil) && near(p.Objective, optimum) {
			found++
		}
	}
	if found < feasible/2 {
		t.Errorf("it found %d optima of %d", found, feasible)
	}
}

func TestAnnealingTheMemoSharesNestedResults(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		for _, m := range []*memo.Memo{memogen.Diamonds(6, 6, 6, seed), memogen.Joins(7, 5, 6, seed)} {
			free := mustSelect(t, m, coplan.Options{})
			// Ruling out a pair that the optimum runs takes the penalties.
			one, ruled := 1.0, *m
			shared := slices.DeleteFunc(slices.Clone(free.Nodes), func(n coplan.Node) bool { return n.Keep != memo.KeepEvaluation })
			ruled.Constraints = []memo.Constraint{{ID: "not both", Runs: map[string]float64{shared[0].Candidate: 1, shared[1].Candidate: 1}, AtMost: &one}}
			for _, m := range []*memo.Memo{m, &ruled} {
				p, optimum := annealMemo(t, spaceOf(t, m).Checker, 10_000_000), mustSelect(t, m, coplan.Options{}).Cost
				if p.Err() != nil || p.Objective > 1.03*optimum {
					t.Errorf("seed %d: it costs %g, and the optimum %g: %v", seed, p.Objective, optimum, p.Err())
				}
			}
		}
	}
}

func TestManyLikeQueriesNeedNoRelaxation(t *testing.T) {
	t.Parallel()
	m := memogen.Facility(30, 1, 1)
	for q := range 20 {
		twin := m.Queries[0]
		twin.ID, twin.Outputs = twin.ID+string(rune('a'+q)), slices.Clone(twin.Outputs)
		twin.Outputs[0].ID = twin.ID
		m.Queries = append(m.Queries, twin)
	}
	for g := range m.Groups {
		for c := range m.Groups[g].Candidates {
			if candidate := &m.Groups[g].Candidates[c]; !candidate.Shareable() {
				candidate.Usage.CPUOps = 0
			}
		}
	}
	if s := mustSelect(t, m, coplan.Options{}); s.Status != coplan.Optimal || ran(s.Search.Workers, "relax") {
		t.Errorf("the status is %s after %v", s.Status, s.Search.Workers)
	}
}

func TestAnnealingTheMemoSettlesInputsThatDisagree(t *testing.T) {
	t.Parallel()
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	for k, id := range []string{"left", "right", "both"} {
		b.Group("below").Add(memo.Candidate{ID: id, Usage: memo.Usage{CPUOps: float64(1 + k)}})
	}
	below := b.Group("below").Input()
	b.Query("q", memo.Times(1), below.Only("left", "both"), below.Only("right", "both"))
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	if p := annealMemo(t, spaceOf(t, m).Checker, 10_000); !p.Better(nil) || p.Candidate(0).ID != "both" {
		t.Errorf("got %+v", p)
	}
}

func TestCheapQueriesDoNotHideANestedMemo(t *testing.T) {
	t.Parallel()
	m := memogen.Diamonds(13, 20, 20, 1)
	m.Groups = append(m.Groups, memo.Group{ID: "cheap", Candidates: []memo.Candidate{{ID: "cheap"}}})
	for q := range 22 {
		id := "cheap" + string(rune('a'+q))
		m.Queries = append(m.Queries, memo.Query{ID: id, Schedule: memo.Times(1), Outputs: []memo.Output{{ID: id, Input: memo.Input{Group: "cheap"}}}})
	}
	const units = 0.5
	if s := mustSelect(t, m, coplan.Options{Work: units}); s.Gap() > 0.6 || s.Search.Work > 1.3*units {
		t.Errorf("a gap of %g after the work %g: %v", s.Gap(), s.Search.Work, s.Search.Workers)
	}
}

func TestAPanicInProgressReachesTheCaller(t *testing.T) {
	t.Parallel()
	defer func() {
		if recover() == nil {
			t.Error("there was no panic")
		}
	}()
	mustSelect(t, memogen.Dashboard(9, 1), coplan.Options{Threads: 2, Progress: func(coplan.Progress) { panic("stop") }})
}
