package space

import (
	"fmt"
	"slices"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// Kind is a physical operator.
type Kind string

// The operators.
const (
	Opaque      Kind = "opaque"
	Scan        Kind = "scan"
	IndexScan   Kind = "index scan"
	IndexLookup Kind = "index lookup"
	Source      Kind = "values"
	Filter      Kind = "filter"
	Compute     Kind = "compute"
	SetOp       Kind = "set operation"

	HashJoin  Kind = "hash join"
	LoopJoin  Kind = "nested loop join"
	IndexJoin Kind = "index join"
	MergeJoin Kind = "merge join"
	RangeJoin Kind = "range merge join"

	TotalAggregate   Kind = "aggregate"
	HashAggregate    Kind = "hash aggregate"
	StreamAggregate  Kind = "streaming aggregate"
	PartialAggregate Kind = "partly sorted aggregate"
	Rollup           Kind = "roll up"

	SortedWindow Kind = "window"
	LinearWindow Kind = "streaming window"
	Sort         Kind = "sort"
	PartialSort  Kind = "partial sort"
	Limit        Kind = "limit"
	TopN         Kind = "top-n"

	Spool     Kind = "spool"
	ReadSpool Kind = "read spool"

	Ingest     Kind = "ingest"
	Panes      Kind = "panes"
	MergePanes Kind = "merge panes"
)

// Operator is what one candidate does.
type Operator struct {
	Kind  Kind
	Label string
	// Rows is the estimate of its result.
	Rows float64
	// Blocks is set if it gives nothing until an input has ended.
	Blocks bool

	// Rel is the relation that it computes, for all but joins, filters, sorts and spools.
	Rel *rel.Rel
	// Filter applies to its result.
	Filter []*rel.Expr
	Join   rel.JoinKind
	On     []*rel.Expr
	// Columns gives, for each column of a ReadSpool, the spool's column.
	Columns map[*rel.Column]*rel.Column
	// Finer is set for a spool of an aggregate that no query has asked for.
	Finer bool

	// graph and sides say what a join joins.
	graph *join
	sides split
}

// Step is an operator in a plan. Only spools and panes have several readers.
type Step struct {
	*Operator
	Inputs []*Step
	// Subqueries are the plans of those in its expressions.
	Subqueries []SubqueryPlan
	// Node is nil for a step that is costed as a part of its reader.
	Node *coplan.Node
	// Workers is at least 1. Batch is 0 for one worker.
	Workers, Batch int
	// Replaces is, for a step that reads a shared result, the cost per second of
	// the work that would give its rows without any.
	Replaces float64
	// Stream is set if it reads a table whose rows arrive in order.
	Stream bool
}

// SubqueryPlan is a subquery with its plan.
type SubqueryPlan struct {
	*rel.Subquery
	Plan *Step
}

// Below lists the step's inputs, then the plans of its subqueries.
func (s *Step) Below() []*Step {
	below := slices.Clone(s.Inputs)
	for _, sub := range s.Subqueries {
		below = append(below, sub.Plan)
	}
	return below
}

// Walk visits s and every step below it once, inputs first.
func (s *Step) Walk(seen map[*Step]bool, visit func(*Step)) {
	if seen[s] {
		return
	}
	seen[s] = true
	for _, in := range s.Below() {
		in.Walk(seen, visit)
	}
	visit(s)
}

// Blockers lists the steps that hold back s's first row until an input has
// ended, lowest first. Beside a stream, tables at rest count as loaded ahead.
func (s *Step) Blockers() []*Step {
	var found []*Step
	s.Walk(map[*Step]bool{}, func(step *Step) {
		if step.Blocks && (step.Stream || !s.Stream) {
			found = append(found, step)
		}
	})
	return found
}

// Steps returns the plan of each query, in the order of Queries.
func (s *Space) Steps(selected *coplan.Selection) ([]*Step, error) {
	steps := make([]*Step, len(selected.Nodes))
	for i := range selected.Nodes {
		n := &selected.Nodes[i]
		c, ok := s.choices[n.Candidate]
		if !ok {
			return nil, fmt.Errorf("the plan's candidate %q is not of this batch", n.Candidate)
		}
		var inputs []*Step
		for _, in := range n.Inputs {
			inputs = append(inputs, steps[in])
		}
		steps[i] = c.step(inputs)
		steps[i].Node, steps[i].Workers, steps[i].Batch = n, c.workers, c.batch
		steps[i].Replaces = n.PerSecond * c.replaces.price(s.Memo.Prices)
	}
	roots := make([]*Step, len(s.Queries))
	for i, q := range s.Memo.Queries {
		roots[i] = steps[selected.Outputs[q.Outputs[0].ID]]
	}
	return roots, nil
}

func (a *alt) step(inputs []*Step) *Step {
	own := len(inputs) - len(a.subqueries)
	s := &Step{Operator: &a.Operator, Inputs: slices.Clone(inputs[:own]), Workers: 1}
	for i, sub := range a.subqueries {
		s.Subqueries = append(s.Subqueries, SubqueryPlan{sub, inputs[own+i]})
	}
	for _, sub := range a.perRow {
		s.Subqueries = append(s.Subqueries, SubqueryPlan{sub.Subquery, sub.group.bestStep()})
	}
	if a.lookupIsLeft {
		s.Inputs = slices.Insert(s.Inputs, 0, a.lookup.step(nil))
	} else if a.lookup != nil {
		s.Inputs = append(s.Inputs, a.lookup.step(nil))
	}
	s.Stream = a.Rel != nil && a.Rel.Op == rel.Scan && a.Rel.Table.Stream || slices.ContainsFunc(s.Below(), func(in *Step) bool { return in.Stream })
	return s
}

func (g *group) bestStep() *Step {
	var inputs []*Step
	for _, in := range g.best.inputs {
		inputs = append(inputs, in.bestStep())
	}
	return g.best.step(inputs)
}
