package lp

import (
	"slices"
	"sync/atomic"
)

var lastModel atomic.Uint32

// lineage says which variables and rows are a model's: those that it made, and
// those that its ancestors had when they were cloned.
type lineage struct {
	id        uint32
	ancestors []ancestor // oldest first
}

type ancestor struct {
	id         uint32
	vars, rows int32
}

func newLineage(ancestors []ancestor) lineage { return lineage{lastModel.Add(1), ancestors} }

func (l *lineage) hasVar(v Var) bool { return v.model == l.id || l.inherits(v) }

func (l *lineage) inherits(v Var) bool {
	return slices.ContainsFunc(l.ancestors, func(a ancestor) bool { return a.id == v.model && v.index < a.vars })
}

func (l *lineage) hasRow(r Row) bool {
	return r.model == l.id ||
		slices.ContainsFunc(l.ancestors, func(a ancestor) bool { return a.id == r.model && r.index < a.rows })
}

// Var returns the variable at a position.
func (m *Model) Var(index int) Var {
	for _, a := range m.ancestors {
		if index < int(a.vars) {
			return Var{a.id, int32(index)}
		}
	}
	return Var{m.id, int32(index)}
}

// Row returns the row at a position.
func (m *Model) Row(index int) Row {
	for _, a := range m.ancestors {
		if index < int(a.rows) {
			return Row{a.id, int32(index)}
		}
	}
	return Row{m.id, int32(index)}
}

// Clone returns a copy of m that changes on its own. The variables and rows
// that m has now serve for both; later ones, only for the model that made them.
func (m *Model) Clone() *Model {
	self := ancestor{m.id, int32(m.NumVars()), int32(m.NumRows())}
	return &Model{
		lineage: newLineage(append(slices.Clip(m.ancestors), self)),
		p:       m.Problem().clone(),
		err:     m.err,
		slot:    slices.Clone(m.slot),
		notes:   slices.Clone(m.notes),
	}
}

func (p *Problem) clone() Problem {
	return Problem{
		Name: p.Name, Maximize: p.Maximize, Offset: p.Offset, Scale: 1,
		Cost: slices.Clone(p.Cost), Lower: slices.Clone(p.Lower), Upper: slices.Clone(p.Upper),
		Integer: slices.Clone(p.Integer), VarNames: slices.Clone(p.VarNames),
		RowLower: slices.Clone(p.RowLower), RowUpper: slices.Clone(p.RowUpper), RowNames: slices.Clone(p.RowNames),
		RowStart: slices.Clone(p.RowStart), Index: slices.Clone(p.Index), Value: slices.Clone(p.Value),
	}
}
