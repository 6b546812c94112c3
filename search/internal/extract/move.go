package extract

import (
	"math"
	"slices"
)

// move is the change under way.
type move struct {
	// moved lists the ports that change, and left the runs that they read before.
	moved, left []int32
	// avoid is the run that no port may choose. The move is abandoned once the cost passes ceiling.
	avoid   int32
	ceiling float64
}

// change makes a port read another run. It fails, half done, if it finds none below a cost.
func (a *Annealer) change(port int32, ceiling float64) bool {
	a.move = move{moved: a.moved[:0], left: a.left[:0], avoid: a.choices[port], ceiling: math.Inf(1)}
	a.mark++
	a.attached = a.attached[:0]
	if a.onCycle(port) {
		a.markAbove(port)
	}
	run := a.Below(port)[a.random.IntN(len(a.Below(port)))]
	if run == a.avoid || a.readsAbove(run) || a.random.Float64() > randomChance {
		run = -1
	}
	a.detach(port)
	if a.random.Float64() < wideChance {
		a.widen(run)
	}
	if a.random.Float64() < ruinChance {
		a.ceiling = ceiling
		a.releaseLeft()
	}
	for _, moved := range a.moved {
		next := run
		if next < 0 || !a.agrees(moved, run) || !slices.Contains(a.Below(moved), run) {
			next = a.choose(moved)
		}
		if !a.attach(moved, next, a.choose) {
			return false
		}
	}
	a.releaseLeft()
	for _, moved := range a.moved {
		a.release(moved)
	}
	return true
}

// widen adds to the move every port that could read run; or if that is -1, every port that reads the run to avoid.
func (a *Annealer) widen(run int32) {
	if run >= 0 {
		for _, port := range a.Above(run) {
			a.detach(port)
		}
		return
	}
	for _, port := range a.Above(a.avoid) {
		if a.choices[port] == a.avoid {
			a.detach(port)
		}
	}
}

// detach adds a port of the plan to the move, with the others of its slot. Each gets one
// more reader for the time of the move, as it may lie below another.
func (a *Annealer) detach(port int32) {
	a.Effort++
	if a.readers[port] == 0 || a.pins[a.slot[port]] == 0 {
		return
	}
	for _, mate := range a.ports[a.slot[port]] {
		if a.readers[mate] > 0 {
			a.set(&a.readers[mate], a.readers[mate]+1)
			a.unpin(mate)
			a.moved = append(a.moved, mate)
			a.left = append(a.left, a.choices[mate])
		}
	}
}

func (a *Annealer) releaseLeft() {
	for _, run := range a.left {
		a.release(run)
	}
	a.left = a.left[:0]
}

// choose returns the run that seems to add least to the plan, or -1.
func (a *Annealer) choose(port int32) int32 {
	if a.cost > a.ceiling {
		return -1
	}
	best, least := int32(-1), math.Inf(1)
	for _, run := range a.Below(port) {
		a.Effort += 1 + len(a.Below(run))
		if run == a.avoid || !a.agrees(port, run) || a.readsAbove(run) {
			continue
		}
		added := a.added(run) - noise*a.temperature*a.random.ExpFloat64()
		if added < least || best < 0 {
			best, least = run, added
		}
	}
	return best
}

func (a *Annealer) added(run int32) float64 {
	if a.readers[run] > 0 {
		return 0
	}
	added := a.ownCost(run)
	for _, to := range a.Below(run) {
		if a.readers[to] == 0 {
			added += a.estimate[to]
		}
	}
	return added
}
