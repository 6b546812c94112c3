// Bench measures the search on generated memos, and writes its part of benchmarks.md, the README's
// table and gap.svg. Each measurement is a process of its own, so that its peak memory is its own too.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/coplan/coplan"
)

// The parts of the two files that are written.
var (
	pagePart   = regexp.MustCompile(`(?s)^(.*?)<!-- make bench writes this page down to here`)
	readmePart = regexp.MustCompile(`<!-- make bench writes this table. -->\n((?:\|.*\n)+)`)
)

// comparison is what each method made of one workload.
type comparison struct {
	workload
	search, plain result
	heuristics    []result
}

func main() {
	out := flag.String("out", ".", "the `folder` of README.md")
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
	results := make([][]comparison, len(tables))
	for t := range tables {
		for w := range tables[t].workloads {
			results[t] = append(results[t], compare(t, w))
		}
	}
	return errors.Join(
		replace(filepath.Join(out, "docs", "benchmarks.md"), pagePart, page(results)),
		replace(filepath.Join(out, "README.md"), readmePart, headlines(results)),
		os.WriteFile(filepath.Join(out, "docs", "gap.svg"), []byte(plot(results[0][:len(colours)])), 0o644))
}

// replace writes text in the place of what a pattern captures in a file.
func replace(path string, part *regexp.Regexp, text string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	at := part.FindSubmatchIndex(old)
	if at == nil {
		return fmt.Errorf("%s does not match %s", path, part)
	}
	return os.WriteFile(path, slices.Concat(old[:at[2]], []byte(text), old[at[3]:]), 0o644)
}

func compare(t, w int) comparison {
	load := tables[t].workloads[w]
	c := comparison{workload: load}
	c.search = measure(task{Table: t, Workload: w, Deadline: load.deadline, Gap: load.gap})
	c.plain = measure(task{Table: t, Workload: w, Deadline: usual, Formulation: coplan.Plain, Solver: "highs"})
	for _, strategy := range tables[t].heuristics {
		c.heuristics = append(c.heuristics, measure(task{Table: t, Workload: w, Deadline: load.deadline, Strategy: strategy}))
	}
	return c
}
