// Package judge checks a plan against every rule of docs/formats.md and costs
// it. No plan is kept or returned without its word.
package judge

import (
	"math"
	"slices"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/index"
	"github.com/coplan/coplan/memo"
)

// Judge is a memo with its cost formula and accuracy model.
type Judge struct {
	Memo     *index.Memo
	Cost     *cost.Formula
	Accuracy accuracy.Model
}

// New validates m. A nil model or evidence means the default.
func New(m *memo.Memo, model accuracy.Model, evidence accuracy.Evidence) (*Judge, error) {
	if model == nil {
		model = accuracy.EqualShares{}
	}
	if evidence == nil {
		evidence = accuracy.Declared{}
	}
	ix, err := index.New(m, evidence.Proven)
	if err != nil {
		return nil, err
	}
	return &Judge{ix, cost.NewFormula(m), model}, nil
}

// Value is an approximate candidate as query q sees it.
func (j *Judge) Value(q, cand int32) accuracy.Value {
	return accuracy.Value{Error: *j.Memo.Cands[cand].Error, Unbounded: j.Memo.Unbounded(q, cand)}
}

// LatencyLimit is the most latency that query q accepts, tolerance included.
func (j *Judge) LatencyLimit(q int32) float64 {
	if limit := j.Memo.Queries[q].MaxLatencyMS; limit != nil {
		return *limit * (1 + 1e-9)
	}
	return math.Inf(1)
}

// Verdict is the bill of a well-formed plan, and the limits that it breaks.
type Verdict struct {
	*cost.Bill
	Violations []dag.Violation
	// Values are the approximate results that each query depends on.
	Values map[int32][]accuracy.Value
}

// Weigh links g and returns its verdict, or an error if it is not well formed.
func (j *Judge) Weigh(g *dag.Graph) (*Verdict, error) {
	if err := g.Link(); err != nil {
		return nil, err
	}
	v := &Verdict{Bill: j.Cost.Bill(g), Violations: g.ReaderViolations(), Values: map[int32][]accuracy.Value{}}
	nodes := map[int32][]int32{}
	for n := range int32(len(g.Nodes)) {
		if g.Candidate(n).Error != nil {
			for _, q := range g.Nodes[n].Queries {
				nodes[q], v.Values[q] = append(nodes[q], n), append(v.Values[q], j.Value(q, g.Nodes[n].Cand))
			}
		}
	}
	for _, r := range g.Roots {
		q := r.Query
		if v.LatencyMS[q] > j.LatencyLimit(q) {
			v.Violations = append(v.Violations, dag.Violation{Rule: dag.MaxLatency, Node: -1, Query: q})
		}
		if i := j.Rejected(q, v.Values[q]); i >= 0 {
			v.Violations = append(v.Violations, dag.Violation{Rule: dag.Accuracy, Node: nodes[q][i], Query: q})
		}
	}
	return v, nil
}

// Rejected returns the position of a value that query q cannot accept beside
// the others, or -1.
func (j *Judge) Rejected(q int32, values []accuracy.Value) int {
	query := &j.Memo.Queries[q]
	var distinct []accuracy.Value
	for i, v := range values {
		if slices.Contains(distinct, v) {
			continue
		}
		if j.Accuracy.Shares(query, v) < len(values) ||
			slices.ContainsFunc(distinct, func(other accuracy.Value) bool { return !j.Accuracy.Mix(query, other, v) }) {
			return i
		}
		distinct = append(distinct, v)
	}
	return -1
}

// Check is Weigh for a plan that must be legal.
func (j *Judge) Check(g *dag.Graph) (*Verdict, error) {
	v, err := j.Weigh(g)
	if err == nil && len(v.Violations) > 0 {
		return nil, g.Explain(v.Violations[0])
	}
	return v, err
}
