package lagrange

import (
	"cmp"
	"context"
	"math"

	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/search/internal/branchless"
)

// Step takes the bound at the present multipliers, then moves them once. The
// temperature is a cost, and should not rise from step to step.
func (d *dual) Step(ctx context.Context, temperature float64) error {
	err := d.eachQuery(ctx, func(q *query, w *scratch) {
		s := softAt(temperature * cmp.Or(q.heat, 1))
		d.ascend(q, d.multiplier, &s, w)
		d.descend(q, &s, w)
	})
	if err == nil {
		err = par.Workers(ctx, len(d.scratch), len(d.pools), func(_, k int) { d.priceColumns(d.pools[k], temperature) })
	}
	if err != nil {
		return err
	}
	smooth := d.takeBound()
	unpriced := smooth
	d.ticks += ticksPerEdge*(d.size+len(d.levelOf)) + ticksPerQuery*len(d.queries)
	for _, l := range d.pools {
		d.ticks += d.levels[l].pool.ticks
		unpriced += d.levels[l].pool.unpriced - d.levels[l].pool.smooth
	}
	carry := momentum
	if unpriced < d.smooth {
		carry = 0
		d.stride = max(shortestStride, shorten*d.stride)
	}
	d.gain = smooth - d.smooth
	d.smooth = smooth
	d.held++
	d.stride = min(longestStride, lengthen*d.stride)
	d.movePrices(temperature)
	threads := len(d.scratch)
	return par.For(ctx, threads, func(t int) {
		for l := t * len(d.levels) / threads; l < (t+1)*len(d.levels)/threads; l++ {
			d.move(int32(l), temperature, carry, &d.scratch[t])
		}
	})
}

// Cool returns the temperature for the next step.
func (d *dual) Cool(temperature float64) float64 {
	if d.held < mostHeld && (d.held < leastHeld || d.gain < 0 || d.gain > settled*d.hidden) {
		return temperature
	}
	d.held = 0
	return cooling * temperature
}

// Hidden is how far the smoothed bound is below the exact one: about what cooling may yet bring.
func (d *dual) Hidden() float64 { return d.hidden }

// takeBound keeps the multipliers if their bound is the best so far, and returns the smoothed one.
func (d *dual) takeBound() (smooth float64) {
	bound, size := d.constant()
	smooth = bound
	for i := range d.queries {
		bound += d.queries[i].value
		size += math.Abs(d.queries[i].value)
		smooth += d.queries[i].smooth
	}
	for _, l := range d.pools {
		bound += d.levels[l].pool.loss
		smooth += d.levels[l].pool.smooth
		for _, k := range d.membersOf(l) {
			size += 2 * math.Abs(d.multiplier[k])
		}
	}
	d.hidden = bound - smooth
	bound -= rounding * size
	if bound > d.bound {
		d.bound = bound
		copy(d.best, d.multiplier)
		for k := range d.meters {
			d.meters[k].best = d.meters[k].price
		}
	}
	return smooth
}

func (d *dual) eachQuery(ctx context.Context, body func(*query, *scratch)) error {
	return par.Workers(ctx, len(d.scratch), len(d.queries), func(worker, i int) { body(&d.queries[i], &d.scratch[worker]) })
}

// move shifts the multipliers of one level towards the branches with the least
// reduced cost. It is a projected gradient step on the smoothed bound, with
// momentum; a branch far from using the level moves by a share of the level's cost.
// The levels of one resource move together, so each takes a shorter step.
func (d *dual) move(l int32, temperature, carry float64, w *scratch) {
	if d.levels[l].pool != nil {
		d.moveOffers(l, temperature, carry)
		return
	}
	members, cost := d.membersOf(l), d.cost(l)
	change := d.meters[d.levels[l].meter].change
	if len(members) == 1 || cost <= 0 || change == inf {
		each := min(cost, cost/float64(len(members))) // all of a reward
		for _, k := range members {
			d.multiplier[k], d.previous[k] = each, each
		}
		return
	}
	members = d.movable(members, w)
	whole := cost * float64(d.levels[l].spread)
	moved, weights := w.moved[:0], w.weights[:0]
	var fall, paying float64
	for _, k := range members {
		weight := d.stride * cost / (whole + math.Abs(d.reduced[k]) + temperature)
		moved = append(moved, change*d.multiplier[k]-weight*d.reduced[k])
		weights = append(weights, weight)
		pays := d.multiplier[k] > 0
		fall, paying = fall+branchless.If(pays, weight*d.reduced[k]), paying+branchless.If(pays, weight)
	}
	w.moved, w.weights = moved, weights
	project(moved, weights, cost, fall/paying)
	negative := false
	for i, k := range members {
		previous := change * d.previous[k]
		d.previous[k] = moved[i]
		moved[i] += carry * (moved[i] - previous)
		negative = negative || moved[i] < 0
	}
	if negative {
		project(moved, weights, cost, 0)
	}
	sum := 0.0
	for _, multiplier := range moved {
		sum += multiplier
	}
	// The bound is valid only if the multipliers do not exceed the cost.
	if !(sum > 0 && sum < inf) {
		return
	}
	scale := min(1, cost/sum)
	for i, k := range members {
		d.multiplier[k] = scale * moved[i]
	}
}

// movable returns the members whose multipliers a step may change. It leaves out those at 0 whose reduced cost is
// above that of every member with a positive multiplier.
func (d *dual) movable(members []int32, w *scratch) []int32 {
	highest := -inf
	for _, k := range members {
		if branchless.Bit(d.multiplier[k] > 0)&branchless.Bit(d.reduced[k] > highest) != 0 {
			highest = d.reduced[k]
		}
	}
	w.members = append(w.members[:0], members...)
	n := 0
	for _, k := range members {
		w.members[n] = k
		n += branchless.Bit(d.reduced[k] <= highest) | branchless.Bit(d.previous[k] > 0)
	}
	return w.members[:n]
}

// project is the weighted projection onto the simplex of sum total: it adds shift times its weight to each value,
// and clips at 0. Newton's method finds shift from a guess, and decreases monotonically after its first step.
func project(values, weights []float64, total, shift float64) {
	weights = weights[:len(values)]
	for first := true; ; first = false {
		sum, weight := 0.0, 0.0
		for i, value := range values {
			stays := !(value+shift*weights[i] <= 0)
			sum, weight = sum+branchless.If(stays, value), weight+branchless.If(stays, weights[i])
		}
		next := (total - sum) / weight
		if !first && !(next < shift) {
			break
		}
		shift = next
	}
	for i, value := range values {
		value += shift * weights[i]
		values[i] = branchless.If(value > 0, value)
	}
}
