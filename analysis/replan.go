package analysis

import (
	"context"
	"slices"
	"sync"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/report"
	"github.com/coplan/coplan/search"
)

// NewProblem validates a memo. from, unless nil, is an earlier plan: its state counts as deployed, and it is the first.
func NewProblem(ctx context.Context, m *memo.Memo, rules check.Options, from *report.Selection, opts search.Options) (Problem, error) {
	opts = opts.WithDefaults()
	checker, err := check.New(par.WithThreads(ctx, opts.Threads), deployedBy(m, from), rules)
	if err != nil {
		return Problem{}, err
	}
	if from != nil {
		opts.Start = choicesOf(checker.Index, from)
	}
	return Problem{report.Source{Checker: checker, Memo: m, From: from, Threads: opts.Threads}, opts}, nil
}

// Search searches the regions of the memo that the earlier plan does not settle. It also returns the proofs of all.
func (p Problem) Search(ctx context.Context) (out *search.Outcome, proofs []string, err error) {
	opts := p.Options
	if !p.hasRegions() {
		out, err = p.run(ctx, opts)
		return out, nil, err
	}
	find := sync.OnceValues(func() (*regions, error) { return findRegions(par.WithThreads(ctx, opts.Threads), p.Checker) })
	switch {
	case p.From != nil:
		if regions, err := find(); err == nil {
			opts.Settled = regions.settled(ctx, p.From.Proofs, opts.Start, opts.Gap)
		}
	case opts.Threads > 1 && work.Left(ctx) == work.Endless: // a limit would race it
		go func() { _, _ = find() }() // on the thread that the search does not need at first
	default:
		_, _ = find()
	}
	out, err = p.run(ctx, opts)
	regions, stopped := find()
	if err != nil || stopped != nil {
		return out, nil, err
	}
	if out.Plan != nil && len(opts.Settled) > 0 {
		p.inheritSolo(out.Solo, opts.Settled)
		out.Pruned = p.inheritPruned(out.Pruned, regions.groups(opts.Settled))
	}
	return out, regions.proofs(out.Parts), nil
}

// hasRegions reports whether the memo's regions are independent, and fingerprints cover all that is asked of them.
func (p Problem) hasRegions() bool {
	c := p.Checker
	exact := p.Options.Strategy == search.Exact && p.Options.Formulation == search.Flow
	return exact && c.Accuracy == accuracy.Of(c.Index.ErrorBudget) && len(c.Limits)+len(c.Constraints) == 0 && !c.BreaksTies
}

// inheritSolo takes from the earlier plan what each settled query would cost by itself.
func (p Problem) inheritSolo(solo map[int32]float64, settled []search.Bounded) {
	earlier := map[string]float64{}
	for _, q := range p.From.Queries {
		earlier[q.ID] = q.AloneCost
	}
	for _, part := range settled {
		for _, root := range part.Plan.Roots {
			if cost := earlier[p.Checker.Index.Queries[root.Query].ID]; cost > 0 {
				solo[root.Query] = cost
			}
		}
	}
}

// inheritPruned takes the earlier plan's word on the settled groups, which the search
// has called unreachable. Its own list is in the memo's order, and so is the result.
func (p Problem) inheritPruned(own []contexts.Pruned, settled []bool) (all []contexts.Pruned) {
	earlier := make([]*report.Pruned, len(p.Checker.Index.Candidates))
	for k, pruned := range p.From.Pruned {
		if candidate, ok := p.Checker.Index.Find(pruned.Candidate); ok {
			earlier[candidate] = &p.From.Pruned[k]
		}
	}
	all = own[:0]
	for k := range p.Checker.Index.Candidates {
		c := &p.Checker.Index.Candidates[k]
		if len(own) == 0 || own[0].Candidate != c.ID {
			continue
		}
		switch {
		case !settled[c.Group]:
			all = append(all, own[0])
		case earlier[k] != nil:
			all = append(all, contexts.Pruned(*earlier[k]))
		}
		own = own[1:]
	}
	return all
}

// deployedBy returns a memo in which an earlier plan's candidates are deployed too, but for
// those that it shows to have kept nothing. Only one with keep: always is the cheaper for it.
func deployedBy(m *memo.Memo, from *report.Selection) *memo.Memo {
	if m == nil || from == nil {
		return m
	}
	next := *m
	next.Deployed = slices.Clone(m.Deployed)
	for _, n := range from.Nodes {
		plain := n.Context.Kind != "" && n.Context != plan.Context{Kind: plan.InShared, ID: n.Candidate}
		if !plain && n.Keep != memo.KeepEvaluation {
			next.Deployed = append(next.Deployed, n.Candidate)
		}
	}
	return &next
}

// choicesOf returns what an earlier plan chose, wherever the memo still has its candidates and outputs.
func choicesOf(ix *memo.Index, from *report.Selection) plan.Chooser {
	chosen := make(plan.Choices, 2*len(from.Nodes))
	var read func(k plan.ContextID, n int)
	read = func(k plan.ContextID, n int) {
		candidate, ok := ix.Find(from.Nodes[n].Candidate)
		if !ok {
			return
		}
		at := plan.Slot{Context: k, Group: ix.Candidates[candidate].Group}
		if _, taken := chosen[at]; taken {
			return
		}
		chosen[at] = candidate
		for _, input := range from.Nodes[n].Inputs {
			read(k.Home(ix, candidate), input)
		}
	}
	for q := range ix.Queries {
		for _, o := range ix.Queries[q].Outputs {
			if n, ok := from.Outputs[o.ID]; ok {
				read(plan.QueryContext(int32(q)), n)
			}
		}
	}
	return chosen.Choose
}
