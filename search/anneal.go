package search

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/andor"
	"github.com/coplan/coplan/search/internal/edgecost"
	"github.com/coplan/coplan/search/internal/extract"
	"github.com/coplan/coplan/search/internal/pricing"
	"github.com/coplan/coplan/search/internal/route"
)

// isWide reports whether a part has hundreds of edges for each run of its plan.
func (p *part) isWide() bool { return p.hasRoomFor(nestedWidth) }

// hasRoomFor reports whether a neighbourhood of some width is at most half of a part.
func (p *part) hasRoomFor(width int) bool { return 2*width*len(p.best.Runs) <= p.edges }

// localShare is the share of local search. It seldom gains on a tiny gap, so there it gets only the
// threads that the solver cannot use, and none while that has only just begun.
func (p *part) localShare() float64 {
	if p.gapAbove(worthBranching) {
		return 1
	}
	return when(p.gapAbove(worthPolishing) || p.proving > solverAlone, spareShare)
}

// choosesInShared reports whether a shareable candidate has a choice of inputs.
func choosesInShared(space *contexts.Space) bool {
	for _, q := range space.Queries {
		for v, port := range q.Vertices {
			if port.Port && port.Context.Kind() == plan.InShared && len(q.Below(int32(v))) > 1 {
				return true
			}
		}
	}
	return false
}

// graphAnnealer anneals a deep part's AND-OR graph, where routes that move one query at a time
// end far from the optimum. With near, it keeps to what the landmarks' LP uses.
type graphAnnealer struct{ near bool }

func (a graphAnnealer) share(p *part) float64 {
	if p.mostlyDeep() {
		return when(p.graph != nil && (!a.near || p.used != nil), 4)
	}
	return when(p.graph != nil && !a.near, 0.5)
}

func (a graphAnnealer) run(ctx context.Context, j *job) error {
	g, random := j.part.graph, j.newRandom()
	annealer := extract.NewAnnealer(g, 1, random)
	for effort := min(firstPasses*len(g.To), longestTurn); ctx.Err() == nil; effort = min(2*effort, longestTurn) {
		if a.near {
			keep := slices.Clone(j.part.used)
			if choices := g.Choices(j.best().Graph); choices != nil {
				g.Reach(choices, func(v int32) { keep[v] = true })
				annealer = extract.NewAnnealer(g.Only(keep), 1, random)
			}
			work.Owe(ctx, ticksToRestrict*len(g.To)/4)
		}
		j.offer(annealer.Run(ctx, effort, j.best()))
	}
	return ctx.Err()
}

// rankedAnnealer anneals a nested part's edges of least reduced cost, in a graph that the queries share. Rates add up
// across schedule groups, so those hardly interact, and most rounds free only one: what
// annealing gains in one schedule group is then not lost in another.
type rankedAnnealer struct{}

func (p *part) annealsRanked() bool { return p.nests && p.graph == nil }

func (rankedAnnealer) share(p *part) float64 {
	return when(p.annealsRanked(), 1+when(p.gapAbove(wideGap), 3))
}

func (rankedAnnealer) run(ctx context.Context, j *job) error {
	random, ranking := j.newRandom(), j.part.ranking
	for width := nestedWidth; ; {
		best := j.best()
		free, rate := drawGroup(ranking.space, random)
		near, err := ranking.nearEach(ctx, best, width, free)
		if err != nil {
			return err
		}
		table, err := edgecost.New(ctx, near)
		if err != nil {
			return err
		}
		g, err := andor.Joint(ctx, table)
		if err != nil {
			return err
		}
		for range nestedCycles {
			heat := rate * coolest * math.Pow(hottest/coolest, random.Float64())
			if best = extract.NewAnnealer(g, heat, random).Cycle(ctx, nestedPasses*len(g.To), best); j.part.space.Has(best.Graph) {
				j.offer(best)
			}
		}
		if wider := width + width/2; wider <= widestNested && j.part.hasRoomFor(wider) {
			width = wider
		}
	}
}

// drawGroup marks the queries of a random schedule group, or all if that is small, and returns their
// mean rate over that of all.
func drawGroup(space *contexts.Space, random *rand.Rand) (free []bool, rate float64) {
	demand := func(q *contexts.Query) cost.Demand { return space.Checker.Cost.Demand(int(q.ID)) }
	group, soonest, all := -1, math.Inf(1), 0.0
	for _, q := range space.Queries {
		// The frequent cost more, and are drawn more often.
		if wait := random.ExpFloat64() / math.Sqrt(demand(q).PerSecond); wait < soonest {
			group, soonest = demand(q).Group, wait
		}
		all += demand(q).PerSecond
	}
	members := 0
	for _, q := range space.Queries {
		if free = append(free, demand(q).Group == group); demand(q).Group == group {
			members, rate = members+1, rate+demand(q).PerSecond
		}
	}
	if members*mostGroups < len(free) || random.Float64() < wholeChance {
		return slices.Repeat([]bool{true}, len(free)), 1
	}
	return free, rate / float64(members) / (all / float64(len(free)))
}

// routeAnnealer anneals the routes, in cycles that each start from the best plan.
type routeAnnealer struct{}

// On a wide part the tree's nodes are slow, and its dives few.
func (routeAnnealer) share(p *part) float64 {
	if p.ranking == nil && !p.coasts {
		return 0
	}
	return p.localShare() * (1 + when(p.isWide() && !p.nests || p.isFarOff(), 3))
}

// isFarOff reports whether a part's gap has long been wide. Its plan may then share the wrong runs, which only heat undoes.
func (p *part) isFarOff() bool { return !p.nests && p.gapAbove(wideGap) && p.proving > farOffAfter }

func (routeAnnealer) run(ctx context.Context, j *job) error {
	p, random := j.part, j.newRandom()
	for runs, width := 1, firstAnnealed; ; runs, width = runs+1+runs/2, min(width+1+width/4, largestMILP) {
		best, near := j.best(), p.space
		if p.ranking != nil && p.hasRoomFor(width) {
			var err error
			if near, err = p.ranking.near(ctx, best, width); err != nil {
				return err
			}
		}
		planner, err := newPlanner(ctx, near)
		if err != nil {
			return err
		}
		copy(planner.Prices[:planner.FirstRow()], p.prices)
		annealer := planner.NewAnnealer(best, runs, random)
		for annealer.Hot = p.isFarOff() && random.Float64() < hotChance; !annealer.Done() && ctx.Err() == nil; {
			j.offer(annealer.Run(ctx, j.best()))
		}
	}
}

// reassigner gives shared scans new windows and readers, by iterated local search.
type reassigner struct{}

func (reassigner) share(p *part) float64 {
	return when(p.ranking != nil, max(p.localShare(), spareShare))
}

func (reassigner) run(ctx context.Context, j *job) error {
	scans := pricing.Scans(j.part.space)
	if len(scans) == 0 {
		return nil
	}
	planner := route.New(j.part.table)
	copy(planner.Prices[:planner.FirstRow()], j.part.prices)
	planner.Priced = scans
	for search := planner.NewReassigner(j.newRandom()); ctx.Err() == nil; {
		j.offer(search.Run(ctx, j.best()))
	}
	return ctx.Err()
}
