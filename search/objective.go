package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// inTwoSteps is cost model 3: the least objective, and then the least cost at no more than that.
func (s *search) inTwoSteps(ctx context.Context, queries []int32) (*Outcome, error) {
	first, err := s.leastObjective(ctx, queries)
	if err != nil || first.Plan == nil || s.AnyPlan {
		return first, err
	}
	opts := s.Options
	opts.Start = first.Plan.Choice
	opts.Enough, opts.Progress = nil, nil
	cheapest := newSearch(s.checker.Within(first.Plan.Objective), opts, s.stats)
	cheapest.solo = s.solo
	defer s.stats.keepGains()()
	var second *Outcome
	if s.keepTies && first.Plan.Objective > 0 { // a limit of 0 is for the contexts to apply
		second, err = cheapest.minimizeIn(ctx, s.ties(ctx))
	} else {
		second, err = cheapest.minimize(ctx, queries)
	}
	if err != nil {
		return nil, err
	}
	if second.Plan != nil && second.Plan.Objective < first.Plan.Bill.Total() {
		first.Plan = s.checker.Evaluate(second.Plan.Graph)
	}
	if cost := first.Plan.Bill.Total(); second.Bound < cost {
		first.TieGap = 1 - second.Bound/cost
	}
	first.Solo, first.Parts, first.Stopped = second.Solo, nil, cmp.Or(first.Stopped, second.Stopped)
	return first, nil
}

// leastObjective leaves a share of the work and the time to the second step, once it has a plan.
func (s *search) leastObjective(ctx context.Context, queries []int32) (*Outcome, error) {
	var cut error
	enough, reserve := s.Enough, int64((1-objectiveShare)*float64(work.Left(ctx)))
	deadline, timed := ctx.Deadline()
	last := deadline.Add(-time.Duration((1 - objectiveShare) * float64(time.Until(deadline))))
	s.Enough = func(cost, bound float64) bool {
		switch {
		case math.IsInf(cost, 1) || cost-bound <= s.Gap*cost*(1-gapMargin):
		case work.Left(ctx) < reserve:
			cut = ErrWorkLimit
		case timed && time.Now().After(last):
			cut = context.DeadlineExceeded
		}
		return cut != nil || enough != nil && enough(cost, bound)
	}
	minimize := s.minimizeKeepingTies
	switch {
	case s.Strategy.Proves() && !s.isPortfolio():
		minimize = s.minimize
	case s.checker.Objective.Name() == memo.WorstLatency:
		minimize = s.bisectLatency
	}
	out, err := minimize(ctx, queries)
	if err == nil {
		out.Stopped = cmp.Or(stopCause(ctx), cut, out.Stopped)
	}
	return out, err
}

// minimizeKeepingTies works in a space whose reductions hold for the cost too. What it
// leaves of that is far smaller than what the second step could narrow it to.
func (s *search) minimizeKeepingTies(ctx context.Context, queries []int32) (*Outcome, error) {
	space, err := s.buildSpace(ctx, s.checker.Within(math.Inf(1)), queries)
	if err != nil {
		return s.outcome(ctx, err)
	}
	s.keepTies = true
	return s.minimizeIn(ctx, space)
}

// ties is what is left of the space, after a search that kept them.
func (s *search) ties(ctx context.Context) *contexts.Space {
	var queries []*contexts.Query
	for _, p := range s.parts {
		space := p.space
		if p.ranking != nil {
			smaller, _ := p.ranking.within(ctx, p.best, s.tieRoom) // nil once ctx has ended
			space = cmp.Or(smaller, space)
		}
		queries = append(queries, space.Queries...)
	}
	slices.SortFunc(queries, func(a, b *contexts.Query) int { return int(a.ID - b.ID) })
	return s.parts[0].space.With(s.checker, queries)
}

// bisectLatency finds the least worst latency by asking for any plan within a
// limit. Each such search falls into parts, which the greatest of all would not.
func (s *search) bisectLatency(ctx context.Context, queries []int32) (*Outcome, error) {
	space, err := s.buildSpace(ctx, s.checker, queries)
	if err != nil {
		return s.outcome(ctx, err)
	}
	out := &Outcome{Pruned: s.pruned, Stats: s.stats}
	for _, q := range space.Queries {
		out.Bound = max(out.Bound, q.LeastMS[q.Root()])
	}
	limit := math.Inf(1)
	for probe := 0; ; probe++ {
		found, err := s.probe(ctx, queries, limit, out)
		infeasible := errors.As(err, new(*InfeasibleError))
		switch {
		case infeasible && out.Plan != nil:
			out.Bound = limit
		case err != nil:
			return nil, err
		case found == nil, out.Plan != nil && found.Objective >= out.Plan.Objective:
			return out, nil // undecided
		default:
			out.Plan = found
		}
		best := out.Plan
		out.Bound = min(out.Bound, best.Objective)
		if s.Progress != nil {
			s.Progress(best.Objective, out.Bound, func() *plan.Graph { return best.Graph })
		}
		justBelow := best.Objective * (1 - max(solverShare*s.Gap, 2*agreement))
		switch {
		case s.AnyPlan || out.Bound >= justBelow || s.Enough(best.Objective, out.Bound):
			return out, nil
		case probe == 0: // most often each query can take its quickest way
			limit = out.Bound
		case infeasible:
			limit = justBelow
		default:
			limit = min(justBelow, (out.Bound+best.Objective)/2)
		}
	}
}

// probe returns any plan within a latency, or nil if it could not tell.
func (s *search) probe(ctx context.Context, queries []int32, latencyMS float64, known *Outcome) (*check.Plan, error) {
	opts := s.Options
	opts.AnyPlan = true
	opts.Progress = nil
	opts.Enough = func(float64, float64) bool { return s.Enough(costOf(known.Plan), known.Bound) }
	out, err := newSearch(s.checker.Within(latencyMS), opts, s.stats).minimize(ctx, queries)
	if err != nil || out.Plan == nil {
		return nil, err
	}
	return s.checker.Evaluate(out.Plan.Graph), nil
}
