// Package accuracy decides which approximate results a query may depend on.
//
// A query that depends on n approximate nodes is accepted when each is good for
// n shares of its budget and every two of them mix. A [Model] supplies both
// answers; the MILP takes them as rows, so it stays exact for any model. An
// [Additive] model also holds sums over the nodes to a budget.
package accuracy

import (
	"math"
	"slices"
	"sort"

	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/memo"
)

// Value is an approximate result as one query sees it.
type Value struct {
	memo.Error
	// Unbounded is set if the memo has a path from the query to the candidate
	// along which this kind of error has no bound.
	Unbounded bool
}

// Model composes guarantees. Its answers depend only on its arguments, and it
// is safe for concurrent use.
type Model interface {
	// Shares is how many approximate nodes q may depend on, in all, if v is one
	// of them. 0 makes v unusable.
	Shares(q *memo.Query, v Value) int
	// Mix reports whether q may depend on two different values at once, in
	// either order.
	Mix(q *memo.Query, a, b Value) bool
	// Compose is the guarantee that q gets from values that are accepted.
	Compose(q *memo.Query, values []Value) memo.Error
}

// Of returns the model that a memo's error budget names.
func Of(budget memo.ErrorBudget) Model {
	if budget == memo.Sum {
		return Sum{}
	}
	return EqualShares{}
}

// Additive is a [Model] under which each node spends a part of a query's budgets.
type Additive interface {
	Model
	// Spends is the part that v takes of the budget for the error, and of that for the
	// probability of failure. Over a query's nodes, each adds up to at most 1.
	Spends(q *memo.Query, v Value) [2]float64
}

// Evidence says what is proven of a group's result, for inputs that need it.
type Evidence interface {
	Proven(g *memo.Group, fact string) bool
}

// Declared is the default [Evidence]: the facts that the group lists.
type Declared struct{}

// Proven implements [Evidence].
func (Declared) Proven(g *memo.Group, fact string) bool { return slices.Contains(g.Facts, fact) }

// unlimited is more shares than any plan has nodes.
const unlimited = 1 << 30

// EqualShares is the default [Model], rule A1 of docs/formats.md: the values
// are of one kind, and each, taken as many times as there are values, meets
// the query's target.
type EqualShares struct{}

// Shares implements [Model].
func (EqualShares) Shares(q *memo.Query, v Value) int {
	if q.Accuracy == nil || v.Unbounded {
		return 0
	}
	mostError := q.Accuracy.MaxError * (1 + tolerance.Limit)
	mostFailure := q.Accuracy.FailureProbability * (1 + tolerance.Limit)
	return sort.Search(unlimited, func(fit int) bool {
		n := float64(fit + 1)
		bound := n * v.Bound
		if v.Kind == memo.Relative {
			bound = math.Pow(1-v.Bound, -n) - 1
		}
		return bound > mostError || n*v.FailureProbability > mostFailure
	})
}

// Mix implements [Model].
func (EqualShares) Mix(_ *memo.Query, a, b Value) bool { return a.Kind == b.Kind }

// Compose implements [Model]. Bounds and failure probabilities add up;
// relative bounds compound.
func (EqualShares) Compose(_ *memo.Query, values []Value) memo.Error {
	var total memo.Error
	for _, v := range values {
		if total.Kind != "" && total.Kind != v.Kind {
			v.Kind = "mixed"
		}
		total.Kind = v.Kind
		total.Bound += v.Bound
		if v.Kind == memo.Relative {
			total.Bound = min(total.Bound/(1-v.Bound), math.MaxFloat64)
		}
		total.FailureProbability += v.FailureProbability
	}
	return total
}

// Sum is the [Model] of memo.Sum: the values are of one kind, and the guarantee that
// they compose to meets the query's target. It accepts all that [EqualShares] does, and
// also a coarse sketch beside a fine one.
type Sum struct{ EqualShares }

// Shares implements [Model]. Their number does not matter, but only what they spend.
func (s Sum) Shares(q *memo.Query, v Value) int {
	return unlimited * min(1, s.EqualShares.Shares(q, v))
}

// Spends implements [Additive]. Relative bounds compound, so their logarithms add up.
func (Sum) Spends(q *memo.Query, v Value) [2]float64 {
	if q.Accuracy == nil {
		return [2]float64{}
	}
	bound, most := v.Bound, q.Accuracy.MaxError*(1+tolerance.Limit)
	if v.Kind == memo.Relative {
		bound, most = -math.Log1p(-bound), math.Log1p(most)
	}
	mostFailure := q.Accuracy.FailureProbability * (1 + tolerance.Limit)
	return [2]float64{bound / max(most, math.SmallestNonzeroFloat64), v.FailureProbability / max(mostFailure, math.SmallestNonzeroFloat64)}
}

// AcceptAll is a [Model] that ignores accuracy targets, to see what they cost.
type AcceptAll struct{}

// Shares implements [Model].
func (AcceptAll) Shares(*memo.Query, Value) int { return unlimited }

// Mix implements [Model].
func (AcceptAll) Mix(*memo.Query, Value, Value) bool { return true }

// Compose implements [Model] as [EqualShares] does; values of several kinds
// give the kind "mixed".
func (AcceptAll) Compose(q *memo.Query, values []Value) memo.Error {
	return EqualShares{}.Compose(q, values)
}
