package highs_test

import (
	"context"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/highs"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/tests/testenv"
)

func knapsack() *lp.Model {
	m := lp.NewModel("knapsack")
	x := m.Binaries("take", 3)
	m.LE("weight", lp.Sum(x[0].Times(3), x[1].Times(4), x[2].Times(5)), lp.Const(8))
	m.Maximize(lp.Sum(x[0].Times(4), x[1].Times(5), x[2].Times(6)))
	return m
}

func TestConformance(t *testing.T) { lptest.Run(t, testenv.Solver(t, "highs")) }

// HiGHS prints through C, so only another process can see it.
func TestLogGoesToItsWriterAlone(t *testing.T) {
	testenv.Solver(t, "highs")
	out, err := exec.Command(os.Args[0], "-test.v", "-test.run", "TestConformance/option/log").CombinedOutput()
	if text := string(out); err != nil || !strings.Contains(text, "PASS: TestConformance/option/log") || strings.Contains(text, "HiGHS") {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestOwnTimeLimitHoldsBesideADeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	res, err := lp.Solve(ctx, knapsack(), testenv.Solver(t, "highs"), lp.Options{Params: map[string]string{"time_limit": "0"}})
	if err != nil || res.Status != lp.TimeLimit {
		t.Errorf("got %+v, %v; want the time limit", res, err)
	}
}

func TestMissingLibrarySaysHowToInstall(t *testing.T) {
	t.Setenv("COPLAN_HIGHS_LIB", filepath.Join(t.TempDir(), "none"))
	_, err := lp.Solve(t.Context(), knapsack(), highs.New(), lp.Options{})
	if !errors.Is(err, lp.ErrUnavailable) || !strings.Contains(err.Error(), "; install ") {
		t.Fatalf("got %v, want ErrUnavailable with advice", err)
	}
}

func TestSmallCoefficientsAreKept(t *testing.T) {
	m := lp.NewModel("small")
	x := m.Continuous("x", 0, 1e12)
	m.LE("cap", x.Times(1e-10).Plus(m.Continuous("y", 0, 1)), lp.Const(5))
	m.Maximize(x)
	res, err := lp.Solve(t.Context(), m, testenv.Solver(t, "highs"), lp.Options{})
	if err != nil || !(math.Abs(res.Objective/5e10-1) < 1e-6) {
		t.Errorf("got %+v, %v; want 5e10", res, err)
	}
}

func TestDeafRunIsLeftBehindWithItsBestPoint(t *testing.T) {
	testenv.Solver(t, "highs")
	solver := highs.New()
	hanging, release, freed := make(chan struct{}), make(chan struct{}), make(chan struct{})
	if err := solver.Deafen(hanging, release, freed); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-hanging
		cancel()
	}()
	m := lp.NewModel("odd cycle")
	x := m.Binaries("x", 31)
	for i, v := range x {
		m.GE("edge", v.Plus(x[(i+1)%len(x)]), lp.Const(1))
	}
	m.Minimize(lp.SumOf(x))
	res, err := lp.Solve(ctx, m, solver, lp.Options{})
	if err != nil || res.Status != lp.Interrupted || res.Objective != 16 || res.Bound > 16 {
		t.Errorf("got %+v, %v; want interrupted with the point of 16", res, err)
	}
	close(release)
	<-freed
}

// HiGHS 1.15.1 proves 27.997 with presolve, and without it leaks to 23.7.
func TestFalseOptimumIsCorrected(t *testing.T) {
	m, _ := lptest.Planted(15496)
	for _, noPresolve := range []bool{false, true} {
		res, err := lp.Solve(t.Context(), m, testenv.Solver(t, "highs"), lp.Options{NoPresolve: noPresolve})
		if want := 1856.0 / 75; err != nil || math.Abs(res.Objective-want) > 1e-5 || res.Bound > want+1e-5 {
			t.Errorf("got %+v, %v; want %v", res, err, want)
		}
	}
}

func TestHugeIntegerBoundThatBindsIsKept(t *testing.T) {
	m := lp.NewModel("huge")
	x, y := m.Integer("x", 0, 1e11), m.Integer("y", 0, lp.Inf)
	m.LE("third", y.Times(3), x)
	m.Maximize(y)
	res, err := lp.Solve(t.Context(), m, testenv.Solver(t, "highs"), lp.Options{})
	if want := math.Floor(1e11 / 3); err != nil || res.Status != lp.Optimal || res.Objective > want || res.Bound < want {
		t.Errorf("got %+v, %v; want %v", res, err, want)
	}
}

func TestOptionThatChangesTheProblemIsRefused(t *testing.T) {
	_, err := lp.Solve(t.Context(), knapsack(), testenv.Solver(t, "highs"), lp.Options{Params: map[string]string{"solve_relaxation": "true"}})
	if !errors.Is(err, lp.ErrBadParam) {
		t.Errorf("got %v", err)
	}
}
