// Bench measures the search on generated memos, and writes its part of benchmarks.md, and
// gap.svg. Each measurement is a process of its own, so that its peak memory is its own too.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/coplan/coplan"
)

// The page is written up to marker. What follows has benchmarks of its own.
const marker = "<!-- make bench writes this page down to here. -->\n"

// comparison is what each method made of one workload.
type comparison struct {
	name          string
	search, plain result
	heuristics    []result
}

func main() {
	out := flag.String("out", ".", "the `folder` of benchmarks.md")
	child := flag.String("child", "", "make one measurement, described in `JSON`")
	flag.Parse()
	log.SetFlags(log.Ltime)
	work := func() error { return run(*out) }
	if *child != "" {
		work = func() error { return serve(*child) }
	}
	if err := work(); err != nil {
		log.Fatal(err)
	}
}

func run(out string) error {
	path := filepath.Join(out, "benchmarks.md")
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, rest, found := strings.Cut(string(old), marker)
	if !found {
		return fmt.Errorf("%s lacks the line %q", path, marker)
	}
	results := make([][]comparison, len(tables))
	for t := range tables {
		for w := range tables[t].workloads {
			results[t] = append(results[t], compare(t, w))
		}
	}
	if err := os.WriteFile(path, []byte(page(results)+marker+rest), 0o644); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, "gap.svg"), []byte(plot(results[0][:len(colours)])), 0o644)
}

func compare(t, w int) comparison {
	load := tables[t].workloads[w]
	c := comparison{name: load.name}
	c.search = measure(task{Table: t, Workload: w, Deadline: load.deadline, Gap: load.gap})
	c.plain = measure(task{Table: t, Workload: w, Deadline: usual, Formulation: coplan.Plain, Solver: "highs"})
	for _, strategy := range tables[t].heuristics {
		c.heuristics = append(c.heuristics, measure(task{Table: t, Workload: w, Deadline: load.deadline, Strategy: strategy}))
	}
	return c
}
