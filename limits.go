package coplan

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/search"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

const (
	// usedUp is the share of a limit at which it binds, with no need to ask further.
	usedUp = 0.99
	// Asking whether limits bind may take half as long as the search did, and at least leastAsking.
	leastAsking = time.Second
	// One part in askingShare of the time to a deadline is kept for that.
	askingShare = 25
)

// LimitUse is a limit, beside what a plan uses of it.
type LimitUse struct {
	Name   string  `json:"name"`
	Amount float64 `json:"amount"`
	Used   float64 `json:"used"`
	// Binds is set if the plan uses 99% of the limit, or a better plan was found without it.
	Binds bool `json:"binds"`
}

func (j *job) limitUses(checked *check.Plan) (uses []LimitUse) {
	for _, limit := range j.checker.Limits {
		used := limit.Formula.Measure(checked.Bill)
		uses = append(uses, LimitUse{limit.Formula.Name(), limit.Amount, used, used > 0 && used >= usedUp*limit.Amount})
	}
	return uses
}

// askingTime is how much of the time that is left the search leaves to markBinding.
func (j *job) askingTime(left time.Duration) time.Duration {
	if len(j.checker.Limits) == 0 || j.heuristic() {
		return 0
	}
	return min(leastAsking, left/askingShare)
}

// markBinding finds the limits that bind although some of them is left. Plans use
// resources in lumps, so the next better one may need much more.
func (j *job) markBinding(ctx context.Context, s *Selection) {
	ctx, cancel := context.WithTimeout(ctx, max(leastAsking, time.Since(j.start)/2))
	defer cancel()
	for k := range s.Limits {
		if limit := &s.Limits[k]; !limit.Binds && ctx.Err() == nil {
			limit.Binds = j.betterWithout(ctx, limit.Name, s)
		}
	}
}

// betterWithout searches without one limit, until it is clear whether that gives a better plan than s.
func (j *job) betterWithout(ctx context.Context, resource string, s *Selection) bool {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	value, bound := s.minimized()
	opts := j.searchOptions()
	opts.Method, opts.Start = search.Staged, nil
	opts.Progress = func(found, least float64, _ func() *plan.Graph) {
		// Under cost model 3, an equal objective leaves the cost to compare.
		if below(found, bound) || s.Objective == nil && !below(least, bound) {
			stop()
		}
	}
	out, err := search.Run(ctx, j.withLimits(without(j.checker.Limits, resource)).checker, j.index.AllQueries(), opts)
	if err != nil || out.Plan == nil {
		return false
	}
	return better(out.Plan, value, s.Cost) && j.checker.Evaluate(out.Plan.Graph).Err() != nil
}

// better reports whether a plan has less than some objective, or the same and less than some cost.
func better(p *check.Plan, objective, cost float64) bool {
	return below(p.Objective, objective) || !below(objective, p.Objective) && below(p.Bill.Total(), cost)
}

// below reports whether a is less than b by more than rounding.
func below(a, b float64) bool { return a < b*(1-leastGap) }

// withLimits returns the job that has other limits.
func (j *job) withLimits(limits []check.Limit) *job {
	other, checker := *j, *j.checker
	checker.Limits = limits
	other.checker = &checker
	return &other
}

func without(limits []check.Limit, resource string) []check.Limit {
	return slices.DeleteFunc(slices.Clone(limits), func(l check.Limit) bool { return l.Formula.Name() == resource })
}

// leastUse searches for the plan that uses least of a resource, within the other limits.
func (j *job) leastUse(ctx context.Context, resource string) (*search.Outcome, error) {
	frugal := j.withLimits(without(j.checker.Limits, resource)).checker
	// With the resource as the cost too, no time goes to breaking ties.
	frugal.Objective = frugal.Cost.Of(resource)
	frugal.Cost = frugal.Objective
	opts := j.searchOptions()
	opts.Method, opts.Progress = search.Staged, nil
	return search.Run(ctx, frugal, j.index.AllQueries(), opts)
}

// resourceNames lists the built-in resources and the memo's own, sorted.
func (j *job) resourceNames() []string {
	names := map[string]float64{memo.MemoryBytes: 0, memo.DiskBytes: 0, memo.Cores: 0}
	for _, c := range j.index.Candidates {
		if c.Usage.Resources != nil {
			maps.Copy(names, *c.Usage.Resources)
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// shareOfTime returns a context for the first of n searches that share what time ctx has left.
func shareOfTime(ctx context.Context, n int) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)/time.Duration(n))
	}
	return context.WithCancel(ctx)
}
