package coplan

import (
	"errors"

	"github.com/coplan/coplan/analysis"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/memo"
)

// The errors of this package, for errors.Is.
var (
	// ErrInvalidMemo matches a [memo.InvalidError], which has the place and cause.
	ErrInvalidMemo = memo.ErrInvalid
	// ErrUnsupportedCostModel is for a cost model other than 1, 2 or 3. It comes with ErrInvalidMemo.
	ErrUnsupportedCostModel = memo.ErrUnsupportedCostModel
	// ErrTooLarge is for a valid memo past a stated limit of the search.
	ErrTooLarge = contexts.ErrTooLarge
	// ErrInvalidOptions is for options that make no sense.
	ErrInvalidOptions = analysis.ErrInvalidOptions
	// ErrInfeasible matches an [InfeasibleError].
	ErrInfeasible = analysis.ErrInfeasible
	// ErrNoPlan means that the context ended, the work was spent or a solver gave up, before any
	// legal plan was found. It comes with the context's error, if any.
	ErrNoPlan = analysis.ErrNoPlan
	// ErrRealizerRejected comes with the realizer's own error.
	ErrRealizerRejected = errors.New("the realizer rejected the plan")
	// ErrIllegalPlan is for a plan or solution from elsewhere that breaks a rule.
	ErrIllegalPlan = errors.New("illegal plan")
)

// Why a memo has no legal plan. Package analysis has their fields.
type (
	// InfeasibleError names the query, or the limits and constraints, that are the cause.
	InfeasibleError = analysis.InfeasibleError
	// Conflict is the limits that leave a memo no plan, and the amounts that would do.
	Conflict = analysis.Conflict
	// Shortfall is a limit that is in a conflict.
	Shortfall = analysis.Shortfall
)
