package edgecost

import (
	"context"
	"math"

	"github.com/coplan/coplan/internal/work"
)

// ticksToSweep is the work of Bound, for each edge.
const ticksToSweep = 10

// Bound is a lower bound on the objective that takes one pass and no multipliers: one query pays
// for all that it asks for, and the others only for what is their own. It is exact where they all want the same.
func (t *Table) Bound(ctx context.Context) float64 {
	type tree struct{ own, all float64 }
	var below []tree
	var own, shared float64
	for i, q := range t.Queries {
		if !q.Tree() {
			continue
		}
		if work.Spend(ctx, ticksToSweep*len(q.To)) != nil {
			break
		}
		below = below[:0]
		for v, vertex := range q.Vertices {
			var here tree
			if vertex.Port {
				here = tree{math.Inf(1), math.Inf(1)}
			}
			for e := q.First[v]; e < q.First[v+1]; e++ {
				to, price := below[q.To[e]], t.Costs[i].Own[e]
				if vertex.Port {
					here = tree{min(here.own, to.own+price), min(here.all, to.all+price+t.Costs[i].asked(e))}
				} else {
					here = tree{here.own + to.own, here.all + to.all}
				}
			}
			below = append(below, here)
		}
		root := below[q.Root()]
		own, shared = own+root.own, max(shared, root.all-root.own)
	}
	return own + shared
}

// asked is all that an edge asks for of the objective's resources.
func (c *Costs) asked(edge int32) (total float64) {
	for _, item := range c.Items(edge) {
		if item.Meter == Objective {
			total += item.Amount
		}
	}
	return total
}
