package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/coplan/coplan/memo"
)

// Link returns the graph of a plan for all of a memo's queries, or says why the
// plan is not well formed.
func Link(ix *memo.Index, p *Plan) (*Graph, error) {
	g := &Graph{Index: ix, reads: make(map[Slot]int32, 2*len(p.Nodes))}
	if err := g.addNodes(p.Nodes); err != nil {
		return nil, err
	}
	if err := g.addOutputs(p.Outputs); err != nil {
		return nil, err
	}
	for _, root := range g.Roots {
		if err := g.readAll(QueryContext(root.Query), ix.Outputs[root.Query], root.Outputs, len(g.Runs)); err != nil {
			return nil, fmt.Errorf("query %q: %w", ix.Queries[root.Query].ID, err)
		}
	}
	for n := len(g.Runs) - 1; n >= 0; n-- {
		run, c := &g.Runs[n], g.Candidate(int32(n))
		if run.Context == 0 {
			return nil, fmt.Errorf("node %d (%q) is unread", n, c.ID)
		}
		if err := g.readAll(run.Context, c.In, run.Inputs, n); err != nil {
			return nil, fmt.Errorf("node %d (%q): %w", n, c.ID, err)
		}
	}
	g.findDependents()
	return g, nil
}

func (g *Graph) addNodes(nodes []Node) error {
	for i, node := range nodes {
		candidate, ok := g.Index.Find(node.Candidate)
		switch {
		case !ok:
			return fmt.Errorf("node %d: there is no candidate %q", i, node.Candidate)
		case node.ID != i:
			return fmt.Errorf("node %d has id %d; an id is the node's position", i, node.ID)
		}
		run := Run{Candidate: candidate}
		for _, n := range node.Inputs {
			run.Inputs = append(run.Inputs, narrow(n))
		}
		g.Runs = append(g.Runs, run)
	}
	return nil
}

func (g *Graph) addOutputs(outputs map[string]int) error {
	unknown := maps.Clone(outputs)
	for q := range g.Index.Queries {
		root := Root{Query: int32(q)}
		for _, o := range g.Index.Queries[q].Outputs {
			n, ok := outputs[o.ID]
			if !ok {
				return fmt.Errorf("output %q is not served", o.ID)
			}
			root.Outputs = append(root.Outputs, narrow(n))
			delete(unknown, o.ID)
		}
		g.Roots = append(g.Roots, root)
	}
	if len(unknown) > 0 {
		return fmt.Errorf("there is no output %q", slices.Sorted(maps.Keys(unknown))[0])
	}
	return nil
}

// readAll serves a reader's inputs by runs that are listed before it.
func (g *Graph) readAll(k ContextID, inputs, runs []int32, reader int) error {
	if len(runs) != len(inputs) {
		return fmt.Errorf("reads %d nodes, but needs %d", len(runs), len(inputs))
	}
	for i, n := range runs {
		if n < 0 || int(n) >= reader {
			return fmt.Errorf("reads node %d, which is not listed before it", n)
		}
		if err := g.read(k, inputs[i], n); err != nil {
			return err
		}
	}
	return nil
}

// Plan is the inverse of [Link].
func (g *Graph) Plan() *Plan {
	p := &Plan{Nodes: make([]Node, len(g.Runs)), Outputs: map[string]int{}}
	for n, run := range g.Runs {
		p.Nodes[n] = Node{ID: n, Candidate: g.Candidate(int32(n)).ID, Inputs: widen(run.Inputs)}
	}
	for _, root := range g.Roots {
		for i, n := range root.Outputs {
			p.Outputs[g.Index.Queries[root.Query].Outputs[i].ID] = int(n)
		}
	}
	return p
}

// narrow keeps a number that is out of range out of range.
func narrow(n int) int32 { return int32(max(-1, min(n, math.MaxInt32))) }

// widen never returns nil, which JSON would show as null.
func widen(runs []int32) []int {
	nodes := make([]int, len(runs))
	for i, n := range runs {
		nodes[i] = int(n)
	}
	return nodes
}
