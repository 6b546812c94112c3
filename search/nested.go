package search

import (
	"context"
	"errors"
	"math"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search/internal/extract"
)

// Where shareable results nest, each query's graph copies all that lies below each of them, and
// the space can be thousands of times the size of the memo. Such a search starts by annealing the
// memo itself. If that is deep, a joint space comes next. The full one comes last, if at all.

// searchJointly does nothing unless the space would be huge, or slow to build. It reports whether the search is over.
func (s *search) searchJointly(ctx context.Context, queries []int32) (over bool, err error) {
	ix := s.checker.Index
	if !s.isPortfolio() || len(s.Settled) > 0 || largestGraph(ix)*len(queries) < hugeSpace {
		return false, nil
	}
	huge := max(hugeQuery, hugeSpace/len(queries))
	next, err := contexts.Foresee(ctx, s.checker, queries, huge)
	slow := next.Median*len(queries) > max(slowSpace, slowSpacePerCandidate*len(ix.Candidates))
	if err != nil || next.Mean <= huge && !slow {
		return false, Infeasible(err)
	}
	graph, err := extract.NewMemo(ctx, s.checker, queries)
	if graph == nil || err != nil {
		return false, err
	}
	s.consider(graph.Trees(ctx))
	if s.Start != nil {
		start, _ := s.checker.Plan(queries, s.Start) // nil if it no longer fits
		s.consider(start)
	}
	if over = s.AnyPlan && s.plans != nil; over || next.Mean <= huge {
		return over, nil
	}
	return s.annealFirst(ctx, graph, queries, next)
}

// annealFirst anneals the memo on two threads, and then chooses the space to go on in.
func (s *search) annealFirst(ctx context.Context, graph *extract.Memo, queries []int32, next contexts.Forecast) (over bool, err error) {
	edges, none := next.Mean*len(queries), &contexts.Space{Checker: s.checker, Index: s.checker.Index}
	ticks := min(annealPerEdge*edges, longestFirstCycle)
	brief := memoAnnealer{graph, ticks / cycleGrowth / cycleGrowth, 3}.entry()
	endless := memoAnnealer{graph, ticks, math.MaxInt}.entry()
	if err := s.workOn(ctx, none, brief, brief); err != nil || s.plans == nil || s.AnyPlan {
		return s.plans != nil, err
	}
	// One large query in the sample must not keep many small ones from their space, unless it is deep.
	if !next.Deep {
		edges = min(edges, next.Median*len(queries))
	}
	// Flows bound a shallow space far better than landmarks do.
	switch fits := edges <= min(s.memory.edges(bytesPerEdge), contexts.MaxEdges); {
	case !fits || next.Deep && len(queries) > 1:
		return s.improveJointly(ctx, queries, endless, fits)
	case int64(edges)*ticksToExpand > work.Left(ctx):
		return true, s.workOn(ctx, none, endless, endless)
	}
	return false, nil
}

// consider takes a plan from the memo, if it is legal and better. It may be nil.
func (s *search) consider(p *check.Plan) {
	if p.Better(nil) && p.Objective < s.cost {
		s.record([]*check.Plan{p}, p.Objective, 0)
		s.stats.PlanBy = "memo"
	}
}

// workOn gives some workers a space as one part, with the best plan so far. Their best is the start of what follows.
func (s *search) workOn(ctx context.Context, space *contexts.Space, workers ...entry) error {
	s.workers, s.parts = workers, []*part{{space: space, edges: space.Size(), deepEdges: space.Size()}}
	if s.plans != nil {
		s.parts[0].best = s.plans[0]
	}
	err := s.schedule(ctx)
	if s.workers, s.parts = portfolio, nil; s.plans != nil {
		s.Start = s.plans[0].Choice
	}
	return err
}

// improveJointly works on a plan in the joint space: to the end, unless the full space fits.
func (s *search) improveJointly(ctx context.Context, queries []int32, annealer entry, fits bool) (over bool, err error) {
	space, err := contexts.BuildJoint(ctx, s.checker, queries, s.memory.edges(bytesPerJointEdge))
	if err != nil {
		return true, s.withinLimits(err)
	}
	enough, moveOn := s.Enough, false
	s.Enough = func(cost, bound float64) bool {
		moveOn = fits && s.parts[0].exhausted
		return moveOn || enough != nil && enough(cost, bound)
	}
	if err = s.spend(ctx, int64(ticksToExpand*space.Size())); err == nil {
		err = s.workOn(ctx, space, append(workersNamed("set-greedy", "landmarks", "anneal-graph"), annealer)...)
	}
	s.Enough = enough
	if over = err != nil || s.isClosed() || !moveOn; !over {
		s.stats.forgetBounds()
	}
	return over, err
}

// withinLimits lets a search that has a plan end with that, if a space is too large.
func (s *search) withinLimits(err error) error {
	if s.plans != nil && errors.Is(err, contexts.ErrTooLarge) {
		s.stats.warn("the search stopped early, as " + err.Error())
		return nil
	}
	return err
}

// largestGraph bounds the size of one query's graph: the memo's, for each context.
func largestGraph(ix *memo.Index) int {
	edges, contexts := 0, 1
	for _, in := range ix.Inputs {
		edges += len(in.From)
	}
	for _, c := range ix.Candidates {
		if edges += len(c.In); c.Shareable() && len(c.In) > 0 {
			contexts++
		}
	}
	return edges * contexts
}

// memoAnnealer anneals a memo's own graph, in cycles that each start afresh. Each lasts cycleGrowth times as long as the last.
type memoAnnealer struct {
	graph *extract.Memo
	// first is the ticks of the first cycle, and cycles their number.
	first, cycles int
}

func (memoAnnealer) share(*part) float64 { return 4 }

func (a memoAnnealer) run(ctx context.Context, j *job) error {
	random := j.newRandom()
	for ticks, cycle := a.first, 0; cycle < a.cycles && ctx.Err() == nil; ticks, cycle = min(cycleGrowth*ticks, longestCycle), cycle+1 {
		j.offer(a.graph.Anneal(ctx, ticks, random))
	}
	return ctx.Err()
}

func (a memoAnnealer) entry() entry {
	return entry{name: "anneal-memo", worker: a, priority: improving}
}
