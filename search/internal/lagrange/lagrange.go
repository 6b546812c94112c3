// Package lagrange bounds a space's cost from below, without a solver.
//
// Give each query a Lagrange multiplier for each resource of the edge costs, so
// that a resource's multipliers add up to its cost. Every plan then costs at least
// the sum of each query's cheapest tree at its own multipliers, which dynamic
// programming finds. This is the Lagrangian dual of the flow model's sharing rows:
// any multipliers give a valid bound, and the best give its LP's value. A limit
// has one more, its price, which makes its use a cost like any other.
//
// The multipliers are improved on a smoothed problem, where each minimum is a soft
// one at some temperature: they move from the queries that would not use a
// resource to those that would. As the temperature falls, the smoothed optimum
// approaches the true one. The bound itself is always taken with exact minima.
package lagrange

import (
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/search/internal/edgecost"
	"github.com/coplan/coplan/search/internal/pricing"
)

// rounding is the relative error that a long sum may have. Bounds are lowered by it.
const rounding = 1e-13

var inf = math.Inf(1)

// Relaxation holds the multipliers of a space. It is not safe for concurrent use.
type Relaxation struct {
	*edgecost.Table
	// The dual's graphs are the queries' flows.
	*dual
	// Temperature is where cooling has got to, or 0.
	Temperature float64
}

// dual is the edge costs as a problem of their own: a tree for each query, and
// levels that cost the same however many trees use them.
//
// A resource is cut into levels at the amounts that are asked of it. An entry
// is one branch's multiplier for one level; a branch's entries for a resource are
// consecutive, lowest first.
type dual struct {
	queries []query
	levels  []level
	// meters has the objective, the limits, and the rows of the constraints.
	meters []meter
	// pools lists the levels that are priced by column generation.
	pools []int32

	// By entry: the multiplier, its value a step ago and at the best bound, the sum
	// of the multipliers up to it, and how much dearer the query's plan gets with it.
	multiplier, previous, best, charge, reduced []float64
	// levelOf is by entry; lowest marks a branch's first entry for a resource.
	levelOf []int32
	lowest  []bool
	// The entries of level l are members[first[l]:first[l+1]].
	first, members []int32

	// scratch has one element for each goroutine.
	scratch []scratch
	// stride is the step length. smooth is the smoothed bound of the last step, gain its rise in that step, and hidden
	// the exact bound minus the smoothed one.
	stride, smooth, gain, hidden float64
	// held counts the steps at the present temperature.
	held int
	// size counts the entries and edges, and ticks the work done.
	size, ticks int
	// bound is that of the best multipliers. The price of a limit can make it negative.
	bound float64
}

// level is a fixed charge: a slice of a resource, paid once if any branch uses it. Its entries' multipliers add up
// to its amount times its meter's price.
type level struct {
	amount float64
	meter  int32
	// spread is √(the resource's whole amount / this level's). The levels of a resource move
	// together, so each divides its step by that, or their sum would overshoot.
	spread float32
	// pool, if set, prices the level by column generation. Its multipliers then have no fixed sum, and amount only
	// scores it for branching.
	pool *pool
}

func (d *dual) cost(l int32) float64 { return d.levels[l].amount * d.meters[d.levels[l].meter].price }

// query is one query's graph, with its costs. Only Vertex.Port matters in it.
type query struct {
	contexts.Graph
	position int
	// heat, unless it is 0, scales the temperature for this query.
	heat float64
	// single is set if the query has at most one entry in any level.
	single bool
	// own is the cost of each edge that no other branch shares.
	own []float64
	// Edge e pays the charge of each entry in uses[firstUse[e]:firstUse[e+1]].
	firstUse, uses []int32
	// The query's entries are from start up to end.
	start, end int32
	// value and smooth are its cheapest tree, exact and smoothed.
	value, smooth float64
	// trees is set if the graph is a list of whole trees, and has the flow's edges of each.
	trees [][]int32
}

func (q *query) usesOf(e int32) []int32 { return q.uses[q.firstUse[e]:q.firstUse[e+1]] }

// Options shape a relaxation.
type Options struct {
	// Prices has the initial multiplier of each meter. Those of limits are positive.
	Prices []float64
	// Priced lists the runs to price as a whole, which the edge costs must leave out. That is
	// slower, and tighter where their readers' windows or constraints matter.
	Priced []*pricing.Run
	// Grain, if set, is the least cost of a level: closer amounts are merged. It also raises the cap on levels.
	Grain float64
	// Unfolded lists the positions of the queries to hold to their latency limits. With any, there are no ReducedCosts.
	Unfolded []int
	// ByRate gives each query a temperature in proportion to its rate. That suits queries that
	// choose among the same runs: with one for all, the frequent freeze before the rare have settled.
	// It does not go with Priced.
	ByRate bool
}

// New returns the relaxation of some edge costs, with equal multipliers.
func New(ctx context.Context, t *edgecost.Table, opts Options) (*Relaxation, error) {
	d := &dual{
		queries: make([]query, len(t.Queries)),
		stride:  firstStride,
		smooth:  -inf,
		bound:   -inf,
	}
	for k, price := range opts.Prices {
		d.meters = append(d.meters, meter{price: price, best: price, most: t.Most[k], pace: firstPace})
	}
	for _, row := range t.Rows {
		d.meters[row.Meter].unit = row.Unit
	}
	for l, run := range opts.Priced {
		d.pools = append(d.pools, int32(l))
		d.levels = append(d.levels, level{amount: run.Standing, pool: newPool(run)})
	}
	r := &Relaxation{Table: t, dual: d}
	if err := r.addLevels(ctx, opts.Grain); err != nil {
		return nil, err
	}
	if err := r.unfoldAll(ctx, opts.Unfolded); err != nil {
		return nil, err
	}
	d.multiplier = make([]float64, len(d.levelOf))
	d.listMembers()
	d.scratch = make([]scratch, max(1, min(par.Threads(ctx), (d.size+poolWeight*len(d.pools))/minShare)))
	if opts.ByRate {
		r.heatByRate()
	}
	return r, nil
}

func (r *Relaxation) heatByRate() {
	// leastHeat keeps a query that hardly ever runs from a temperature of 0.
	const leastHeat = 1e-3
	rate := func(i int) float64 { return r.Checker.Cost.Demand(int(r.Queries[i].ID)).PerSecond }
	total := 0.0
	for i := range r.queries {
		total += rate(i)
	}
	for i := 0; total > 0 && i < len(r.queries); i++ {
		r.queries[i].heat = max(leastHeat, rate(i)/total*float64(len(r.queries)))
	}
}

// Bound is the best lower bound so far on the cost of every plan in the space.
func (r *Relaxation) Bound() float64 { return r.bound }

// Priced reports whether some runs are priced as a whole.
func (r *Relaxation) Priced() bool { return len(r.pools) > 0 }

// Spend spends the work done since it was last called.
func (r *Relaxation) Spend(ctx context.Context) error {
	ticks := r.ticks
	r.ticks = 0
	return work.Spend(ctx, ticks)
}

// Settled reports whether no step can move the bound: nothing is shared.
func (r *Relaxation) Settled() bool { return len(r.levels) == 0 }

func (d *dual) membersOf(l int32) []int32 { return d.members[d.first[l]:d.first[l+1]] }

// listMembers indexes the entries by level, and shares out equally the part of each level's cost that its
// multipliers do not yet cover.
func (d *dual) listMembers() {
	d.findCredit()
	entries := len(d.levelOf)
	d.first = make([]int32, len(d.levels)+1)
	d.members = make([]int32, entries)
	rest := make([]float64, len(d.levels))
	for k, l := range d.levelOf {
		d.first[l+1]++
		rest[l] -= d.multiplier[k]
	}
	for l := range int32(len(d.levels)) {
		rest[l] = max(0, rest[l]+d.cost(l)) / float64(d.first[l+1])
		if d.levels[l].pool != nil {
			rest[l] = 0
		}
		d.first[l+1] += d.first[l]
	}
	next := slices.Clone(d.first)
	for k, l := range d.levelOf {
		d.members[next[l]] = int32(k)
		d.multiplier[k] += rest[l]
		if d.levels[l].reward() {
			d.multiplier[k] = d.cost(l)
		}
		next[l]++
	}
	d.previous = slices.Clone(d.multiplier)
	d.best = slices.Clone(d.multiplier)
	d.size = entries
	for i := range d.queries {
		d.size += len(d.queries[i].To)
	}
	d.charge = make([]float64, entries)
	d.reduced = make([]float64, entries)
}
