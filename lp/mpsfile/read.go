package mpsfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/coplan/coplan/internal/textfile"
	"github.com/coplan/coplan/lp"
)

// maxBytes is the most text that is read, after decompression.
const maxBytes = 1 << 30

// Read reads up to 1 GiB of fixed or free MPS or of the CPLEX LP format, gzipped
// or not, and tells them by their content. A fault in it is a [*ParseError].
// Solve the result as [lp.Problem.Model].
//
// In MPS, an integer column that BOUNDS does not name is binary, a right-hand side on
// the objective is the negated constant, and 1e30 is infinite. Of several sets
// in RHS, RANGES or BOUNDS, the first counts. Where readers disagree further, as
// on a repeated entry, the file is refused. Crossed bounds are kept: such a model
// is infeasible, and its file is not broken.
func Read(r io.Reader) (*lp.Problem, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	if _, ok := lpSense(newTokens(text).text); ok || strings.HasPrefix(strings.TrimSpace(text), `\`) {
		return parseLP(text)
	}
	var fault, fixedFault *ParseError
	p, err := parse(text, splitFree)
	if !errors.As(err, &fault) {
		return p, nil
	}
	// Only fixed columns can hold names with spaces. Believe whichever layout gets further.
	p, err = parse(text, splitFixed)
	if !errors.As(err, &fixedFault) || fixedFault.Line > fault.Line {
		return p, err
	}
	return nil, fault
}

// ReadFile is [Read] for a file, which its errors name.
func ReadFile(path string) (*lp.Problem, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	p, err := Read(f)
	if err = errors.Join(err, f.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func readText(r io.Reader) (string, error) {
	data, err := textfile.ReadAll(r, maxBytes)
	if bytes.IndexByte(data, '\n') < 0 {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return string(data), err
}

// A splitter appends the fields of a data line to buf, or returns nil if the
// line is not in its layout.
type splitter func(line string, buf []string) []string

func splitFree(line string, buf []string) []string {
	for i := 0; i < len(line); i++ {
		start := i
		for i < len(line) && line[i] > ' ' {
			i++
		}
		if i > start {
			buf = append(buf, line[start:i])
		}
	}
	return buf
}

var fixedFields = [...][2]int{{1, 3}, {4, 12}, {14, 22}, {24, 36}, {39, 47}, {49, 61}}

func splitFixed(line string, buf []string) []string {
	cut := func(from, to int) string { return strings.TrimSpace(line[min(from, len(line)):min(to, len(line))]) }
	end := 0
	for _, at := range fixedFields {
		if cut(end, at[0]) != "" {
			return nil
		}
		if field := cut(at[0], at[1]); field != "" {
			buf = append(buf, field)
		}
		end = at[1]
	}
	if cut(end, 72) != "" { // a card's last eight columns may hold its number
		return nil
	}
	return buf
}

func parse(text string, split splitter) (_ *lp.Problem, err error) {
	defer catch(&err)
	b := &builder{p: lp.Problem{Scale: 1}, seen: map[string]bool{}, rowIndex: map[string]int32{}, colIndex: map[string]int32{}}
	var buf [8]string
	ended := false
	for line := range strings.Lines(text) {
		b.line++
		fields := splitFree(line, buf[:0])
		switch {
		case len(fields) == 0:
		case line[0] == '*' || fields[0] == "*":
			b.comment(strings.TrimSpace(line))
		case ended:
			// Some writers put an extension after a first ENDATA. Other text there is a remark.
			if b.isHeader(line, fields) {
				b.refuseUnsupported(strings.ToUpper(fields[0]))
			}
		case b.isHeader(line, fields) && strings.EqualFold(fields[0], "ENDATA"):
			ended = true
		case b.isHeader(line, fields):
			b.header(fields)
		default:
			b.data(withoutComment(split(line, buf[:0])))
		}
	}
	switch {
	case !ended && b.section == "":
		b.fail("the file holds no model")
	case !ended:
		b.fail("the file ends without ENDATA: is it cut short?")
	}
	return b.finish(), nil
}

// withoutComment drops a comment, which a $ may start in place of a row's name.
func withoutComment(fields []string) []string {
	for i := 2; i < len(fields); i++ {
		if fields[i] == "$" || i%2 == 1 && fields[i][0] == '$' && i == len(fields)-1 {
			return fields[:i]
		}
	}
	return fields
}

// unsupported are the sections of MPS extensions, with what they state.
var unsupported = map[string]string{
	"SOS": "special ordered sets", "SETS": "special ordered sets", "INDICATORS": "indicator rows",
	"QUADOBJ": "a quadratic objective", "QMATRIX": "a quadratic objective", "QSECTION": "quadratic terms",
	"QCMATRIX": "quadratic rows", "CSECTION": "cones", "GENCONS": "general constraints",
	"PWLOBJ": "a piecewise objective", "LAZYCONS": "lazy rows", "USERCUTS": "user cuts",
}

func (b *builder) refuseUnsupported(section string) {
	if what, ok := unsupported[section]; ok {
		b.fail("section %s states %s; only linear and mixed-integer models are supported", section, what)
	}
}

// isHeader allows for data that is not indented, and for headers that are.
func (b *builder) isHeader(line string, fields []string) bool {
	indented := line[0] <= ' '
	if indented && len(fields) > 1 && b.section != "" {
		return false
	}
	switch word := strings.ToUpper(fields[0]); word {
	case "NAME":
		return b.section == "" || len(b.rowIndex) == 0
	case "OBJSENSE", "OBJSENS", "OBJNAME", "QSECTION", "QCMATRIX", "CSECTION":
		return true
	}
	return len(fields) == 1 && b.section != "OBJSENSE" && b.section != "OBJNAME"
}

func (b *builder) header(fields []string) {
	word := strings.ToUpper(fields[0])
	if word == "OBJSENS" {
		word = "OBJSENSE"
	}
	switch word {
	case "NAME":
		if n := len(fields); n > 2 && fields[n-1] == "FREE" {
			fields = fields[:n-1]
		}
		b.section, b.p.Name = word, strings.Clone(strings.Join(fields[1:], " "))
	case "OBJSENSE", "OBJNAME":
		if b.section = word; len(fields) > 1 {
			b.data(fields[1:])
		}
	case "ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS":
		if b.seen[word] {
			b.fail("a second %s section", word)
		}
		b.section, b.set, b.seen[word] = word, "", true
	default:
		b.refuseUnsupported(word)
		b.fail("%s is not a section of an MPS file", quote(fields[0]))
	}
}

func (b *builder) data(fields []string) {
	if len(fields) == 0 {
		b.fail("the line does not keep to the columns of fixed MPS")
	}
	switch b.section {
	case "COLUMNS":
		b.column(fields)
	case "ROWS":
		b.row(fields)
	case "RHS", "RANGES":
		b.rightSide(fields)
	case "BOUNDS":
		b.bound(fields)
	case "OBJSENSE":
		b.sense(fields)
	case "OBJNAME":
		b.section, b.objective = "NAME", fields[0]
	default:
		b.fail("%s stands where a section of an MPS file (NAME, ROWS, …) should begin", quote(fields[0]))
	}
}

// infinite is the size from which MPS takes a bound to be missing.
const infinite = 1e30

func parseNumber(s string) (float64, error) {
	x, err := strconv.ParseFloat(s, 64)
	if errors.Is(err, strconv.ErrSyntax) { // Fortran writes 1D3
		x, err = strconv.ParseFloat(strings.NewReplacer("D", "E", "d", "e").Replace(s), 64)
	}
	if errors.Is(err, strconv.ErrSyntax) || math.IsNaN(x) {
		return 0, fmt.Errorf("%s is not a number", quote(s))
	}
	return x, nil
}

func parseFinite(s string) (float64, error) {
	x, err := parseNumber(s)
	if math.IsInf(x, 0) {
		return 0, fmt.Errorf("%s is not finite", quote(s))
	}
	return x, err
}

func parseBound(s string) (float64, error) {
	x, err := parseNumber(s)
	if math.Abs(x) >= infinite {
		x *= lp.Inf
	}
	return x, err
}
