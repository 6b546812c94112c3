package extract_test

import (
	"testing"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search/internal/andor"
	"github.com/coplan/coplan/search/internal/edgecost"
	"github.com/coplan/coplan/search/internal/extract"
)

func graphOf(t *testing.T, m *memo.Memo) *andor.Graph {
	t.Helper()
	space, err := contexts.Build(t.Context(), m, contexts.Options{})
	if err != nil {
		t.Fatal(err)
	}
	table, err := edgecost.New(t.Context(), space)
	if err != nil {
		t.Fatal(err)
	}
	g, err := andor.New(t.Context(), table)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestGreedyCountsASharedInputOnce(t *testing.T) {
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	add := func(group, id string, ops float64, inputs ...memo.Input) memo.Input {
		return b.Group(group).Add(memo.Candidate{ID: id, Usage: memo.Usage{CPUOps: ops}, Inputs: inputs}).Input()
	}
	base := add("base", "base", 10)
	add("top", "direct", 20)
	b.Query("q", memo.PerSecond(1), add("top", "diamond", 1, add("left", "left", 1, base), add("right", "right", 1, base)))
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	if found := extract.Greedy(t.Context(), graphOf(t, m)); !found.Better(nil) || found.Objective != 13 {
		t.Errorf("got %+v, want the diamond at 13, which as a tree costs 23", found)
	}
}
