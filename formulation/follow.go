package formulation

import (
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/lp"
)

// follower writes rows 1, 3, 4 and 6 on one query's own dependency variables.
// A query needs them when its flow leaves some inputs out.
type follower struct {
	*Model
	q *Query
	// reads is d[q,κ,c]: the query depends on a reader of c in κ. wanted lists
	// those readers, and is nil for a read that an output may make.
	reads  map[contexts.Place]lp.Var
	wanted map[lp.Var][]lp.Var
	order  []lp.Var
}

func (m *Model) followEveryInput(q *Query, copies [][]lp.Var) {
	f := follower{Model: m, q: q, reads: map[contexts.Place]lp.Var{}, wanted: map[lp.Var][]lp.Var{}}
	q.taken = make([]lp.Var, len(q.To))
	above := make([][]int32, len(q.Vertices)) // a port's readers; a run's edges
	for v := q.Root(); v >= 0; v-- {
		if q.Vertices[v].Port {
			f.requireInput(v, above[v])
			for e := q.First[v]; e < q.First[v+1]; e++ {
				above[q.To[e]] = append(above[q.To[e]], e)
			}
			continue
		}
		if v != q.Root() {
			f.dependOnReads(v, above[v], copies[v])
		}
		for _, port := range q.Below(v) {
			above[port] = append(above[port], v)
		}
	}
	for _, d := range f.order {
		if readers := f.wanted[d]; readers != nil {
			m.LP.LE(m.queryName("is_read", q), d, lp.SumOf(readers))
		}
	}
}

// read returns d for an edge out of a port. In the query's own context it is
// the pick itself.
func (f *follower) read(k dag.Context, e int32) lp.Var {
	r := f.q.runs[f.q.To[e]]
	d, ok := f.reads[contexts.Place{Context: k, Cand: r.Cand}]
	if ok {
		return d
	}
	if d = f.q.gate[e]; unset(d) || k.Kind() != dag.InQuery {
		d = f.LP.Continuous(f.placeName("reads", f.q, k, r.ID), 0, 1)
	}
	if gate := f.q.gate[e]; !unset(gate) && gate != d {
		f.LP.Implies(f.placeName("follows_pick", f.q, k, r.ID), d, gate)
	}
	if r.Readers.HighestShared {
		r.readers = append(r.readers, reader{k, d})
	}
	f.reads[contexts.Place{Context: k, Cand: r.Cand}], f.wanted[d], f.order = d, []lp.Var{}, append(f.order, d)
	return d
}

// requireInput is rows 1 and 3. Readers of one group exclude each other, so
// they add up.
//
//	Σ d[q,κ,c'] over c' in the port ≥ Σ D[q,κ,c] over its readers c in one group
func (f *follower) requireInput(port int32, readers []int32) {
	q, at := f.q, f.Slot(f.q.Vertices[port])
	var demands []lp.Expr
	var depends []lp.Var
	position, output := map[int32]int{}, false
	for _, v := range readers {
		if v == q.Root() {
			output = true
			continue
		}
		i, ok := position[q.runs[v].Group]
		if !ok {
			i, position[q.runs[v].Group], demands = len(demands), len(demands), append(demands, lp.Expr{})
		}
		demands[i], depends = demands[i].Plus(q.depends[v]), append(depends, q.depends[v])
	}
	if output {
		demands = []lp.Expr{lp.Sum(lp.Const(1))}
	}
	for e := q.First[port]; e < q.First[port+1]; e++ {
		d := f.read(at.Context, e)
		if q.taken[e] = d; output || f.wanted[d] == nil {
			f.wanted[d] = nil
		} else {
			f.wanted[d] = append(f.wanted[d], depends...)
		}
		if r := q.runs[q.To[e]]; r.Windowed() {
			if !output {
				name := f.RunName("asks", r, q)
				d = f.LP.AndAtLeast(name, d, f.anyOf(name, depends))
			}
			r.Asks = append(r.Asks, Ask{f.Memo.Inputs[q.Vertices[port].ID].Window, d, f.newAsker(), q})
		}
	}
	supply := lp.SumOf(q.taken[q.First[port]:q.First[port+1]])
	for _, demand := range demands {
		f.LP.GE(f.slotName("require_input", q, at), supply, demand)
	}
}

// dependOnReads is row 6. It also ties the flows that there are to the result.
//
//	D[q,c] = OR of d[q,κ,c] ≥ f[q,b] through the run
func (f *follower) dependOnReads(v int32, edges []int32, flows []lp.Var) {
	var reads []lp.Var
	seen := map[lp.Var]bool{}
	for _, e := range edges {
		if d := f.q.taken[e]; !seen[d] {
			seen[d], reads = true, append(reads, d)
		}
	}
	name := f.RunName("depends", f.q.runs[v], f.q)
	if f.q.depends[v] = reads[0]; len(reads) > 1 {
		f.q.depends[v] = f.LP.Or(name, lp.Each(reads)...)
	}
	if f.q.Flow.Once(v) {
		f.LP.EQ(name, f.q.depends[v], lp.SumOf(flows))
		return
	}
	for _, flow := range flows {
		f.LP.Implies(name, flow, f.q.depends[v])
	}
}
