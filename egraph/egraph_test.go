package egraph_test

import (
	"errors"
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/egraph"
	"github.com/coplan/coplan/lp/builtin"
)

var caseCount = flag.Uint64("cases", 400, "how many random e-graphs to try")

func node(id, class string, cost float64, children ...string) egraph.Node {
	return egraph.Node{ID: id, Class: class, Cost: cost, Children: children}
}

func graph(roots string, nodes ...egraph.Node) *egraph.Graph {
	return &egraph.Graph{Roots: strings.Fields(roots), Nodes: nodes}
}

func TestExtract(t *testing.T) {
	for name, tc := range map[string]struct {
		g     *egraph.Graph
		cost  float64
		nodes string
	}{
		"a repeated child":  {graph("A", node("f", "A", 1, "B", "B"), node("g", "A", 7), node("b", "B", 5)), 6, "b f"},
		"a free self-loop":  {graph("A", node("f", "A", 0, "A"), node("a", "A", 3)), 3, "a"},
		"a free cycle":      {graph("A", node("f", "A", 0, "B"), node("g", "B", 0, "A"), node("b", "B", 3)), 3, "b f"},
		"nothing to pay":    {graph("A", node("f", "A", 0, "B"), node("b", "B", 0)), 0, "b f"},
		"roots that share":  {graph("A B A", node("a", "A", 4), node("f", "A", 1, "B"), node("b", "B", 9)), 10, "b f"},
		"the largest float": {graph("A", node("a", "A", math.MaxFloat64), node("b", "A", 1e70)), 1e70, "b"},
		"an unread class":   {graph("A", node("a", "A", 2), node("f", "B", 1, "B")), 2, "a"},
		"empty ids":         {&egraph.Graph{Roots: []string{""}, Nodes: []egraph.Node{{Cost: 2}}}, 2, ""},
	} {
		e, err := egraph.Extract(t.Context(), tc.g, coplan.Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if nodes := strings.Join(slices.Sorted(maps.Values(e.Choices)), " "); e.Status != coplan.Optimal || e.Cost != tc.cost || nodes != tc.nodes {
			t.Errorf("%s: %s at %g with %q, want %g with %q", name, e.Status, e.Cost, nodes, tc.cost, tc.nodes)
		}
	}
}

func TestExtractRefuses(t *testing.T) {
	leaf := node("a", "A", 1)
	for says, tc := range map[string]struct {
		g    *egraph.Graph
		kind error
	}{
		`there is no root`:            {graph("", leaf), egraph.ErrInvalid},
		`the root "a" names no class`: {graph("a", leaf), egraph.ErrInvalid},
		`node "b": its cost NaN`:      {graph("A", leaf, node("b", "B", math.NaN())), egraph.ErrInvalid},
		`node "b": its child "a"`:     {graph("A", leaf, node("b", "B", 1, "a")), egraph.ErrInvalid},
		`root "B" has no finite term`: {graph("A A B", leaf, node("b", "B", 1, "C"), node("c", "C", 1, "B")), coplan.ErrInfeasible},
		`root "C" has no finite term`: {graph("C", node("c", "C", 1, "B"), node("b", "B", math.Inf(1))), coplan.ErrInfeasible},
		`null or over 1e+75`:          {graph("A", node("a", "A", 1e80)), coplan.ErrInfeasible},
	} {
		if _, err := egraph.Extract(t.Context(), tc.g, coplan.Options{}); !errors.Is(err, tc.kind) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %s", err, says)
		}
	}
}

func TestOptionsNameNodes(t *testing.T) {
	g := graph("A", node("a", "A", 1), node("b", "A", 2))
	if e, err := egraph.Extract(t.Context(), g, coplan.Options{Forbid: []string{"node a"}}); err != nil || e.Choices["A"] != "b" {
		t.Errorf("got %+v, %v", e, err)
	}
	_, err := egraph.Extract(t.Context(), g, coplan.Options{Forbid: []string{"node a", "node b"}})
	if !errors.Is(err, coplan.ErrInfeasible) || strings.Contains(err.Error(), "finite term") {
		t.Errorf("got %v, want the options to be the cause", err)
	}
}

// costOf is what the roots' terms cost under a choice of nodes, and how many classes
// they reach. The cost is infinite if they go round a cycle or reach a class with no choice.
func costOf(roots []string, choice map[string]egraph.Node) (cost float64, classes int) {
	finished := map[string]bool{}
	var visit func(class string)
	visit = func(class string) {
		n, chosen := choice[class]
		done, seen := finished[class]
		if !chosen || seen && !done {
			cost = math.Inf(1)
		}
		if seen {
			return
		}
		finished[class] = false
		for _, child := range n.Children {
			visit(child)
		}
		finished[class], cost = true, cost+n.Cost
	}
	for _, root := range roots {
		visit(root)
	}
	return cost, len(finished)
}

const rounding = 1 + 1e-12

func checkExtraction(t *testing.T, g *egraph.Graph, e *egraph.Extraction) {
	t.Helper()
	choice := map[string]egraph.Node{}
	for _, n := range g.Nodes {
		if id, ok := e.Choices[n.Class]; ok && id == n.ID {
			choice[n.Class] = n
		}
	}
	cost, classes := costOf(g.Roots, choice)
	if cost > e.Cost*rounding || e.Cost > cost*rounding || classes != len(e.Choices) || e.LowerBound > e.Cost {
		t.Errorf("%+v costs %g over %d classes, in %+v", e.Choices, cost, classes, g)
	}
}

// optimum tries every choice of a node for each class.
func optimum(g *egraph.Graph) float64 {
	members := map[string][]egraph.Node{}
	for _, n := range g.Nodes {
		members[n.Class] = append(members[n.Class], n)
	}
	best, choice := math.Inf(1), map[string]egraph.Node{}
	var try func(classes []string)
	try = func(classes []string) {
		if len(classes) == 0 {
			cost, _ := costOf(g.Roots, choice)
			best = min(best, cost)
			return
		}
		for _, n := range members[classes[0]] {
			choice[n.Class] = n
			try(classes[1:])
		}
	}
	try(slices.Collect(maps.Keys(members)))
	return best
}

// randomGraph mostly reads downwards, so that terms are deep and share, and cycles are common.
func randomGraph(seed uint64) *egraph.Graph {
	rng := rand.New(rand.NewPCG(seed, 1))
	classes := 2 + rng.IntN(8)
	g := graph("0")
	for range rng.IntN(3) {
		g.Roots = append(g.Roots, strconv.Itoa(rng.IntN(classes)))
	}
	odd := []float64{0, 0, math.Inf(1), 1e-9, 1e12}
	for class := range classes {
		for range 1 + rng.IntN(3) {
			n := node(strconv.Itoa(len(g.Nodes)), strconv.Itoa(class), float64(1+rng.IntN(9)))
			if rng.IntN(8) < int(seed%4) {
				n.Cost = odd[rng.IntN(len(odd))]
			}
			for range 1 + rng.IntN(3) {
				child := class + 1 + rng.IntN(4)
				if rng.IntN(6) == 0 {
					child = rng.IntN(classes)
				}
				if child < classes {
					n.Children = append(n.Children, strconv.Itoa(child))
				}
			}
			g.Nodes = append(g.Nodes, n)
		}
	}
	return g
}

func TestExtractAgainstEnumeration(t *testing.T) {
	var infeasible, greedyLoses int
	for seed := range *caseCount {
		g := randomGraph(seed)
		best := optimum(g)
		for _, opts := range []coplan.Options{
			{Strategy: coplan.Exact}, {Strategy: coplan.SetGreedy},
			{Strategy: coplan.MILP, Solver: builtin.New()}, {Strategy: coplan.MILP, Solver: builtin.New(), Formulation: coplan.Plain},
		} {
			e, err := egraph.Extract(t.Context(), g, opts)
			if math.IsInf(best, 1) && errors.Is(err, coplan.ErrInfeasible) && strings.Contains(err.Error(), "no finite term") {
				infeasible++
				continue
			} else if err != nil {
				t.Fatalf("seed %d, %s: %v, but the optimum is %g", seed, opts.Strategy, err, best)
			}
			checkExtraction(t, g, e)
			dearer := e.Cost > best*(1+1e-6)
			if e.LowerBound > best*rounding || opts.Strategy.Proves() && (dearer || e.Status != coplan.Optimal) {
				t.Errorf("seed %d, %s %s: %s in [%v, %v], but the optimum is %v", seed, opts.Strategy, opts.Formulation, e.Status, e.LowerBound, e.Cost, best)
			} else if dearer {
				greedyLoses++
			}
		}
	}
	if infeasible == 0 || greedyLoses == 0 {
		t.Errorf("%d had no term, and the greedy lost %d: the generator no longer gives a mix", infeasible, greedyLoses)
	}
}
