package landmark

import (
	"math"
	"slices"

	"github.com/coplan/coplan/internal/search/andor"
)

// A dual that moves the point by less than negligible is 0.
const negligible = 1e-12

// relaxation is the LP of a node, solved by the proximal method of multipliers: each
// step stays near the last point, and finds its duals one row at a time.
// The bound is that of the duals, so it holds however far they are from their optimum.
type relaxation struct {
	*view
	cutter *cutter
	rows   []row
	// By vertex: the last point, the reduced cost, and the next point before it is clipped to [0, 1].
	x, reduced, next []float64
	// stride is how far a unit of reduced cost moves the point.
	stride float64
	// value is the bound of the present duals.
	value float64
}

func newRelaxation(g *andor.Graph, stride float64) relaxation {
	n, all := len(g.Vertices), newView(g)
	return relaxation{
		view: all, cutter: newCutter(all), stride: stride,
		x: make([]float64, n), reduced: make([]float64, n), next: make([]float64, n),
	}
}

// narrow leaves out what some states exclude. It reports whether they may have a plan.
func (lp *relaxation) narrow(states []state) bool {
	if !lp.show(states) {
		return false
	}
	lp.rows = lp.liveRows(lp.rows)
	lp.price()
	return true
}

func clip(z float64) float64 {
	if z < 0 {
		return 0
	}
	if z > 1 {
		return 1
	}
	return z
}

// price works out what follows from the duals.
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
		lp.effort += len(r.members)
	}
	lp.effort += len(lp.live) + len(lp.rows)
	lp.value = -rounding * size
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
	lp.effort++
	if r.dual == 0 && r.sign == atLeast && lp.next[r.head] <= 0 {
		return
	}
	slack, slope := lp.slack(r, 0)
	if slack == 0 || slack > 0 && r.dual == 0 {
		return
	}
	shift := -slack / max(slope, 1)
	if least := -r.dual * lp.stride; shift < least {
		shift = least
	}
	if after, _ := lp.slack(r, r.sign*shift); after*slack < 0 {
		shift *= slack / (slack - after)
	}
	r.dual += shift / lp.stride
	if r.dual*lp.stride < negligible {
		r.dual = 0
	}
	lp.next[r.head] -= r.sign * shift
	for _, v := range r.members {
		lp.next[v] += r.sign * shift
	}
}

// slack is a row's at the next point, with its members raised and its head lowered by shift.
func (lp *relaxation) slack(r *row, shift float64) (slack, slope float64) {
	lp.effort += 2 + len(r.members)
	head := lp.next[r.head] - shift
	if head > 0 && head < 1 {
		slope++
	}
	slack = -clip(head)
	for _, v := range r.members {
		if z := lp.next[v] + shift; z >= 1 {
			slack++
		} else if z > 0 {
			slack += z
			slope++
		}
	}
	return r.sign * slack, slope
}

// fix settles the vertices that no plan below a cost can have, or lack. It reports whether there were any.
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
	for _, v := range lp.live {
		height[v] = extra(v) + lp.heightBelow(v, height)
		depth[v] = math.Inf(1)
	}
	depth[lp.Root()] = 0
	for _, v := range slices.Backward(lp.live) {
		switch {
		case lp.state[v] == required:
		case depth[v]+height[v] > room:
			lp.state[v], fixed = excluded, true
			continue
		case -lp.reduced[v] > room:
			lp.state[v], fixed = required, true
		}
		through := depth[v] + extra(v)
		for _, to := range lp.below[v] {
			if through < depth[to] {
				depth[to] = through
			}
		}
	}
	return fixed
}

// round returns the choices that follow the point most closely.
func (lp *relaxation) round() []int32 {
	choices := make([]int32, len(lp.Vertices))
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
