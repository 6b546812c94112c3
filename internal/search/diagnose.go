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

// Diagnose looks for one query, and the fewest kinds of limit, that make the
// queries infeasible. It returns nil if ctx ends first.
func Diagnose(ctx context.Context, j *judge.Judge, queries []int32, opts Options) *Cause {
	opts.Method, opts.Progress, opts.Require = Alone, nil, -1
	infeasible := func(j *judge.Judge, queries ...int32) bool {
		var no *InfeasibleError
		_, err := Run(ctx, j, queries, opts)
		return errors.As(err, &no)
	}
	// By itself a query would lack the company that two of the rules ask for.
	single := *j
	single.Memo = j.Memo.WithoutReaderRules(false)
	cause := &Cause{Query: -1}
	for _, q := range queries {
		if infeasible(&single, q) {
			cause.Query = q
			break
		}
	}
	if cause.Query < 0 && len(queries) == 1 {
		cause.Query = queries[0]
	} else if cause.Query >= 0 {
		j, queries = &single, []int32{cause.Query}
	}
	if cause.Query >= 0 && j != &single {
		cause.Limits = []dag.Rule{Readers}
	}
	const latency = dag.MaxLatency
	waivers := [][]dag.Rule{
		{latency}, {dag.Accuracy}, {Readers},
		{latency, dag.Accuracy}, {latency, Readers}, {dag.Accuracy, Readers}, {latency, dag.Accuracy, Readers},
	}
	if cause.Limits == nil {
		for _, limits := range waivers {
			if !infeasible(waive(*j, limits), queries...) {
				cause.Limits = limits
				break
			}
		}
	}
	if ctx.Err() != nil {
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
