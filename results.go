package coplan

import "github.com/coplan/coplan/report"

// The results of this package. Package report has their fields, and shows them to people.
type (
	// Selection is a checked plan and all that is known of it. Its JSON is the plan file of docs/formats.md.
	Selection = report.Selection
	// Status says what is known of a plan.
	Status = report.Status
	// Node is a run of a candidate, with what follows from the plan around it.
	Node = report.Node
	// Objective is what cost model 3 minimizes before the cost.
	Objective = report.Objective
	// QueryReport is what a plan means for one query.
	QueryReport = report.QueryReport
	// Fact is a proven fact that a plan relies on.
	Fact = report.Fact
	// Pruned is a candidate that was set aside before the search.
	Pruned = report.Pruned
	// LimitUse is a limit, beside what a plan uses of it.
	LimitUse = report.LimitUse
	// ConstraintValue is a constraint, beside its sum in a plan.
	ConstraintValue = report.ConstraintValue
	// Changes lead from what is deployed to a plan.
	Changes = report.Changes
	// Report describes the search.
	Report = report.Report
	// Curve is the best plan at each of some amounts of a resource.
	Curve = report.Curve
	// Point is the best plan within one amount.
	Point = report.Point
)

// The statuses. Under each, the plan is legal and the lower bound valid.
const (
	// Optimal: proven within the gap asked for.
	Optimal = report.Optimal
	// WorkLimit: the best plan within Options.Work.
	WorkLimit = report.WorkLimit
	// DeadlineReached: the best plan by the context's deadline.
	DeadlineReached = report.DeadlineReached
	// Interrupted: the best plan when the context was cancelled.
	Interrupted = report.Interrupted
	// Feasible: the search ended without a proof.
	Feasible = report.Feasible
)
