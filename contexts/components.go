package contexts

import (
	"slices"

	"github.com/coplan/coplan/internal/dag"
)

// Components splits the space into parts that can be solved apart: queries of
// different parts share no run, no slot and no source that costs anything to
// retain. The largest part comes first.
func (s *Space) Components() []*Space {
	parent := make([]int, len(s.Queries))
	find := func(i int) int {
		for ; parent[i] != i; i = parent[i] {
			parent[i] = parent[parent[i]]
		}
		return i
	}
	// Sources and the required candidate borrow the keys of no context.
	first, required := map[dag.Slot]int{}, dag.Slot{Group: -1}
	link := func(i int, key dag.Slot) {
		if j, ok := first[key]; ok {
			parent[find(i)] = find(j)
		} else {
			first[key] = i
		}
	}
	for i, q := range s.Queries {
		parent[i] = i
		for _, v := range q.Vertices {
			if !v.IsRun() {
				continue
			}
			c := &s.Memo.Cands[v.ID]
			if c.Shareable() || c.Stateless() {
				link(i, dag.Slot{Context: v.Context, Group: c.Group})
			}
			if c.Scan != nil && s.Cost.Retention(&s.Memo.Sources[c.Source], 1) > 0 {
				link(i, dag.Slot{Group: c.Source})
			}
			if v.ID == s.Require {
				link(i, required)
			}
		}
	}
	var parts []*Space
	partOf := map[int]*Space{}
	for i, q := range s.Queries {
		part := partOf[find(i)]
		if part == nil {
			part = s.with(nil)
			partOf[find(i)], parts = part, append(parts, part)
			if j, ok := first[required]; ok && find(j) != find(i) {
				part.Require = -1
			}
		}
		part.Queries = append(part.Queries, q)
	}
	sizes := make(map[*Space]int, len(parts))
	for _, part := range parts {
		sizes[part] = part.Size()
	}
	slices.SortStableFunc(parts, func(a, b *Space) int { return sizes[b] - sizes[a] })
	return parts
}
