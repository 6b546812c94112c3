package coplan

import (
	"context"
	"errors"
	"fmt"

	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/internal/search"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
)

// Model is the one exact MILP of a whole memo, for solving elsewhere.
type Model struct {
	job     job
	whole   *search.Whole
	problem *lp.Problem
}

// Export builds the memo's MILP. The same memo and options give the same model,
// byte for byte, so a solution can be decoded by a later Export.
func Export(ctx context.Context, m *memo.Memo, opts Options) (*Model, error) {
	opts.Strategy = Exact
	j, err := newJob(m, opts)
	if err != nil {
		return nil, err
	}
	how := j.searchOptions()
	whole, err := search.Export(ctx, j.Judge, j.queries(), how)
	if infeasible := (*search.InfeasibleError)(nil); errors.As(err, &infeasible) {
		return nil, j.explain(ctx, infeasible.Queries, how)
	} else if err != nil {
		return nil, err
	}
	return &Model{*j, whole, scaled(whole.Model, whole.Start)}, nil
}

// scaled sets the scale by what the reference plan costs, if there is one.
func scaled(m *formulation.Model, start lp.Point) *lp.Problem {
	p := m.LP.Problem()
	if p.Check(start) != nil {
		start = nil
	}
	return p.Scaled(start)
}

// Problem is the model with its objective scaled, ready for mpsfile.Write or
// mpsfile.WriteLP. Its optimum divided by its Scale is the cheapest plan's cost.
func (m *Model) Problem() *lp.Problem { return m.problem }

// Decode turns a solution of Problem, such as one from mpsfile.ReadSolution,
// into a checked plan. A point proves nothing, so the result is Feasible, with
// no bound. One that is not a legal plan gives [ErrIllegalPlan].
func (m *Model) Decode(ctx context.Context, x lp.Point) (*Selection, error) {
	if err := m.problem.Check(x); err != nil {
		return nil, fmt.Errorf("%w: the point does not solve the model: %w", ErrIllegalPlan, err)
	}
	g, _, err := decode.Plan(m.whole.Model, x)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIllegalPlan, err)
	}
	j := m.job
	s, err := j.describe(g, m.whole.Solo)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIllegalPlan, err)
	}
	s.Pruned = j.pruned(m.whole.Model.Pruned())
	s.Search = Report{Formulation: j.Formulation, Variables: m.problem.NumVars(), Rows: m.problem.NumRows()}
	return j.finish(ctx, s)
}
