package pricing

import (
	"cmp"
	"slices"

	"github.com/coplan/coplan/contexts"
)

const (
	// A scan's problem takes about intervalEffort steps: past that, near ends are rounded
	// up, which only makes columns cheaper. With under fewestEnds left it is not posed.
	intervalEffort, fewestEnds = 1_000_000, 8
)

// intervals is a scan's problem: choose its window, and each schedule group's rate.
// Every reader within those comes along, unless so wide a scan is too slow for it.
type intervals struct {
	*Run
	// near is each reader's near end, as rounded, and widest the most that it can wait for, in ms.
	near, widest []float64
	// byFar and byWidest order the readers, and ends are the distinct near ends.
	byFar, byWidest []int32
	ends            []float64

	// pay is, by rate, the multipliers of the readers in hand; taken marks the rates worth running at.
	pay   []float64
	taken []bool
}

// poseIntervals reports whether the scan's problem is worth solving. widest is by query.
func (r *Run) poseIntervals(widest []map[contexts.Vertex]float64) bool {
	most := intervalEffort / (len(r.Readers) * len(r.rates))
	differs := func(other Reader) bool { return other.window != r.Readers[0].window }
	if most < fewestEnds || r.perMS == 0 || !slices.ContainsFunc(r.Readers, differs) {
		return false
	}
	p := &intervals{Run: r}
	for k, reader := range r.Readers {
		p.ends = append(p.ends, float64(reader.window.OffsetMS))
		p.widest = append(p.widest, widest[reader.Query][r.Vertex])
		p.byFar = append(p.byFar, int32(k))
	}
	p.ends = thin(p.ends, most)
	for _, reader := range r.Readers {
		end, _ := slices.BinarySearch(p.ends, float64(reader.window.OffsetMS))
		p.near = append(p.near, p.ends[end])
	}
	p.byWidest = slices.Clone(p.byFar)
	slices.SortStableFunc(p.byFar, func(a, b int32) int { return cmp.Compare(p.far(a), p.far(b)) })
	slices.SortStableFunc(p.byWidest, func(a, b int32) int { return cmp.Compare(p.widest[a], p.widest[b]) })
	r.solve = p.best
	return true
}

// thin returns at most some number of the distinct values, in order, the greatest among them.
func thin(values []float64, most int) (kept []float64) {
	slices.Sort(values)
	values = slices.Compact(values)
	n := min(most, len(values))
	for k := 1; k <= n; k++ {
		kept = append(kept, values[k*len(values)/n-1])
	}
	return kept
}

func (p *intervals) far(k int32) float64 { return float64(p.Readers[k].window.FarMS()) }

// best works on a copy, so that calls can run at once.
func (p intervals) best(multipliers []float64, floor float64, least Reach) Priced {
	p.pay = make([]float64, len(p.rates))
	p.taken = make([]bool, len(p.rates))
	unpaying := func(k int32) bool { return multipliers[k] <= 0 }
	byFar := slices.DeleteFunc(slices.Clone(p.byFar), unpaying)
	byWidest := slices.DeleteFunc(slices.Clone(p.byWidest), unpaying)
	var bestNear, bestFar float64
	most, ticks := -p.Standing, 400+20*len(multipliers)
	for _, near := range p.ends {
		if -near < least[1] {
			break
		}
		ticks += len(byFar) * (12 + 2*len(p.rates))
		if far, profit := p.sweep(near, least[0], byFar, byWidest, multipliers); profit > most {
			most, bestNear, bestFar = profit, near, far
		}
		behind := func(k int32) bool { return p.near[k] <= near }
		byFar = slices.DeleteFunc(byFar, behind)
		byWidest = slices.DeleteFunc(byWidest, behind)
	}
	switch {
	case most <= floor:
		return Priced{Column{}, floor, ticks}
	case most == -p.Standing:
		return Priced{Column{Cost: p.Standing, Reach: least}, most, ticks}
	}
	return Priced{p.column(bestNear, bestFar, multipliers), most, ticks}
}

// sweep widens the window from a near end, and returns the far end of most profit.
func (p *intervals) sweep(near, leastFar float64, byFar, byWidest []int32, multipliers []float64) (bestFar, most float64) {
	clear(p.pay)
	most = -p.Standing
	fits := func(k int32) bool { return p.far(k)-near <= p.widest[k] }
	for _, k := range byFar {
		if !fits(k) {
			continue
		}
		far := max(p.far(k), leastFar)
		p.pay[p.Readers[k].rate] += multipliers[k]
		for ; len(byWidest) > 0 && p.widest[byWidest[0]] < far-near; byWidest = byWidest[1:] {
			if late := byWidest[0]; fits(late) {
				p.pay[p.Readers[late].rate] -= multipliers[late]
			}
		}
		if profit := p.profit(far - near); profit > most {
			bestFar, most = far, profit
		}
	}
	return bestFar, most
}

func (p *intervals) perExecution(widthMS float64) float64 { return p.work + p.perMS*max(0, widthMS) }

// profit runs each schedule group at the rate that pays best, or not at all. It marks those rates.
func (p *intervals) profit(widthMS float64) float64 {
	total, perExecution := -p.Standing, p.perExecution(widthMS)
	for k := 0; k < len(p.rates); {
		pay, most, best := 0.0, 0.0, -1
		for group := p.rates[k].Group; k < len(p.rates) && p.rates[k].Group == group; k++ {
			p.taken[k] = false
			pay += p.pay[k]
			if profit := pay - p.rates[k].PerSecond*perExecution; profit > most {
				most, best = profit, k
			}
		}
		if best >= 0 {
			p.taken[best] = true
		}
		total += most
	}
	return total
}

func (p *intervals) column(near, far float64, multipliers []float64) Column {
	var within []int32
	clear(p.pay)
	for k, reader := range p.Readers {
		if p.near[k] >= near && p.far(int32(k)) <= far && far-near <= p.widest[k] {
			within = append(within, int32(k))
			p.pay[reader.rate] += multipliers[k]
		}
	}
	p.profit(far - near)
	column := Column{Cost: p.Standing, Reach: Reach{far, -near}}
	for k, rate := range slices.Backward(p.rates) {
		if p.taken[k] {
			column.Cost += rate.PerSecond * p.perExecution(far-near)
		} else if k+1 < len(p.rates) && p.rates[k+1].Group == rate.Group {
			p.taken[k] = p.taken[k+1] // slower readers come free
		}
	}
	column.Readers = slices.DeleteFunc(within, func(k int32) bool { return !p.taken[p.Readers[k].rate] })
	return column
}
