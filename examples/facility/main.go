// Command facility chooses where to open warehouses, using package lp alone.
// It needs no installed solver.
//
//	go run ./examples/facility
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
)

type site struct {
	name                 string
	x, y, rent, capacity float64
}

type shop struct{ x, y, demand float64 }

// The figures are made up.
var (
	sites = []site{{"north", 2, 9, 90, 40}, {"east", 9, 5, 70, 30}, {"south", 4, 0, 80, 40}, {"centre", 5, 5, 210, 90}}
	shops = []shop{{1, 8, 12}, {3, 7, 9}, {8, 8, 7}, {9, 3, 14}, {6, 1, 10}, {2, 1, 13}, {5, 3, 8}}
)

// build returns the model, and serves[site][shop].
func build() (*lp.Model, [][]lp.Var) {
	m := lp.NewModel("warehouses")
	serves := make([][]lp.Var, len(sites))
	for i, s := range sites {
		open := m.Binary("open " + s.name)
		m.AddObjective(open.Times(s.rent))
		serves[i] = m.Binaries(s.name+" serves", len(shops))
		var load lp.Expr
		for j, c := range shops {
			m.AddObjective(serves[i][j].Times(c.demand * math.Hypot(s.x-c.x, s.y-c.y)))
			m.Implies("needs "+s.name, serves[i][j], open) // the capacity row implies it, but this is tighter
			load = load.Plus(serves[i][j].Times(c.demand))
		}
		m.LE("capacity "+s.name, load, open.Times(s.capacity))
	}
	for j := range shops {
		var suppliers lp.Expr
		for i := range sites {
			suppliers = suppliers.Plus(serves[i][j])
		}
		m.EQ("one supplier", suppliers, lp.Const(1))
	}
	return m, serves
}

func run() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	m, serves := build()
	res, err := lp.Solve(ctx, m, builtin.New(), lp.Options{}) // or highs.New(), cbc.New(), lpsolve.New()
	if err != nil {
		return err
	}
	if !res.HasPoint() {
		return fmt.Errorf("no plan: %v", res.Status)
	}
	fmt.Printf("%v, at a cost of %.2f\n", res.Status, res.Objective)
	for i, s := range sites {
		var served []int
		for j := range shops {
			if res.Value(serves[i][j]) == 1 { // integer variables come back exactly whole
				served = append(served, j)
			}
		}
		if served != nil {
			fmt.Printf("%s serves shops %v\n", s.name, served)
		}
	}
	return nil
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
