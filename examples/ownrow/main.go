// Ownrow writes the selection MILP itself, adds two rules that a memo cannot
// state, and solves that one model on two back ends and through an MPS file.
//
// Each of four queries can scan raw data or read a view, and three views pay for
// themselves. But the orders and refunds views would lock the same table, and the
// team that would own the visits view takes it only together with the clicks view.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/highs"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/memo"
)

func main() {
	ctx := context.Background()
	model, err := buildModel(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, solver := range []lp.Solver{builtin.New(), highs.New()} {
		res, err := lp.Solve(ctx, model.LP, solver, lp.Options{})
		if errors.Is(err, lp.ErrUnavailable) {
			fmt.Printf("%s: not installed\n", solver.Name())
			continue
		}
		if err != nil {
			log.Fatal(err)
		}
		show(solver.Name(), model, res)
	}
	res, err := solveAsFile(ctx, model.LP)
	if err != nil {
		log.Fatal(err)
	}
	show("file", model, res)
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
	add("visits", 90, 20)
	add("clicks", 30, 40)
	return b.Build()
}

func buildModel(ctx context.Context) (*formulation.Model, error) {
	m, err := buildMemo()
	if err != nil {
		return nil, err
	}
	// The zero options keep every legal plan, as rows of one's own require.
	space, err := contexts.Build(ctx, m, contexts.Options{})
	if err != nil {
		return nil, err
	}
	model, err := formulation.Build(ctx, space, formulation.Options{})
	if err != nil {
		return nil, err
	}
	model.LP.LE("not_both", lp.Sum(model.Runs("orders_view"), model.Runs("refunds_view")), lp.Const(1))
	model.LP.Implies("only_together", model.Runs("visits_view"), model.Runs("clicks_view"))
	return model, costterms.Add(ctx, model)
}

// solveAsFile stands in for any program that reads MPS. For a solver's own solution
// file, see mpsfile.ReadSolution.
func solveAsFile(ctx context.Context, m *lp.Model) (*lp.Result, error) {
	var file bytes.Buffer
	if err := mpsfile.Write(&file, m.Problem().Scaled(nil)); err != nil {
		return nil, err
	}
	problem, err := mpsfile.Read(&file)
	if err != nil {
		return nil, err
	}
	return lp.Solve(ctx, problem.Model(), builtin.New(), lp.Options{})
}

func show(name string, model *formulation.Model, res *lp.Result) {
	// The plan is checked and costed from the memo, with no trust in the solver.
	checked, err := decode.Plan(model, res.Point)
	if err != nil {
		log.Fatal(err)
	}
	var candidates []string
	for _, node := range checked.Plan().Nodes {
		candidates = append(candidates, node.Candidate)
	}
	fmt.Printf("%s: %s at %g: %v\n", name, res.Status, checked.Objective, candidates)
}
