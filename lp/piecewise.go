package lp

import "fmt"

// Breakpoint is a corner of a piecewise-linear function: it is Y at X.
type Breakpoint struct{ X, Y float64 }

// Piecewise returns the value at x of the function that joins the points by
// straight lines, and keeps x between the first and the last. There must be two
// or more, with X rising. Each inner point takes a binary variable.
func (m *Model) Piecewise(name string, x Linear, points ...Breakpoint) Expr {
	return m.piecewise(name, x, points, true)
}

// PiecewiseAtLeast is [Model.Piecewise], one-sided: the form for a cost. Only a
// point where the slope falls takes a binary variable, so a convex cost needs none.
func (m *Model) PiecewiseAtLeast(name string, x Linear, points ...Breakpoint) Expr {
	return m.piecewise(name, x, points, false)
}

// piecewise is the incremental formulation: segments fill from left to right.
//
//	1 ≥ fill[0] ≥ full[1] ≥ fill[1] ≥ … ≥ 0,  full binary
//
// Its variables are how far x is beyond each point, since [Problem.Complete]
// can find those one at a time.
func (m *Model) piecewise(name string, x Linear, points []Breakpoint, exact bool) Expr {
	if !m.checkBreakpoints(name, points) {
		return Expr{}
	}
	last := len(points) - 1
	beyond := make([]Expr, len(points))
	full := make([]Linear, len(points))
	beyond[0] = Sum(x, Const(-points[0].X))
	for k := 1; k < last; k++ {
		span := points[last].X - points[k].X
		beyond[k] = Sum(m.Continuous(name, 0, span))
		m.GE(name, beyond[k], Sum(x, Const(-points[k].X)))
		if exact || slope(points[k], points[k+1]) < slope(points[k-1], points[k]) {
			full[k] = m.Binary(name)
			m.LE(name, beyond[k], Sum(full[k]).Times(span))
		}
	}
	value := Sum(Const(points[0].Y))
	var previous Linear = Const(1)
	for k := range last {
		fill := beyond[k].Minus(beyond[k+1]).Times(1 / (points[k+1].X - points[k].X))
		if full[k] != nil {
			m.LE(name, full[k], previous)
			previous = full[k]
		}
		m.LE(name, fill, previous)
		value = value.plus(points[k+1].Y-points[k].Y, fill)
		previous = fill
	}
	m.GE(name, previous, Const(0))
	return value
}

func slope(a, b Breakpoint) float64 { return (b.Y - a.Y) / (b.X - a.X) }

func (m *Model) checkBreakpoints(name string, points []Breakpoint) bool {
	if len(points) < 2 {
		m.fail(ErrInvalidModel, "piecewise function", name, fmt.Sprintf("needs two points, has %d", len(points)))
		return false
	}
	for k, p := range points {
		if !finite(p.X) || !finite(p.Y) || k > 0 && p.X <= points[k-1].X {
			cause := fmt.Sprintf("point %d, (%g, %g), must be finite and right of the one before", k, p.X, p.Y)
			m.fail(ErrInvalidModel, "piecewise function", name, cause)
			return false
		}
	}
	return true
}
