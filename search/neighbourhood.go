package search

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/search/internal/lagrange"
)

// polisher solves the MILP of the best plan and the edges of least reduced cost. That falls into
// pieces even where the whole part does not. It takes more edges each time, until that is much of the part.
type polisher struct{}

func (polisher) share(p *part) float64 {
	if p.ranking == nil || p.edges <= smallMILP || p.edges <= modestMILP && !p.gapAbove(worthPolishing) {
		return 0
	}
	if p.relaxation != nil && p.gapAbove(narrowGap) || p.gapAbove(worthRefining) {
		return 1
	}
	return 32
}

func (polisher) run(ctx context.Context, j *job) error {
	p := j.part
	for width, solved := firstWidth, true; solved && p.hasRoomFor(3*width) && 2*width*len(p.best.Runs) <= largestMILP; width *= widening {
		best := j.best()
		near, err := p.ranking.near(ctx, best, width)
		if err != nil || widening*near.Size() > p.edges {
			return err
		}
		// A piece need not be solved more finely than the part's gap is worth.
		gap := max(j.allowance(), j.gap()/100) / j.cost()
		if best, solved, err = j.solvePieces(ctx, near, best, gap, polishTicks*int64(near.Size())); err != nil {
			return err
		}
		j.offer(best)
		if err := work.Pause(ctx, 0); err != nil {
			return err
		}
	}
	return nil
}

// solvePieces improves a plan by the MILP of each component of a space, each with a budget of work.
// solved says that the budget was enough for all.
func (j *job) solvePieces(ctx context.Context, space *contexts.Space, from *check.Plan, gap float64, budget int64) (best *check.Plan, solved bool, err error) {
	pieces, err := split(space, from)
	if err != nil {
		return nil, false, err
	}
	plans, better := make([]*check.Plan, len(pieces)), false
	solved = true
	for i, piece := range pieces {
		m := milp{job: j, space: piece.space, best: piece.best, gap: gap, budget: budget}
		if piece.gap() > 0 && ctx.Err() == nil {
			solved = m.solve(ctx, j.Solver) == nil && solved
		}
		plans[i], better = m.best, better || m.best != piece.best
	}
	work.Owe(ctx, 2*ticksToCheck*len(from.Runs))
	if g := join(space.Index, plans); better && g != nil {
		return space.Checker.Evaluate(g), solved, nil
	}
	return from, solved, nil
}

// neighbourhoods is large neighbourhood search: it frees some queries that compete for the same runs, keeps
// the rest of a plan, and solves the MILP. That trades readers and limits among many queries at once.
// Every other descent starts from elsewhere: from a plan that runs what a node of the branching does.
type neighbourhoods struct{}

func (neighbourhoods) share(p *part) float64 {
	if p.ranking == nil && !p.coasts || len(p.space.Queries) < leastQueries || p.edges > largestMILP {
		return 0
	}
	return p.localShare() * (1 + when(p.supports != nil, 5))
}

// lns is the state of that search.
type lns struct {
	*job
	random *rand.Rand
	// shareable has each query's shareable candidates, and users each candidate's queries.
	shareable [][]int32
	users     map[int32][]int
	// freed is how many queries the next neighbourhood frees.
	freed float64
	// followed are the supports that it has started from.
	followed [][]contexts.Vertex
}

func (neighbourhoods) run(ctx context.Context, j *job) error {
	l := lns{job: j, random: j.newRandom(), freed: firstFreed, users: map[int32][]int{}}
	l.shareable = make([][]int32, len(j.part.space.Queries))
	for i, q := range j.part.space.Queries {
		for _, v := range q.Vertices {
			if v.Shareable() {
				l.shareable[i] = append(l.shareable[i], v.ID)
				l.users[v.ID] = append(l.users[v.ID], i)
			}
		}
	}
	for {
		if err := l.descend(ctx, j.best()); err != nil {
			return err
		}
		if err := l.followSupport(ctx); err != nil {
			return err
		}
	}
}

// followSupport descends from a plan of the best support that is new, if there is one.
func (l *lns) followSupport(ctx context.Context) error {
	isNew := func(s lagrange.Support) bool {
		return !slices.ContainsFunc(l.followed, func(idle []contexts.Vertex) bool { return slices.Equal(idle, s.Idle) })
	}
	p := l.part
	k := slices.IndexFunc(p.supports, isNew)
	if k < 0 {
		return nil
	}
	idle := p.supports[k].Idle
	l.followed = append(l.followed, idle)
	l.post(func() { p.supports = slices.DeleteFunc(p.supports, func(s lagrange.Support) bool { return !isNew(s) }) })
	space, err := l.without(ctx, nil, func(_ int, to contexts.Vertex) bool { return slices.Contains(idle, to) })
	if errors.As(err, new(*contexts.UnservedError)) {
		return nil
	} else if err != nil {
		return err
	}
	m := milp{job: l.job, space: space, gap: nearGap, budget: descentTicks}
	_ = m.solve(ctx, l.Solver) // that the support has no plan says nothing of the part
	return l.descend(ctx, m.best)
}

// descend improves a plan, if there is one, by one neighbourhood after another.
func (l *lns) descend(ctx context.Context, best *check.Plan) error {
	l.offer(best)
	for end := work.Spent(ctx) + descentTicks; best != nil && work.Spent(ctx) < end; {
		free := l.draw(best)
		near, err := l.without(ctx, best, func(i int, _ contexts.Vertex) bool { return !free[i] })
		if err != nil {
			return err
		}
		start, budget := work.Spent(ctx), nearTicks+nearTicksPerRun*int64(len(best.Runs))
		solved := false
		if best, solved, err = l.solvePieces(ctx, near, best, nearGap, budget); err != nil {
			return err
		}
		l.offer(best)
		if !solved {
			l.freed = max(l.freed/growth, 1)
		} else if work.Spent(ctx)-start < budget/3 {
			l.freed = min(l.freed*growth, float64(len(free)))
		}
	}
	return ctx.Err()
}

// draw frees queries, from a random one outwards: those that read a run that a freed one could
// use, and one that could.
func (l *lns) draw(best *check.Plan) (free []bool) {
	readers := map[int32][]int32{}
	for _, run := range best.Runs {
		readers[run.Candidate] = run.Queries
	}
	free = make([]bool, len(l.shareable))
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
			if slices.Contains(readers[candidate], l.part.space.Queries[i].ID) {
				add(i)
			}
		}
	}
	return free
}

// without returns the part's space less each query's edges to some vertices. A plan, unless it is nil, stays in.
func (l *lns) without(ctx context.Context, keep *check.Plan, drop func(i int, to contexts.Vertex) bool) (*contexts.Space, error) {
	space := l.part.space
	cut := contexts.Cut{Drop: func(i int) []bool {
		q := space.Queries[i]
		dropped := make([]bool, len(q.To))
		for e, to := range q.To {
			dropped[e] = drop(i, q.Vertices[to])
		}
		return dropped
	}}
	if keep != nil {
		cut.Keep = keep.Graph
	}
	return restrict(ctx, space, cut)
}
