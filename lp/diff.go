package lp

import (
	"fmt"
	"slices"
	"strconv"
)

// Diff returns what changes from a to b, one line each; nil if nothing does.
//
// Variables and rows are matched by name, and those that share a name in the
// order they were added, so an insertion is one line. Order does not matter
// otherwise, nor does the name of the problem.
func Diff(a, b *Problem) []string {
	d := differ{a: a, b: b, vars: match(a.VarNames, b.VarNames), rows: match(a.RowNames, b.RowNames)}
	if a.Maximize != b.Maximize {
		d.add("objective: maximize %v -> %v", a.Maximize, b.Maximize)
	}
	d.number("objective", "constant", a.Offset, b.Offset)
	d.each("variable", d.vars, d.variable)
	d.coefs = make([]float64, b.NumVars())
	d.each("row", d.rows, d.row)
	return d.lines
}

// matching pairs two lists of names.
type matching struct {
	// The labels are the quoted names, numbered from the second of a name on.
	from, to []string
	// forward is the position in to of each of from, or -1.
	forward []int
	added   []bool
}

func labels(names []string) []string {
	seen, out := map[string]int{}, make([]string, len(names))
	for i, name := range names {
		out[i] = strconv.Quote(name)
		if seen[name]++; seen[name] > 1 {
			out[i] += " #" + strconv.Itoa(seen[name])
		}
	}
	return out
}

func match(from, to []string) matching {
	m := matching{labels(from), labels(to), make([]int, len(from)), slices.Repeat([]bool{true}, len(to))}
	position := make(map[string]int, len(to))
	for j, label := range m.to {
		position[label] = j + 1
	}
	for i, label := range m.from {
		if m.forward[i] = position[label] - 1; m.forward[i] >= 0 {
			m.added[m.forward[i]] = false
		}
	}
	return m
}

type differ struct {
	a, b       *Problem
	vars, rows matching
	coefs      []float64 // one row of b, dense
	lines      []string
}

func (d *differ) add(format string, args ...any) {
	d.lines = append(d.lines, fmt.Sprintf(format, args...))
}

func (d *differ) number(where, what string, from, to float64) {
	if from != to {
		d.add("%s: %s %v -> %v", where, what, from, to)
	}
}

func (d *differ) each(kind string, m matching, compare func(where string, i, j int)) {
	for i, j := range m.forward {
		if where := kind + " " + m.from[i]; j < 0 {
			d.add("%s: removed", where)
		} else {
			compare(where, i, j)
		}
	}
	for j, added := range m.added {
		if added {
			d.add("%s %s: added", kind, m.to[j])
		}
	}
}

func (d *differ) variable(where string, i, j int) {
	if d.a.Integer[i] != d.b.Integer[j] {
		d.add("%s: integer %v -> %v", where, d.a.Integer[i], d.b.Integer[j])
	}
	d.number(where, "lower bound", d.a.Lower[i], d.b.Lower[j])
	d.number(where, "upper bound", d.a.Upper[i], d.b.Upper[j])
	d.number(where, "cost", d.a.Cost[i], d.b.Cost[j])
}

func (d *differ) row(where string, i, j int) {
	d.number(where, "lower bound", d.a.RowLower[i], d.b.RowLower[j])
	d.number(where, "upper bound", d.a.RowUpper[i], d.b.RowUpper[j])
	newIndex, newValue := d.b.Row(j)
	for k, v := range newIndex {
		d.coefs[v] = newValue[k]
	}
	index, value := d.a.Row(i)
	for k, v := range index {
		now := 0.0
		if w := d.vars.forward[v]; w >= 0 {
			now, d.coefs[w] = d.coefs[w], 0
		}
		d.number(where, "coefficient of "+d.vars.from[v], value[k], now)
	}
	for _, v := range newIndex {
		d.number(where, "coefficient of "+d.vars.to[v], 0, d.coefs[v])
		d.coefs[v] = 0
	}
}
