package contexts

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/judge"
	"github.com/coplan/coplan/internal/par"
)

// These bound one query's graph and the sum of them all, and so the search's memory.
const maxQueryEdges, maxEdges = 4_000_000, 30_000_000

// ErrTooLarge is wrapped when a valid memo is past a limit of the search.
var ErrTooLarge = errors.New("the memo is too large")

// UnservedError names a query that has no plan left in a space.
type UnservedError struct{ Query int32 }

func (e *UnservedError) Error() string { return fmt.Sprintf("query %d has no plan", e.Query) }

// Options steer Build.
type Options struct {
	// Queries are the positions of the queries to plan.
	Queries []int32
	// Plain leaves out the reductions that the baseline formulation lacks.
	Plain bool
	// Require is a candidate that the plan must run, or -1.
	Require int32
	Threads int
}

// Space is a set of queries and the runs that each may still depend on. It
// never changes: Restrict and Components return new ones.
type Space struct {
	*judge.Judge
	Queries []*Query
	Plain   bool
	// Require is a candidate that the plan must run, or -1.
	Require int32

	catalog *catalog
}

// Query is what one query may depend on.
type Query struct {
	ID int32
	Graph
	// Flow is Graph, unfolded until no plan meets anything twice in one branch.
	Flow *Flow
	// Least is, for each vertex, a lower bound on the latency of any plan through it.
	Least []float64

	// overlap marks the runs with two inputs that can meet again; tangled, all
	// that lies below those. Both are nil if there are none.
	overlap, tangled []bool
	// late marks the edges that no plan within the latency limit uses, or is nil.
	late []bool
}

// Tree reports whether no plan of the query reaches a group or source twice.
func (q *Query) Tree() bool { return q.overlap == nil }

// Overlaps reports whether two inputs of run v can reach the same group or source.
func (q *Query) Overlaps(v int32) bool { return q.overlap != nil && q.overlap[v] }

// Build returns the space of the queries, less dominated and unusable
// candidates. It keeps an optimal plan, if there is one.
func Build(ctx context.Context, j *judge.Judge, opts Options) (*Space, error) {
	s := &Space{Judge: j, Queries: make([]*Query, len(opts.Queries)), Plain: opts.Plain, Require: opts.Require}
	if err := s.fillCatalog(ctx); err != nil {
		return nil, err
	}
	var size atomic.Int64
	errs, pool := make([]error, len(opts.Queries)), sync.Pool{New: func() any { return &expander{Space: s, ctx: ctx, size: &size} }}
	err := par.For(ctx, opts.Threads, len(opts.Queries), func(i int) {
		x, _ := pool.Get().(*expander)
		defer pool.Put(x)
		var g Graph
		if g, errs[i] = x.expand(opts.Queries[i]); errs[i] == nil {
			s.Queries[i] = s.analyse(opts.Queries[i], g)
		}
	})
	for i := 0; err == nil && i < len(errs); i++ {
		err = errs[i]
	}
	if err != nil {
		return nil, err
	}
	if s.Plain {
		return s, nil
	}
	return s.reduce(ctx, Cut{Exact: true, Threads: opts.Threads}, true)
}

// with returns a space of other queries, or other graphs for them.
func (s *Space) with(queries []*Query) *Space {
	t := *s
	t.Queries = queries
	return &t
}

// Single returns the space of the query at position i by itself, under a judge
// whose memo differs only in its limits, and with nothing required.
func (s *Space) Single(i int, j *judge.Judge) *Space {
	t := s.with(s.Queries[i : i+1])
	t.Judge, t.Require = j, -1
	return t
}

// IDs lists the queries' positions in the memo.
func (s *Space) IDs() []int32 {
	ids := make([]int32, len(s.Queries))
	for i, q := range s.Queries {
		ids[i] = q.ID
	}
	return ids
}

// Size is the number of edges in the queries' graphs.
func (s *Space) Size() int {
	size := 0
	for _, q := range s.Queries {
		size += len(q.To)
	}
	return size
}

// Slot is the slot that a port reads.
func (s *Space) Slot(port Vertex) dag.Slot {
	return dag.Slot{Context: port.Context, Group: s.Memo.Inputs[port.ID].Group}
}

// Follow visits the edges of g that a plan takes, and reports whether g has all of them.
func (s *Space) Follow(g *Graph, plan dag.Choice, visit func(port, edge int32)) (whole bool) {
	whole = true
	g.Walk(func(port int32) int32 {
		cand, ok := plan[s.Slot(g.Vertices[port])]
		for e := g.First[port]; ok && e < g.First[port+1]; e++ {
			if g.Vertices[g.To[e]].ID == cand {
				visit(port, e)
				return e
			}
		}
		whole = false
		return -1
	})
	return whole
}

func (s *Space) analyse(id int32, g Graph) *Query {
	q := &Query{ID: id, Graph: g}
	q.Flow = s.unfold(q)
	s.boundLatency(q)
	return q
}
