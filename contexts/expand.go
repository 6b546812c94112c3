package contexts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

const (
	// MaxEdges bounds the size of a space, and maxQueryEdges that of one query's graph.
	MaxEdges, maxQueryEdges = 30_000_000, 4_000_000
	// countEvery is how many edges go by between looks at those limits and at the deadline.
	countEvery = 1 << 14
	// maxDepth bounds the recursion round cycles. A path may go round once in each context, which no stack would hold.
	maxDepth = 10_000
)

// expand returns the graph of each query, with the others that join it.
func (s *Space) expand(ctx context.Context, ids []int32, others map[int32][]int32) ([]*Query, error) {
	var size atomic.Int64
	queries := make([]*Query, len(ids))
	errs := make([]error, len(ids))
	expanders := make([]*expander, par.Threads(ctx))
	stopped := par.Workers(ctx, len(expanders), len(ids), func(worker, i int) {
		if expanders[worker] == nil {
			expanders[worker] = &expander{space: s, ctx: ctx, size: &size, usable: make([]producers, len(s.Index.Inputs))}
		}
		var g Graph
		if g, errs[i] = expanders[worker].expand(ids[i], others[ids[i]]); errs[i] != nil {
			return
		}
		if s.catalog.joint {
			queries[i] = opaqueQuery(ids[i], g)
			queries[i].others = others[ids[i]]
		} else if queries[i] = s.newQuery(ids[i], g); queries[i] == nil {
			errs[i] = s.unserved(ids[i])
		}
	})
	return queries, cmp.Or(stopped, cmp.Or(errs...))
}

// expander builds the graphs of queries, one after another in the same memory.
type expander struct {
	space *Space
	ctx   context.Context
	query int32
	size  *atomic.Int64
	err   error

	graph Graph
	// runs and ports are keyed by context and ID, packed for a quick map.
	runs, ports map[uint64]int32
	// usable is by input, and points into candidates.
	usable     []producers
	candidates []int32
	stack      []int32
	counted    int
	// tickets are forward references, to vertices that a cycle reaches before they are in the graph: an edge to -1-k
	// leads to tickets[k].
	tickets []int32
	// depth counts the inputs being expanded, and deferred has the ports that were met below maxDepth.
	depth    int
	deferred []openPort
}

// openPort is a port that is not yet in the graph.
type openPort struct {
	context plan.ContextID
	input   int32
	ticket  int
}

// producers is a stretch of expander.candidates, which holds for one query. Its start is -1 while it is worked out.
type producers struct{ queryPlusOne, start, end int32 }

func pack(k plan.ContextID, id int32) uint64 { return uint64(k)<<32 | uint64(id) }

func (x *expander) expand(query int32, others []int32) (Graph, error) {
	// Clearing a map takes as long as the map has ever been large.
	if x.runs == nil || len(x.graph.Vertices) > countEvery {
		x.runs, x.ports = map[uint64]int32{}, map[uint64]int32{}
	}
	clear(x.runs)
	clear(x.ports)
	x.query = query
	x.counted = 0
	x.candidates = x.candidates[:0]
	x.tickets, x.deferred = x.tickets[:0], x.deferred[:0]
	x.graph = Graph{Vertices: x.graph.Vertices[:0], First: append(x.graph.First[:0], 0), To: x.graph.To[:0]}

	x.stack = x.stack[:0]
	for _, member := range append([]int32{query}, others...) {
		outputs := x.space.Index.Outputs[member]
		if x.err == nil && !x.served(outputs) {
			return Graph{}, x.space.unserved(member)
		}
		x.pushPorts(plan.QueryContext(member), outputs)
	}
	for len(x.deferred) > 0 {
		last := x.deferred[len(x.deferred)-1]
		x.deferred = x.deferred[:len(x.deferred)-1]
		x.addPort(last)
	}
	x.pop(0, Vertex{Context: plan.QueryContext(query), ID: -1})
	x.count()
	if x.err == nil && x.space.Index.Cyclic {
		return x.closeCycles(), nil
	}
	return Graph{Vertices: slices.Clone(x.graph.Vertices), First: slices.Clone(x.graph.First), To: slices.Clone(x.graph.To)}, x.err
}

// closeCycles leads edges to what their tickets stand for, and drops what has no finite plan.
func (x *expander) closeCycles() Graph {
	g := &x.graph
	for e, to := range g.To {
		if to < 0 {
			g.To[e], g.Cyclic = x.tickets[-1-to], true
		}
	}
	return x.space.withoutCycles(g, make([]bool, len(g.To)))
}

func (x *expander) tooDeep() bool { return x.depth > maxDepth && x.space.Index.Cyclic }

// served reports whether every input has a producer. One that is too deep, or still being expanded, is assumed to:
// closeCycles drops it if not.
func (x *expander) served(inputs []int32) bool {
	if x.tooDeep() {
		return true
	}
	for _, in := range inputs {
		if x.usable[in] != (producers{x.query + 1, -1, -1}) && len(x.producersOf(in)) == 0 {
			return false
		}
	}
	return true
}

// producersOf lists the candidates that may serve an input for this query.
func (x *expander) producersOf(input int32) []int32 {
	if known := x.usable[input]; known.queryPlusOne == x.query+1 {
		return x.candidates[known.start:known.end]
	}
	in, base := &x.space.Index.Inputs[input], len(x.stack)
	x.usable[input] = producers{x.query + 1, -1, -1}
	x.depth++
	for _, candidate := range in.From {
		if why := x.whyUnusable(candidate, in.Window); why == none {
			x.stack = append(x.stack, candidate)
		} else {
			x.space.catalog.note(candidate, why)
		}
	}
	x.depth--
	start := len(x.candidates)
	x.candidates = append(x.candidates, x.stack[base:]...)
	x.stack = x.stack[:base]
	x.usable[input] = producers{x.query + 1, int32(start), int32(len(x.candidates))}
	return x.candidates[start:]
}

func (x *expander) whyUnusable(candidate int32, window memo.Window) reason {
	checker, ix := x.space.Checker, x.space.Index
	c, query := &ix.Candidates[candidate], &ix.Queries[x.query]
	allowed := x.space.catalog.joint
	for i := 0; i < len(query.Outputs) && !allowed; i++ {
		allowed = c.Allows(ix.Output(x.query, i))
	}
	switch {
	case x.space.catalog.forbidden[candidate]:
		return forbidden
	case c.OnCycle && !c.Shareable() && slices.ContainsFunc(c.In, func(in int32) bool { return ix.Inputs[in].Group == c.Group }):
		return cycle
	case x.space.catalog.better[candidate] >= 0:
		return dominated
	case !allowed:
		return wrongReaders
	case c.Error != nil && !x.space.catalog.joint && checker.Accuracy.Shares(query, checker.Value(x.query, candidate)) < 1:
		return inaccurate
	case x.overLimit(c, window):
		return overLimit
	case !x.served(c.In):
		return noProducer
	}
	return none
}

// overLimit reports whether a run for this query alone uses more of something than a plan may.
func (x *expander) overLimit(c *memo.IndexedCandidate, window memo.Window) bool {
	ix, checker := x.space.Index, x.space.Checker
	limits := checker.LimitsOn(c.Candidate)
	if len(limits) == 0 {
		return false
	}
	load := cost.Load{
		PerSecond: checker.Cost.Demand(int(x.query)).PerSecond,
		Window:    window,
		SpanMS:    ix.Queries[x.query].Schedule.SpanMS,
	}
	if c.Scan != nil {
		load.Retains = &ix.Sources[c.Source]
	}
	delay := cost.DelayOf(c.Candidate, window.WidthMS)
	for _, k := range limits {
		limit := checker.Limits[k]
		use := limit.Formula.Charge(c.Candidate, load).Total() + limit.Formula.Wait(int(x.query))*delay.MS()
		if use > limit.Most()*(1+tolerance.Rounding) {
			return true
		}
	}
	return false
}

// pushPorts puts the ports of some inputs on the stack. Equal inputs are one port.
func (x *expander) pushPorts(k plan.ContextID, inputs []int32) {
	base := len(x.stack)
	for _, in := range inputs {
		port := x.port(k, in)
		x.stack = append(x.stack, port)
	}
	slices.Sort(x.stack[base:])
	x.stack = x.stack[:base+len(slices.Compact(x.stack[base:]))]
}

func (x *expander) port(k plan.ContextID, input int32) int32 {
	v, ok := x.ports[pack(k, input)]
	if ok || x.err != nil {
		return v
	}
	p := openPort{k, input, x.begin(x.ports, pack(k, input))}
	if x.tooDeep() {
		x.deferred = append(x.deferred, p)
		return x.ports[pack(k, input)]
	}
	return x.addPort(p)
}

func (x *expander) addPort(p openPort) int32 {
	base := len(x.stack)
	x.depth++
	for _, candidate := range x.producersOf(p.input) {
		if p.context != plan.SharedContext(candidate) { // or the run would read itself
			run := x.run(p.context.Home(x.space.Index, candidate), candidate)
			x.stack = append(x.stack, run)
		}
	}
	x.depth--
	return x.end(x.ports, pack(p.context, p.input), p.ticket, x.pop(base, Vertex{Context: p.context, ID: p.input, Port: true}))
}

func (x *expander) run(home plan.ContextID, candidate int32) int32 {
	key := pack(home, candidate)
	if v, ok := x.runs[key]; ok {
		return v
	}
	ticket, base := x.begin(x.runs, key), len(x.stack)
	x.pushPorts(home, x.space.Index.Candidates[candidate].In)
	return x.end(x.runs, key, ticket, x.pop(base, Vertex{Context: home, ID: candidate}))
}

// begin gives a vertex a ticket, if a cycle could come back to it. Otherwise it returns -1.
func (x *expander) begin(known map[uint64]int32, key uint64) (ticket int) {
	if !x.space.Index.Cyclic {
		return -1
	}
	x.tickets = append(x.tickets, 0)
	known[key] = -int32(len(x.tickets))
	return len(x.tickets) - 1
}

// end records where a vertex is, and returns that.
func (x *expander) end(known map[uint64]int32, key uint64, ticket int, v int32) int32 {
	if ticket >= 0 {
		x.tickets[ticket] = v
	}
	known[key] = v
	return v
}

// pop adds a vertex, with an edge to each one on the stack above base.
func (x *expander) pop(base int, v Vertex) int32 {
	x.graph.To = append(x.graph.To, x.stack[base:]...)
	x.stack = x.stack[:base]
	if len(x.graph.To) > x.counted+countEvery {
		x.count()
	}
	return x.graph.close(v)
}

// count sets x.err if a size limit is passed, or the context has ended.
func (x *expander) count() {
	total := x.size.Add(int64(len(x.graph.To) - x.counted))
	x.counted = len(x.graph.To)
	switch {
	case x.err != nil:
	case x.counted > maxQueryEdges && !x.space.catalog.joint:
		x.err = fmt.Errorf("%w: query %q has more than %d ways to read a run, over all its contexts; "+
			"offer fewer nested materializations", ErrTooLarge, x.space.Index.Queries[x.query].ID, maxQueryEdges)
	case x.space.catalog.mostEdges > 0 && total > int64(x.space.catalog.mostEdges):
		x.err = fmt.Errorf("%w: its queries have more than %d ways to read a run, which is what the memory limit allows; raise GOMEMLIMIT",
			ErrTooLarge, x.space.catalog.mostEdges)
	case total > MaxEdges:
		x.err = fmt.Errorf("%w: its queries have more than %d ways to read a run, over all their contexts",
			ErrTooLarge, MaxEdges)
	default:
		x.err = x.ctx.Err()
	}
}
