// Package pricing finds the set of readers that pays a shared run best.
//
// Edge costs are blind to what depends on all of a run's readers at once: the union
// of their windows, and the reader constraints. A Dantzig–Wolfe decomposition sees it.
// Each way to read such a run has a multiplier, and the run's pricing problem is to
// find the legal set of readers whose multipliers exceed its cost by most.
package pricing

import (
	"cmp"
	"math"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/edgecost"
)

// Run is a shared run with a pricing problem. Its cost is the run's standing cost and work.
type Run struct {
	contexts.Vertex
	Readers []Reader
	// Signed is set if multipliers may be negative, as minimum_queries needs. The flows must then have every reader
	// exactly once.
	Signed bool

	// Standing is per second, work per execution, and perMS per execution and ms of window.
	Standing, work, perMS float64
	// rates are the readers' distinct demands: by schedule group, the slowest first.
	rates []cost.Demand
	solve func(multipliers []float64, floor float64, least Reach) Priced
}

// Reader is one branch of a query's flow, reading over one window.
type Reader struct {
	// Query is a position in the space. A tree takes at most one of Edges, which are its flow's.
	Query int
	Edges []int32

	branch int32
	window memo.Window
	// rate is a position in Run.rates.
	rate int
}

// Column is a legal set of readers, and what the run costs for them.
type Column struct {
	Readers []int32
	Cost    float64
	Reach   Reach
}

// Reach is a window's far end and its negated near end, in ms, so that greater is wider on both sides.
type Reach [2]float64

// Nowhere is the reach of no window.
var Nowhere = Reach{math.Inf(-1), math.Inf(-1)}

// Reach is that of the reader's window.
func (r *Reader) Reach() Reach { return Reach{float64(r.window.FarMS()), -float64(r.window.OffsetMS)} }

// Priced is the answer to a pricing problem.
type Priced struct {
	Column
	// MostProfit is an upper bound on the profit of every column. Ticks is the work spent.
	MostProfit float64
	Ticks      int
}

// Best returns the most profitable column that it finds; profit is the readers' multipliers minus the cost. If
// none beats floor, it returns no readers and that profit. A scan's window covers at least the reach least.
func (r *Run) Best(multipliers []float64, floor float64, least Reach) Priced {
	return r.solve(multipliers, floor, least)
}

// Absent is the multiplier of a reader that cannot read.
func (r *Run) Absent() float64 {
	if r.Signed {
		return math.Inf(-1)
	}
	return 0
}

// Vertices is the set of some runs.
func Vertices(runs []*Run) map[contexts.Vertex]bool {
	set := map[contexts.Vertex]bool{}
	for _, run := range runs {
		set[run.Vertex] = true
	}
	return set
}

// Find returns the runs of a space that have a pricing problem.
func Find(s *contexts.Space) []*Run {
	return find(s, func(c *memo.Candidate) bool {
		return c.Scan != nil || c.Readers.MinimumQueries > 1 || c.Readers.IncompatibleOutputs != nil
	})
}

// Scans is Find for the scans only.
func Scans(s *contexts.Space) []*Run {
	return find(s, func(c *memo.Candidate) bool { return c.Scan != nil })
}

func find(s *contexts.Space, wanted func(*memo.Candidate) bool) []*Run {
	var runs []*Run
	byVertex := map[contexts.Vertex]*Run{}
	for i, q := range s.Queries {
		eachSharedEdge(q.Flow, func(port, e int32, to contexts.Vertex) {
			c := &s.Index.Candidates[to.ID]
			if !wanted(c.Candidate) {
				return
			}
			if byVertex[to] == nil {
				byVertex[to] = &Run{Vertex: to}
				runs = append(runs, byVertex[to])
			}
			reader := Reader{Query: i, branch: q.Flow.Branch(port)}
			if c.Scan != nil {
				reader.window = s.Index.Inputs[q.Flow.Vertices[port].ID].Window
			}
			byVertex[to].add(reader, e)
		})
	}
	widest := make([]map[contexts.Vertex]float64, len(s.Queries))
	exact := true
	for i, q := range s.Queries {
		widest[i] = edgecost.WidestScans(s, q)
		exact = exact && q.Flow.Complete
	}
	return slices.DeleteFunc(runs, func(r *Run) bool {
		r.setCosts(s)
		if s.Index.Candidates[r.ID].Scan != nil {
			return !r.poseIntervals(widest)
		}
		return !r.poseConstraints(s, exact)
	})
}

func eachSharedEdge(f *contexts.Flow, visit func(port, e int32, to contexts.Vertex)) {
	for v, port := range f.Vertices {
		for e := f.First[v]; port.Port && e < f.First[v+1]; e++ {
			if to := f.Vertices[f.To[e]]; to.Context.Kind() != plan.InQuery {
				visit(int32(v), e, to)
			}
		}
	}
}

// add gives an edge to the reader with the same query, branch and window, which it creates if need be.
func (r *Run) add(like Reader, e int32) {
	for k := len(r.Readers) - 1; k >= 0 && r.Readers[k].Query == like.Query; k-- {
		if reader := &r.Readers[k]; reader.branch == like.branch && reader.window == like.window {
			reader.Edges = append(reader.Edges, e)
			return
		}
	}
	like.Edges = []int32{e}
	r.Readers = append(r.Readers, like)
}

func (r *Run) setCosts(s *contexts.Space) {
	f, c := s.Checker.Objective, &s.Index.Candidates[r.ID]
	r.Standing = f.Standing(c.Candidate).Total()
	if c.AtQuery() {
		r.work = f.Work(c.Candidate)
	}
	if c.Scan != nil {
		r.perMS = edgecost.PerScannedMS(f, c.Candidate)
	}
	demand := func(reader Reader) cost.Demand { return f.Demand(int(s.Queries[reader.Query].ID)) }
	order := func(a, b cost.Demand) int { return cmp.Or(a.Group-b.Group, cmp.Compare(a.PerSecond, b.PerSecond)) }
	for _, reader := range r.Readers {
		r.rates = append(r.rates, demand(reader))
	}
	slices.SortFunc(r.rates, order)
	r.rates = slices.Compact(r.rates)
	for k, reader := range r.Readers {
		r.Readers[k].rate, _ = slices.BinarySearchFunc(r.rates, demand(reader), order)
	}
}
