package mpsfile_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/mpsfile"
)

const sampleLP = `\ a comment
MAXIMIZE
 gain: 3x + 2.5e0 y[1] - -z \ another
   + 4 - x + 0 bin
subject to
 cap: x + y[1]
   + 1 <= 5
 -x + 2 e1 >= -1e1
 end: -2 =< z - e1 < 3
 empty: = 0
Bounds
 x <= 3
 -inf <= z <= +8
 e1 free
 2 >= y[1]
 bin = 0
Generals x
Binary
 bin
Semi-Continuous
End
`

func TestReadLP(t *testing.T) {
	want := &lp.Problem{
		Maximize: true, Offset: 4, Scale: 1, VarNames: []string{"x", "y[1]", "z", "bin", "e1"},
		Cost: []float64{2, 2.5, 1, 0, 0}, Integer: []bool{true, false, false, true, false},
		Lower: []float64{0, 0, -lp.Inf, 0, -lp.Inf}, Upper: []float64{3, 2, 8, 0, lp.Inf},
		RowNames: []string{"cap", "r#1", "end", "empty"},
		RowLower: []float64{-lp.Inf, -10, -2, 0}, RowUpper: []float64{4, lp.Inf, 3, 0},
		RowStart: []int32{0, 2, 4, 6, 6}, Index: []int32{0, 1, 0, 4, 2, 4}, Value: []float64{1, 1, -1, 2, 1, -1},
	}
	for name, text := range map[string]string{
		"plain": sampleLP, "gzip": gzipped(t, sampleLP), "Windows": "\ufeff" + strings.ReplaceAll(sampleLP, "\n", "\r\n"),
	} {
		got, err := mpsfile.Read(strings.NewReader(text))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func checkOptimum(t *testing.T, file []byte, want float64) {
	t.Helper()
	p, err := mpsfile.Read(bytes.NewReader(file))
	if err != nil {
		t.Fatalf("%v in\n%s", err, file)
	}
	res, err := lp.Solve(t.Context(), p.Model(), builtin.New(), lp.Options{})
	if err != nil || res.Status != lp.Optimal || math.Abs(res.Objective-want) > 1e-6 {
		t.Errorf("got %+v, %v; want %v from\n%s", res, err, want, file)
	}
}

func TestReadLPOfEveryWriter(t *testing.T) {
	checkOptimum(t, written(t, mpsfile.WriteLP, awkward().Problem()), awkwardOptimum)
	for program, args := range map[string][]string{
		"highs":  {"m.mps", "--write_model_file", "out.lp"},
		"scip":   {"-c", "read m.mps write problem out.lp quit"},
		"glpsol": {"--freemps", "m.mps", "--check", "--wlp", "out.lp"},
	} {
		t.Run(program, func(t *testing.T) {
			dir, _ := runOn(t, awkward().Problem(), "m.mps", program, args...)
			file, err := os.ReadFile(filepath.Join(dir, "out.lp"))
			if err != nil {
				t.Fatal(err)
			}
			checkOptimum(t, file, -awkwardOptimum)
		})
	}
	checkOptimum(t, []byte("max\n obj: .5 .A +2 .e1\nst\n ...010: +1 .A +1 .e1 <= 3\nbounds\n .e1 <= .5\nend\n"), 2.25)
	// PuLP's layout: nothing is indented but bounds, and an empty row gets a dummy variable.
	checkOptimum(t, []byte(`\* mix *\
Maximize
OBJ: - 2.5 b + n + 2 x_(1,_'a')
Subject To
_C1: - n
 + x_(1,_'a') <= 4.5
_dummy: __dummy = 0
_C2: __dummy <= 1
Bounds
 __dummy = 0
 -inf <= n <= -1
 0 <= x_(1,_'a')
Generals
x_(1,_'a')
Binaries
b
End
`), 5)
}

func TestReadLPNamesTheLineAndTheCause(t *testing.T) {
	edit := func(old, with string) string { return strings.Replace(sampleLP, old, with, 1) }
	for want, text := range map[string]string{
		`line 1: .*lp_solve's own format`:         "min: 3 x;\n",
		`line 2: expected Minimize or Maximize`:   edit("MAXIMIZE", "OPTIMIZE"),
		`line 3: .*found ",5e0"`:                  edit("2.5", "2,5"),
		`line 3: "2.5.0" is not a number`:         edit("2.5e0", "2.5.0"),
		`line 3: "1e999" is not finite`:           edit("2.5e0", "1e999"),
		`line 4: quadratic`:                       edit("+ 4", "+ [ x ^ 2 ] / 2"),
		`line 6: .*found "y\[1\]"`:                edit("x + y", "x y"),
		`line 7: .*end of the line, found ",000"`: edit("<= 5", "<= 5,000"),
		`line 7: expected a number, found "z"`:    edit("<= 5", "<= z"),
		`line 7: indicator`:                       edit("<= 5", "= 1 -> z <= 2"),
		`line 9: .*found ">"`:                     edit("< 3", "> 3"),
		`line 9: .*crossed`:                       edit("< 3", "< -3"),
		`line 10: row "cap" is declared twice`:    edit("empty", "cap"),
		`line 12: .*hold no number`:               edit("x <= 3", "x >= inf"),
		`line 14: .*free variable`:                edit("e1 free", "x free"),
		`line 19: .*both a variable and a head`:   edit("\n bin\n", "\nbin\n"),
		`line 20: .*without End`:                  edit("End\n", ""),
		`line 21: semi-continuous`:                edit("End\n", " x\nEnd\n"),
		`line 22: expected nothing after End`:     sampleLP + "x\n",
	} {
		_, err := mpsfile.Read(strings.NewReader(text))
		var fault *mpsfile.ParseError
		if !errors.As(err, &fault) || !regexp.MustCompile("^"+want).MatchString(err.Error()) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzReadLP: whatever is read is a valid problem, and so is its file, with as many variables.
func FuzzReadLP(f *testing.F) {
	f.Add(sampleLP)
	f.Add(string(written(f, mpsfile.WriteLP, awkward().Problem())))
	f.Fuzz(func(t *testing.T, text string) {
		p, err := mpsfile.Read(strings.NewReader("\\\n" + text))
		if err != nil {
			return
		}
		if err := errors.Join(p.Validate(), p.WholeBounds().Validate()); errors.Is(err, lp.ErrCrossedBounds) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		file := written(t, mpsfile.WriteLP, p)
		again, err := mpsfile.Read(bytes.NewReader(file))
		if p.Stats().RowBounds.Max >= 1e30 {
			return // a constant has moved a side to what counts as infinite
		}
		if err != nil || again.NumVars() != p.NumVars() || again.Offset != p.Offset || again.Stats().Costs != p.Stats().Costs {
			t.Fatalf("got %+v, %v from\n%s", again, err, file)
		}
	})
}
