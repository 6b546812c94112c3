package coplan

import (
	"context"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/search"
	"github.com/coplan/coplan/internal/search/reuse"
)

// searchAll searches the regions of the memo that Options.From does not settle. It also returns the proofs of all.
func (j *job) searchAll(ctx context.Context) (out *search.Outcome, proofs []string, err error) {
	how := j.searchOptions()
	// A fingerprint cannot cover an accuracy model of the caller's.
	if how.Method != search.Staged || j.opts.Accuracy != nil || !reuse.Applies(j.checker) {
		out, err = search.Run(ctx, j.checker, j.index.AllQueries(), how)
		return out, nil, err
	}
	regions, err := reuse.Find(ctx, j.checker, j.opts.Threads)
	if err != nil {
		return nil, nil, orNoPlan(ctx, err)
	}
	if j.opts.From != nil {
		how.Settled = regions.Settled(ctx, j.opts.From.Proofs, j.first, j.opts.Gap)
		j.opts.Logger.Debug("resume", "proofs", len(j.opts.From.Proofs), "settled", len(how.Settled))
	}
	out, err = search.Run(ctx, j.checker, j.index.AllQueries(), how)
	if err != nil {
		return nil, nil, err
	}
	if out.Plan != nil && len(how.Settled) > 0 {
		j.inheritSolo(out.Solo, how.Settled)
		out.Pruned = j.inheritPruned(out.Pruned, regions.Groups(how.Settled))
	}
	return out, regions.Proofs(out.Parts), nil
}

// inheritSolo takes from the earlier plan what each settled query would cost by itself.
func (j *job) inheritSolo(solo map[int32]float64, settled []search.Bounded) {
	earlier := map[string]float64{}
	for _, q := range j.opts.From.Queries {
		earlier[q.ID] = q.AloneCost
	}
	for _, part := range settled {
		for _, root := range part.Plan.Roots {
			if cost := earlier[j.index.Queries[root.Query].ID]; cost > 0 {
				solo[root.Query] = cost
			}
		}
	}
}

// inheritPruned takes the earlier plan's word on the settled groups, which the search
// has called unreachable. Its own list is in the memo's order, and so is the result.
func (j *job) inheritPruned(own []contexts.Pruned, settled []bool) (all []contexts.Pruned) {
	earlier := make([]*Pruned, len(j.index.Candidates))
	for k, p := range j.opts.From.Pruned {
		if candidate, ok := j.index.Find(p.Candidate); ok {
			earlier[candidate] = &j.opts.From.Pruned[k]
		}
	}
	all = own[:0]
	for k := range j.index.Candidates {
		c := &j.index.Candidates[k]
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
