package contexts

import (
	"context"
	"slices"

	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/par"
)

// Cut says what Restrict takes out of a space.
type Cut struct {
	// Drop returns, for the query at a position, the edges out of ports to take
	// out, or nil for none. Restrict may change the slice.
	Drop func(i int) []bool
	// Keep is a legal plan that stays in whatever Drop says, or nil.
	Keep dag.Choice
	// Exact says that no plan cheaper than Keep is lost, which lets Restrict go
	// on to drop what is dominated.
	Exact   bool
	Threads int
}

// Restrict returns the space without the dropped edges, and without what is
// then left unusable.
func (s *Space) Restrict(ctx context.Context, cut Cut) (*Space, error) {
	t, err := s.apply(ctx, cut)
	if err != nil {
		return nil, err
	}
	return t.reduce(ctx, cut, false)
}

func (s *Space) apply(ctx context.Context, cut Cut) (*Space, error) {
	t := s.with(slices.Clone(s.Queries))
	err := par.For(ctx, cut.Threads, len(s.Queries), func(i int) {
		q, drop := s.Queries[i], cut.Drop(i)
		if drop != nil && cut.Keep != nil {
			s.Follow(&q.Graph, cut.Keep, func(_, e int32) { drop[e] = false })
		}
		if !slices.Contains(drop, true) {
			return
		}
		t.Queries[i] = nil
		if g, ok := q.restrict(drop); ok {
			t.Queries[i] = s.analyse(q.ID, g)
		}
	})
	if i := slices.Index(t.Queries, nil); err == nil && i >= 0 {
		err = &UnservedError{s.Queries[i].ID}
	}
	return t, err
}

// maxRounds stops reductions that feed each other only a little at a time.
const maxRounds = 8

// reduce drops edges by the rules of objection, until they find no more.
func (s *Space) reduce(ctx context.Context, cut Cut, report bool) (*Space, error) {
	for range maxRounds {
		users := s.users()
		cut.Drop = func(i int) (drop []bool) {
			q := s.Queries[i]
			for port, v := range q.Vertices {
				for e := q.First[port]; v.Port && e < q.First[port+1]; e++ {
					why := s.objection(q, v, e, users, cut.Exact)
					if why == "" {
						continue
					}
					if drop == nil {
						drop = make([]bool, len(q.To))
					}
					if drop[e] = true; report {
						s.catalog.note(q.Vertices[q.To[e]].ID, why)
					}
				}
			}
			return drop
		}
		t, err := s.apply(ctx, cut)
		if err != nil || slices.Equal(t.Queries, s.Queries) {
			return t, err
		}
		s = t
	}
	return s, nil
}

// audience is the queries that may depend on a shareable candidate.
type audience struct {
	// groups holds each one's schedule group, sorted.
	groups []int
	// tangled is set if one of them can meet what lies below it by another way.
	tangled bool
}

// users covers the candidates that objection has a rule for.
func (s *Space) users() map[int32]*audience {
	users := map[int32]*audience{}
	for _, q := range s.Queries {
		group := s.Cost.Demand(int(q.ID)).Group
		for v, run := range q.Vertices {
			if run.Port || run.Context != dag.InShared.Of(run.ID) || s.catalog.twin[run.ID] < 0 && s.Memo.Cands[run.ID].Readers.MinimumQueries < 2 {
				continue
			}
			a := users[run.ID]
			if a == nil {
				a = new(audience)
				users[run.ID] = a
			}
			a.groups, a.tangled = append(a.groups, group), a.tangled || !q.Tree() && q.tangled[v]
		}
	}
	for _, a := range users {
		slices.Sort(a.groups)
	}
	return users
}

// objection says why some optimal plan does without edge e of a port.
//
// Rates add up across schedule groups, so a query that shares a candidate with
// nobody of its own group pays no more running the plain twin itself. It can,
// unless its context may already read something below (it is tangled); and if
// that leaves one reader short of minimum_queries, that reader can do the same.
func (s *Space) objection(q *Query, port Vertex, e int32, users map[int32]*audience, dominance bool) Reason {
	if q.late != nil && q.late[e] {
		return Late
	}
	run := q.Vertices[q.To[e]]
	if run.Context != dag.InShared.Of(run.ID) {
		return ""
	}
	a, minimum := users[run.ID], s.Memo.Cands[run.ID].Readers.MinimumQueries
	switch {
	case a == nil:
		return ""
	case len(a.groups) < minimum:
		return Readers
	case !dominance || s.catalog.twin[run.ID] < 0 || port.Context.Kind() != dag.InQuery,
		a.tangled && (minimum > 1 || !q.Tree() && q.tangled[q.To[e]]):
		return ""
	}
	group := s.Cost.Demand(int(q.ID)).Group
	if first, _ := slices.BinarySearch(a.groups, group); first+1 < len(a.groups) && a.groups[first+1] == group {
		return ""
	}
	return Dominated
}
