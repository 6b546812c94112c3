package search

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/search/internal/andor"
	"github.com/coplan/coplan/search/internal/edgecost"
	"github.com/coplan/coplan/search/internal/lagrange"
	"github.com/coplan/coplan/search/internal/route"
)

// worker is one method of improving a part's plan or bound.
type worker interface {
	// share weighs the worker against the others of its priority, on a part as it now is. 0 means
	// that it does not apply.
	share(p *part) float64
	// run works on a part until it has no more to give, or ctx ends. It is paused whenever it has
	// spent a step's work, and the board may have changed when it goes on.
	run(ctx context.Context, j *job) error
}

// entry is a worker's line in a table.
type entry struct {
	name string
	worker
	// No step is given out while one of an earlier priority waits for a thread.
	priority int
	// The worker joins a part once others of its priority have spent so many ticks there, and
	// perEdge more for each edge, or have ended. Most parts are closed before that. With
	// a delay of 1 it just waits for those listed before it.
	delay, perEdge int64
	// bytes is its memory for each edge of a part. It is left out where that passes the limit.
	bytes int
	// parallel is set if a step can use several threads, and proves if the worker can close any gap in time.
	parallel, proves bool
}

// The priorities. Every part gets a plan, and then a bound, before any open-ended work.
const (
	planning = iota
	bounding
	improving
)

// portfolio is the exact search.
var portfolio = []entry{
	{name: "route", worker: router{}, priority: planning},
	{name: "feasibility", worker: feasibility{}, priority: bounding},
	{name: "decompose", worker: decomposer{}, priority: bounding, parallel: true, delay: 1},
	{name: "divide", worker: divider{}, priority: bounding, parallel: true},
	{name: "relax", worker: relaxer{}, priority: bounding, parallel: true, delay: 1},
	{name: "fix", worker: fixer{}, priority: bounding, parallel: true, delay: 1},
	{name: "refine", worker: refiner{}, priority: bounding, parallel: true, bytes: 800, delay: 1},
	{name: "set-greedy", worker: setGreedy{}, priority: bounding},
	{name: "branch", worker: brancher{}, priority: improving, bytes: 800, parallel: true},
	{name: "polish", worker: polisher{}, priority: improving, bytes: 300, perEdge: headStart},
	{name: "landmarks", worker: landmarks{}, priority: improving},
	{name: "relax", worker: relaxer{deep: true}, priority: improving, delay: 5e7, perEdge: headStart},
	{name: "milp", worker: prover{}, priority: improving, bytes: 4000, delay: 5e6, perEdge: headStart, proves: true},
	{name: "anneal-graph", worker: graphAnnealer{}, priority: improving},
	{name: "anneal-near", worker: graphAnnealer{near: true}, priority: improving},
	{name: "anneal-ranked", worker: rankedAnnealer{}, priority: improving},
	{name: "anneal-ranked", worker: rankedAnnealer{}, priority: improving},
	{name: "anneal-routes", worker: routeAnnealer{}, priority: improving, delay: 5e7, perEdge: headStart},
	{name: "reassign", worker: reassigner{}, priority: improving, delay: 2e7, perEdge: headStart},
	{name: "neighbourhood", worker: neighbourhoods{}, priority: improving, delay: 1e8, perEdge: headStart},
}

// workersNamed returns some of the portfolio.
func workersNamed(names ...string) []entry {
	return slices.DeleteFunc(slices.Clone(portfolio), func(e entry) bool { return !slices.Contains(names, e.name) })
}

// workersOf returns the table of a strategy.
func workersOf(o Options) []entry {
	switch {
	case o.isPortfolio():
		return portfolio
	case o.Strategy.Proves() && !o.AnyPlan:
		return []entry{
			{name: "route", worker: router{}, priority: planning},
			{name: "milp", worker: wholeModel{}, priority: bounding, proves: true},
		}
	}
	return []entry{
		{name: string(o.Strategy), worker: router{}, priority: planning},
		{name: "feasibility", worker: feasibility{}, priority: bounding},
	}
}

// findings are what workers leave on a part for each other. Nothing changes them in
// place, but for the planner and the relaxation, which only one worker at a time has.
type findings struct {
	table *edgecost.Table
	// planner goes from the router to the relaxer, and with the relaxation on to the brancher.
	planner    *route.Planner
	relaxation *lagrange.Relaxation
	// prices are the meters' Lagrange multipliers.
	prices  []float64
	ranking *ranking
	// relaxedGap is what the relaxation left, and fixedGap what was left when edges were last fixed.
	relaxedGap, fixedGap float64
	// nests is set if the part is wide because its shareable results nest.
	nests bool
	// refining is set until the refiner has had the relaxation.
	refining bool
	// branched is set once branching has ended, on this part or the one that it came from.
	branched bool
	// coasts is set if the part is so like the one that it came from that relaxing it would gain nothing.
	coasts bool
	// divisions returns the queries that have pieces, if the divider may take the part.
	divisions func() (map[int32]contexts.Division, *check.Checker)
	// decomposes is set until the decomposer has had the part, if it is large.
	decomposes bool
	// supports are the most promising that branching has met, best first.
	supports []lagrange.Support
	// graph is that of a deep part, and used marks the vertices that its LP has lately used.
	graph *andor.Graph
	used  []bool
	// exhausted is set once the landmarks have no more to give.
	exhausted bool
}

// job is a worker at work on a part.
type job struct {
	*search
	*entry
	part *part
	task *work.Task
	// found and proven are the worker's own best plan and bound, and posts its other results since the last merge.
	found  *check.Plan
	proven float64
	posts  []func()
	// modelling is the time that the present step has spent on writing MILPs.
	modelling time.Duration
	standing
}

// best is the best plan that the worker knows of, or nil.
func (j *job) best() *check.Plan {
	if j.found.Better(j.part.best) {
		return j.found
	}
	return j.part.best
}

func (j *job) cost() float64 { return costOf(j.best()) }

func (j *job) gap() float64 { return max(0, j.cost()-max(j.proven, j.part.bound)) }

// allowance is the gap that is good enough.
func (j *job) allowance() float64 { return j.part.share * j.cost() }

func (j *job) closed() bool { return j.best() != nil && j.gap() <= j.allowance() }

// offer takes a plan of the part's space, if it is legal and better. It may be nil.
func (j *job) offer(p *check.Plan) {
	if p.Better(j.best()) {
		j.found = p
	}
}

// prove takes a bound on every plan of the part's space.
func (j *job) prove(bound float64) {
	if bound > j.proven {
		j.proven = bound
	}
}

// post changes the board, once the step has ended.
func (j *job) post(change func()) { j.posts = append(j.posts, change) }

// newRandom returns the worker's own stream of the search's seed.
func (j *job) newRandom() *rand.Rand {
	stream := uint64(j.part.edges + slices.Index(j.part.jobs, j))
	for _, letter := range j.name {
		stream = 31*stream + uint64(letter)
	}
	return rand.New(rand.NewPCG(j.Seed, stream))
}

// edgeCosts returns the part's table.
func (j *job) edgeCosts(ctx context.Context) (*edgecost.Table, error) {
	if j.part.table != nil {
		return j.part.table, nil
	}
	return edgecost.New(ctx, j.part.space)
}
