package mpsfile_test

import (
	"log"
	"os"

	"github.com/coplan/coplan/lp/mpsfile"
)

func ExampleWrite() {
	if err := mpsfile.Write(os.Stdout, shipping().Problem()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// * objective scale: 1
	// * objective constant: the cost of column objective_constant
	// NAME shipping FREE
	// ROWS
	//  N objective
	//  L capacity
	// COLUMNS
	//  MARKER 'MARKER' 'INTORG'
	//  open(0) objective 10
	//  open(0) capacity -5
	//  open(1) objective 20
	//  open(1) capacity -5
	//  MARKER 'MARKER' 'INTEND'
	//  flow objective 2
	//  flow capacity 1
	//  objective_constant objective 1
	// RHS
	// BOUNDS
	//  UP BND open(0) 1
	//  UP BND open(1) 1
	//  LO BND flow 2.5
	//  UP BND flow 9
	//  FX BND objective_constant 1
	// ENDATA
}

func ExampleWriteLP() {
	if err := mpsfile.WriteLP(os.Stdout, shipping().Problem()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// \ shipping
	// \ objective scale: 1
	// Minimize
	//  objective: 10 open(0) + 20 open(1) + 2 flow + objective_constant
	// Subject To
	//  capacity: flow - 5 open(0) - 5 open(1) <= 0
	// Bounds
	//  2.5 <= flow <= 9
	//  objective_constant = 1
	// Binaries
	//  open(0)
	//  open(1)
	// End
}
