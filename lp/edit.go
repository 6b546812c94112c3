package lp

import (
	"fmt"
	"slices"
)

// Entry is a variable's coefficient in a row, for [Model.AddColumn].
type Entry struct {
	Row  Row
	Coef float64
}

// Times returns the entry k in row r.
func (r Row) Times(k float64) Entry { return Entry{r, k} }

// lateEntry is a coefficient of a row that had already been closed.
type lateEntry struct {
	row, col int32
	value    float64
}

// AddColumn adds a real variable with a cost and with entries in rows that
// exist, as column generation does. [Model.SetInteger] can make it whole.
func (m *Model) AddColumn(name string, cost, lower, upper float64, entries ...Entry) Var {
	v := m.Continuous(name, lower, upper)
	m.addCost(v, cost)
	first := len(m.late)
	for _, e := range entries {
		if m.usableRow("column", name, e.Row) {
			m.late = append(m.late, lateEntry{e.Row.index, v.index, e.Coef})
		}
	}
	m.late = m.late[:first+len(mergeEntries(m.late[first:]))]
	for _, e := range m.late[first:] {
		m.usable("row", m.p.RowNames[e.row], v.Times(e.value))
	}
	return v
}

// mergeEntries adds up one column's entries by row and drops zeros, in place.
func mergeEntries(column []lateEntry) []lateEntry {
	slices.SortStableFunc(column, func(a, b lateEntry) int { return int(a.row - b.row) })
	merged := column[:0]
	for _, e := range column {
		if last := len(merged) - 1; last >= 0 && merged[last].row == e.row {
			merged[last].value += e.value
		} else {
			merged = append(merged, e)
		}
	}
	return slices.DeleteFunc(merged, func(e lateEntry) bool { return e.value == 0 })
}

// placeLateEntries moves them to the ends of their rows. Doing that once for
// all, and not in AddColumn, keeps a model built by columns linear in time.
func (m *Model) placeLateEntries() {
	if len(m.late) == 0 {
		return
	}
	p := &m.p
	slices.SortStableFunc(m.late, func(a, b lateEntry) int { return int(a.row - b.row) })
	total := len(p.Index) + len(m.late)
	p.Index = grow(p.Index, len(m.late))[:total]
	p.Value = grow(p.Value, len(m.late))[:total]
	for i := p.NumRows() - 1; len(m.late) > 0; i-- {
		from, to := p.RowStart[i], p.RowStart[i+1]
		p.RowStart[i+1] += int32(len(m.late))
		for last := len(m.late) - 1; last >= 0 && int(m.late[last].row) == i; last-- {
			p.Index[int(to)+last] = m.late[last].col
			p.Value[int(to)+last] = m.late[last].value
			m.late = m.late[:last]
		}
		shift := int32(len(m.late))
		copy(p.Index[from+shift:], p.Index[from:to])
		copy(p.Value[from+shift:], p.Value[from:to])
	}
}

func (m *Model) usableRow(what, name string, r Row) bool {
	if m.hasRow(r) && uint(r.index) < uint(m.NumRows()) {
		return true
	}
	m.fail(ErrInvalidModel, what, name, "uses a row of another model, or the zero Row")
	return false
}

// SetBounds changes the bounds of a variable. It is a mistake to widen one that
// a helper such as [Model.Product] has built into its rows.
func (m *Model) SetBounds(v Var, lower, upper float64) {
	if !m.usable("call", "SetBounds", v.Times(1)) {
		return
	}
	name := m.p.VarNames[v.index]
	m.checkBounds("variable", name, lower, upper)
	limit := m.noteOf(v)
	if lower < limit.lower || upper > limit.upper {
		m.fail(ErrInvalidModel, "variable", name, fmt.Sprintf(
			"bounds [%g, %g] pass the [%g, %g] that a helper's rows rely on; give it the wider bounds first",
			lower, upper, limit.lower, limit.upper))
	}
	m.p.Lower[v.index], m.p.Upper[v.index] = lower, upper
}

// SetRowBounds changes the bounds on the sum of a row's terms, with every
// variable on the left and the constants on the right.
func (m *Model) SetRowBounds(r Row, lower, upper float64) {
	if m.usableRow("call", "SetRowBounds", r) {
		m.checkBounds("row", m.p.RowNames[r.index], lower, upper)
		m.p.RowLower[r.index], m.p.RowUpper[r.index] = lower, upper
	}
}

// SetCost changes the coefficient of v in the objective.
func (m *Model) SetCost(v Var, cost float64) {
	if m.usable("objective of", m.p.Name, v.Times(cost)) {
		m.p.Cost[v.index] = cost
	}
}

// SetInteger says whether v must be whole.
func (m *Model) SetInteger(v Var, integer bool) {
	if m.usable("call", "SetInteger", v.Times(1)) {
		m.p.Integer[v.index] = integer
	}
}
