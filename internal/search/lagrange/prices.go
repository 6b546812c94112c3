package lagrange

import (
	"math"
	"slices"
)

// A price moves by a factor e^pace, towards the side on which its limit is met. The
// pace grows while the side stays the same, and shrinks when it changes.
const (
	firstPace, fastestPace, slowestPace = 0.05, 0.4, 1e-4
	speedUp, slowDown                   = 1.2, 0.5
	// priceRange bounds a limit's whole amount at its price, as a multiple of the
	// bound: past it, rounding would eat what the bound gains.
	priceRange = 1e5
)

// meter is the objective, with a price of 1 and a most of 0, or a limit.
type meter struct {
	// price is the Lagrange multiplier, and best its value at the best bound.
	price, best float64
	// most is the limit, and used the amount of the levels that are already decided.
	most, used float64
	// pace has the sign of the last move, and change is that move as a factor.
	pace, change float64
}

// Prices returns, by meter, the prices of the best bound.
func (r *Relaxation) Prices() []float64 {
	prices := make([]float64, len(r.meters))
	for k, m := range r.meters {
		prices[k] = m.best
	}
	return prices
}

// waiveIdleLimits takes the price off each limit that no level uses.
func (d *dual) waiveIdleLimits() {
	for k := 1; k < len(d.meters); k++ {
		if !slices.ContainsFunc(d.levels, func(l level) bool { return l.meter == int32(k) }) {
			d.meters[k].price, d.meters[k].best = 0, 0
		}
	}
}

// constant is the bound without the trees, and the size of its terms.
func (d *dual) constant() (value, size float64) {
	for _, m := range d.meters {
		value += m.price * (m.used - m.most)
		size += m.price * (m.used + m.most)
	}
	return value, size
}

// share is how much of a level the smoothed problem uses, from 0 to 1.
func (d *dual) share(l int32, temperature float64) float64 {
	if p := d.levels[l].pool; p != nil {
		return min(1, p.share)
	}
	used := 0.0
	for _, k := range d.membersOf(l) {
		if d.multiplier[k] > 0 && d.reduced[k] < softRange*temperature {
			used += d.multiplier[k] * min(1, math.Exp(-d.reduced[k]/temperature))
		}
	}
	return min(1, used/d.cost(l))
}

// movePrices raises the price of each limit that the smoothed problem breaks, and lowers the others.
func (d *dual) movePrices(temperature float64) {
	d.meters[0].change = 1
	if len(d.meters) == 1 {
		return
	}
	use := make([]float64, len(d.meters))
	for l, level := range d.levels {
		if level.meter > 0 {
			use[level.meter] += level.amount * d.share(int32(l), temperature)
		}
	}
	scale := max(d.bound, temperature)
	for k := 1; k < len(d.meters); k++ {
		m := &d.meters[k]
		pace := math.Abs(m.pace)
		over := m.used+use[k] > m.most
		if over == (m.pace > 0) {
			pace = min(fastestPace, speedUp*pace)
		} else {
			pace = max(slowestPace, slowDown*pace)
		}
		m.pace = pace
		if !over {
			m.pace = -pace
		}
		m.change = math.Exp(m.pace)
		if worth := m.price * m.most; over && worth > priceRange*scale || !over && worth < rounding*scale {
			m.change = 1
		}
		m.price *= m.change
	}
}
