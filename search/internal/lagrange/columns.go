package lagrange

import (
	"math"
	"slices"

	"github.com/coplan/coplan/search/internal/pricing"
)

// pool holds the columns found so far for a run that is priced as a whole (a Dantzig–Wolfe subproblem). Its
// multipliers have no fixed sum; instead the bound loses the greatest profit, multipliers minus cost, of any
// column. The smoothed problem sees only the pool's columns.
type pool struct {
	run *pricing.Run
	// readers has the run's reader for each member of the level.
	readers []int32
	// running is set once branching has fixed the run to 1, and reach is the least window that branching requires.
	running bool
	reach   pricing.Reach
	columns []column
	// By reader of the run: its multiplier, and the share of the smoothed columns that serve it.
	offers, supply []float64
	// loss and smooth are the run's negated profit, exact and smoothed; unpriced is smooth without the newest column.
	// share is the total weight of the columns: the run's fractional value.
	loss, smooth, unpriced, share float64
	// ticks is the work of the last step.
	ticks int
}

type column struct {
	pricing.Column
	loss, share float64
	age         int
}

// newPool returns a pool with no readers yet.
func newPool(run *pricing.Run) *pool {
	p := &pool{run: run, reach: pricing.Nowhere}
	p.offers = slices.Repeat([]float64{run.Absent()}, len(run.Readers))
	p.supply = make([]float64, len(run.Readers))
	return p
}

// readerOf is the reader of an entry of a pool.
func (d *dual) readerOf(k int32) int32 {
	member, _ := slices.BinarySearch(d.membersOf(d.levelOf[k]), k)
	return d.levels[d.levelOf[k]].pool.readers[member]
}

// idle is the loss of not running.
func (p *pool) idle() float64 {
	if p.running {
		return inf
	}
	return 0
}

// priceColumns adds a pool's best column at the present multipliers, and works out the supply.
func (d *dual) priceColumns(l int32, temperature float64) {
	p := d.levels[l].pool
	for j, k := range d.membersOf(l) {
		p.offers[p.readers[j]] = d.multiplier[k]
	}
	temperature *= poolHeat * float64(len(p.readers))
	priced := p.run.Best(p.offers, -p.idle(), p.reach)
	best, profit := priced.Column, priced.MostProfit
	p.ticks = priced.Ticks + 40*len(p.readers)
	p.loss = -profit
	p.unpriced = p.weigh(temperature)
	p.smooth = p.unpriced
	known := func(c column) bool {
		return c.Cost == best.Cost && c.Reach == best.Reach && slices.Equal(c.Readers, best.Readers)
	}
	if profit > -p.idle() && !slices.ContainsFunc(p.columns, known) {
		p.columns = append(p.columns, column{Column: best})
		p.smooth = p.weigh(temperature)
	}
	clear(p.supply)
	p.share = 0
	for j := range p.columns {
		c := &p.columns[j]
		p.ticks += 60 + 4*len(c.Readers)
		c.share = math.Exp((p.smooth - c.loss) / temperature)
		if c.age++; !(c.share > leastShare*leastShare) {
			continue
		}
		c.age = 0
		p.share += c.share
		for _, k := range c.Readers {
			p.supply[k] += c.share
		}
	}
	p.columns = slices.DeleteFunc(p.columns, func(c column) bool { return c.age > maxAge || c.loss == inf })
}

// weigh sets each column's loss, and returns the soft minimum of those and of not running.
func (p *pool) weigh(temperature float64) float64 {
	least := p.idle()
	for j := range p.columns {
		c := &p.columns[j]
		c.loss = c.Cost
		for _, k := range c.Readers {
			c.loss -= p.offers[k]
		}
		least = min(least, c.loss)
	}
	if least == inf {
		return inf
	}
	sum := math.Exp((least - p.idle()) / temperature)
	for _, c := range p.columns {
		sum += math.Exp((least - c.loss) / temperature)
	}
	return least - temperature*math.Log(sum)
}

// moveOffers raises each multiplier of a pool whose reader's demand is above its supply, and lowers the others.
func (d *dual) moveOffers(l int32, temperature, carry float64) {
	p := d.levels[l].pool
	for j, k := range d.membersOf(l) {
		demand := min(1, math.Exp(-d.reduced[k]/temperature))
		excess := math.Log((demand + leastShare) / (p.supply[p.readers[j]] + leastShare))
		moved := d.multiplier[k] + poolStride*d.stride*temperature*excess
		d.multiplier[k] = moved + carry*(moved-d.previous[k])
		d.previous[k] = moved
		if !p.run.Signed {
			d.multiplier[k] = max(0, d.multiplier[k])
			d.previous[k] = max(0, moved)
		}
	}
}

// addReaders gives a query an entry for each of its readers of a priced run, and adds them to those of each flow edge.
func (b *builder) addReaders(i int, byEdge map[int32][]int32) {
	for _, l := range b.pools {
		p := b.levels[l].pool
		for k := len(p.readers); k < len(p.run.Readers) && p.run.Readers[k].Query == i; k++ {
			entry := b.addEntry(l, true)
			for _, e := range p.run.Readers[k].Edges {
				byEdge[e] = append(byEdge[e], entry)
			}
			p.readers = append(p.readers, int32(k))
		}
	}
}
