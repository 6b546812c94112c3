package memo_test

import (
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/coplan/coplan/memo"
)

func ExampleBuilder() {
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	totals := b.Group("totals").Add(memo.Candidate{ID: "scan", Usage: memo.Usage{CPUOps: 100}})
	b.Query("alert", memo.Every(time.Second), totals.Input()).Within(50 * time.Millisecond)
	m, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}
	// Write gives the same, indented.
	file, err := m.MarshalJSON()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", file)
	// Output: {"format":"coplan-memo/1","prices":{"cpu_op":1},"groups":[{"id":"totals","candidates":[{"id":"scan","usage":{"cpu_ops":100}}]}],"queries":[{"id":"alert","schedule":{"every_ms":1000},"max_latency_ms":50,"outputs":[{"id":"alert.out","group":"totals"}]}]}
}

// Each kind of rule is a weighted sum of the candidates that run, between bounds.
func ExampleConstraint() {
	b := memo.NewBuilder(memo.Prices{})
	for _, id := range []string{"daily", "hourly", "index"} {
		b.Group(id).Add(memo.Candidate{ID: id})
	}
	b.AtMost("not_both", 1, "daily", "hourly")
	b.AtLeast("keep_a_copy", 1, "daily", "hourly")
	b.Implies("needs_index", "hourly", "index")
	b.AllOrNone("together", "daily", "hourly", "index")
	b.Sum("team_budget", map[string]float64{"daily": 45, "hourly": 120}).AtMost(150)
	m, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range m.Constraints {
		fmt.Print(c.ID, ": ", c.Runs)
		if c.AtLeast != nil {
			fmt.Print(" ≥ ", *c.AtLeast)
		}
		if c.AtMost != nil {
			fmt.Print(" ≤ ", *c.AtMost)
		}
		fmt.Println()
	}
	// Output:
	// not_both: map[daily:1 hourly:1] ≤ 1
	// keep_a_copy: map[daily:1 hourly:1] ≥ 1
	// needs_index: map[hourly:1 index:-1] ≤ 0
	// together: map[daily:-2 hourly:1 index:1] ≥ 0 ≤ 0
	// team_budget: map[daily:45 hourly:120] ≤ 150
}

// An error gives the line, the column, the path and the cause.
func ExampleRead() {
	_, err := memo.Read(strings.NewReader(`{"format": "coplan-memo/1",
"groups": [{"id": "totals", "candidates": [{"id": "scan"}]}],
"queries": [{"id": "alert", "schedule": {"every_ms": 1000}, "outputs": [{"id": "out", "group": "total"}]}]}`))
	fmt.Println(err)
	// Output: 3:96: queries[0].outputs[0].group: query "alert": there is no group "total" (did you mean "totals"?)
}
