package dag

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/coplan/coplan/internal/index"
	"github.com/coplan/coplan/plan"
)

// FromPlan returns the unlinked graph of a plan for all of m's queries.
func FromPlan(m *index.Memo, p *plan.Plan) (*Graph, error) {
	g := &Graph{Memo: m, Nodes: make([]Node, len(p.Nodes))}
	number := func(n int) int32 { return int32(max(-1, min(n, math.MaxInt32))) }
	for i, n := range p.Nodes {
		c, ok := m.Find(n.Candidate)
		switch {
		case !ok:
			return nil, fmt.Errorf("node %d: there is no candidate %q", i, n.Candidate)
		case n.ID != i:
			return nil, fmt.Errorf("node %d has id %d; an id is the node's position", i, n.ID)
		}
		g.Nodes[i].Cand = c
		for _, in := range n.Inputs {
			g.Nodes[i].Inputs = append(g.Nodes[i].Inputs, number(in))
		}
	}
	extra := maps.Clone(p.Outputs)
	for q := range m.Queries {
		root := Root{Query: int32(q)}
		for _, o := range m.Queries[q].Outputs {
			n, ok := p.Outputs[o.ID]
			if !ok {
				return nil, fmt.Errorf("output %q is not served", o.ID)
			}
			root.Outputs = append(root.Outputs, number(n))
			delete(extra, o.ID)
		}
		g.Roots = append(g.Roots, root)
	}
	if len(extra) > 0 {
		return nil, fmt.Errorf("there is no output %q", slices.Sorted(maps.Keys(extra))[0])
	}
	return g, nil
}

// Plan is the inverse of FromPlan.
func (g *Graph) Plan() *plan.Plan {
	p := &plan.Plan{Nodes: make([]plan.Node, len(g.Nodes)), Outputs: map[string]int{}}
	for i, n := range g.Nodes {
		p.Nodes[i] = plan.Node{ID: i, Candidate: g.Memo.Cands[n.Cand].ID, Inputs: Ints(n.Inputs)}
	}
	for _, r := range g.Roots {
		for i, n := range r.Outputs {
			p.Outputs[g.Memo.Queries[r.Query].Outputs[i].ID] = int(n)
		}
	}
	return p
}

// Ints widens node numbers, to a list that is never nil.
func Ints(nodes []int32) []int {
	out := make([]int, len(nodes))
	for i, n := range nodes {
		out[i] = int(n)
	}
	return out
}
