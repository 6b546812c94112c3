package landmark

import (
	"math"
	"slices"
)

// unit is an amount of which every cost is a multiple, or 0. It lets a bound be rounded up.
type unit float64

func commonUnit(costs []float64) unit {
	least, total := math.Inf(1), 0.0
	for _, cost := range costs {
		total += cost
		if cost > 0 {
			least = min(least, cost)
		}
	}
	for parts := 1.0; parts <= maxParts && total > 0 && total < maxUnits*least/parts; parts++ {
		uneven := func(cost float64) bool { return math.Abs(math.Remainder(cost, least/parts)) > rounding*cost }
		if !slices.ContainsFunc(costs, uneven) {
			return unit(least / parts)
		}
	}
	return 0
}

// roundUp is the least cost that a plan can have, at or above a bound.
func (u unit) roundUp(bound float64) float64 {
	if u == 0 {
		return bound
	}
	const shy = 1 - 10*rounding
	return math.Ceil(shy*bound/float64(u)) * float64(u) * shy
}

// suffices is the cutoff for a cost: any bound above it rounds up to at least that cost.
func (u unit) suffices(cost float64) float64 {
	if u == 0 {
		return cost
	}
	top := u.roundUp(cost)
	return top - float64(u) + 100*rounding*top
}
