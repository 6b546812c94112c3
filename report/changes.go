package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// Changes lead from what is deployed to a plan. Each is a sorted list of
// candidates with keep: always.
type Changes struct {
	Build []string `json:"build"`
	Keep  []string `json:"keep"`
	Drop  []string `json:"drop"`
}

// Validate holds a plan to the little that does not depend on its memo: that its nodes are
// there, producers first. coplan.Check holds it to the rest.
func (s *Selection) Validate() error {
	for n, node := range s.Nodes {
		if kind := node.Context.Kind; !slices.Contains([]plan.ContextKind{"", plan.InQuery, plan.InShared, plan.InRefresh}, kind) {
			return fmt.Errorf("nodes[%d].context.kind is %q, not query, shared or refresh", n, kind)
		}
		if !slices.Contains([]memo.Keep{"", memo.KeepNone, memo.KeepEvaluation, memo.KeepAlways}, node.Keep) {
			return fmt.Errorf("nodes[%d].keep is %q, not none, evaluation or always", n, node.Keep)
		}
		for _, input := range node.Inputs {
			if input < 0 || input >= n {
				return fmt.Errorf("nodes[%d] reads node %d, which is not listed before it", n, input)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.Outputs)) {
		if n := s.Outputs[id]; n < 0 || n >= len(s.Nodes) {
			return fmt.Errorf("outputs[%q] is node %d, but there are %d nodes", id, n, len(s.Nodes))
		}
	}
	return nil
}

// deployed returns the candidates whose state exists, some of which the memo may no longer have.
func (src *Source) deployed() map[string]bool {
	exists := map[string]bool{}
	for _, id := range src.Checker.Index.Deployed {
		if src.keptAlways(id) {
			exists[id] = true
		}
	}
	if from := src.From; from != nil {
		for _, n := range from.Nodes {
			// A file with no keep still shows most state by its traces.
			if n.Keep == memo.KeepAlways || n.Keep == "" && n.keepsState() {
				exists[n.Candidate] = true
			}
		}
	}
	return exists
}

func (n *Node) keepsState() bool {
	return n.Context.Kind == plan.InShared && (n.Panes > 0 || n.RefreshWindow != nil || n.CostByTerm.Kept > 0)
}

func (src *Source) keptAlways(id string) bool {
	c, ok := src.Checker.Index.Find(id)
	return ok && src.Checker.Index.Candidates[c].Keep == memo.KeepAlways
}

// changes is nil if nothing was said to be deployed.
func (src *Source) changes(nodes []Node) *Changes {
	if src.From == nil && len(src.Memo.Deployed) == 0 {
		return nil
	}
	c := &Changes{Build: []string{}, Keep: []string{}, Drop: []string{}}
	unused := src.deployed()
	for _, n := range nodes {
		switch {
		case n.Keep != memo.KeepAlways:
		case unused[n.Candidate]:
			c.Keep = append(c.Keep, n.Candidate)
			delete(unused, n.Candidate)
		default:
			c.Build = append(c.Build, n.Candidate)
		}
	}
	c.Drop = slices.AppendSeq(c.Drop, maps.Keys(unused))
	slices.Sort(c.Build)
	slices.Sort(c.Keep)
	slices.Sort(c.Drop)
	return c
}
