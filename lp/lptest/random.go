package lptest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/lp"
)

// randomRow adds a sparse row of a random kind that holds at x.
func randomRow(rng *rand.Rand, m *lp.Model, x lp.Point) {
	var row lp.Expr
	for range 2 + rng.IntN(4) {
		row = row.Plus(m.Var(rng.IntN(len(x))).Times(float64(rng.IntN(15) - 7)))
	}
	at := x.Value(row)
	lower, upper := at-float64(rng.IntN(6)), at+float64(rng.IntN(6))
	switch rng.IntN(7) {
	case 0:
		lower, upper = at, at
	case 1, 2:
		lower = -lp.Inf
	case 3, 4:
		upper = lp.Inf
	}
	m.Range("row", lower, row, upper)
}

// enumerate calls visit with every feasible point of a small integer program.
func enumerate(p *lp.Problem, visit func(lp.Point)) {
	x := lp.Point(slices.Clone(p.Lower))
	for {
		if satisfies(p, x) {
			visit(x)
		}
		j := 0
		for ; j < len(x) && x[j] == p.Upper[j]; j++ {
			x[j] = p.Lower[j]
		}
		if j == len(x) {
			return
		}
		x[j]++
	}
}

// satisfies is exact, and independent of the check under test.
func satisfies(p *lp.Problem, x lp.Point) bool {
	for i := range p.NumRows() {
		index, value := p.Row(i)
		sum := 0.0
		for k, j := range index {
			sum += value[k] * x[j]
		}
		if sum < p.RowLower[i] || sum > p.RowUpper[i] {
			return false
		}
	}
	return true
}

// bruteForce returns the optimum (NaN if there is none) and the worst point.
func bruteForce(m *lp.Model) (optimum float64, worst lp.Point) {
	p := m.Problem()
	sign := 1.0
	if p.Maximize {
		sign = -1
	}
	least, most := lp.Inf, -lp.Inf
	enumerate(p, func(x lp.Point) {
		value := sign * p.Objective(x)
		if least = min(least, value); value > most {
			most, worst = value, slices.Clone(x)
		}
	})
	if worst == nil {
		return math.NaN(), nil
	}
	return sign * least, worst
}

func matchesBruteForce(m *lp.Model, solver lp.Solver, opts lp.Options) *lp.Result {
	optimum, _ := bruteForce(m)
	return expect(m, solver, opts, optimum)
}

// randomIP has at most 3⁷ points. About one in four is infeasible.
func randomIP(seed uint64) *lp.Model {
	rng := rand.New(rand.NewPCG(seed, 2))
	m := lp.NewModel("random integer program")
	planted := make(lp.Point, 7)
	objective := lp.Sum(lp.Const(rng.IntN(20)))
	for j := range planted {
		lower, width := float64(rng.IntN(3)-1), 1+rng.IntN(2)
		planted[j] = lower + float64(rng.IntN(width+1))
		objective = objective.Plus(m.Integer("x", lower, lower+float64(width)).Times(math.Round(rng.NormFloat64()*80) / 8))
	}
	for range 2 + rng.IntN(4) {
		if seed%4 == 3 {
			planted[rng.IntN(len(planted))] += 2
		}
		randomRow(rng, m, planted)
	}
	if rng.IntN(2) == 0 {
		m.Minimize(objective)
	} else {
		m.Maximize(objective)
	}
	return m
}

func randomIntegerPrograms(solver lp.Solver) {
	each(40, func(seed uint64) { matchesBruteForce(randomIP(seed), solver, lp.Options{}) })
}

// cover is a knapsack cover of 12 binaries, with costs from the function.
func cover(seed uint64, cost func(rng *rand.Rand, j int) float64) *lp.Model {
	rng := rand.New(rand.NewPCG(seed, 3))
	m := lp.NewModel("cover")
	x := m.Binaries("x", 12)
	for j, v := range x {
		m.AddObjective(v.Times(cost(rng, j)))
	}
	for range 3 {
		var row lp.Expr
		for _, v := range x {
			row = row.Plus(v.Times(float64(5 + rng.IntN(20))))
		}
		m.GE("need", row, lp.Const(50))
	}
	return m
}

func plainCost(rng *rand.Rand, _ int) float64 { return 10 + 10*rng.Float64() }

func equalCost(*rand.Rand, int) float64 { return 1 }

func tinyCosts(solver lp.Solver) {
	each(8, func(seed uint64) {
		matchesBruteForce(cover(seed, func(rng *rand.Rand, _ int) float64 {
			return math.Pow(10, -15+9*rng.Float64())
		}), solver, lp.Options{})
	})
}

// oneHugeCost checks that a cost which no good point pays does not drown the rest.
func oneHugeCost(solver lp.Solver) {
	each(8, func(seed uint64) {
		matchesBruteForce(cover(seed, func(rng *rand.Rand, j int) float64 {
			if j == 0 {
				return 1e3
			}
			return 1e-15 * plainCost(rng, j)
		}), solver, lp.Options{})
	})
}

// tinyGains checks that doing nothing, at no cost, is not taken for optimal
// because a huge cost hides what there is to gain.
func tinyGains(solver lp.Solver) {
	m := lp.NewModel("tiny gains")
	x, dear := knapsack(m), m.Binary("dear")
	m.LE("either", x[0], dear.Plus(x[2]))
	m.Maximize(lp.Sum(x[0].Times(4e-15), x[1].Times(5e-15), x[2].Times(6e-15), dear.Times(-1e6)))
	matchesBruteForce(m, solver, lp.Options{})
}

// startIsImproved starts from the worst point, from the best, from part of a
// point and from an infeasible one.
func startIsImproved(solver lp.Solver) {
	each(6, func(seed uint64) {
		m := randomIP(4 * seed)
		optimum, worst := bruteForce(m)
		res := expect(m, solver, lp.Options{Start: worst}, optimum)
		for _, start := range []lp.Point{res.Point, worst[:3], slices.Repeat(lp.Point{99}, len(worst))} {
			within(fmt.Sprint("from ", start), func() { expect(m, solver, lp.Options{Start: start}, optimum) })
		}
	})
}
