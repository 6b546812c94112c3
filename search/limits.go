package search

import (
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/memo"
)

// lazyLimits are the limits that the parts do not know of. A limit ties queries together that
// share nothing, which makes a search far slower; so each is left out until a good plan breaks it.
type lazyLimits struct {
	dormant []check.Limit
	// whole is the space under all limits.
	whole *contexts.Space
	// brokenLimits are those that the parts' plans break, at this cost. The worst is passed
	// by the share excess, and some have been since the work was brokenAt.
	brokenLimits       []check.Limit
	brokenCost, excess float64
	brokenAt           int64
}

// addLimitsLazily searches with no limit, and again with those that were broken, until none is.
func (s *search) addLimitsLazily(ctx context.Context, space *contexts.Space) error {
	s.whole, s.dormant = space, s.checker.Limits
	var active []check.Limit
	s.brokenLimits = s.filledByStart(space)
	for round := 0; ; round++ {
		woken := map[string]bool{}
		for _, limit := range s.brokenLimits {
			woken[limit.Formula.Name()] = true
		}
		s.dormant = slices.DeleteFunc(slices.Clone(s.dormant), func(limit check.Limit) bool {
			wakes := woken[limit.Formula.Name()] || round == lazyRounds
			if wakes {
				active = append(active, limit)
			}
			return wakes
		})
		s.brokenLimits = nil
		relaxed, err := space.Relaxed(ctx, s.checker.With(active, s.checker.Constraints))
		if err != nil {
			return Infeasible(err)
		}
		s.setUp(relaxed)
		if err := s.schedule(ctx); err != nil || len(s.brokenLimits) == 0 || s.isClosed() {
			return err
		}
		if s.plans != nil {
			s.Start = join(space.Index, s.plans).Choice
		}
		s.stats.forgetBounds()
	}
}

// filledByStart returns the limits that an earlier plan all but fills, or breaks. They will most likely bind again.
func (s *search) filledByStart(space *contexts.Space) (filled []check.Limit) {
	if s.Start == nil {
		return nil
	}
	start, err := s.checker.Plan(space.IDs(), s.Start)
	for k, limit := range s.checker.Limits {
		if err == nil && start.Use[k] > nearlyFull*limit.Amount {
			filled = append(filled, limit)
		}
	}
	return filled
}

// isClosed reports whether the best legal plan is good enough.
func (s *search) isClosed() bool {
	return s.plans != nil && s.cost-s.bound <= s.Gap*s.cost*(1-gapMargin) || s.Enough != nil && s.Enough(s.cost, s.bound)
}

// meetDormant reports whether the parts' plans, which have some cost, are within the limits that
// were left out. Two parts that retain one source both count it, which errs on the safe side.
func (s *search) meetDormant(plans []*check.Plan, cost float64) bool {
	if len(s.dormant) == 0 || len(s.brokenLimits) > 0 && cost == s.brokenCost {
		return len(s.brokenLimits) == 0
	}
	if len(s.brokenLimits) == 0 {
		s.brokenAt = s.spent
	}
	own := memo.Resources{}
	for _, p := range plans {
		for name, amount := range p.Bill.Own {
			own[name] += amount
		}
	}
	s.brokenLimits, s.brokenCost, s.excess = nil, cost, 0
	for _, limit := range s.dormant {
		use := own[limit.Formula.Name()]
		for i := 0; i < len(plans) && !limit.Formula.Own(); i++ {
			use += limit.Formula.Measure(plans[i].Bill)
		}
		if use*(1+rounding) > limit.Most() {
			s.brokenLimits = append(s.brokenLimits, limit)
			s.excess = max(s.excess, use/limit.Most()-1)
		}
	}
	return len(s.brokenLimits) == 0
}

// watchLimits reports whether the broken limits should be added: once they are passed by too much
// for the gap that is left, or for too long. Until then, it sees to it that there is a legal plan.
func (s *search) watchLimits(ctx context.Context) (wake bool, err error) {
	if len(s.brokenLimits) == 0 {
		return false, nil
	}
	if s.excess >= math.Sqrt(tolerance.Gap(s.totals()))/2 || s.spent-s.brokenAt > limitPatience {
		return true, nil
	}
	if s.plans != nil {
		return false, nil
	}
	counted, stop := work.Limit(ctx, work.Endless)
	defer stop()
	planner, err := newPlanner(counted, s.whole)
	if err != nil {
		return false, err
	}
	plans := make([]*check.Plan, len(s.parts))
	for i, p := range s.parts {
		plans[i] = p.best
	}
	repaired := planner.Resume(counted, join(s.whole.Index, plans).Choice)
	s.stats.Work += float64(work.Spent(counted)) / work.Unit
	if repaired != nil {
		s.record([]*check.Plan{repaired}, repaired.Objective, s.bound)
	}
	return repaired == nil, ctx.Err()
}
