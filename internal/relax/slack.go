package relax

import "context"

// View is what the stakes of the best bound say about one query, by edge of its graph.
type View struct {
	// Value is the query's part of the bound.
	Value float64
	// Slack is, for an edge out of a port, how much more than the bound every
	// plan costs in which the query takes it.
	Slack []float64
}

// Views returns a View for each query.
func (r *Relaxation) Views(ctx context.Context) ([]View, error) {
	var exact soft
	views := make([]View, len(r.queries))
	err := r.eachQuery(ctx, func(q *query, w *scratch) {
		r.ascend(q, r.best, &exact, w)
		r.descend(q, &exact, w)
		views[q.position] = View{q.value * (1 - 1e-13), r.foldSlack(q, w)}
	})
	return views, err
}

// foldSlack takes the least slack over the copies of each edge. Below an input
// that the flow leaves out, only the slack of its reader is known.
func (r *Relaxation) foldSlack(q *query, w *scratch) []float64 {
	g := &r.Queries[q.position].Graph
	slack := make([]float64, len(g.To))
	for e := range slack {
		slack[e] = inf
	}
	for v, vertex := range q.Vertices {
		for e := q.First[v]; vertex.Port && e < q.First[v+1]; e++ {
			slack[q.Edge(e)] = min(slack[q.Edge(e)], w.price[e])
		}
	}
	if q.Complete {
		return slack
	}
	blind := make([]float64, len(g.Vertices))
	for v := range blind {
		blind[v] = inf
	}
	for v, vertex := range q.Vertices {
		if origin := q.Vertex(int32(v)); !vertex.Port && len(q.Below(int32(v))) < len(g.Below(origin)) {
			blind[origin] = min(blind[origin], w.slack[v])
		}
	}
	for v := g.Root(); v >= 0; v-- {
		for e := g.First[v]; e < g.First[v+1]; e++ {
			slack[e], blind[g.To[e]] = min(slack[e], blind[v]), min(blind[g.To[e]], blind[v])
		}
	}
	return slack
}

// Guide lowers the prices of a query's edges to its stakes, so that it counts
// on the others to share what the bound says they will.
func (r *Relaxation) Guide(i int, prices []float64) {
	q, w := &r.queries[i], &r.scratch[0]
	w.price = append(w.price, make([]float64, max(0, len(prices)-len(w.price)))...)
	shares := w.price[:len(prices)]
	for e := range shares {
		shares[e] = -1
	}
	for e := range int32(len(q.To)) {
		price := q.own[e]
		for _, k := range q.uses[q.firstUse[e]:q.firstUse[e+1]] {
			price += r.charge[k]
		}
		shares[q.Edge(e)] = max(shares[q.Edge(e)], price)
	}
	for e, share := range shares {
		if share >= 0 {
			prices[e] = min(prices[e], share)
		}
	}
}
