package lp

import (
	"cmp"
	"fmt"
	"slices"
)

// The helpers lower logic to plain rows, which take the helper's name. A
// condition is a Linear that is 0 or 1 in every integer solution, or a sum of
// such variables, which holds if any of them does. The results are continuous:
// the rows make them whole, so a solver need not branch on them.
//
// A condition that plainly is none is a mistake, and so is widening a bound
// that a helper has used: see [Model.SetBounds].
//
// A one-sided helper is only at least its value. It is the cheaper choice
// wherever a larger value costs more or tightens a row.

// Epigraph returns a variable that is at least each of xs: their maximum,
// one-sided. With no xs it is 0.
func (m *Model) Epigraph(name string, xs ...Linear) Var {
	if len(xs) == 0 {
		return m.Continuous(name, 0, 0)
	}
	lower, upper := -Inf, -Inf
	for _, x := range xs {
		lo, hi := m.pinnedBounds(x)
		lower, upper = max(lower, lo), max(upper, hi)
	}
	top := m.Continuous(name, lower, upper)
	m.noteOf(top).loose = slices.ContainsFunc(xs, m.hasLooseBounds)
	for _, x := range xs {
		m.GE(name, top, x)
	}
	return top
}

// Demand asks for a level while a condition holds.
type Demand struct {
	When  Linear
	Level float64
	// Exclusive promises that When, if a sum, is at most 1. Its row is then tighter.
	Exclusive bool
}

// Threshold is one level of a [Model.ThresholdOr].
type Threshold struct {
	Level float64
	// Reached is at least 1 if an active demand asks for Level or more.
	Reached Var
}

// Thresholds are the distinct levels of some demands, lowest first.
type Thresholds []Threshold

// ThresholdOr returns the greatest level among the active demands as a
// staircase of indicators, one-sided. Use it for a maximum whose cost is not
// linear in the level.
func (m *Model) ThresholdOr(name string, demands ...Demand) Thresholds {
	demands = slices.Clone(demands)
	slices.SortStableFunc(demands, func(a, b Demand) int { return cmp.Compare(b.Level, a.Level) })
	var steps Thresholds
	for _, d := range demands {
		if !finite(d.Level) {
			m.fail(ErrInvalidModel, "threshold", name, fmt.Sprintf("a level is %g", d.Level))
		}
		if n := len(steps); n == 0 || d.Level != steps[n-1].Level {
			steps = append(steps, Threshold{d.Level, m.Continuous(name, 0, 1)})
			if n > 0 {
				m.GE(name, steps[n].Reached, steps[n-1].Reached)
			}
		}
		if m.checkConditions(name, d.When); !d.Exclusive {
			d.When = m.truthOf(name, d.When)
		}
		m.GE(name, steps[len(steps)-1].Reached, d.When)
	}
	slices.Reverse(steps)
	return steps
}

// Cost returns cost(greatest active level), or 0 when no demand is active.
// cost must not be negative, nor fall as the level rises.
func (ts Thresholds) Cost(cost func(level float64) float64) Expr {
	var total Expr
	below := 0.0
	for _, t := range ts {
		here := cost(t.Level)
		total = total.Plus(t.Reached.Times(here - below))
		below = here
	}
	return total
}

// Not returns the opposite of a condition, 1 − condition.
func Not(condition Linear) Expr { return Sum(Const(1)).Minus(condition) }

// AndAtLeast returns the conjunction of the conditions, one-sided.
//
//	y ≥ Σ x − (n − 1)
func (m *Model) AndAtLeast(name string, conditions ...Linear) Var {
	conditions = m.conditions(name, conditions)
	y := m.Continuous(name, 0, 1)
	m.GE(name, y, Sum(conditions...).Minus(Const(len(conditions)-1)))
	return y
}

// And returns a variable that is 1 exactly when all the conditions hold.
func (m *Model) And(name string, conditions ...Linear) Var {
	conditions = m.conditions(name, conditions)
	y := m.AndAtLeast(name, conditions...)
	for _, x := range conditions {
		m.LE(name, y, x)
	}
	return y
}

// Or returns a variable that is 1 exactly when any of the conditions holds.
func (m *Model) Or(name string, conditions ...Linear) Var {
	conditions = m.conditions(name, conditions)
	y := m.Continuous(name, 0, 1)
	for _, x := range conditions {
		m.GE(name, y, x)
	}
	m.LE(name, y, Sum(conditions...))
	return y
}

// Implies adds the row that b holds whenever a does. For a sum a that is at
// most 1, the plain row a ≤ b is tighter.
func (m *Model) Implies(name string, a, b Linear) Row {
	a = m.condition(name, a)
	if sum, ok := b.(Expr); ok && sum.constant > 0 { // the opposite of a sum can be below 0
		b = m.truthOf(name, b)
	}
	return m.LE(name, a, b)
}

// Indicator adds the row that a ≤ b whenever the condition holds. The big-M is
// the most that the bounds let a − b be, which must be finite.
//
//	a − b ≤ M × (1 − condition)
func (m *Model) Indicator(name string, condition, a, b Linear) Row {
	condition = m.condition(name, condition)
	excess := Sum(a).Minus(b)
	_, bigM := m.pinnedBounds(excess)
	if !finite(bigM) {
		m.fail(ErrInvalidModel, "indicator", name, fmt.Sprintf("needs a finite bound on a − b, has %g", bigM))
	}
	return m.LE(name, excess, Not(condition).Times(max(bigM, 0)))
}

// ProductAtLeast returns condition × x, one-sided. The big-M comes from the
// bounds of x, which must be finite.
//
//	y ≥ x − upper × (1 − condition),  y ≥ lower × condition
func (m *Model) ProductAtLeast(name string, condition, x Linear) Var {
	condition = m.condition(name, condition)
	lower, upper := m.pinnedBounds(x)
	if !finite(lower) || !finite(upper) {
		m.fail(ErrInvalidModel, "product", name, fmt.Sprintf("needs finite bounds, has [%g, %g]", lower, upper))
	}
	y := m.Continuous(name, min(lower, 0), max(upper, 0))
	m.noteOf(y).loose = m.hasLooseBounds(x)
	m.GE(name, y, Sum(x, Const(-upper)).plus(upper, condition))
	if lower != 0 {
		m.GE(name, y, Expr{}.plus(lower, condition))
	}
	return y
}

// Product returns a variable equal to x while the condition holds, else 0.
// The big-M comes from the bounds of x, which must be finite.
func (m *Model) Product(name string, condition, x Linear) Var {
	condition = m.condition(name, condition)
	y := m.ProductAtLeast(name, condition, x)
	lower, upper := m.Bounds(x)
	m.LE(name, y, Sum(x, Const(-lower)).plus(lower, condition))
	m.LE(name, y, Expr{}.plus(upper, condition))
	return y
}
