package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/internal/backends"
)

const introduction = `# Benchmarks

%[1]smake bench%[1]s writes this page. The memos come from %[1]sinternal/memogen%[1]s: dashboards of sums, averages, quantiles, top-k, rates and ratios, about eight queries to a metric, with invented usage figures. Every measurement is a process of its own, on Linux under %[1]sulimit -v 8388608%[1]s, and times one call of %[1]sSelect%[1]s on a memo in memory.

Measured on %[2]d cores (%[3]s), %[4]s, %[5]s.

- **tuned** is the default search, and **plain** is %[1]s--formulation plain%[1]s. The rest are the [baselines](search.md#baselines), which prove nothing. Exhaustive enumeration refuses memos of these sizes.
- Times are geometric means over the seeds; a run that meets its deadline counts as that. The gap, the excess and the memory are the worst seed's. Memory includes the memo, but not CBC's own process.
- **Excess** is the cost above the best plan of any method.
- At %[6]d queries the plain model and the other solvers ran on one seed, and those solvers were asked for a gap of %[7]s.

![Gap against time](gap.svg)
`

func page(blocks []block, parts []anatomy) string {
	var versions []string
	for _, b := range backends.All() {
		if b.Err == nil && b.Name != "builtin" {
			versions = append(versions, b.Name+" "+b.Version)
		}
	}
	var w strings.Builder
	fmt.Fprintf(&w, introduction, "`", runtime.NumCPU(), fromProc("cpuinfo", `model name\s*: (.*)`), runtime.Version(), strings.Join(versions, ", "), large, percent(largeGap))
	for _, b := range blocks {
		b.table(&w)
	}
	anatomyTables(&w, blocks, parts)
	return w.String()
}

func row(w *strings.Builder, cells ...string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }

func header(w *strings.Builder, cells ...string) {
	row(w, cells...)
	fmt.Fprintf(w, "|%s\n", strings.Repeat("---|", len(cells)))
}

// short writes a number to a few digits, without an exponent.
func short(x float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // it is a number
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func percent(share float64) string {
	if share <= 1e-6 {
		return "0"
	}
	return short(100*share, 2) + "%"
}

func seconds(s float64) string {
	if math.IsInf(s, 1) {
		return "never"
	}
	return short(s, 3) + " s"
}

func geometricMean(runs []result, of func(result) float64) float64 {
	sum := 0.0
	for _, r := range runs {
		sum += math.Log(of(r))
	}
	return math.Exp(sum / float64(len(runs)))
}

// best is the least cost that any method found for a seed.
func (b block) best(seed int) float64 {
	best := math.Inf(1)
	for _, runs := range b.runs {
		if seed < len(runs) && runs[seed].Failure == "" {
			best = min(best, runs[seed].Cost)
		}
	}
	return best
}

func (b block) table(w *strings.Builder) {
	candidates := geometricMean(b.runs[0], func(r result) float64 { return float64(r.Candidates) })
	fmt.Fprintf(w, "\n## %d queries\n\nSeeds 1 to %d, about %s candidates, deadline %s.\n\n", b.queries, b.seeds, short(candidates, 2), seconds(b.deadline.Seconds()))
	header(w, "Method", "Solver", "Proven", "Time", "First plan", "To 1%", "Gap", "Excess", "Peak memory")
	for i, m := range b.methods {
		runs := b.runs[i]
		if k := slices.IndexFunc(runs, func(r result) bool { return r.Failure != "" }); k >= 0 {
			row(w, m.Label, m.Solver, "no plan: "+runs[k].Failure, "", "", "", "", "", "")
			continue
		}
		proven, gap, excess, memory := 0, 0.0, 0.0, 0.0
		for seed, r := range runs {
			if gap, excess, memory = max(gap, r.Gap), max(excess, r.Cost/b.best(seed)-1), max(memory, r.PeakMB); r.Proven {
				proven++
			}
		}
		until := func(gap float64) string {
			return seconds(geometricMean(runs, func(r result) float64 { return r.secondsTo(gap) }))
		}
		cells := []string{
			m.Label, m.Solver, fmt.Sprintf("%d of %d", proven, len(runs)), seconds(geometricMean(runs, duration)),
			until(1), until(0.01), percent(gap), percent(excess), short(memory, 2) + " MB",
		}
		if m.Strategy != coplan.Exact {
			cells[1], cells[2], cells[5], cells[6] = "", "", "", ""
		}
		row(w, cells...)
	}
	unproven := func(r result) bool { return !r.Proven }
	if tuned, plain := b.runs[0], b.runs[1]; !slices.ContainsFunc(tuned, unproven) && len(plain) == len(tuned) {
		qualifier := ""
		if slices.ContainsFunc(plain, unproven) {
			qualifier = "more than "
		}
		fmt.Fprintf(w, "\nThe proof is %s%s times faster than the plain model's. Building contexts and models takes %s of it.\n", qualifier,
			short(geometricMean(plain, duration)/geometricMean(tuned, duration), 2),
			percent(geometricMean(tuned, func(r result) float64 { return r.BuildSeconds / r.Seconds })))
	}
}

func duration(r result) float64 { return r.Seconds }

func anatomyTables(w *strings.Builder, blocks []block, parts []anatomy) {
	w.WriteString("\n## What each part is worth\n\nOn the first seed. Edges measure [the space](search.md#the-space); a private subtree reads no source and nothing shareable.\n\n")
	header(w, "Queries", "Edges", "After reductions", "Components", "Edges in the largest", "Edges in private subtrees")
	for _, a := range parts {
		row(w, strconv.Itoa(a.queries), strconv.Itoa(a.edges), strconv.Itoa(a.reduced), strconv.Itoa(a.components),
			percent(float64(a.largest)/float64(a.reduced)), percent(float64(a.private)/float64(a.reduced)))
	}
	w.WriteString("\nThe whole models, as `coplan export` writes them. The last column is when the staged search had a gap as small as that root LP leaves, or 0.01%.\n\n")
	header(w, "Queries", "Formulation", "Variables", "Rows", "Root LP / best plan", "LP time", "The search")
	for i, a := range parts {
		for k, m := range []whole{a.flow, a.plain} {
			if m.variables == 0 {
				continue
			}
			share, search := m.rootLP/blocks[i].best(0), ""
			ratio := short(100*share, 5) + "%"
			if m.rootLP == 0 {
				ratio = "not solved"
			} else if k == 0 {
				search = seconds(blocks[i].runs[0][0].secondsTo(max(1-share, 1e-4)))
			}
			row(w, strconv.Itoa(a.queries), []string{"flow", "plain"}[k], strconv.Itoa(m.variables), strconv.Itoa(m.rows), ratio, seconds(m.seconds), search)
		}
	}
}
