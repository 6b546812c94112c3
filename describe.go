package coplan

import (
	"fmt"
	"math"
	"time"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/index"
	"github.com/coplan/coplan/internal/judge"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// largePeakBytes is the peak memory that earns a warning.
const largePeakBytes = 1e12

// describe checks and costs a plan for all of the memo's queries. solo has what
// is known of each query's cost by itself.
func (j *job) describe(g *dag.Graph, solo map[int32]float64) (*Selection, error) {
	start := time.Now()
	defer func() { j.validating += time.Since(start) }()
	verdict, err := j.Check(g)
	if err != nil {
		return nil, err
	}
	p := g.Plan()
	s := &Selection{
		Format: plan.Format, Status: Feasible, Cost: verdict.Total(), Outputs: p.Outputs,
		CostByTerm: verdict.Terms, RequestFees: verdict.RequestFees, PeakMemoryBytes: verdict.PeakBytes,
		Nodes: j.nodes(g, p, verdict), Queries: j.queryReports(g, verdict, solo), Facts: j.facts(g),
		RefreshGroups: []plan.RefreshGroup{}, Pruned: []Pruned{}, Warnings: []string{},
	}
	for _, q := range s.Queries {
		s.AloneCost += q.AloneCost
	}
	for _, views := range g.RefreshGroups() {
		s.RefreshGroups = append(s.RefreshGroups, plan.RefreshGroup{Window: s.Nodes[views[0]].RefreshWindow, Views: dag.Ints(views)})
	}
	if s.PeakMemoryBytes > largePeakBytes {
		s.Warnings = append(s.Warnings, fmt.Sprintf("peak memory may reach %.3g TB; the cost prices memory by use and sets it no limit", s.PeakMemoryBytes/1e12))
	}
	return s, nil
}

func (j *job) nodes(g *dag.Graph, p *plan.Plan, verdict *judge.Verdict) []Node {
	views := map[int32]*index.Candidate{} // one of each refresh window
	for n := range int32(len(g.Nodes)) {
		if c := g.Candidate(n); c.View() {
			views[c.Pipeline] = c
		}
	}
	nodes := make([]Node, len(g.Nodes))
	for n, run := range g.Nodes {
		c, charge := g.Candidate(int32(n)), verdict.Nodes[n]
		node := Node{
			Node: p.Nodes[n], Group: j.Memo.Groups[c.Group].ID, PerSecond: charge.PerSecond,
			Cost: charge.Total(), CostByTerm: charge.Terms, Panes: charge.PaneCount, RefreshWindow: index.RefreshWindow(c.Refresh),
		}
		switch id := run.Context.ID(); run.Context.Kind() {
		case dag.InQuery:
			node.Context = plan.Context{Kind: plan.InQuery, ID: j.Memo.Queries[id].ID}
		case dag.InShared:
			node.Context = plan.Context{Kind: plan.InShared, ID: j.Memo.Cands[id].ID}
		case dag.InPipeline:
			node.Context = plan.Context{Kind: plan.InRefresh, ID: "unbounded:" + views[id].ID}
			if node.RefreshWindow = index.RefreshWindow(views[id].Refresh); node.RefreshWindow != nil {
				node.Context.ID = fmt.Sprintf("%dms+%dms", node.RefreshWindow.WidthMS, node.RefreshWindow.PhaseMS)
			}
		}
		for _, q := range run.Queries {
			node.Queries = append(node.Queries, j.Memo.Queries[q].ID)
		}
		if c.Windowed() {
			node.Window = &run.Window
		}
		nodes[n] = node
	}
	return nodes
}

func (j *job) queryReports(g *dag.Graph, verdict *judge.Verdict, solo map[int32]float64) []QueryReport {
	reports, walker := make([]QueryReport, len(j.Memo.Queries)), g.NewWalker()
	for n, run := range g.Nodes {
		for _, q := range run.Queries {
			reports[q].Cost += verdict.Nodes[n].Total() / float64(len(run.Queries))
		}
	}
	for _, root := range g.Roots {
		q, r := root.Query, &reports[root.Query]
		r.ID, r.LatencyMS = j.Memo.Queries[q].ID, verdict.LatencyMS[q]
		if values := verdict.Values[q]; len(values) > 0 {
			guarantee := j.Judge.Accuracy.Compose(&j.Memo.Queries[q], values)
			r.Accuracy = &guarantee
		}
		// Its own part of this plan is another way for the query to stand alone,
		// and the estimate of last resort.
		own, known := solo[q]
		if !known {
			own = math.Inf(1)
		}
		if v, err := j.Weigh(walker.Slice(root)); err == nil && (len(v.Violations) == 0 || math.IsInf(own, 1)) {
			own = min(own, v.Total())
		}
		r.AloneCost = own
	}
	return reports
}

func (j *job) facts(g *dag.Graph) []Fact {
	facts := []Fact{}
	note := func(node int32, output string, in memo.Input) {
		for _, fact := range in.Needs {
			facts = append(facts, Fact{int(node), output, in.Group, fact})
		}
	}
	for n := range int32(len(g.Nodes)) {
		for _, in := range g.Candidate(n).Inputs {
			note(n, "", in)
		}
	}
	for _, root := range g.Roots {
		for i, o := range j.Memo.Queries[root.Query].Outputs {
			note(root.Outputs[i], o.ID, o.Input)
		}
	}
	return facts
}

func (j *job) pruned(list []contexts.Pruned) []Pruned {
	pruned := make([]Pruned, len(list))
	for i, p := range list {
		pruned[i] = Pruned{Candidate: j.Memo.Cands[p.Cand].ID, Reason: string(p.Reason)}
		if p.By >= 0 {
			pruned[i].By = j.Memo.Cands[p.By].ID
		}
	}
	return pruned
}
