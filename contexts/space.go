package contexts

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// ErrTooLarge is wrapped when a valid memo is past a limit of the search.
var ErrTooLarge = errors.New("the memo is too large")

// UnservedError names a query that has no plan left in a space.
type UnservedError struct {
	// Query is a position in the memo.
	Query int32
	id    string
}

func (e *UnservedError) Error() string { return fmt.Sprintf("query %q has no legal plan", e.id) }

// Options steer [Build]. The zero value keeps every legal plan, so that rows and
// costs of one's own can be added to the model.
type Options struct {
	// DropDominated leaves out the runs that some optimal plan does without. The
	// model gets far smaller, but a further row may need what was left out.
	DropDominated bool
	// MostEdges, unless 0, lowers [MaxEdges] to what memory allows. Flows that would pass it leave more inputs out.
	MostEdges int
	// Threads is how many goroutines work side by side; 0 means 1.
	Threads int
}

// Space is a set of queries and the runs that each may still depend on. It
// never changes: its methods return new ones.
type Space struct {
	Checker *check.Checker
	// Index is the checker's.
	Index   *memo.Index
	Queries []*Query

	catalog *catalog
}

// Query is what one query may depend on.
type Query struct {
	// ID is the query's position in the memo.
	ID int32
	Graph
	// Loops is set if a path of Graph can come back to a slot, as no plan does. Graph may then be Cyclic.
	Loops bool
	// Flow is Graph, unfolded until no plan meets anything twice in one branch.
	Flow *Flow
	// LeastMS is, for each vertex, a lower bound on the latency of any plan through it.
	LeastMS []float64

	// overlap marks the runs with two inputs that can meet again, and belowOverlap
	// all that lies below those. Both are nil if there are none.
	overlap, belowOverlap []bool
	// colour and once are as from colourInputs, for the flow.
	colour []int32
	once   []bool
	// late marks the edges that no plan within the latency limit uses, or is nil.
	late []bool
	// others are the queries that share the graph, in a joint space.
	others []int32
}

// Tree reports whether no two inputs in a plan of the query reach the same group or source, and its graph has no Loops.
func (q *Query) Tree() bool { return q.overlap == nil }

// Overlaps reports whether two inputs of run v can reach the same group or source.
func (q *Query) Overlaps(v int32) bool { return q.overlap != nil && q.overlap[v] }

// Build validates m and returns its space, less what no legal plan can use. A
// query that has no plan by itself may give an [UnservedError].
func Build(ctx context.Context, m *memo.Memo, opts Options) (*Space, error) {
	checker, err := check.New(ctx, m, check.Options{})
	if err != nil {
		return nil, err
	}
	return BuildFor(ctx, checker, checker.Index.AllQueries(), opts)
}

// BuildFor is [Build] for some queries, under a checker of one's own.
func BuildFor(ctx context.Context, checker *check.Checker, queries []int32, opts Options) (*Space, error) {
	ctx = par.WithThreads(ctx, opts.Threads)
	s := &Space{Checker: checker, Index: checker.Index}
	var err error
	if s.catalog, err = s.newCatalog(ctx, opts.DropDominated); err != nil {
		return nil, err
	}
	s.catalog.mostEdges = opts.MostEdges
	if s.Queries, err = s.expand(ctx, queries, nil); err != nil {
		return nil, err
	}
	s.catalog.narrowFlows = opts.MostEdges > 0 && flowGrowth*s.Size() > opts.MostEdges
	return s.reduce(ctx, Cut{DropDominated: opts.DropDominated, explain: true})
}

// With returns the space of some of the queries. The checker may differ from the
// space's own in its objective, limits and constraints.
func (s *Space) With(checker *check.Checker, queries []*Query) *Space {
	return &Space{Checker: checker, Index: checker.Index, Queries: queries, catalog: s.catalog}
}

// Reduced reports whether the space was built with DropDominated.
func (s *Space) Reduced() bool { return s.catalog.dropsDominated }

// IDs lists the queries' positions in the memo.
func (s *Space) IDs() []int32 {
	ids := make([]int32, 0, len(s.Queries))
	for _, q := range s.Queries {
		ids = append(append(ids, q.ID), q.others...)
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
func (s *Space) Slot(port Vertex) plan.Slot {
	return plan.Slot{Context: port.Context, Group: s.Index.Inputs[port.ID].Group}
}

// Follow visits the edges of g that a plan takes, and reports whether g has all of them.
func (s *Space) Follow(g *Graph, p *plan.Graph, visit func(port, edge int32)) (whole bool) {
	whole = true
	g.walk(func(port int32) int32 {
		candidate := p.Choice(-1, s.Slot(g.Vertices[port]))
		for e := g.First[port]; e < g.First[port+1]; e++ {
			if g.Vertices[g.To[e]].ID == candidate {
				visit(port, e)
				return e
			}
		}
		whole = false
		return -1
	})
	return whole
}

// Has reports whether a plan of the queries is in the space.
func (s *Space) Has(p *plan.Graph) bool {
	return !slices.ContainsFunc(s.Queries, func(q *Query) bool { return !s.Follow(&q.Graph, p, func(_, _ int32) {}) })
}

// Plan evaluates the plan that takes one edge out of each port that it reaches.
// pick gets the query's position in Queries, and returns -1 if it has no edge.
func (s *Space) Plan(pick func(i int, port int32) (edge int32)) (*check.Plan, error) {
	picked := plan.Choices{}
	for i, q := range s.Queries {
		q.walk(func(port int32) int32 {
			e := pick(i, port)
			if e >= 0 {
				picked[s.Slot(q.Vertices[port])] = q.Vertices[q.To[e]].ID
			}
			return e
		})
	}
	return s.Checker.Plan(s.IDs(), picked.Choose)
}

// newQuery works out what the reductions need to know of a graph. Most graphs
// shrink before the rest is wanted. It is nil for a graph with no plan.
func (s *Space) newQuery(id int32, g Graph) *Query {
	switch {
	case len(g.Vertices) == 0:
		return nil
	case s.Index.Cyclic:
		return s.cyclicQuery(id, g)
	}
	return s.acyclicQuery(id, g)
}

func (s *Space) acyclicQuery(id int32, g Graph) *Query {
	q := &Query{ID: id, Graph: g}
	s.findOverlaps(q)
	if !math.IsInf(s.Checker.LatencyLimit(id), 1) {
		s.complete(q)
	}
	return q
}

// opaqueQuery assumes nothing of a graph: any two inputs may meet, and its flow follows none.
func opaqueQuery(id int32, g Graph) *Query {
	all := slices.Repeat([]bool{true}, len(g.Vertices))
	flow := &Flow{Graph: newGraph(1, 0), Branches: 1, once: make([]bool, len(all)), vertexOf: []int32{g.Root()}, branch: []int32{0}}
	flow.close(g.Vertices[g.Root()])
	return &Query{ID: id, Graph: g, Flow: flow, LeastMS: make([]float64, len(all)), overlap: all, belowOverlap: all}
}

func (s *Space) complete(q *Query) {
	if q.Flow == nil {
		q.Flow = s.unfold(q)
		s.boundLatency(q)
		q.colour = nil
	}
}

func (s *Space) unserved(query int32) error {
	return &UnservedError{query, s.Index.Queries[query].ID}
}
