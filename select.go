package coplan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coplan/coplan/analysis"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search"
)

// Select returns the cheapest legal plan for all of the memo's queries.
//
// If ctx ends first, or Options.Work is spent, it returns the best plan so far with a valid
// lower bound, or [ErrNoPlan] if there is none yet. The plan is always validated and costed
// again, apart from the search, before it is returned. m must not change while Select runs.
func Select(ctx context.Context, m *memo.Memo, opts Options) (*Selection, error) {
	c, err := newCall(ctx, m, opts)
	if err != nil {
		return nil, err
	}
	working, stop := search.WithWork(ctx, opts.Work)
	defer stop()
	searching, cancel := c.searchContext(working)
	defer cancel()
	out, proofs, err := c.Search(searching)
	if err != nil {
		return nil, c.Explain(working, err)
	}
	if out.Plan == nil {
		return nil, analysis.NoPlan(out)
	}
	s := c.Searched(out, c.Options)
	s.Proofs = proofs
	if c.Options.Strategy.Proves() {
		c.MarkBinding(working, s, out)
	}
	return c.finish(ctx, s)
}

// Check validates and costs a plan from any source, such as a plan file. The result is Feasible,
// with no bound; an illegal plan gives [ErrIllegalPlan]. Of the options, only those that say
// which plans are legal matter: Accuracy, Evidence, RequireAll and Forbid; and From.
func Check(m *memo.Memo, p *plan.Plan, opts Options) (*Selection, error) {
	ctx := context.Background()
	c, err := newCall(ctx, m, Options{Accuracy: opts.Accuracy, Evidence: opts.Evidence, RequireAll: opts.RequireAll, Forbid: opts.Forbid, From: opts.From})
	if err != nil {
		return nil, err
	}
	checked, err := checkPlan(c.Checker, p)
	if err != nil {
		return nil, err
	}
	return c.finish(ctx, c.Describe(checked, nil))
}

func checkPlan(checker *check.Checker, p *plan.Plan) (*check.Plan, error) {
	if p == nil {
		return nil, fmt.Errorf("%w: the plan is nil", ErrIllegalPlan)
	}
	g, err := plan.Link(checker.Index, p)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIllegalPlan, err)
	}
	checked := checker.Evaluate(g)
	if err := checked.Err(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIllegalPlan, err)
	}
	return checked, nil
}

// Tradeoff returns the best plan at the least possible amount of a resource, at each
// of the amounts given, and with no limit on it. With no amounts, it spreads some evenly.
// The memo's other limits hold throughout.
//
// The searches share Options.Work and the time that ctx has, and one that runs out leaves its
// plan with a true gap. Options.Progress hears of each in turn; no Realizer is called.
func Tradeoff(ctx context.Context, m *memo.Memo, resource string, amounts []float64, opts Options) (*Curve, error) {
	c, err := newCall(ctx, m, opts)
	if err != nil {
		return nil, err
	}
	ctx, stop := search.WithWork(ctx, opts.Work)
	defer stop()
	return c.Tradeoff(ctx, resource, amounts)
}

// call is one use of an entry point: a valid memo, and options that make sense.
type call struct {
	analysis.Problem
	realizer Realizer
	start    time.Time
	// indexing is the time that the memo took to validate and index.
	indexing time.Duration
}

func newCall(ctx context.Context, m *memo.Memo, opts Options) (*call, error) {
	c := &call{realizer: opts.Realizer, start: time.Now()}
	if err := opts.validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidOptions, err)
	}
	rules := check.Options{Accuracy: opts.Accuracy, Evidence: opts.Evidence, Require: opts.RequireAll, Forbid: opts.Forbid}
	problem, err := analysis.NewProblem(ctx, m, rules, opts.From, opts.forSearch(c.start))
	switch {
	case errors.Is(err, check.ErrUnknownCandidate):
		return nil, fmt.Errorf("%w: %w", ErrInvalidOptions, err)
	case err != nil && errors.Is(err, ctx.Err()):
		return nil, analysis.NoPlan(&search.Outcome{Stopped: err})
	case err != nil:
		return nil, err
	}
	c.Problem, c.indexing = problem, time.Since(c.start)
	return c, nil
}

// searchContext ends before ctx by the time that the plan will take to check, describe and write. That is about
// what the memo took to index, or for a simple one finishingPerQuery. Under limits, it keeps some more to ask which bind.
func (c *call) searchContext(ctx context.Context) (context.Context, context.CancelFunc) {
	const finishingPerQuery, finishingShare, askingShare = 30 * time.Microsecond, 5, 25
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	left := time.Until(deadline)
	kept := min(max(c.indexing, time.Duration(len(c.Memo.Queries))*finishingPerQuery), left/finishingShare)
	if len(c.Checker.Limits) > 0 && c.Options.Strategy.Proves() {
		kept += min(time.Second, left/askingShare)
	}
	return context.WithDeadline(ctx, deadline.Add(-kept))
}

// finish completes the report and calls the realizer.
func (c *call) finish(ctx context.Context, s *Selection) (*Selection, error) {
	s.Search.ValidateMS += c.indexing.Seconds() * 1000
	s.Search.TotalMS = time.Since(c.start).Seconds() * 1000
	if c.realizer == nil {
		return s, nil
	}
	// A deadline that ended the search must not also lose its plan.
	if ctx.Err() != nil || s.Status == DeadlineReached {
		ctx = context.WithoutCancel(ctx)
	}
	if err := c.realizer.Realize(ctx, c.Memo, s); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRealizerRejected, err)
	}
	return s, nil
}
