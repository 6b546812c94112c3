package landmark

import (
	"math"
	"slices"

	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/search/internal/andor"
	"github.com/coplan/coplan/search/internal/branchless"
)

// relaxation is the LP of a node, solved by the proximal method of multipliers: each
// step stays near the last point, and finds its duals one row at a time.
// The bound is that of the duals, so it holds however far they are from their optimum.
type relaxation struct {
	*view
	cutter *cutter
	rows   []row
	sums   []sum
	// andOr is for rounding in a cyclic graph.
	andOr *digraph.AndOr
	// By vertex: the last point, the reduced cost, and the next point before it is clipped to [0, 1].
	x, reduced, next []float64
	// stride is how far a unit of reduced cost moves the point.
	stride float64
	// value is the bound of the present duals.
	value float64
	// rounds counts the separations.
	rounds int
}

func newRelaxation(g *andor.Graph, stride float64) relaxation {
	n, all := len(g.Vertices), newView(g)
	return relaxation{
		view: all, cutter: newCutter(all), stride: stride,
		x: make([]float64, n), reduced: make([]float64, n), next: make([]float64, n),
	}
}

// narrow restricts the LP to a node's states. It returns false if they are infeasible.
func (lp *relaxation) narrow(states []state) bool {
	if !lp.show(states) || slices.ContainsFunc(lp.sums, lp.exceeded) {
		return false
	}
	lp.rows = lp.liveRows(lp.rows)
	lp.price()
	return true
}

// one is the bits of 1.0. From 0 up, floats are in the order of their bits, and integers need no branch.
const one = 0x3ff << 52

// clip limits z to [0, 1].
func clip(z float64) float64 {
	return math.Float64frombits(uint64(min(max(int64(math.Float64bits(z)), 0), one)))
}

// inside is the slope of clip.
func inside(z float64) int { return branchless.Bit(math.Float64bits(z)-1 < one-1) }

// price computes the reduced costs, the bound and the next point from the duals.
func (lp *relaxation) price() {
	for _, v := range lp.live {
		lp.reduced[v] = lp.Cost[v]
	}
	size := 0.0
	for i := range lp.rows {
		r := &lp.rows[i]
		if r.dual == 0 {
			continue
		}
		dual := r.sign * r.dual
		lp.reduced[r.head] += dual
		for _, v := range r.members {
			lp.reduced[v] -= dual
		}
		size += r.dual * float64(1+len(r.members))
		lp.Effort += len(r.members)
	}
	lp.Effort += len(lp.live) + len(lp.rows)
	lp.value = -rounding*size + lp.priceSums()
	for _, v := range lp.live {
		lp.next[v] = lp.x[v] - lp.stride*lp.reduced[v]
		if lp.state[v] == required {
			lp.next[v] = math.Inf(1)
		}
		if lp.state[v] == required || lp.reduced[v] < 0 {
			lp.value += lp.reduced[v]
		}
	}
}

// step sweeps the rows both ways, and moves the point.
func (lp *relaxation) step() {
	for i := range lp.rows {
		lp.relax(&lp.rows[i])
	}
	for i := range lp.sums {
		lp.relaxSum(&lp.sums[i])
	}
	for i := len(lp.rows) - 1; i >= 0; i-- {
		lp.relax(&lp.rows[i])
	}
	for _, v := range lp.live {
		lp.x[v] = clip(lp.next[v])
	}
	lp.price()
}

// relax moves a row's dual towards where the row is just met, by one step of Newton's
// method, and one of the secant method if that went too far.
func (lp *relaxation) relax(r *row) {
	lp.Effort++
	if r.dual == 0 && r.sign == atLeast && lp.next[r.head] <= 0 {
		return
	}
	slack, slope := lp.slack(r)
	if slack == 0 || slack > 0 && r.dual == 0 {
		return
	}
	shift := -slack / max(slope, 1)
	if least := -r.dual * lp.stride; shift < least {
		shift = least
	}
	if after := lp.shift(r, shift); after*slack < 0 {
		back := shift * after / (slack - after)
		lp.shift(r, back)
		shift += back
	}
	r.dual += shift / lp.stride
	if r.dual*lp.stride < negligible {
		r.dual = 0
	}
}

// slack is a row's at the next point, and slope its rate of change under shift.
func (lp *relaxation) slack(r *row) (slack, slope float64) {
	lp.Effort += 2 + len(r.members)
	next := lp.next
	slack, moving := -clip(next[r.head]), inside(next[r.head])
	for _, v := range r.members {
		slack, moving = slack+clip(next[v]), moving+inside(next[v])
	}
	return r.sign * slack, float64(moving)
}

// shift moves the next point towards meeting a row, and returns the slack there.
func (lp *relaxation) shift(r *row, by float64) (slack float64) {
	lp.Effort += 1 + len(r.members)/2
	next, by := lp.next, r.sign*by
	next[r.head] -= by
	slack = -clip(next[r.head])
	for _, v := range r.members {
		z := next[v] + by
		next[v], slack = z, slack+clip(z)
	}
	return r.sign * slack
}

// fix is reduced-cost fixing against a cutoff. It reports whether it fixed any vertex.
//
// A plan with a vertex pays the reduced costs of a path down to it, and of one below it.
func (lp *relaxation) fix(cost float64) (fixed bool) {
	room := cost - lp.value
	height, depth := lp.cutter.height, lp.cutter.rest
	extra := func(v int32) float64 {
		if lp.state[v] == required || lp.reduced[v] < 0 {
			return 0
		}
		return lp.reduced[v]
	}
	lp.findHeights(extra, height)
	for _, v := range lp.live {
		depth[v] = math.Inf(1)
	}
	depth[lp.Root()] = 0
	tooDear := func(v int32) bool { return lp.state[v] != required && depth[v]+height[v] > room }
	lp.push(lp.Root(), 0)
	lp.walk(func(v int32, through float64) {
		for _, to := range lp.below[v] {
			if through >= depth[to] {
				continue
			}
			if depth[to] = through; !tooDear(to) {
				lp.push(to, through+extra(to))
			}
		}
	})
	for _, v := range lp.live {
		if tooDear(v) {
			lp.state[v], fixed = excluded, true
		} else if lp.state[v] == free && -lp.reduced[v] > room {
			lp.state[v], fixed = required, true
		}
	}
	return fixed
}

// round returns the choices that follow the point most closely.
func (lp *relaxation) round() []int32 {
	choices := make([]int32, len(lp.Vertices))
	if lp.Cyclic {
		lp.roundCycles(choices)
		return choices
	}
	for _, v := range lp.live {
		if !lp.Vertices[v].Port {
			continue
		}
		best := lp.below[v][0]
		for _, run := range lp.below[v][1:] {
			if lp.next[run] > lp.next[best] {
				best = run
			}
		}
		choices[v] = best
	}
	return choices
}

// roundCycles rounds in a cyclic graph, where each port's largest variable could close a cycle. It takes the
// cheapest trees, at a price of 1 − x plus the scaled reduced cost.
func (lp *relaxation) roundCycles(choices []int32) {
	if lp.andOr == nil {
		lp.andOr = digraph.NewAndOr(digraph.Graph{First: lp.First, To: lp.To}, func(v int32) bool { return lp.Vertices[v].Port })
	}
	lp.Effort += 4 * len(lp.To)
	lack := func(run int32) float64 {
		if lp.state[run] == excluded {
			return math.Inf(1)
		}
		return 1 - lp.x[run] + lp.stride*max(0, lp.reduced[run])
	}
	clear(lp.marked)
	for _, v := range lp.andOr.Settle(func(_, e int32) float64 { return lack(lp.To[e]) }, lp.cutter.height) {
		lp.marked[v] = true
		for k, best := 0, math.Inf(1); lp.Vertices[v].Port && k < len(lp.Below(v)); k++ {
			if run := lp.Below(v)[k]; lp.marked[run] && lack(run) < best {
				choices[v], best = run, lack(run)
			}
		}
	}
}
