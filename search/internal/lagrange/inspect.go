package lagrange

import (
	"context"
	"math"
)

// inspect marks the edges that reduced costs or dominance rule out of every plan below a cost. It also costs the
// plan made of each query's cheapest tree.
func (n *node) inspect(ctx context.Context, cheapest float64) error {
	n.dead = make([][]bool, len(n.queries))
	trees := tally{used: make([]bool, len(n.levels))}
	for _, m := range n.meters {
		trees.use = append(trees.use, m.used)
	}
	room := cheapest*(1+10*rounding) - n.bound
	err := n.eachReduced(ctx, func(q *query, w *scratch) {
		dead := make([]bool, len(q.To))
		for e := range dead {
			dead[e] = w.price[e] > room
		}
		n.takeCheapest(q, q.Root(), w, &trees)
		n.markDominated(q, dead, w)
		n.dead[q.position] = dead
	})
	for k := 1; k < len(trees.use); k++ {
		if trees.use[k] > n.meters[k].most {
			return err
		}
	}
	n.treesCost = trees.use[0]
	for l, used := range trees.used {
		if used {
			n.treesUse = append(n.treesUse, n.origin[l])
		}
	}
	return err
}

// fullCost is a level's whole cost. That of a limit or a pool is infinite, as there may be no room in it.
func (d *dual) fullCost(l int32) float64 {
	if d.levels[l].reward() {
		return 0
	}
	if d.levels[l].meter > 0 || d.levels[l].pool != nil {
		return inf
	}
	return d.levels[l].amount
}

// chargeInFull sets each charge to the whole cost of the levels that are not free. What a
// pool costs is left to the planner.
func (d *dual) chargeInFull(free []bool) {
	for k, l := range d.levelOf {
		d.charge[k] = 0
		if d.levels[l].pool != nil {
			d.charge[k] = math.MaxFloat32
		} else if !free[l] {
			d.charge[k] = d.fullCost(l)
		}
		if !d.lowest[k] {
			d.charge[k] += d.charge[k-1]
		}
	}
}

// tally is the levels that some trees use, and their use by meter.
type tally struct {
	used []bool
	use  []float64
}

// takeCheapest follows the cheapest tree below a run, and adds it to a tally.
func (d *dual) takeCheapest(q *query, run int32, w *scratch, t *tally) {
	for _, port := range q.Below(run) {
		best, least := int32(0), inf
		for e := q.First[port]; e < q.First[port+1]; e++ {
			if price := d.charged(q, e) + w.value[q.To[e]]; price < least {
				best, least = e, price
			}
		}
		for _, top := range q.usesOf(best) {
			for k := d.bottom(top); k <= top; k++ {
				if l := d.levelOf[k]; !t.used[l] {
					t.used[l] = true
					t.use[d.levels[l].meter] += d.levels[l].amount
				}
			}
		}
		t.use[0] += q.own[best]
		d.takeCheapest(q, q.To[best], w, t)
	}
}

// bottom is the first of the entries that come with entry k.
func (d *dual) bottom(k int32) int32 {
	for !d.lowest[k] {
		k--
	}
	return k
}

// markDominated marks the edges that cost more with every level free than
// another way out of their port does with none free.
func (d *dual) markDominated(q *query, dead []bool, w *scratch) {
	hopeful, sure := w.value, w.smooth
	for v, vertex := range q.Vertices {
		hopeful[v], sure[v] = 0, 0
		if !vertex.Port {
			for _, port := range q.Below(int32(v)) {
				hopeful[v] += hopeful[port]
				sure[v] += sure[port]
			}
			continue
		}
		hopeful[v], sure[v] = inf, inf
		for e := q.First[v]; e < q.First[v+1]; e++ {
			full := q.own[e] + sure[q.To[e]]
			for _, top := range q.usesOf(e) {
				for k := d.bottom(top); k <= top; k++ {
					full += d.fullCost(d.levelOf[k])
				}
			}
			hopeful[v] = min(hopeful[v], d.leastPrice(q, e)+hopeful[q.To[e]])
			sure[v] = min(sure[v], full)
		}
		for e := q.First[v]; e < q.First[v+1]; e++ {
			dead[e] = dead[e] || d.leastPrice(q, e)+hopeful[q.To[e]] > sure[v]*(1+10*rounding)
		}
	}
}

// leastPrice is an edge's price with every level free. It is -Inf, so that the edge is never dominated, if
// minimum_queries or a negative weight in a constraint may need it.
func (d *dual) leastPrice(q *query, e int32) float64 {
	for k := 0; len(d.pools)+len(d.meters) > 1 && k < len(q.usesOf(e)); k++ {
		if l := &d.levels[d.levelOf[q.usesOf(e)[k]]]; l.reward() || l.pool != nil && l.pool.run.Signed {
			return -inf
		}
	}
	return q.own[e]
}
