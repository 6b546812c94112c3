package search

import (
	"context"
	"errors"
	"slices"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/memo"
)

// Cause says why some queries have no legal plan, limits on resources aside.
type Cause struct {
	// Query is -1 if each query has a plan by itself.
	Query int32
	// Rules are the kinds of rule without which there would be a plan: of
	// check.MaxLatency, check.Accuracy and Readers. None means that no way to compute
	// the query is left even then.
	Rules []check.Rule
}

// Readers stands for all four reader constraints in a Cause.
const Readers check.Rule = "readers"

// waivers are tried in turn, the fewest rules first.
var waivers = [][]check.Rule{
	{check.MaxLatency}, {check.Accuracy}, {Readers},
	{check.MaxLatency, check.Accuracy}, {check.MaxLatency, Readers}, {check.Accuracy, Readers},
	{check.MaxLatency, check.Accuracy, Readers},
}

// ErrUndecided is for a search that ended with neither a plan nor a proof that there is none.
var ErrUndecided = errors.New("the search ended undecided")

// Stuck returns some of the queries that have no plan together, or nil if all have one.
func Stuck(ctx context.Context, checker *check.Checker, queries []int32, opts Options) ([]int32, error) {
	opts.Method, opts.AnyPlan = Staged, true
	opts.Start, opts.Progress = nil, nil
	out, err := Run(ctx, checker, queries, opts)
	var infeasible *InfeasibleError
	switch {
	case errors.As(err, &infeasible):
		return infeasible.Queries, nil
	case err == nil && out.Plan == nil:
		return nil, ErrUndecided
	}
	return nil, err
}

// Diagnose looks for one query, and the fewest kinds of rule, that make the queries infeasible.
func Diagnose(ctx context.Context, checker *check.Checker, queries []int32, opts Options) (*Cause, error) {
	cause, single := &Cause{Query: -1}, solitary(checker)
	suspects, err := Stuck(ctx, single, queries, opts)
	for i := 0; i < len(suspects) && cause.Query < 0 && err == nil; i++ {
		var stuck []int32
		if stuck, err = Stuck(ctx, single, suspects[i:i+1], opts); stuck != nil {
			cause.Query = suspects[i]
			checker, queries = single, stuck
		}
	}
	if cause.Query < 0 && len(queries) == 1 {
		return &Cause{queries[0], []check.Rule{Readers}}, err
	}
	for _, rules := range waivers {
		if err != nil {
			break
		}
		var stuck []int32
		if stuck, err = Stuck(ctx, waive(*checker, rules), queries, opts); stuck == nil {
			cause.Rules = rules
			break
		}
	}
	return cause, err
}

func waive(checker check.Checker, rules []check.Rule) *check.Checker {
	ix, m := *checker.Index, *checker.Index.Memo
	ix.Memo = &m
	checker.Index = &ix
	if slices.Contains(rules, check.Accuracy) {
		checker.Accuracy = accuracy.AcceptAll{}
	}
	if slices.Contains(rules, check.MaxLatency) {
		m.Queries = slices.Clone(m.Queries)
		for q := range m.Queries {
			m.Queries[q].MaxLatencyMS = nil
		}
	}
	if slices.Contains(rules, Readers) {
		ix.Candidates = slices.Clone(ix.Candidates)
		for i := range ix.Candidates {
			unruled := *ix.Candidates[i].Candidate
			unruled.Readers = memo.Readers{}
			ix.Candidates[i].Candidate = &unruled
			ix.Candidates[i].Incompatible = nil
		}
	}
	return &checker
}
