// Package check holds a plan to every rule of docs/formats.md, and costs it.
//
// It uses neither the MILP nor the search, so that it can check them: no
// plan is kept or returned that has not been through it.
package check

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/memo"
)

// ErrUnknownCandidate is wrapped when options name a candidate that the memo lacks.
var ErrUnknownCandidate = errors.New("there is no candidate")

// Options say what the memo does not.
type Options struct {
	// Accuracy is nil for the model that the memo's error budget names.
	Accuracy accuracy.Model
	// Evidence is nil for [accuracy.Declared].
	Evidence accuracy.Evidence
	// Require and Forbid name candidates that a plan must, or must not, run.
	Require, Forbid []string
}

// Checker is the problem to solve: which plans are legal, and which is best. It
// never changes, and is safe for concurrent use. Methods such as [Checker.With] return
// another problem over the same memo.
type Checker struct {
	Index    *memo.Index
	Accuracy accuracy.Model
	// Cost is the cost per second. Objective is what is minimized: the same, but under cost model 3.
	Cost, Objective *cost.Formula
	// BreaksTies is set if, of the plans that tie in the objective, the cheapest is best.
	BreaksTies bool
	// Limits are in the order of their names.
	Limits      []Limit
	Constraints []Constraint
	// Solitary is set by [Checker.Alone].
	Solitary bool

	// maxLatencyMS holds for every query, beside its own.
	maxLatencyMS float64
	// builtIn has the positions of the limits on other resources than the memo's own.
	builtIn []int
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
	if opts.Evidence == nil {
		opts.Evidence = accuracy.Declared{}
	}
	ix, err := memo.NewIndex(ctx, m, opts.Evidence.Proven)
	if err != nil {
		return nil, err
	}
	if opts.Accuracy == nil {
		opts.Accuracy = accuracy.Of(m.ErrorBudget)
	}
	c := &Checker{
		Index:        ix,
		Accuracy:     opts.Accuracy,
		Cost:         cost.NewFormula(m),
		BreaksTies:   m.CostModel == 3,
		maxLatencyMS: math.Inf(1),
		unbounded:    unboundedErrors(ix),
	}
	c.Objective = c.Cost
	if c.BreaksTies {
		c.Objective = c.Cost.Of(cmp.Or(m.Objective, memo.WorstLatency))
	}
	var limits []Limit
	for name, amount := range m.Limits {
		limits = append(limits, Limit{c.Cost.Of(name), amount})
	}
	constraints, err := newConstraints(ix, opts)
	if err != nil {
		return nil, err
	}
	return c.With(limits, constraints), nil
}

// LimitsOn returns the positions of the limits that a run of a candidate can count in. Do not change them.
func (c *Checker) LimitsOn(candidate *memo.Candidate) []int {
	positions := slices.Clip(c.builtIn)
	if len(c.builtIn) == len(c.Limits) || len(candidate.Usage.Resources) == 0 {
		return positions
	}
	for name, amount := range candidate.Usage.Resources {
		k, found := slices.BinarySearchFunc(c.Limits, name, func(l Limit, name string) int { return strings.Compare(l.Formula.Name(), name) })
		if found && amount > 0 {
			positions = append(positions, k)
		}
	}
	slices.Sort(positions[len(c.builtIn):])
	return positions
}

// Value is an approximate candidate as a query sees it.
func (c *Checker) Value(query, candidate int32) accuracy.Value {
	return accuracy.Value{Error: *c.Index.Candidates[candidate].Error, Unbounded: c.unbounded[query]()[candidate]}
}

// LatencyLimit is the most latency that a query accepts, tolerance included.
func (c *Checker) LatencyLimit(query int32) float64 {
	limit := c.maxLatencyMS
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
	additive, _ := c.Accuracy.(accuracy.Additive)
	var spent [2]float64
	for i := 0; additive != nil && i < len(values); i++ {
		spends := additive.Spends(q, values[i])
		spent = [2]float64{spent[0] + spends[0], spent[1] + spends[1]}
		if max(spent[0], spent[1]) > 1 {
			return i
		}
	}
	return -1
}
