package formulation

import (
	"math"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/lp"
)

// RowScale is the size to which a row of amounts is scaled. It makes a solver's absolute
// tolerance of 1e-6 about the relative one that the rules allow.
const RowScale = 1024

// constraint is row 13: the weights of the candidates that run add up to within the bounds.
// A row of small whole numbers is written as it is, and any other scaled.
//
//	at least ≤ Σ weight(c) x[c] ≤ at most
func (m *Model) constraint(c check.Constraint) {
	addConstraint(m.LP, m.name("constraint", c.ID), c, m.runs, m.opts.Slack)
}

// OfConstraints returns a model of some constraints alone, in which any candidate may run. slack is as in [Options].
func OfConstraints(constraints []check.Constraint, slack float64) *lp.Model {
	m, running := lp.NewModel("constraints"), map[int32]lp.Var{}
	runs := func(candidate int32) lp.Var {
		if _, ok := running[candidate]; !ok {
			running[candidate] = m.Binary("x")
		}
		return running[candidate]
	}
	for _, c := range constraints {
		addConstraint(m, "constraint", c, runs, slack)
	}
	return m
}

func addConstraint(m *lp.Model, name string, c check.Constraint, runs func(candidate int32) lp.Var, slack float64) {
	var sum lp.Expr
	largest, whole := 0.0, true
	for _, t := range c.Terms {
		sum = sum.Plus(runs(t.Candidate).Times(t.Weight))
		largest = max(largest, math.Abs(t.Weight))
		whole = whole && t.Weight == math.Trunc(t.Weight)
	}
	lower, upper := c.AtLeast-c.Tolerance, c.AtMost+c.Tolerance
	if whole && largest <= RowScale {
		lower, upper = math.Ceil(lower), math.Floor(upper)
	} else {
		const leastWeight = 1e-300 // keeps the scale finite
		scale, slack := RowScale/max(largest, leastWeight), RowScale*slack
		sum, lower, upper = sum.Times(scale), scale*lower-slack, scale*upper+slack
	}
	// A solver takes a bound far beyond the sum's reach for none, or refuses it.
	reach := RowScale*float64(len(c.Terms)) + 1
	if lower > upper || lower > reach || upper < -reach {
		m.GE(name, sum, lp.Const(reach))
		return
	}
	if lower < -reach {
		lower = -lp.Inf
	}
	if upper > reach {
		upper = lp.Inf
	}
	m.Range(name, lower, sum, upper)
}
