package main

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
)

var errCrash = errors.New("the solver crashed")

// crashAfter is a back end that reports these points, and then fails.
type crashAfter []lp.Point

func (crashAfter) Name() string { return "fragile" }

func (points crashAfter) Solve(_ context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	for _, x := range points {
		opts.Progress(lp.Progress{Objective: p.Objective(x), Bound: p.Objective(x), Point: x})
	}
	return nil, errCrash
}

func TestSolvePrintsTheBestPointBeforeACrash(t *testing.T) {
	p, err := mpsfile.Read(strings.NewReader(smallMPS))
	if err != nil {
		t.Fatal(err)
	}
	for name, tc := range map[string]struct {
		solver crashAfter
		json   bool
		want   []string
	}{
		"text":             {crashAfter{{0}, {1}}, false, []string{"status     error", "objective  10\n", "bound      -\n"}},
		"json":             {crashAfter{{0}, {1}}, true, []string{`"objective": 10,`, `"bound": null`, `"x": 1`, errCrash.Error()}},
		"infeasible point": {crashAfter{{1}, {3}}, false, []string{"objective  10\n"}},
		"no point":         {crashAfter{}, false, nil},
	} {
		flags := &solveFlags{json: tc.json}
		var out strings.Builder
		err := flags.report(&out, p, flags.solve(t.Context(), p, tc.solver), nil)
		if !errors.Is(err, errCrash) || tc.want == nil && out.Len() > 0 {
			t.Errorf("%s: got %v, and:\n%s", name, err, &out)
		}
		for _, want := range tc.want {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%s: no %q in:\n%s", name, want, &out)
			}
		}
	}
}
