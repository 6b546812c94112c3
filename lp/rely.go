package lp

import (
	"fmt"
	"math"
	"slices"
)

// note is what the helpers know of a variable.
type note struct {
	// lower and upper are the widest bounds for which their rows hold.
	lower, upper float64
	// loose says that its bounds come from those of a sum, which it may never reach.
	loose bool
}

var noNote = note{lower: -Inf, upper: Inf}

func (m *Model) noteOf(v Var) *note {
	for len(m.notes) <= v.Index() {
		m.notes = append(grow(m.notes, 1), noNote)
	}
	return &m.notes[v.index]
}

func (m *Model) relyOn(v Var, lower, upper float64) {
	n := m.noteOf(v)
	n.lower = max(n.lower, lower)
	n.upper = min(n.upper, upper)
}

// pinnedBounds is [Model.Bounds] for a helper that builds them into its rows:
// from now on they may only narrow.
func (m *Model) pinnedBounds(x Linear) (lower, upper float64) {
	terms, _ := split(x)
	for _, t := range terms {
		if t.Coef != 0 && m.owns(t.Var) {
			m.relyOn(t.Var, m.p.Lower[t.Var.index], m.p.Upper[t.Var.index])
		}
	}
	return m.Bounds(x)
}

// hasLooseBounds reports whether other rows may well keep x inside its [Model.Bounds].
func (m *Model) hasLooseBounds(x Linear) bool {
	terms, _ := split(x)
	return len(terms) > 1 || len(terms) == 1 && m.owns(terms[0].Var) && m.noteOf(terms[0].Var).loose
}

// condition checks x, and returns it in a form that is 0 or 1.
func (m *Model) condition(name string, x Linear) Linear {
	m.checkConditions(name, x)
	return m.truthOf(name, x)
}

// truthOf is 1 where a sum of conditions is at least 1, and 0 where it is at most 0. Taken
// as it is, such a sum would be kept within [0, 1] by a helper's rows. Anything else stays.
func (m *Model) truthOf(name string, x Linear) Linear {
	sum, ok := x.(Expr)
	if !ok || len(sum.terms) < 2 {
		return x
	}
	var parts []Linear
	lower, upper, plain := sum.constant, sum.constant, sum.constant == 0 || sum.constant == 1
	for _, t := range sum.terms {
		if lo, hi := m.Bounds(t.Var); lo < 0 || hi > 1 || !m.owns(t.Var) {
			return x
		}
		lower, upper = lower+min(t.Coef, 0), upper+max(t.Coef, 0)
		plain = plain && t.Coef == 1-2*sum.constant && m.p.Integer[t.Var.index]
		parts = append(parts, t.Var)
	}
	if lower >= 0 && upper <= 1 {
		return x
	}
	m.checkConditions(name, parts...)
	switch { // a plain sum, or its opposite, has tighter rows
	case plain && sum.constant == 0:
		return m.Or(name, parts...)
	case plain:
		return Not(m.Or(name, parts...))
	}
	holds := m.Binary(name)
	m.LE(name, sum, holds.Times(upper))
	m.GE(name, sum, holds.Times(1-lower).Plus(Const(lower)))
	return holds
}

func (m *Model) conditions(name string, xs []Linear) []Linear {
	xs = slices.Clone(xs)
	for k, x := range xs {
		xs[k] = m.condition(name, x)
	}
	return xs
}

// checkConditions records a mistake if a condition plainly takes other values
// than 0 and 1. Loose bounds prove nothing, unless one integer variable alone
// moves the condition by more than 1.
func (m *Model) checkConditions(name string, conditions ...Linear) {
	for _, condition := range conditions {
		lower, upper := m.Bounds(condition)
		tooWide := (lower < 0 || upper > 1) && !m.hasLooseBounds(condition)
		terms, _ := split(condition)
		for _, t := range terms {
			if !m.owns(t.Var) {
				continue
			}
			lo, hi := m.Bounds(t.Var)
			tooWide = tooWide || m.p.Integer[t.Var.index] && math.Abs(t.Coef)*(hi-lo) > 1
			if lo >= 0 && hi <= 1 { // a fixed binary may be freed again
				lo, hi = 0, 1
			}
			m.relyOn(t.Var, lo, hi)
		}
		if tooWide {
			cause := fmt.Sprintf("a condition must be 0 or 1, but ranges over [%g, %g]", lower, upper)
			m.fail(ErrInvalidModel, "row", name, cause)
		}
	}
}
