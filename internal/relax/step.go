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
func (n *net) Step(ctx context.Context, temperature float64) error {
	s := softAt(temperature)
	err := n.eachQuery(ctx, func(q *query, w *scratch) {
		n.ascend(q, n.stake, &s, w)
		n.descend(q, &s, w)
	})
	if err != nil {
		return err
	}
	bound, smooth := n.paid, n.paid
	for i := range n.queries {
		bound, smooth = bound+n.queries[i].value, smooth+n.queries[i].smooth
	}
	if bound *= 1 - 1e-13; bound > n.bound { // less what rounding may have added
		n.bound = bound
		copy(n.best, n.stake)
	}
	carry := momentum
	if smooth < n.smooth {
		carry, n.stride = 0, max(shortestStride, 0.7*n.stride)
	}
	n.smooth, n.stride = smooth, min(longestStride, 1.03*n.stride)
	threads := len(n.scratch)
	return par.For(ctx, threads, threads, func(t int) {
		for l := t * len(n.cost) / threads; l < (t+1)*len(n.cost)/threads; l++ {
			n.move(l, temperature, carry, &n.scratch[t])
		}
	})
}

func (n *net) eachQuery(ctx context.Context, body func(*query, *scratch)) error {
	threads := len(n.scratch)
	err := par.For(ctx, threads, threads, func(t int) {
		for i := t; i < len(n.queries) && ctx.Err() == nil; i += threads {
			body(&n.queries[i], &n.scratch[t])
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
func (n *net) move(level int, temperature, carry float64, w *scratch) {
	members, cost := n.membersOf(int32(level)), n.cost[level]
	stakes, weights := w.stakes[:0], w.weights[:0]
	for _, k := range members {
		slack := n.slack[k]
		weight := n.stride * cost / (cost + math.Abs(slack) + temperature)
		stakes, weights = append(stakes, n.stake[k]-weight*slack), append(weights, weight)
	}
	w.stakes, w.weights = stakes, weights
	project(stakes, weights, cost)
	negative := false
	for i, k := range members {
		n.previous[k], stakes[i] = stakes[i], stakes[i]+carry*(stakes[i]-n.previous[k])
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
		n.stake[k] = stakes[i] * min(1, cost/sum)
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
