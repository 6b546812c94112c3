// Package report tells a SQL plan in the user's own tables and in money.
package report

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/prices"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/human"
	planreport "github.com/coplan/coplan/report"
)

// Report is a plan and what it was made from.
type Report struct {
	*space.Space
	Selection *coplan.Selection
	// Roots has the plan of each query.
	Roots     []*space.Step
	PriceList string
}

// New reads a selection from the space's memo.
func New(s *space.Space, selected *coplan.Selection) *Report {
	return &Report{Space: s, Selection: selected, Roots: s.Steps(selected)}
}

// QueryFacts is what the plan says of one query, beyond the plan file's own keys.
type QueryFacts struct {
	ID string `json:"id"`
	// Incremental is set if results follow the input, with no operator that waits for its end.
	Incremental bool `json:"incremental"`
	// BlockedBy lists the operators that wait, lowest first.
	BlockedBy []string `json:"blocked_by,omitempty"`
	// Opaque says why the query runs as written.
	Opaque string `json:"opaque,omitempty"`
}

// Facts describes each query.
func (r *Report) Facts() []QueryFacts {
	facts := make([]QueryFacts, len(r.Roots))
	for i, q := range r.Queries {
		blockers := lists.Map(r.Roots[i].Blockers(), func(s *space.Step) string { return s.Label })
		facts[i] = QueryFacts{ID: q.ID, Incremental: len(blockers) == 0, BlockedBy: blockers, Opaque: q.Opaque}
	}
	return facts
}

// Summary says in a few words whether the query is incremental.
func (f QueryFacts) Summary() string {
	switch {
	case f.Opaque != "":
		return "opaque"
	case f.Incremental:
		return "incremental"
	}
	return "blocks at: " + strings.Join(human.First(1, f.BlockedBy), ", ")
}

type printer struct {
	*Report
	out *bufio.Writer
	// shared lists the steps that are kept, and readers counts their direct readers.
	shared  []*space.Step
	readers map[*space.Step]int
	// sharers are the steps that stand in for work by reading a shared result.
	sharers []*space.Step
}

func (r *Report) printer(w io.Writer) *printer {
	steps := space.StepsOf(r.Roots...)
	p := &printer{Report: r, out: bufio.NewWriter(w), shared: lists.Keep(steps, (*space.Step).Shared), readers: map[*space.Step]int{}}
	p.sharers = lists.Keep(steps, func(s *space.Step) bool { return s.Replaces > 0 })
	for _, in := range lists.FlatMap(steps, func(s *space.Step) []*space.Step { return s.Inputs }) {
		p.readers[in]++
	}
	return p
}

func (p *printer) linef(format string, args ...any) {
	fmt.Fprintln(p.out, human.Plain(fmt.Sprintf(format, args...)))
}

// Write writes the report as text.
func (r *Report) Write(w io.Writer) error {
	p := r.printer(w)
	p.plans(true)
	p.list("Assumed (coplan-sql stats measures the data)", r.Assumptions)
	p.list("Notes", slices.Concat(r.Notes, r.Selection.Warnings))
	p.list("Limits", r.limits())
	p.costs()
	return p.out.Flush()
}

// WritePlans writes just the operators, with no costs.
func (r *Report) WritePlans(w io.Writer) error {
	p := r.printer(w)
	p.plans(false)
	return p.out.Flush()
}

func (p *printer) plans(money bool) {
	if len(p.shared) > 0 {
		p.linef("Shared results")
	}
	for i, s := range p.shared {
		p.linef("  [%d] %s", i+1, s.Label)
		facts := fmt.Sprintf("for %s; %s", strings.Join(s.Node.Queries, ", "), human.Count(p.readers[s], "reader", "readers"))
		if s.Kind == space.Spool {
			facts += "; buffers " + rows(s.Rows)
		} else {
			facts += fmt.Sprintf("; built at ingestion, keeps %d panes", s.Node.Panes)
		}
		if money {
			facts += "; " + p.worth(s)
		}
		p.linef("      %s", facts)
		p.tree("      ", s.Inputs[0], "")
		p.linef("")
	}
	p.linef("Queries")
	for i, f := range p.Facts() {
		q, result := p.Queries[i], p.Selection.Queries[i]
		facts := []string{planreport.Schedule(q.Schedule), "exact"}
		if e := result.Accuracy; e != nil {
			facts[1] = fmt.Sprintf("%s error ≤ %.3g with probability %.3g", e.Kind, e.Bound, 1-e.FailureProbability)
		}
		if money {
			latency := fmt.Sprintf("about %s ms", figure(result.LatencyMS))
			if q.MaxLatency > 0 {
				latency += fmt.Sprintf(" of %s allowed", human.Span(q.MaxLatency.Milliseconds()))
			}
			facts = append(facts, latency, prices.Money(result.Cost)+" a month", q.Place)
		}
		p.linef("  %s: %s", q.ID, strings.Join(facts, "; "))
		p.linef("      %s", f.Summary())
		p.tree("      ", p.Roots[i], "")
		p.linef("")
	}
}

// worth says what a shared result costs, and what its readers would pay more without it.
func (p *printer) worth(shared *space.Step) string {
	cost, instead := p.ownCost(shared, shared), 0.0
	for _, s := range p.sharers {
		reading, from := 0.0, s
		for ; !slices.Contains(p.shared, from); from = from.Inputs[0] {
			reading += from.Node.Cost
		}
		if from == shared {
			instead += s.Replaces - reading
		}
	}
	return fmt.Sprintf("costs %s and saves %s a month", prices.Money(cost), prices.Money(max(0, instead-cost)))
}

// ownCost is the cost of s within a shared result, as if that read no other.
func (p *printer) ownCost(s, shared *space.Step) float64 {
	if s.Node == nil || s.Replaces > 0 || s != shared && slices.Contains(p.shared, s) {
		return s.Replaces
	}
	return s.Node.Cost + lists.Sum(s.Below(), func(in *space.Step) float64 { return p.ownCost(in, shared) })
}

// maxIndent keeps a very deep plan from printing mostly spaces.
const maxIndent = 240

// tree writes s on a line that starts with indent, and its inputs under it.
func (p *printer) tree(indent string, s *space.Step, role string) {
	label, below := s.Label, s.Below()
	if len(s.Inputs) == 1 {
		if n := slices.Index(p.shared, s.Inputs[0]); n >= 0 {
			label, below = strings.Replace(label, string(space.ReadSpool), fmt.Sprintf("read [%d]", n+1), 1), below[1:]
			if s.Kind != space.ReadSpool {
				label += fmt.Sprintf(" from [%d]", n+1)
			}
		}
	}
	if s.Workers > 1 {
		label += fmt.Sprintf("  (%s; %d workers, batches of %d)", rows(s.Rows), s.Workers, s.Batch)
	} else if s.Kind != space.Opaque {
		label += "  (" + rows(s.Rows) + ")"
	}
	p.linef("%s%s%s", indent, role, label)
	indent = strings.NewReplacer("├─ ", "│  ", "└─ ", "   ").Replace(indent)
	if len(indent) > maxIndent {
		indent = string([]rune(indent)[:len([]rune(indent))-3])
	}
	for i, in := range below {
		branch, role := "├─ ", ""
		if i == len(below)-1 {
			branch = "└─ "
		}
		if sub := i - len(below) + len(s.Subqueries); sub >= 0 {
			if role = "subquery, once: "; len(s.Subqueries[sub].Outer) > 0 {
				role = "subquery, per row: "
			}
		}
		p.tree(indent+branch, in, role)
	}
}

// figure writes a number to three digits.
func figure(x float64) string {
	rounded, err := strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64)
	if err != nil || x >= 1e12 {
		return fmt.Sprintf("%.3g", x)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func rows(n float64) string {
	for i, suffix := range []string{"G", "M", "k"} {
		if size := math.Pow10(9 - 3*i); n >= size*0.9995 {
			return figure(n/size) + suffix + " rows"
		}
	}
	return human.Count(int(n+0.5), "row", "rows")
}

func (p *printer) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	p.linef("%s", title)
	for _, item := range items {
		p.linef("  %s", syntax.OneLine(item))
	}
	p.linef("")
}

// limits shows the plan's use of each resource that is limited.
func (r *Report) limits() []string {
	return lists.Map(slices.Sorted(maps.Keys(r.Memo.Limits)), func(name string) string {
		return fmt.Sprintf("%s: %s of %s allowed", name, planreport.Amount(name, r.Selection.Resources[name]), planreport.Amount(name, r.Memo.Limits[name]))
	})
}

func (p *printer) costs() {
	s := p.Selection
	p.linef("Cost a month of %s, at the prices of %s", human.Count(len(s.Queries), "query", "queries"), p.PriceList)
	p.linef("  each planned alone %10s", prices.Money(s.AloneCost))
	if saving := s.AloneCost - s.Cost; saving > 1e-9*s.Cost {
		p.linef("  planned together   %10s  saves %s", prices.Money(s.Cost), human.Percent(saving, s.AloneCost))
	} else {
		p.linef("  planned together   %10s", prices.Money(s.Cost))
	}
	p.linef("Status: %s", planreport.StatusLine(s))
}
