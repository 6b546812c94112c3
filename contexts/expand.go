package contexts

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/coplan/coplan/internal/dag"
)

// expander builds the graphs of queries, one after another in the same memory.
type expander struct {
	*Space
	ctx   context.Context
	query int32
	size  *atomic.Int64
	err   error

	graph       Graph
	runs, ports map[Place]int32
	producers   map[int32][]int32 // the usable ones, by input
	stack       []int32
	counted     int
}

func (x *expander) expand(query int32) (Graph, error) {
	// Clearing a map takes as long as the map has ever been large.
	if x.runs == nil || len(x.graph.Vertices) > 1<<14 {
		x.runs, x.ports, x.producers = map[Place]int32{}, map[Place]int32{}, map[int32][]int32{}
	}
	clear(x.runs)
	clear(x.ports)
	clear(x.producers)
	x.query, x.counted, x.graph = query, 0, Graph{x.graph.Vertices[:0], append(x.graph.First[:0], 0), x.graph.To[:0]}
	outputs := x.Memo.Outputs[query]
	if x.err == nil && !x.served(outputs) {
		return Graph{}, &UnservedError{query}
	}
	x.addRun(Vertex{Context: dag.InQuery.Of(query), ID: -1}, outputs)
	x.count()
	return Graph{slices.Clone(x.graph.Vertices), slices.Clone(x.graph.First), slices.Clone(x.graph.To)}, x.err
}

func (x *expander) served(inputs []int32) bool {
	return !slices.ContainsFunc(inputs, func(in int32) bool { return len(x.usable(in)) == 0 })
}

// usable lists the producers of an input that this query may depend on.
func (x *expander) usable(input int32) []int32 {
	from, ok := x.producers[input]
	if ok {
		return from
	}
	for _, cand := range x.Memo.Inputs[input].From {
		if why := x.objection(cand); why == "" {
			from = append(from, cand)
		} else {
			x.catalog.note(cand, why)
		}
	}
	x.producers[input] = from
	return from
}

func (x *expander) objection(cand int32) Reason {
	c, query := &x.Memo.Cands[cand], &x.Memo.Queries[x.query]
	// The plain model has no way to keep one query off a stateless run but its
	// reader rows, so those candidates stay in.
	allowed := x.Plain && c.Stateless()
	for i := 0; !allowed && i < len(query.Outputs); i++ {
		allowed = c.Allows(x.Memo.Output(x.query, i))
	}
	switch {
	case x.catalog.better[cand] >= 0:
		return Dominated
	case !allowed:
		return Readers
	case c.Error != nil && x.Accuracy.Shares(query, x.Value(x.query, cand)) < 1:
		return Inaccurate
	case !x.served(c.In):
		return NoProducer
	}
	return ""
}

func (x *expander) addRun(v Vertex, inputs []int32) int32 {
	base := len(x.stack)
	for _, in := range inputs {
		x.stack = append(x.stack, x.port(v.Context, in))
	}
	// Equal inputs are one port.
	slices.Sort(x.stack[base:])
	x.stack = x.stack[:base+len(slices.Compact(x.stack[base:]))]
	return x.pop(base, v)
}

func (x *expander) port(k dag.Context, input int32) int32 {
	v, ok := x.ports[Place{k, input}]
	if ok || x.err != nil {
		return v
	}
	base := len(x.stack)
	for _, cand := range x.usable(input) {
		run := Place{k.Home(x.Memo, cand), cand}
		to, ok := x.runs[run]
		if !ok {
			to = x.addRun(Vertex{Context: run.Context, ID: cand}, x.Memo.Cands[cand].In)
			x.runs[run] = to
		}
		x.stack = append(x.stack, to)
	}
	v = x.pop(base, Vertex{k, input, true})
	x.ports[Place{k, input}] = v
	return v
}

func (x *expander) pop(base int, v Vertex) int32 {
	x.graph.To, x.stack = append(x.graph.To, x.stack[base:]...), x.stack[:base]
	if len(x.graph.To) > x.counted+1<<14 {
		x.count()
	}
	return x.graph.close(v)
}

// count holds the size limit and the deadline.
func (x *expander) count() {
	total := x.size.Add(int64(len(x.graph.To) - x.counted))
	x.counted = len(x.graph.To)
	switch {
	case x.err != nil:
	case x.counted > maxQueryEdges:
		x.err = fmt.Errorf("%w: query %q has more than %d ways to read a run, over all its contexts; offer fewer nested materializations",
			ErrTooLarge, x.Memo.Queries[x.query].ID, maxQueryEdges)
	case total > maxEdges:
		x.err = fmt.Errorf("%w: its queries have more than %d ways to read a run, over all their contexts", ErrTooLarge, maxEdges)
	default:
		x.err = x.ctx.Err()
	}
}
