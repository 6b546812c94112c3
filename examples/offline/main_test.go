package main

import (
	"strings"
	"testing"

	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/testenv"
)

func TestEveryProgramSharesTheView(t *testing.T) {
	for _, command := range programs {
		testenv.Program(t, command[0])
	}
	// Alone, each query costs 4. Together they cost 5 + 1 + 1.
	b := memo.NewBuilder(memo.Prices{CPUOp: 1e-12})
	view := b.Group("view").Add(memo.Candidate{ID: "view", Timing: memo.AtIngestion, Keep: memo.KeepAlways, Usage: memo.Usage{CPUOps: 5}})
	for _, id := range []string{"a", "b"} {
		b.Query(id, memo.PerSecond(1), b.Group(id).Add(
			memo.Candidate{ID: id + " alone", Usage: memo.Usage{CPUOps: 4}},
			memo.Candidate{ID: id + " shared", Usage: memo.Usage{CPUOps: 1}, Inputs: []memo.Input{view.Input()}},
		).Input())
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = compare(t.Context(), &out, m, t.TempDir())
	if err != nil || strings.Count(out.String(), "cost 7e-12 per second, 3 nodes") != len(programs) {
		t.Errorf("%v\n%s", err, &out)
	}
}
