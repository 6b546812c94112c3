package formulation

import (
	"context"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// Options steer [Build]. The zero value gives the exact flow model, with short names.
type Options struct {
	// Plain leaves out the flows. The optimum is the same, and far slower to prove.
	Plain bool
	// Names names variables and rows by the ids that they are about, which takes
	// time and memory; without, they are named by kind only.
	Names bool
	// LongestMS, unless 0, is the most latency that one step counts for. That keeps
	// a very slow candidate from drowning the others in a big-M. The model is then
	// exact for plans with no slower step, and a relaxation for the rest.
	LongestMS float64
	// Negligible is a cost. Held memory that can cost at most that much above its
	// least counts at its least, which saves a big-M row and relaxes the model.
	Negligible float64
	// Slack is the share by which the rows of limits, latencies, error budgets and constraints
	// are loosened. A solver may accept a point that is just past a row, prune by it, and then
	// drop it; with slack it keeps the point, and decode.Cut can take it out.
	Slack float64
}

// Model is the MILP of a space, without its objective and limits. It is not safe
// for concurrent use while it grows.
type Model struct {
	LP    *lp.Model
	Space *contexts.Space
	// Nodes lists every candidate in every context where it may run.
	Nodes []*Node

	opts    Options
	index   *memo.Index
	queries []*query
	nodes   map[contexts.Vertex]*Node
	slots   map[plan.Slot]*slot
	// slotList has the slots in a fixed order, so that the model is too.
	slotList []*slot
	// scans has the requests for each source's scans, and cliques counts their cliques.
	scans   map[int32][]request
	cliques int32
	// running has the answers of Runs, and byCandidate the nodes that they are about.
	running     map[int32]lp.Var
	byCandidate map[int32][]*Node
	decisions   []decisions
	// costed is set by AddCost, and cost is then the whole objective, if it had no other term.
	costed bool
	cost   []float64
	// rows counts those that Build and AddCost wrote.
	rows int
}

// query is a query's variables.
type query struct {
	*contexts.Query
	// nodes and depends are by vertex. depends is 1 if the query depends on the run.
	nodes   []*Node
	depends []lp.Var
	// picks is by edge; see Model.Pick.
	picks []lp.Var
	// firstClique is that of the first branch of its flow.
	firstClique int32

	latency   *duration
	slowestMS float64
}

// Node is a run that a plan may have: a candidate in one context. Its methods are
// the quantities of row 10, for package costterms. Each writes its rows when it is
// called, and is one-sided: at least its value, and equal to it only where it has a
// cost. A row of one's own may limit a quantity from above, but not from below.
type Node struct {
	Candidate *memo.IndexedCandidate

	model *Model
	at    contexts.Vertex
	// users are the queries that may depend on the node.
	users []user
	// requests are the windows that a scan or a pane chain may have to cover.
	requests []request
	// widest is their union, and narrowestMS the least width.
	widest      memo.Window
	narrowestMS int64
	// readers is, for highest_shared, who reads the node.
	readers multimap[plan.ContextID, lp.Var]

	// These are written when first needed.
	on              lp.Var
	levels          []level
	window, slowest *duration
}

// user is a query that may depend on a node.
type user struct {
	query  *query
	vertex int32
}

func (u user) depends() lp.Var { return u.query.depends[u.vertex] }

// leastMS is a lower bound on the query's latency when it depends on the node.
func (u user) leastMS() float64 { return u.query.LeastMS[u.vertex] }

// Build writes the variables, and every row but 10 and 11.
func Build(ctx context.Context, space *contexts.Space, opts Options) (*Model, error) {
	m := &Model{
		LP:      lp.NewModel("coplan"),
		Space:   space,
		opts:    opts,
		index:   space.Index,
		nodes:   map[contexts.Vertex]*Node{},
		slots:   map[plan.Slot]*slot{},
		scans:   map[int32][]request{},
		running: map[int32]lp.Var{},
	}
	marks := map[mark]lp.Var{}
	each(ctx, space.Queries, m.collect)
	m.findCycles()
	each(ctx, m.slotList, m.addPicks)
	each(ctx, m.queries, m.addDependencies)
	each(ctx, m.Nodes, m.needsProducer)
	each(ctx, m.slotList, m.oneCandidate)
	each(ctx, m.queries, m.limitLatency)
	each(ctx, m.queries, m.limitError)
	each(ctx, m.queries, func(q *query) { m.markOutputs(q, marks) })
	each(ctx, m.Nodes, m.minimumQueries)
	each(ctx, m.Nodes, m.highestShared)
	each(ctx, m.Nodes, func(n *Node) { m.incompatibleOutputs(n, marks) })
	each(ctx, m.slotList, m.noCycle)
	each(ctx, space.Checker.Constraints, m.constraint)
	each(ctx, m.queries, m.listDecisions)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.rows = m.LP.NumRows()
	return m, m.LP.Err()
}

// Loosened is a limit with the slack of the options.
func (m *Model) Loosened(limit float64) float64 { return limit * (1 + m.opts.Slack) }

// each calls body for the items until ctx ends.
func each[T any](ctx context.Context, items []T, body func(T)) {
	for _, item := range items {
		if ctx.Err() != nil {
			return
		}
		body(item)
	}
}

// collect finds a query's nodes and slots.
func (m *Model) collect(space *contexts.Query) {
	q := &query{
		Query:       space,
		nodes:       make([]*Node, len(space.Vertices)),
		depends:     make([]lp.Var, len(space.Vertices)),
		picks:       make([]lp.Var, len(space.To)),
		firstClique: m.newCliques(space.Flow.Branches),
	}
	m.queries = append(m.queries, q)
	for v := q.Root() - 1; v >= 0; v-- {
		vertex := q.Vertices[v]
		if vertex.Port {
			s := m.slot(m.Space.Slot(vertex))
			for _, run := range q.Below(v) {
				s.offer(q.Vertices[run].ID)
			}
			continue
		}
		n := m.node(vertex)
		n.users = append(n.users, user{q, v})
		q.nodes[v] = n
		if n.Candidate.Stateless() {
			m.slot(n.slot()).offer(vertex.ID)
		}
	}
	m.markContested(q)
}

func (m *Model) node(at contexts.Vertex) *Node {
	n := m.nodes[at]
	if n == nil {
		n = &Node{Candidate: &m.index.Candidates[at.ID], model: m, at: at}
		m.nodes[at] = n
		m.Nodes = append(m.Nodes, n)
	}
	return n
}

// slot is the one that the node fills in its own context.
func (n *Node) slot() plan.Slot { return n.at.Context.Fills(n.model.index, n.at.ID) }

// owner is the shareable node whose context k is, or nil.
func (m *Model) owner(k plan.ContextID) *Node {
	if k.Kind() != plan.InShared {
		return nil
	}
	return m.nodes[contexts.Vertex{Context: k, ID: k.Of()}]
}

// addDependencies writes rows 1, 3, 4 and 6 for a query, or the flow that implies them.
func (m *Model) addDependencies(q *query) {
	m.setPicks(q)
	switch {
	case m.opts.Plain:
		m.followReads(q)
	case q.Flow.Complete:
		for v, flows := range m.sendFlow(q) {
			if flows != nil {
				m.depends(q, int32(v), flows, q.Flow.Once(int32(v)))
			}
		}
	default:
		m.followReads(q)
		m.tieFlow(q, m.sendFlow(q))
	}
}

// depends is row 6: a query depends on a run that it reaches in any way: by a read
// from some context, or by the flow of some branch. Ways that exclude each other add up.
//
//	D[q,κ,c] = OR of the ways
func (m *Model) depends(q *query, run int32, ways []lp.Var, exclusive bool) {
	name := m.nodeName("depends", q, q.nodes[run])
	if exclusive {
		q.depends[run] = m.sum(name, ways)
	} else {
		q.depends[run] = m.or(name, ways)
	}
}
