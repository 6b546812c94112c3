// Package report is a plan as its users get it: the [Selection], whose JSON is the plan
// file, and the same as text. Package page below it draws one.
package report

import (
	"fmt"

	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search"
)

// Status says what is known of a plan.
type Status string

// The statuses. Under each, the plan is legal and the lower bound valid.
const (
	// Optimal: proven within the gap asked for.
	Optimal Status = "optimal"
	// WorkLimit: the best plan within the limit on counted work.
	WorkLimit Status = "work_limit"
	// DeadlineReached: the best plan by the context's deadline.
	DeadlineReached Status = "deadline_reached"
	// Interrupted: the best plan when the context was cancelled.
	Interrupted Status = "interrupted"
	// Feasible: the search ended without a proof.
	Feasible Status = "feasible"
)

// Selection is a checked plan and all that is known of it. Its JSON is the
// plan file of docs/formats.md. Costs are per second.
type Selection struct {
	Format string  `json:"format"`
	Status Status  `json:"status"`
	Cost   float64 `json:"cost_per_second"`
	// LowerBound holds for every legal plan; it is 0 where nothing is proven.
	LowerBound float64 `json:"lower_bound_per_second"`
	// Objective is set under cost model 3.
	Objective *Objective `json:"objective,omitempty"`

	// Nodes are listed producers first.
	Nodes []Node `json:"nodes"`
	// Outputs gives the node that serves each output, by the output's id.
	Outputs map[string]int `json:"outputs"`

	CostByTerm  cost.Terms `json:"cost_by_term"`
	RequestFees float64    `json:"request_fees_per_second"`
	// AloneCost is the sum of the queries' AloneCost.
	AloneCost float64 `json:"alone_cost_per_second"`
	// Queries are in the memo's order.
	Queries []QueryReport `json:"queries"`
	// RefreshGroups are in dependency order.
	RefreshGroups []plan.RefreshGroup `json:"refresh_groups"`
	// Facts are the proven facts that the plan relies on.
	Facts  []Fact   `json:"facts"`
	Pruned []Pruned `json:"pruned"`
	// PeakMemoryBytes is the memory in use if every node ran at once.
	PeakMemoryBytes float64 `json:"peak_memory_bytes"`
	// Resources has the plan's use of the three built-in ones, and of every one that the memo names.
	Resources map[string]float64 `json:"resources"`
	// Limits are in the order of their names.
	Limits []LimitUse `json:"limits,omitempty"`
	// Constraints are the memo's, in its order.
	Constraints []ConstraintValue `json:"constraints,omitempty"`
	// Changes is set if Options.From or the memo says what is deployed.
	Changes *Changes `json:"changes,omitempty"`
	// Proofs are opaque. Through Options.From, they spare a later search what has not changed.
	Proofs   []string `json:"proofs,omitempty"`
	Warnings []string `json:"warnings"`
	Search   Report   `json:"search"`
}

// Objective is what cost model 3 minimizes before the cost.
type Objective struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	// LowerBound holds for every legal plan.
	LowerBound float64 `json:"lower_bound"`
}

// Gap is (Cost − LowerBound) / Cost, or under cost model 3 the same of the objective.
func (s *Selection) Gap() float64 { return tolerance.Gap(Minimized(s).Value, Minimized(s).LowerBound) }

// Plan returns the DAG alone.
func (s *Selection) Plan() *plan.Plan {
	p := &plan.Plan{Nodes: make([]plan.Node, len(s.Nodes)), Outputs: s.Outputs}
	for i, n := range s.Nodes {
		p.Nodes[i] = n.Node
	}
	return p
}

// Node is a run of a candidate, with what follows from the plan around it.
type Node struct {
	plan.Node
	Group   string       `json:"group"`
	Context plan.Context `json:"context"`
	// Keep is the candidate's, if it is shareable.
	Keep memo.Keep `json:"keep,omitempty"`
	// Queries are the ids of the queries that depend on the node.
	Queries []string `json:"queries"`
	// PerSecond is how often it runs: 1 at ingestion time.
	PerSecond float64 `json:"executions_per_second"`
	// Cost is the node's part of the plan's. A source's raw retention goes to
	// the scan that reaches furthest back.
	Cost       float64    `json:"cost_per_second"`
	CostByTerm cost.Terms `json:"cost_by_term"`
	// Window is the union of the readers' windows, for a scan or a pane chain.
	Window *memo.Window `json:"window,omitempty"`
	// Panes is how many panes a chain keeps.
	Panes int64 `json:"panes,omitempty"`
	// RefreshWindow is set for an ingestion-time node, unless it is unbounded.
	RefreshWindow *memo.Refresh `json:"refresh_window,omitempty"`
}

// QueryReport is what a plan means for one query.
type QueryReport struct {
	ID        string  `json:"id"`
	LatencyMS float64 `json:"latency_ms"`
	// Accuracy is the guarantee that the query gets, or nil if it is exact.
	Accuracy *memo.Error `json:"accuracy,omitempty"`
	// Cost is its part of the plan's, each node split evenly among its queries.
	Cost float64 `json:"cost_per_second"`
	// AloneCost is that of the cheapest plan found for this query deployed by
	// itself. It is an estimate, with no proof.
	AloneCost float64 `json:"alone_cost_per_second"`
}

// LimitUse is a limit, beside what a plan uses of it.
type LimitUse struct {
	Name   string  `json:"name"`
	Amount float64 `json:"amount"`
	Used   float64 `json:"used"`
	// Binds is set if the plan uses 99% of the limit, or a better plan was found without it.
	Binds bool `json:"binds"`
}

// ConstraintValue is a constraint's bounds, beside the sum of its weights in a plan.
type ConstraintValue struct {
	ID      string   `json:"id"`
	Value   float64  `json:"value"`
	AtLeast *float64 `json:"at_least,omitempty"`
	AtMost  *float64 `json:"at_most,omitempty"`
	Label   string   `json:"label,omitempty"`
}

// String has the value, the bounds and the label.
func (c ConstraintValue) String() string {
	text := fmt.Sprintf("%.10g", c.Value)
	if c.AtLeast != nil {
		text += fmt.Sprintf(", at least %.10g", *c.AtLeast)
	}
	if c.AtMost != nil {
		text += fmt.Sprintf(", at most %.10g", *c.AtMost)
	}
	if c.Label != "" {
		text += "  [" + c.Label + "]"
	}
	return text
}

// Fact is a proven fact that a plan relies on, such as a count-min sketch's
// non-negative weights.
type Fact struct {
	// Node needs the fact. If an output does, Output is its id and Node serves it.
	Node   int    `json:"node"`
	Output string `json:"output,omitempty"`
	// Group is what the fact is proven of.
	Group string `json:"group"`
	Fact  string `json:"fact"`
}

// Pruned is a candidate that was set aside before the search.
type Pruned struct {
	Candidate string `json:"candidate"`
	// Reason is "dominated", "no_producer", "cycle", "accuracy", "latency", "readers", "limit",
	// "forbidden" or "unreachable".
	Reason string `json:"reason"`
	// By is the candidate that dominates it.
	By string `json:"by,omitempty"`
}

// Report describes the search.
type Report struct {
	// Solver is the back end that answered the largest MILP, or "" if none answered any.
	Solver      string             `json:"solver,omitempty"`
	Formulation search.Formulation `json:"formulation,omitempty"`
	Strategy    search.Strategy    `json:"strategy,omitempty"`
	Status      Status             `json:"status"`
	LowerBound  float64            `json:"lower_bound_per_second"`
	Gap         float64            `json:"gap"`
	// Work is in the units of Options.Work, and Workers says which methods did it. PlanBy and
	// BoundBy name the last of them to improve the plan and the bound.
	Work    float64              `json:"work"`
	Workers []search.WorkerStats `json:"workers,omitempty"`
	PlanBy  string               `json:"plan_by,omitempty"`
	BoundBy string               `json:"bound_by,omitempty"`
	// Solves counts the MILPs solved; Variables and Rows are those of the largest.
	Solves    int `json:"solves"`
	Variables int `json:"variables"`
	Rows      int `json:"rows"`
	// BuildMS is the time spent on contexts and models, summed over threads.
	BuildMS float64 `json:"build_ms"`
	// SolveMS is the time spent on plans and bounds, summed over threads.
	SolveMS float64 `json:"solve_ms"`
	// ValidateMS is the time spent checking the memo and the plan.
	ValidateMS float64 `json:"validate_ms"`
	// TotalMS is the time on the clock.
	TotalMS float64 `json:"total_ms"`
}
