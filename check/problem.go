package check

import (
	"slices"
	"strings"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/memo"
)

// These methods pose other problems over the same memo.

// With returns the problem with other limits and constraints. Of two limits on one resource, the lower holds.
func (c *Checker) With(limits []Limit, constraints []Constraint) *Checker {
	other := *c
	other.Limits, other.Constraints, other.builtIn = nil, constraints, nil
	for _, limit := range slices.SortedStableFunc(slices.Values(limits), compareNames) {
		last := len(other.Limits) - 1
		if last >= 0 && compareNames(other.Limits[last], limit) == 0 {
			other.Limits[last].Amount = min(other.Limits[last].Amount, limit.Amount)
			continue
		}
		other.Limits = append(other.Limits, limit)
		if !limit.Formula.Own() {
			other.builtIn = append(other.builtIn, last+1)
		}
	}
	return &other
}

func compareNames(a, b Limit) int { return strings.Compare(a.Formula.Name(), b.Formula.Name()) }

// Limited returns the problem with one more limit.
func (c *Checker) Limited(resource string, amount float64) *Checker {
	return c.With(append(slices.Clone(c.Limits), Limit{c.Cost.Of(resource), amount}), c.Constraints)
}

// Unlimited returns the problem with no limit on a resource.
func (c *Checker) Unlimited(resource string) *Checker {
	named := func(l Limit) bool { return l.Formula.Name() == resource }
	return c.With(slices.DeleteFunc(slices.Clone(c.Limits), named), c.Constraints)
}

// Minimizing returns the problem of the least measure by a formula, with ties left as they fall.
func (c *Checker) Minimizing(objective *cost.Formula) *Checker {
	other := *c
	other.Objective, other.BreaksTies = objective, false
	return &other
}

// Priced returns the problem of the least cost with a price on the use of each limit, in place of the limit.
// All must be on resources.
func (c *Checker) Priced(prices []float64) *Checker {
	other := c.With(nil, c.Constraints)
	for k, limit := range c.Limits {
		other.Cost = other.Cost.Plus(prices[k], limit.Formula)
	}
	return other.Minimizing(other.Cost)
}

// Within returns the second step of cost model 3: the least cost, at no more than some value of the objective.
func (c *Checker) Within(value float64) *Checker {
	other := c.Minimizing(c.Cost)
	if c.Objective.Name() != memo.WorstLatency {
		return other.Limited(c.Objective.Name(), value)
	}
	other.maxLatencyMS = value
	return other
}

// Alone returns the problem of a query by itself, which asks nothing that needs other
// queries: no constraint, minimum_queries or highest_shared.
func (c *Checker) Alone() *Checker {
	other := *c
	other.Constraints, other.Solitary = nil, true
	return &other
}

// WithPieces returns the problem of the least cost with further queries. Piece k reads inputs[k],
// and has the schedule, latency limit and accuracy of queries[k].
func (c *Checker) WithPieces(queries, inputs []int32) *Checker {
	other, ix, m := *c, *c.Index, *c.Index.Memo
	other.Index, ix.Memo = &ix, &m
	m.Queries, ix.Outputs, other.unbounded = slices.Clip(m.Queries), slices.Clip(ix.Outputs), slices.Clip(c.unbounded)
	for k, q := range queries {
		piece := m.Queries[q]
		piece.Outputs = piece.Outputs[:1]
		m.Queries, ix.Outputs = append(m.Queries, piece), append(ix.Outputs, inputs[k:k+1])
		other.unbounded = append(other.unbounded, c.unbounded[q])
	}
	other.Cost = c.Cost.For(&m)
	return other.Minimizing(other.Cost)
}

// Waiving returns the problem without some of the rules [MaxLatency], [Accuracy] and [Readers].
func (c *Checker) Waiving(rules ...Rule) *Checker {
	other, ix, m := *c, *c.Index, *c.Index.Memo
	other.Index, ix.Memo = &ix, &m
	if slices.Contains(rules, Accuracy) {
		other.Accuracy = accuracy.AcceptAll{}
	}
	if slices.Contains(rules, MaxLatency) {
		m.Queries = slices.Clone(m.Queries)
		for q := range m.Queries {
			m.Queries[q].MaxLatencyMS = nil
		}
	}
	if slices.Contains(rules, Readers) {
		ix.Candidates = slices.Clone(ix.Candidates)
		for i := range ix.Candidates {
			unruled := *ix.Candidates[i].Candidate
			unruled.Readers = memo.Readers{}
			ix.Candidates[i].Candidate = &unruled
			ix.Candidates[i].Incompatible = nil
		}
	}
	return &other
}
