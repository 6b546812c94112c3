package coplan

import (
	"fmt"

	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/report"
)

// Start returns a warm start for a finished model of one's own, from a plan of the same memo such as
// [Select] gives. Variables of one's own take the least values that the rows allow, in the order that
// they were made; Set changes one. A solver ignores a start that breaks a row.
func Start(model *formulation.Model, s *Selection) (lp.Point, error) {
	if s == nil {
		return nil, fmt.Errorf("%w: the plan is nil", ErrIllegalPlan)
	}
	checked, err := checkPlan(model.Space.Checker, s.Plan())
	if err != nil {
		return nil, err
	}
	x := decode.Start(model, checked.Graph)
	if x == nil {
		return nil, fmt.Errorf("%w: the model's space lacks part of it", ErrIllegalPlan)
	}
	return x, nil
}

// Solved returns the checked plan of a model of one's own, from what lp.Solve made of model.LP. Its bound holds
// for the plans that meet the model's rows. There is none if the objective has terms of one's own, or the
// result is of a scaled copy, or rows were added to a space built with DropDominated. The status
// is then Feasible, as it is under cost model 3, whose ties are left open.
func Solved(model *formulation.Model, res *lp.Result) (*Selection, error) {
	if have, all := len(model.Space.IDs()), len(model.Space.Index.Queries); have < all {
		return nil, fmt.Errorf("%w: the model has %d of the memo's %d queries", ErrIllegalPlan, have, all)
	}
	if res != nil && res.Status == lp.Infeasible {
		return nil, &InfeasibleError{Detail: "none meets the rows of the model"}
	}
	if res == nil || !res.HasPoint() {
		return nil, fmt.Errorf("%w: the result has no point", ErrNoPlan)
	}
	checked, err := decode.Plan(model, res.Point)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIllegalPlan, err)
	}
	source := report.Source{Checker: model.Space.Checker, Memo: model.Space.Index.Memo}
	return source.Solved(model, checked, res), nil
}
