package recording

import (
	"context"

	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
)

// Merge is a group whose rules moved to the end of another.
type Merge struct {
	File, From, Into string
}

// mergeGroups plans as if all groups that are alike were one, and merges those
// that would then share a result.
func (w *rewriter) mergeGroups(ctx context.Context) (changed bool, err error) {
	parent, position := map[*rulefile.Group]*rulefile.Group{}, map[*rulefile.Group]int{}
	for _, f := range w.Files {
		for k, g := range f.Groups {
			position[g] = k
		}
	}
	root := func(g *rulefile.Group) *rulefile.Group {
		for parent[g] != nil {
			g = parent[g]
		}
		return g
	}
	join := func(a, b *rulefile.Group) {
		a, b = root(a), root(b)
		if position[a] < position[b] {
			parent[b] = a
		} else if a != b {
			parent[a] = b
		}
	}
	scopes, err := w.newRound(asIfMerged).plan(ctx)
	if err != nil {
		return false, err
	}
	for _, s := range scopes {
		for _, rd := range s.readers {
			if rd.rule != nil {
				walkResults(rd, func(res *result) { join(res.housed(rd), rd.rule.Group) })
			}
		}
	}
	for i, f := range w.Files {
		// The baseline has the same groups, in the same order.
		into, inBaseline, baseline := map[*rulefile.Group]*rulefile.Group{}, map[*rulefile.Group]*rulefile.Group{}, w.Baseline[i]
		for k, g := range f.Groups {
			if target := root(g); target != g {
				into[g], inBaseline[baseline.Groups[k]] = target, baseline.Groups[position[target]]
				w.Merges = append(w.Merges, Merge{f.Path, g.Name, target.Name})
			}
		}
		if w.Files[i], err = f.Merge(into); err != nil {
			return false, err
		}
		if w.Baseline[i], err = baseline.Merge(inBaseline); err != nil {
			return false, err
		}
	}
	return len(parent) > 0, nil
}
