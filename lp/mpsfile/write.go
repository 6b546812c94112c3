package mpsfile

import (
	"io"
	"math"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/sparse"
)

// Comments that let [Read] undo what [Write] does for other readers' sake.
const (
	scaleComment    = "* objective scale: "
	negatedComment  = "* objective negated: the model maximizes"
	constantComment = "* objective constant: the cost of column " + constantColumn
)

// Write writes p as free MPS, with the names of [VarNames].
//
// Readers disagree on OBJSENSE and on the sign of an objective constant, so
// the file always minimizes, and a constant is a last column fixed at 1. The
// file's optimum divided by S, from its comment "* objective scale: S", is the
// optimum of the model that p came from.
func Write(w io.Writer, p *lp.Problem) error {
	o, err := newOutput(w, p)
	if err != nil {
		return err
	}
	sign := 1.0
	if p.Maximize {
		sign = -1
	}
	o.valueLine(sign*o.scale(), scaleComment)
	if p.Maximize {
		o.line(negatedComment)
	}
	if o.hasConstant() {
		o.line(constantComment)
	}
	o.line("NAME ", title(p), " FREE")
	o.rowSection()
	o.columnSection(sign)
	o.rhsSections()
	o.boundSection()
	o.line("ENDATA")
	o.flush()
	return o.err
}

// rowForm is how MPS states lower ≤ row ≤ upper.
func rowForm(lower, upper float64) (kind string, rhs, width float64) {
	switch width = upper - lower; {
	case lower == upper:
		return "E", lower, 0
	case lower == -lp.Inf && upper == lp.Inf:
		return "N", 0, 0
	case lower == -lp.Inf:
		return "L", upper, 0
	case upper == lp.Inf:
		return "G", lower, 0
	case math.Abs(lower) <= math.Abs(upper):
		// A reader computes the far end, so let that be the one of coarser digits.
		return "G", lower, width
	}
	return "L", upper, width
}

func (o *output) rowSection() {
	o.line("ROWS")
	o.line(" N ", objectiveRow)
	for i, name := range o.rows {
		kind, _, _ := rowForm(o.p.RowLower[i], o.p.RowUpper[i])
		o.line(" ", kind, " ", name)
	}
}

func (o *output) columnSection(sign float64) {
	p := o.p
	columns := (&sparse.Matrix{Start: p.RowStart, Index: p.Index, Value: p.Value}).Transpose(p.NumVars())
	start, row, value := columns.Start, columns.Index, columns.Value
	integer := false
	mark := func(now bool) {
		if now && !integer {
			o.line(" MARKER 'MARKER' 'INTORG'")
		} else if integer && !now {
			o.line(" MARKER 'MARKER' 'INTEND'")
		}
		integer = now
	}
	o.line("COLUMNS")
	for j, name := range o.vars {
		mark(p.Integer[j])
		if p.Cost[j] != 0 || start[j] == start[j+1] { // a zero cost declares an unused column
			o.valueLine(sign*p.Cost[j], " ", name, " "+objectiveRow+" ")
		}
		for k := start[j]; k < start[j+1]; k++ {
			o.valueLine(value[k], " ", name, " ", o.rows[row[k]], " ")
		}
	}
	mark(false)
	if o.hasConstant() {
		o.valueLine(sign*p.Offset, " "+constantColumn+" "+objectiveRow+" ")
	}
}

func (o *output) rhsSections() {
	var ranged []int
	o.line("RHS") // even if empty: CBC and SCIP insist
	for i, name := range o.rows {
		_, rhs, width := rowForm(o.p.RowLower[i], o.p.RowUpper[i])
		if rhs != 0 {
			o.valueLine(rhs, " RHS ", name, " ")
		}
		if width != 0 {
			ranged = append(ranged, i)
		}
	}
	if len(ranged) > 0 {
		o.line("RANGES")
	}
	for _, i := range ranged {
		o.valueLine(min(o.p.RowUpper[i]-o.p.RowLower[i], math.MaxFloat64), " RNG ", o.rows[i], " ")
	}
}

func (o *output) boundSection() {
	o.line("BOUNDS")
	for j, name := range o.vars {
		o.bounds(name, o.p.Lower[j], o.p.Upper[j], o.p.Integer[j])
	}
	if o.hasConstant() {
		o.bounds(constantColumn, 1, 1, false)
	}
}

// bounds always states an integer's upper bound, on whose default readers differ.
func (o *output) bounds(name string, lower, upper float64, integer bool) {
	switch {
	case lower == upper:
		o.valueLine(lower, " FX BND ", name, " ")
		return
	case lower == -lp.Inf && upper == lp.Inf:
		o.line(" FR BND ", name)
		return
	case lower == -lp.Inf:
		o.line(" MI BND ", name)
	case lower != 0:
		o.valueLine(lower, " LO BND ", name, " ")
	}
	if upper != lp.Inf {
		o.valueLine(upper, " UP BND ", name, " ")
	} else if integer {
		o.line(" PL BND ", name)
	}
}
