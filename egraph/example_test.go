package egraph_test

import (
	"context"
	"fmt"
	"log"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/egraph"
)

// Rewriting has found that x × 2 is x + x, and that x is (x × 2) / 2, which closes a cycle.
func ExampleExtract() {
	g := &egraph.Graph{
		Roots: []string{"double"},
		Nodes: []egraph.Node{
			{ID: "times", Class: "double", Children: []string{"x", "two"}, Cost: 4},
			{ID: "plus", Class: "double", Children: []string{"x", "x"}, Cost: 1},
			{ID: "load", Class: "x", Cost: 5},
			{ID: "halve", Class: "x", Children: []string{"double", "two"}, Cost: 1},
			{ID: "2", Class: "two", Cost: 0},
		},
	}
	e, err := egraph.Extract(context.Background(), g, coplan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(e.Status, e.Cost, e.Choices)
	// Output: optimal 6 map[double:plus x:load]
}
