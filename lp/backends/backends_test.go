package backends_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/backends"
	"github.com/coplan/coplan/tests/testenv"
)

func TestWithNothingInstalled(t *testing.T) {
	for _, name := range []string{"COPLAN_HIGHS_LIB", "COPLAN_LPSOLVE_LIB", "COPLAN_CBC", "COPLAN_SCIP"} {
		t.Setenv(name, filepath.Join(t.TempDir(), "none"))
	}
	for _, name := range []string{"", "auto", "BuiltIn"} {
		if s, err := backends.ByName(name); err != nil || s.Name() != "builtin" {
			t.Errorf("%q: got %v, %v", name, s, err)
		}
	}
	for _, name := range []string{"highs", "cbc", "scip", "lp_solve"} {
		if _, err := backends.ByName(name); !errors.Is(err, lp.ErrUnavailable) {
			t.Errorf("%q: got %v", name, err)
		}
	}
	if _, err := backends.ByName("other"); err == nil || !strings.Contains(err.Error(), "choose auto, highs") {
		t.Errorf("got %v", err)
	}
}

// oddSum has the optimum 4. Its free variables alone make only even sums, which branching never finds out.
func oddSum() *lp.Model {
	m := lp.NewModel("odd")
	a, c := m.Integer("a", -lp.Inf, lp.Inf), m.Integer("c", 0, lp.Inf)
	b, d := m.Integer("b", -lp.Inf, lp.Inf), m.Integer("d", 0, lp.Inf)
	m.EQ("odd", lp.Sum(a.Times(14), c.Times(-9), b.Times(-6), d.Times(11)), lp.Const(1))
	m.Minimize(c.Times(4).Plus(d.Times(6)))
	return m
}

func TestEndlessBranchingEndsWithoutADeadline(t *testing.T) {
	for _, name := range backends.Names() {
		t.Run(name, func(t *testing.T) {
			solver := testenv.Solver(t, name)
			res, err := lp.Solve(t.Context(), oddSum(), solver, lp.Options{})
			if err != nil || res.Status != lp.Optimal || res.Objective != 4 {
				t.Errorf("got %+v, %v", res, err)
			}
			res, err = lp.Solve(t.Context(), oddSum(), solver, lp.Options{NodeLimit: 1000})
			if err != nil || res.Status != lp.Optimal && res.Status != lp.OtherLimit || res.Bound > 4 {
				t.Errorf("with a node limit: got %+v, %v", res, err)
			}
		})
	}
}
