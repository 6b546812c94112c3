package mpsfile_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
)

const sample = `* A comment.
NAME sample
OBJSENSE
 MAX
ROWS
 N gain
 L cap
 G need
 E up
 E down
 N note
COLUMNS
 M1 'MARKER' 'INTORG'
 pick gain 3 cap 2
 count cap 1 need 0
 M2 'MARKER' 'INTEND'
 flow gain -1.5 need 1
 flow up 1 down 1
 slack note 1
RHS
 B cap 10 gain -7
 B need 1
 B up 4 down 4
RANGES
 R cap -6 need 2
 R up 3 down -3
BOUNDS
 LO BD count 2
 MI BD flow
 UP BD flow -1
 UI BD slack 1e30
ENDATA
`

func sampleProblem() *lp.Problem {
	m := lp.NewModel("sample")
	pick, count := m.Binary("pick"), m.Integer("count", 2, lp.Inf)
	flow, slack := m.Continuous("flow", -lp.Inf, -1), m.Integer("slack", 0, lp.Inf)
	m.Range("cap", 4, pick.Times(2).Plus(count), 10)
	m.Range("need", 1, flow, 3)
	m.Range("up", 4, flow, 7)
	m.Range("down", 1, flow, 4)
	m.Range("note", -lp.Inf, slack, lp.Inf)
	m.Maximize(lp.Sum(pick.Times(3), flow.Times(-1.5), lp.Const(7)))
	return m.Problem()
}

func gzipped(t *testing.T, text string) string {
	var buf bytes.Buffer
	z := gzip.NewWriter(&buf)
	if _, err := z.Write([]byte(text)); errors.Join(err, z.Close()) != nil {
		t.Fatal("gzip failed")
	}
	return buf.String()
}

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }

func TestReadTakesEverySpelling(t *testing.T) {
	for name, text := range map[string]string{
		"plain":              sample,
		"gzip":               gzipped(t, sample),
		"BOM and CRLF":       "\ufeff" + edit("\n", "\r\n"),
		"CR":                 edit("\n", "\r"),
		"tabs":               edit(" ", "\t"),
		"blank lines":        edit("\n", " \n\n"),
		"no final newline":   strings.TrimSpace(sample),
		"text after the end": sample + "signed, me\n",
		"not indented":       edit("\n ", "\n"),
		"all indented":       edit("\n", "\n  "),
		"further sets":       edit("RANGES\n", " B2 cap 99\nRANGES\n", "ENDATA", " UP BD2 flow 1\nENDATA"),
		"remarks at the end": edit("ENDATA", "ENDATA\nSets of optima are not known."),
		"lower case":         edit("ROWS", "rows", " MAX", " maximize", " L ", " l ", "MI BD", "mi BD", "ENDATA", "endata"),
		"sense on one line":  edit("OBJSENSE\n", "OBJSENSE"),
		"PuLP's sense":       edit("OBJSENSE\n MAX\n", "", "* A comment.", "*SENSE:Maximize"),
		"no set names":       edit("\n B ", "\n ", "\n R ", "\n ", " BD ", " "),
		"Fortran numbers":    edit("-1.5", "-.15D+1", "1e30", "Infinity"),
		"dollar comments":    edit("slack note 1", "slack note 1 $ why not", " L cap", " L cap $ tons"),
		"needless value":     edit("MI BD flow", "MI BD flow 0"),
		"OBJNAME":            edit("ROWS\n N gain\n", "OBJNAME\n gain\nROWS\n", " N note\n", " N note\n N gain\n"),
	} {
		got, err := mpsfile.Read(strings.NewReader(text))
		if diff := cmp.Diff(sampleProblem(), got); diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestReadFixedColumnsWithSpacesInNames(t *testing.T) {
	card := func(kind, a, b, x string) string { return fmt.Sprintf(" %-2s %-8s  %-8s  %12s\n", kind, a, b, x) }
	text := "NAME          OLD DECK\nROWS\n N  COST\n G  ROW 1\nCOLUMNS\n" +
		card("", "COL A", "COST", "2.") + card("", "COL A", "ROW 1", "1.") +
		"RHS\n" + card("", "", "ROW 1", "3.") + "BOUNDS\n" + card("UP", "", "COL A", "9.") + "ENDATA\n"
	m := lp.NewModel("OLD DECK")
	x := m.Continuous("COL A", 0, 9)
	m.GE("ROW 1", x, lp.Const(3))
	m.Minimize(x.Times(2))
	got, err := mpsfile.Read(strings.NewReader(text))
	if diff := cmp.Diff(m.Problem(), got); diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	_, err = mpsfile.Read(strings.NewReader(strings.Replace(text, "9.", "9x", 1)))
	if want := `line 11: "9x" is not a number`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestReadNamesTheLineAndTheCause(t *testing.T) {
	for want, text := range map[string]string{
		`line 1: .*no model`:                      "",
		`line 1: .*not a section`:                 `{"queries":[]}`,
		`line 1: .*should begin`:                  "3 x;\n",
		`line 4: OBJSENSE is "UP"`:                edit(" MAX", " UP"),
		`line 7: row type "X"`:                    edit(" L cap", " X cap"),
		`line 8: row "cap" is declared twice`:     edit(" G need", " G cap"),
		`line 13: marker`:                         edit("'INTORG'", "'SOSORG'"),
		`line 14: "3,5" is not a number`:          edit("gain 3", "gain 3,5"),
		`line 14: "NaN" is not a number`:          edit("gain 3", "gain NaN"),
		`line 14: "1e999" is not finite`:          edit("gain 3", "gain 1e999"),
		`line 14: row "cup" is not declared`:      edit("cap 2", "cup 2"),
		`line 14: .*has 4 fields`:                 edit("cap 2", "cap"),
		`line 18: .*second entry in row "need"`:   edit("flow up 1", "flow need 1"),
		`line 19: column "pick" comes again`:      edit("slack note", "pick note"),
		`line 22: .*second value`:                 edit("B need", "B cap"),
		`line 33: .*quadratic objective`:          edit("ENDATA\n", "ENDATA\nQUADOBJ\n flow flow 2\nENDATA\n"),
		`line 22: .*infinite`:                     edit("B need 1", "B need 1e30"),
		`line 24: a second RHS`:                   edit("RANGES", "RHS"),
		`line 24: .*quadratic`:                    edit("RANGES", "QUADOBJ"),
		`line 28: column "cuont" is not`:          edit("BD count", "BD cuont"),
		`line 28: .*no value`:                     edit("BD count 2", "BD count"),
		`line 28: semi-continuous`:                edit("LO BD", "SC BD"),
		`line 29: column "flaw" is not`:           edit("MI BD flow", "MI BD flaw"),
		`line 29: .*negative upper bound.*add an`: edit(" MI BD flow\n", ""),
		`line 31: .*without ENDATA`:               edit("ENDATA\n", ""),
	} {
		_, err := mpsfile.Read(strings.NewReader(text))
		var fault *mpsfile.ParseError
		if !errors.As(err, &fault) || !regexp.MustCompile("^"+want).MatchString(err.Error()) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := mpsfile.Read(strings.NewReader(gzipped(t, sample)[:60])); err == nil || !strings.Contains(err.Error(), "gzip") {
		t.Errorf("cut gzip: got %v", err)
	}
}

// FuzzRead: whatever is read is a valid problem, and survives being written.
func FuzzRead(f *testing.F) {
	f.Add([]byte(sample))
	f.Add(written(f, mpsfile.Write, awkward().Problem()))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := mpsfile.Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		if err := errors.Join(p.Validate(), p.WholeBounds().Validate()); errors.Is(err, lp.ErrCrossedBounds) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		file := written(t, mpsfile.Write, p)
		again, err := mpsfile.Read(bytes.NewReader(file))
		if s := p.Stats(); s.RowBounds.Max >= 1e29 {
			return // a range may reach what MPS takes for infinite
		}
		names := cmpopts.IgnoreFields(lp.Problem{}, "Name", "VarNames", "RowNames")
		if diff := cmp.Diff(p.WholeBounds(), again, names, cmpopts.EquateEmpty(), cmpopts.EquateApprox(1e-15, 0)); diff != "" {
			t.Fatalf("%v\n%s", err, diff)
		}
	})
}
