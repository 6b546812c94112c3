// Ownrow adds a rule with a variable of its own to the selection MILP, starts from a
// plan of coplan.Select, and solves that one model on two back ends.
//
// Each of four queries can scan raw data or read a view. Two of the tables are in the
// billing database and two in the web database, and only one database may have views.
// A rule that is a sum over the candidates that run needs none of this: give the memo a
// constraint, and Select keeps its speed.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/highs"
	"github.com/coplan/coplan/memo"
)

var billingViews, webViews = []string{"orders_view", "refunds_view"}, []string{"visits_view", "clicks_view"}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	m, err := buildMemo()
	if err != nil {
		return err
	}
	model, err := buildModel(ctx, m)
	if err != nil {
		return err
	}
	// A solver ignores a start that breaks a row, so ask Select for a plan that is sure to meet ours.
	first, err := coplan.Select(ctx, m, coplan.Options{Forbid: webViews})
	if err != nil {
		return err
	}
	fmt.Printf("start: %g: %v\n", first.Cost, candidates(first))
	start, err := coplan.Start(model, first)
	if err != nil {
		return err
	}
	for _, solver := range []lp.Solver{builtin.New(), highs.New()} {
		res, err := lp.Solve(ctx, model.LP, solver, lp.Options{Start: start})
		if errors.Is(err, lp.ErrUnavailable) {
			fmt.Printf("%s: not installed\n", solver.Name())
			continue
		}
		if err != nil {
			return err
		}
		// The plan is checked and costed from the memo; only the bound is the solver's word.
		s, err := coplan.Solved(model, res)
		if err != nil {
			return err
		}
		fmt.Printf("%s: %s at %g, bound %.6g: %v\n", solver.Name(), s.Status, s.Cost, s.LowerBound, candidates(s))
	}
	return nil
}

func buildMemo() (*memo.Memo, error) {
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	add := func(table string, scanOps, viewOps float64) {
		totals := b.Group(table).Add(
			memo.Candidate{ID: table + "_scan", Usage: memo.Usage{CPUOps: scanOps}},
			memo.Candidate{ID: table + "_view", Timing: memo.AtIngestion, Keep: memo.KeepAlways, Usage: memo.Usage{CPUOps: viewOps}},
		)
		b.Query(table, memo.Every(time.Second), totals.Input())
	}
	add("orders", 100, 10)
	add("refunds", 60, 10)
	add("visits", 190, 20)
	add("clicks", 30, 40)
	return b.Build()
}

func buildModel(ctx context.Context, m *memo.Memo) (*formulation.Model, error) {
	// The zero options keep every legal plan, as rows of one's own require.
	space, err := contexts.Build(ctx, m, contexts.Options{})
	if err != nil {
		return nil, err
	}
	model, err := formulation.Build(ctx, space, formulation.Options{})
	if err != nil {
		return nil, err
	}
	inBilling := model.LP.Binary("views_in_billing")
	for _, view := range billingViews {
		model.LP.Implies("billing", model.Runs(view), inBilling)
	}
	for _, view := range webViews {
		model.LP.Implies("web", model.Runs(view), lp.Not(inBilling))
	}
	return model, costterms.Add(ctx, model)
}

func candidates(s *coplan.Selection) (ids []string) {
	for _, node := range s.Nodes {
		ids = append(ids, node.Candidate)
	}
	return ids
}
