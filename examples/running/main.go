// Running plans four queries over one metric of 1,000 series:
//
//	q1: quantile_over_time(0.9, data[15m])                    every 10 s, error 0.05
//	q2: quantile_over_time(0.9, data[1h])                     every 60 s, error 0.05
//	q3: sum by (instance, region) (avg_over_time(data[1m]))   every 10 s, exact
//	q4: sum by (instance)         (avg_over_time(data[1m]))   every 10 s, exact
//
// With -memo it prints the memo instead, which is how memo.json is made.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/coplan/coplan"
)

func main() {
	printMemo := flag.Bool("memo", false, "print the memo instead of its plan")
	flag.Parse()
	if err := run(os.Stdout, *printMemo); err != nil {
		log.Fatal(err)
	}
}

func run(w io.Writer, printMemo bool) error {
	m, err := buildMemo()
	if err != nil {
		return err
	}
	if printMemo {
		return m.Write(w)
	}
	s, err := coplan.Select(context.Background(), m, coplan.Options{})
	if err != nil {
		return err
	}
	for _, n := range s.Nodes {
		fmt.Fprintf(w, "%-24s for %s\n", n.Candidate, strings.Join(n.Queries, ", "))
	}
	fmt.Fprintf(w, "%s: %.3g a second, against %.3g for each query alone\n", s.Status, s.Cost, s.AloneCost)
	return nil
}
