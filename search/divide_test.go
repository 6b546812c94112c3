package search_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/oracle"
)

// ratios returns queries over two series each, whose sides are tied by held memory, latency and error.
func ratios(t *testing.T, series, queries int, seed uint64) *memo.Memo {
	t.Helper()
	random, b := rand.New(rand.NewPCG(seed, 1)), memo.NewBuilder(memo.Prices{CPUOp: 1, MemoryByteSecond: 1})
	usage := func() memo.Usage {
		return memo.Usage{CPUOps: 10 * random.Float64(), LatencyMS: 100 * random.Float64(), WorkingBytes: float64(max(0, random.IntN(100)-90))}
	}
	for s := range series {
		name := fmt.Sprint("series", s)
		b.Group(name).Add(
			memo.Candidate{ID: name + "/quick", Usage: memo.Usage{CPUOps: 20}},
			memo.Candidate{ID: name + "/own", Usage: usage()},
			memo.Candidate{ID: name + "/shared", Keep: memo.KeepEvaluation, Usage: usage()},
			memo.Candidate{ID: name + "/sketch", Usage: usage(), Error: &memo.Error{Kind: "rank", Bound: 0.01}},
		)
	}
	for q := range queries {
		name, sides := fmt.Sprint("q", q), random.Perm(series)
		inputs := []memo.Input{b.Group(fmt.Sprint("series", sides[0])).Input(), b.Group(fmt.Sprint("series", sides[1])).Input()}
		b.Group(name).Add(memo.Candidate{ID: name + "/divide", Inputs: inputs, Usage: usage()})
		b.Query(name, memo.Every(time.Duration(1+q%2)*time.Second), b.Group(name).Input()).Within(time.Duration(100+random.IntN(300)) * time.Millisecond)
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	for q := range m.Queries {
		m.Queries[q].Accuracy = &memo.Accuracy{MaxError: 0.05 * random.Float64()}
	}
	return m
}

func TestDividingBoundsEveryPlan(t *testing.T) {
	t.Parallel()
	cases := oracle.Cases(t, 50_000, *caseCount)
	for seed := range uint64(*caseCount) {
		c, _ := oracle.New(t, seed, ratios(t, 3, 2, seed))
		if seed%2 == 0 {
			c, _ = oracle.New(t, seed, memogen.Constrained(seed, c.Memo, 2, c.Running()))
		}
		cases = append(cases, c)
	}
	proven := 0
	for _, c := range cases {
		optimum := c.Optimum(nil)
		if math.IsInf(optimum, 1) {
			continue
		}
		out, err := search.RunDivided(t.Context(), spaceOf(t, c.Memo))
		must(t, &c, err)
		if out.Bound > optimum*(1+1e-9) || out.Plan.Objective < optimum*(1-1e-9) {
			t.Errorf("seed %d: the optimum %g is not in [%g, %g]", c.Seed, optimum, out.Bound, out.Plan.Objective)
		}
		if out.BoundBy == "divide" && near(out.Bound, out.Plan.Objective) {
			proven++
		}
	}
	if proven < *caseCount/4 {
		t.Errorf("dividing proved only %d optima", proven)
	}
}

func TestDividingWhereThePiecesCostNothing(t *testing.T) {
	t.Parallel()
	m := ratios(t, 3, 2, 1)
	for _, g := range m.Groups[:3] {
		for c := range g.Candidates {
			g.Candidates[c].Usage = memo.Usage{}
		}
	}
	out, err := search.RunDivided(t.Context(), spaceOf(t, m))
	if err != nil || !near(out.Bound, out.Plan.Objective) {
		t.Errorf("%+v, %v", out, err)
	}
}

// The pieces' search is a step of another, and must still pass on its bound and stop near the limit.
func TestDividingKeepsToTheWork(t *testing.T) {
	t.Parallel()
	const units = 0.06
	s := mustSelect(t, memogen.Dashboard(200, 1), coplan.Options{Work: units})
	divided := slices.ContainsFunc(s.Search.Workers, func(w search.WorkerStats) bool { return w.Name == "divide" && w.BoundGain > 0 })
	if !divided || s.Search.Work > 1.3*units || s.Gap() > 0.2 {
		t.Errorf("a gap of %g after the work %g: %v", s.Gap(), s.Search.Work, s.Search.Workers)
	}
}

// These fall into several components, of which only some are solved again.
func TestDividingAgreesWithTheWholeModel(t *testing.T) {
	t.Parallel()
	memos, one := []*memo.Memo{memogen.Dashboard(30, 2)}, 1.0
	for seed := range uint64(20) {
		m := ratios(t, 25, 25, seed)
		for q := 0; seed%2 == 0 && q < 6; q++ {
			series := m.Groups[slices.IndexFunc(m.Groups, func(g memo.Group) bool { return g.ID == fmt.Sprint("q", q) })].Candidates[0].Inputs[0].Group
			m.Constraints = append(m.Constraints, memo.Constraint{ID: fmt.Sprint("k", q), Runs: map[string]float64{series + "/quick": 1, series + "/shared": 1}, AtLeast: &one})
		}
		memos = append(memos, m)
	}
	for k, m := range memos {
		out, err := search.RunDivided(t.Context(), spaceOf(t, m))
		if err != nil {
			t.Fatal(err)
		}
		whole := mustSelect(t, m, coplan.Options{Strategy: coplan.MILP})
		if out.Bound > whole.Cost*(1+1e-9) || out.Plan.Objective < whole.LowerBound*(1-1e-9) || out.BoundBy != "divide" {
			t.Errorf("memo %d: [%g, %g] by %q, but the whole model gives %g", k, out.Bound, out.Plan.Objective, out.BoundBy, whole.Cost)
		}
	}
}
