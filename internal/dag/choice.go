package dag

import (
	"fmt"

	"github.com/coplan/coplan/internal/index"
)

// Choice is a plan as its decisions: the candidate that each slot reads.
type Choice map[Slot]int32

// Graph returns the unlinked DAG of runs that serves the queries by these choices.
func (ch Choice) Graph(m *index.Memo, queries []int32) (*Graph, error) {
	g, nodes := &Graph{Memo: m}, map[[2]int32]int32{}
	var err error
	var serve func(k Context, inputs []int32) []int32
	serve = func(k Context, inputs []int32) []int32 {
		served := make([]int32, len(inputs))
		for i, in := range inputs {
			cand, ok := ch[Slot{k, m.Inputs[in].Group}]
			if !ok {
				err = fmt.Errorf("no candidate is chosen for group %q", m.Groups[m.Inputs[in].Group].ID)
				break
			}
			home := k.Home(m, cand)
			run := [2]int32{int32(home), cand}
			if served[i], ok = nodes[run]; !ok {
				below := serve(home, m.Cands[cand].In)
				served[i], nodes[run] = int32(len(g.Nodes)), int32(len(g.Nodes))
				g.Nodes = append(g.Nodes, Node{Cand: cand, Inputs: below})
			}
		}
		return served
	}
	for _, q := range queries {
		g.Roots = append(g.Roots, Root{q, serve(InQuery.Of(q), m.Outputs[q])})
	}
	return g, err
}

// Choice returns the decisions of a linked graph.
func (g *Graph) Choice() Choice {
	ch := make(Choice, len(g.Nodes))
	note := func(k Context, nodes []int32) {
		for _, n := range nodes {
			group := g.Candidate(n).Group
			ch[Slot{k, group}] = g.Nodes[n].Cand
			if g.Candidate(n).Stateless() {
				ch[Slot{g.Nodes[n].Context, group}] = g.Nodes[n].Cand
			}
		}
	}
	for _, r := range g.Roots {
		note(InQuery.Of(r.Query), r.Outputs)
	}
	for _, n := range g.Nodes {
		note(n.Context, n.Inputs)
	}
	return ch
}
