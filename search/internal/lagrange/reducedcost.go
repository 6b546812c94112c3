package lagrange

import (
	"context"
	"slices"
)

// ReducedCosts is what the multipliers of the best bound say about one query.
type ReducedCosts struct {
	// Value is the query's cheapest tree, and these add up to the bound. It is 0 if runs or
	// rows have prices, as what those add belongs to no query.
	Value float64
	// ByEdge is, for each edge out of a port of the query's graph, how much more than
	// the bound every plan costs in which the query takes it.
	ByEdge []float64
}

// ReducedCosts returns those of each query.
func (r *Relaxation) ReducedCosts(ctx context.Context) ([]ReducedCosts, error) {
	all := make([]ReducedCosts, len(r.queries))
	priced := len(r.pools) > 0 || slices.ContainsFunc(r.meters[1:], func(m meter) bool { return m.best > 0 })
	err := r.eachReduced(ctx, func(q *query, w *scratch) {
		all[q.position] = ReducedCosts{q.value * (1 - rounding), r.foldCopies(q, w)}
		if priced {
			all[q.position].Value = 0
		}
	})
	return all, err
}

// eachReduced calls visit with the reduced cost of each edge in w.price, at the best multipliers.
//
// An edge also opens its levels in full. Every other query then either uses such a level, at its reduced cost, or
// leaves its multiplier unpaid; the lesser of the two is added.
func (d *dual) eachReduced(ctx context.Context, visit func(*query, *scratch)) error {
	d.ticks += 2 * ticksPerEdge * d.size
	var exact soft
	sweep := func(q *query, w *scratch) {
		d.ascend(q, d.best, &exact, w)
		d.descend(q, &exact, w)
	}
	if err := d.eachQuery(ctx, sweep); err != nil {
		return err
	}
	unwilling := make([]float64, len(d.levels))
	others := make([]float64, len(d.levelOf))
	for i := range d.queries {
		q := &d.queries[i]
		for k := q.start; q.single && k < q.end; k++ {
			if l := d.levelOf[k]; d.levels[l].pool == nil && !d.levels[l].reward() {
				others[k] = -min(d.best[k], d.reduced[k])
				unwilling[l] -= others[k]
			}
		}
	}
	for k, l := range d.levelOf {
		others[k] += unwilling[l] * (1 - 10*rounding)
		if !d.lowest[k] {
			others[k] = max(others[k], others[k-1])
		}
	}
	return d.eachQuery(ctx, func(q *query, w *scratch) {
		sweep(q, w)
		for e := range int32(len(q.To)) {
			most := 0.0
			for _, k := range q.usesOf(e) {
				most = max(most, others[k])
			}
			w.price[e] += most
		}
		visit(q, w)
	})
}

// foldCopies takes the least reduced cost over the copies of each edge. Below an
// input that the flow leaves out, only that of its reader is known.
func (r *Relaxation) foldCopies(q *query, w *scratch) []float64 {
	g, f := &r.Queries[q.position].Graph, r.Queries[q.position].Flow
	reduced := slices.Repeat([]float64{inf}, len(g.To))
	for v, vertex := range f.Vertices {
		for e := f.First[v]; vertex.Port && e < f.First[v+1]; e++ {
			reduced[f.Edge(e)] = min(reduced[f.Edge(e)], w.price[e])
		}
	}
	if f.Complete {
		return reduced
	}
	if g.Cyclic {
		return make([]float64, len(g.To))
	}
	blind := slices.Repeat([]float64{inf}, len(g.Vertices))
	for v, vertex := range f.Vertices {
		origin := f.Vertex(int32(v))
		if !vertex.Port && len(f.Below(int32(v))) < len(g.Below(origin)) {
			blind[origin] = min(blind[origin], w.reduced[v])
		}
	}
	for v := g.Root(); v >= 0; v-- {
		for e := g.First[v]; e < g.First[v+1]; e++ {
			if to := g.To[e]; !f.Once(to) {
				reduced[e] = min(reduced[e], blind[v])
				blind[to] = min(blind[to], blind[v])
			}
		}
	}
	return reduced
}

// Guide lowers the prices of a query's edges to their Lagrangian costs, so that routing pays only the query's
// share of each resource. An infinite charge bans its edges.
func (r *Relaxation) Guide(i int, prices []float64) {
	q, f, w := &r.queries[i], r.Queries[i].Flow, &r.scratch[0]
	if q.trees != nil {
		r.guideToTree(q, prices)
		return
	}
	w.moved = slices.Grow(w.moved[:0], len(prices))
	shares := w.moved[:len(prices)]
	for e := range shares {
		shares[e] = -1
	}
	for e := range int32(len(q.To)) {
		shares[f.Edge(e)] = max(shares[f.Edge(e)], r.charged(q, e), 0)
	}
	for e, share := range shares {
		if share >= 0 && share < prices[e] || share == inf {
			prices[e] = share
		}
	}
}

// charged is an edge's price at the present charges.
func (d *dual) charged(q *query, e int32) float64 {
	price := q.own[e]
	for _, k := range q.usesOf(e) {
		price += d.charge[k]
	}
	return price
}
