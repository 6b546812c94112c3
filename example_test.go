package coplan_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
)

// The view costs more than either query's own scan, but less than both.
func ExampleSelect() {
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	totals := b.Group("totals").Add(
		memo.Candidate{ID: "scan", Usage: memo.Usage{CPUOps: 100}},
		memo.Candidate{ID: "view", Timing: memo.AtIngestion, Keep: memo.KeepAlways, Usage: memo.Usage{CPUOps: 120}},
	)
	b.Query("alert", memo.Every(time.Second), totals.Input())
	b.Query("panel", memo.Every(2*time.Second), totals.Input())
	m, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}
	s, err := coplan.Select(context.Background(), m, coplan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Status, s.Nodes[0].Candidate, s.Nodes[0].Queries, s.Cost, "instead of", s.AloneCost)
	// Output: optimal view [alert panel] 120 instead of 150
}
