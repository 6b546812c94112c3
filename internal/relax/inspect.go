package relax

import (
	"context"
	"math"
)

// mostFractional is the dearest level that is neither surely used nor surely
// unused, by the slacks of the last step; or -1 if there is no level.
func (n *net) mostFractional(temperature float64) int32 {
	best, most := int32(-1), -1.0
	for l := range int32(len(n.cost)) {
		use := 0.0
		for _, k := range n.membersOf(l) {
			if n.stake[k] > 0 && n.slack[k] < softRange*temperature {
				use += n.stake[k] * min(1, math.Exp(-n.slack[k]/temperature))
			}
		}
		if doubt := use * (1 - use/n.cost[l]); doubt > most {
			best, most = l, doubt
		}
	}
	return best
}

// markDead finds the edges that no cheaper plan needs. On the way it costs the
// plan of every query's cheapest tree.
func (b *brancher) markDead(ctx context.Context, c *node) error {
	c.dead = make([][]bool, len(c.queries))
	used, total := make([]bool, len(c.cost)), c.paid
	room := b.cheapest*(1+1e-12) - c.bound
	err := c.eachSlack(ctx, func(q *query, w *scratch) {
		dead := make([]bool, len(q.To))
		for e := range dead {
			dead[e] = w.price[e] > room
		}
		total += c.takeCheapest(q, q.Root(), w, used)
		c.markDominated(q, dead, w)
		c.dead[q.position] = dead
	})
	if err != nil || total >= b.cheapest*(1-1e-12) {
		return err
	}
	b.cheapest = total
	free := make([]bool, len(b.cost))
	for l, origin := range c.origin {
		free[origin] = used[l]
	}
	for _, l := range c.opened {
		free[l] = true
	}
	b.chargeInFull(free)
	b.watcher.Found()
	return nil
}

// chargeInFull sets each charge to the whole cost of the levels that are not free.
func (n *net) chargeInFull(free []bool) {
	for k, l := range n.level {
		if n.charge[k] = 0; !free[l] {
			n.charge[k] = n.cost[l]
		}
		if !n.lowest[k] {
			n.charge[k] += n.charge[k-1]
		}
	}
}

// takeCheapest follows the cheapest tree below a run, marks the levels that it
// uses, and returns what it adds to the plan's cost.
func (n *net) takeCheapest(q *query, run int32, w *scratch, used []bool) (cost float64) {
	for _, port := range q.Below(run) {
		best, least := int32(0), inf
		for e := q.First[port]; e < q.First[port+1]; e++ {
			price := q.own[e] + w.value[q.To[e]]
			for _, k := range q.usesOf(e) {
				price += n.charge[k]
			}
			if price < least {
				best, least = e, price
			}
		}
		for _, k := range q.usesOf(best) {
			for ; !used[n.level[k]]; k-- {
				if used[n.level[k]], cost = true, cost+n.cost[n.level[k]]; n.lowest[k] {
					break
				}
			}
		}
		cost += q.own[best] + n.takeCheapest(q, q.To[best], w, used)
	}
	return cost
}

// markDominated marks the edges that cost more with every level free than
// another way out of their port does with none free.
func (n *net) markDominated(q *query, dead []bool, w *scratch) {
	hopeful, sure := w.value, w.smooth
	for v, vertex := range q.Vertices {
		hopeful[v], sure[v] = 0, 0
		if !vertex.Port {
			for _, port := range q.Below(int32(v)) {
				hopeful[v], sure[v] = hopeful[v]+hopeful[port], sure[v]+sure[port]
			}
			continue
		}
		hopeful[v], sure[v] = inf, inf
		for e := q.First[v]; e < q.First[v+1]; e++ {
			full := q.own[e] + sure[q.To[e]]
			for _, k := range q.usesOf(e) {
				for full += n.cost[n.level[k]]; !n.lowest[k]; full += n.cost[n.level[k]] {
					k--
				}
			}
			hopeful[v], sure[v] = min(hopeful[v], q.own[e]+hopeful[q.To[e]]), min(sure[v], full)
		}
		for e := q.First[v]; e < q.First[v+1]; e++ {
			dead[e] = dead[e] || q.own[e]+hopeful[q.To[e]] > sure[v]*(1+1e-12)
		}
	}
}
