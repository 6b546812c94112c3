package check

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/memo"
)

// Constraint is a [memo.Constraint] with its ids turned into positions.
type Constraint struct {
	ID string
	// Terms are sorted by candidate, and have no weight of 0.
	Terms []Term
	// A bound that the constraint lacks is infinite. A sum may pass either by Tolerance.
	AtLeast, AtMost, Tolerance float64
	// Option is "require" or "forbid" if the constraint stands for that option, and then ID is the candidate's.
	Option string
}

// Term is a candidate's weight in a constraint.
type Term struct {
	Candidate int32
	Weight    float64
}

// Holds reports whether a sum is within the bounds.
func (c *Constraint) Holds(sum float64) bool {
	return c.AtLeast-c.Tolerance <= sum && sum <= c.AtMost+c.Tolerance
}

// Range is the least and the greatest sum, if only some candidates may run.
func (c *Constraint) Range(mayRun func(candidate int32) bool) (least, most float64) {
	for _, t := range c.Terms {
		if mayRun(t.Candidate) {
			least += min(0, t.Weight)
			most += max(0, t.Weight)
		}
	}
	return least, most
}

// String names the constraint in a message.
func (c *Constraint) String() string {
	if c.Option != "" {
		return fmt.Sprintf("the option to %s %q", c.Option, c.ID)
	}
	return fmt.Sprintf("constraint %q", c.ID)
}

// newConstraints returns the memo's constraints, and then those of the options.
func newConstraints(ix *memo.Index, opts Options) (all []Constraint, err error) {
	for _, c := range ix.Constraints {
		row := Constraint{ID: c.ID, AtLeast: math.Inf(-1), AtMost: math.Inf(1)}
		for _, id := range slices.Sorted(maps.Keys(c.Runs)) {
			if candidate, _ := ix.Find(id); c.Runs[id] != 0 {
				row.Terms = append(row.Terms, Term{candidate, c.Runs[id]})
				row.Tolerance = max(row.Tolerance, tolerance.Limit*math.Abs(c.Runs[id]))
			}
		}
		slices.SortFunc(row.Terms, func(a, b Term) int { return int(a.Candidate - b.Candidate) })
		row.AtLeast, row.AtMost = *cmp.Or(c.AtLeast, &row.AtLeast), *cmp.Or(c.AtMost, &row.AtMost)
		all = append(all, row)
	}
	add := func(ids []string, row Constraint) {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			candidate, ok := ix.Find(id)
			if !ok && err == nil {
				err = fmt.Errorf("%w %q to %s", ErrUnknownCandidate, id, row.Option)
			}
			row.ID, row.Terms = id, []Term{{candidate, 1}}
			all = append(all, row)
		}
	}
	add(opts.Require, Constraint{Option: "require", AtLeast: 1, AtMost: math.Inf(1)})
	add(opts.Forbid, Constraint{Option: "forbid", AtLeast: math.Inf(-1), AtMost: 0})
	return all, err
}

// checkConstraints is rule 8.
func (c *Checker) checkConstraints(p *Plan) {
	if len(c.Constraints) == 0 {
		return
	}
	runs := make(map[int32]bool, len(p.Runs))
	for _, run := range p.Runs {
		runs[run.Candidate] = true
	}
	p.Sums = make([]float64, len(c.Constraints))
	for k := range c.Constraints {
		row := &c.Constraints[k]
		for _, t := range row.Terms {
			if runs[t.Candidate] {
				p.Sums[k] += t.Weight
			}
		}
		if !row.Holds(p.Sums[k]) {
			detail := fmt.Sprintf("it breaks %s, whose sum is %g", row, p.Sums[k])
			p.Violations = append(p.Violations, Violation{Rule: Constraints, Run: -1, Query: -1, Row: k, detail: detail})
		}
	}
}
