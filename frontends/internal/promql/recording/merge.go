package recording

import (
	"context"
	"slices"

	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
)

// Merge is a group whose rules moved to the end of another.
type Merge struct {
	File, From, Into string
}

// mergeGroups plans as if all groups that are alike were one, and merges those
// that would then share a result.
func (w *rewriter) mergeGroups(ctx context.Context) (changed bool, err error) {
	parent := map[*rulefile.Group]*rulefile.Group{}
	root := func(g *rulefile.Group) *rulefile.Group {
		for parent[g] != nil {
			g = parent[g]
		}
		return g
	}
	join := func(a, b *rulefile.Group) {
		a, b = root(a), root(b)
		if slices.Index(a.File.Groups, a) < slices.Index(a.File.Groups, b) {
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
	for i, f := range slices.Clone(w.Files) {
		remaining := slices.Clone(f.Groups)
		for _, g := range f.Groups {
			if root(g) == g {
				continue
			}
			into, from := slices.Index(remaining, root(g)), slices.Index(remaining, g)
			for _, files := range [][]*rulefile.File{w.Files, w.Baseline} {
				if files[i], err = files[i].Merge(files[i].Groups[into], files[i].Groups[from]); err != nil {
					return false, err
				}
			}
			remaining = slices.Delete(remaining, from, from+1)
			w.Merges = append(w.Merges, Merge{f.Path, g.Name, root(g).Name})
		}
	}
	return len(parent) > 0, nil
}
