package plan

import (
	"fmt"
	"slices"

	"github.com/coplan/coplan/memo"
)

// Graph is a plan linked to its memo, for all or some of the queries. It is well
// formed, by rules 1 to 3 of docs/formats.md, and never changes.
type Graph struct {
	Index *memo.Index
	// Runs are listed producers first.
	Runs  []Run
	Roots []Root

	// reads has the run that each slot reads. A run that is read from another
	// context also fills a slot in its own.
	reads map[Slot]int32
}

// Run is a [Node] with what follows from its readers.
type Run struct {
	Candidate int32
	Context   ContextID
	Inputs    []int32
	// Queries are those that depend on the run, in the order of Roots.
	Queries []int32
	// Window is the union of the readers' windows, for a scan or a pane chain.
	Window memo.Window
}

// Root is one query of a graph.
type Root struct {
	Query int32
	// Outputs has the run that serves each output, and Runs all that they depend on.
	Outputs, Runs []int32
}

// Chooser says which candidate a slot reads, or -1 if it has none. query is one that reaches the slot.
type Chooser func(query int32, at Slot) (candidate int32)

// Choices has the candidate that each of some slots reads.
type Choices map[Slot]int32

// Choose is the choices as a [Chooser].
func (c Choices) Choose(_ int32, at Slot) int32 {
	if candidate, ok := c[at]; ok {
		return candidate
	}
	return -1
}

// Build returns the graph that serves the queries by some choices.
func Build(ix *memo.Index, queries []int32, choose Chooser) (*Graph, error) {
	g := &Graph{Index: ix, reads: make(map[Slot]int32, min(8*len(queries), 2*len(ix.Inputs)+len(queries))), Roots: make([]Root, 0, len(queries))}
	for _, q := range queries {
		outputs, err := g.serve(q, QueryContext(q), ix.Outputs[q], choose)
		if err != nil {
			return nil, fmt.Errorf("query %q: %w", ix.Queries[q].ID, err)
		}
		g.Roots = append(g.Roots, Root{Query: q, Outputs: outputs})
	}
	g.findDependents()
	return g, nil
}

// serve returns a run for each input of a reader in context k, adding those that are missing.
func (g *Graph) serve(query int32, k ContextID, inputs []int32, choose Chooser) ([]int32, error) {
	runs := make([]int32, len(inputs))
	for i, input := range inputs {
		group := g.Index.Inputs[input].Group
		candidate := choose(query, Slot{k, group})
		if uint(candidate) >= uint(len(g.Index.Candidates)) || g.Index.Candidates[candidate].Group != group {
			return nil, fmt.Errorf("no candidate of group %q is chosen", g.Index.Groups[group].ID)
		}
		n, err := g.run(query, k.Home(g.Index, candidate), candidate, choose)
		if err == nil {
			err = g.read(k, input, n)
		}
		if err != nil {
			return nil, err
		}
		runs[i] = n
	}
	return runs, nil
}

// unfinished stands in the slot of a run whose inputs are still being served.
const unfinished = -1

// run returns the run of a candidate in its own context, adding it if it is missing.
func (g *Graph) run(query int32, home ContextID, candidate int32, choose Chooser) (int32, error) {
	c, at := &g.Index.Candidates[candidate], home.Fills(g.Index, candidate)
	n, ok := g.reads[at]
	switch {
	case ok && n == unfinished:
		return 0, fmt.Errorf("a node of group %q depends on itself", g.Index.Groups[c.Group].ID)
	case ok && g.Runs[n].Candidate == candidate:
		return n, nil
	case ok:
		return 0, g.twoNodes(c.Group)
	case c.OnCycle:
		g.reads[at] = unfinished
		defer delete(g.reads, at)
	}
	below, err := g.serve(query, home, c.In, choose)
	g.Runs = append(g.Runs, Run{Candidate: candidate, Inputs: below})
	return int32(len(g.Runs)) - 1, err
}

func (g *Graph) twoNodes(group int32) error {
	return fmt.Errorf("one context reads two nodes of group %q", g.Index.Groups[group].ID)
}

// read is rules 1 to 3: it lets run n serve an input in context k, if they allow.
func (g *Graph) read(k ContextID, input, n int32) error {
	in, run, c := &g.Index.Inputs[input], &g.Runs[n], g.Candidate(n)
	home := k.Home(g.Index, run.Candidate)
	_, allowed := slices.BinarySearch(in.From, run.Candidate)
	switch {
	case !allowed:
		return fmt.Errorf("%q may not serve its input of group %q", c.ID, g.Index.Groups[in.Group].ID)
	case c.Shareable() && !g.fill(home.Fills(g.Index, run.Candidate), n):
		return fmt.Errorf("shareable candidate %q runs twice", c.ID)
	case !g.fill(Slot{k, c.Group}, n), c.Stateless() && !g.fill(Slot{home, c.Group}, n):
		return g.twoNodes(c.Group)
	case run.Context != 0 && run.Context != home:
		return fmt.Errorf("node %d (%q) is in two contexts", n, c.ID)
	}
	run.Context = home
	if c.Windowed() {
		run.Window = run.Window.Union(in.Window)
	}
	return nil
}

// fill reports whether a slot was empty, or had run n already.
func (g *Graph) fill(at Slot, n int32) bool {
	if old, ok := g.reads[at]; ok {
		return old == n
	}
	g.reads[at] = n
	return true
}

func (g *Graph) findDependents() {
	for i := range g.Roots {
		g.depend(&g.Roots[i], g.Roots[i].Outputs)
	}
}

func (g *Graph) depend(root *Root, runs []int32) {
	for _, n := range runs {
		run := &g.Runs[n]
		if len(run.Queries) == 0 || run.Queries[len(run.Queries)-1] != root.Query {
			run.Queries = append(run.Queries, root.Query)
			g.depend(root, run.Inputs)
			root.Runs = append(root.Runs, n)
		}
	}
}

// Candidate returns the candidate of run n.
func (g *Graph) Candidate(n int32) *memo.IndexedCandidate {
	return &g.Index.Candidates[g.Runs[n].Candidate]
}

// Choice is the graph as a [Chooser].
func (g *Graph) Choice(_ int32, at Slot) int32 {
	if n, ok := g.reads[at]; ok {
		return g.Runs[n].Candidate
	}
	return -1
}
