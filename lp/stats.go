package lp

import (
	"fmt"
	"math"
)

// Stats describes the size and the numerics of a problem.
type Stats struct {
	// Vars counts all variables. Binaries are the integers within [0, 1], and
	// Integers the others.
	Vars, Binaries, Integers int
	Rows, Nonzeros           int
	// A span of more than about nine powers of ten among the coefficients
	// invites wrong answers from any solver.
	Coefficients, Costs, Bounds, RowBounds Span
}

// Span is the least and greatest size of some numbers, leaving out zeros and
// infinities. It is zero if there are none.
type Span struct{ Min, Max float64 }

func spanOf(lists ...[]float64) Span {
	var s Span
	for _, list := range lists {
		for _, x := range list {
			if x = math.Abs(x); x == 0 || x == Inf {
				continue
			}
			if s.Max = max(s.Max, x); s.Min == 0 || x < s.Min {
				s.Min = x
			}
		}
	}
	return s
}

func (s Span) String() string {
	if s.Max == 0 {
		return "none"
	}
	return fmt.Sprintf("%.3g to %.3g", s.Min, s.Max)
}

// Stats measures the problem.
func (p *Problem) Stats() Stats {
	s := Stats{
		Vars: p.NumVars(), Rows: p.NumRows(), Nonzeros: len(p.Value),
		Coefficients: spanOf(p.Value), Costs: spanOf(p.Cost),
		Bounds: spanOf(p.Lower, p.Upper), RowBounds: spanOf(p.RowLower, p.RowUpper),
	}
	for j, integer := range p.Integer {
		if integer && p.Lower[j] >= 0 && p.Upper[j] <= 1 {
			s.Binaries++
		} else if integer {
			s.Integers++
		}
	}
	return s
}

func (s Stats) String() string {
	return fmt.Sprintf("%d variables (%d binary, %d integer), %d rows, %d nonzeros\n"+
		"coefficients %v; costs %v; bounds %v; row bounds %v",
		s.Vars, s.Binaries, s.Integers, s.Rows, s.Nonzeros, s.Coefficients, s.Costs, s.Bounds, s.RowBounds)
}
