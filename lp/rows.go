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
	var one [1]Term
	terms, left := split(a, &one)
	m.addTerms(name, 1, terms)
	terms, right := split(b, &one)
	m.addTerms(name, -1, terms)
	shift := right - left
	if !finite(shift) {
		m.fail(ErrInvalidModel, "row", name, fmt.Sprintf("the constant is %g", shift))
	}
	return m.endRow(name, lower+shift, upper+shift)
}

func (m *Model) addTerms(name string, sign float64, terms []Term) {
	p := &m.p
	start := p.RowStart[len(p.RowStart)-1]
	if len(p.Index)+len(terms) > cap(p.Index) {
		m.Grow(0, 0, len(terms))
	}
	index, value := p.Index, p.Value
	for _, t := range terms {
		if !m.owns(t.Var) || !finite(t.Coef) {
			m.usable("row", name, t)
			continue
		}
		j := t.Var.index
		if k := m.slot[j]; k >= start && int(k) < len(index) && index[k] == j {
			value[k] += sign * t.Coef
			m.usable("row", name, t.Var.Times(value[k]))
			continue
		}
		m.slot[j] = int32(len(index))
		index, value = append(index, j), append(value, sign*t.Coef)
	}
	p.Index, p.Value = index, value
}

// endRow closes the open row, without the terms that came to zero.
func (m *Model) endRow(name string, lower, upper float64) Row {
	m.checkBounds("row", name, lower, upper)
	p := &m.p
	end := int(p.RowStart[len(p.RowStart)-1])
	for k := end; k < len(p.Value); k++ {
		if p.Value[k] != 0 {
			p.Index[end], p.Value[end] = p.Index[k], p.Value[k]
			end++
		}
	}
	p.Index, p.Value = p.Index[:end], p.Value[:end]
	if len(p.RowLower) == cap(p.RowLower) {
		m.Grow(0, 1, 0)
	}
	p.RowStart = append(p.RowStart, int32(end))
	p.RowLower = append(p.RowLower, lower)
	p.RowUpper = append(p.RowUpper, upper)
	p.RowNames = append(p.RowNames, name)
	return Row{int32(len(p.RowLower) - 1)}
}
