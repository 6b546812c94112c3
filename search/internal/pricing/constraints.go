package pricing

import (
	"cmp"
	"math"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
)

// maxNodes bounds one search for a set of readers. The profit of an unexplored subtree is bounded by the sum of
// its multipliers.
const maxNodes = 5000

// constraints is the problem of a run with reader constraints: an independent set of
// greatest weight, and of a least size, by branch and bound.
type constraints struct {
	*Run
	minimum int
	// conflicts is by reader.
	conflicts [][]int32

	multipliers []float64
	// order has the readers worth trying, the best paying first; blocked counts, by
	// reader, the chosen ones that conflict with it.
	order, chosen []int32
	blocked       []int
	// rate[n] is the execution rate of the first n chosen readers.
	rate  []cost.Rate
	nodes int
	// best has a profit of found, and no column one above most.
	best        Column
	found, most float64
}

// poseConstraints reports whether the run has constraints that its readers can be held to.
// exact says that the flows leave nothing out.
func (r *Run) poseConstraints(s *contexts.Space, exact bool) bool {
	c := &s.Index.Candidates[r.ID]
	p := &constraints{Run: r, conflicts: make([][]int32, len(r.Readers))}
	// Of a query with several outputs, an edge does not say which depend on it.
	byOutput := map[int32][]int32{}
	for k, reader := range r.Readers {
		if id := s.Queries[reader.Query].ID; len(s.Index.Outputs[id]) == 1 {
			output := s.Index.Output(id, 0)
			byOutput[output] = append(byOutput[output], int32(k))
		}
		exact = exact && (k == 0 || r.Readers[k-1].Query != reader.Query)
	}
	posed := false
	for _, pair := range c.Incompatible {
		for side, output := range pair {
			for _, k := range byOutput[output] {
				p.conflicts[k] = append(p.conflicts[k], byOutput[pair[1-side]]...)
				posed = posed || len(p.conflicts[k]) > 0
			}
		}
	}
	if r.Signed = exact && c.Readers.MinimumQueries > 1 && !s.Checker.Solitary; r.Signed {
		p.minimum = c.Readers.MinimumQueries
	}
	r.solve = p.solve
	return posed || r.Signed
}

// solve works on a copy, so that calls can run at once.
func (p constraints) solve(multipliers []float64, floor float64, _ Reach) Priced {
	p.multipliers = multipliers
	p.blocked = make([]int, len(multipliers))
	p.rate = make([]cost.Rate, 1, 8)
	p.order = make([]int32, 0, len(multipliers))
	for k, multiplier := range multipliers {
		if multiplier > p.Absent() {
			p.order = append(p.order, int32(k))
		}
	}
	slices.SortStableFunc(p.order, func(a, b int32) int { return cmp.Compare(multipliers[b], multipliers[a]) })
	p.found, p.most = floor, floor
	p.extend(p.order, 0, p.Standing)
	return Priced{p.best, max(p.found, p.most), 400 + 60*len(multipliers) + 90*p.nodes}
}

// extend tries to add each subset of rest to the chosen readers, whose multipliers sum to pay and whose cost is
// price.
func (p *constraints) extend(rest []int32, pay, price float64) {
	if len(p.chosen) >= p.minimum && pay-price > p.found {
		p.best, p.found = Column{slices.Sorted(slices.Values(p.chosen)), price, Nowhere}, pay-price
	}
	for ; len(rest) > 0; rest = rest[1:] {
		k := rest[0]
		if p.blocked[k] > 0 {
			continue
		}
		hope := pay - price + p.mostPay(rest)
		if hope <= p.found {
			return
		}
		if p.nodes++; p.nodes > maxNodes {
			p.most = max(p.most, hope)
			return
		}
		dearer := p.Standing + p.workWith(k)
		p.chosen = append(p.chosen, k)
		p.block(k, 1)
		p.extend(rest[1:], pay+p.multipliers[k], dearer)
		p.block(k, -1)
		p.chosen = p.chosen[:len(p.chosen)-1]
	}
}

// workWith is the cost of the run's executions, for the chosen readers and one more.
func (p *constraints) workWith(k int32) float64 {
	if p.work == 0 {
		return 0
	}
	n := len(p.chosen)
	if len(p.rate) == n+1 {
		p.rate = append(p.rate, cost.Rate{})
	}
	p.rate[n+1].CopyFrom(&p.rate[n])
	p.rate[n+1].Add(p.rates[p.Readers[k].rate])
	return p.work * p.rate[n+1].PerSecond()
}

func (p *constraints) block(k int32, change int) {
	for _, other := range p.conflicts[k] {
		p.blocked[other] += change
	}
}

// mostPay bounds what some of the rest can add while making up the minimum.
func (p *constraints) mostPay(rest []int32) (pay float64) {
	missing := p.minimum - len(p.chosen)
	for _, k := range rest {
		if p.multipliers[k] <= 0 && missing <= 0 {
			break
		}
		if p.blocked[k] == 0 {
			pay += p.multipliers[k]
			missing--
		}
	}
	if missing > 0 {
		return math.Inf(-1)
	}
	return pay
}
