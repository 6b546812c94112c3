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

// ParseError is a fault in a file.
type ParseError struct {
	Line  int
	Cause string
}

func (e *ParseError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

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
	p, fault := parse(text, splitFree)
	if fault == nil {
		return p, nil
	}
	// Only fixed columns can hold names with spaces. Believe whichever layout gets further.
	p, fixedFault := parse(text, splitFixed)
	switch {
	case fixedFault == nil:
		return p, nil
	case fixedFault.Line > fault.Line:
		return nil, fixedFault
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

func parse(text string, split splitter) (*lp.Problem, *ParseError) {
	b := newBuilder()
	var buf [8]string
	ended := false
	for line := range strings.Lines(text) {
		b.line++
		fields := splitFree(line, buf[:0])
		var err error
		switch {
		case len(fields) == 0:
		case line[0] == '*' || fields[0] == "*":
			b.comment(strings.TrimSpace(line))
		case ended:
			// Some writers put an extension after a first ENDATA. Other text there is a remark.
			if b.isHeader(line, fields) {
				err = refuseUnsupported(strings.ToUpper(fields[0]))
			}
		case b.isHeader(line, fields) && strings.EqualFold(fields[0], "ENDATA"):
			ended = true
		case b.isHeader(line, fields):
			err = b.header(fields)
		default:
			err = b.data(withoutComment(split(line, buf[:0])))
		}
		if err != nil {
			return nil, &ParseError{b.line, err.Error()}
		}
	}
	if ended {
		return b.finish()
	}
	if b.section == "" {
		return nil, &ParseError{max(b.line, 1), "the file holds no model"}
	}
	return nil, &ParseError{b.line, "the file ends without ENDATA: is it cut short?"}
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

func refuseUnsupported(section string) error {
	if what, ok := unsupported[section]; ok {
		return fmt.Errorf("section %s states %s; only linear and mixed-integer models are supported", section, what)
	}
	return nil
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

func (b *builder) header(fields []string) error {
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
			return b.data(fields[1:])
		}
	case "ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS":
		if b.seen[word] {
			return fmt.Errorf("a second %s section", word)
		}
		b.section, b.set, b.seen[word] = word, "", true
	default:
		if err := refuseUnsupported(word); err != nil {
			return err
		}
		return fmt.Errorf("%s is not a section of an MPS file", quote(fields[0]))
	}
	return nil
}

func (b *builder) data(fields []string) error {
	if len(fields) == 0 {
		return errors.New("the line does not keep to the columns of fixed MPS")
	}
	switch b.section {
	case "COLUMNS":
		return b.column(fields)
	case "ROWS":
		return b.row(fields)
	case "RHS", "RANGES":
		return b.rightSide(fields)
	case "BOUNDS":
		return b.bound(fields)
	case "OBJSENSE":
		return b.sense(fields)
	case "OBJNAME":
		b.section, b.objective = "NAME", fields[0]
		return nil
	}
	return fmt.Errorf("%s stands where a section of an MPS file (NAME, ROWS, …) should begin", quote(fields[0]))
}

// quote keeps a message short whatever the file holds.
func quote(s string) string {
	if len(s) > 120 {
		s = s[:120] + "…"
	}
	return strconv.Quote(s)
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
