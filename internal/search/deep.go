package search

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/search/andor"
	"github.com/coplan/coplan/internal/search/edgecost"
	"github.com/coplan/coplan/internal/search/extract"
	"github.com/coplan/coplan/internal/search/landmark"
	"github.com/coplan/coplan/internal/search/route"
)

const (
	// A query is deep if its flow has more than shallowBranches, or had to leave some out.
	shallowBranches = 8
	// The first turn of an extraction looks at each edge firstPasses times. Each
	// turn is twice as long as the last, up to longestTurn edges.
	firstPasses, longestTurn = 50, 30_000_000
	// The annealer takes about annealerPace times as long over an edge as the tree does.
	annealerPace = 3
	// A gap of under worthExtracting of a part's cost is left to the other stages.
	worthExtracting = 0.005
)

// extraction is the search of a deep part: one whose sub-plans overlap so much that
// routes, which are trees, and flows, which follow one input, see little of its cost.
type extraction struct {
	tree     *landmark.Tree
	greedy   *extract.Greedy
	annealer *extract.Annealer
	// effort is the length of the next turn.
	effort int
	// from is the stage that the part was at, to which it returns once the extraction has ended.
	from  stage
	ended bool
}

type extractions map[*part]*extraction

// admit adds the parts of a round that are deep. One that is mostly shallow has its
// other stages first, as they may split it.
func (e extractions) admit(round []*part) {
	for _, p := range round {
		mostly := p.stage == bounding && 2*deepEdges(p.space) > p.space.Size()
		partly := p.stage == proving && p.gap() > worthExtracting*p.cost() && deepEdges(p.space) > 0
		if e[p] == nil && (mostly || partly) {
			e[p] = &extraction{from: p.stage}
		}
	}
}

func deepEdges(space *contexts.Space) (edges int) {
	for _, q := range space.Queries {
		if !q.Flow.Complete || q.Flow.Branches > shallowBranches {
			edges += len(q.To)
		}
	}
	return edges
}

// extract gives a deep part one turn of annealing, and one of branch and cut. Turns are
// measured in edges and share their plans only at the end, so threads do not change the result.
func (s *search) extract(ctx context.Context, p *part, x *extraction) error {
	defer s.stats.spent(&s.stats.Solve, time.Now())
	if x.tree == nil {
		return s.beginExtraction(ctx, p, x)
	}
	var annealed, rounded *check.Plan
	var spent int
	near := x.tree.Near(p.best)
	s.sideBySide(
		func() { annealed = x.improve(ctx, near, p.best) },
		func() { rounded, spent = x.tree.Run(ctx, x.effort, p.best, p.allowance()/2) },
	)
	x.effort = max(spent, min(2*x.effort, longestTurn))
	s.offer(p, annealed, 0)
	s.offer(p, rounded, x.tree.Bound())
	s.Logger.Debug("extract", "queries", len(p.space.Queries), "nodes", x.tree.Nodes, "cost", p.cost(), "gap", p.gap()/p.cost())

	if x.exhausted(p) {
		p.stage = x.from
		*x = extraction{ended: true}
	} else if x.tree.Nodes > 0 {
		p.stage = proving // which lets the other parts catch up
	}
	return ctx.Err()
}

// improve shares a turn between the heuristics. Annealing gains most near the LP's point, where that is good.
func (x *extraction) improve(ctx context.Context, near *andor.Graph, best *check.Plan) *check.Plan {
	effort := x.effort / annealerPace
	if !x.greedy.Done() {
		if found := x.greedy.Run(ctx, effort); found.Better(best) {
			best = found
		}
	}
	best = extract.NewAnnealer(near).Run(ctx, effort/2, best)
	return x.annealer.Run(ctx, effort/2, best)
}

// exhausted reports whether the other stages would do better: they had a higher bound
// than the root's, or most of the gap is due to what the graph leaves out.
func (x *extraction) exhausted(p *part) bool {
	unseen := p.cost() - x.tree.Cheapest
	outdone := p.bound > x.tree.Bound()+worthExtracting*p.cost()
	return x.tree.Done() || x.tree.Nodes > 0 && (outdone || unseen > max(worthExtracting*p.cost(), p.gap()/2))
}

func (s *search) beginExtraction(ctx context.Context, p *part, x *extraction) error {
	g, err := newGraph(ctx, p.space)
	if err != nil {
		return err
	}
	x.greedy = extract.NewGreedy(g)
	x.annealer = extract.NewAnnealer(g)
	x.tree = landmark.New(ctx, g, p.best)
	x.effort = min(firstPasses*len(g.To), longestTurn)
	s.offer(p, nil, x.tree.Bound())
	return ctx.Err()
}

// annealSets is the improver of a deep part that is left to a solver.
func annealSets(ctx context.Context, _ *search, p *part) (improver, error) {
	if deepEdges(p.space) == 0 {
		return nil, nil
	}
	g, err := newGraph(ctx, p.space)
	if err != nil {
		return nil, err
	}
	annealer := extract.NewAnnealer(g)
	return func(ctx context.Context, best *check.Plan) *check.Plan {
		return annealer.Run(ctx, longestTurn/annealerPace, best)
	}, nil
}

func newGraph(ctx context.Context, space *contexts.Space) (*andor.Graph, error) {
	table, err := edgecost.New(ctx, space)
	if err != nil {
		return nil, err
	}
	return andor.New(ctx, table)
}

// sideBySide does two things, at once if a thread is spare.
func (s *search) sideBySide(first, second func()) {
	var group sync.WaitGroup
	if s.threads.TryAcquire(1) {
		defer s.threads.Release(1)
		group.Add(1)
		go func() {
			defer group.Done()
			first()
		}()
	} else {
		first()
	}
	second()
	group.Wait()
}

// SetGreedy returns the plan of the set-based greedy of e-graph extractors. That knows
// no latency limit, accuracy or reader constraint, so the plan may be illegal, or nil.
func SetGreedy(ctx context.Context, planner *route.Planner) *check.Plan {
	g, err := andor.New(ctx, planner.Table)
	if err != nil {
		return nil // ctx has ended
	}
	return extract.NewGreedy(g).Run(ctx, math.MaxInt)
}
