package lp

import (
	"fmt"
	"math"
)

// interval is the range within which a variable's bounds must stay.
type interval struct{ lower, upper float64 }

func (m *Model) reliedOn(v Var) interval {
	if v.Index() >= len(m.relied) {
		return interval{-Inf, Inf}
	}
	return m.relied[v.index]
}

func (m *Model) relyOn(v Var, lower, upper float64) {
	for len(m.relied) <= v.Index() {
		m.relied = append(grow(m.relied, 1), interval{-Inf, Inf})
	}
	limit := &m.relied[v.index]
	limit.lower = max(limit.lower, lower)
	limit.upper = min(limit.upper, upper)
}

// pinnedBounds is [Model.Bounds] for a helper that builds them into its rows:
// from now on they may only narrow.
func (m *Model) pinnedBounds(x Linear) (lower, upper float64) {
	var one [1]Term
	terms, _ := split(x, &one)
	for _, t := range terms {
		if t.Coef != 0 && m.owns(t.Var) {
			m.relyOn(t.Var, m.p.Lower[t.Var.index], m.p.Upper[t.Var.index])
		}
	}
	return m.Bounds(x)
}

// checkConditions records a mistake if a condition plainly takes other values
// than 0 and 1. A sum may be kept to those by other rows, so its bounds prove nothing.
func (m *Model) checkConditions(name string, conditions ...Linear) {
	for _, condition := range conditions {
		var one [1]Term
		terms, _ := split(condition, &one)
		lower, upper := m.Bounds(condition)
		if len(terms) <= 1 && (lower < 0 || upper > 1) || m.hasLongStride(terms) {
			m.fail(ErrInvalidModel, "row", name, fmt.Sprintf("a condition must be 0 or 1, but ranges over [%g, %g]", lower, upper))
		}
		for _, t := range terms {
			if m.owns(t.Var) {
				m.relyOn(t.Var, min(m.p.Lower[t.Var.index], 0), max(m.p.Upper[t.Var.index], 1))
			}
		}
	}
}

// hasLongStride reports whether one integer variable alone moves the sum by more than 1.
func (m *Model) hasLongStride(terms []Term) bool {
	for _, t := range terms {
		j := t.Var.index
		if m.owns(t.Var) && m.p.Integer[j] && math.Abs(t.Coef)*(m.p.Upper[j]-m.p.Lower[j]) > 1 {
			return true
		}
	}
	return false
}
