package search_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search/internal/andor"
	"github.com/coplan/coplan/search/internal/edgecost"
	"github.com/coplan/coplan/search/internal/extract"
	"github.com/coplan/coplan/search/internal/landmark"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/oracle"
	"github.com/coplan/coplan/tests/testenv"
)

const margin = 1 + 1e-9

// smallDAGs are those of each family that can be enumerated. Every other one has latencies.
func smallDAGs(t *testing.T, seeds uint64) (cases []oracle.Case) {
	t.Helper()
	for seed := range seeds {
		for _, m := range []*memo.Memo{
			memogen.Diamonds(2, 3, 3, seed), memogen.Diamonds(4, 2, 1, seed), memogen.Joins(4, 3, 2, seed), memogen.Circuit(11, 3, seed),
		} {
			if seed%2 == 1 {
				addLatencies(m, seed)
			}
			if c, ok := oracle.New(t, seed, m); ok {
				cases = append(cases, c)
			}
		}
	}
	if len(cases) < 2*int(seeds) {
		t.Fatalf("only %d memos can be enumerated", len(cases))
	}
	return cases
}

// addLatencies gives a memo what the graph leaves out: held memory, and a latency limit.
func addLatencies(m *memo.Memo, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	m.Prices.MemoryByteSecond = m.Prices.CPUOp
	for _, group := range m.Groups {
		for i := range group.Candidates {
			usage := &group.Candidates[i].Usage
			usage.LatencyMS = 10 * random.Float64()
			usage.WorkingBytes = usage.CPUOps * random.Float64()
		}
	}
	limit := 3.5 * float64(len(m.Groups))
	m.Queries[0].MaxLatencyMS = &limit
}

// graphCase is a feasible case with its graph, and its dearest legal plan to start from.
type graphCase struct {
	oracle.Case
	graph *andor.Graph
	worst *check.Plan
}

func graphCases(t *testing.T) (cases []graphCase) {
	t.Helper()
	for _, c := range append(oracle.Cases(t, 1, 250), smallDAGs(t, 20)...) {
		var worst *check.Plan
		for _, p := range c.Plans {
			if p.Err() == nil && (worst == nil || p.Objective > worst.Objective) {
				worst = p
			}
		}
		if worst == nil || worst.Objective == 0 {
			continue
		}
		space, err := contexts.BuildFor(t.Context(), c.Checker, c.Checker.Index.AllQueries(), contexts.Options{})
		if err != nil {
			t.Fatal(err)
		}
		table, err := edgecost.New(t.Context(), space)
		if err != nil {
			t.Fatal(err)
		}
		g, err := andor.New(t.Context(), table)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, graphCase{c, g, worst})
	}
	return cases
}

func TestExtractionAgainstEnumeration(t *testing.T) {
	t.Parallel()
	cases := graphCases(t)
	t.Run("graph", func(t *testing.T) { testGraphHasEveryLegalPlanAtNoMoreThanItsCost(t, cases) })
	t.Run("branch and cut", func(t *testing.T) { testBranchAndCut(t, cases) })
	t.Run("annealer", func(t *testing.T) { testAnnealer(t, cases) })
}

func testGraphHasEveryLegalPlanAtNoMoreThanItsCost(t *testing.T, cases []graphCase) {
	for _, c := range cases {
		g := c.graph
		for _, p := range c.Plans {
			if p.Err() != nil {
				continue
			}
			if choices := g.Choices(p.Graph); choices == nil || g.CostOf(choices) > p.Objective*margin {
				t.Fatalf("seed %d: a plan of cost %g is missing from the graph, or dearer there", c.Seed, p.Objective)
			}
		}
	}
}

func testBranchAndCut(t *testing.T, cases []graphCase) {
	total, proven, branched := len(cases), 0, 0
	for _, c := range cases {
		g, best := c.graph, c.worst
		optimum := c.Optimum(nil)
		allowance := float64(c.Seed%3/2) * 0.1 * optimum
		tree := landmark.New(t.Context(), g, best)
		for rounds := 0; !tree.Done() && rounds < 500; rounds++ {
			best = tree.Advance(t.Context(), best, allowance)
			if tree.Bound() > optimum*margin || best.Err() != nil {
				t.Fatalf("seed %d: bound %g for the optimum %g; plan: %v", c.Seed, tree.Bound(), optimum, best.Err())
			}
		}
		branched += min(tree.Nodes, 1)
		if best.Objective <= (tree.Bound()+allowance)*margin {
			proven++
		}
	}
	if proven < total*9/10 || branched < total/10 {
		t.Errorf("of %d memos, %d were proven and %d branched on", total, proven, branched)
	}
}

func testAnnealer(t *testing.T, cases []graphCase) {
	total, optimal := len(cases), 0
	for _, c := range cases {
		g, worst := c.graph, c.worst
		found := extract.NewAnnealer(g, 1, rand.New(rand.NewPCG(c.Seed, 0))).Run(t.Context(), 500*len(g.To), worst)
		if found.Err() != nil || found.Objective > worst.Objective {
			t.Fatalf("seed %d: from %g to %g: %v", c.Seed, worst.Objective, found.Objective, found.Err())
		}
		if found.Objective <= c.Optimum(nil)*margin {
			optimal++
		}
	}
	if optimal < total*8/10 {
		t.Errorf("found %d of %d optima", optimal, total)
	}
}

func TestSelectOnDAGsAgainstEnumeration(t *testing.T) {
	t.Parallel()
	for _, c := range smallDAGs(t, 20) {
		c.Check(t, coplan.Options{Solver: testenv.Solver(t, "")}, nil)
	}
}

// These are too large to enumerate, so the plain model says what is optimal.
func TestDeepMemosAreProvenByLandmarks(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		for name, m := range map[string]*memo.Memo{"diamonds": memogen.Diamonds(7, 4, 1, seed), "circuit": memogen.Circuit(50, 4, seed)} {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				plain := mustSelect(t, m, coplan.Options{Formulation: coplan.Plain})
				one := mustSelect(t, m, coplan.Options{Threads: 1})
				two := mustSelect(t, m, coplan.Options{Threads: 2})
				if one.Status != coplan.Optimal || one.Search.BoundBy != "landmarks" || math.Abs(one.Cost/plain.Cost-1) > 2e-6 {
					t.Errorf("%s at %g by %s, want optimal at %g", one.Status, one.Cost, one.Search.BoundBy, plain.Cost)
				}
				if !reflect.DeepEqual(one.Plan().Nodes, two.Plan().Nodes) {
					t.Error("threads changed the plan")
				}
			})
		}
	}
}

func mustSelect(t *testing.T, m *memo.Memo, opts coplan.Options) *coplan.Selection {
	t.Helper()
	s, err := coplan.Select(t.Context(), m, opts)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
