package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search"
)

// InfeasibleError says why a memo has no legal plan.
type InfeasibleError struct {
	// Query is the id of a query that no plan can serve, or "" if the queries
	// conflict only with each other.
	Query string
	// Limit is the memo key of the limit that Query cannot meet: "max_latency_ms", "accuracy", "readers"
	// or "outputs". It is "limits" where Conflict is set, and else "constraints" where no query is named.
	Limit string
	// Detail explains it to a person.
	Detail string
	// Conflict is set if limits on resources are part of the cause.
	Conflict *Conflict
	// Constraints has the ids of those that are. With the limits of Conflict they leave no plan, and none
	// of them is spare, unless Undecided is set. An option is named like "require view" or "forbid view".
	Constraints []string
	// Undecided is set if the search for a minimal set of limits and constraints was cut short.
	Undecided bool
}

func (e *InfeasibleError) Error() string {
	if e.Query == "" {
		return fmt.Sprintf("%v: %s", ErrInfeasible, e.Detail)
	}
	return fmt.Sprintf("%v: query %q: %s", ErrInfeasible, e.Query, e.Detail)
}

// Is makes the error match [ErrInfeasible].
func (e *InfeasibleError) Is(target error) bool { return target == ErrInfeasible }

// Explain turns the search's word that there is no plan into an InfeasibleError,
// and leaves other errors. It lifts the demands on a plan until there is one.
func (p Problem) Explain(ctx context.Context, err error) error {
	var infeasible *search.InfeasibleError
	if !errors.As(err, &infeasible) {
		return err
	}
	if len(p.Checker.Limits)+len(p.Checker.Constraints) == 0 {
		return p.explainQueries(ctx, infeasible.Queries)
	}
	loose := p.under(p.Checker.With(nil, nil))
	switch stuck, err := loose.stuck(ctx, p.Checker.Index.AllQueries()); {
	case err != nil:
		return &InfeasibleError{Detail: "the search for the cause ended undecided; it may be the memo's limits or constraints"}
	case stuck != nil:
		return loose.explainQueries(ctx, stuck)
	}
	return p.explainRows(ctx)
}

var errUndecided = errors.New("the search ended undecided")

// stuck returns some of the queries that have no plan together, or nil if all have one.
func (p Problem) stuck(ctx context.Context, queries []int32) ([]int32, error) {
	opts := p.Options.Exactly()
	opts.AnyPlan = true
	out, err := search.Run(ctx, p.Checker, queries, opts)
	var infeasible *search.InfeasibleError
	switch {
	case errors.As(err, &infeasible):
		return append([]int32{}, infeasible.Queries...), nil
	case err == nil && out.Plan == nil:
		return nil, errUndecided
	}
	return nil, err
}

// explainRows is for a memo that has a plan, but for its limits and constraints.
func (p Problem) explainRows(ctx context.Context) error {
	finding, cancel := share(ctx, 2)
	defer cancel()
	limits, constraints, undecided := p.conflicting(finding)
	e := &InfeasibleError{Limit: string(check.Constraints), Undecided: undecided}
	var names []string
	for _, c := range constraints {
		e.Constraints = append(e.Constraints, strings.TrimPrefix(c.Option+" "+c.ID, " "))
		names = append(names, c.String())
	}
	list := strings.Join(names, " and ")
	if undecided {
		list = human.Names(names) // it may be all of the memo's
	}
	if len(limits) > 0 {
		e.Limit, e.Conflict = string(check.Limits), p.conflict(ctx, limits)
		if e.Detail = e.Conflict.String(); len(names) > 0 {
			e.Detail = "of the plans that meet " + list + ", " + e.Detail
		}
	} else {
		if e.Detail = "none meets " + list; len(names) > 1 {
			e.Detail += " together"
		}
		p.under(p.Checker.With(nil, constraints)).addObstacle(ctx, e)
	}
	if undecided && len(limits)+len(constraints) > 1 {
		e.Detail += "; the search was cut short, so some of these may play no part"
	}
	return e
}

// obstacles are by the reason that a candidate was pruned.
var obstacles = map[string]string{
	"unreachable": "no usable candidate reads it",
	"no_producer": "one of its inputs has no usable producer",
	"cycle":       "it would depend on itself",
	"readers":     "its reader constraints cannot be met",
	"accuracy":    "its error is more than the queries that could read it accept",
	"latency":     "it is too slow for the queries that could read it",
}

// addObstacle names a query that the constraints leave no way, or a candidate that one needs and that cannot run.
func (p Problem) addObstacle(ctx context.Context, e *InfeasibleError) {
	ix := p.Checker.Index
	space, err := contexts.BuildFor(ctx, p.Checker, ix.AllQueries(), contexts.Options{Threads: p.Options.Threads})
	var unserved *contexts.UnservedError
	if errors.As(err, &unserved) {
		e.Query, e.Limit = ix.Queries[unserved.Query].ID, "outputs"
		e.Detail = strings.Replace(e.Detail, "none", "no plan that serves it", 1)
	}
	if err != nil {
		return
	}
	needed := map[string]bool{}
	for _, c := range p.Checker.Constraints {
		for _, t := range c.Terms {
			if t.Weight > 0 && c.AtLeast > 0 || t.Weight < 0 && c.AtMost <= 0 {
				needed[ix.Candidates[t.Candidate].ID] = true
			}
		}
	}
	for _, pruned := range space.Pruned() {
		if why, ok := obstacles[pruned.Reason]; ok && needed[pruned.Candidate] {
			e.Detail += fmt.Sprintf("; none runs %q: %s", pruned.Candidate, why)
			return
		}
	}
}

// waivers are tried in turn, the fewest rules first.
var waivers = [][]check.Rule{
	{check.MaxLatency}, {check.Accuracy}, {check.Readers},
	{check.MaxLatency, check.Accuracy}, {check.MaxLatency, check.Readers}, {check.Accuracy, check.Readers},
	{check.MaxLatency, check.Accuracy, check.Readers},
}

// diagnose looks for one query that has no plan by itself, or else -1, and for the fewest kinds of rule
// without which there would be one. With no rules, no way to compute the query is left even then.
func (p Problem) diagnose(ctx context.Context, queries []int32) (query int32, rules []check.Rule, err error) {
	query, alone := -1, p.under(p.Checker.Alone())
	suspects, err := alone.stuck(ctx, queries)
	for i := 0; i < len(suspects) && query < 0 && err == nil; i++ {
		var stuck []int32
		if stuck, err = alone.stuck(ctx, suspects[i:i+1]); stuck != nil {
			query, p, queries = suspects[i], alone, stuck
		}
	}
	if query < 0 && len(queries) == 1 {
		return queries[0], []check.Rule{check.Readers}, err
	}
	for k := 0; k < len(waivers) && err == nil; k++ {
		var stuck []int32
		if stuck, err = p.under(p.Checker.Waiving(waivers[k]...)).stuck(ctx, queries); stuck == nil {
			return query, waivers[k], err
		}
	}
	return query, nil, err
}

func (p Problem) explainQueries(ctx context.Context, queries []int32) error {
	ix := p.Checker.Index
	ids := make([]string, len(queries))
	for i, q := range queries {
		ids[i] = ix.Queries[q].ID
	}
	query, rules, err := p.diagnose(ctx, queries)
	switch {
	case err != nil:
		return &InfeasibleError{Detail: "the search for the cause ended undecided, among queries " + human.Quoted(ids)}
	case query < 0 && len(rules) > 0:
		return &InfeasibleError{Detail: fmt.Sprintf("queries %s each have a plan, but not together; they would without the limits of %s", human.Quoted(ids), rules)}
	case query < 0:
		return &InfeasibleError{Detail: "queries " + human.Quoted(ids) + " each have a plan, but not together"}
	case len(rules) == 0:
		return &InfeasibleError{Query: ix.Queries[query].ID, Limit: "outputs", Detail: whyUnserved(ix, query)}
	}
	var unmet []string
	for _, rule := range rules {
		unmet = append(unmet, describeRule(&ix.Queries[query], rule))
	}
	return &InfeasibleError{Query: ix.Queries[query].ID, Limit: string(rules[0]), Detail: "no plan meets " + strings.Join(unmet, ", or ")}
}

// whyUnserved follows inputs that have no finite plan down from a query, to see whether they lead round a cycle.
func whyUnserved(ix *memo.Index, query int32) string {
	const general = "no combination of candidates serves its outputs; check the from lists, timings and needed facts below them"
	if !ix.Cyclic {
		return general
	}
	finite, seen := ix.FiniteInputs(), map[int32]bool{}
	for inputs := ix.Outputs[query]; ; {
		k := slices.IndexFunc(inputs, func(in int32) bool { return !finite[in] })
		if k < 0 {
			return general + ", and whether each way leads round a cycle"
		}
		in := &ix.Inputs[inputs[k]]
		if seen[in.Group] {
			return fmt.Sprintf("it needs group %q, which has no finite plan: its candidates lead round a cycle", ix.Groups[in.Group].ID)
		}
		if seen[in.Group] = true; len(in.From) == 0 {
			return general
		}
		inputs = ix.Candidates[in.From[0]].In
	}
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
