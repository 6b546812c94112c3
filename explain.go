package coplan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/search"
	"github.com/coplan/coplan/memo"
)

// explain turns the search's word that there is no plan into an InfeasibleError,
// and leaves other errors. It lifts the demands on a plan until there is one.
func (j *job) explain(ctx context.Context, err error) error {
	var infeasible *search.InfeasibleError
	if !errors.As(err, &infeasible) {
		return err
	}
	loose := *j.checker
	if len(loose.Limits) > 0 {
		loose.Limits = nil
		stuck, err := search.Stuck(ctx, &loose, j.index.AllQueries(), j.searchOptions())
		if err != nil {
			return &InfeasibleError{Detail: "the search for the cause ended undecided; it may be the memo's limits"}
		}
		if stuck == nil {
			return j.explainLimits(ctx)
		}
		infeasible.Queries = stuck
	}
	if len(loose.Required)+len(loose.Forbidden) > 0 {
		loose.Required, loose.Forbidden = nil, nil
		stuck, err := search.Stuck(ctx, &loose, j.index.AllQueries(), j.searchOptions())
		if err != nil || stuck == nil {
			return j.withLimits(nil).explainCandidates(ctx)
		}
		infeasible.Queries = stuck
	}
	return j.explainQueries(ctx, &loose, infeasible.Queries)
}

func isInfeasible(err error) bool { return errors.As(err, new(*search.InfeasibleError)) }

// explainLimits is for a memo that has a plan, but for its limits.
func (j *job) explainLimits(ctx context.Context) error {
	conflict := j.conflict(ctx)
	detail := conflict.String()
	if demands := j.demands(); demands != "" {
		detail = "of the plans that " + demands + ", " + detail
	}
	return &InfeasibleError{Limit: string(check.Limits), Detail: detail, Conflict: conflict}
}

func (j *job) explainQueries(ctx context.Context, checker *check.Checker, queries []int32) error {
	cause, err := search.Diagnose(ctx, checker, queries, j.searchOptions())
	if err != nil {
		return &InfeasibleError{Detail: "the search for the cause ended undecided, among " + j.listQueries(queries)}
	}
	if cause.Query < 0 {
		detail := j.listQueries(queries) + " each have a plan, but not together"
		if len(cause.Rules) > 0 {
			detail += fmt.Sprintf("; they would without the limits of %s", cause.Rules)
		}
		return &InfeasibleError{Detail: detail}
	}
	q := &j.index.Queries[cause.Query]
	if len(cause.Rules) == 0 {
		const detail = "no combination of candidates serves its outputs; check the from lists, timings and needed facts below them"
		return &InfeasibleError{Query: q.ID, Limit: "outputs", Detail: detail}
	}
	var unmet []string
	for _, rule := range cause.Rules {
		unmet = append(unmet, describeRule(q, rule))
	}
	return &InfeasibleError{Query: q.ID, Limit: string(cause.Rules[0]), Detail: "no plan meets " + strings.Join(unmet, ", or ")}
}

func describeRule(q *memo.Query, rule check.Rule) string {
	switch {
	case rule == check.MaxLatency && q.MaxLatencyMS != nil:
		return fmt.Sprintf("its max_latency_ms of %g", *q.MaxLatencyMS)
	case rule != check.Accuracy:
		return "the reader constraints of the candidates that it needs"
	case q.Accuracy == nil:
		return "its accuracy, which is exact"
	}
	return fmt.Sprintf("its accuracy of max_error %g, failure_probability %g", q.Accuracy.MaxError, q.Accuracy.FailureProbability)
}

// obstacles are by the reason that a candidate was pruned.
var obstacles = map[string]string{
	"unreachable": "no usable candidate reads it",
	"no_producer": "one of its inputs has no usable producer",
	"readers":     "its reader constraints cannot be met",
	"accuracy":    "its error is more than the queries that could read it accept",
	"latency":     "it is too slow for the queries that could read it",
	"forbidden":   "it is also forbidden",
}

// explainCandidates is for a memo that has a plan, but for the required and forbidden candidates.
func (j *job) explainCandidates(ctx context.Context) error {
	opts := contexts.Options{Threads: j.opts.Threads}
	space, err := contexts.BuildFor(ctx, j.checker, j.index.AllQueries(), opts)
	var unserved *contexts.UnservedError
	if errors.As(err, &unserved) {
		return &InfeasibleError{Query: j.index.Queries[unserved.Query].ID, Limit: "outputs", Detail: "no plans that " + j.demands() + " serve it"}
	}
	if err == nil {
		for _, p := range space.Pruned() {
			if slices.Contains(j.opts.RequireAll, p.Candidate) {
				return &InfeasibleError{Detail: fmt.Sprintf("none runs %q: %s", p.Candidate, obstacles[p.Reason])}
			}
		}
	}
	return &InfeasibleError{Detail: "the plans that " + j.demands() + ", if any, break a latency, accuracy or reader constraint"}
}

// demands says what the options ask of plans, or is "".
func (j *job) demands() string {
	var demands []string
	if len(j.opts.RequireAll) > 0 {
		demands = append(demands, "run "+quoted(j.opts.RequireAll))
	}
	if len(j.opts.Forbid) > 0 {
		demands = append(demands, "do without "+quoted(j.opts.Forbid))
	}
	return strings.Join(demands, " and ")
}

func (j *job) listQueries(queries []int32) string {
	ids := make([]string, len(queries))
	for i, q := range queries {
		ids[i] = j.index.Queries[q].ID
	}
	return "queries " + quoted(ids)
}

// quoted lists the first few ids, and counts the rest.
func quoted(ids []string) string {
	const shown = 8
	var names []string
	for _, id := range ids[:min(len(ids), shown)] {
		names = append(names, fmt.Sprintf("%q", id))
	}
	if len(ids) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(ids)-shown))
	}
	return strings.Join(names, ", ")
}
