// Command cutting solves a cutting-stock problem by column generation. Each
// variable is one way to cut a roll, and the duals say which way to add next.
// A session lets every linear program start from the basis of the last.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
)

const rollWidth = 100

var orders = []struct{ width, count int }{{47, 30}, {33, 55}, {26, 40}, {19, 72}, {11, 25}}

func main() {
	if err := run(context.Background(), builtin.New()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, solver lp.Solver) error {
	m := lp.NewModel("cutting stock")
	var demands []lp.Row
	for _, o := range orders {
		row := m.AddRow("demand", float64(o.count), lp.Inf)
		m.AddColumn("pattern", 1, 0, lp.Inf, row.Times(float64(rollWidth/o.width)))
		demands = append(demands, row)
	}

	session := lp.Open(solver)
	defer session.Close()
	for {
		res, err := solve(ctx, m, session)
		if err != nil {
			return err
		}
		pattern, worth := bestPattern(demands, res)
		if worth <= 1+1e-9 { // no pattern is worth more than the roll it takes
			fmt.Printf("at least %.2f rolls\n", res.Objective)
			break
		}
		m.AddColumn("pattern", 1, 0, lp.Inf, pattern...)
	}

	for j := range m.NumVars() {
		m.SetInteger(m.Var(j), true)
	}
	res, err := solve(ctx, m, session)
	if err != nil {
		return err
	}
	fmt.Printf("%.0f rolls will do\n", res.Objective)
	return nil
}

func solve(ctx context.Context, m *lp.Model, solver lp.Solver) (*lp.Result, error) {
	res, err := lp.Solve(ctx, m, solver, lp.Options{})
	if err == nil && res.Status != lp.Optimal {
		err = fmt.Errorf("the solve ended as %v", res.Status)
	}
	return res, err
}

// bestPattern fills a roll with the pieces whose duals add up to the most: a knapsack.
func bestPattern(demands []lp.Row, res *lp.Result) (pieces []lp.Entry, worth float64) {
	var best [rollWidth + 1]float64
	var lastPiece [rollWidth + 1]int
	for room := range best {
		for i, o := range orders {
			if o.width <= room && best[room-o.width]+res.Dual(demands[i]) > best[room] {
				best[room] = best[room-o.width] + res.Dual(demands[i])
				lastPiece[room] = i
			}
		}
	}
	for room := rollWidth; best[room] > 0; room -= orders[lastPiece[room]].width {
		pieces = append(pieces, demands[lastPiece[room]].Times(1))
	}
	return pieces, best[rollWidth]
}
