package relax

import (
	"context"
	"math"

	"github.com/coplan/coplan/internal/par"
)

const (
	// A plan passes several shared resources, whose stakes all move at once, so
	// each may close only a part of its own difference. The stride shrinks when
	// a step overshoots, and recovers slowly.
	firstStride, longestStride, shortestStride = 0.3, 0.5, 0.01
	momentum                                   = 0.9
	// minShare is the number of edges that is worth a goroutine.
	minShare = 20_000
)

// Step takes the bound at the present stakes, then moves them once. The
// temperature is a cost, and should not rise from step to step.
func (r *Relaxation) Step(ctx context.Context, temperature float64) error {
	s := softAt(temperature)
	err := r.eachQuery(ctx, func(q *query, w *scratch) {
		r.ascend(q, r.stake, &s, w)
		r.descend(q, &s, w)
	})
	if err != nil {
		return err
	}
	bound, smooth := 0.0, 0.0
	for i := range r.queries {
		bound, smooth = bound+r.queries[i].value, smooth+r.queries[i].smooth
	}
	if bound *= 1 - 1e-13; bound > r.Bound { // less what rounding may have added
		r.Bound = bound
		copy(r.best, r.stake)
	}
	carry := momentum
	if smooth < r.smooth {
		carry, r.stride = 0, max(shortestStride, 0.7*r.stride)
	}
	r.smooth, r.stride = smooth, min(longestStride, 1.03*r.stride)
	n := len(r.scratch)
	return par.For(ctx, n, n, func(t int) {
		for l := t * len(r.cost) / n; l < (t+1)*len(r.cost)/n; l++ {
			r.move(l, temperature, carry, &r.scratch[t])
		}
	})
}

func (r *Relaxation) eachQuery(ctx context.Context, body func(*query, *scratch)) error {
	n := len(r.scratch)
	err := par.For(ctx, n, n, func(t int) {
		for i := t; i < len(r.queries) && ctx.Err() == nil; i += n {
			body(&r.queries[i], &r.scratch[t])
		}
	})
	if err != nil {
		return err
	}
	return ctx.Err()
}

// move shifts the stakes in one level towards the branches with the least
// slack. It is a projected gradient step on the smoothed bound, with momentum;
// a branch far from using the level moves by a share of the level's cost.
func (r *Relaxation) move(level int, temperature, carry float64, w *scratch) {
	members, cost := r.members[r.first[level]:r.first[level+1]], r.cost[level]
	stakes, weights := w.stakes[:0], w.weights[:0]
	for _, k := range members {
		slack := r.slack[k]
		weight := r.stride * cost / (cost + math.Abs(slack) + temperature)
		stakes, weights = append(stakes, r.stake[k]-weight*slack), append(weights, weight)
	}
	w.stakes, w.weights = stakes, weights
	project(stakes, weights, cost)
	negative := false
	for i, k := range members {
		r.previous[k], stakes[i] = stakes[i], stakes[i]+carry*(stakes[i]-r.previous[k])
		negative = negative || stakes[i] < 0
	}
	if negative {
		project(stakes, weights, cost)
	}
	sum := 0.0
	for _, stake := range stakes {
		sum += stake
	}
	// The bound is valid only if the stakes do not exceed the cost.
	if !(sum > 0 && sum < inf) {
		return
	}
	for i, k := range members {
		r.stake[k] = stakes[i] * min(1, cost/sum)
	}
}

// project makes the stakes add up to total, none negative, by adding the same
// multiple of its weight to each (Michelot's method).
func project(stakes, weights []float64, total float64) {
	shift := inf
	for {
		sum, weight := 0.0, 0.0
		for i, stake := range stakes {
			if stake+shift*weights[i] > 0 {
				sum, weight = sum+stake, weight+weights[i]
			}
		}
		next := (total - sum) / weight
		if !(next < shift) {
			break
		}
		shift = next
	}
	for i := range stakes {
		if stakes[i] += shift * weights[i]; !(stakes[i] > 0) {
			stakes[i] = 0
		}
	}
}

// Settled reports whether no step can move the bound: nothing is shared.
func (r *Relaxation) Settled() bool { return len(r.cost) == 0 }
