package coplan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"time"

	"github.com/coplan/coplan/internal/backends"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/judge"
	"github.com/coplan/coplan/internal/search"
	"github.com/coplan/coplan/lp"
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
	j, err := newJob(m, opts)
	if err != nil {
		return nil, err
	}
	how := j.searchOptions()
	out, err := search.Run(ctx, j.Judge, j.queries(), how)
	var infeasible *search.InfeasibleError
	switch {
	case errors.As(err, &infeasible):
		return nil, j.explain(ctx, infeasible.Queries, how)
	case err != nil:
		return nil, err
	case out.Plan == nil && ctx.Err() != nil:
		return nil, fmt.Errorf("%w in time: %w", ErrNoPlan, ctx.Err())
	case out.Plan == nil && expired(ctx):
		return nil, fmt.Errorf("%w in time: %w", ErrNoPlan, context.DeadlineExceeded)
	case out.Plan == nil:
		return nil, fmt.Errorf("%w: %s gave up", ErrNoPlan, how.Solver.Name())
	}

	s, err := j.describe(out.Plan, out.Solo)
	if err != nil {
		return nil, fmt.Errorf("the search returned an illegal plan: %w", err)
	}
	if math.Abs(s.Cost-out.Cost) > 1e-9*s.Cost {
		return nil, fmt.Errorf("the search took its plan to cost %g, but it costs %g", out.Cost, s.Cost)
	}
	s.LowerBound = min(out.Bound, s.Cost)
	s.Status = j.status(ctx, s.Gap())
	s.Pruned = j.pruned(out.Pruned)
	s.Search = Report{
		Solver: how.Solver.Name(), Formulation: j.Formulation, Strategy: j.Strategy,
		Solves: out.Solves, Variables: out.Variables, Rows: out.Rows, BuildMS: ms(out.Build), SolveMS: ms(out.Solve),
	}
	return j.finish(ctx, s)
}

// Check validates and costs a plan from any source, such as a plan file. The
// result is Feasible, with no bound; an illegal plan gives [ErrIllegalPlan]. Of
// the options, only Accuracy and Evidence matter.
func Check(m *memo.Memo, p *plan.Plan, opts Options) (*Selection, error) {
	j, err := newJob(m, Options{Accuracy: opts.Accuracy, Evidence: opts.Evidence})
	if err != nil {
		return nil, err
	}
	if p == nil {
		return nil, fmt.Errorf("%w: the plan is nil", ErrIllegalPlan)
	}
	g, err := dag.FromPlan(j.Memo, p)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIllegalPlan, err)
	}
	s, err := j.describe(g, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIllegalPlan, err)
	}
	return j.finish(context.Background(), s)
}

// job is one call: a valid memo, and options with their defaults filled in.
type job struct {
	*judge.Judge
	Options
	require    int32
	start      time.Time
	validating time.Duration
}

// leastGap is below what solvers' tolerances can prove.
const leastGap = 1e-9

var methods = map[Strategy]search.Method{
	Exact: search.Staged, Alone: search.Alone, Greedy: search.Greedy, Labelling: search.Labelling, Exhaustive: search.Exhaustive,
}

func newJob(m *memo.Memo, opts Options) (*job, error) {
	j := &job{Options: opts, require: -1, start: time.Now()}
	j.Formulation, j.Strategy = cmp.Or(j.Formulation, Flow), cmp.Or(j.Strategy, Exact)
	_, known := methods[j.Strategy]
	switch {
	case !(j.Gap >= 0 && j.Gap <= 1):
		return nil, fmt.Errorf("%w: the gap is %g, not a share between 0 and 1", ErrInvalidOptions, j.Gap)
	case j.Threads < 0:
		return nil, fmt.Errorf("%w: %d threads", ErrInvalidOptions, j.Threads)
	case j.Formulation != Flow && j.Formulation != Plain:
		return nil, fmt.Errorf("%w: the formulation is %q, not flow or plain", ErrInvalidOptions, j.Formulation)
	case !known:
		return nil, fmt.Errorf("%w: the strategy is %q, not exact, alone, greedy, labelling or exhaustive", ErrInvalidOptions, j.Strategy)
	}
	j.Gap, j.Threads = max(cmp.Or(j.Gap, lp.DefaultGap), leastGap), cmp.Or(j.Threads, runtime.GOMAXPROCS(0))
	var err error
	if j.Judge, err = judge.New(m, opts.Accuracy, opts.Evidence); err != nil {
		return nil, err
	}
	if j.Require != "" {
		if j.require, known = j.Memo.Find(j.Require); !known {
			return nil, fmt.Errorf("%w: there is no candidate %q to require", ErrInvalidOptions, j.Require)
		}
	}
	j.validating = time.Since(j.start)
	return j, nil
}

func (j *job) queries() []int32 {
	all := make([]int32, len(j.Memo.Queries))
	for q := range all {
		all[q] = int32(q)
	}
	return all
}

func (j *job) searchOptions() search.Options {
	how := search.Options{Method: methods[j.Strategy], Solver: j.Solver, Gap: j.Gap, Threads: j.Threads, Require: j.require, Logger: j.Logger}
	if j.Strategy == Exact && j.Formulation == Plain {
		how.Method = search.Plain
	}
	if how.Solver == nil {
		how.Solver = backends.Default()
	}
	if how.Logger == nil {
		how.Logger = slog.New(slog.DiscardHandler)
	}
	if j.Progress != nil {
		how.Progress = func(cost, bound float64, build func() *dag.Graph) {
			p := Progress{Elapsed: time.Since(j.start), Cost: cost, LowerBound: bound}
			if build != nil {
				p.plan = func() *plan.Plan { return build().Plan() }
			}
			j.Progress(p)
		}
	}
	return how
}

// expired is true a moment before ctx.Err is, which a solver's own clock can notice.
func expired(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && time.Until(deadline) < 50*time.Millisecond
}

func (j *job) status(ctx context.Context, gap float64) Status {
	heuristic := j.Strategy != Exact && j.Strategy != Exhaustive
	switch {
	case gap <= j.Gap && !heuristic:
		return Optimal
	case errors.Is(ctx.Err(), context.Canceled):
		return Interrupted
	case ctx.Err() != nil || !heuristic && expired(ctx):
		return DeadlineReached
	}
	return Feasible
}

// finish completes the report and calls the realizer.
func (j *job) finish(ctx context.Context, s *Selection) (*Selection, error) {
	s.Search.Status, s.Search.LowerBound, s.Search.Gap = s.Status, s.LowerBound, s.Gap()
	s.Search.ValidateMS, s.Search.TotalMS = ms(j.validating), ms(time.Since(j.start))
	if j.Realizer == nil {
		return s, nil
	}
	// A deadline that ended the search must not also lose its plan.
	if ctx.Err() != nil || expired(ctx) {
		ctx = context.WithoutCancel(ctx)
	}
	if err := j.Realizer.Realize(ctx, j.Memo.Memo, s); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRealizerRejected, err)
	}
	return s, nil
}

func ms(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
