package program_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/lp/program"
	"github.com/coplan/coplan/tests/testenv"
)

func TestExampleConforms(t *testing.T) {
	testenv.Program(t, "glpsol")
	// GLPK 5.0 aborts on the first, leaves the second undefined, and breaks the rows of the third.
	lptest.Run(t, glpk, "known/many_digits", "known/unbounded_mip", "numerics/big_m")
}

// script is a back end whose program is a shell script that writes the file out.
func script(t *testing.T, text string) program.Spec {
	return program.Spec{
		Name: "script", Command: testenv.Program(t, "sh"), Features: lp.Features{Trusted: true},
		Args: func(*program.Run) ([]string, error) { return []string{"-c", text}, nil },
		Read: func(r *program.Run) error {
			out, err := os.ReadFile(r.Path("out"))
			r.Result.Status = lp.Optimal
			return errors.Join(err, r.ReadPoint(string(out)))
		},
	}
}

func gate() *lp.Model {
	m := lp.NewModel("gate")
	open, flow := m.Binary("open"), m.Continuous("flow", 5, lp.Inf)
	m.Continuous("unused", 0, 1)
	m.LE("gate", flow, open.Times(10))
	m.Minimize(open.Plus(flow))
	return m
}

const answer = `printf 'values\nx#1 5\nx#0 1 more\nduals\nx#0 7\n' >out`

func TestPointIsReadByName(t *testing.T) {
	for _, text := range []string{answer, answer + "; exit 2"} {
		res, err := lp.Solve(t.Context(), gate(), program.New(script(t, text)), lp.Options{})
		if err != nil || res.Status != lp.Optimal || !slices.Equal(res.Point, lp.Point{1, 5, 0}) || res.Bound != 6 {
			t.Errorf("%s: got %+v, %v", text, res, err)
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	missing := script(t, "")
	missing.Command = "no such program"
	for want, spec := range map[string]program.Spec{
		"the value of x#0":     script(t, "echo 'x#0 one' >out"),
		"no licence":           script(t, "printf 'no licence'; exit 1"),
		"signal: killed":       script(t, answer+"; kill -KILL $$"),
		"solver not available": missing,
		"needs Args and Read":  {},
	} {
		if _, err := lp.Solve(t.Context(), gate(), program.New(spec), lp.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestErrorFromALineEndsTheRun(t *testing.T) {
	spec := script(t, "echo started; sleep 600")
	spec.Line = func(*program.Run, string) error { return context.Canceled }
	if _, err := lp.Solve(t.Context(), gate(), program.New(spec), lp.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
