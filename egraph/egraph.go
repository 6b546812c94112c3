// Package egraph extracts the cheapest term from an e-graph, with a proof or a true gap.
//
// It picks one node for each class that the roots reach, with no cycle, at the least sum of those
// nodes' costs. A shared subterm is paid for once. That is a memo of one query, so [Extract]
// is coplan.Select, and takes its options.
package egraph

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
)

// Format is the value of an extraction's "format" key.
const Format = "coplan-extraction/1"

// ErrInvalid is wrapped by the error for an e-graph that makes no sense, or a file that is none.
var ErrInvalid = errors.New("invalid e-graph")

// Graph is an e-graph.
type Graph struct {
	Nodes []Node
	// Roots are the classes to extract.
	Roots []string
}

// Node is one way to compute a class.
type Node struct {
	ID, Op, Class string
	// Children are classes.
	Children []string
	// Cost is not negative. A node that cannot be chosen has +Inf, or anything over 1e75.
	Cost float64
}

// Extraction is a term for every root. Its JSON is what coplan extract --json writes.
type Extraction struct {
	Format string        `json:"format"`
	Status coplan.Status `json:"status"`
	Cost   float64       `json:"cost"`
	// LowerBound holds for every extraction.
	LowerBound float64 `json:"lower_bound"`
	// Choices has the node of each class that the roots reach, by their ids.
	Choices  map[string]string `json:"choices"`
	Warnings []string          `json:"warnings,omitempty"`
	Search   coplan.Report     `json:"search"`
}

// Extract returns the cheapest extraction, or if ctx ends first the best so far. A root with no
// finite term gives coplan.ErrInfeasible. With the strategy coplan.SetGreedy it is the usual greedy.
func Extract(ctx context.Context, g *Graph, opts coplan.Options) (*Extraction, error) {
	m, err := g.Memo()
	if err != nil {
		return nil, err
	}
	s, err := coplan.Select(ctx, m, opts)
	if errors.Is(err, coplan.ErrInfeasible) {
		return nil, g.explain(ctx, m, err)
	} else if err != nil {
		return nil, err
	}
	e := &Extraction{Format, s.Status, s.Cost, s.LowerBound, make(map[string]string, len(s.Nodes)), s.Warnings, s.Search}
	for _, n := range s.Nodes {
		e.Choices[n.Group[len(classPrefix):]] = n.Candidate[len(nodePrefix):]
	}
	return e, nil
}

// A memo's ids must not be empty, as an e-graph's may.
const classPrefix, nodePrefix = "class ", "node "

// Memo returns the e-graph as a memo whose cost per second is the extraction's. Class C is
// the group "class C", and node N the candidate "node N", for a constraint to name.
func (g *Graph) Memo() (*memo.Memo, error) {
	if _, err := g.validate(); err != nil {
		return nil, err
	}
	m := &memo.Memo{Prices: memo.Prices{CPUOp: 1}}
	position := map[string]int{}
	for _, n := range g.Nodes {
		if _, ok := position[n.Class]; !ok {
			position[n.Class] = len(m.Groups)
			m.Groups = append(m.Groups, memo.Group{ID: classPrefix + n.Class})
		}
	}
	for _, n := range g.Nodes {
		if n.Cost > maxCost {
			continue
		}
		c := memo.Candidate{ID: nodePrefix + n.ID, Label: n.Op, Usage: memo.Usage{CPUOps: n.Cost}, Inputs: make([]memo.Input, len(n.Children))}
		for i, child := range n.Children {
			c.Inputs[i].Group = m.Groups[position[child]].ID
		}
		group := &m.Groups[position[n.Class]]
		group.Candidates = append(group.Candidates, c)
	}
	q := memo.Query{ID: "roots", Schedule: memo.Every(time.Second)}
	for i, root := range g.Roots {
		q.Outputs = append(q.Outputs, memo.Output{ID: strconv.Itoa(i), Input: memo.Input{Group: classPrefix + root}})
	}
	m.Queries = []memo.Query{q}
	return m, nil
}

// maxCost is the largest number of a memo. Programs write a greater one, such as the largest float, for infinity.
const maxCost = 1e75

// validate also returns the position of the node that is at fault, or -1.
func (g *Graph) validate() (node int, err error) {
	classes, ids := map[string]bool{}, make(map[string]bool, len(g.Nodes))
	for _, n := range g.Nodes {
		classes[n.Class] = true
	}
	for k, n := range g.Nodes {
		if !(n.Cost >= 0) {
			return k, fmt.Errorf("%w: node %q: its cost %g is negative or no number", ErrInvalid, n.ID, n.Cost)
		}
		if ids[n.ID] {
			return k, fmt.Errorf("%w: node %q is given twice", ErrInvalid, n.ID)
		}
		ids[n.ID] = true
		for _, child := range n.Children {
			if !classes[child] {
				return k, fmt.Errorf("%w: node %q: its child %q names nothing", ErrInvalid, n.ID, child)
			}
		}
	}
	for _, root := range g.Roots {
		if !classes[root] {
			return -1, fmt.Errorf("%w: the root %q names no class", ErrInvalid, root)
		}
	}
	if len(g.Roots) == 0 {
		return -1, fmt.Errorf("%w: there is no root; name one in root_eclasses, or with --root", ErrInvalid)
	}
	return -1, nil
}

// explain names a root that has no finite term, if that is why the memo has no plan.
func (g *Graph) explain(ctx context.Context, m *memo.Memo, cause error) error {
	ix, err := memo.NewIndex(context.WithoutCancel(ctx), m, nil)
	if err != nil {
		return cause
	}
	finite := ix.FiniteInputs()
	for i, in := range ix.Outputs[0] {
		if !finite[in] {
			detail := fmt.Sprintf("the root %q has no finite term: every term goes round a cycle, or has a node that is subsumed or whose cost is null or over %g", g.Roots[i], maxCost)
			return &coplan.InfeasibleError{Limit: "outputs", Detail: detail}
		}
	}
	return cause
}
