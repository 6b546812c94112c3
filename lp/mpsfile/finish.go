package mpsfile

import (
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/sparse"
)

// finish makes the problem at ENDATA.
func (b *builder) finish() *lp.Problem {
	p := b.p
	if !b.seen["ROWS"] || !b.seen["COLUMNS"] {
		b.fail("the file lacks a ROWS or a COLUMNS section")
	}
	if i, ok := b.rowIndex[b.objective]; b.objective != "" && (!ok || b.rows[i].kind != objectiveKind) {
		b.fail("OBJNAME %s does not come before an N row of that name", quote(b.objective))
	}
	for j, col := range b.cols {
		if p.Integer[j] && !col.bounded {
			p.Upper[j] = 1
		}
		if p.Upper[j] < 0 && !col.hasLower {
			place{col.upperLine}.fail("column %s has a negative upper bound and no lower one, which solvers read differently: add an MI or LO bound",
				quote(p.VarNames[j]))
		}
	}
	p.RowLower, p.RowUpper = make([]float64, len(p.RowNames)), make([]float64, len(p.RowNames))
	for _, row := range b.rows {
		if row.kind == objectiveKind {
			p.Offset -= row.rhs
		} else {
			p.RowLower[row.at], p.RowUpper[row.at] = row.bounds()
		}
	}
	rows := (&sparse.Matrix{Start: append(b.start, int32(len(b.index))), Index: b.index, Value: b.value}).Transpose(p.NumRows())
	p.RowStart, p.Index, p.Value = rows.Start, rows.Index, rows.Value
	b.undoWrite(&p)
	return &p
}

// undoWrite restores the constant and the sense of a problem that Write wrote.
func (b *builder) undoWrite(p *lp.Problem) {
	j := p.NumVars() - 1
	if b.constant && j >= 0 && p.VarNames[j] == constantColumn && p.Lower[j] == 1 && p.Upper[j] == 1 &&
		int(b.start[j]) == len(b.index) && p.Offset == 0 {
		p.Offset = p.Cost[j]
		p.Cost, p.Lower, p.Upper, p.Integer, p.VarNames = p.Cost[:j], p.Lower[:j], p.Upper[:j], p.Integer[:j], p.VarNames[:j]
	}
	if b.negated && !p.Maximize {
		p.Maximize, p.Scale, p.Offset = true, -p.Scale, 0-p.Offset
		for j, c := range p.Cost {
			p.Cost[j] = 0 - c // not -c, which would turn 0 into -0
		}
	}
}
