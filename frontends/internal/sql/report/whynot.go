package report

import (
	"cmp"
	"io"

	"github.com/coplan/coplan/frontends/internal/prices"
	"github.com/coplan/coplan/frontends/internal/whynot"
	"github.com/coplan/coplan/internal/human"
)

// WriteCandidates lists every candidate by its id, marking those that the plan runs.
func (r *Report) WriteCandidates(w io.Writer) error {
	p, marks := r.printer(w), map[string]string{}
	for _, n := range r.Selection.Nodes {
		marks[n.Candidate] = "*"
	}
	p.linef("Candidates (* runs in the plan)")
	for _, g := range r.Memo.Groups {
		p.linef("  %s: %s", g.ID, g.Label)
		for _, c := range g.Candidates {
			from := ""
			for _, in := range c.Inputs {
				from += " ← " + in.Group
			}
			p.linef("    %1s %-30s %s%s", marks[c.ID], c.ID, c.Label, from)
		}
	}
	p.linef("")
	return p.out.Flush()
}

// WriteWhyNot compares the plan with the one that runs a candidate.
func (r *Report) WriteWhyNot(w io.Writer, why *whynot.Answer) error {
	p := r.printer(w)
	p.linef("")
	p.linef("Why not %s?", why.Candidate)
	switch {
	case why.Plan == nil:
		p.linef("  No legal plan runs it: %s", why.Forbidden)
		return p.out.Flush()
	case whynot.Runs(r.Selection, why.Candidate):
		p.linef("  The plan runs it already.")
		return p.out.Flush()
	}
	extra, direction := why.Plan.Cost-r.Selection.Cost, "more"
	if extra < 0 {
		extra, direction = -extra, "less"
	}
	p.linef("  With it, the best plan found costs %s a month: %s (%s) %s.",
		prices.Money(why.Plan.Cost), prices.Money(extra), human.Percent(extra, r.Selection.Cost), direction)
	if why.Plan.LowerBound > r.Selection.Cost {
		p.linef("  Every plan that runs it is proven dearer. That plan is:")
	} else {
		p.linef("  The search has not told the two apart; a smaller --gap may. That plan is:")
	}
	return cmp.Or(p.out.Flush(), New(r.Space, why.Plan).WritePlans(w))
}
