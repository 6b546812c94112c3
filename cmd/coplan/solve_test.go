package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/testenv"
)

// piped runs the command on the given standard input.
func piped(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = cli.Run(t.Context(), cli.Env{Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &errs}, "coplan", commands, args)
	return code, out.String(), errs.String()
}

func pipedJSON[T any](t *testing.T, stdin string, args ...string) (value T) {
	t.Helper()
	code, stdout, stderr := piped(t, stdin, append(args, "--json")...)
	if err := json.Unmarshal([]byte(stdout), &value); code != 0 || err != nil {
		t.Fatalf("exit %d, %v: %s%s", code, err, stdout, stderr)
	}
	return value
}

// smallMPS has the optimum 13 at x = 2, and its relaxation 14.5.
const smallMPS = `NAME small
OBJSENSE MAX
ROWS
 N gain
 L cap
COLUMNS
 x gain 3 cap 2
RHS
 B cap 5 gain -7
BOUNDS
 UI B x 9
ENDATA
`

const smallLP = "max\n gain: 3 x + 7\nst\n cap: 2 x <= 5\ngeneral x\nend\n"

func TestSolveCommandJSON(t *testing.T) {
	type answer struct {
		Status           string
		Objective, Bound *float64
		Values, Duals    map[string]float64
	}
	for name, tc := range map[string]struct {
		file string
		flag string
		want answer
	}{
		"optimal": {smallMPS, "--gap=0", answer{"optimal", ifFinite(13), ifFinite(13), map[string]float64{"x": 2}, nil}},
		"relaxed": {smallMPS, "--relax", answer{"optimal", ifFinite(14.5), ifFinite(14.5), map[string]float64{"x": 2.5}, map[string]float64{"cap": 1.5}}},
		"crossed": {strings.Replace(smallMPS, "ENDATA", " LO B x 10\nENDATA", 1), "--gap=0", answer{Status: "infeasible", Values: map[string]float64{}}},
		"no time": {smallMPS, "--deadline=1ns", answer{Status: "time_limit", Values: map[string]float64{}}},
	} {
		got := pipedJSON[answer](t, tc.file, "solve", "-", tc.flag)
		if diff := cmp.Diff(tc.want, got, cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) < 2e-5 })); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestSolverCommandsText(t *testing.T) {
	for _, tc := range []struct {
		args, stdin string
		code        int
		want        string
	}{
		{"solve -", smallMPS, 0, `(?s)status +optimal.*objective +13\n.*x +2\n`},
		{"solve -", "* objective scale: 4\n" + smallMPS, 0, `unscaled +3.25 `},
		{"solve -", strings.Replace(smallMPS, "cap 2", "cup 2", 1), 2, `-: line 7: row "cup"`},
		{"solve -", smallLP, 0, `(?s)status +optimal.*objective +13\n.*x +2\n`},
		{"solve -", strings.Replace(smallLP, "2 x", "2 * x", 1), 2, `-: line 4: .*found "\*"`},
		{"compare - --solvers builtin", smallLP, 0, `builtin +optimal +13 `},
		{"solve missing.mps", "", 2, `missing.mps`},
		{"solve", "", 2, `expected one file`},
		{"solve - --solver gurobi", smallMPS, 2, `unknown solver "gurobi".*highs`},
		{"solve - --gap NaN", smallMPS, 2, `--gap NaN`},
		{"compare -", smallMPS, 0, `(?s)solver +status +objective +bound +gap +time\n.*builtin +optimal +13 `},
		{"compare -", `{"format": 1}`, 2, `format`},
		{"compare - --solvers builtin,x", smallMPS, 2, `unknown solver "x"`},
		{"solvers", "", 0, `(?s)highs .*cbc .*builtin .*scip .*lpsolve `},
	} {
		code, stdout, stderr := piped(t, tc.stdin, strings.Fields(tc.args)...)
		if code != tc.code || !regexp.MustCompile(tc.want).MatchString(stdout+stderr) {
			t.Errorf("%s: exit %d, want %d and %s in\n%s%s", tc.args, code, tc.code, tc.want, stdout, stderr)
		}
	}
}

func TestSolversFallsBackToBuiltin(t *testing.T) {
	for _, variable := range []string{"COPLAN_HIGHS_LIB", "COPLAN_CBC"} {
		t.Setenv(variable, filepath.Join(t.TempDir(), "none"))
	}
	for _, s := range pipedJSON[[]solverJSON](t, "", "solvers") {
		if s.Default != (s.Name == "builtin") || s.Available == strings.Contains(s.Advice, "install") {
			t.Errorf("got %+v", s)
		}
	}
}

// careless says that no model is feasible.
type careless struct{}

func (careless) Name() string { return "careless" }

func (careless) Solve(context.Context, *lp.Problem, lp.Options) (*lp.Result, error) {
	return &lp.Result{Status: lp.Infeasible}, nil
}

func TestCompareSaysWhoseAnswerWasCorrected(t *testing.T) {
	for asJSON, want := range map[bool]string{false: `optimal +13 .*\ncorrected +the answer of careless`, true: `"corrected": ?true`} {
		c := comparison{flags: &solveFlags{json: asJSON}, solvers: []lp.Solver{careless{}}}
		var out bytes.Buffer
		if err := c.read(t.Context(), strings.NewReader(smallMPS), "-", ""); err != nil {
			t.Fatal(err)
		}
		if err := c.run(t.Context(), &out); err != nil || !regexp.MustCompile(want).Match(out.Bytes()) {
			t.Errorf("got %v, want %s in\n%s", err, want, &out)
		}
	}
}

func TestCompareCatchesWhatOneSolveCannot(t *testing.T) {
	honest := testenv.Solver(t, "builtin")
	for want, lie := range map[string]lptest.Lie{
		"liar says infeasible, but builtin has": func(_ *lp.Problem, r *lp.Result) { *r = lp.Result{Status: lp.Infeasible} },
		"liar says unbounded, but builtin says": func(_ *lp.Problem, r *lp.Result) { *r = lp.Result{Status: lp.Unbounded} },
		"liar gives the bound 10, but builtin has a checked point of 13": func(p *lp.Problem, r *lp.Result) {
			r.Point, r.Objective, r.Bound = lp.Point{1}, 10*p.Scale, 10*p.Scale
		},
		"liar: the solver's answer is wrong": func(_ *lp.Problem, r *lp.Result) { r.Point[0] = 99 },
		"":                                   func(_ *lp.Problem, r *lp.Result) { *r = lp.Result{Status: lp.TimeLimit, Bound: -lp.Inf} },
	} {
		c := comparison{flags: new(solveFlags), solvers: []lp.Solver{honest, lptest.Liar(honest, lie)}}
		if err := c.read(t.Context(), strings.NewReader(smallMPS), "-", ""); err != nil {
			t.Fatal(err)
		}
		err := c.run(t.Context(), new(bytes.Buffer))
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// viewsMemo has queries that scan, or read one of a few shared views, at
// real prices and under ids that no file format would take as names.
func viewsMemo(t *testing.T, seed uint64) string {
	rng := rand.New(rand.NewPCG(seed, 7))
	b := memo.NewBuilder(memo.Prices{CPUOp: 1.1e-14, MemoryByteSecond: 1.2e-15})
	b.Source(memo.Source{ID: "raw data", BytesPerSecond: 1e3})
	samples := b.Group("samples").Add(memo.Candidate{ID: "scan", Scan: &memo.Scan{Source: "raw data", CPUOpsPerS: 1e4}})
	views := make([]memo.GroupRef, 4)
	for v := range views {
		id := fmt.Sprintf("sum by (job) {größe=%d}\n", v)
		views[v] = b.Group(id).Add(memo.Candidate{
			ID: id, Timing: memo.AtIngestion, Keep: memo.KeepAlways,
			Usage: memo.Usage{CPUOps: 2e4 * (1 + rng.Float64())}, Panes: &memo.Panes{WidthMS: 10000, BytesPerPane: 4e3},
		})
	}
	for q := range 6 {
		id, window := fmt.Sprint("q ", q), time.Duration(1+rng.IntN(5))*time.Minute
		result := b.Group(id).Add(memo.Candidate{ID: id + " scan", Inputs: []memo.Input{samples.Last(window)}})
		for _, v := range rng.Perm(len(views))[:2] {
			result.Add(memo.Candidate{
				ID: fmt.Sprint(id, " view ", v), Inputs: []memo.Input{views[v].Last(window)}, Usage: memo.Usage{CPUOps: 3e5 * rng.Float64()},
			})
		}
		b.Query(id, memo.Every(time.Duration(1+rng.IntN(2))*30*time.Second), result.Input())
	}
	m, err := b.Build()
	var text strings.Builder
	if err != nil || m.Write(&text) != nil {
		t.Fatal(err)
	}
	return text.String()
}

type planCost struct {
	Cost float64 `json:"cost_per_second"`
}

func closeCosts(a, b float64) bool { return math.Abs(a-b) <= 2e-6*b }

func TestCompareMemoGivesThePlansCost(t *testing.T) {
	text := viewsMemo(t, 1)
	want := pipedJSON[planCost](t, text, "select", "-").Cost
	got := pipedJSON[struct{ Solvers []answerJSON }](t, text, "compare", "-").Solvers
	for _, a := range got {
		if a.Status != "optimal" || !closeCosts(*a.Objective, want) {
			t.Errorf("%s: %s at %s, want %g", a.Solver, a.Status, orDash(a.Objective, 9), want)
		}
	}
	if len(got) == 0 {
		t.Error("no solver ran")
	}
}

func TestExportsSolveOfflineAndComeBack(t *testing.T) {
	for program, args := range map[string]func(file string) []string{
		"highs": func(file string) []string { return []string{file, "--solution_file", "m.sol"} },
		"cbc":   func(file string) []string { return []string{file, "-solve", "-solution", "m.sol"} },
		"scip": func(file string) []string {
			return []string{"-c", "read " + file + " optimize write solution m.sol quit"}
		},
	} {
		for seed, tc := range []struct{ file, formulation string }{{"m.mps", "flow"}, {"m.mps", "plain"}, {"m.lp", "flow"}} {
			t.Run(program+"/"+tc.file+"/"+tc.formulation, func(t *testing.T) {
				text, dir := viewsMemo(t, uint64(seed)), t.TempDir()
				solve := exec.CommandContext(t.Context(), testenv.Program(t, program), args(tc.file)...)
				solve.Dir = dir
				if code, _, stderr := piped(t, text, "export", "-", "-o", filepath.Join(dir, tc.file), "--formulation", tc.formulation); code != 0 {
					t.Fatal(stderr)
				}
				if out, err := solve.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
				solution := filepath.Join(dir, "m.sol")
				want := pipedJSON[planCost](t, text, "select", "-").Cost
				optimum := numberAfter(t, solution, `(?i)objective(?: value)?:?`) / numberAfter(t, filepath.Join(dir, tc.file), "objective scale:")
				decoded := pipedJSON[planCost](t, text, "select", "-", "--solution", solution, "--formulation", tc.formulation).Cost
				if !closeCosts(optimum, want) || !closeCosts(decoded, want) {
					t.Errorf("the program's optimum is %g and its plan costs %g, want %g", optimum, decoded, want)
				}
				if code, _, stderr := piped(t, viewsMemo(t, 99), "select", "-", "--solution", solution); code != 2 || !strings.Contains(stderr, "not of this model") {
					t.Errorf("another memo: exit %d: %s", code, stderr)
				}
			})
		}
	}
}

func numberAfter(t *testing.T, path, pattern string) float64 {
	t.Helper()
	data, err := os.ReadFile(path)
	match := regexp.MustCompile(pattern + ` +(\S+)`).FindSubmatch(data)
	if match == nil {
		t.Fatalf("no %s in %s: %v", pattern, path, err)
	}
	x, err := strconv.ParseFloat(string(match[1]), 64)
	if err != nil {
		t.Fatal(err)
	}
	return x
}
