package coplan_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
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

// must keeps the examples short.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// twoViews has two queries, each of which scans for 100 or reads a view of its own.
func twoViews() *memo.Builder {
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	add := func(table string, viewOps float64) {
		b.Query(table, memo.Every(time.Second), b.Group(table).Add(
			memo.Candidate{ID: table + "_scan", Usage: memo.Usage{CPUOps: 100}},
			memo.Candidate{ID: table + "_view", Timing: memo.AtIngestion, Keep: memo.KeepAlways, Usage: memo.Usage{CPUOps: viewOps}},
		).Input())
	}
	add("orders", 10)
	add("refunds", 30)
	return b
}

// A rule about which candidates run is a constraint of the memo.
func ExampleSelect_constraint() {
	b := twoViews()
	b.AtMost("not_both", 1, "orders_view", "refunds_view")
	m := must(b.Build())
	s := must(coplan.Select(context.Background(), m, coplan.Options{}))
	fmt.Println(s.Status, s.Cost, s.Constraints[0])

	_, err := coplan.Select(context.Background(), m, coplan.Options{Forbid: []string{"orders_scan", "refunds_scan"}})
	fmt.Println(err)
	// Output:
	// optimal 110 1, at most 1
	// no legal plan exists: none meets constraint "not_both" and the option to forbid "orders_scan" and the option to forbid "refunds_scan" together
}

// The pipeline is for a rule with a variable of its own. Here each view needs 3 disks, which come in pairs, and
// 2 pairs are to be had.
func ExampleSolved() {
	ctx, m := context.Background(), must(twoViews().Build())
	space := must(contexts.Build(ctx, m, contexts.Options{}))
	model := must(formulation.Build(ctx, space, formulation.Options{}))
	pairs := model.LP.Integer("pairs", 0, 2)
	model.LP.LE("disks", lp.Sum(model.Runs("orders_view"), model.Runs("refunds_view")).Times(3), pairs.Times(2))
	if err := costterms.Add(ctx, model); err != nil {
		log.Fatal(err)
	}

	first := must(coplan.Select(ctx, m, coplan.Options{Forbid: []string{"orders_view"}}))
	res := must(lp.Solve(ctx, model.LP, builtin.New(), lp.Options{Start: must(coplan.Start(model, first))}))
	s := must(coplan.Solved(model, res))
	fmt.Printf("from %g to %g: %s, bound %.6g, %g pairs\n", first.Cost, s.Cost, s.Status, s.LowerBound, res.Value(pairs))
	// Output: from 130 to 110: optimal, bound 110, 2 pairs
}
