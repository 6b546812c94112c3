package memo

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Constraint is a rule of one's own about which candidates run: the weights of those
// that do must add up to within its bounds. A candidate with several nodes counts once.
type Constraint struct {
	ID string `json:"id" read:"required"`
	// Runs has a weight, of either sign, for each of one or more candidates.
	Runs map[string]float64 `json:"runs" read:"required"`
	// One bound may be nil, for none.
	AtLeast *float64 `json:"at_least,omitempty"`
	AtMost  *float64 `json:"at_most,omitempty"`

	Label string `json:"label,omitempty"`
}

// Sum adds a constraint on a weighted sum of the candidates that run. Give it a bound, or two:
//
//	b.Sum("team_budget", map[string]float64{"hourly": 120, "daily": 45}).AtMost(150)
func (b *Builder) Sum(id string, weights map[string]float64) ConstraintRef {
	b.memo.Constraints = append(b.memo.Constraints, Constraint{ID: id, Runs: maps.Clone(weights)})
	return ConstraintRef{b, len(b.memo.Constraints) - 1}
}

// AtMost adds the constraint that no more than n of some candidates run.
func (b *Builder) AtMost(id string, n int, candidates ...string) ConstraintRef {
	return b.Sum(id, ones(candidates)).AtMost(float64(n))
}

// AtLeast adds the constraint that n or more of some candidates run.
func (b *Builder) AtLeast(id string, n int, candidates ...string) ConstraintRef {
	return b.Sum(id, ones(candidates)).AtLeast(float64(n))
}

// Implies adds the constraint that a candidate runs only if another does.
func (b *Builder) Implies(id, candidate, needed string) ConstraintRef {
	weights := map[string]float64{candidate: 1}
	weights[needed]--
	return b.Sum(id, weights).AtMost(0)
}

// AllOrNone adds the constraint that some candidates all run, or none does.
func (b *Builder) AllOrNone(id string, candidates ...string) ConstraintRef {
	weights := ones(candidates)
	if len(candidates) > 0 {
		weights[candidates[0]] = float64(1 - len(weights))
	}
	return b.Sum(id, weights).AtLeast(0).AtMost(0)
}

func ones(candidates []string) map[string]float64 {
	weights := make(map[string]float64, len(candidates))
	for _, id := range candidates {
		weights[id] = 1
	}
	return weights
}

// ConstraintRef is a constraint of a [Builder].
type ConstraintRef struct {
	b     *Builder
	index int
}

// AtLeast bounds the constraint's sum from below.
func (c ConstraintRef) AtLeast(bound float64) ConstraintRef {
	c.b.memo.Constraints[c.index].AtLeast = &bound
	return c
}

// AtMost bounds the constraint's sum from above.
func (c ConstraintRef) AtMost(bound float64) ConstraintRef {
	c.b.memo.Constraints[c.index].AtMost = &bound
	return c
}

// Label describes the constraint to people.
func (c ConstraintRef) Label(text string) ConstraintRef {
	c.b.memo.Constraints[c.index].Label = text
	return c
}

func (v *validator) constraints() *InvalidError {
	ids := make(map[string]int32, len(v.Constraints))
	for i := range v.Constraints {
		c := &v.Constraints[i]
		if err := declare(ids, "constraint", c.ID); err != nil {
			return err.under(item("constraints", i))
		}
		if err := v.constraint(c); err != nil {
			return err.of("constraint", c.ID).under(item("constraints", i))
		}
	}
	return nil
}

func (v *validator) constraint(c *Constraint) *InvalidError {
	for _, id := range slices.Sorted(maps.Keys(c.Runs)) {
		_, unknown := v.candidateAt(id)
		if err := cmp.Or(unknown, amount("", math.Abs(c.Runs[id]))); err != nil {
			return err.under(entry(id)).under("runs")
		}
	}
	signed := func(key string, bound *float64) *InvalidError {
		if bound == nil {
			return nil
		}
		return amount(key, math.Abs(*bound))
	}
	err := cmp.Or(
		forbid(len(c.Runs) == 0, "runs", "needs at least one candidate"),
		forbid(c.AtLeast == nil && c.AtMost == nil, "", "needs at_least, at_most or both"),
		signed("at_least", c.AtLeast), signed("at_most", c.AtMost))
	if err == nil && c.AtLeast != nil && c.AtMost != nil && *c.AtLeast > *c.AtMost {
		return invalid("at_least", fmt.Errorf("%g is above at_most, which is %g", *c.AtLeast, *c.AtMost))
	}
	return err
}
