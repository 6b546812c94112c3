package lp

import (
	"fmt"
	"math"
)

// note is what the helpers know of a variable.
type note struct {
	// lower and upper are the widest bounds for which their rows hold.
	lower, upper float64
	// derived says that its bounds come from those of an expression, and may be loose.
	derived bool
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
// than 0 and 1. A sum may be kept to those by other rows, so its bounds prove nothing
// unless one integer variable alone moves it by more than 1.
func (m *Model) checkConditions(name string, conditions ...Linear) {
	for _, condition := range conditions {
		var one [1]Term
		terms, _ := split(condition, &one)
		plain := len(terms) <= 1
		tooWide := false
		for _, t := range terms {
			if !m.owns(t.Var) {
				continue
			}
			j := t.Var.index
			if m.noteOf(t.Var).derived {
				plain = false
				continue
			}
			tooWide = tooWide || m.p.Integer[j] && math.Abs(t.Coef)*(m.p.Upper[j]-m.p.Lower[j]) > 1
			m.relyOn(t.Var, min(m.p.Lower[j], 0), max(m.p.Upper[j], 1))
		}
		lower, upper := m.Bounds(condition)
		if tooWide || plain && (lower < 0 || upper > 1) {
			cause := fmt.Sprintf("a condition must be 0 or 1, but ranges over [%g, %g]", lower, upper)
			m.fail(ErrInvalidModel, "row", name, cause)
		}
	}
}
