package coplan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coplan/coplan/internal/search"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// Select returns the cheapest legal plan for all of the memo's queries.
//
// If ctx ends first, it returns the best plan so far with a valid lower bound,
// or [ErrNoPlan] if there is none yet. The plan is always validated and costed
// again, apart from the search, before it is returned. m must not change while
// Select runs.
func Select(ctx context.Context, m *memo.Memo, opts Options) (*Selection, error) {
	j, err := newJob(ctx, m, opts)
	if err != nil {
		return nil, orNoPlan(ctx, err)
	}
	searching, cancel := j.searchContext(ctx)
	defer cancel()
	out, proofs, err := j.searchAll(searching)
	if err != nil {
		return nil, j.explain(ctx, err)
	}
	if out.Plan == nil {
		return nil, noPlan(searching, out.Failure)
	}
	s := j.describe(out.Plan, out.Solo)
	j.addSearch(searching, s, out)
	s.Proofs = proofs
	if !j.heuristic() {
		j.markBinding(ctx, s)
	}
	return j.finish(ctx, s)
}

// searchContext ends before ctx by the time that the plan will take to check, describe and write.
// That is about what the memo took to index, or for a simple one finishingPerQuery.
func (j *job) searchContext(ctx context.Context) (context.Context, context.CancelFunc) {
	const finishingPerQuery, finishingShare = 30 * time.Microsecond, 5
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	left := time.Until(deadline)
	finishing := max(j.validating, time.Duration(len(j.index.Queries))*finishingPerQuery)
	return context.WithDeadline(ctx, deadline.Add(-min(finishing, left/finishingShare)-j.askingTime(left)))
}

// Check validates and costs a plan from any source, such as a plan file. The
// result is Feasible, with no bound; an illegal plan gives [ErrIllegalPlan]. Of
// the options, only Accuracy, Evidence and From matter.
func Check(m *memo.Memo, p *plan.Plan, opts Options) (*Selection, error) {
	ctx := context.Background()
	j, err := newJob(ctx, m, Options{Accuracy: opts.Accuracy, Evidence: opts.Evidence, From: opts.From})
	if err != nil {
		return nil, err
	}
	if p == nil {
		return nil, fmt.Errorf("%w: the plan is nil", ErrIllegalPlan)
	}
	g, err := plan.Link(j.index, p)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIllegalPlan, err)
	}
	checked := j.checker.Evaluate(g)
	if err := checked.Err(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIllegalPlan, err)
	}
	return j.finish(ctx, j.describe(checked, nil))
}

// orNoPlan returns err, or for that of a context that has ended, ErrNoPlan.
func orNoPlan(ctx context.Context, err error) error {
	if errors.Is(err, ctx.Err()) {
		return noPlan(ctx, nil)
	}
	return err
}

// noPlan is the error of a search that ended with no plan. failure is a solver's, or nil.
func noPlan(ctx context.Context, failure error) error {
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%w in time: %w", ErrNoPlan, ctx.Err())
	case expired(ctx):
		return fmt.Errorf("%w in time: %w", ErrNoPlan, context.DeadlineExceeded)
	case failure != nil:
		return failure
	}
	return fmt.Errorf("%w: the solver gave up", ErrNoPlan)
}

// clockSkew is how long before a context's deadline a solver's own clock may say that it has come.
const clockSkew = 50 * time.Millisecond

func expired(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && time.Until(deadline) < clockSkew
}

func (j *job) heuristic() bool { return j.opts.Strategy != Exact && j.opts.Strategy != Exhaustive }

// addSearch adds to a plan what the search proved and did.
func (j *job) addSearch(ctx context.Context, s *Selection, out *search.Outcome) {
	heuristic := j.heuristic()
	switch {
	case heuristic:
	case s.Objective != nil:
		s.Objective.LowerBound = min(out.Bound, s.Objective.Value)
	default:
		s.LowerBound = min(out.Bound, s.Cost)
	}
	switch {
	case !heuristic && max(s.Gap(), out.TieGap) <= j.opts.Gap:
		s.Status = Optimal
	case errors.Is(ctx.Err(), context.Canceled):
		s.Status = Interrupted
	case ctx.Err() != nil, !heuristic && (expired(ctx) || out.OutOfTime):
		s.Status = DeadlineReached
	}
	s.Pruned = pruned(out.Pruned)
	s.Warnings = append(s.Warnings, out.Warnings...)
	s.Search = Report{
		Solver:      out.Solver,
		Formulation: j.opts.Formulation,
		Strategy:    j.opts.Strategy,
		Solves:      out.Solves,
		Variables:   out.Variables,
		Rows:        out.Rows,
		BuildMS:     ms(out.Build),
		SolveMS:     ms(out.Solve),
	}
	if out.Solves == 0 {
		s.Search.Solver = j.solver().Name()
	}
}

// finish completes the report and calls the realizer.
func (j *job) finish(ctx context.Context, s *Selection) (*Selection, error) {
	s.Search.Status = s.Status
	s.Search.LowerBound = s.LowerBound
	s.Search.Gap = s.Gap()
	s.Search.ValidateMS = ms(j.validating)
	s.Search.TotalMS = ms(time.Since(j.start))
	if j.opts.Realizer == nil {
		return s, nil
	}
	// A deadline that ended the search must not also lose its plan.
	if ctx.Err() != nil || expired(ctx) {
		ctx = context.WithoutCancel(ctx)
	}
	if err := j.opts.Realizer.Realize(ctx, j.memo, s); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRealizerRejected, err)
	}
	return s, nil
}

func ms(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
