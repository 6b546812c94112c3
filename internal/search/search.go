// Package search finds the best plan of a memo and proves it.
//
// The staged search keeps a list of independent parts, each with a plan and a
// bound. A part is bounded by a Lagrangian relaxation, whose multipliers also guide
// a heuristic and rule out every edge that is too dear to be in a better plan.
// What is left falls apart into smaller parts, and so on; a part that shrinks no
// further is solved as a MILP. docs/search.md has the reasons.
//
// "Cost" here is the checker's objective, whatever that measures.
package search

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/plan"
)

// Method is a way to search.
type Method int

// The methods. Staged and Plain are exact; so is Exhaustive, on small memos.
const (
	Staged Method = iota
	Plain
	Alone
	Greedy
	Labelling
	Exhaustive
	Benefit
	Extraction
)

// InfeasibleError lists queries that have no legal plan together.
type InfeasibleError struct{ Queries []int32 }

func (e *InfeasibleError) Error() string { return "no legal plan exists" }

// Options steer a search. Solver, Gap, Threads and Logger must be set.
type Options struct {
	Method Method
	// Solver gets each model first. Fallback, if set, returns another back end or nil; that
	// one takes over a model on which Solver fails or is slow.
	Solver   lp.Solver
	Fallback func() lp.Solver
	Gap      float64
	Threads  int
	Logger   *slog.Logger
	// Start has the choices of an earlier plan, of which what still fits is the first.
	Start plan.Chooser
	// Settled are parts that the staged search takes as they are. Together they must be within the gap.
	Settled []Bounded
	// AnyPlan stops at the first legal plan.
	AnyPlan bool
	// Progress gets a function that builds the plan, or nil while there is none.
	Progress func(cost, bound float64, build func() *plan.Graph)
}

// Outcome is how a search ended.
type Outcome struct {
	// Plan is nil if none was found. Bound holds for the objective of every legal plan.
	Plan  *check.Plan
	Bound float64
	// Parts make up the plan and the bound, except under cost model 3.
	Parts []Bounded
	// TieGap is, under cost model 3, the relative gap in cost among the plans that are no worse in the objective.
	TieGap float64
	// OutOfTime is set if the objective's search gave way to the cost's.
	OutOfTime bool
	// Solo is the cost of the cheapest plan found for each query by itself.
	Solo   map[int32]float64
	Pruned []contexts.Pruned
	*Stats
}

// Stats sum up the work done.
type Stats struct {
	Solves, Variables, Rows int
	// Solver is the back end that solved the largest model, or "".
	Solver       string
	Build, Solve time.Duration
	// Warnings say what went wrong, and why the search stopped short.
	Warnings []string
	// Failure is the first error of a back end.
	Failure error

	mu sync.Mutex
}

// search is one minimization. Several may serve one call of Run.
type search struct {
	Options
	checker *check.Checker
	stats   *Stats
	// threads lets work that is not a part's next stage use only those that are spare.
	threads *semaphore.Weighted
	// decisive, unless NaN, stops the search at a plan of no more than that, or a bound above it.
	decisive float64
	// keepTies keeps in the parts' spaces every plan that is within the gap of the best.
	// tieRoom is that gap, as a cost.
	keepTies bool
	tieRoom  float64

	// mu guards what follows, and the plan and bound of every part.
	mu    sync.Mutex
	parts []*part
	// unplanned counts the parts with no plan.
	unplanned   int
	cost, bound float64
	reported    time.Time
	solo        map[int32]float64
	pruned      []contexts.Pruned
}

func newSearch(checker *check.Checker, opts Options, stats *Stats) *search {
	return &search{
		Options:  opts,
		checker:  checker,
		stats:    stats,
		threads:  semaphore.NewWeighted(int64(opts.Threads)),
		decisive: math.NaN(),
		cost:     math.Inf(1),
		solo:     map[int32]float64{},
	}
}

// Run searches until the gap is closed or ctx ends, which is no error.
func Run(ctx context.Context, checker *check.Checker, queries []int32, opts Options) (*Outcome, error) {
	s := newSearch(checker, opts, new(Stats))
	if checker.Objective != checker.Cost {
		return s.inTwoSteps(ctx, queries)
	}
	return s.minimize(ctx, queries)
}

func (s *search) minimize(ctx context.Context, queries []int32) (*Outcome, error) {
	if s.Method == Exhaustive {
		return s.outcome(ctx, s.exhaust(ctx, queries))
	}
	if len(s.Settled) > 0 {
		return s.outcome(ctx, s.minimizeRest(ctx, queries))
	}
	space, err := s.buildSpace(ctx, s.checker, queries)
	if err != nil {
		return s.outcome(ctx, err)
	}
	return s.minimizeIn(ctx, space)
}

func (s *search) minimizeIn(ctx context.Context, space *contexts.Space) (*Outcome, error) {
	space = space.With(s.checker, space.Queries)
	if s.Method == Staged {
		return s.outcome(ctx, s.staged(ctx, space))
	}
	return s.outcome(ctx, s.baseline(ctx, space))
}

// outcome sums up a search that ended with an error, which may be ctx's or nil.
func (s *search) outcome(ctx context.Context, err error) (*Outcome, error) {
	if err != nil && !errors.Is(err, ctx.Err()) {
		return nil, err
	}
	out := &Outcome{Solo: s.solo, Pruned: s.pruned, Stats: s.stats}
	if s.parts == nil {
		return out, nil
	}
	s.report(true)
	out.Bound = s.bound
	if s.unplanned == 0 {
		out.Parts = s.bounded()
		out.Plan, err = s.checked(join(s.checker.Index, s.plans()))
		return out, err
	}
	return out, nil
}

// buildSpace returns an InfeasibleError for a query that is left with no plan.
func (s *search) buildSpace(ctx context.Context, checker *check.Checker, queries []int32) (*contexts.Space, error) {
	start := time.Now()
	defer s.stats.spent(&s.stats.Build, start)
	space, err := contexts.BuildFor(ctx, checker, queries, contexts.Options{DropDominated: true, Threads: s.Threads})
	if err != nil {
		return nil, Infeasible(err)
	}
	s.pruned = space.Pruned()
	s.Logger.Debug("contexts", "queries", len(queries), "edges", space.Size(), "pruned", len(s.pruned), "took", time.Since(start))
	return space, nil
}

// Infeasible turns the error of a query with no plan into an InfeasibleError, and leaves others.
func Infeasible(err error) error {
	var unserved *contexts.UnservedError
	if errors.As(err, &unserved) {
		return &InfeasibleError{[]int32{unserved.Query}}
	}
	return err
}

func (st *Stats) spent(on *time.Duration, since time.Time) {
	st.mu.Lock()
	defer st.mu.Unlock()
	*on += time.Since(since)
}

// warn notes something once.
func (st *Stats) warn(text string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if !slices.Contains(st.Warnings, text) {
		st.Warnings = append(st.Warnings, text)
	}
}
