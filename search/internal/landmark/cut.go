package landmark

import (
	"context"
	"math"
	"math/bits"
	"slices"
)

// cutter is LM-cut (Helmert and Domshlak, 2009), on what a node has not excluded.
type cutter struct {
	*view
	// By vertex: the cost that no landmark has taken yet, and the dearest path of such
	// costs that a plan must pay at or below it (h-max).
	rest, height []float64
	// stale has a bit for each vertex whose height may have fallen.
	stale []uint64
	// lowest is the first word of it that may have one.
	lowest int32
	// seen has the last cut that met each vertex.
	seen      []int
	cuts      int
	cut, zone []int32
}

func newCutter(g *view) *cutter {
	n := len(g.Vertices)
	return &cutter{view: g, rest: make([]float64, n), height: make([]float64, n), stale: make([]uint64, n/64+1), seen: make([]int, n)}
}

// run shares out rest among landmarks, until what is required costs nothing, or
// maxCutEffort is spent. It starts each from the required port that is highest.
func (c *cutter) run(ctx context.Context, found func(landmark []int32, amount float64)) {
	var goals []int32
	c.refresh()
	for _, v := range c.live {
		if c.state[v] == required && c.Vertices[v].Port {
			goals = append(goals, v)
		}
	}
	for stop, due := c.Effort+maxCutEffort, 0; c.Effort < stop && c.Charge(ctx, ticksPerEdge); {
		if before := c.Effort; before >= due {
			c.update()
			due = c.Effort + int(float64(c.Effort-before)*staleShare)
		}
		c.Effort += len(goals)
		goals = slices.DeleteFunc(goals, func(v int32) bool { return c.height[v] == 0 })
		if len(goals) == 0 {
			return
		}
		if !c.findCut(c.highest(goals)) {
			due = 0
			continue
		}
		amount := math.Inf(1)
		for _, v := range c.cut {
			amount = min(amount, c.rest[v])
		}
		for _, v := range c.cut {
			c.rest[v] -= amount
			c.markStale(v)
		}
		found(c.cut, amount)
	}
}

func (c *cutter) markStale(v int32) {
	c.stale[v/64] |= 1 << (v % 64)
	c.lowest = min(c.lowest, v/64)
}

// refresh finds all heights anew.
func (c *cutter) refresh() {
	clear(c.stale)
	c.findHeights(func(v int32) float64 { return c.rest[v] }, c.height)
}

// update brings the heights up to date, the first stale vertex first. On cycles one may fall
// many times, and past the effort of a refresh, it does that.
func (c *cutter) update() {
	for stop := c.Effort + effortPerPop*len(c.edges); int(c.lowest) < len(c.stale); c.Effort++ {
		if c.Effort > stop {
			c.refresh()
			return
		}
		word := &c.stale[c.lowest]
		if *word == 0 {
			c.lowest++
			continue
		}
		v := 64*c.lowest + int32(bits.TrailingZeros64(*word))
		*word &= *word - 1
		height := c.rest[v] + c.heightBelow(v, c.height)
		if height >= c.height[v] {
			continue
		}
		c.height[v] = height
		c.Effort += len(c.Above(v))
		for _, up := range c.Above(v) {
			if c.state[up] != excluded {
				c.markStale(up)
			}
		}
	}
}

// findCut grows LM-cut's goal zone: down from top through vertices of no remaining cost, by all runs of a port and
// the highest input of a run. The vertices with a cost on its border are a landmark. It fails if stale heights
// lead it to a free leaf.
func (c *cutter) findCut(top int32) bool {
	c.cuts++
	c.cut, c.zone = c.cut[:0], c.zone[:0]
	c.visit(top)
	for next := 0; next < len(c.zone); {
		v := c.zone[next]
		next++
		c.Effort += 1 + len(c.below[v])
		switch {
		case c.Vertices[v].Port:
			for _, run := range c.below[v] {
				c.visit(run)
			}
		case len(c.below[v]) == 0:
			return false
		case !c.needsSeen(v):
			c.visit(c.highest(c.below[v]))
		}
	}
	c.cut = slices.DeleteFunc(c.cut, c.needsSeen)
	return true
}

func (c *cutter) visit(v int32) {
	switch {
	case c.seen[v] == c.cuts:
	case c.rest[v] > 0:
		c.cut = append(c.cut, v)
	default:
		c.zone = append(c.zone, v)
	}
	c.seen[v] = c.cuts
}

// needsSeen reports whether every plan with v meets the cut further down.
func (c *cutter) needsSeen(v int32) bool {
	if c.Vertices[v].Port {
		return false
	}
	c.Effort += len(c.below[v])
	for _, to := range c.below[v] {
		if c.seen[to] == c.cuts {
			return true
		}
	}
	return false
}

func (c *cutter) highest(vertices []int32) int32 {
	highest := vertices[0]
	for _, v := range vertices[1:] {
		if c.height[v] > c.height[highest] {
			highest = v
		}
	}
	return highest
}
