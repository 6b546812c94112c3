package main

import (
	"cmp"
	"context"
	"log"
	"slices"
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
	// headline is set if the README has it too.
	headline bool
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
		{"9 queries", dashboard(9), usual, 0, false},
		{"30 queries", dashboard(30), usual, 0, false},
		{"100 queries", dashboard(100), usual, 0, true},
		{"1,000 queries", dashboard(1000), time.Minute, 0, true},
		{"10,000 queries, to 0.1%", dashboard(10_000), time.Minute, 0.001, true},
	}, []coplan.Strategy{coplan.Greedy, coplan.Alone, coplan.Labelling}},

	{"Other shapes", []workload{
		{"100 windows, 3 shared scans", func() *memo.Memo { return memogen.Windows(100, 3, 1) }, usual, 0, true},
		{"500 windows", func() *memo.Memo { return memogen.Windows(500, 3, 1) }, usual, 0, false},
		{"60 pipelines with latency limits", func() *memo.Memo { return memogen.Pipelines(12, 60, 1) }, usual, 0, false},
		{"200 rates, 40 results", func() *memo.Memo { return memogen.Rates(40, 200, 1) }, usual, 0, true},
		{"150 tenants, 40 views", func() *memo.Memo { return memogen.Tenants(40, 150, 1) }, usual, 0, false},
		{"Facility location, 100 × 200", func() *memo.Memo { return memogen.Facility(100, 200, 1) }, usual, 0, true},
		{"Data cube of 8 dimensions", func() *memo.Memo { return memogen.Cube(8, 100, 1) }, usual, 0, true},
		{"Diamonds, 8 × 8", func() *memo.Memo { return memogen.Diamonds(8, 8, 8, 1) }, usual, 0, false},
		{"Diamonds, 20 × 40", func() *memo.Memo { return memogen.Diamonds(20, 40, 40, 1) }, usual, 0, true},
		{"10 joins of 8 tables", func() *memo.Memo { return memogen.Joins(10, 8, 10, 1) }, usual, 0, true},
		{"20 joins of 9 tables", func() *memo.Memo { return memogen.Joins(12, 9, 20, 1) }, usual, 0, true},
		{"Circuit of 500 signals", func() *memo.Memo { return memogen.Circuit(500, 10, 1) }, usual, 0, false},
	}, []coplan.Strategy{coplan.Greedy, coplan.SetGreedy}},

	{"Under limits and constraints", []workload{
		{"100 queries, 35 stored results", func() *memo.Memo { return storingAtMost(35, memogen.Dashboard(100, 1)) }, usual, 0, false},
		{"300 queries, 110 stored results", func() *memo.Memo { return storingAtMost(110, memogen.Dashboard(300, 1)) }, usual, 0, true},
		{"1,000 queries in 85% of the memory, to 0.1%", func() *memo.Memo { return inLessMemory(0.85, memogen.Dashboard(1000, 1)) }, time.Minute, 0.001, true},
		{"Facility location, 3 of 100 sites", func() *memo.Memo { return storingAtMost(3, memogen.Facility(100, 200, 1)) }, usual, 0, false},
		{"1,000 queries, “not both”", func() *memo.Memo { return notBoth(memogen.Dashboard(1000, 1)) }, time.Minute, 0, true},
		{"10 joins, “not both”", func() *memo.Memo { return notBoth(memogen.Joins(10, 8, 10, 1)) }, usual, 0, true},
	}, []coplan.Strategy{coplan.Greedy, coplan.Benefit}},
}

func goodPlan(m *memo.Memo) *coplan.Selection {
	s, err := coplan.Select(context.Background(), m, coplan.Options{Work: 1})
	if err != nil {
		log.Fatal(err)
	}
	return s
}

// inLessMemory allows a share of what a good plan takes.
func inLessMemory(share float64, m *memo.Memo) *memo.Memo {
	m.Limits = map[string]float64{memo.MemoryBytes: share * goodPlan(m).PeakMemoryBytes}
	return m
}

// notBoth keeps apart the two dearest shareable candidates of a good plan.
func notBoth(m *memo.Memo) *memo.Memo {
	shareable := map[string]bool{}
	for _, g := range m.Groups {
		for _, c := range g.Candidates {
			shareable[c.ID] = c.Shareable()
		}
	}
	nodes := slices.DeleteFunc(goodPlan(m).Nodes, func(n coplan.Node) bool { return !shareable[n.Candidate] })
	slices.SortStableFunc(nodes, func(a, b coplan.Node) int { return cmp.Compare(b.Cost, a.Cost) })
	one := 1.0
	m.Constraints = []memo.Constraint{{ID: "not_both", Runs: map[string]float64{nodes[0].Candidate: 1, nodes[1].Candidate: 1}, AtMost: &one}}
	return m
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
