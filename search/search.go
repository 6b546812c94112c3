// Package search finds the best plan of a memo, and proves it.
//
// The queries are split into parts that share nothing. A board holds the best plan and
// bound of each part. Workers improve them, one step at a time: workers.go lists them all. One
// loop picks a batch of steps, runs them side by side, and merges their results in order.
// Steps are measured in counted work and never in time, so the same input gives the same
// answer on any machine. docs/search.md describes each method.
//
// "Cost" here is the checker's objective, whatever that measures. Most programs want
// coplan.Select, which also validates its options, reports the plan and explains failure.
package search

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"runtime"
	"sync"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/backends"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/plan"
)

// Formulation chooses the MILP. The zero value is Flow.
type Formulation string

// The formulations; see package coplan.
const (
	Flow  Formulation = "flow"
	Plain Formulation = "plain"
)

// Strategy chooses how plans are searched for. The zero value is Exact.
type Strategy string

// The strategies; see package coplan.
const (
	Exact      Strategy = "exact"
	MILP       Strategy = "milp"
	Alone      Strategy = "alone"
	Greedy     Strategy = "greedy"
	Labelling  Strategy = "labelling"
	Benefit    Strategy = "benefit"
	SetGreedy  Strategy = "set-greedy"
	Exhaustive Strategy = "exhaustive"
)

// Strategies lists them all.
func Strategies() []Strategy {
	return []Strategy{Exact, MILP, Alone, Greedy, Labelling, Benefit, SetGreedy, Exhaustive}
}

// Proves reports whether the strategy bounds the cost of every plan.
func (s Strategy) Proves() bool { return s == "" || s == Exact || s == MILP || s == Exhaustive }

// InfeasibleError lists queries that have no legal plan together.
type InfeasibleError struct{ Queries []int32 }

func (e *InfeasibleError) Error() string { return "no legal plan exists" }

// Options steer a search. Those that coplan.Options has too mean the same there.
type Options struct {
	Strategy    Strategy
	Formulation Formulation
	Solver      lp.Solver
	Gap         float64
	Threads     int
	Seed        uint64
	Logger      *slog.Logger

	// Start has the choices of an earlier plan, of which what still fits is the first.
	Start plan.Chooser
	// Settled are parts that the search takes as they are. Together they must be within the gap.
	Settled []Bounded
	// AnyPlan stops at the first legal plan.
	AnyPlan bool
	// Enough, if set, stops the search at a cost and a bound. The cost is +Inf while there is no plan.
	Enough func(cost, bound float64) bool
	// Progress gets a function that builds the plan, or nil while there is none.
	Progress func(cost, bound float64, build func() *plan.Graph)

	// second returns the back end that takes over if Solver fails, or nil.
	second func() lp.Solver
}

// WithDefaults fills in the options that are left at 0.
func (o Options) WithDefaults() Options {
	o.Strategy, o.Formulation = cmp.Or(o.Strategy, Exact), cmp.Or(o.Formulation, Flow)
	o.Gap = max(cmp.Or(o.Gap, lp.DefaultGap), agreement)
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.Solver == nil {
		o.Solver, o.second = builtin.New(), sync.OnceValue(installedSolver)
	}
	return o
}

// installedSolver is the best back end other than the built-in one, or nil. To look takes some ms.
func installedSolver() lp.Solver {
	if solver := backends.Default(); solver.Name() != builtin.New().Name() {
		return solver
	}
	return nil
}

// Exactly returns the options for an exact search of another problem, of which nobody hears.
func (o Options) Exactly() Options {
	o.Strategy, o.Formulation = Exact, Flow
	o.Start, o.Settled, o.Enough, o.Progress = nil, nil, nil, nil
	return o
}

// Bounded is a plan for some queries that are independent of the rest, and a bound on all such plans.
type Bounded struct {
	Plan  *check.Plan
	Bound float64
}

// Spare is how much more the plan could cost than it does, within its share of a search's relative gap.
func (b Bounded) Spare(gap float64) float64 {
	return gap*b.Plan.Objective*(1-gapMargin) - (b.Plan.Objective - b.Bound)
}

// Outcome is how a search ended.
type Outcome struct {
	// Plan is nil if none was found. Bound holds for the objective of every legal plan.
	Plan  *check.Plan
	Bound float64
	// Parts make up the plan and the bound. They are nil under cost model 3, or if a limit played a part.
	Parts []Bounded
	// TieGap is, under cost model 3, the relative gap in cost among the plans that are no worse in the objective.
	TieGap float64
	// Stopped is why the search was cut short, or nil: context.Canceled, context.DeadlineExceeded or [ErrWorkLimit].
	Stopped error
	// Idle names the limits that the search never had to heed.
	Idle []string
	// Solo is the cost of the cheapest plan found for each query by itself.
	Solo   map[int32]float64
	Pruned []contexts.Pruned
	*Stats
}

// Run searches until the gap is closed or ctx ends, which is no error.
func Run(ctx context.Context, checker *check.Checker, queries []int32, opts Options) (*Outcome, error) {
	s := newSearch(checker, opts.WithDefaults(), new(Stats))
	ctx, s.solo = par.WithThreads(ctx, s.Threads), map[int32]float64{}
	if checker.BreaksTies {
		return s.inTwoSteps(ctx, queries)
	}
	return s.minimize(ctx, queries)
}

// search is one minimization. Several may serve one call of Run.
type search struct {
	Options
	checker *check.Checker
	stats   *Stats
	workers []entry
	memory  memory
	board
	// spent is the work of all steps.
	spent int64
	// leastDivided is the size above which a part is divided.
	leastDivided int
	// keepTies keeps in the parts' spaces every plan that is within the gap of the best.
	keepTies bool
	// outer is the search in whose step this one runs, or nil. left is the work that both still allow.
	outer *search
	left  int64
	// outOfTime is set if a solver's own clock has reached the deadline.
	outOfTime bool
	// solo is nil in a search that serves another.
	solo   map[int32]float64
	pruned []contexts.Pruned
}

func newSearch(checker *check.Checker, opts Options, stats *Stats) *search {
	s := &search{Options: opts, checker: checker, stats: stats, memory: memoryLimit(), leastDivided: leastDivided}
	s.workers, s.cost = workersOf(opts), math.Inf(1)
	return s
}

// inner returns a search for one of this one's workers to run.
func (s *search) inner(checker *check.Checker, opts Options) *search {
	inner := newSearch(checker, opts, new(Stats))
	inner.outer, inner.leastDivided = s, math.MaxInt
	return inner
}

// limited reports whether the work is.
func (s *search) limited() bool { return s.left < work.Endless }

func (s *search) minimize(ctx context.Context, queries []int32) (*Outcome, error) {
	if s.Strategy == Exhaustive {
		return s.outcome(ctx, s.exhaust(ctx, queries))
	}
	if over, err := s.searchJointly(ctx, queries); over || err != nil {
		return s.outcome(ctx, err)
	}
	space, err := s.buildSpace(ctx, s.checker, s.unsettled(queries))
	if err != nil {
		return s.outcome(ctx, s.withinLimits(err))
	}
	if s.isPortfolio() && len(s.checker.Limits) > 0 && !s.AnyPlan {
		return s.outcome(ctx, s.addLimitsLazily(ctx, space))
	}
	return s.minimizeIn(ctx, space)
}

func (s *search) unsettled(queries []int32) (rest []int32) {
	settled := map[int32]bool{}
	for _, b := range s.Settled {
		for _, root := range b.Plan.Roots {
			settled[root.Query] = true
		}
	}
	for _, q := range queries {
		if !settled[q] {
			rest = append(rest, q)
		}
	}
	return rest
}

func (s *search) minimizeIn(ctx context.Context, space *contexts.Space) (*Outcome, error) {
	s.setUp(space.With(s.checker, space.Queries))
	return s.outcome(ctx, s.schedule(ctx))
}

// isPortfolio is false for the baselines, which take the whole space as one part, with one method.
func (o *Options) isPortfolio() bool { return o.Strategy == Exact && o.Formulation == Flow }

// outcome sums up a search that ended with an error, which may be ctx's or nil.
func (s *search) outcome(ctx context.Context, err error) (*Outcome, error) {
	if err != nil && !errors.Is(err, ctx.Err()) {
		return nil, err
	}
	out := &Outcome{Bound: s.bound, Stopped: stopCause(ctx), Solo: s.solo, Pruned: s.pruned, Stats: s.stats}
	if s.outOfTime {
		out.Stopped = cmp.Or(out.Stopped, context.DeadlineExceeded)
	}
	for _, limit := range s.dormant {
		out.Idle = append(out.Idle, limit.Formula.Name())
	}
	if s.plans == nil {
		return out, nil
	}
	out.Parts = s.bounded()
	out.Plan, err = s.checked()
	return out, err
}

// buildSpace returns an InfeasibleError for a query that is left with no plan.
func (s *search) buildSpace(ctx context.Context, checker *check.Checker, queries []int32) (*contexts.Space, error) {
	defer s.stats.building()()
	space, err := contexts.BuildFor(ctx, checker, queries, contexts.Options{DropDominated: true, MostEdges: s.memory.edges(bytesPerEdge)})
	if err != nil {
		return nil, Infeasible(err)
	}
	s.pruned = space.Pruned()
	s.Logger.Debug("contexts", "queries", len(queries), "edges", space.Size(), "pruned", len(s.pruned))
	return space, s.spend(ctx, int64(ticksToExpand*space.Size()))
}

// Infeasible turns the error of a query with no plan into an InfeasibleError, and leaves others.
func Infeasible(err error) error {
	var unserved *contexts.UnservedError
	if errors.As(err, &unserved) {
		return &InfeasibleError{[]int32{unserved.Query}}
	}
	return err
}
