package mpsfile_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/tests/testenv"
)

// shipping has the optimum 16, at {1, 0, 2.5}.
func shipping() *lp.Model {
	m := lp.NewModel("shipping")
	open, flow := m.Binaries("open", 2), m.Continuous("flow", 2.5, 9)
	m.LE("capacity", flow, lp.SumOf(open).Times(5))
	m.Minimize(lp.Sum(open[0].Times(10), open[1].Times(20), flow.Times(2), lp.Const(1)))
	return m
}

const (
	highsSolution = "Model status\nOptimal\n\n# Primal solution values\nFeasible\nObjective 16\n# Columns 4\n" +
		"open(0) 0.9999999999\nopen(1) -0\nflow 2.5\nobjective_constant 1\n# Rows 1\ncapacity -2.5\n"
	cbcSolution = "Optimal - objective value 16.00000000\n      0 open(0)   1   10\n      2 flow   2.5   2\n"
)

func TestReadSolution(t *testing.T) {
	for name, text := range map[string]string{
		"highs":           highsSolution,
		"highs, Windows":  "\ufeff" + strings.ReplaceAll(highsSolution, "\n", "\r\n"),
		"highs, gzip":     gzipped(t, highsSolution),
		"highs, sparse":   "Model status\nTime limit reached\n# Primal solution values\nFeasible\nObjective 16\n# Columns -2\nopen(0) 1 0\nflow 2.5 2\n",
		"cbc":             cbcSolution,
		"cbc, time limit": strings.Replace(cbcSolution, "Optimal", "Stopped on time", 1),
		"cbc, with rows":  strings.Replace(cbcSolution, "\n", "\n 0 capacity -2.5 0\n", 1),
		"scip":            "solution status: optimal solution found\nobjective value: 16\nopen(0) 1 \t(obj:10)\nflow 2.5 \t(obj:2)\n",
	} {
		got, err := mpsfile.ReadSolution(strings.NewReader(text), shipping().Problem())
		if diff := cmp.Diff(lp.Point{1, 0, 2.5}, got); diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestReadSolutionRefuses(t *testing.T) {
	highs := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(highsSolution) }
	for want, text := range map[string]string{
		"is empty": "\n",
		"line 1: \"* A comment.\" does not begin": sample,
		`line 10: the model has no variable "f"`:  highs("flow", "f"),
		`line 9: a second value`:                  highs("open(1)", "open(0)"),
		`line 10: "2,5" is not a number`:          highs("flow 2.5", "flow 2,5"),
		`no value for "open(1)"`:                  highs("open(1) -0\n", "", "Columns 4", "Columns 3"),
		"cut short":                               strings.Split(highsSolution, "flow")[0],
		`row "capacity"`:                          highs("0.9999999999", "0"),
		`integer variable "open[0]"`:              highs("0.9999999999", "0.5"),
		"gives its objective as 17":               highs("16", "17"),
		`the solver says "Infeasible"`:            highs("Optimal", "Infeasible", "Feasible", "None"),
		"no feasible point":                       strings.Replace(cbcSolution, "Optimal", "Stopped on time (no integer solution - continuous used)", 1),
		"line 3: expected an index":               cbcSolution[:len(cbcSolution)-4],
	} {
		_, err := mpsfile.ReadSolution(strings.NewReader(text), shipping().Problem())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzReadSolution(f *testing.F) {
	f.Add([]byte(highsSolution))
	f.Add([]byte(cbcSolution))
	p := shipping().Problem()
	f.Fuzz(func(t *testing.T, data []byte) {
		if x, err := mpsfile.ReadSolution(bytes.NewReader(data), p); err == nil && p.Check(x) != nil {
			t.Fatalf("accepted %v", x)
		}
	})
}

func TestExporterSavesAndPassesOn(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	exporter := mpsfile.NewExporter(dir, testenv.Solver(t, ""))
	for range 2 {
		if res, err := lp.Solve(t.Context(), shipping(), exporter, lp.Options{}); err != nil || res.Objective != 16 {
			t.Fatalf("got %+v, %v", res, err)
		}
	}
	want := []string{filepath.Join(dir, "0001-shipping.mps"), filepath.Join(dir, "0002-shipping.mps")}
	if diff := cmp.Diff(want, exporter.Files()); diff != "" {
		t.Fatal(diff)
	}
	saved, err := mpsfile.ReadFile(want[1])
	if err != nil || saved.Objective(lp.Point{1, 0, 2.5})/saved.Scale != 16 {
		t.Errorf("saved %+v, %v", saved, err)
	}
}

func TestExporterAloneClaimsNothingAndStaysInItsFolder(t *testing.T) {
	dir := t.TempDir()
	m := lp.NewModel("../up")
	m.Binary("x")
	res, err := lp.Solve(t.Context(), m, mpsfile.NewExporter(dir, nil), lp.Options{})
	if err != nil || res.Status != lp.Unknown || res.HasPoint() || res.Bound != -lp.Inf {
		t.Errorf("got %+v, %v", res, err)
	}
	if files, err := os.ReadDir(dir); err != nil || len(files) != 1 || files[0].Name() != "0001-_.._up.mps" {
		t.Errorf("wrote %v, %v", files, err)
	}
}
