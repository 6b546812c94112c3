package lptest

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/coplan/coplan/lp"
)

// Planted returns a badly scaled minimization and a point that satisfies it
// exactly. It has 3 to 10 binary, integer and continuous variables, with bounds
// up to 1e6, and 2 to 8 rows with coefficients from 1 to 9e6.
func Planted(seed uint64) (*lp.Model, lp.Point) {
	rng := rand.New(rand.NewPCG(seed, 5))
	m := lp.NewModel(fmt.Sprintf("planted %d", seed))
	x := make(lp.Point, 3+rng.IntN(8))
	for j := range x {
		name := fmt.Sprintf("x%d", j)
		upper := math.Pow10(1 + rng.IntN(6))
		var v lp.Var
		switch rng.IntN(3) {
		case 0:
			v, x[j] = m.Binary(name), float64(rng.IntN(2))
		case 1:
			v, x[j] = m.Integer(name, 0, upper), float64(rng.IntN(11))
		default:
			v, x[j] = m.Continuous(name, 0, upper), float64(rng.IntN(41))/4
		}
		m.AddObjective(v.Times(float64(rng.IntN(41) - 15)))
	}
	for i := range 2 + rng.IntN(7) {
		var row lp.Expr
		for _, j := range rng.Perm(len(x))[:2+rng.IntN(min(len(x), 5)-1)] {
			row = row.Plus(m.Var(j).Times(wideCoefficient(rng)))
		}
		lower, upper := x.Value(row), x.Value(row)
		switch room := float64(rng.IntN(2) * rng.IntN(10)); rng.IntN(3) {
		case 0:
			lower, upper = -lp.Inf, upper+room
		case 1:
			lower, upper = lower-room, lp.Inf
		}
		m.Range(fmt.Sprintf("r%d", i), lower, row, upper)
	}
	return m, x
}

// wideCoefficient is a digit of either sign, one time in three with up to six zeros.
func wideCoefficient(rng *rand.Rand) float64 {
	a := float64((1 + rng.IntN(9)) * (1 - 2*rng.IntN(2)))
	if rng.IntN(3) == 0 {
		a *= math.Pow10(1 + rng.IntN(6))
	}
	return a
}

// CheckPlanted solves the model of [Planted], and returns an error if the back
// end fails, or claims anything that the planted point refutes. After the time
// allowed it takes whatever the back end has: a few of these models are hard.
func CheckPlanted(solver lp.Solver, seed uint64, allowed time.Duration) (*lp.Result, error) {
	m, x := Planted(seed)
	ctx, cancel := context.WithTimeout(context.Background(), allowed)
	defer cancel()
	res, err := lp.Solve(ctx, m, solver, lp.Options{})
	planted := m.Problem().Objective(x)
	switch {
	case err != nil:
		return nil, fmt.Errorf("seed %d: %w", seed, err)
	case res.Status == lp.Infeasible || res.Status == lp.Unbounded || res.Status == lp.InfeasibleOrUnbounded:
		return res, fmt.Errorf("seed %d: %v, but the model is bounded and has a point", seed, res.Status)
	case res.Bound > planted && !near(res.Bound, planted, 1):
		return res, fmt.Errorf("seed %d: the bound is %v, but the planted point costs %v", seed, res.Bound, planted)
	}
	return res, nil
}
