package mpsfile

import (
	"math"
	"strings"

	"github.com/coplan/coplan/lp"
)

// builder gathers a problem from the data lines of each section.
type builder struct {
	place
	p       lp.Problem
	section string
	seen    map[string]bool
	set     string // the first vector of the current RHS, RANGES or BOUNDS

	objective         string
	negated, constant bool // what Write's comments said

	rowIndex, colIndex map[string]int32
	rows               []rowState // the objective is among them
	cols               []colState
	integers           bool

	// The matrix by columns.
	start, index []int32
	value        []float64
}

type rowState struct {
	kind             byte  // N, L, G, E, or objectiveKind
	at               int32 // position in the problem
	lastColumn       int32 // of the latest entry, from 1
	hasRHS, hasRange bool
	rhs, width       float64
}

const objectiveKind = 'O'

type colState struct {
	bounded, hasLower bool
	upperLine         int
}

func (b *builder) comment(line string) {
	if b.section != "" {
		return
	}
	b.p.Maximize = b.p.Maximize || line == "*SENSE:Maximize" // PuLP says it nowhere else
	b.negated = b.negated || line == negatedComment
	b.constant = b.constant || line == constantComment
	if text, ok := strings.CutPrefix(line, scaleComment); ok {
		if scale, err := parseFinite(text); err == nil && scale != 0 {
			b.p.Scale = scale
		}
	}
}

func (b *builder) sense(fields []string) {
	b.section = "NAME"
	switch strings.ToUpper(strings.Join(fields, " ")) {
	case "MAX", "MAXIMIZE", "MAXIMISE":
		b.p.Maximize = true
	case "MIN", "MINIMIZE", "MINIMISE":
		b.p.Maximize = false
	default:
		b.fail("OBJSENSE is %s, not MAX or MIN", quote(fields[0]))
	}
}

func (b *builder) row(fields []string) {
	if len(fields) != 2 {
		b.fail("a row is a type and a name, but the line has %d fields", len(fields))
	}
	kind, name := strings.ToUpper(fields[0]), fields[1]
	if len(kind) != 1 || !strings.ContainsAny(kind, "NLGE") {
		b.fail("row type %s is not N, L, G or E", quote(fields[0]))
	}
	if b.rowIndex[name] = int32(len(b.rows)); len(b.rowIndex) == len(b.rows) {
		b.fail("row %s is declared twice", quote(name))
	}
	row := rowState{kind: kind[0], at: int32(len(b.p.RowNames))}
	if kind == "N" && (b.objective == "" || b.objective == name) {
		b.objective, row.kind = name, objectiveKind
	} else {
		b.p.RowNames = append(b.p.RowNames, strings.Clone(name))
	}
	b.rows = append(b.rows, row)
}

func (b *builder) findRow(name string) *rowState {
	i, ok := b.rowIndex[name]
	if !ok {
		b.fail("row %s is not declared in ROWS", quote(name))
	}
	return &b.rows[i]
}

func (b *builder) column(fields []string) {
	if len(fields) == 3 && fields[1] == "'MARKER'" {
		if b.integers = fields[2] == "'INTORG'"; !b.integers && fields[2] != "'INTEND'" {
			b.fail("marker %s is not 'INTORG' or 'INTEND'", quote(fields[2]))
		}
		return
	}
	if len(fields) != 3 && len(fields) != 5 {
		b.fail("expected a column and one or two pairs of row and value, but the line has %d fields", len(fields))
	}
	if n := len(b.cols); n == 0 || b.p.VarNames[n-1] != fields[0] {
		b.newColumn(fields[0])
	}
	for k := 1; k < len(fields); k += 2 {
		b.entry(fields[k], fields[k+1])
	}
}

func (b *builder) newColumn(name string) {
	if b.colIndex[name] = int32(len(b.cols)); len(b.colIndex) == len(b.cols) {
		b.fail("column %s comes again after another column", quote(name))
	}
	p := &b.p
	p.VarNames, p.Integer = append(p.VarNames, strings.Clone(name)), append(p.Integer, b.integers)
	p.Cost, p.Lower, p.Upper = append(p.Cost, 0), append(p.Lower, 0), append(p.Upper, lp.Inf)
	b.cols, b.start = append(b.cols, colState{}), append(b.start, int32(len(b.index)))
}

func (b *builder) entry(rowName, number string) {
	row, x, n := b.findRow(rowName), b.must(parseFinite(number)), int32(len(b.cols))
	switch {
	case row.lastColumn == n:
		b.fail("column %s has a second entry in row %s", quote(b.p.VarNames[n-1]), quote(rowName))
	case row.kind == objectiveKind:
		b.p.Cost[n-1] = x
	case x != 0:
		b.index, b.value = append(b.index, row.at), append(b.value, x)
	}
	row.lastColumn = n
}

// inFirstSet reports whether a line of that set counts: by convention, only the first does.
func (b *builder) inFirstSet(name string) bool {
	if b.set == "" {
		b.set = name
	}
	return b.set == name
}

// rightSide reads a line of RHS or RANGES, whose set name may be missing.
func (b *builder) rightSide(fields []string) {
	if len(fields) < 2 || len(fields) > 5 {
		b.fail("expected a set name and one or two pairs of row and value, but the line has %d fields", len(fields))
	}
	if len(fields)%2 == 1 {
		if !b.inFirstSet(fields[0]) {
			return
		}
		fields = fields[1:]
	}
	for k := 0; k < len(fields); k += 2 {
		b.rowValue(fields[k], fields[k+1])
	}
}

func (b *builder) rowValue(name, number string) {
	row, x := b.findRow(name), b.must(parseBound(number))
	has, value := &row.hasRHS, &row.rhs
	if b.section == "RANGES" {
		has, value = &row.hasRange, &row.width
	}
	if *has {
		b.fail("row %s has a second value in %s", quote(name), b.section)
	}
	*has, *value = true, x
	if lower, upper := row.bounds(); !(lower < lp.Inf && upper > -lp.Inf) || row.kind == objectiveKind && math.IsInf(x, 0) {
		b.fail("row %s cannot have the infinite value %s", quote(name), quote(number))
	}
}

func (r *rowState) bounds() (lower, upper float64) {
	width := lp.Inf
	if r.hasRange {
		width = math.Abs(r.width)
	}
	switch {
	case r.kind == 'N' || r.kind == objectiveKind:
		return -lp.Inf, lp.Inf
	case r.kind == 'E':
		return r.rhs + min(r.width, 0), r.rhs + max(r.width, 0)
	case r.kind == 'L' && width == lp.Inf:
		return -lp.Inf, r.rhs
	case r.kind == 'L':
		return r.rhs - width, r.rhs
	case width == lp.Inf:
		return r.rhs, lp.Inf
	}
	return r.rhs, r.rhs + width
}

// bound reads: type, set name (if any), column, value (if the type has one).
func (b *builder) bound(fields []string) {
	kind, rest := strings.ToUpper(fields[0]), fields[1:]
	needed := 1
	switch kind {
	case "UP", "LO", "FX", "LI", "UI":
		needed = 2
	case "FR", "MI", "PL", "BV":
	case "SC", "SI":
		b.fail("semi-continuous bounds are not supported")
	default:
		b.fail("bound type %s is not UP, LO, FX, FR, MI, PL, BV, LI or UI", quote(fields[0]))
	}
	if len(rest) < needed || len(rest) > 3 {
		b.fail("expected %s, a set name, a column and a value, but the line has %d fields", kind, len(fields))
	}
	// Two fields are a set and a column, or a column and a value.
	if len(rest) == 3 || len(rest) == 2 && b.isColumn(rest[1]) && (needed == 1 || !b.isColumn(rest[0])) {
		if !b.inFirstSet(rest[0]) {
			return
		}
		rest = rest[1:]
	}
	j, ok := b.colIndex[rest[0]]
	switch {
	case !ok && len(rest) > needed:
		b.fail("column %s is not declared in COLUMNS", quote(rest[1]))
	case !ok:
		b.fail("column %s is not declared in COLUMNS", quote(rest[0]))
	case len(rest) < needed:
		b.fail("bound %s of column %s has no value", kind, quote(rest[0]))
	case needed == 1:
		b.setBound(j, kind, 0)
	default:
		b.setBound(j, kind, b.must(parseBound(rest[1])))
	}
}

func (b *builder) isColumn(name string) bool {
	_, ok := b.colIndex[name]
	return ok
}

func (b *builder) setBound(j int32, kind string, x float64) {
	col, lower, upper := &b.cols[j], &b.p.Lower[j], &b.p.Upper[j]
	col.bounded = true
	switch kind {
	case "UP", "UI":
		*upper, col.upperLine = x, b.line
	case "PL":
		*upper = lp.Inf
	case "LO", "LI":
		*lower, col.hasLower = x, true
	case "MI":
		*lower, col.hasLower = -lp.Inf, true
	case "FX":
		*lower, *upper, col.hasLower = x, x, true
	case "FR":
		*lower, *upper, col.hasLower = -lp.Inf, lp.Inf, true
	case "BV":
		*lower, *upper, col.hasLower = 0, 1, true
	}
	b.p.Integer[j] = b.p.Integer[j] || kind == "BV" || kind == "LI" || kind == "UI"
	if *lower == lp.Inf || *upper == -lp.Inf {
		b.fail("column %s cannot have the infinite bound %s %g", quote(b.p.VarNames[j]), kind, x)
	}
}
