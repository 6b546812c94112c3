package memos_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
)

// best prints the best plan's nodes, producers first.
func best(m *memo.Memo, err error) {
	if err != nil {
		log.Fatal(err)
	}
	s, err := coplan.Select(context.Background(), m, coplan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var nodes []string
	for _, n := range s.Nodes {
		nodes = append(nodes, n.Candidate)
	}
	fmt.Println(s.Status, s.Cost, nodes)
}

// The server is a view that each cached result reads, so the plan pays for it once. Neither query would alone.
func Example_fixedCharge() {
	best(memo.ReadFile("fixed-charge.json"))
	// Output: optimal 120 [cache-server cached-orders cached-refunds]
}

// Queries may read different candidates of one group, so a constraint makes each model one thing for all.
// Orders has two readers too, but is cheaper to compute twice than to store.
func Example_tablesOrViews() {
	best(memo.ReadFile("models.json"))
	// Output: optimal 230 [staged-table orders-view customers-table revenue-view orders-view]
}

// A shareable candidate is a context of its own, so below it the group can be computed another way.
func Example_materialize() {
	best(memo.ReadFile("materialize.json"))
	// Output: optimal 115 [hash-join materialize]
}

// A sort that read its own group could never run: within a context, a group is one node.
func Example_sortEnforcer() {
	best(memo.ReadFile("enforcer.json"))
	// Output: optimal 85 [table-scan sort stream-aggregate]
}

// The two conversions together would cost 13, but a plan has no cycle.
func Example_cycle() {
	best(memo.ReadFile("../cycle/memo.json"))
	// Output: optimal 65 [read-columns columns-to-rows]
}

// No index is fresh enough. Input(fresh...) would let any serve; Only(fresh...) lets none.
func Example_noCandidateAllowed() {
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	indexes := b.Group("indexes").Add(memo.Candidate{ID: "stale-index", Usage: memo.Usage{CPUOps: 1}})
	var fresh []string
	orders := b.Group("orders").Add(
		memo.Candidate{ID: "lookup", Inputs: []memo.Input{indexes.Input().Only(fresh...)}},
		memo.Candidate{ID: "scan", Usage: memo.Usage{CPUOps: 100}},
	)
	b.Query("report", memo.Every(time.Second), orders.Input())
	best(b.Build())
	// Output: optimal 100 [scan]
}
