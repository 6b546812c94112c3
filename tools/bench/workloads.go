package main

import (
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/memogen"
)

// workload is one row of a table.
type workload struct {
	name string
	memo func() *memo.Memo
	// deadline is the default search's, and gap what it is asked for.
	deadline time.Duration
	gap      float64
}

// table is some workloads, and the heuristics to set beside the search.
type table struct {
	title      string
	workloads  []workload
	heuristics []coplan.Strategy
}

// usual is the deadline of every other method.
const usual = 10 * time.Second

func dashboard(queries int) func() *memo.Memo {
	return func() *memo.Memo { return memogen.Dashboard(queries, 1) }
}

var tables = []table{
	{"Dashboards", []workload{
		{"9 queries", dashboard(9), usual, 0},
		{"30 queries", dashboard(30), usual, 0},
		{"100 queries", dashboard(100), usual, 0},
		{"1,000 queries", dashboard(1000), time.Minute, 0},
		{"10,000 queries, to 0.1%", dashboard(10_000), time.Minute, 0.001},
	}, []coplan.Strategy{coplan.Alone, coplan.Greedy, coplan.Labelling}},

	{"Other shapes", []workload{
		{"100 windows, 3 shared scans", func() *memo.Memo { return memogen.Windows(100, 3, 1) }, usual, 0},
		{"500 windows, 3 shared scans", func() *memo.Memo { return memogen.Windows(500, 3, 1) }, usual, 0},
		{"60 pipelines with latency limits", func() *memo.Memo { return memogen.Pipelines(12, 60, 1) }, usual, 0},
		{"200 rates, 40 results", func() *memo.Memo { return memogen.Rates(40, 200, 1) }, usual, 0},
		{"150 tenants, 40 views", func() *memo.Memo { return memogen.Tenants(40, 150, 1) }, usual, 0},
		{"Facility location, 100 × 200", func() *memo.Memo { return memogen.Facility(100, 200, 1) }, usual, 0},
		{"Data cube of 8 dimensions", func() *memo.Memo { return memogen.Cube(8, 100, 1) }, usual, 0},
		{"Diamonds, 8 × 8", func() *memo.Memo { return memogen.Diamonds(8, 8, 8, 1) }, usual, 0},
		{"10 joins of 8 tables", func() *memo.Memo { return memogen.Joins(10, 8, 10, 1) }, usual, 0},
		{"Circuit of 500 signals", func() *memo.Memo { return memogen.Circuit(500, 10, 1) }, usual, 0},
	}, []coplan.Strategy{coplan.Greedy, coplan.Labelling, coplan.SetGreedy}},

	{"Under a limit", []workload{
		{"100 queries, 35 stored results", func() *memo.Memo { return storingAtMost(35, memogen.Dashboard(100, 1)) }, usual, 0},
		{"300 queries, 110 stored results", func() *memo.Memo { return storingAtMost(110, memogen.Dashboard(300, 1)) }, usual, 0},
		{"Facility location, 3 of 100 sites", func() *memo.Memo { return storingAtMost(3, memogen.Facility(100, 200, 1)) }, usual, 0},
	}, []coplan.Strategy{coplan.Greedy, coplan.Benefit}},
}

// storingAtMost limits how many of a memo's results are kept between evaluations.
func storingAtMost(results float64, m *memo.Memo) *memo.Memo {
	const resource = "stored"
	m.Limits = map[string]float64{resource: results}
	for _, g := range m.Groups {
		for i, c := range g.Candidates {
			if c.Keep == memo.KeepAlways {
				g.Candidates[i].Usage.Resources = memo.Resources{resource: 1}
			}
		}
	}
	return m
}
