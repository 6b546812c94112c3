package lp

import (
	"context"
	"errors"
	"math"
)

// Solver is a back end. Call it through [Solve], which prepares what goes in
// and checks what comes out.
//
// The problem that a back end gets is a valid minimization with at least one
// variable, whole bounds on its integer variables, and scaled rows and
// objective. In the options, Gap is positive, AbsGap is scaled, Threads is at
// least 1, Start is nil or complete and feasible, and Relax is already applied.
//
// A back end sets, in the units of that problem and with its Offset included:
//   - Status.
//   - Bound, always: -Inf where it has proven nothing, since 0 is a claim.
//   - Point, with a value for every variable, if it has a feasible one; Optimal needs one.
//   - Objective, the value at that point.
//   - Duals and ReducedCosts for an optimal linear program, if its [Features] say so.
//   - Work, from counts such as nodes and iterations.
//
// For a checkpoint it need set only Work: [Solve] adds what Progress has heard.
//
// When ctx ends, a back end promptly returns what it has, with the status
// [StopStatus] and no error. It prints nothing, and is safe for concurrent use.
// It may also be a [Describer] or an [Opener].
type Solver interface {
	// Name is a short word for reports, such as "highs".
	Name() string
	Solve(ctx context.Context, p *Problem, opts Options) (*Result, error)
}

// ErrUnavailable is wrapped by a back end whose solver is not installed.
var ErrUnavailable = errors.New("solver not available")

// Progress is the state of a running solve.
type Progress struct {
	// Objective is that of the best point so far, infinite while there is none.
	Objective float64
	// Bound is the best proven bound, infinite while there is none.
	Bound float64
	// Point is the new best point, where the back end has one to give. The
	// callback may keep it.
	Point Point
	// Work is the effort so far, as in [Result].
	Work float64
}

// Status says why a solve stopped. Whether there is a point, and the bound,
// are separate answers: see [Result].
type Status int

// The reasons to stop.
const (
	// Unknown: nothing is proven, for no reason below.
	Unknown Status = iota
	// Optimal: the point is within the gap of the bound.
	Optimal
	Infeasible
	Unbounded
	InfeasibleOrUnbounded
	// TimeLimit: the context's deadline came.
	TimeLimit
	// Interrupted: the context was cancelled.
	Interrupted
	// OtherLimit: the back end met a limit of its own, such as nodes or memory.
	OtherLimit
	// Inexact: the search ended, but its tolerances left the gap open, or its
	// answer is in doubt. The point and the bound hold.
	Inexact
)

var statusNames = [...]string{
	"unknown", "optimal", "infeasible", "unbounded", "infeasible_or_unbounded",
	"time_limit", "interrupted", "other_limit", "inexact",
}

func (s Status) String() string {
	if s < 0 || int(s) >= len(statusNames) {
		s = Unknown
	}
	return statusNames[s]
}

// isFinal reports whether the search came to its end.
func (s Status) isFinal() bool { return s >= Optimal && s <= InfeasibleOrUnbounded || s == Inexact }

// StopStatus is the status of a solve that stops for its context: Interrupted
// if that was cancelled, else TimeLimit.
func StopStatus(ctx context.Context) Status {
	if errors.Is(ctx.Err(), context.Canceled) {
		return Interrupted
	}
	return TimeLimit
}

// Result is the outcome of a solve. Infeasibility is a result, not an error.
type Result struct {
	Status Status
	// Point is the best feasible point, or nil.
	Point Point
	// Objective is the value at Point. [Solve] makes it NaN where there is none.
	Objective float64
	// Bound is a value that no feasible point betters. Where nothing is proven
	// it is infinite: -Inf for a minimization.
	Bound float64
	// Duals (by [Row.Index]) and ReducedCosts (by [Var.Index]) are set for an LP
	// solved to optimality: the objective's change per unit of the binding bound.
	Duals, ReducedCosts []float64
	// Work is the effort of the solve. It is counted and never timed, so it is the
	// same every time; 1 is roughly a second of one core.
	Work float64
	// Corrected says that [Solve] found the back end's own answer to be wrong.
	// This one is the built-in solver's, and may lack duals.
	Corrected bool

	// model is set by Solve, to tell the variables and rows of other models.
	model lineage
}

// HasPoint reports whether there is a feasible point.
func (r *Result) HasPoint() bool { return r.Point != nil }

// keepBetter makes x the point, if it is one and costs less in the minimization p.
func (r *Result) keepBetter(p *Problem, x Point) {
	if x != nil && (!r.HasPoint() || p.Objective(x) < r.Objective) {
		r.Point, r.Objective = x, p.Objective(x)
	}
}

// Value evaluates x at the point. It is NaN if there is none, or if x has a
// variable of another model. [Point.Value] goes by position alone.
func (r *Result) Value(x Linear) float64 {
	terms, _ := split(x)
	for _, t := range terms {
		if r.model.id != 0 && !r.model.hasVar(t.Var) {
			return math.NaN()
		}
	}
	return r.Point.Value(x)
}

// Dual is the dual value of a row. It is NaN if there are no duals, or if the
// row is another model's.
func (r *Result) Dual(row Row) float64 {
	if uint(row.index) >= uint(len(r.Duals)) || r.model.id != 0 && !r.model.hasRow(row) {
		return math.NaN()
	}
	return r.Duals[row.index]
}

// Gap is |Objective − Bound| / |Objective|, infinite without a point or bound.
func (r *Result) Gap() float64 {
	switch {
	case !r.HasPoint():
		return Inf
	case r.Objective == r.Bound:
		return 0
	}
	return math.Abs(r.Objective-r.Bound) / math.Abs(r.Objective)
}
