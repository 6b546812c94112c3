package lp

import (
	"fmt"
	"math"
	"slices"
)

// Validate returns the first way in which p breaks the rules of a [Problem],
// as an [ErrInvalidModel]. It is for problems that no [Model] built.
func (p *Problem) Validate() error {
	n, rows := p.NumVars(), p.NumRows()
	if len(p.Lower) != n || len(p.Upper) != n || len(p.Integer) != n || len(p.VarNames) != n ||
		len(p.RowUpper) != rows || len(p.RowNames) != rows || len(p.RowStart) != rows+1 || len(p.Index) != len(p.Value) ||
		p.RowStart[0] != 0 || int(p.RowStart[rows]) != len(p.Index) || !slices.IsSorted(p.RowStart) {
		return fmt.Errorf("%w: the arrays of %q do not fit together", ErrInvalidModel, p.Name)
	}
	var m Model // for its messages
	if !finite(p.Offset) {
		m.fail(ErrInvalidModel, "objective of", p.Name, fmt.Sprintf("the constant is %g", p.Offset))
	}
	for j, name := range p.VarNames {
		if m.checkBounds("variable", name, p.Lower[j], p.Upper[j]); !finite(p.Cost[j]) {
			m.fail(ErrInvalidModel, "variable", name, fmt.Sprintf("the cost is %g", p.Cost[j]))
		}
	}
	lastRow := make([]int32, n) // counted from 1
	for i, name := range p.RowNames {
		m.checkBounds("row", name, p.RowLower[i], p.RowUpper[i])
		index, value := p.Row(i)
		for k, j := range index {
			if uint(j) >= uint(n) || lastRow[j] == int32(i+1) || value[k] == 0 || !finite(value[k]) {
				m.fail(ErrInvalidModel, "row", name, fmt.Sprintf("the term %g × variable %d is unknown, repeated, zero or not finite", value[k], j))
				return m.err
			}
			lastRow[j] = int32(i + 1)
		}
	}
	return m.err
}

// Model returns a model that starts as a copy of p, to solve or to extend. If
// p is not valid, the model is empty and its [Model.Err] says why.
func (p *Problem) Model() *Model {
	m := NewModel(p.Name)
	if m.err = p.Validate(); m.err != nil {
		return m
	}
	m.p = p.clone()
	m.slot = slices.Repeat([]int32{-1}, p.NumVars())
	return m
}

// WholeBounds returns p with the bounds of its integer variables rounded
// inwards, which may cross them. It shares with p the arrays that stay the same.
func (p *Problem) WholeBounds() *Problem {
	s := *p
	shared := true
	for j, integer := range p.Integer {
		if !integer || p.Lower[j] == math.Trunc(p.Lower[j]) && p.Upper[j] == math.Trunc(p.Upper[j]) {
			continue
		}
		if shared {
			s.Lower, s.Upper, shared = slices.Clone(p.Lower), slices.Clone(p.Upper), false
		}
		s.Lower[j], s.Upper[j] = unsigned(math.Ceil(p.Lower[j]-1e-9)), unsigned(math.Floor(p.Upper[j]+1e-9))
	}
	return &s
}
