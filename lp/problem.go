package lp

import (
	"slices"

	"github.com/coplan/coplan/lp/internal/sparse"
)

// Problem is a model as flat arrays: what back ends and file writers read.
// They must not change it.
//
//	optimize  Cost·x + Offset
//	RowLower ≤ A x ≤ RowUpper,  Lower ≤ x ≤ Upper
type Problem struct {
	Name     string
	Maximize bool
	Offset   float64
	// Scale is what the model's objective was multiplied by to give this one.
	// It is negative where a maximization became a minimization.
	Scale float64

	Cost, Lower, Upper []float64
	Integer            []bool
	VarNames           []string

	RowLower, RowUpper []float64
	RowNames           []string
	// Row i of A is Index and Value from RowStart[i] up to RowStart[i+1]. It
	// holds no zero and no variable twice.
	RowStart, Index []int32
	Value           []float64
}

// NumVars is the number of variables.
func (p *Problem) NumVars() int { return len(p.Cost) }

// NumRows is the number of rows.
func (p *Problem) NumRows() int { return len(p.RowLower) }

// IsMIP reports whether any variable is integer.
func (p *Problem) IsMIP() bool { return slices.Contains(p.Integer, true) }

// Row returns the variables and coefficients of row i.
func (p *Problem) Row(i int) ([]int32, []float64) { return p.flat().Row(i) }

// Objective is the objective's value at x.
func (p *Problem) Objective(x Point) float64 { return p.flat().Objective(x) }

// flat is p as the built-in solver's parts take it.
func (p *Problem) flat() *sparse.Problem { return (*sparse.Problem)(p) }
