package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMemoFileIsCurrent(t *testing.T) {
	want, err := os.ReadFile("memo.json")
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	if err := run(&got, true); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("memo.json is stale; make it again with -memo:\n%s", diff)
	}
}

func TestSelectsWhatTheDesignDescribes(t *testing.T) {
	var out strings.Builder
	if err := run(&out, false); err != nil {
		t.Fatal(err)
	}
	plan, summary, _ := strings.Cut(out.String(), "optimal: ")
	want := `ingest                   for q1, q2
kll-10s-k200             for q1, q2
merge-15m-kll-10s        for q1
merge-1h-kll-10s         for q2
scan                     for q3, q4
sum-build                for q3, q4
count-build              for q3, q4
avg                      for q3, q4
sum-fine-materialized    for q3, q4
roll-up                  for q4
`
	if diff := cmp.Diff(want, plan); diff != "" || summary == "" {
		t.Errorf("plan (-want +got):\n%s", diff)
	}
}
