package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/tests/testenv"
)

func TestSolvePassesABackEndItsOwnOptions(t *testing.T) {
	for _, tc := range []struct{ solver, good, badValue, inLog string }{
		{"highs", "mip_heuristic_effort=0.3", "mip_heuristic_effort=much", "HiGHS"},
		{"cbc", "cuts=off", "cuts=perhaps", "-cuts off"},
		{"scip", "lp/presolving=FALSE", "lp/presolving=perhaps", "SCIP Status"},
		{"lpsolve", "scaling=4", "scaling=some", "Optimal"},
	} {
		t.Run(tc.solver, func(t *testing.T) {
			testenv.Solver(t, tc.solver)
			code, stdout, stderr := piped(t, smallMPS, "solve", "-", "--solver", tc.solver, "--option", tc.good, "--log")
			if code != 0 || !strings.Contains(stdout, "objective  13") || !strings.Contains(stderr, tc.inLog) {
				t.Errorf("exit %d: %s%s", code, stdout, stderr)
			}
			for _, bad := range []string{tc.badValue, "nonsense=1", "export=model", "novalue"} {
				name, _, _ := strings.Cut(bad, "=")
				code, _, stderr := piped(t, smallMPS, "solve", "-", "--solver", tc.solver, "--option", bad)
				if code != 2 || !strings.Contains(stderr, name) {
					t.Errorf("%s: exit %d: %s", bad, code, stderr)
				}
			}
		})
	}
}

func TestSolvePrintsAConflict(t *testing.T) {
	withBound := func(line string) string { return strings.Replace(smallMPS, "ENDATA", line+"\nENDATA", 1) }
	for name, tc := range map[string]struct {
		file string
		want *conflict
		text string
	}{
		"feasible": {smallMPS, nil, "optimal"},
		"row": {withBound(" LO B x 3"), &conflict{Rows: []string{"cap"}, Bounds: []boundJSON{{"x", "lower", 3}}, Minimal: true},
			"  row    cap: +2 x <= 5\n  bound  x >= 3\n"},
		"crossed": {withBound(" LO B x 10"),
			&conflict{Rows: []string{}, Bounds: []boundJSON{{"x", "lower", 10}, {"x", "upper", 9}}, Minimal: true}, "x <= 9"},
		"no whole number": {withBound(" LO B x 1.2\n UP B x 1.7"),
			&conflict{Rows: []string{}, Bounds: []boundJSON{{"x", "lower", 1.2}, {"x", "upper", 1.7}}, Minimal: true},
			"x <= 1.7"},
	} {
		got := pipedJSON[struct{ Conflict *conflict }](t, tc.file, "solve", "-", "--conflict")
		if diff := cmp.Diff(tc.want, got.Conflict, cmp.AllowUnexported(conflict{})); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if code, stdout, _ := piped(t, tc.file, "solve", "-", "--conflict"); code != 0 || !strings.Contains(stdout, tc.text) {
			t.Errorf("%s: exit %d: %s", name, code, stdout)
		}
	}
}
