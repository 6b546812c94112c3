package report

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
)

// maxIndent keeps a very deep plan from printing mostly spaces.
const maxIndent = 240

type printer struct {
	*Selection
	out        *bufio.Writer
	candidates map[string]*memo.Candidate
	shown      []bool
}

// Text writes a tree for each query, then the cost and what is proven of it.
func Text(w io.Writer, m *memo.Memo, s *Selection) error {
	p := printer{s, bufio.NewWriter(w), map[string]*memo.Candidate{}, make([]bool, len(s.Nodes))}
	for g := range m.Groups {
		for i := range m.Groups[g].Candidates {
			p.candidates[m.Groups[g].Candidates[i].ID] = &m.Groups[g].Candidates[i]
		}
	}
	for i := range m.Queries {
		p.query(&m.Queries[i], s.Queries[i])
	}
	p.summary()
	return p.out.Flush()
}

func (p *printer) line(text string) { fmt.Fprintln(p.out, human.Plain(text)) }

func (p *printer) query(q *memo.Query, r QueryReport) {
	p.line(strings.TrimSpace(q.ID + "  " + q.Label))
	latency := fmt.Sprintf("latency %.4g ms", r.LatencyMS)
	if q.MaxLatencyMS != nil {
		latency += fmt.Sprintf(" of %.4g allowed", *q.MaxLatencyMS)
	}
	p.line("  " + Schedule(q.Schedule) + "; " + latency + "; " + Guarantee(r))
	p.tree("  ", Roots(q, p.Selection))
	p.line("")
}

// Schedule says in words how often a query runs.
func Schedule(s memo.Schedule) string {
	switch {
	case s.PerSecond != nil:
		return fmt.Sprintf("%.4g a second", *s.PerSecond)
	case s.Times != nil:
		return fmt.Sprintf("%.4g times", *s.Times)
	case s.StepMS > 0:
		return fmt.Sprintf("every %s, over %s in steps of %s", human.Span(s.EveryMS), human.Span(s.SpanMS), human.Span(s.StepMS))
	}
	return "every " + human.Span(s.EveryMS)
}

func (p *printer) tree(indent string, nodes []int) {
	for i, id := range nodes {
		branch, below := "├─ ", "│  "
		if i == len(nodes)-1 {
			branch, below = "└─ ", "   "
		}
		if len(indent) > maxIndent {
			below = ""
		}
		n := &p.Nodes[id]
		head := fmt.Sprintf("%s%s#%d %s", indent, branch, id, n.Candidate)
		if p.shown[id] {
			p.line(head + "  (the same run as above)")
			continue
		}
		p.shown[id] = true
		p.line(head + p.notes(n))
		p.tree(indent+below, n.Inputs)
	}
}

func (p *printer) notes(n *Node) string {
	c := p.candidates[n.Candidate]
	var notes []string
	if c.Label != "" {
		notes = append(notes, c.Label)
	}
	switch {
	case c.Timing == memo.AtIngestion:
		notes = append(notes, "at ingestion")
	case c.Keep == memo.KeepAlways:
		notes = append(notes, "kept")
	case c.Keep == memo.KeepEvaluation:
		notes = append(notes, "materialized")
	}
	if c.Panes != nil {
		notes = append(notes, fmt.Sprintf("%d × %s panes", n.Panes, human.Span(c.Panes.WidthMS)))
	} else if w := n.Window; w != nil && w.OffsetMS > 0 {
		notes = append(notes, fmt.Sprintf("scans %s, ending %s ago", human.Span(w.WidthMS), human.Span(w.OffsetMS)))
	} else if w != nil {
		notes = append(notes, "scans "+human.Span(w.WidthMS))
	}
	text := ""
	if len(notes) > 0 {
		text = "  [" + strings.Join(notes, ", ") + "]"
	}
	text += "  " + human.Percent(n.Cost, p.Cost)
	if len(n.Queries) > 1 {
		text += "  SHARED by " + human.Names(n.Queries)
	}
	return text
}

func (p *printer) summary() {
	if o := p.Objective; o != nil {
		p.line(fmt.Sprintf("Objective        %s %s, and then the cost", o.Name, Amount(o.Name, o.Value)))
	}
	p.line(fmt.Sprintf("Cost per second  %.6g", p.Cost))
	for _, term := range Terms(p.CostByTerm) {
		p.line(fmt.Sprintf("  %-14s %-11.4g %s", term.Name, term.Cost, human.Percent(term.Cost, p.Cost)))
	}
	if p.RequestFees > 0 {
		p.line(fmt.Sprintf("Request fees     %.6g, beside the cost", p.RequestFees))
	}
	if saving := p.AloneCost - p.Cost; saving >= -1e-9*p.Cost {
		p.line(fmt.Sprintf("Each query alone %.6g; planning them together saves %s", p.AloneCost, human.Percent(max(0, saving), p.AloneCost)))
	} else if len(p.Limits)+len(p.Constraints) > 0 || p.Objective != nil {
		p.line(fmt.Sprintf("Each query alone %.6g, at its cheapest and with no limits", p.AloneCost))
	} else {
		p.line(fmt.Sprintf("Each query alone %.6g, which is less than this plan", p.AloneCost))
	}
	p.resources()
	p.constraints()
	p.changes()
	for _, f := range p.Facts {
		p.line(fmt.Sprintf("Relies on        %s of %s, at #%d", f.Fact, f.Group, f.Node))
	}
	if n := len(p.Pruned); n > 0 {
		p.line("Pruned           " + human.Count(n, "candidate", "candidates") + "; --json says why")
	}
	for _, warning := range p.Warnings {
		p.line("Warning          " + warning)
	}
	p.line("Status           " + StatusLine(p.Selection))
}

func (p *printer) resources() {
	for i, r := range Resources(p.Selection) {
		if i == 0 {
			p.line("Resources")
		}
		p.line(fmt.Sprintf("  %-14s %s", r.Name, r.Text))
	}
}

func (p *printer) constraints() {
	width := 14
	for _, c := range p.Constraints {
		width = max(width, min(len(c.ID), 40))
	}
	for i, c := range p.Constraints {
		if i == 0 {
			p.line("Constraints")
		}
		p.line(fmt.Sprintf("  %-*s %s", width, c.ID, c))
	}
}

func (p *printer) changes() {
	c := p.Changes
	if c == nil {
		return
	}
	p.line(fmt.Sprintf("Changes          %d to build, %d to keep, %d to drop", len(c.Build), len(c.Keep), len(c.Drop)))
	for _, list := range ChangeLists(c) {
		for _, id := range list.IDs {
			p.line(fmt.Sprintf("  %-14s %s", list.Verb, id))
		}
	}
}

// StatusLine says in one line what is proven of a plan, and what that took.
func StatusLine(s *Selection) string {
	text := strings.ReplaceAll(string(s.Status), "_", " ")
	// The tolerance of limits and constraints leaves gaps near 1e-9, which are shown as 0.
	gap := human.Percent(math.Round(s.Gap()*1e8), 1e8)
	switch o := s.Objective; {
	case o != nil && (o.LowerBound > 0 || s.Gap() == 0):
		text += fmt.Sprintf(": gap %s to the lower bound %s of %s", gap, Amount(o.Name, o.LowerBound), o.Name)
		if s.Status != Optimal && s.Gap() <= lp.DefaultGap {
			text += ", but a plan that ties in it may cost less"
		}
	case s.LowerBound > 0 || s.Status == Optimal:
		text += fmt.Sprintf(": gap %s to the lower bound %.6g", gap, s.LowerBound)
	default:
		text += ": no lower bound is proven"
	}
	if s.Search.Strategy != "" {
		took := max(time.Duration(s.Search.TotalMS*float64(time.Millisecond)).Round(time.Millisecond), time.Millisecond)
		text += " (" + strings.TrimPrefix(fmt.Sprintf("%s, %v", s.Search.Solver, took), ", ") + ")"
	}
	return text
}

// Workers writes what each method of the search did, as a table. Gains are shares of what is minimized.
func Workers(w io.Writer, s *Selection) error {
	out, whole := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), Minimized(s).Value
	fmt.Fprintln(out, "worker\tsteps\twork\tplans\tcost gain\tbound gain\t")
	for _, worker := range s.Search.Workers {
		var found []string
		if worker.Name == s.Search.PlanBy {
			found = append(found, "found the plan")
		}
		if worker.Name == s.Search.BoundBy {
			found = append(found, "found the bound")
		}
		fmt.Fprintf(out, "%s\t%d\t%.3f\t%d\t%s\t%s\t%s\n", worker.Name, worker.Steps, worker.Work, worker.Plans,
			human.Percent(worker.CostGain, whole), human.Percent(worker.BoundGain, whole), strings.Join(found, ", "))
	}
	return out.Flush()
}
