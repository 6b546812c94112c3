// Package backends shows how to test code on several back ends: take an
// [lp.Solver] as a value, and let the test choose it.
//
//	go test -v ./examples/backends
package backends

import (
	"context"
	"fmt"

	"github.com/coplan/coplan/lp"
)

// Staff returns the fewest people who cover each day's need, if everyone works
// five days in a row.
func Staff(ctx context.Context, solver lp.Solver, need [7]int) (int, error) {
	m := lp.NewModel("rota")
	var starts []lp.Var
	for day := range need {
		starts = append(starts, m.Integer(fmt.Sprint("start on day ", day), 0, lp.Inf))
	}
	for day, people := range need {
		var working lp.Expr
		for ago := range 5 {
			working = working.Plus(starts[(day+7-ago)%7])
		}
		m.GE(fmt.Sprint("cover day ", day), working, lp.Const(people))
	}
	m.Minimize(lp.SumOf(starts))

	res, err := lp.Solve(ctx, m, solver, lp.Options{})
	if err != nil {
		return 0, err
	}
	if res.Status != lp.Optimal {
		return 0, fmt.Errorf("no proven rota: %v", res.Status)
	}
	return int(res.Objective), nil
}
