package route

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
)

// Annealer improves plans by simulated annealing. A move opens a shareable run for
// the queries that could use it, closes one, or does both at once.
type Annealer struct {
	*Planner
	random *rand.Rand
	// users has the queries that could use each shareable candidate.
	users map[int32][]int
	// run counts up to length.
	run, length int
	// Hot scales the temperature to the cost of a shared run with its readers, and not that of a query.
	Hot     bool
	readers float64
}

// NewAnnealer returns an annealer that takes the planner over, and cools from a plan in some number of runs.
func (p *Planner) NewAnnealer(from *check.Plan, runs int, random *rand.Rand) *Annealer {
	a := &Annealer{Planner: p, random: random, users: map[int32][]int{}}
	if p.load(from.Graph) {
		a.length, a.readers = runs, float64(len(p.Queries))/float64(1+len(p.inUse()))
	}
	for _, o := range p.possible() {
		a.users[o.candidate] = o.queries
	}
	return a
}

// Done reports whether the annealer has cooled.
func (a *Annealer) Done() bool { return a.run == a.length }

// Run goes on for a fixed effort, and returns the best plan that it met if that may beat the given one.
func (a *Annealer) Run(ctx context.Context, best *check.Plan) *check.Plan {
	if a.Done() {
		return nil
	}
	var found [][]step
	least, start := best.Objective, a.Effort
	for a.Effort < start+runEffort && a.goOn(ctx) {
		progress := (float64(a.run) + float64(a.Effort-start)/runEffort) / float64(a.length)
		temperature := hottest * math.Pow(coldest/hottest, progress) * least / float64(len(a.Queries))
		if a.Hot {
			temperature *= max(1, hotter*a.readers)
		}
		m := a.pick()
		m.tolerance = temperature * a.random.ExpFloat64()
		a.try(m)
		a.adjustShortPrice(least / float64(len(a.Queries)))
		if now := a.objective(); a.short == 0 && a.broken == 0 && now < least*(1-leastGain) {
			least = now
			found = append(found[:0], a.routes...)
		}
	}
	a.run++
	if found == nil {
		return nil
	}
	now := slices.Clone(a.routes)
	a.loadRoutes(found)
	better := a.finish(ctx, nil)
	a.loadRoutes(now)
	return better
}

// adjustShortPrice keeps the annealer near the border of the plans that have enough readers, and meet the constraints.
func (a *Annealer) adjustShortPrice(meanCost float64) {
	change := 1 + shortPriceChange
	if a.short == 0 {
		change = 1 / change
	}
	a.shortPrice = min(max(a.shortPrice*change, firstShortPrice*meanCost), dearestShort*meanCost)
	for _, row := range a.Rows {
		a.penalty[row.Meter] /= 1 + shortPriceChange
	}
	if a.broken > 0 {
		a.raisePenalties(1 + brokenPriceChange)
	}
}

func (a *Annealer) penalized() float64 {
	return a.objective() + a.shortPrice*float64(a.short) + a.penalties()
}

// pick draws a move around one query.
func (a *Annealer) pick() move {
	i := a.random.IntN(len(a.Queries))
	m := move{queries: []int{i}, merit: a.penalized, keep: true, mayBreak: true}
	var guides []Guide
	a.opening = -1
	kind := a.random.IntN(3)
	if candidate := a.sharedBy(i); candidate >= 0 && kind != 0 {
		guides = append(guides, a.without(candidate))
		for _, j := range a.users[candidate] {
			if a.runs(j, candidate) {
				m.queries = append(m.queries, j)
			}
		}
	}
	if candidate := a.offeredTo(i); candidate >= 0 && kind != 1 {
		guides = append(guides, a.discount(func(other int32) bool { return other == candidate }))
		m.queries = append(m.queries, a.users[candidate]...)
		a.opening = candidate
	}
	slices.Sort(m.queries)
	m.queries = slices.Compact(m.queries)
	a.random.Shuffle(len(m.queries), func(j, k int) { m.queries[j], m.queries[k] = m.queries[k], m.queries[j] })
	m.queries = m.queries[:min(len(m.queries), maxMoved)]
	m.guide = func(i int, prices []float64) {
		for _, guide := range guides {
			guide(i, prices)
		}
	}
	return m
}

// sharedBy draws a shareable candidate of a query's route, or is -1.
func (a *Annealer) sharedBy(i int) int32 {
	return a.draw(len(a.routes[i]), func(k int) contexts.Vertex { return a.runOf(i, a.routes[i][k]) })
}

// offeredTo draws a shareable candidate of a query's graph, or is -1.
func (a *Annealer) offeredTo(i int) int32 {
	vertices := a.Queries[i].Vertices
	return a.draw(len(vertices), func(v int) contexts.Vertex { return vertices[v] })
}

func (a *Annealer) draw(n int, vertex func(int) contexts.Vertex) int32 {
	drawn, seen := int32(-1), 0
	for k := range n {
		if v := vertex(k); v.Shareable() {
			seen++
			if a.random.IntN(seen) == 0 {
				drawn = v.ID
			}
		}
	}
	return drawn
}
