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
	// These bound one query's graph and the sum of them all, and so the search's memory.
	maxQueryEdges, maxEdges = 4_000_000, 30_000_000
	// countEvery is how many edges go by between looks at those limits and at the deadline.
	countEvery = 1 << 14
)

// expand returns the graph of each query.
func (s *Space) expand(ctx context.Context, ids []int32, threads int) ([]*Query, error) {
	var size atomic.Int64
	queries := make([]*Query, len(ids))
	errs := make([]error, len(ids))
	expanders := make([]*expander, threads)
	stopped := par.Workers(ctx, threads, len(ids), func(worker, i int) {
		if expanders[worker] == nil {
			expanders[worker] = &expander{space: s, ctx: ctx, size: &size, usable: make([]producers, len(s.Index.Inputs))}
		}
		g, err := expanders[worker].expand(ids[i])
		if err != nil {
			errs[i] = err
			return
		}
		queries[i] = s.newQuery(ids[i], g)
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
}

// producers is a stretch of expander.candidates, which holds for one query.
type producers struct{ queryPlusOne, start, end int32 }

func pack(k plan.ContextID, id int32) uint64 { return uint64(k)<<32 | uint64(id) }

func (x *expander) expand(query int32) (Graph, error) {
	// Clearing a map takes as long as the map has ever been large.
	if x.runs == nil || len(x.graph.Vertices) > countEvery {
		x.runs, x.ports = map[uint64]int32{}, map[uint64]int32{}
	}
	clear(x.runs)
	clear(x.ports)
	x.query = query
	x.counted = 0
	x.candidates = x.candidates[:0]
	x.graph = Graph{x.graph.Vertices[:0], append(x.graph.First[:0], 0), x.graph.To[:0]}

	outputs := x.space.Index.Outputs[query]
	if x.err == nil && !x.served(outputs) {
		return Graph{}, x.space.unserved(query)
	}
	x.addRun(Vertex{Context: plan.QueryContext(query), ID: -1}, outputs)
	x.count()
	return Graph{slices.Clone(x.graph.Vertices), slices.Clone(x.graph.First), slices.Clone(x.graph.To)}, x.err
}

func (x *expander) served(inputs []int32) bool {
	for _, in := range inputs {
		if len(x.producersOf(in)) == 0 {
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
	for _, candidate := range in.From {
		if why := x.whyUnusable(candidate, in.Window); why == none {
			x.stack = append(x.stack, candidate)
		} else {
			x.space.catalog.note(candidate, why)
		}
	}
	start := len(x.candidates)
	x.candidates = append(x.candidates, x.stack[base:]...)
	x.stack = x.stack[:base]
	x.usable[input] = producers{x.query + 1, int32(start), int32(len(x.candidates))}
	return x.candidates[start:]
}

func (x *expander) whyUnusable(candidate int32, window memo.Window) reason {
	checker, ix := x.space.Checker, x.space.Index
	c, query := &ix.Candidates[candidate], &ix.Queries[x.query]
	allowed := false
	for i := range query.Outputs {
		allowed = allowed || c.Allows(ix.Output(x.query, i))
	}
	switch {
	case x.space.forbids(candidate):
		return forbidden
	case x.space.catalog.better[candidate] >= 0:
		return dominated
	case !allowed:
		return wrongReaders
	case c.Error != nil && checker.Accuracy.Shares(query, checker.Value(x.query, candidate)) < 1:
		return inaccurate
	case x.overLimit(c, window):
		return overLimit
	case !x.served(c.In):
		return noProducer
	}
	return none
}

func (s *Space) forbids(candidate int32) bool {
	_, ok := slices.BinarySearch(s.Checker.Forbidden, candidate)
	return ok
}

// overLimit reports whether a run for this query alone uses more of something than a plan may.
func (x *expander) overLimit(c *memo.IndexedCandidate, window memo.Window) bool {
	ix, checker := x.space.Index, x.space.Checker
	if len(checker.Limits) == 0 {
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
	var delay cost.Delay
	delay.Add(c.Candidate, window.WidthMS)
	for _, limit := range checker.Limits {
		use := limit.Formula.Charge(c.Candidate, load).Total() + limit.Formula.Wait(int(x.query))*delay.MS()
		if use > limit.Most()*(1+tolerance.Rounding) {
			return true
		}
	}
	return false
}

func (x *expander) addRun(v Vertex, inputs []int32) int32 {
	base := len(x.stack)
	for _, in := range inputs {
		port := x.port(v.Context, in)
		x.stack = append(x.stack, port)
	}
	// Equal inputs are one port.
	slices.Sort(x.stack[base:])
	x.stack = x.stack[:base+len(slices.Compact(x.stack[base:]))]
	return x.pop(base, v)
}

func (x *expander) port(k plan.ContextID, input int32) int32 {
	v, ok := x.ports[pack(k, input)]
	if ok || x.err != nil {
		return v
	}
	ix, base := x.space.Index, len(x.stack)
	for _, candidate := range x.producersOf(input) {
		home := k.Home(ix, candidate)
		run, ok := x.runs[pack(home, candidate)]
		if !ok {
			run = x.addRun(Vertex{Context: home, ID: candidate}, ix.Candidates[candidate].In)
			x.runs[pack(home, candidate)] = run
		}
		x.stack = append(x.stack, run)
	}
	v = x.pop(base, Vertex{Context: k, ID: input, Port: true})
	x.ports[pack(k, input)] = v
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

// count holds the size limits and the deadline.
func (x *expander) count() {
	total := x.size.Add(int64(len(x.graph.To) - x.counted))
	x.counted = len(x.graph.To)
	switch {
	case x.err != nil:
	case x.counted > maxQueryEdges:
		x.err = fmt.Errorf("%w: query %q has more than %d ways to read a run, over all its contexts; "+
			"offer fewer nested materializations", ErrTooLarge, x.space.Index.Queries[x.query].ID, maxQueryEdges)
	case total > maxEdges:
		x.err = fmt.Errorf("%w: its queries have more than %d ways to read a run, over all their contexts",
			ErrTooLarge, maxEdges)
	default:
		x.err = x.ctx.Err()
	}
}
