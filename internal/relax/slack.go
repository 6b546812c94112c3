package relax

import (
	"context"
	"slices"
)

// View is what the stakes of the best bound say about one query.
type View struct {
	// Value is the query's part of the bound.
	Value float64
	// Slack is, by edge out of a port of the query's graph, how much more than the
	// bound every plan costs in which the query takes it.
	Slack []float64
}

// Views returns a View for each query.
func (r *Relaxation) Views(ctx context.Context) ([]View, error) {
	views := make([]View, len(r.queries))
	err := r.eachSlack(ctx, func(q *query, w *scratch) { views[q.position] = View{q.value * (1 - 1e-13), r.foldSlack(q, w)} })
	return views, err
}

// eachSlack calls visit with the slack of each edge in w.price, at the best stakes.
//
// Taking an edge also means paying in full for the levels that it uses, and so
// for the stakes of the queries that would rather not: each of those adds its
// stake, or its slack if that is less.
func (n *net) eachSlack(ctx context.Context, visit func(*query, *scratch)) error {
	var exact soft
	sweep := func(q *query, w *scratch) {
		n.ascend(q, n.best, &exact, w)
		n.descend(q, &exact, w)
	}
	if err := n.eachQuery(ctx, sweep); err != nil {
		return err
	}
	unwilling, others := make([]float64, len(n.cost)), make([]float64, len(n.level))
	for i := range n.queries {
		for q, k := &n.queries[i], n.queries[i].start; q.single && k < q.end; k++ {
			others[k] = -min(n.best[k], n.slack[k])
			unwilling[n.level[k]] -= others[k]
		}
	}
	for k, l := range n.level {
		if others[k] += unwilling[l] * (1 - 1e-12); !n.lowest[k] {
			others[k] = max(others[k], others[k-1])
		}
	}
	return n.eachQuery(ctx, func(q *query, w *scratch) {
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

// foldSlack takes the least slack over the copies of each edge. Below an input
// that the flow leaves out, only the slack of its reader is known.
func (r *Relaxation) foldSlack(q *query, w *scratch) []float64 {
	g, f := &r.Queries[q.position].Graph, r.Queries[q.position].Flow
	slack := slices.Repeat([]float64{inf}, len(g.To))
	for v, vertex := range f.Vertices {
		for e := f.First[v]; vertex.Port && e < f.First[v+1]; e++ {
			slack[f.Edge(e)] = min(slack[f.Edge(e)], w.price[e])
		}
	}
	if f.Complete {
		return slack
	}
	blind := slices.Repeat([]float64{inf}, len(g.Vertices))
	for v, vertex := range f.Vertices {
		if origin := f.Vertex(int32(v)); !vertex.Port && len(f.Below(int32(v))) < len(g.Below(origin)) {
			blind[origin] = min(blind[origin], w.slack[v])
		}
	}
	for v := g.Root(); v >= 0; v-- {
		for e := g.First[v]; e < g.First[v+1]; e++ {
			if to := g.To[e]; !f.Once(to) {
				slack[e], blind[to] = min(slack[e], blind[v]), min(blind[to], blind[v])
			}
		}
	}
	return slack
}

// Guide lowers the prices of a query's edges to its stakes, so that it counts
// on the others to share what the bound says they will.
func (r *Relaxation) Guide(i int, prices []float64) {
	q, f, w := &r.queries[i], r.Queries[i].Flow, &r.scratch[0]
	w.stakes = slices.Grow(w.stakes[:0], len(prices))
	shares := w.stakes[:len(prices)]
	for e := range shares {
		shares[e] = -1
	}
	for e := range int32(len(q.To)) {
		price := q.own[e]
		for _, k := range q.usesOf(e) {
			price += r.charge[k]
		}
		shares[f.Edge(e)] = max(shares[f.Edge(e)], price)
	}
	for e, share := range shares {
		if share >= 0 {
			prices[e] = min(prices[e], share)
		}
	}
}
