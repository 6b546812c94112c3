package cbc_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/cbc"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/tests/testenv"
)

// leavesNoFiles gives the test a temporary folder that must be empty at its end.
func leavesNoFiles(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, %v", left, err)
		}
	})
}

func TestConformance(t *testing.T) {
	leavesNoFiles(t)
	lptest.Run(t, testenv.Solver(t, "cbc"))
}

// CBC 2.10.13 calls a point of this model optimal that breaks its second row.
func TestPointSpoiltByPreprocessingIsFoundAgain(t *testing.T) {
	m := lp.NewModel("free integers")
	x := m.Continuous("x", -lp.Inf, lp.Inf)
	m.Continuous("unused", -lp.Inf, lp.Inf)
	whole := func(name string) lp.Var { return m.Integer(name, -lp.Inf, lp.Inf) }
	a, b, _, c := whole("a"), whole("b"), whole("unused"), whole("c")
	m.LE("first", x.Plus(c.Times(5)), lp.Const(-2))
	m.LE("second", b.Times(2).Minus(c.Times(9)), lp.Const(6))
	m.LE("third", lp.Sum(a, b.Times(-3), c.Times(-5)), lp.Const(-2))
	m.LE("fourth", c.Times(-3).Minus(x.Times(5)), lp.Const(4))
	res, err := lp.Solve(t.Context(), m, testenv.Solver(t, "cbc"), lp.Options{})
	if err != nil || res.Status != lp.Optimal {
		t.Errorf("got %+v, %v; want a point", res, err)
	}
}

func oneBinary() *lp.Model {
	m := lp.NewModel("one")
	m.Minimize(m.Binary("x").Plus(lp.Const(1)))
	return m
}

// fake stands a shell script in for the program.
func fake(t *testing.T, script string) lp.Solver {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	path := filepath.Join(t.TempDir(), "cbc")
	const greeting = "#!/bin/sh\necho 'Welcome to the CBC MILP Solver'\necho 'Version: 0'\n[ $1 = -quit ] && exit\n"
	if err := os.WriteFile(path, []byte(greeting+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("COPLAN_CBC", path)
	leavesNoFiles(t)
	return cbc.New()
}

func TestDeafProgramIsKilledAndItsBoundKept(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	t.Setenv("PID_FILE", pidFile)
	solver := fake(t, `trap '' INT
echo $$ >"$PID_FILE"
echo 'Cbc0010I After 100 nodes, 5 on tree, 1e+50 best solution, best possible 524288 (0.10 seconds)'
exec sleep 600`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	res, err := lp.Solve(ctx, oneBinary(), solver, lp.Options{Progress: func(lp.Progress) { cancel() }})
	if err != nil || res.Status != lp.Interrupted || res.HasPoint() || res.Bound > 0.5 || res.Bound < 0.4999 {
		t.Fatalf("got %+v, %v; want interrupted with a bound just under 0.5", res, err)
	}
	text, err := os.ReadFile(pidFile)
	if err != nil {
		t.Fatal(err)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	if child, err := os.FindProcess(pid); err == nil && child.Signal(syscall.Signal(0)) == nil {
		t.Errorf("process %d is still running", pid)
	}
}

func TestFailuresQuoteTheOutput(t *testing.T) {
	for script, want := range map[string]string{
		"echo 'Bad image at line 3'":              "Bad image at line 3",
		"echo 'out of memory' >&2; exit 3":        "out of memory",
		"echo 'Optimal' >solution.txt":            "no values",
		"echo 'Status unknown - 0' >solution.txt": "Status unknown",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := lp.Solve(t.Context(), oneBinary(), fake(t, script), lp.Options{})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestMissingProgramSaysHowToInstall(t *testing.T) {
	t.Setenv("COPLAN_CBC", filepath.Join(t.TempDir(), "none"))
	_, err := lp.Solve(t.Context(), oneBinary(), cbc.New(), lp.Options{})
	if !errors.Is(err, lp.ErrUnavailable) || !strings.Contains(err.Error(), "coinor-cbc") {
		t.Fatalf("got %v, want ErrUnavailable with advice", err)
	}
}

func TestOptionThatChangesTheProblemIsRefused(t *testing.T) {
	for name, value := range map[string]string{"direction": "maximize", "DIRECTION": "zero", "cuto": "-1"} {
		_, err := lp.Solve(t.Context(), oneBinary(), testenv.Solver(t, "cbc"), lp.Options{Params: map[string]string{name: value}})
		if !errors.Is(err, lp.ErrBadParam) || !strings.Contains(err.Error(), "change the problem") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// trusted keeps lp.Solve from going on where CBC stops.
type trusted struct{ lp.Solver }

func (trusted) Features() lp.Features { return lp.Features{Trusted: true} }

func TestBoundBehindABigMDoesNotCount(t *testing.T) {
	m := lp.NewModel("gate")
	open, flow := m.Binary("open"), m.Continuous("flow", 5, lp.Inf)
	m.LE("gate", flow, open.Times(1e7))
	m.Minimize(open.Plus(flow))
	res, err := lp.Solve(t.Context(), m, trusted{testenv.Solver(t, "cbc")}, lp.Options{})
	if err != nil || res.Status != lp.Inexact || res.Objective != 6 || res.Bound != -lp.Inf {
		t.Errorf("got %+v, %v", res, err)
	}
}
