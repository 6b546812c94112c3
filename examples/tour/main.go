// Command tour solves a travelling-salesman problem with lazy rows. A tour must
// leave every set of cities, which is too many rows to write down, so each is
// added only once a solution breaks it.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
)

type city struct{ x, y float64 }

// The cities lie in three clusters, each of which would like a loop of its own.
var cities = []city{
	{0, 0}, {3, 1}, {1, 4}, {20, 2}, {23, 0}, {24, 5}, {21, 6}, {10, 18}, {13, 21}, {9, 22},
}

func main() {
	tour, length, err := shortestTour(context.Background(), cities, builtin.New())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v, of length %.2f\n", tour, length)
}

func shortestTour(ctx context.Context, cities []city, solver lp.Solver) ([]int, float64, error) {
	m := lp.NewModel("tour")
	roads := addRoads(m, cities)
	for i := range cities {
		m.EQ("degree", roads.leaving([]int{i}), lp.Const(2))
	}
	res, err := lp.SolveLazy(ctx, m, solver, lp.Options{}, func(x lp.Point) {
		if loops := roads.loops(x); len(loops) > 1 {
			for _, loop := range loops {
				m.GE("no_subtour", roads.leaving(loop), lp.Const(2))
			}
		}
	})
	if err != nil {
		return nil, 0, err
	}
	if !res.HasPoint() {
		return nil, 0, fmt.Errorf("no tour: %v", res.Status)
	}
	return roads.loops(res.Point)[0], res.Objective, nil
}

// roads says for each two cities whether the tour joins them.
type roads [][]lp.Var

func addRoads(m *lp.Model, cities []city) roads {
	r := make(roads, len(cities))
	for i, a := range cities {
		r[i] = make([]lp.Var, len(cities))
		for j, b := range cities[:i] {
			r[i][j] = m.Binary(fmt.Sprintf("road[%d,%d]", j, i))
			r[j][i] = r[i][j]
			m.AddObjective(r[i][j].Times(math.Hypot(a.x-b.x, a.y-b.y)))
		}
	}
	return r
}

// leaving counts the roads between a set of cities and the rest.
func (r roads) leaving(set []int) lp.Expr {
	inside := make([]bool, len(r))
	for _, i := range set {
		inside[i] = true
	}
	var sum lp.Expr
	for _, i := range set {
		for j := range r {
			if !inside[j] {
				sum = sum.Plus(r[i][j])
			}
		}
	}
	return sum
}

// loops lists the cities of each loop of a solution, in the order of travel.
func (r roads) loops(x lp.Point) [][]int {
	seen := make([]bool, len(r))
	next := func(from int) int {
		for to := range r {
			if !seen[to] && x.Value(r[from][to]) == 1 {
				return to
			}
		}
		return -1
	}
	var loops [][]int
	for first := range r {
		if seen[first] {
			continue
		}
		var loop []int
		for at := first; at >= 0; at = next(at) {
			seen[at] = true
			loop = append(loop, at)
		}
		loops = append(loops, loop)
	}
	return loops
}
