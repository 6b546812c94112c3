package lp

import "fmt"

// LE adds the row a ≤ b.
func (m *Model) LE(name string, a, b Linear) Row { return m.compare(name, -Inf, a, b, 0) }

// GE adds the row a ≥ b.
func (m *Model) GE(name string, a, b Linear) Row { return m.compare(name, 0, a, b, Inf) }

// EQ adds the row a = b.
func (m *Model) EQ(name string, a, b Linear) Row { return m.compare(name, 0, a, b, 0) }

// Range adds the row lower ≤ x ≤ upper.
func (m *Model) Range(name string, lower float64, x Linear, upper float64) Row {
	return m.compare(name, lower, x, Const(0), upper)
}

// AddRow adds the row lower ≤ Σ terms ≤ upper. It keeps no reference to
// terms, so a loop can build any number of rows in one buffer.
func (m *Model) AddRow(name string, lower, upper float64, terms ...Term) Row {
	m.addTerms(name, 1, terms)
	return m.endRow(name, lower, upper)
}

// compare adds lower ≤ a − b ≤ upper.
func (m *Model) compare(name string, lower float64, a, b Linear, upper float64) Row {
	left := m.addSide(name, 1, a)
	shift := m.addSide(name, -1, b) - left
	if !finite(shift) {
		m.fail(ErrInvalidModel, "row", name, fmt.Sprintf("the constant is %g", shift))
	}
	return m.endRow(name, lower+shift, upper+shift)
}

// addSide adds sign × the terms of x to the open row, and returns its constant.
func (m *Model) addSide(name string, sign float64, x Linear) float64 {
	switch x := x.(type) {
	case Var:
		m.addTerm(name, x, sign)
	case Term:
		m.addTerm(name, x.Var, sign*x.Coef)
	case Const:
		return float64(x)
	case Expr:
		m.addTerms(name, sign, x.terms)
		return x.constant
	default:
		m.addTerm(name, stray, sign)
	}
	return 0
}

// addTerms is addTerm for each, with the usual case kept in registers.
func (m *Model) addTerms(name string, sign float64, terms []Term) {
	p := &m.p
	if len(p.Index)+len(terms) > min(cap(p.Index), cap(p.Value)) {
		m.Grow(0, 0, len(terms))
	}
	start, end := p.RowStart[len(p.RowStart)-1], len(p.Index)
	index, value, slot := p.Index[:end+len(terms)], p.Value[:end+len(terms)], m.slot
	for ; len(terms) > 0; terms, end = terms[1:], end+1 {
		t := &terms[0]
		if !m.owns(t.Var) || slot[t.Var.index] >= start || t.Coef == 0 || !finite(t.Coef) {
			break
		}
		slot[t.Var.index], index[end], value[end] = int32(end), t.Var.index, sign*t.Coef
	}
	p.Index, p.Value = p.Index[:end], p.Value[:end]
	for _, t := range terms {
		m.addTerm(name, t.Var, sign*t.Coef)
	}
}

func (m *Model) addTerm(name string, v Var, coef float64) {
	if !m.owns(v) || !finite(coef) {
		m.usable("row", name, v.Times(coef))
		return
	}
	p, j := &m.p, v.index
	if k := m.slot[j]; k >= p.RowStart[len(p.RowStart)-1] && int(k) < len(p.Index) && p.Index[k] == j {
		p.Value[k] += coef
		m.hasZero = m.hasZero || p.Value[k] == 0
		m.usable("row", name, v.Times(p.Value[k]))
		return
	}
	if len(p.Index) == cap(p.Index) {
		m.Grow(0, 0, 1)
	}
	m.slot[j], m.hasZero = int32(len(p.Index)), m.hasZero || coef == 0
	p.Index = append(p.Index, j)
	p.Value = append(p.Value, coef)
}

// endRow closes the open row.
func (m *Model) endRow(name string, lower, upper float64) Row {
	m.checkBounds("row", name, lower, upper)
	if m.hasZero {
		m.dropZeros()
	}
	p := &m.p
	if len(p.RowLower) == cap(p.RowLower) {
		m.Grow(0, 1, 0)
	}
	p.RowStart = append(p.RowStart, int32(len(p.Index)))
	p.RowLower = append(p.RowLower, lower)
	p.RowUpper = append(p.RowUpper, upper)
	p.RowNames = append(p.RowNames, name)
	return Row{m.id, int32(len(p.RowLower) - 1)}
}

// dropZeros removes the open row's terms that came to zero.
func (m *Model) dropZeros() {
	p := &m.p
	end := int(p.RowStart[len(p.RowStart)-1])
	for k := end; k < len(p.Value); k++ {
		if p.Value[k] != 0 {
			p.Index[end], p.Value[end] = p.Index[k], p.Value[k]
			end++
		}
	}
	p.Index, p.Value, m.hasZero = p.Index[:end], p.Value[:end], false
}
