package search

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
)

const (
	// A descent lasts descentTime, and a support's MILP has as long.
	descentTime = 250 * time.Millisecond
	// A neighbourhood's MILP has leastNearTime, and nearTimePerRun more for each run of the plan.
	leastNearTime, nearTimePerRun = 40 * time.Millisecond, 100 * time.Microsecond
	// The first frees firstFreed queries. That grows by growth if a third of the time was enough,
	// and shrinks by it if all was not.
	firstFreed, growth = 30, 1.2
	// nearGap is the relative gap to which these MILPs are solved.
	nearGap = 1e-4
	// A part of under leastQueries has no neighbourhood much easier than itself.
	leastQueries = 20
)

// lns is large neighbourhood search: it frees some queries that compete for the same runs, keeps
// the rest of a plan, and solves the MILP. That trades seats and limits among many queries at once.
type lns struct {
	*search
	space  *contexts.Space
	random *rand.Rand
	// shareable has each query's shareable candidates, and users each candidate's queries.
	shareable [][]int32
	users     map[int32][]int
	// freed is how many queries the next neighbourhood frees.
	freed float64
}

// newLNS is nil for a space that it does not suit.
func newLNS(s *search, space *contexts.Space, seed uint64) *lns {
	queries := len(space.Queries)
	if queries < leastQueries || space.Size() > largestMILP {
		return nil
	}
	l := &lns{search: s, space: space, random: rand.New(rand.NewPCG(seed, 1)), freed: firstFreed}
	l.shareable = make([][]int32, queries)
	l.users = map[int32][]int{}
	for i, q := range space.Queries {
		for _, v := range q.Vertices {
			if v.Shareable() {
				l.shareable[i] = append(l.shareable[i], v.ID)
				l.users[v.ID] = append(l.users[v.ID], i)
			}
		}
	}
	return l
}

// freeQueries descends from the best plan.
func freeQueries(_ context.Context, s *search, p *part) (improver, error) {
	l := newLNS(s, p.space, 1)
	if l == nil {
		return nil, nil
	}
	return l.descend, nil
}

// followSupports descends from elsewhere: from a plan that runs what a node of the branching does.
func followSupports(_ context.Context, s *search, p *part) (improver, error) {
	supports := p.supports
	if supports == nil {
		return nil, nil
	}
	l := newLNS(s, p.space, 2)
	if l == nil {
		return nil, nil
	}
	return func(ctx context.Context, best *check.Plan) *check.Plan {
		idle := supports.Take()
		if idle == nil {
			return l.descend(ctx, best)
		}
		drop := func(_ int, to contexts.Vertex) bool { return slices.Contains(idle, to) }
		return l.descend(ctx, l.solveWithout(ctx, drop, nil, descentTime))
	}, nil
}

// descend improves a plan, if there is one, by one neighbourhood after another.
func (l *lns) descend(ctx context.Context, best *check.Plan) *check.Plan {
	for begun := time.Now(); best != nil && time.Since(begun) < descentTime && ctx.Err() == nil; {
		free, start := l.draw(best), time.Now()
		limit := leastNearTime + time.Duration(len(best.Runs))*nearTimePerRun
		best = l.solveWithout(ctx, func(i int, _ contexts.Vertex) bool { return !free[i] }, best, limit)
		if took := time.Since(start); took < limit/3 {
			l.freed = min(l.freed*growth, float64(len(free)))
		} else if took >= limit {
			l.freed = max(l.freed/growth, 1)
		}
	}
	return best
}

// draw frees queries, from a random one outwards: those that read a run that a freed one could
// use, and one that could.
func (l *lns) draw(best *check.Plan) (free []bool) {
	readers := map[int32][]int32{}
	for _, run := range best.Runs {
		readers[run.Candidate] = run.Queries
	}
	free = make([]bool, len(l.space.Queries))
	var freed []int
	add := func(i int) {
		if !free[i] {
			free[i] = true
			freed = append(freed, i)
		}
	}
	add(l.random.IntN(len(free)))
	for tries := 4 * len(free); tries > 0 && len(freed) < int(l.freed); tries-- {
		candidates := l.shareable[freed[l.random.IntN(len(freed))]]
		if len(candidates) == 0 {
			add(l.random.IntN(len(free)))
			continue
		}
		candidate := candidates[l.random.IntN(len(candidates))]
		users := l.users[candidate]
		add(users[l.random.IntN(len(users))])
		for _, i := range users {
			if slices.Contains(readers[candidate], l.space.Queries[i].ID) {
				add(i)
			}
		}
	}
	return free
}

// solveWithout solves the MILP of the space less each query's edges to some vertices, for a
// limited time. A plan to start from, if there is one, stays in.
func (l *lns) solveWithout(ctx context.Context, drop func(i int, to contexts.Vertex) bool, from *check.Plan, limit time.Duration) *check.Plan {
	cut := contexts.Cut{Drop: func(i int) []bool {
		q := l.space.Queries[i]
		dropped := make([]bool, len(q.To))
		for e, to := range q.To {
			dropped[e] = drop(i, q.Vertices[to])
		}
		return dropped
	}}
	if from != nil {
		cut.Keep = from.Graph
	}
	near, err := l.space.Restrict(ctx, cut)
	if err != nil {
		return from // ctx has ended, or a query has no plan left
	}
	brief, stop := context.WithTimeout(ctx, limit)
	defer stop()
	return l.solveForPlan(brief, near, from, nearGap)
}
