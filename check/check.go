// Package check holds a plan to every rule of docs/formats.md, and costs it.
//
// It uses neither the MILP nor the search, so that it can check them: no
// plan is kept or returned that has not been through it.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/memo"
)

// ErrUnknownCandidate is wrapped when options name a candidate that the memo lacks.
var ErrUnknownCandidate = errors.New("there is no candidate")

// Options say what the memo does not.
type Options struct {
	// Accuracy is nil for [accuracy.EqualShares].
	Accuracy accuracy.Model
	// Evidence is nil for [accuracy.Declared].
	Evidence accuracy.Evidence
	// Require and Forbid name candidates that a plan must, or must not, run.
	Require, Forbid []string
}

// Checker is the problem to solve: which plans are legal, and which is best. It
// never changes, and is safe for concurrent use. A copy with other fields poses
// another problem over the same memo.
type Checker struct {
	Index    *memo.Index
	Accuracy accuracy.Model
	// Cost is the cost per second. Objective is what is minimized: the same, but under cost model 3.
	Cost, Objective *cost.Formula
	// Limits are in the order of their names.
	Limits []Limit
	// MaxLatencyMS holds for every query, beside its own. It is +Inf at first.
	MaxLatencyMS float64
	// Required and Forbidden are candidates, sorted.
	Required, Forbidden []int32
	// Solitary waives the sharing rules, minimum_queries and highest_shared, so that a
	// query can be planned by itself.
	Solitary bool

	// unbounded gives, by query, the approximate candidates whose error has no bound there.
	unbounded []func() map[int32]bool
}

// Limit is the most that a plan may measure by some formula.
type Limit struct {
	Formula *cost.Formula
	Amount  float64
}

// Most is the amount, tolerance included.
func (l Limit) Most() float64 { return l.Amount * (1 + tolerance.Limit) }

// New validates m, and returns its checker.
func New(ctx context.Context, m *memo.Memo, opts Options) (*Checker, error) {
	if opts.Accuracy == nil {
		opts.Accuracy = accuracy.EqualShares{}
	}
	if opts.Evidence == nil {
		opts.Evidence = accuracy.Declared{}
	}
	ix, err := memo.NewIndex(ctx, m, opts.Evidence.Proven)
	if err != nil {
		return nil, err
	}
	c := &Checker{
		Index:        ix,
		Accuracy:     opts.Accuracy,
		Cost:         cost.NewFormula(m),
		MaxLatencyMS: math.Inf(1),
		unbounded:    unboundedErrors(ix),
	}
	c.Objective = c.Cost
	if m.CostModel == 3 {
		c.Objective = c.Cost.Of(cmp.Or(m.Objective, memo.WorstLatency))
	}
	for _, name := range slices.Sorted(maps.Keys(m.Limits)) {
		c.Limits = append(c.Limits, Limit{c.Cost.Of(name), m.Limits[name]})
	}
	if c.Required, err = find(ix, opts.Require, "require"); err != nil {
		return nil, err
	}
	if c.Forbidden, err = find(ix, opts.Forbid, "forbid"); err != nil {
		return nil, err
	}
	return c, nil
}

func find(ix *memo.Index, ids []string, purpose string) (candidates []int32, err error) {
	for _, id := range ids {
		candidate, ok := ix.Find(id)
		if !ok {
			return nil, fmt.Errorf("%w %q to %s", ErrUnknownCandidate, id, purpose)
		}
		candidates = append(candidates, candidate)
	}
	slices.Sort(candidates)
	return slices.Compact(candidates), nil
}

// Value is an approximate candidate as a query sees it.
func (c *Checker) Value(query, candidate int32) accuracy.Value {
	return accuracy.Value{Error: *c.Index.Candidates[candidate].Error, Unbounded: c.unbounded[query]()[candidate]}
}

// LatencyLimit is the most latency that a query accepts, tolerance included.
func (c *Checker) LatencyLimit(query int32) float64 {
	limit := c.MaxLatencyMS
	if own := c.Index.Queries[query].MaxLatencyMS; own != nil {
		limit = min(limit, *own)
	}
	return limit * (1 + tolerance.Limit)
}

// Rejected returns the position of a value that a query cannot accept beside the others, or -1.
func (c *Checker) Rejected(query int32, values []accuracy.Value) int {
	q := &c.Index.Queries[query]
	var distinct []accuracy.Value
	for i, v := range values {
		if slices.Contains(distinct, v) {
			continue
		}
		clashes := func(other accuracy.Value) bool { return !c.Accuracy.Mix(q, other, v) }
		if c.Accuracy.Shares(q, v) < len(values) || slices.ContainsFunc(distinct, clashes) {
			return i
		}
		distinct = append(distinct, v)
	}
	return -1
}
