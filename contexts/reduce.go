package contexts

import (
	"context"
	"slices"

	"github.com/coplan/coplan/check"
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

// Relaxed returns the space under a checker that lacks some of its limits, less what is then dominated.
func (s *Space) Relaxed(ctx context.Context, checker *check.Checker) (*Space, error) {
	t := s.With(checker, s.Queries)
	if !s.catalog.copiesCost || t.copiesCost() {
		return t, nil
	}
	cat := *s.catalog
	cat.copiesCost, t.catalog = false, &cat
	return t.reduce(ctx, Cut{DropDominated: true})
}

func (s *Space) apply(ctx context.Context, cut Cut) (*Space, error) {
	t := s.With(s.Checker, slices.Clone(s.Queries))
	err := par.For(ctx, len(s.Queries), func(i int) {
		q, drop := s.Queries[i], cut.Drop(i)
		if drop != nil && cut.Keep != nil {
			s.Follow(&q.Graph, cut.Keep, func(_, e int32) { drop[e] = false })
		}
		if !slices.Contains(drop, true) {
			return
		}
		g, _ := q.Restrict(drop)
		t.Queries[i] = s.newQuery(q.ID, g)
	})
	if err != nil {
		return nil, err
	}
	if i := slices.Index(t.Queries, nil); i >= 0 {
		return nil, s.unserved(s.Queries[i].ID)
	}
	return t, nil
}

// maxRounds bounds the passes of reduce, each of which may enable only a few more reductions.
const maxRounds = 8

// reduce drops edges for the reasons of whyNeedless, until there are no more.
func (s *Space) reduce(ctx context.Context, cut Cut) (*Space, error) {
	for range maxRounds {
		readerships := s.readerships()
		cut.Drop = func(i int) []bool { return s.needlessEdges(s.Queries[i], readerships, cut) }
		t, err := s.apply(ctx, cut)
		if err != nil {
			return nil, err
		}
		if slices.Equal(t.Queries, s.Queries) {
			break
		}
		s = t
	}
	return s, par.For(ctx, len(s.Queries), func(i int) { s.complete(s.Queries[i]) })
}

func (s *Space) needlessEdges(q *Query, readerships map[int32]*readership, cut Cut) (drop []bool) {
	for v, port := range q.Vertices {
		for e := q.First[v]; port.Port && e < q.First[v+1]; e++ {
			why := s.whyNeedless(q, port, e, readerships)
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

// readership is the queries that may depend on a shareable candidate.
type readership struct {
	// groups holds each one's schedule group, sorted.
	groups []int
	// belowOverlap is set if one of them can meet what lies below it by another way.
	belowOverlap bool
}

// needsReadership reports whether a shareable candidate may be dropped for want of readers.
func (cat *catalog) needsReadership(candidate int32) bool {
	return cat.twin[candidate] >= 0 || cat.minimum[candidate] > 1
}

// readerships covers the candidates that need one.
func (s *Space) readerships() map[int32]*readership {
	readerships := map[int32]*readership{}
	for _, q := range s.Queries {
		group := s.Checker.Cost.Demand(int(q.ID)).Group
		for v, run := range q.Vertices {
			if !run.Shareable() || !s.catalog.needsReadership(run.ID) {
				continue
			}
			a := readerships[run.ID]
			if a == nil {
				a = new(readership)
				readerships[run.ID] = a
			}
			a.groups = append(a.groups, group)
			a.belowOverlap = a.belowOverlap || !q.Tree() && q.belowOverlap[v]
		}
	}
	for _, a := range readerships {
		slices.Sort(a.groups)
	}
	return readerships
}

// whyNeedless says why some optimal plan does without edge e of a port.
func (s *Space) whyNeedless(q *Query, port Vertex, e int32, readerships map[int32]*readership) reason {
	if q.late != nil && q.late[e] {
		return late
	}
	run := q.Vertices[q.To[e]]
	if !run.Shareable() || !s.catalog.needsReadership(run.ID) {
		return none
	}
	a := readerships[run.ID]
	switch {
	case len(a.groups) < int(s.catalog.minimum[run.ID]) && !s.Checker.Solitary:
		return wrongReaders
	case port.Context.Kind() == plan.InQuery && s.gainsNothing(q, q.To[e], a):
		return dominated
	}
	return none
}

// gainsNothing reports whether a query does as well running a shareable run's plain twin itself.
//
// Rates add up across schedule groups, so sharing gains nothing if no other reader is in the query's group; or,
// where copies cost, if there is no other reader at all. The twin is usable unless the run lies below an overlap,
// where the query's context may already read its inputs. If a last reader is then short of minimum_queries, it can
// take the twin too.
func (s *Space) gainsNothing(q *Query, run int32, a *readership) bool {
	candidate := q.Vertices[run].ID
	switch {
	case s.catalog.twin[candidate] < 0, s.catalog.copiesCost && len(a.groups) > 1:
		return false
	case a.belowOverlap && (s.catalog.minimum[candidate] > 1 || !q.Tree() && q.belowOverlap[run]):
		return false
	}
	group := s.Checker.Cost.Demand(int(q.ID)).Group
	first, _ := slices.BinarySearch(a.groups, group)
	return first+1 == len(a.groups) || a.groups[first+1] != group
}
