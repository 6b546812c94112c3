package mpsfile

import (
	"io"
	"math"

	"github.com/coplan/coplan/lp"
)

// lineWidth is where a long sum is wrapped.
const lineWidth = 100

const lpScaleComment = `\ objective scale: `

// WriteLP writes p in the CPLEX LP format, with the names of [VarNames].
//
// A row with two different bounds becomes two rows, the second with the suffix
// ~upper. A row with none is left out. An objective constant is a variable
// fixed at 1.
func WriteLP(w io.Writer, p *lp.Problem) error {
	o, err := newOutput(w, p)
	if err != nil {
		return err
	}
	o.line(`\ `, title(p))
	o.valueLine(o.scale(), lpScaleComment)
	o.lpObjective()
	o.line("Subject To")
	for i := range o.rows {
		o.lpRow(i)
	}
	o.lpBounds()
	o.lpIntegers("Binaries", true)
	o.lpIntegers("Generals", false)
	o.line("End")
	o.flush()
	return o.err
}

// sum writes a labelled sum of terms, wrapping its lines.
type sum struct {
	o            *output
	terms, width int
}

func (o *output) sum(label string) sum {
	o.text(" ", label, ":")
	return sum{o: o, width: len(label)}
}

func (s *sum) add(coef float64, name string) {
	o := s.o
	if s.terms > 0 && s.width+len(name) > lineWidth {
		o.line()
		o.text("  ")
		s.width = 0
	}
	before := len(o.buf)
	if coef < 0 {
		o.text(" -")
	} else if s.terms > 0 {
		o.text(" +")
	}
	if math.Abs(coef) != 1 {
		o.text(" ")
		o.number(math.Abs(coef))
	}
	o.text(" ", name)
	s.terms, s.width = s.terms+1, s.width+len(o.buf)-before
}

// close gives an empty sum a term, which the format needs.
func (s *sum) close() {
	if s.terms == 0 && len(s.o.vars) > 0 {
		s.add(0, s.o.vars[0])
	} else if s.terms == 0 {
		s.add(0, constantColumn)
	}
}

func (o *output) lpObjective() {
	p := o.p
	if p.Maximize {
		o.line("Maximize")
	} else {
		o.line("Minimize")
	}
	inRow := make([]bool, p.NumVars())
	for i := range o.rows {
		index, _ := p.Row(i)
		for _, j := range index {
			inRow[j] = inRow[j] || p.RowLower[i] != -lp.Inf || p.RowUpper[i] != lp.Inf
		}
	}
	s := o.sum(objectiveRow)
	for j, name := range o.vars {
		if p.Cost[j] != 0 || !inRow[j] {
			s.add(p.Cost[j], name)
		}
	}
	if o.hasConstant() {
		s.add(p.Offset, constantColumn)
	}
	s.close()
	o.line()
}

func (o *output) lpRow(i int) {
	write := func(label, relation string, rhs float64) {
		s := o.sum(label)
		index, value := o.p.Row(i)
		for k, j := range index {
			s.add(value[k], o.vars[j])
		}
		s.close()
		o.valueLine(rhs, relation)
	}
	label, lower, upper := o.rows[i], o.p.RowLower[i], o.p.RowUpper[i]
	if lower == upper {
		write(label, " = ", lower)
		return
	}
	if lower != -lp.Inf {
		write(label, " >= ", lower)
		label += "~upper"
	}
	if upper != lp.Inf {
		write(label, " <= ", upper)
	}
}

func (o *output) isBinary(j int) bool {
	return o.p.Integer[j] && o.p.Lower[j] == 0 && o.p.Upper[j] == 1
}

func (o *output) lpBounds() {
	o.line("Bounds")
	for j, name := range o.vars {
		switch lower, upper := o.p.Lower[j], o.p.Upper[j]; {
		case o.isBinary(j), lower == 0 && upper == lp.Inf:
		case lower == upper:
			o.valueLine(lower, " ", name, " = ")
		case lower == -lp.Inf && upper == lp.Inf:
			o.line(" ", name, " free")
		case lower == -lp.Inf:
			o.valueLine(upper, " -inf <= ", name, " <= ")
		case upper == lp.Inf:
			o.valueLine(lower, " ", name, " >= ")
		default:
			o.text(" ")
			o.number(lower)
			o.valueLine(upper, " <= ", name, " <= ")
		}
	}
	if o.hasConstant() {
		o.line(" " + constantColumn + " = 1")
	}
}

func (o *output) lpIntegers(heading string, binary bool) {
	for j, name := range o.vars {
		if !o.p.Integer[j] || o.isBinary(j) != binary {
			continue
		}
		if heading != "" {
			o.line(heading)
			heading = ""
		}
		o.line(" ", name)
	}
}
