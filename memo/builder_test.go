package memo_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/memo"
)

func TestBuilder(t *testing.T) {
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	b.Source(memo.Source{ID: "s"})
	rows := b.Group("rows").Proves("non_negative").Label("raw").Add(memo.Candidate{ID: "scan", Scan: &memo.Scan{Source: "s"}})
	b.Query("q", memo.Times(2), rows.Last(time.Minute, "scan"), b.Group("rows").Last(time.Second)).Within(1500*time.Microsecond).Accepts(0.1, 0.01)
	got, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	want := read(t, `{"format": "coplan-memo/1", "prices": {"cpu_op": 1}, "sources": [{"id": "s"}],
		"groups": [{"id": "rows", "label": "raw", "facts": ["non_negative"], "candidates": [{"id": "scan", "scan": {"source": "s"}}]}],
		"queries": [{"id": "q", "schedule": {"times": 2}, "max_latency_ms": 1.5, "accuracy": {"max_error": 0.1, "failure_probability": 0.01}, "outputs": [
			{"id": "q.out0", "group": "rows", "from": ["scan"], "window": {"width_ms": 60000}},
			{"id": "q.out1", "group": "rows", "window": {"width_ms": 1000}}]}]}`)
	rows.Add(memo.Candidate{ID: "scan"})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if _, err := b.Build(); !errors.Is(err, memo.ErrInvalid) {
		t.Errorf("a duplicate id gives %v", err)
	}
}

func TestBuilderSetsTheGoal(t *testing.T) {
	b := memo.NewBuilder(memo.Prices{})
	b.Group("g").Add(memo.Candidate{ID: "c", Usage: memo.Usage{Resources: memo.Resources{"views": 1}}})
	b.Limit("views", 0)
	b.Minimize(memo.Cores)
	b.CoreSpeed(2e9)
	b.Horizon(time.Minute)
	b.Deployed("c")
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	b.Limit("views", 5) // must not reach the memo that was built
	want := &memo.Memo{
		Groups: m.Groups, Limits: map[string]float64{"views": 0}, CostModel: 3, Objective: memo.Cores,
		CPUOpsPerCoreSecond: 2e9, HorizonS: 60, Deployed: []string{"c"},
	}
	if diff := cmp.Diff(want, m); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	b.CostModel(2)
	if _, err := b.Build(); !errors.Is(err, memo.ErrInvalid) {
		t.Errorf("an objective under model 2: got %v", err)
	}
}
