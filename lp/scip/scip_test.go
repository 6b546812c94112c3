package scip_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/lp/scip"
	"github.com/coplan/coplan/tests/testenv"
)

func TestConformance(t *testing.T) { lptest.Run(t, testenv.Solver(t, "scip")) }

func choice() *lp.Model {
	m := lp.NewModel("choice")
	x := m.Binaries("x", 2)
	m.EQ("one", lp.SumOf(x), lp.Const(1))
	m.Minimize(lp.Sum(x[0].Times(2), x[1], lp.Const(5)))
	return m
}

func TestOptions(t *testing.T) {
	for option, want := range map[[2]string]string{
		{"lp/presolving", "FALSE"}:        "",
		{"limits/gap", "wide"}:            "invalid parameter value <wide>",
		{"limits/gap", "-1"}:              "Invalid value <-1>",
		{"limits/gap", "1\nlimits/x = 2"}: "a word or a number",
		{"numerics/infinity", "1e10"}:     "change the problem",
	} {
		_, err := lp.Solve(t.Context(), choice(), testenv.Solver(t, "scip"), lp.Options{Params: map[string]string{option[0]: option[1]}})
		if want == "" && err != nil || want != "" && (!errors.Is(err, lp.ErrBadParam) || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %v, want %q", option, err, want)
		}
	}
}

func TestWarmStartIsTaken(t *testing.T) {
	var log strings.Builder
	res, err := lp.Solve(t.Context(), choice(), testenv.Solver(t, "scip"), lp.Options{Start: lp.Point{1, 0}, Log: &log})
	if err != nil || res.Objective != 6 || !strings.Contains(log.String(), "1/1 feasible solution given") {
		t.Errorf("got %+v, %v with the log\n%s", res, err, &log)
	}
}

func TestMissingProgramSaysHowToInstall(t *testing.T) {
	t.Setenv("COPLAN_SCIP", filepath.Join(t.TempDir(), "none"))
	if _, err := scip.New().Version(); !errors.Is(err, lp.ErrUnavailable) || !strings.Contains(err.Error(), "conda-forge scip") {
		t.Fatalf("got %v, want ErrUnavailable with advice", err)
	}
}
