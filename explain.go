package coplan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/search"
)

// explain returns the InfeasibleError for queries that have no legal plan.
func (j *job) explain(ctx context.Context, queries []int32, how search.Options) error {
	if j.require >= 0 {
		if err := j.explainRequired(ctx, how); err != nil {
			return err
		}
	}
	cause := search.Diagnose(ctx, j.Judge, queries, how)
	if cause == nil {
		return &InfeasibleError{Detail: "the search for the cause ended undecided, among " + j.listQueries(queries)}
	}
	if cause.Query < 0 {
		detail := j.listQueries(queries) + " each have a plan, but not together"
		if len(cause.Limits) > 0 {
			detail += fmt.Sprintf("; they would without the limits of %s", cause.Limits)
		}
		return &InfeasibleError{Detail: detail}
	}
	q := &j.Memo.Queries[cause.Query]
	if len(cause.Limits) == 0 {
		return &InfeasibleError{q.ID, "outputs", "no combination of candidates serves its outputs; check the from lists, timings and needed facts below them"}
	}
	var unmet []string
	for _, limit := range cause.Limits {
		switch {
		case limit == dag.MaxLatency && q.MaxLatencyMS != nil:
			unmet = append(unmet, fmt.Sprintf("its max_latency_ms of %g", *q.MaxLatencyMS))
		case limit != dag.Accuracy:
			unmet = append(unmet, "the reader constraints of the candidates that it needs")
		case q.Accuracy == nil:
			unmet = append(unmet, "its accuracy, which is exact")
		default:
			unmet = append(unmet, fmt.Sprintf("its accuracy of max_error %g, failure_probability %g", q.Accuracy.MaxError, q.Accuracy.FailureProbability))
		}
	}
	return &InfeasibleError{q.ID, string(cause.Limits[0]), "no plan meets " + strings.Join(unmet, ", or ")}
}

var obstacles = map[contexts.Reason]string{
	contexts.Unreachable: "no usable candidate reads it",
	contexts.NoProducer:  "one of its inputs has no usable producer",
	contexts.Readers:     "its reader constraints cannot be met",
	contexts.Inaccurate:  "its error is more than the queries that could read it accept",
	contexts.Late:        "it is too slow for the queries that could read it",
}

// explainRequired returns nil if the memo is infeasible even with nothing required.
func (j *job) explainRequired(ctx context.Context, how search.Options) error {
	how.Method, how.Progress, how.Require = search.Alone, nil, -1
	var infeasible *search.InfeasibleError
	if _, err := search.Run(ctx, j.Judge, j.queries(), how); errors.As(err, &infeasible) {
		return nil
	}
	why := "every plan that does breaks a latency, accuracy or reader limit"
	if space, err := contexts.Build(ctx, j.Judge, contexts.Options{Queries: j.queries(), Require: j.require, Threads: j.Threads}); err == nil {
		pruned := space.Pruned()
		if i := slices.IndexFunc(pruned, func(p contexts.Pruned) bool { return p.Cand == j.require }); i >= 0 {
			why = obstacles[pruned[i].Reason]
		}
	}
	return &InfeasibleError{Detail: fmt.Sprintf("none runs %q: %s", j.Require, why)}
}

func (j *job) listQueries(queries []int32) string {
	const shown = 8
	var names []string
	for _, q := range queries[:min(len(queries), shown)] {
		names = append(names, fmt.Sprintf("%q", j.Memo.Queries[q].ID))
	}
	if len(queries) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(queries)-shown))
	}
	return "queries " + strings.Join(names, ", ")
}
