package greedy

import (
	"math"
	"slices"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/memo"
)

// Guide changes the prices of a query's edges, which come as what each would
// add to the plan so far. A nil Guide leaves them.
type Guide func(query int, prices []float64)

const (
	// maxAttempts bounds the routes tried for one query to meet its limits.
	maxAttempts = 24
	// repricingBudget bounds the edges priced again within one route.
	repricingBudget = 1 << 19
)

// router finds one query's route.
type router struct {
	*Planner
	i     int
	guide Guide
	// haste is the price of a ms, raised until the latency limit is met.
	haste float64
	// avoid holds the candidates that this route may not use, and shun the
	// guarantees that it uses only where it must, at a surcharge.
	avoid     []int32
	shun      []memo.Error
	surcharge float64
	// budget is the effort up to which the route may be priced again.
	budget int
	// clash is the candidate that left an input with no producer, or -1.
	clash int32
}

// insert gives an unplanned query a route within its latency and accuracy
// limits, and reports whether it found one.
func (p *Planner) insert(i int, guide Guide) bool {
	r := router{Planner: p, i: i, guide: guide}
	for range maxAttempts {
		r.budget, r.clash = p.effort+repricingBudget, -1
		root := p.Queries[i].Root()
		if r.evaluate(); math.IsInf(p.value[root], 1) {
			return false
		}
		clear(p.seen[:root+1])
		before := p.total
		if r.descend(root) && r.withinLimits(p.total-before) {
			return true
		}
		p.remove(i)
		if r.clash >= 0 {
			r.avoid = append(r.avoid, r.clash)
		}
	}
	return false
}

// evaluate prices each edge, then each vertex's cheapest tree.
func (r *router) evaluate() {
	q, prices := r.Queries[r.i], &r.Prices[r.i]
	price, value := r.price[:len(q.To)], r.value
	r.effort += len(price)
	for e := range price {
		price[e] = prices.Own[e]
		for _, item := range prices.Items(int32(e)) {
			price[e] += max(0, item.Amount-r.paid[item.Resource])
		}
	}
	if r.guide != nil {
		r.guide(r.i, price)
	}
	if r.Require >= 0 && r.required < max(1, r.Memo.Cands[r.Require].Readers.MinimumQueries) {
		r.lure(price)
	}
	restricted := r.avoid != nil || r.shun != nil || r.banned[r.i] != nil || r.haste > 0
	for v := range int32(len(q.Vertices)) {
		if !q.Vertices[v].Port {
			value[v] = 0
			for _, port := range q.Below(v) {
				value[v] = add(value[v], value[port])
			}
			continue
		}
		best := math.Inf(1)
		for e := q.First[v]; e < q.First[v+1]; e++ {
			if restricted {
				price[e] += r.penalty(step{v, e})
			}
			if here := price[e] + value[q.To[e]]; here < best && r.agrees(r.i, step{v, e}) {
				best = here
			}
		}
		value[v] = best
	}
}

// prohibitive is more than any route costs at the present prices.
func (r *router) prohibitive() float64 {
	total := 1e-200
	for _, p := range r.price[:len(r.Queries[r.i].To)] {
		if !math.IsInf(p, 1) {
			total += 2 * math.Abs(p)
		}
	}
	return total
}

// lure makes a route through the required candidate cheaper than any other.
func (r *router) lure(price []float64) {
	q, bonus := r.Queries[r.i], r.prohibitive()
	for e, to := range q.To {
		if v := q.Vertices[to]; v.IsRun() && v.ID == r.Require {
			price[e] -= bonus
		}
	}
}

// add keeps the sum of a very deep tree finite: infinity means that there is no way.
func add(a, b float64) float64 {
	if a+b > 1e307 && !math.IsInf(a, 1) && !math.IsInf(b, 1) {
		return 1e307
	}
	return a + b
}

func (r *router) penalty(s step) float64 {
	q := r.Queries[r.i]
	cand := q.Vertices[q.To[s.edge]].ID
	if r.banned[r.i][cand] || slices.Contains(r.avoid, cand) {
		return math.Inf(1)
	}
	c := r.Memo.Cands[cand].Candidate
	penalty := r.haste * (cost.Latency(c, r.Memo.Inputs[q.Vertices[s.port].ID].Window.WidthMS) + c.CompactionMS)
	if c.Error != nil && slices.Contains(r.shun, *c.Error) {
		penalty += r.surcharge
	}
	return penalty
}

// agrees reports whether a step reads what its slots already do, if anything.
func (p *Planner) agrees(i int, s step) bool {
	run := p.Queries[i].To[s.edge]
	cand := p.Queries[i].Vertices[run].ID
	a, b := p.slots[i][s.port], p.slots[i][run]
	return (a < 0 || p.readers[a] == 0 || p.chosen[a] == cand) && (b < 0 || p.readers[b] == 0 || p.chosen[b] == cand)
}

// descend takes the cheapest edge out of each port of a run, and goes on down.
func (r *router) descend(run int32) bool {
	q := r.Queries[r.i]
	r.seen[run] = true
	for n, port := range q.Below(run) {
		if r.seen[port] {
			continue
		}
		r.seen[port] = true
		// What the earlier inputs took is now decided, and paid for.
		if n > 0 && q.Overlaps(run) && r.effort < r.budget {
			r.evaluate()
		}
		best, least := int32(-1), math.Inf(1)
		for e := q.First[port]; e < q.First[port+1]; e++ {
			if here := r.price[e] + r.value[q.To[e]]; here < least && r.agrees(r.i, step{port, e}) {
				best, least = e, here
			}
		}
		if best < 0 {
			r.clash = q.Vertices[run].ID
			if slot := r.slots[r.i][port]; slot >= 0 && r.readers[slot] > 0 {
				r.clash = r.chosen[slot]
			}
			return false
		}
		first := !r.seen[q.To[best]]
		if r.take(r.i, step{port, best}, first); first && !r.descend(q.To[best]) {
			return false
		}
	}
	return true
}

// shunOneOf shuns the first of the values that is not yet.
func (r *router) shunOneOf(values []accuracy.Value) {
	r.surcharge = max(r.surcharge, r.prohibitive())
	if k := slices.IndexFunc(values, func(v accuracy.Value) bool { return !slices.Contains(r.shun, v.Error) }); k >= 0 {
		r.shun = append(r.shun, values[k].Error)
	}
}

// withinLimits checks the route by itself; if it fails, the next will differ.
func (r *router) withinLimits(price float64) bool {
	q := r.Queries[r.i]
	var values []accuracy.Value
	var windows map[int32]memo.Window
	latency, compaction := 0.0, 0.0
	r.eachStep(r.i, r.routes[r.i], func(s step, first bool) {
		run := q.To[s.edge]
		c := &r.Memo.Cands[q.Vertices[run].ID]
		if c.Scan != nil {
			if windows == nil {
				windows = map[int32]memo.Window{}
			}
			wider := dag.Union(windows[run], r.Memo.Inputs[q.Vertices[s.port].ID].Window)
			latency, windows[run] = latency+cost.ScanLatency(c.Scan, wider.WidthMS-windows[run].WidthMS), wider
		}
		if first {
			latency, compaction = latency+cost.Latency(c.Candidate, 0), max(compaction, c.CompactionMS)
		}
		if first && c.Error != nil {
			values = append(values, r.Value(q.ID, q.Vertices[run].ID))
		}
	})
	if len(values) > 1 {
		if k := r.Rejected(q.ID, values); k >= 0 {
			r.shunOneOf(slices.Concat(values[k:], values[:k]))
			return false
		}
	}
	if latency += compaction; latency > r.LatencyLimit(q.ID) {
		r.haste = max(6*r.haste, max(price, 1e-9*r.prohibitive())/latency/16)
		return false
	}
	return true
}
