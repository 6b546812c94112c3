package route

import (
	"math"
	"slices"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/memo"
)

// Guide changes the prices of a query's edges, which come as what each would
// add to the plan so far. A nil Guide leaves them.
type Guide func(query int, prices []float64)

// router finds one query's route.
type router struct {
	*Planner
	i     int
	q     *contexts.Query
	guide Guide
	// latencyPrice is the Lagrange multiplier of the latency limit, raised until that is met.
	latencyPrice float64
	// avoid holds the candidates that this route may not use, and discouraged the
	// guarantees that it uses only where it must, at a surcharge.
	avoid       []int32
	discouraged []memo.Error
	surcharge   float64
	// budget is the effort up to which the route may be priced again.
	budget int
	// clash is the candidate that left an input with no producer, or -1.
	clash int32
	// In a graph with cycles, order lists the vertices so that each cheapest tree comes before its
	// readers, and rank is its inverse. The route takes no edge against it, and so closes no cycle.
	order, rank []int32
}

// insert gives an unplanned query a route within its latency and accuracy
// limits, and reports whether it found one.
func (p *Planner) insert(i int, guide Guide) bool {
	r := router{Planner: p, i: i, q: p.Queries[i], guide: guide}
	root := r.q.Root()
	for range maxAttempts {
		r.budget = p.Effort + repricingBudget
		r.clash, r.order = -1, nil
		r.findTrees()
		if math.IsInf(p.value[root], 1) {
			return false
		}
		clear(p.seen[:root+1])
		before := p.priced()
		if r.descend(root) && r.withinLimits(p.priced()-before) {
			return true
		}
		p.remove(i)
		if r.clash >= 0 {
			r.avoid = append(r.avoid, r.clash)
		}
	}
	return false
}

// priceEdges sets each edge's price to what it would add to the plan, as the guide sees it.
func (r *router) priceEdges() {
	costs, prices := &r.Costs[r.i], r.price[:len(r.q.To)]
	r.Effort += len(prices)
	for e := range prices {
		price := costs.Own[e]
		for _, item := range costs.Items(int32(e)) {
			if more := item.Amount - r.paid[item.Resource]; more > 0 {
				price += r.Prices[item.Meter] * more
			}
		}
		prices[e] = price
	}
	if r.guide != nil {
		r.guide(r.i, prices)
	}
	r.priceScans(r.i, prices)
	r.pricePlaces(r.i, prices)
	r.priceSwitches(r.i, prices)
}

// findTrees prices the edges, then finds the cheapest tree below each vertex.
func (r *router) findTrees() {
	r.priceEdges()
	r.sweep()
}

// sweep finds the cheapest tree below each vertex, and returns the root's.
func (r *router) sweep() float64 {
	q := r.q
	if r.avoid != nil || r.discouraged != nil || r.banned[r.i] != nil || r.latencyPrice > 0 {
		for v, vertex := range q.Vertices {
			for e := q.First[v]; vertex.Port && e < q.First[v+1]; e++ {
				r.price[e] += r.surchargeOn(step{int32(v), e})
			}
		}
		r.Effort += len(q.To)
	}
	if !q.Cyclic {
		for v := range int32(len(q.Vertices)) {
			r.evaluateVertex(v)
		}
		return r.value[q.Root()]
	}
	if r.order == nil {
		r.orderCycles()
	}
	for _, v := range r.order {
		for e := q.First[v]; e < q.First[v+1]; e++ {
			if r.rank[q.To[e]] > r.rank[v] {
				r.price[e] = math.Inf(1)
			}
		}
		r.evaluateVertex(v)
	}
	return r.value[q.Root()]
}

func (r *router) evaluateVertex(v int32) {
	if r.q.Vertices[v].Port {
		_, r.value[v] = r.cheapest(v)
		return
	}
	total := 0.0
	for _, port := range r.q.Below(v) {
		total = add(total, r.value[port])
	}
	r.value[v] = total
}

// orderCycles sets order and rank, at the present prices.
func (r *router) orderCycles() {
	const settleEffort = 4
	q := r.q
	if r.cyclic[r.i] == nil {
		r.cyclic[r.i] = digraph.NewAndOr(digraph.Graph{First: q.First, To: q.To}, func(v int32) bool { return q.Vertices[v].Port })
	}
	r.Effort += settleEffort * len(q.To)
	r.order = r.cyclic[r.i].Settle(func(port, e int32) float64 {
		if !r.agrees(r.i, step{port, e}) {
			return math.Inf(1)
		}
		return r.price[e]
	}, r.value)
	r.rank = slices.Repeat([]int32{math.MaxInt32}, len(q.Vertices))
	for at, v := range r.order {
		r.rank[v] = int32(at)
	}
}

// cheapest returns the best edge out of a port that agrees with the other routes, or -1.
func (r *router) cheapest(port int32) (edge int32, value float64) {
	edge, value = -1, math.Inf(1)
	for e := r.q.First[port]; e < r.q.First[port+1]; e++ {
		if here := r.price[e] + r.value[r.q.To[e]]; here < value && r.agrees(r.i, step{port, e}) {
			edge, value = e, here
		}
	}
	return edge, value
}

func add(a, b float64) float64 {
	if a+b > dearest && !math.IsInf(a, 1) && !math.IsInf(b, 1) {
		return dearest
	}
	return a + b
}

// prohibitive is more than any route costs at the present prices.
func (r *router) prohibitive() float64 {
	total := 1e-200 // positive even where all is free
	for _, price := range r.price[:len(r.q.To)] {
		if !math.IsInf(price, 1) {
			total += 2 * math.Abs(price)
		}
	}
	return total
}

// surchargeOn is what the bans and the prices of this route add to a step.
func (r *router) surchargeOn(s step) float64 {
	candidate := r.q.Vertices[r.q.To[s.edge]].ID
	if r.banned[r.i][candidate] || slices.Contains(r.avoid, candidate) {
		return math.Inf(1)
	}
	c := r.Index.Candidates[candidate].Candidate
	penalty := r.latencyPrice * cost.DelayOf(c, r.window(s).WidthMS).MS()
	if c.Error != nil && slices.Contains(r.discouraged, *c.Error) {
		penalty += r.surcharge
	}
	return penalty
}

func (r *router) window(s step) memo.Window { return r.Index.Inputs[r.q.Vertices[s.port].ID].Window }

// agrees reports whether a step reads what its slots already do, if anything.
func (p *Planner) agrees(i int, s step) bool {
	run := p.Queries[i].To[s.edge]
	candidate := p.Queries[i].Vertices[run].ID
	free := func(slot int32) bool { return slot < 0 || p.readers[slot] == 0 || p.chosen[slot] == candidate }
	return free(p.slots[i][s.port]) && free(p.slots[i][run])
}

// descend takes the cheapest edge out of each port of a run, and goes on down.
func (r *router) descend(run int32) bool {
	q := r.q
	r.seen[run] = true
	for n, port := range q.Below(run) {
		if r.seen[port] {
			continue
		}
		r.seen[port] = true
		// What the earlier inputs took is now decided, and paid for.
		if n > 0 && q.Overlaps(run) && r.Effort < r.budget {
			r.findTrees()
		}
		edge, _ := r.cheapest(port)
		if edge < 0 {
			r.clash = q.Vertices[run].ID
			if slot := r.slots[r.i][port]; slot >= 0 && r.readers[slot] > 0 {
				r.clash = r.chosen[slot]
			}
			return false
		}
		first := !r.seen[q.To[edge]]
		r.take(r.i, step{port, edge}, first)
		if first && !r.descend(q.To[edge]) {
			return false
		}
	}
	return true
}

// withinLimits checks the route by itself; if it fails, the next will differ.
func (r *router) withinLimits(price float64) bool {
	if !r.accurate() {
		return false
	}
	limit := r.Checker.LatencyLimit(r.q.ID)
	if math.IsInf(limit, 1) {
		return true
	}
	latency := r.latency()
	if latency > limit {
		// The first price makes latency a sixteenth of the route's; few attempts must span many powers of ten.
		r.latencyPrice = max(6*r.latencyPrice, max(price, 1e-9*r.prohibitive())/latency/16)
	}
	return latency <= limit
}

// accurate checks the route's errors, and discourages one of them if they are too many.
func (r *router) accurate() bool {
	var values []accuracy.Value
	r.eachStep(r.i, r.routes[r.i], func(s step, first bool) {
		if candidate := r.q.Vertices[r.q.To[s.edge]].ID; first && r.Index.Candidates[candidate].Error != nil {
			values = append(values, r.Checker.Value(r.q.ID, candidate))
		}
	})
	if len(values) < 2 {
		return true
	}
	k := r.Checker.Rejected(r.q.ID, values)
	if k < 0 {
		return true
	}
	r.surcharge = max(r.surcharge, r.prohibitive())
	for _, v := range slices.Concat(values[k:], values[:k]) {
		if !slices.Contains(r.discouraged, v.Error) {
			r.discouraged = append(r.discouraged, v.Error)
			break
		}
	}
	return false
}

// latency is the route's, if no other query widens its scans.
func (r *router) latency() float64 {
	route := r.routes[r.i]
	var delay cost.Delay
	r.eachStep(r.i, route, func(s step, first bool) {
		if !first {
			return
		}
		run := r.q.To[s.edge]
		c := r.Index.Candidates[r.q.Vertices[run].ID].Candidate
		var window memo.Window
		for k := 0; c.Scan != nil && k < len(route); k++ {
			if r.q.To[route[k].edge] == run {
				window = window.Union(r.window(route[k]))
			}
		}
		delay = delay.Plus(cost.DelayOf(c, window.WidthMS))
	})
	return delay.MS()
}
