package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/lp/backends"
)

const introduction = `# Benchmarks

## The search

%[1]smake bench%[1]s writes this section. The memos come from %[1]stests/memogen%[1]s, with invented usage figures. Each cell is one call of %[1]sSelect%[1]s on a memo in memory, in a process of its own with 8 GiB of address space.

Measured on %[2]d cores (%[3]s), %[4]s, %[5]s.

- The search has its default options and 10 s, or 60 s from 1,000 queries up. Its peak memory includes the memo.
- **Textbook** is %[1]s--formulation plain%[1]s on HiGHS, with 10 s. The others are the [baselines](search.md#baselines), which prove nothing.
- **+x%%** is the cost above the best plan of any method.

![Gap against time](gap.svg)
`

func page(results [][]comparison) string {
	var versions []string
	for _, b := range backends.All() {
		if b.Err == nil && b.Name == "highs" {
			versions = append(versions, b.Name+" "+b.Version)
		}
	}
	var w strings.Builder
	fmt.Fprintf(&w, introduction, "`", runtime.NumCPU(), fromProc("cpuinfo", `model name\s*: (.*)`), runtime.Version(), strings.Join(versions, ", "))
	for t, comparisons := range results {
		fmt.Fprintf(&w, "\n### %s\n\n", tables[t].title)
		header := []string{"Memo", "The search", "Memory", "Textbook"}
		for _, strategy := range tables[t].heuristics {
			header = append(header, "`"+string(strategy)+"`")
		}
		row(&w, header)
		fmt.Fprintf(&w, "|%s\n", strings.Repeat("---|", len(header)))
		for _, c := range comparisons {
			row(&w, c.cells())
		}
	}
	return w.String() + "\n"
}

// headlines is the README's table.
func headlines(results [][]comparison) string {
	var w strings.Builder
	w.WriteString("| Memo | coplan | HiGHS on the textbook model | Greedy |\n|---|---|---|---|\n")
	for t, comparisons := range results {
		for _, c := range comparisons {
			if best := c.best(); c.headline {
				greedy := c.heuristics[slices.Index(tables[t].heuristics, coplan.Greedy)]
				row(&w, []string{c.name, c.search.exact(best), c.plain.exact(best), greedy.excess(best)})
			}
		}
	}
	return w.String()
}

func row(w *strings.Builder, cells []string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }

// best is the least cost that any method found.
func (c comparison) best() float64 {
	best := math.Inf(1)
	for _, r := range append([]result{c.search, c.plain}, c.heuristics...) {
		if r.Failure == "" {
			best = min(best, r.Cost)
		}
	}
	return best
}

func (c comparison) cells() []string {
	best := c.best()
	cells := []string{c.name, c.search.exact(best), short(c.search.PeakMB, 2) + " MB", c.plain.exact(best)}
	for _, r := range c.heuristics {
		cells = append(cells, r.excess(best))
	}
	return cells
}

func (r result) exact(best float64) string {
	switch {
	case r.Failure != "":
		return "no plan"
	case r.Proven:
		return "proven in " + seconds(r.Seconds)
	}
	text := "gap " + percent(r.Gap)
	if r.Gap == 1 {
		text = "no bound"
	}
	if r.Reached {
		text += " in " + seconds(r.Seconds)
	}
	return strings.TrimPrefix(r.excess(best)+", "+text, "best, ")
}

func (r result) excess(best float64) string {
	switch {
	case r.Failure != "":
		return "no plan"
	case r.Cost <= best*(1+1e-6):
		return "best"
	}
	return "+" + percent(r.Cost/best-1)
}

// short writes a number to a few digits, without an exponent.
func short(x float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // it is a number
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func percent(share float64) string { return short(100*share, 2) + "%" }

func seconds(s float64) string { return short(s, 2) + " s" }
