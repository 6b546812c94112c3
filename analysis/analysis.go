// Package analysis answers the questions that take more than one search: why no plan fits,
// which limits bind, what each amount of a resource buys, and what an earlier plan still proves.
//
// Most programs reach it through coplan.Select and coplan.Tradeoff.
package analysis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/report"
	"github.com/coplan/coplan/search"
)

// The errors of this package; see package coplan.
var (
	ErrInvalidOptions = errors.New("invalid options")
	ErrInfeasible     = errors.New("no legal plan exists")
	ErrNoPlan         = errors.New("no legal plan was found")
)

// Problem is a memo to plan, and how to search it.
type Problem struct {
	report.Source
	// Options must have their defaults filled in.
	Options search.Options
}

// under returns the problem of another checker.
func (p Problem) under(checker *check.Checker) Problem {
	p.Checker = checker
	return p
}

func (p Problem) run(ctx context.Context, opts search.Options) (*search.Outcome, error) {
	return search.Run(ctx, p.Checker, p.Checker.Index.AllQueries(), opts)
}

// NoPlan is the error of a search that ended with no plan.
func NoPlan(out *search.Outcome) error {
	switch {
	case errors.Is(out.Stopped, search.ErrWorkLimit):
		return fmt.Errorf("%w: %w", ErrNoPlan, out.Stopped)
	case out.Stopped != nil:
		return fmt.Errorf("%w in time: %w", ErrNoPlan, out.Stopped)
	case out.Failure != nil:
		return out.Failure
	}
	return fmt.Errorf("%w: the solver gave up", ErrNoPlan)
}

func isInfeasible(err error) bool { return errors.As(err, new(*search.InfeasibleError)) }

// share returns a context for the first of n searches that share what work and time ctx has left.
func share(ctx context.Context, n int) (context.Context, context.CancelFunc) {
	left := work.Left(ctx)
	if left < work.Endless {
		left /= int64(n)
	}
	ctx, stop := work.Limit(ctx, left)
	deadline, timed := ctx.Deadline()
	if !timed {
		return ctx, stop
	}
	ctx, cancel := context.WithTimeout(ctx, time.Until(deadline)/time.Duration(n))
	return ctx, func() { cancel(); stop() }
}

// leastUse searches for the plan that uses least of a resource, within the other limits.
func (p Problem) leastUse(ctx context.Context, resource string) (*search.Outcome, error) {
	opts := p.Options.Exactly()
	opts.Start = p.Options.Start
	return p.under(p.Checker.Unlimited(resource).Minimizing(p.Checker.Cost.Of(resource))).run(ctx, opts)
}

// better reports whether a plan has less than some objective, or the same and less than some cost.
func better(p *check.Plan, objective, cost float64) bool {
	return below(p.Objective, objective) || !below(objective, p.Objective) && below(p.Bill.Total(), cost)
}

// below reports whether a is less than b by more than rounding.
func below(a, b float64) bool { return a < b*(1-1e-9) }
