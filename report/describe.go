package report

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search"
)

// usedUp is the share of a limit at which it binds, with no need to ask further.
const usedUp = 0.99

// Source is the problem that plans are reported against.
type Source struct {
	Checker *check.Checker
	// Memo is the caller's. The checker's also has what From deploys.
	Memo *memo.Memo
	// From is the earlier plan, or nil.
	From *Selection
	// Threads is how many may work on a report; 0 means 1.
	Threads int
}

// Searched reports on the plan of a search, with what that proved and did.
func (src *Source) Searched(out *search.Outcome, opts search.Options) *Selection {
	s := src.Describe(out.Plan, out.Solo)
	s.Pruned, s.Warnings = PrunedOf(out.Pruned), append(s.Warnings, out.Warnings...)
	s.Search = Report{
		Solver: out.Solver, Formulation: opts.Formulation, Strategy: opts.Strategy,
		Work: out.Work, Workers: out.Workers, PlanBy: out.PlanBy, BoundBy: out.BoundBy,
		Solves: out.Solves, Variables: out.Variables, Rows: out.Rows,
		BuildMS: out.Build.Seconds() * 1000, SolveMS: out.Solve.Seconds() * 1000, ValidateMS: s.Search.ValidateMS,
	}
	if opts.Strategy.Proves() {
		s.setBound(out.Bound)
	}
	switch {
	case opts.Strategy.Proves() && max(s.Gap(), out.TieGap) <= opts.Gap:
		s.Status = Optimal
	case errors.Is(out.Stopped, search.ErrWorkLimit):
		s.Status = WorkLimit
	case errors.Is(out.Stopped, context.Canceled):
		s.Status = Interrupted
	case out.Stopped != nil:
		s.Status = DeadlineReached
	}
	return s.summed()
}

// Solved reports on the plan of a model, with what its solver proved.
func (src *Source) Solved(model *formulation.Model, checked *check.Plan, res *lp.Result) *Selection {
	s := src.Describe(checked, nil)
	s.Pruned = PrunedOf(model.Space.Pruned())
	s.Search.Solves, s.Search.Variables, s.Search.Rows, s.Search.Work = 1, model.LP.NumVars(), model.LP.NumRows(), res.Work
	if !model.BoundsCost(res) {
		return s
	}
	s.setBound(max(0, res.Bound))
	switch {
	case res.Status == lp.Optimal && s.Objective == nil && s.Gap() <= max(res.Gap(), 0)+lp.DefaultGap:
		s.Status = Optimal
	case res.Status == lp.TimeLimit:
		s.Status = DeadlineReached
	case res.Status == lp.Interrupted:
		s.Status = Interrupted
	}
	return s.summed()
}

// setBound sets the lower bound of what is minimized.
func (s *Selection) setBound(bound float64) {
	if s.Objective != nil {
		s.Objective.LowerBound = min(bound, s.Objective.Value)
	} else {
		s.LowerBound = min(bound, s.Cost)
	}
}

// summed repeats the status and the bound in the search's report.
func (s *Selection) summed() *Selection {
	s.Search.Status, s.Search.LowerBound, s.Search.Gap = s.Status, s.LowerBound, s.Gap()
	return s
}

// Describe reports on a legal plan for all of the memo's queries. solo has what
// is known of each query's cost by itself.
func (src *Source) Describe(checked *check.Plan, solo map[int32]float64) *Selection {
	start := time.Now()
	bill := checked.Bill
	s := &Selection{
		Format:          plan.Format,
		Status:          Feasible,
		Cost:            bill.Total(),
		CostByTerm:      bill.Terms,
		RequestFees:     bill.RequestFees,
		RefreshGroups:   checked.RefreshGroups(),
		Facts:           src.facts(checked.Graph),
		Pruned:          []Pruned{},
		PeakMemoryBytes: bill.PeakBytes,
		Resources:       map[string]float64{},
		Warnings:        src.warnings(checked),
	}
	_ = par.Do(par.WithThreads(context.Background(), src.Threads), func() { s.Queries = src.queryReports(checked, solo) }, func() {
		p := checked.Plan()
		s.Nodes, s.Outputs = src.nodes(checked, p), p.Outputs
	})
	s.Changes = src.changes(s.Nodes)
	for _, q := range s.Queries {
		s.AloneCost += q.AloneCost
	}
	if name := src.Checker.Objective.Name(); name != "" {
		s.Objective = &Objective{Name: name, Value: checked.Objective}
	}
	for _, name := range src.Checker.Index.ResourceNames() {
		s.Resources[name] = src.Checker.Cost.Of(name).Measure(bill)
	}
	for k, limit := range src.Checker.Limits {
		used := checked.Use[k]
		s.Limits = append(s.Limits, LimitUse{limit.Formula.Name(), limit.Amount, used, used > 0 && used >= usedUp*limit.Amount})
	}
	for k, c := range src.Memo.Constraints {
		s.Constraints = append(s.Constraints, ConstraintValue{c.ID, checked.Sums[k], c.AtLeast, c.AtMost, c.Label})
	}
	s.Search.ValidateMS = time.Since(start).Seconds() * 1000
	return s.summed()
}

func (src *Source) nodes(checked *check.Plan, p *plan.Plan) []Node {
	nodes := make([]Node, len(checked.Runs))
	for n, run := range checked.Runs {
		c, charge := checked.Candidate(int32(n)), checked.Bill.Nodes[n]
		node := Node{
			Node:       p.Nodes[n],
			Group:      src.Checker.Index.Groups[c.Group].ID,
			Context:    run.Context.Context(src.Checker.Index),
			PerSecond:  charge.PerSecond,
			Cost:       charge.Total(),
			CostByTerm: charge.Terms,
			Panes:      charge.PaneCount,
		}
		if c.Shareable() {
			node.Keep = c.Keep
		}
		if !c.AtQuery() {
			node.RefreshWindow = src.Checker.Index.Candidates[run.Context.Of()].Refresh.Reduced()
		}
		for _, q := range run.Queries {
			node.Queries = append(node.Queries, src.Checker.Index.Queries[q].ID)
		}
		if c.Windowed() {
			node.Window = &run.Window
		}
		nodes[n] = node
	}
	return nodes
}

func (src *Source) queryReports(checked *check.Plan, solo map[int32]float64) []QueryReport {
	reports, unlimited := make([]QueryReport, len(checked.Roots)), src.Checker.With(nil, nil)
	for i, root := range checked.Roots {
		query := &src.Checker.Index.Queries[root.Query]
		r := QueryReport{ID: query.ID, LatencyMS: checked.Bill.LatencyMS[root.Query], AloneCost: aloneCost(unlimited, checked, root.Query, solo)}
		var values []accuracy.Value
		for _, n := range slices.Sorted(slices.Values(root.Runs)) {
			r.Cost += checked.Bill.Nodes[n].Total() / float64(len(checked.Runs[n].Queries))
			if checked.Candidate(n).Error != nil {
				values = append(values, src.Checker.Value(root.Query, checked.Runs[n].Candidate))
			}
		}
		if values != nil {
			guarantee := src.Checker.Accuracy.Compose(query, values)
			r.Accuracy = &guarantee
		}
		reports[i] = r
	}
	return reports
}

// aloneCost is a query's cost by itself. Its own part of this plan is one more way
// for it to stand alone, and the estimate of last resort.
func aloneCost(unlimited *check.Checker, checked *check.Plan, query int32, solo map[int32]float64) float64 {
	least, known := solo[query]
	if !known {
		least = math.Inf(1)
	}
	own, err := unlimited.Plan([]int32{query}, checked.Choice)
	if err == nil && (own.Err() == nil || math.IsInf(least, 1)) {
		least = min(least, own.Bill.Total())
	}
	return least
}

func (src *Source) facts(g *plan.Graph) []Fact {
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
		for i, o := range src.Checker.Index.Queries[root.Query].Outputs {
			note(root.Outputs[i], o.ID, o.Input)
		}
	}
	return facts
}

// PrunedOf lists what a space left out.
func PrunedOf(list []contexts.Pruned) []Pruned {
	all := make([]Pruned, len(list))
	for i, p := range list {
		all[i] = Pruned(p)
	}
	return all
}
