package dag

import (
	"fmt"
	"slices"
)

// Rule names a limit that a well-formed plan can still break.
type Rule string

// The limits, by their keys in a memo file.
const (
	MinimumQueries      Rule = "minimum_queries"
	HighestShared       Rule = "highest_shared"
	AllowedOutputs      Rule = "allowed_outputs"
	IncompatibleOutputs Rule = "incompatible_outputs"
	MaxLatency          Rule = "max_latency_ms"
	Accuracy            Rule = "accuracy"
)

// Violation is a broken limit, with the node and the query to blame; either
// is -1 where no one stands out.
type Violation struct {
	Rule        Rule
	Node, Query int32
}

// Explain turns a violation into an error for people.
func (g *Graph) Explain(v Violation) error {
	if v.Rule == MaxLatency || v.Rule == Accuracy {
		return fmt.Errorf("query %q does not meet its %s", g.Memo.Queries[v.Query].ID, v.Rule)
	}
	return fmt.Errorf("node %d (%q) breaks its %s", v.Node, g.Candidate(v.Node).ID, v.Rule)
}

// ReaderViolations checks rule 4 on a linked graph.
func (g *Graph) ReaderViolations() []Violation {
	var found []Violation
	highest := make([]bool, len(g.Nodes))
	outputs := map[int32][]int32{} // of the nodes that have incompatible ones
	w := g.NewWalker()
	for _, r := range g.Roots {
		for i, top := range r.Outputs {
			highest[top] = true
			output := g.Memo.Output(r.Query, i)
			w.Below(r.Outputs[i:i+1], func(n int32) {
				c := g.Candidate(n)
				if !c.Allows(output) {
					found = append(found, Violation{AllowedOutputs, n, r.Query})
				}
				if len(c.Clashes) == 0 {
					return
				}
				outputs[n] = append(outputs[n], output)
				if slices.ContainsFunc(c.Clashes, func(pair [2]int32) bool {
					return slices.Contains(pair[:], output) && slices.Contains(outputs[n], pair[0]) && slices.Contains(outputs[n], pair[1])
				}) {
					found = append(found, Violation{IncompatibleOutputs, n, r.Query})
				}
			})
		}
	}
	for n := int32(len(g.Nodes)) - 1; n >= 0; n-- {
		node, rules := &g.Nodes[n], &g.Candidate(n).Readers
		if len(node.Queries) < rules.MinimumQueries {
			found = append(found, Violation{MinimumQueries, n, -1})
		}
		if rules.HighestShared && !highest[n] {
			found = append(found, Violation{HighestShared, n, -1})
		}
		for _, in := range node.Inputs {
			highest[in] = highest[in] || len(node.Queries) <= 1
		}
	}
	return found
}
