package lagrange

import (
	"math"
)

// meter is the objective, with a price of 1 and a most of 0, a limit, or a row of a constraint.
type meter struct {
	// price is the Lagrange multiplier, and best its value at the best bound.
	price, best float64
	// most is the limit, and used the amount of the levels that are already decided.
	most, used float64
	// unit is a constraint's largest weight, and 0 for a limit. credit is the sum of its rewards that are left.
	unit, credit float64
	// demand marks the row that branching on a reward has added.
	demand bool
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

// findCredit sums the rewards left in each row, and zeroes the price of a row that has no level.
func (d *dual) findCredit() {
	counted := make([]bool, len(d.meters))
	for k := range d.meters {
		d.meters[k].credit = 0
	}
	for _, l := range d.levels {
		counted[l.meter] = true
		d.meters[l.meter].credit -= min(0, l.amount)
	}
	for k := 1; k < len(d.meters); k++ {
		if !counted[k] {
			d.meters[k].price, d.meters[k].best = 0, 0
		}
	}
}

// exceeded reports whether adding an amount breaks the row, even with all of its rewards taken.
func (m *meter) exceeded(more float64) bool { return m.used+more-m.credit > m.most }

// move changes the price at its pace. change is +Inf if it was 0.
func (m *meter) move(temperature float64) {
	offset := 0.0
	if m.unit > 0 {
		offset = temperature / m.unit
	}
	if price := max(0, (m.price+offset)*math.Exp(m.pace)-offset); price != m.price {
		m.change, m.price = price/m.price, price
	}
}

// constant is the bound without the trees, and the size of its terms.
func (d *dual) constant() (value, size float64) {
	for _, m := range d.meters {
		value += m.price * (m.used - m.most)
		size += m.price * (math.Abs(m.used) + math.Abs(m.most) + m.credit)
	}
	return value, size
}

// share is how much of a level the smoothed problem uses, from 0 to 1. A reward counts once for each branch.
func (d *dual) share(l int32, temperature float64) float64 {
	if p := d.levels[l].pool; p != nil {
		return min(1, p.share)
	}
	if d.cost(l) <= 0 {
		sum, most := d.expectedUses(l, temperature)
		if d.levels[l].reward() {
			return sum
		}
		return most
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
		m.change = 1
		if worth := m.price * max(m.most, m.unit); over && worth <= priceRange*scale || !over && worth >= rounding*scale {
			m.move(temperature)
		} else if m.unit > 0 {
			m.pace = -constraintPace
		}
	}
}
