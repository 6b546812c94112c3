package backends_test

import (
	"errors"
	"os"
	"testing"

	"github.com/coplan/coplan/examples/backends"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/cbc"
	"github.com/coplan/coplan/lp/highs"
	"github.com/coplan/coplan/lp/lpsolve"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/lp/mpsfile"
	_ "github.com/coplan/coplan/tests/testenv" // puts this repository's solvers on PATH
)

// week needs 28 shifts, at five a person: six people.
var week = [7]int{4, 4, 4, 4, 4, 4, 4}

func TestOnEveryBackEnd(t *testing.T) {
	for _, solver := range []lp.Solver{builtin.New(), highs.New(), cbc.New(), lpsolve.New()} {
		t.Run(solver.Name(), func(t *testing.T) {
			people, err := backends.Staff(t.Context(), solver, week)
			if errors.Is(err, lp.ErrUnavailable) && os.Getenv("COPLAN_REQUIRE_TOOLS") != "1" {
				t.Skip(err)
			}
			if err != nil || people != 6 {
				t.Errorf("got %d, %v; want 6", people, err)
			}
		})
	}
}

// The exporter shows what the code under test asked of its solver.
func TestWhatIsSolved(t *testing.T) {
	exporter := mpsfile.NewExporter(t.TempDir(), builtin.New())
	if _, err := backends.Staff(t.Context(), exporter, week); err != nil {
		t.Fatal(err)
	}
	p, err := mpsfile.ReadFile(exporter.Files()[0])
	if err != nil {
		t.Fatal(err)
	}
	if stats := p.Stats(); stats.Integers != 7 || stats.Nonzeros != 35 {
		t.Errorf("got %v", stats)
	}
}

// A liar shows how the code takes a wrong answer.
func TestWrongAnswer(t *testing.T) {
	nobody := lptest.Liar(builtin.New(), func(_ *lp.Problem, res *lp.Result) { clear(res.Point) })
	if _, err := backends.Staff(t.Context(), nobody, week); !errors.Is(err, lp.ErrBadSolution) {
		t.Errorf("got %v, want ErrBadSolution", err)
	}
}
