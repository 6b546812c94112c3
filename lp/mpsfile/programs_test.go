package mpsfile_test

import (
	"bytes"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/tests/testenv"
)

// awkwardOptimum is the sum of the values noted in awkward.
const awkwardOptimum = 7 + 9 + 13 + 12 - 3 + 3 + 5 + 2 + 6 + 2.5 + 2

// awkward holds everything on which readers are known to differ. Each part
// moves the optimum if it is misread.
func awkward() *lp.Model {
	m := lp.NewModel("awkward model\nENDATA")
	m.Maximize(lp.Const(7))
	capped := func(v lp.Var, sign, limit float64) {
		m.LE("limit", v.Times(2*sign), lp.Const(2*limit))
		m.AddObjective(v.Times(sign))
	}
	capped(m.Integer("RHS", 0, lp.Inf), 1, 9.5)                      // 9
	capped(m.Integer("free", -lp.Inf, lp.Inf), -1, 13.5)             // 13
	capped(m.Integer("inflow", 2, lp.Inf), 1, 12.5)                  // 12
	capped(m.Continuous("1e3 + x", -lp.Inf, -3), 1, 99)              // -3
	capped(m.Integer("", 0.5, 3.5), 1, 99)                           // 3
	capped(m.Continuous(strings.Repeat("long", 99), -5, -2), -1, 99) // 5
	low, high := m.Continuous("e1", -lp.Inf, lp.Inf), m.Continuous("größe[a=b,c:d]", -lp.Inf, lp.Inf)
	m.Range("* range", -2, low, 4)   // 2
	m.Range("objective", 1, high, 6) // 6
	m.Range("none", -lp.Inf, low.Plus(high), lp.Inf)
	m.LE("empty", lp.Const(0), lp.Const(1))
	m.Continuous("unused", 1, 2)
	pick := m.Binaries("st", 3)
	m.EQ("end", lp.SumOf(pick), lp.Const(2))
	m.AddObjective(lp.Sum(high, low.Times(-1), m.Continuous("'MARKER'", 2.5, 2.5), lp.SumOf(pick))) // 2.5, 2
	return m
}

// runOn writes p to a file and runs a program in that folder.
func runOn(t *testing.T, p *lp.Problem, file, program string, args ...string) (dir string, out []byte) {
	t.Helper()
	write := map[string]func(io.Writer, *lp.Problem) error{".mps": mpsfile.Write, ".lp": mpsfile.WriteLP}[filepath.Ext(file)]
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(cmd.Dir, file), written(t, write, p), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return cmd.Dir, out
}

func solutionFile(t *testing.T, p *lp.Problem, file, program string) []byte {
	t.Helper()
	args := map[string][]string{
		"highs": {file, "--solution_file", "m.sol"},
		"cbc":   {file, "-solve", "-solution", "m.sol"},
		"scip":  {"-c", "read " + file + " optimize write solution m.sol quit"},
	}[program]
	dir, out := runOn(t, p, file, program, args...)
	solution, err := os.ReadFile(filepath.Join(dir, "m.sol"))
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return solution
}

func TestProgramsSolveOurFilesAndWeReadTheirs(t *testing.T) {
	p := awkward().Problem()
	for _, program := range []string{"highs", "cbc", "scip"} {
		for _, file := range []string{"m.mps", "m.lp"} {
			t.Run(program+"/"+file, func(t *testing.T) {
				solution := solutionFile(t, p, file, program)
				x, err := mpsfile.ReadSolution(bytes.NewReader(solution), p)
				if err != nil || math.Abs(p.Objective(x)-awkwardOptimum) > 1e-6 {
					t.Fatalf("got %v, %v; want the optimum %v from\n%s", x, err, awkwardOptimum, solution)
				}
			})
		}
	}
}

func TestProgramsWithoutAPointAreUnderstood(t *testing.T) {
	m := lp.NewModel("odd cycle")
	x := m.Binaries("x", 3)
	for i := range x {
		m.EQ("pair", x[i].Plus(x[(i+1)%3]), lp.Const(1))
	}
	for _, program := range []string{"highs", "cbc", "scip"} {
		t.Run(program, func(t *testing.T) {
			_, err := mpsfile.ReadSolution(bytes.NewReader(solutionFile(t, m.Problem(), "m.mps", program)), m.Problem())
			if err == nil || !strings.Contains(err.Error(), "no feasible point") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestGlpsolAndLpSolveAgree(t *testing.T) {
	for _, tc := range []struct {
		program, file, args, pattern string
		want                         float64
	}{
		{"glpsol", "m.mps", "--freemps m.mps -o /dev/stdout", `Objective: +objective = (\S+)`, -awkwardOptimum},
		{"glpsol", "m.lp", "--lp m.lp -o /dev/stdout", `Objective: +objective = (\S+)`, awkwardOptimum},
		{"lp_solve", "m.mps", "-fmps m.mps -S3", `Value of objective function: (\S+)`, -awkwardOptimum},
	} {
		t.Run(tc.program+"/"+tc.file, func(t *testing.T) {
			_, out := runOn(t, awkward().Problem(), tc.file, tc.program, strings.Fields(tc.args)...)
			match := regexp.MustCompile(tc.pattern).FindSubmatch(out)
			if match == nil {
				t.Fatalf("no objective in\n%s", out)
			}
			if got, err := strconv.ParseFloat(string(match[1]), 64); err != nil || got != tc.want {
				t.Errorf("got %s, want %v", match[1], tc.want)
			}
		})
	}
}
