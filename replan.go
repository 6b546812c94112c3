package coplan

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
// there, producers first. [Check] holds it to the rest.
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

// deployedBy returns a memo in which an earlier plan's candidates are deployed too, but for
// those that it shows to have kept nothing. Only one with keep: always is the cheaper for it.
func deployedBy(m *memo.Memo, from *Selection) *memo.Memo {
	if m == nil || from == nil {
		return m
	}
	next := *m
	next.Deployed = slices.Clone(m.Deployed)
	for _, n := range from.Nodes {
		plain := n.Context.Kind != "" && n.Context != plan.Context{Kind: plan.InShared, ID: n.Candidate}
		if !plain && n.Keep != memo.KeepEvaluation {
			next.Deployed = append(next.Deployed, n.Candidate)
		}
	}
	return &next
}

// deployed returns the candidates whose state exists, some of which the memo may no longer have.
func (j *job) deployed() map[string]bool {
	exists := map[string]bool{}
	for _, id := range j.index.Deployed {
		if j.keptAlways(id) {
			exists[id] = true
		}
	}
	if from := j.opts.From; from != nil {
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

func (j *job) keptAlways(id string) bool {
	c, ok := j.index.Find(id)
	return ok && j.index.Candidates[c].Keep == memo.KeepAlways
}

// changes is nil if nothing was said to be deployed.
func (j *job) changes(nodes []Node) *Changes {
	if j.opts.From == nil && len(j.memo.Deployed) == 0 {
		return nil
	}
	c := &Changes{Build: []string{}, Keep: []string{}, Drop: []string{}}
	unused := j.deployed()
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

// choicesOf returns what an earlier plan chose, wherever the memo still has its candidates and outputs.
func choicesOf(ix *memo.Index, from *Selection) plan.Chooser {
	chosen := make(map[plan.Slot]int32, 2*len(from.Nodes))
	var read func(k plan.ContextID, n int)
	read = func(k plan.ContextID, n int) {
		candidate, ok := ix.Find(from.Nodes[n].Candidate)
		if !ok {
			return
		}
		at := plan.Slot{Context: k, Group: ix.Candidates[candidate].Group}
		if _, taken := chosen[at]; taken {
			return
		}
		chosen[at] = candidate
		for _, input := range from.Nodes[n].Inputs {
			read(k.Home(ix, candidate), input)
		}
	}
	for q := range ix.Queries {
		for _, o := range ix.Queries[q].Outputs {
			if n, ok := from.Outputs[o.ID]; ok {
				read(plan.QueryContext(int32(q)), n)
			}
		}
	}
	return func(_ int32, at plan.Slot) int32 {
		if candidate, ok := chosen[at]; ok {
			return candidate
		}
		return -1
	}
}
