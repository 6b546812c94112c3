// Package search finds the cheapest plan of a memo and proves it.
//
// The staged search keeps a list of independent parts, each with a plan and a
// bound. A part is bounded by a Lagrangian relaxation, whose prices also guide
// a heuristic and rule out every edge that is too dear to be in a better plan.
// What is left falls apart into smaller parts, and so on; a part that shrinks no
// further is solved as a MILP. docs/search.md has the reasons and the figures.
package search

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/greedy"
	"github.com/coplan/coplan/internal/judge"
	"github.com/coplan/coplan/internal/relax"
	"github.com/coplan/coplan/lp"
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
)

// InfeasibleError lists queries that have no legal plan together.
type InfeasibleError struct{ Queries []int32 }

func (e *InfeasibleError) Error() string { return "no legal plan exists" }

// Options steer a search. All but Progress must be set.
type Options struct {
	Method  Method
	Solver  lp.Solver
	Gap     float64
	Threads int
	// Require is a candidate that the plan must run, or -1.
	Require int32
	Logger  *slog.Logger
	// Progress gets a function that builds the plan, or nil while there is none.
	Progress func(cost, bound float64, plan func() *dag.Graph)
}

// Outcome is how a search ended.
type Outcome struct {
	// Plan is unlinked, and nil if none was found.
	Plan *dag.Graph
	// Cost is the plan's, as the search saw it.
	Cost, Bound float64
	// Solo is the cost of the cheapest plan found for each query by itself.
	Solo   map[int32]float64
	Pruned []contexts.Pruned
	Stats
}

// Stats sum up the work done.
type Stats struct {
	Solves, Variables, Rows int
	Build, Solve            time.Duration
}

// part is an independent set of queries, with the best plan and bound so far.
type part struct {
	space *contexts.Space
	best  *greedy.Plan
	// bound holds for every plan in space.
	bound float64
	stage stage
	// allowance is the gap, as a cost, at which the part is good enough.
	allowance float64

	// What one stage leaves to the next: the first plan's planner; what the
	// relaxation says of space; space less what that rules out; and the width of
	// the last neighbourhood.
	planner *greedy.Planner
	views   []relax.View
	cut     *contexts.Space
	width   int
	// branched is set once the relaxation has been branched on.
	branched bool
}

func (p *part) cost() float64 {
	if p.best == nil {
		return math.Inf(1)
	}
	return p.best.Cost
}

func (p *part) gap() float64 { return max(0, p.cost()-p.bound) }

type search struct {
	Options
	judge *judge.Judge
	// solitary is the judge of a query by itself.
	solitary func() *judge.Judge

	// mu guards what follows, and the plan and bound of every part.
	mu    sync.Mutex
	parts []*part
	out   Outcome
	heard time.Time
}

// Run searches until the gap is closed or ctx ends, which is no error.
func Run(ctx context.Context, j *judge.Judge, queries []int32, opts Options) (*Outcome, error) {
	s := &search{Options: opts, judge: j, out: Outcome{Cost: math.Inf(1), Solo: map[int32]float64{}}}
	s.solitary = sync.OnceValue(func() *judge.Judge { return solitary(*j) })
	if err := s.run(ctx, queries); err != nil && !errors.Is(err, ctx.Err()) {
		return nil, err
	}
	if s.parts != nil {
		s.report(true)
		if plans := s.plans(); plans != nil {
			s.out.Plan = join(j, plans)
		}
	}
	return &s.out, nil
}

func (s *search) run(ctx context.Context, queries []int32) error {
	if s.Method == Exhaustive {
		return s.exhaust(ctx, queries)
	}
	start := time.Now()
	space, err := buildSpace(ctx, s.judge, queries, s.Options)
	if err != nil {
		return err
	}
	s.out.Pruned = space.Pruned()
	s.spent(&s.out.Build, start)
	s.Logger.Debug("contexts", "queries", len(queries), "edges", space.Size(), "pruned", len(s.out.Pruned), "took", time.Since(start))
	if s.Method == Staged {
		return s.staged(ctx, space)
	}
	return s.baseline(ctx, space)
}

// buildSpace returns an InfeasibleError for a query that is left with no plan.
func buildSpace(ctx context.Context, j *judge.Judge, queries []int32, opts Options) (*contexts.Space, error) {
	space, err := contexts.Build(ctx, j, contexts.Options{Queries: queries, Plain: opts.Method == Plain, Require: opts.Require, Threads: opts.Threads})
	if unserved := (*contexts.UnservedError)(nil); errors.As(err, &unserved) {
		return nil, &InfeasibleError{[]int32{unserved.Query}}
	}
	return space, err
}

func (s *search) spent(on *time.Duration, since time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*on += time.Since(since)
}

// offer records a plan and a bound for a part, where they are better.
func (s *search) offer(p *part, plan *greedy.Plan, bound float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := p.best == nil && plan != nil
	if plan.Better(p.best) {
		p.best = plan
	}
	p.bound = max(p.bound, bound)
	s.report(first && s.plans() != nil)
}

// reportEvery keeps the sum over thousands of parts from being taken each time one moves.
const reportEvery = 20 * time.Millisecond

// report brings the outcome's cost and bound up to date, and passes them on.
func (s *search) report(now bool) {
	if !now && time.Since(s.heard) < reportEvery {
		return
	}
	s.heard = time.Now()
	cost, bound := s.totals()
	bound = min(cost, max(bound, s.out.Bound))
	better := cost < s.out.Cost*(1-1e-12) || bound > s.out.Bound
	cost = min(cost, s.out.Cost)
	if s.out.Cost, s.out.Bound = cost, min(cost, bound); !better || s.Progress == nil {
		return
	}
	var build func() *dag.Graph
	if plans := s.plans(); plans != nil {
		build = func() *dag.Graph { return join(s.judge, plans) }
	}
	s.Progress(cost, s.out.Bound, build)
}

func (s *search) totals() (cost, bound float64) {
	for _, p := range s.parts {
		cost, bound = cost+p.cost(), bound+min(p.bound, p.cost())
	}
	return cost, bound
}

// plans returns the best plan of every part, or nil if one has none.
func (s *search) plans() []*greedy.Plan {
	for i := len(s.parts) - 1; i >= 0; i-- { // the last are planned last
		if s.parts[i].best == nil {
			return nil
		}
	}
	plans := make([]*greedy.Plan, len(s.parts))
	for i, p := range s.parts {
		plans[i] = p.best
	}
	return plans
}
