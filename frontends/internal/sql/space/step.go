package space

import (
	"slices"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/memo"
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
	return slices.Concat(s.Inputs, lists.Map(s.Subqueries, func(sub SubqueryPlan) *Step { return sub.Plan }))
}

// StepsOf lists the roots and every step below them once, inputs first.
func StepsOf(roots ...*Step) (all []*Step) {
	seen := map[*Step]bool{}
	var walk func(*Step)
	walk = func(s *Step) {
		if !seen[s] {
			seen[s] = true
			for _, in := range s.Below() {
				walk(in)
			}
			all = append(all, s)
		}
	}
	for _, root := range roots {
		walk(root)
	}
	return all
}

// Shared reports whether the step keeps its result for several readers.
func (s *Step) Shared() bool { return s.Kind == Spool || s.Kind == Panes }

// Blockers lists the steps that hold back s's first row until an input has
// ended, lowest first. Beside a stream, tables at rest count as loaded ahead.
func (s *Step) Blockers() []*Step {
	return lists.Keep(StepsOf(s), func(step *Step) bool { return step.Blocks && (step.Stream || !s.Stream) })
}

// Steps returns the plan of each query, in the order of Queries, from a selection of the memo.
func (s *Space) Steps(selected *coplan.Selection) []*Step {
	steps := make([]*Step, len(selected.Nodes))
	for i := range selected.Nodes {
		n := &selected.Nodes[i]
		c := s.choices[n.Candidate]
		steps[i] = c.step(lists.Map(n.Inputs, func(in int) *Step { return steps[in] }))
		steps[i].Node, steps[i].Workers, steps[i].Batch = n, c.workers, c.batch
		steps[i].Replaces = n.PerSecond * c.replaces.price(s.Memo.Prices)
	}
	return lists.Map(s.Memo.Queries, func(q memo.Query) *Step { return steps[selected.Outputs[q.Outputs[0].ID]] })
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

func (g *group) bestStep() *Step { return g.best.step(lists.Map(g.best.inputs, (*group).bestStep)) }
