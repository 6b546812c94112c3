package lp

import "fmt"

// Not returns the opposite of a condition, 1 − condition.
func Not(condition Linear) Expr { return Sum(Const(1)).Minus(condition) }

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
