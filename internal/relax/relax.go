// Package relax bounds a space's cost from below, without a solver.
//
// Give each query a stake in each resource of the tariff, so that the stakes in
// a resource add up to its cost. Every plan then costs at least the sum of each
// query's cheapest tree at its own stakes, which dynamic programming finds.
// This is the Lagrangian dual of the flow model's sharing rows: any stakes give
// a valid bound, and the best give its LP's value.
//
// The stakes are improved on a smoothed problem, where each minimum is a soft
// one at some temperature: stakes move from the queries that would not use a
// resource to those that would. As the temperature falls, the smoothed optimum
// approaches the true one. The bound itself is always taken with exact minima.
package relax

import (
	"context"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/tariff"
)

// Relaxation holds the stakes of a space. It is not safe for concurrent use.
type Relaxation struct {
	*tariff.Tariff
	// The net's graphs are the queries' flows.
	*net
}

// net is the tariff as a problem of its own: a tree for each query, and levels
// that cost the same however many trees use them.
//
// A resource is cut into levels at the amounts that are asked of it. An entry
// is one branch's stake in one level; a branch's entries for a resource are
// consecutive, lowest first.
type net struct {
	queries []query
	// paid is the cost of what is already decided.
	paid float64

	// By entry: the stake, the stake a step ago, the stake of the best bound, the
	// sum of the stakes up to it, and how much dearer the query's plan gets with it.
	stake, previous, best, charge, slack []float64
	// level is by entry; lowest marks a branch's first entry for a resource.
	level  []int32
	lowest []bool

	// The entries of level l are members[first[l]:first[l+1]]; their stakes add up to cost[l].
	first, members []int32
	cost           []float64

	// scratch has one element for each goroutine.
	scratch []scratch
	// stride is the step length, and smooth the smoothed bound a step ago.
	stride, smooth float64
	// bound is the best so far.
	bound float64
}

// query is one query's graph, with its prices. Only Vertex.Port matters in it.
type query struct {
	contexts.Graph
	position int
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
}

func (q *query) usesOf(e int32) []int32 { return q.uses[q.firstUse[e]:q.firstUse[e+1]] }

// New returns the relaxation of a tariff, with equal stakes.
func New(ctx context.Context, t *tariff.Tariff, threads int) (*Relaxation, error) {
	r := &Relaxation{t, &net{queries: make([]query, len(t.Queries)), stride: firstStride, smooth: -inf}}
	r.scratch = make([]scratch, max(1, min(threads, t.Size()/minShare)))
	b := builder{Relaxation: r, claims: make([][]claim, len(t.Queries)), claimOf: make([][]int32, len(t.Queries)), resources: make([]resource, t.Resources)}
	for _, step := range []func(int){b.claim, b.collectAmounts, b.cutLevels, b.addEntries} {
		for i := range t.Queries {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			step(i)
		}
	}
	r.stake = make([]float64, len(r.level))
	r.listMembers()
	return r, nil
}

// Bound is the best lower bound so far on the cost of every plan in the space.
func (r *Relaxation) Bound() float64 { return r.bound }

// Settled reports whether no step can move the bound: nothing is shared.
func (r *Relaxation) Settled() bool { return len(r.cost) == 0 }

func (n *net) membersOf(level int32) []int32 { return n.members[n.first[level]:n.first[level+1]] }

// listMembers finishes a net whose entries have their levels and some stakes.
// What the stakes leave of a level's cost is shared out equally.
func (n *net) listMembers() {
	entries := len(n.level)
	n.first, n.members = make([]int32, len(n.cost)+1), make([]int32, entries)
	rest := append([]float64(nil), n.cost...)
	for k, l := range n.level {
		n.first[l+1]++
		rest[l] -= n.stake[k]
	}
	for l := range n.cost {
		n.first[l+1] += n.first[l]
	}
	next := append([]int32(nil), n.first...)
	for k, l := range n.level {
		n.members[next[l]] = int32(k)
		n.stake[k] += max(0, rest[l]) / float64(n.first[l+1]-n.first[l])
		next[l]++
	}
	all := make([]float64, 4*entries)
	n.previous, n.best, n.charge, n.slack = all[:entries], all[entries:2*entries], all[2*entries:3*entries], all[3*entries:]
	copy(n.previous, n.stake)
	copy(n.best, n.stake)
}
