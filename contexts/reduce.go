package contexts

import (
	"context"
	"slices"

	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/plan"
)

// Cut says what [Space.Restrict] takes out of a space.
type Cut struct {
	// Drop returns, for the query at a position, the edges out of ports to take
	// out, or nil for none. Restrict may change the slice.
	Drop func(i int) []bool
	// Keep is a legal plan that stays in whatever Drop says, or nil.
	Keep *plan.Graph
	// DropDominated is as in [Options]. It is valid only if Drop loses no plan
	// that is better than Keep.
	DropDominated bool
	Threads       int

	// explain notes the reasons, for Pruned.
	explain bool
}

// Restrict returns the space without the dropped edges, and without what is
// then left unusable.
func (s *Space) Restrict(ctx context.Context, cut Cut) (*Space, error) {
	t, err := s.apply(ctx, cut)
	if err != nil {
		return nil, err
	}
	return t.reduce(ctx, cut)
}

func (s *Space) apply(ctx context.Context, cut Cut) (*Space, error) {
	t := s.With(s.Checker, slices.Clone(s.Queries))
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
			t.Queries[i] = s.newQuery(q.ID, g)
		}
	})
	if i := slices.Index(t.Queries, nil); err == nil && i >= 0 {
		err = s.unserved(s.Queries[i].ID)
	}
	return t, err
}

// maxRounds stops reductions that feed each other only a little at a time.
const maxRounds = 8

// reduce drops edges by the rules of objection, until they find no more.
func (s *Space) reduce(ctx context.Context, cut Cut) (*Space, error) {
	for range maxRounds {
		audiences := s.audiences()
		cut.Drop = func(i int) []bool { return s.objectionable(s.Queries[i], audiences, cut) }
		t, err := s.apply(ctx, cut)
		if err != nil {
			return nil, err
		}
		if slices.Equal(t.Queries, s.Queries) {
			break
		}
		s = t
	}
	return s, par.For(ctx, cut.Threads, len(s.Queries), func(i int) { s.complete(s.Queries[i]) })
}

func (s *Space) objectionable(q *Query, audiences map[int32]*audience, cut Cut) (drop []bool) {
	for v, port := range q.Vertices {
		for e := q.First[v]; port.Port && e < q.First[v+1]; e++ {
			why := s.objection(q, port, e, audiences)
			if why == none || why == dominated && !cut.DropDominated {
				continue
			}
			if drop == nil {
				drop = make([]bool, len(q.To))
			}
			drop[e] = true
			if cut.explain {
				s.catalog.note(q.Vertices[q.To[e]].ID, why)
			}
		}
	}
	return drop
}

// audience is the queries that may depend on a shareable candidate.
type audience struct {
	// groups holds each one's schedule group, sorted.
	groups []int
	// tangled is set if one of them can meet what lies below it by another way.
	tangled bool
}

// watched reports whether objection has a rule for a shareable candidate.
func (cat *catalog) watched(candidate int32) bool {
	return cat.twin[candidate] >= 0 || cat.minimum[candidate] > 1
}

// audiences covers the watched candidates.
func (s *Space) audiences() map[int32]*audience {
	audiences := map[int32]*audience{}
	for _, q := range s.Queries {
		group := s.Checker.Cost.Demand(int(q.ID)).Group
		for v, run := range q.Vertices {
			if !run.Shareable() || !s.catalog.watched(run.ID) {
				continue
			}
			a := audiences[run.ID]
			if a == nil {
				a = new(audience)
				audiences[run.ID] = a
			}
			a.groups = append(a.groups, group)
			a.tangled = a.tangled || !q.Tree() && q.tangled[v]
		}
	}
	for _, a := range audiences {
		slices.Sort(a.groups)
	}
	return audiences
}

// objection says why some optimal plan does without edge e of a port.
func (s *Space) objection(q *Query, port Vertex, e int32, audiences map[int32]*audience) reason {
	if q.late != nil && q.late[e] {
		return late
	}
	run := q.Vertices[q.To[e]]
	if !run.Shareable() || !s.catalog.watched(run.ID) {
		return none
	}
	a := audiences[run.ID]
	switch {
	case len(a.groups) < int(s.catalog.minimum[run.ID]):
		return wrongReaders
	case port.Context.Kind() == plan.InQuery && s.gainsNothing(q, q.To[e], a):
		return dominated
	}
	return none
}

// gainsNothing reports whether a query does as well running a shareable run's plain twin itself.
//
// Rates add up across schedule groups, so that is so if it shares the run with
// nobody of its own group; or, where copies cost, with nobody at all. It can run
// the twin, unless its context may already read something below (it is tangled);
// and if that leaves one reader short of minimum_queries, that reader can do the same.
func (s *Space) gainsNothing(q *Query, run int32, a *audience) bool {
	candidate := q.Vertices[run].ID
	switch {
	case s.catalog.twin[candidate] < 0, s.catalog.copiesCost && len(a.groups) > 1:
		return false
	case a.tangled && (s.catalog.minimum[candidate] > 1 || !q.Tree() && q.tangled[run]):
		return false
	}
	group := s.Checker.Cost.Demand(int(q.ID)).Group
	first, _ := slices.BinarySearch(a.groups, group)
	return first+1 == len(a.groups) || a.groups[first+1] != group
}
