package coplan

import (
	"errors"
	"fmt"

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
	ErrInvalidOptions = errors.New("invalid options")
	// ErrInfeasible matches an [InfeasibleError].
	ErrInfeasible = errors.New("no legal plan exists")
	// ErrNoPlan means that the context ended, or a heuristic gave up, before any
	// legal plan was found. It comes with the context's error, if any.
	ErrNoPlan = errors.New("no legal plan was found")
	// ErrRealizerRejected comes with the realizer's own error.
	ErrRealizerRejected = errors.New("the realizer rejected the plan")
	// ErrIllegalPlan is for a plan or solution from elsewhere that breaks a rule.
	ErrIllegalPlan = errors.New("illegal plan")
)

// InfeasibleError says why a memo has no legal plan.
type InfeasibleError struct {
	// Query is the id of a query that no plan can serve, or "" if the queries
	// conflict only with each other.
	Query string
	// Limit is the memo key of the limit that Query cannot meet: "max_latency_ms",
	// "accuracy", "readers" or "outputs". It is "limits" where Conflict is set.
	Limit string
	// Detail explains it to a person.
	Detail string
	// Conflict is set if there would be a plan but for the limits on resources.
	Conflict *Conflict
}

func (e *InfeasibleError) Error() string {
	if e.Query == "" {
		return fmt.Sprintf("%v: %s", ErrInfeasible, e.Detail)
	}
	return fmt.Sprintf("%v: query %q: %s", ErrInfeasible, e.Query, e.Detail)
}

// Is makes the error match [ErrInfeasible].
func (e *InfeasibleError) Is(target error) bool { return target == ErrInfeasible }
