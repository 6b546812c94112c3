package contexts

import (
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/unionfind"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// Components splits the space into parts that can be solved apart: queries of different parts
// share no run, no slot, no limit, no constraint and no source that costs anything to retain.
// The worst latency as the objective ties all queries together.
//
// Each part's checker has only its own limits and constraints, and none that every plan in
// the space meets. The largest part comes first.
func (s *Space) Components() []*Space {
	if len(s.Queries) == 0 {
		return nil
	}
	sets := s.linkQueries()
	limits := shareOut(sets.Sets, s.Checker.Limits, sets.byLimit)
	constraints := shareOut(sets.Sets, s.Checker.Constraints, sets.byConstraint)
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
	sizes := make(map[*Space]int, len(parts))
	for set, part := range partOf {
		if part == nil {
			continue
		}
		if len(limits[set]) < len(s.Checker.Limits) || len(constraints[set]) < len(s.Checker.Constraints) {
			part.Checker = s.Checker.With(limits[set], constraints[set])
		}
		sizes[part] = part.Size()
	}
	slices.SortStableFunc(parts, func(a, b *Space) int { return sizes[b] - sizes[a] })
	return parts
}

// querySets is a union-find over the positions of a space's queries.
type querySets struct {
	unionfind.Sets
	// byLimit has the first query that can count in each limit, and byConstraint one that can in each that may bind.
	byLimit, byConstraint map[int]int
}

func (s *Space) linkQueries() *querySets {
	sets := &querySets{unionfind.New(len(s.Queries)), map[int]int{}, map[int]int{}}
	bySlot, bySource := map[plan.Slot]int{}, map[int32]int{}
	users := map[int32][]int{} // of each candidate in a constraint
	for i, q := range s.Queries {
		if s.Checker.Objective.Name() == memo.WorstLatency {
			sets.Join(i, 0)
		}
		for _, v := range q.Vertices {
			if !v.IsRun() {
				continue
			}
			c := &s.Index.Candidates[v.ID]
			if v.Shareable() || v.Context.Kind() == plan.InRefresh {
				unionfind.Link(sets.Sets, bySlot, v.Context.Fills(s.Index, v.ID), i)
			}
			if c.Scan != nil && s.Checker.Objective.Retention(&s.Index.Sources[c.Source], 1) > 0 {
				unionfind.Link(sets.Sets, bySource, c.Source, i)
			}
			for _, k := range s.Checker.LimitsOn(c.Candidate) {
				unionfind.Link(sets.Sets, sets.byLimit, k, i)
			}
			if s.catalog.constrained[v.ID] {
				users[v.ID] = append(users[v.ID], i)
			}
		}
	}
	sets.linkByConstraints(s.Checker.Constraints, users)
	return sets
}

func (sets *querySets) linkByConstraints(constraints []check.Constraint, users map[int32][]int) {
	for k, c := range constraints {
		if least, most := c.Range(func(candidate int32) bool { return users[candidate] != nil }); c.Holds(least) && c.Holds(most) {
			continue
		}
		for _, t := range c.Terms {
			for _, i := range users[t.Candidate] {
				unionfind.Link(sets.Sets, sets.byConstraint, k, i)
			}
			if len(users[t.Candidate]) > 1 {
				users[t.Candidate] = users[t.Candidate][:1] // the rest are in its set now
			}
		}
		if _, ok := sets.byConstraint[k]; !ok {
			sets.byConstraint[k] = 0 // no plan meets it, so any part may have it
		}
	}
}

// shareOut gives each set the rows that one of its queries is linked by.
func shareOut[Row check.Limit | check.Constraint](sets unionfind.Sets, rows []Row, queryOf map[int]int) map[int][]Row {
	bySet := map[int][]Row{}
	for k, row := range rows {
		if i, ok := queryOf[k]; ok {
			bySet[sets.Find(i)] = append(bySet[sets.Find(i)], row)
		}
	}
	return bySet
}
