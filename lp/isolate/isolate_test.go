package isolate_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/highs"
	"github.com/coplan/coplan/lp/isolate"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/tests/testenv"
)

// frail reports a point, and then does what the model's name says.
type frail struct{}

func (frail) Name() string { return "frail" }

func (frail) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	if opts.Progress != nil {
		opts.Progress(lp.Progress{Objective: p.Objective(lp.Point{2}), Bound: -lp.Inf, Point: lp.Point{2}})
	}
	switch p.Name {
	case "crash":
		panic("out of luck")
	case "hang":
		time.Sleep(time.Hour)
	case "pid":
		return &lp.Result{Bound: -float64(os.Getpid()) * p.Scale}, nil
	}
	return builtin.New().Solve(ctx, p, opts)
}

var isolatedFrail, isolatedHiGHS lp.Solver

func TestMain(m *testing.M) {
	solvers := isolate.Main(frail{}, highs.New())
	isolatedFrail, isolatedHiGHS = solvers[0], solvers[1]
	m.Run()
}

func model(name string) *lp.Model {
	m := lp.NewModel(name)
	m.Minimize(m.Integer("x", 1, 3))
	return m
}

func TestConformance(t *testing.T) {
	testenv.Solver(t, "highs")
	lptest.Run(t, isolatedHiGHS)
}

func TestCrashIsAnErrorAndTheNextSolveWorks(t *testing.T) {
	session := lp.Open(isolatedFrail)
	defer session.Close()
	for _, solver := range []lp.Solver{isolatedFrail, session} {
		var heard lp.Progress
		_, err := lp.Solve(t.Context(), model("crash"), solver, lp.Options{Progress: func(now lp.Progress) { heard = now }})
		if err == nil || !strings.Contains(err.Error(), "crashed") || !strings.Contains(err.Error(), "out of luck") {
			t.Errorf("got %v, want the crash and its cause", err)
		}
		if heard.Objective != 2 {
			t.Errorf("heard %+v before the crash, want the point of 2", heard)
		}
		if res, err := lp.Solve(t.Context(), model("fine"), solver, lp.Options{}); err != nil || res.Objective != 1 {
			t.Errorf("got %+v, %v", res, err)
		}
	}
}

func TestDeafChildIsKilled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	res, err := lp.Solve(ctx, model("hang"), isolatedFrail, lp.Options{Progress: func(lp.Progress) { cancel() }})
	if err != nil || res.Status != lp.Interrupted {
		t.Errorf("got %+v, %v", res, err)
	}
}

func TestChildIsUsedAgain(t *testing.T) {
	var pids [2]int
	for k := range pids {
		res, err := lp.Solve(t.Context(), model("pid"), isolatedFrail, lp.Options{})
		if err != nil {
			t.Fatal(err)
		}
		pids[k] = int(-res.Bound)
	}
	if pids[0] != pids[1] || pids[0] == os.Getpid() {
		t.Errorf("the solves ran in %v, and the test in %d", pids, os.Getpid())
	}
}

// BenchmarkOverhead is what a child adds to the solve of a tiny model.
func BenchmarkOverhead(b *testing.B) {
	for name, solver := range map[string]lp.Solver{"inside": frail{}, "isolated": isolatedFrail} {
		b.Run(name, func(b *testing.B) {
			m := model("fine")
			for b.Loop() {
				if _, err := lp.Solve(b.Context(), m, solver, lp.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
