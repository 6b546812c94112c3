package contexts

import (
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/unionfind"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// Components splits the space into parts that can be solved apart: queries of
// different parts share no run, no slot, no required candidate and no source that
// costs anything to retain. The largest part comes first. A limit, or the worst
// latency as the objective, ties all queries together.
func (s *Space) Components() []*Space {
	if len(s.Checker.Limits) > 0 || s.Checker.Objective.Name() == memo.WorstLatency {
		return []*Space{s}
	}
	sets := s.linkQueries()
	var parts []*Space
	partOf := make([]*Space, len(s.Queries))
	for i, q := range s.Queries {
		set := sets.Find(i)
		if partOf[set] == nil {
			partOf[set] = s.With(s.Checker, nil)
			parts = append(parts, partOf[set])
		}
		partOf[set].Queries = append(partOf[set].Queries, q)
	}
	for set, part := range partOf {
		if part != nil && len(s.Checker.Required) > 0 {
			part.Checker = sets.requirements(s, set)
		}
	}
	sizes := make(map[*Space]int, len(parts))
	for _, part := range parts {
		sizes[part] = part.Size()
	}
	slices.SortStableFunc(parts, func(a, b *Space) int { return sizes[b] - sizes[a] })
	return parts
}

// querySets is a union-find over the positions of a space's queries.
type querySets struct {
	unionfind.Sets
	// These hold the first query that reaches each thing.
	bySlot               map[plan.Slot]int
	bySource, byRequired map[int32]int
}

func (s *Space) linkQueries() *querySets {
	sets := &querySets{unionfind.New(len(s.Queries)), map[plan.Slot]int{}, map[int32]int{}, map[int32]int{}}
	for i, q := range s.Queries {
		for _, v := range q.Vertices {
			if !v.IsRun() {
				continue
			}
			c := &s.Index.Candidates[v.ID]
			if v.Shareable() || v.Context.Kind() == plan.InRefresh {
				unionfind.Link(sets.Sets, sets.bySlot, plan.Slot{Context: v.Context, Group: c.Group}, i)
			}
			if c.Scan != nil && s.Checker.Objective.Retention(&s.Index.Sources[c.Source], 1) > 0 {
				unionfind.Link(sets.Sets, sets.bySource, c.Source, i)
			}
			if slices.Contains(s.Checker.Required, v.ID) {
				unionfind.Link(sets.Sets, sets.byRequired, v.ID, i)
			}
		}
	}
	return sets
}

// requirements returns the checker of one set: it need not run what another set can.
func (sets *querySets) requirements(s *Space, set int) *check.Checker {
	checker := *s.Checker
	checker.Required = slices.DeleteFunc(slices.Clone(checker.Required), func(candidate int32) bool {
		i, ok := sets.byRequired[candidate]
		return ok && sets.Find(i) != set
	})
	return &checker
}
