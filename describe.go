package coplan

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// largePeakBytes is the peak memory that earns a warning, if nothing holds it down.
const largePeakBytes = 1e12

// describe reports on a legal plan for all of the memo's queries. solo has what
// is known of each query's cost by itself.
func (j *job) describe(checked *check.Plan, solo map[int32]float64) *Selection {
	start := time.Now()
	defer func() { j.validating += time.Since(start) }()
	p, bill := checked.Plan(), checked.Bill
	s := &Selection{
		Format:          plan.Format,
		Status:          Feasible,
		Cost:            bill.Total(),
		Nodes:           j.nodes(checked, p),
		Outputs:         p.Outputs,
		CostByTerm:      bill.Terms,
		RequestFees:     bill.RequestFees,
		Queries:         j.queryReports(checked, solo),
		RefreshGroups:   checked.RefreshGroups(),
		Facts:           j.facts(checked.Graph),
		Pruned:          []Pruned{},
		PeakMemoryBytes: bill.PeakBytes,
		Resources:       j.resources(checked),
		Limits:          j.limitUses(checked),
		Warnings:        j.warnings(bill.PeakBytes),
	}
	s.Changes = j.changes(s.Nodes)
	for _, q := range s.Queries {
		s.AloneCost += q.AloneCost
	}
	if name := j.checker.Objective.Name(); name != "" {
		s.Objective = &Objective{Name: name, Value: checked.Objective}
	}
	return s
}

func (j *job) nodes(checked *check.Plan, p *plan.Plan) []Node {
	nodes := make([]Node, len(checked.Runs))
	for n, run := range checked.Runs {
		c, charge := checked.Candidate(int32(n)), checked.Bill.Nodes[n]
		node := Node{
			Node:       p.Nodes[n],
			Group:      j.index.Groups[c.Group].ID,
			Context:    run.Context.Context(j.index),
			PerSecond:  charge.PerSecond,
			Cost:       charge.Total(),
			CostByTerm: charge.Terms,
			Panes:      charge.PaneCount,
		}
		if c.Shareable() {
			node.Keep = c.Keep
		}
		if !c.AtQuery() {
			node.RefreshWindow = j.index.Candidates[run.Context.Of()].Refresh.Reduced()
		}
		for _, q := range run.Queries {
			node.Queries = append(node.Queries, j.index.Queries[q].ID)
		}
		if c.Windowed() {
			node.Window = &run.Window
		}
		nodes[n] = node
	}
	return nodes
}

func (j *job) queryReports(checked *check.Plan, solo map[int32]float64) []QueryReport {
	reports := make([]QueryReport, len(checked.Roots))
	for i, root := range checked.Roots {
		query := &j.index.Queries[root.Query]
		r := QueryReport{ID: query.ID, LatencyMS: checked.Bill.LatencyMS[root.Query], AloneCost: j.aloneCost(checked, root.Query, solo)}
		var values []accuracy.Value
		for _, n := range slices.Sorted(slices.Values(root.Runs)) {
			r.Cost += checked.Bill.Nodes[n].Total() / float64(len(checked.Runs[n].Queries))
			if checked.Candidate(n).Error != nil {
				values = append(values, j.checker.Value(root.Query, checked.Runs[n].Candidate))
			}
		}
		if values != nil {
			guarantee := j.checker.Accuracy.Compose(query, values)
			r.Accuracy = &guarantee
		}
		reports[i] = r
	}
	return reports
}

// aloneCost is a query's cost by itself. Its own part of this plan is one more way
// for it to stand alone, and the estimate of last resort.
func (j *job) aloneCost(checked *check.Plan, query int32, solo map[int32]float64) float64 {
	least, known := solo[query]
	if !known {
		least = math.Inf(1)
	}
	unlimited := *j.checker
	unlimited.Limits, unlimited.Required = nil, nil
	own, err := unlimited.Plan([]int32{query}, checked.Choice)
	if err == nil && (own.Err() == nil || math.IsInf(least, 1)) {
		least = min(least, own.Bill.Total())
	}
	return least
}

func (j *job) resources(checked *check.Plan) map[string]float64 {
	use := map[string]float64{}
	for _, name := range j.resourceNames() {
		use[name] = 0
	}
	for _, name := range []string{memo.MemoryBytes, memo.DiskBytes, memo.Cores} {
		use[name] = j.checker.Cost.Of(name).Measure(checked.Bill)
	}
	for n := range checked.Runs {
		if own := checked.Candidate(int32(n)).Usage.Resources; own != nil {
			for name, amount := range *own {
				use[name] += amount
			}
		}
	}
	return use
}

func (j *job) warnings(peakBytes float64) []string {
	warnings := []string{}
	limited := slices.ContainsFunc(j.checker.Limits, func(l check.Limit) bool { return l.Formula.Name() == memo.MemoryBytes })
	if peakBytes > largePeakBytes && !limited && j.index.CostModel != 2 {
		warnings = append(warnings, fmt.Sprintf("peak memory may reach %.3g TB; the cost prices memory by use, and the memo sets it no limit", peakBytes/1e12))
	}
	for _, id := range j.memo.Deployed {
		if !j.keptAlways(id) {
			warnings = append(warnings, fmt.Sprintf("deployed names %q, which is no candidate with keep: always; it is ignored", id))
		}
	}
	return warnings
}

func (j *job) facts(g *plan.Graph) []Fact {
	facts := []Fact{}
	note := func(node int32, output string, in memo.Input) {
		for _, fact := range in.Needs {
			facts = append(facts, Fact{int(node), output, in.Group, fact})
		}
	}
	for n := range int32(len(g.Runs)) {
		for _, in := range g.Candidate(n).Inputs {
			note(n, "", in)
		}
	}
	for _, root := range g.Roots {
		for i, o := range j.index.Queries[root.Query].Outputs {
			note(root.Outputs[i], o.ID, o.Input)
		}
	}
	return facts
}

func pruned(list []contexts.Pruned) []Pruned {
	all := make([]Pruned, len(list))
	for i, p := range list {
		all[i] = Pruned(p)
	}
	return all
}
