package explain

import (
	"io"
	"strings"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/prices"
	"github.com/coplan/coplan/frontends/internal/whynot"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/report"
)

// WriteWhyNot compares the plan with the one that runs the candidate.
func (r *Report) WriteWhyNot(w io.Writer, why *whynot.Answer) error {
	p := r.printer(w)
	p.linef("")
	p.linef("Why not %s?", why.Candidate)
	op := r.Catalog.Ops[why.Candidate]
	p.linef("  %s: %s", p.short(op.Group.Label), describe(op.Candidate))
	switch best, forced := r.Selection, why.Plan; {
	case forced == nil:
		p.linef("  No legal plan runs it: %s", why.Forbidden)
	case whynot.Runs(r.Selection, why.Candidate):
		p.linef("  The plan runs it already.")
	default:
		extra, direction := forced.Cost-best.Cost, "more"
		if extra < 0 {
			extra, direction = -extra, "less"
		}
		p.linef("  With it, the best plan found costs %s a month: %s (%s) %s.", prices.Money(forced.Cost),
			prices.Money(extra), human.Percent(extra, best.Cost), direction)
		if o := forced.Objective; o != nil {
			p.linef("  Its %s is %s, against %s.", o.Name, report.Amount(o.Name, o.Value), report.Amount(o.Name, best.Objective.Value))
		} else if forced.LowerBound > best.Cost {
			p.linef("  Every plan that runs it is proven dearer.")
		} else {
			p.linef("  The search has not told the two apart; a smaller --gap or a longer --deadline may.")
		}
		p.changes(forced)
	}
	return p.out.Flush()
}

// changes tells how the queries that depend on a new candidate would run.
func (p *printer) changes(forced *coplan.Selection) {
	other := *p.Report
	other.Selection = forced
	q := other.printer(p.out) // bufio hands a buffered writer back as it is.
	before, changed := map[[2]string]bool{}, map[string]bool{}
	for _, n := range p.Selection.Nodes {
		for _, id := range n.Queries {
			before[[2]string{id, n.Candidate}] = true
		}
	}
	for _, n := range forced.Nodes {
		for _, id := range n.Queries {
			changed[id] = changed[id] || !before[[2]string{id, n.Candidate}]
		}
	}
	var changing []string
	for i, query := range p.Catalog.Memo.Queries {
		if !changed[query.ID] {
			continue
		}
		if changing = append(changing, query.ID); len(changing) <= shownItems || p.All {
			p.linef("  %s would change (%s):", query.ID, accuracy(forced.Queries[i].Accuracy))
			q.derivation(forced.Outputs[query.Outputs[0].ID], false)
		}
	}
	if len(changing) > shownItems && !p.All {
		p.linef("  %s (--all shows them)", human.First(shownItems, changing)[shownItems])
	}
}

func describe(c *memo.Candidate) string {
	text := c.Label
	if c.Keep == memo.KeepEvaluation {
		text += ", materialized"
	}
	if c.Error != nil {
		text += "; " + accuracy(c.Error)
	}
	return text
}

// WriteCandidates lists every candidate by its id, marking those that the plan runs.
func (r *Report) WriteCandidates(w io.Writer) error {
	p, chosen := r.printer(w), map[string]bool{}
	for _, n := range r.Selection.Nodes {
		chosen[n.Candidate] = true
	}
	p.linef("Candidates (* runs in the plan)")
	for _, g := range r.Catalog.Memo.Groups {
		p.linef("  %s: %s", g.ID, p.short(g.Label))
		for i, c := range g.Candidates {
			mark := " "
			if chosen[c.ID] {
				mark = "*"
			}
			p.linef("    %s %-38s %s%s", mark, c.ID, describe(&g.Candidates[i]), p.reads(&g.Candidates[i]))
		}
	}
	p.linef("")
	return p.out.Flush()
}

// reads tells a candidate's inputs, and who may read it.
func (p *printer) reads(c *memo.Candidate) string {
	var inputs []string
	for _, in := range c.Inputs {
		text := in.Group
		if in.Window != nil {
			text += "[" + span(in.Window) + "]"
		}
		if len(in.Unbounded) > 0 {
			text += " with no " + strings.Join(in.Unbounded, " or ") + " error"
		}
		inputs = append(inputs, text)
	}
	text := ""
	if len(inputs) > 0 {
		text = " ← " + strings.Join(inputs, ", ")
	}
	if allowed := c.Readers.AllowedOutputs; allowed != nil {
		text += "; only for " + strings.ReplaceAll(p.names(allowed), ".out", "")
	}
	return text
}
