// Package explain tells a PromQL plan in the user's own queries and in money.
package explain

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/prices"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/recording"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/report"
	"github.com/coplan/coplan/report/page"
)

// How much is shown unless Report.All is set.
const (
	shownItems = 12
	shownSteps = 4
	shownRunes = 110
)

// Report is a plan and what it was made from.
type Report struct {
	Workload  *workload.Workload
	Catalog   *planner.Catalog
	Selection *coplan.Selection
	PriceList string
	// AsWritten is the cost of evaluating each query by itself from raw samples, or 0 if they are not retained.
	AsWritten float64
	// Rules is the cost of the rule files before and after coplan-promql rules, if known.
	Rules *Change
	// Options are what can be deployed on stock Prometheus.
	Options []recording.Choice
	// All shows every query and shared result, with nothing cut short.
	All bool
}

// Change is two costs per second.
type Change struct {
	Before float64 `json:"cost_per_second_before"`
	After  float64 `json:"cost_per_second_after"`
}

// Assumptions lists all that was guessed.
func (r *Report) Assumptions() []string {
	return slices.Concat(r.Catalog.Sizes.Assumptions(r.names), r.Workload.Assumptions)
}

type printer struct {
	*Report
	out     *bufio.Writer
	origins map[string]workload.Origin
	// numbers are the marks by which shared nodes are referred to.
	numbers map[int]int
	// readers counts the inputs that each node serves.
	readers []int
}

func (r *Report) printer(w io.Writer) *printer {
	p := &printer{Report: r, out: bufio.NewWriter(w), origins: map[string]workload.Origin{}}
	for _, q := range r.Workload.Queries {
		p.origins[q.ID] = q.Origin
	}
	p.readers = make([]int, len(r.Selection.Nodes))
	for _, n := range r.Selection.Nodes {
		for _, in := range n.Inputs {
			p.readers[in]++
		}
	}
	return p
}

// op is what a node of the plan does.
func (p *printer) op(id int) *planner.Op { return p.Catalog.Ops[p.Selection.Nodes[id].Candidate] }

func (p *printer) linef(format string, args ...any) {
	fmt.Fprintln(p.out, human.Plain(fmt.Sprintf(format, args...)))
}

// Write writes the report as text.
func (r *Report) Write(w io.Writer) error {
	p := r.printer(w)
	if len(r.Options) > 0 {
		for _, row := range recording.Table(r.Options) {
			p.linef("%s", row)
		}
		if r.Rules != nil {
			p.linef("coplan-promql rules writes the rules, and says why it leaves an expression alone.")
		}
		p.linef("The plan below needs an engine that shares results and keeps panes, which Prometheus is not.")
		p.linef("")
	}
	p.sharedResults()
	p.queries()
	p.list("Assumed (coplan-promql stats measures the data)", r.Assumptions(), true)
	p.list("Notes", slices.Concat(r.Workload.Skipped(), r.Selection.Warnings), r.All)
	p.costs()
	return p.out.Flush()
}

func (p *printer) list(title string, items []string, all bool) {
	if len(items) == 0 {
		return
	}
	p.linef("%s", title)
	if len(items) > shownItems && !all {
		items = human.First(shownItems, items)
		items[shownItems] += " (--all shows them)"
	}
	for _, item := range items {
		p.linef("  %s", item)
	}
	p.linef("")
}

func (p *printer) queries() {
	order := make([]int, len(p.Selection.Queries))
	for i := range order {
		order[i] = i
	}
	if len(order) <= shownItems || p.All {
		p.linef("Queries")
	} else {
		slices.SortStableFunc(order, func(a, b int) int {
			return cmp.Compare(p.Selection.Queries[b].Cost, p.Selection.Queries[a].Cost)
		})
		p.linef("Queries: the %d dearest of %d (--all shows every one)", shownItems, len(order))
		order = order[:shownItems]
	}
	for _, i := range order {
		q, result := &p.Catalog.Memo.Queries[i], p.Selection.Queries[i]
		facts := []string{report.Schedule(q.Schedule), accuracy(result.Accuracy), prices.Money(result.Cost) + " a month"}
		if q.MaxLatencyMS != nil {
			facts = append(facts, fmt.Sprintf("%.3g ms of %g allowed", result.LatencyMS, *q.MaxLatencyMS))
		}
		source := p.Workload.Queries[i]
		if source.Kind == workload.Panel && source.Origin.Group != "" {
			facts = append(facts, "dashboard "+source.Origin.Group)
		}
		if source.Kind != workload.Plain || len(p.Workload.Files) > 1 {
			facts = append(facts, source.Origin.String())
		}
		p.linef("  %s: %s", q.ID, p.short(q.Label))
		p.linef("      %s", strings.Join(facts, "; "))
		p.derivation(p.Selection.Outputs[q.Outputs[0].ID], false)
	}
	p.linef("")
}

func accuracy(e *memo.Error) string {
	switch {
	case e == nil:
		return "exact"
	case e.FailureProbability == 0:
		return fmt.Sprintf("%s error ≤ %.3g", e.Kind, e.Bound)
	}
	return fmt.Sprintf("%s error ≤ %.3g with probability %.10g", e.Kind, e.Bound, 1-e.FailureProbability)
}

func (p *printer) costs() {
	s := p.Selection
	p.linef("Cost a month of %s, at the prices of %s", human.Count(len(s.Queries), "query", "queries"), p.PriceList)
	row := func(name string, cost float64) {
		p.linef("  %-18s %10s%s", name, prices.Money(cost), share(cmp.Or(p.AsWritten, s.AloneCost), cost))
	}
	if p.AsWritten != 0 {
		row("as written", p.AsWritten)
	}
	row("each planned alone", s.AloneCost)
	row("planned together", s.Cost)
	if s.RequestFees > 0 {
		p.linef("  request fees, beside these: %s", prices.Money(s.RequestFees))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Catalog.Memo.Limits)) {
		p.linef("Limit: %s %s of %s", name, report.Amount(name, s.Resources[name]), report.Amount(name, p.Catalog.Memo.Limits[name]))
	}
	if o := s.Objective; o != nil {
		p.linef("Minimized before the cost: %s %s", o.Name, report.Amount(o.Name, o.Value))
	}
	p.linef("Status: %s", page.Status(s))
}

// share says how much less or more after is; "" if hardly any.
func share(before, after float64) string {
	switch {
	case after < before*(1-1e-4):
		return "  saves " + human.Percent(before-after, before)
	case after > before*(1+1e-4):
		return "  adds " + human.Percent(after-before, before)
	}
	return ""
}

func (p *printer) short(text string) string {
	if runes := []rune(text); len(runes) > shownRunes && !p.All {
		return string(runes[:shownRunes-1]) + "…"
	}
	return text
}

func (r *Report) names(ids []string) string {
	if r.All {
		return strings.Join(ids, ", ")
	}
	return human.Names(ids)
}
