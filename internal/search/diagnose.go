package search

import (
	"context"
	"errors"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/judge"
)

// Cause says why some queries have no legal plan.
type Cause struct {
	// Query is -1 if each query has a plan by itself.
	Query int32
	// Limits are the kinds of limit without which there would be a plan: of
	// dag.MaxLatency, dag.Accuracy and Readers. None means that no way to compute
	// the query is left even then.
	Limits []dag.Rule
}

// Readers stands for all four reader constraints in a Cause.
const Readers dag.Rule = "readers"

// solitary is the judge of a query by itself, which would lack the company that
// two of the reader constraints ask for.
func solitary(j judge.Judge) *judge.Judge {
	j.Memo = j.Memo.WithoutReaderRules(false)
	return &j
}

// Diagnose looks for one query, and the fewest kinds of limit, that make the
// queries infeasible. It returns nil if a search on the way ends undecided.
func Diagnose(ctx context.Context, j *judge.Judge, queries []int32, opts Options) *Cause {
	opts.Method, opts.Progress, opts.Require = Alone, nil, -1
	undecided := false
	// stuck returns some of the queries that have no plan together, or nil.
	stuck := func(j *judge.Judge, queries ...int32) []int32 {
		out, err := Run(ctx, j, queries, opts)
		if no := (*InfeasibleError)(nil); errors.As(err, &no) {
			return no.Queries
		}
		undecided = undecided || err != nil || out.Plan == nil
		return nil
	}
	cause, single := &Cause{Query: -1}, solitary(*j)
	suspects := stuck(single, queries...)
	for i := 0; i < len(suspects) && cause.Query < 0 && !undecided; i++ {
		if stuck(single, suspects[i]) != nil {
			cause.Query, j, queries = suspects[i], single, suspects[i:i+1]
		}
	}
	if cause.Query < 0 && len(queries) == 1 {
		cause.Query, cause.Limits = queries[0], []dag.Rule{Readers}
	}
	const latency = dag.MaxLatency
	for _, limits := range [][]dag.Rule{
		{latency}, {dag.Accuracy}, {Readers},
		{latency, dag.Accuracy}, {latency, Readers}, {dag.Accuracy, Readers}, {latency, dag.Accuracy, Readers},
	} {
		if cause.Limits == nil && !undecided && stuck(waive(*j, limits), queries...) == nil {
			cause.Limits = limits
		}
	}
	if undecided {
		return nil
	}
	return cause
}

func waive(j judge.Judge, limits []dag.Rule) *judge.Judge {
	for _, limit := range limits {
		switch limit {
		case dag.MaxLatency:
			j.Memo = j.Memo.WithoutLatencyLimits()
		case dag.Accuracy:
			j.Accuracy = accuracy.AcceptAll{}
		default:
			j.Memo = j.Memo.WithoutReaderRules(true)
		}
	}
	return &j
}
