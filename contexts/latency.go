package contexts

import (
	"math"
	"sync"

	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/tolerance"
)

// boundLatency sets q.LeastMS and q.late.
//
// Where two inputs can meet again, their latencies cannot simply be added. Two
// bounds hold, and the greater is taken: the slower input alone; and the sum,
// with each node's latency divided among the branches that can reach its group.
func (s *Space) boundLatency(q *Query) {
	q.LeastMS = make([]float64, len(q.Vertices))
	if s.catalog.noLatency {
		return
	}
	b := latencyBounds.Get().(*latencyBound)
	*b = latencyBound{s, q, nil, zeroed(b.step, len(q.To)), zeroed(b.above, len(q.Vertices)), zeroed(b.below, len(q.Vertices))}
	if b.raise(); !q.Tree() {
		b.branches = s.branchesByGroup(q)
		b.raise()
	}
	b.space, b.q = nil, nil
	latencyBounds.Put(b)
}

// latencyBounds keeps their memory, which is several times what stays of it.
var latencyBounds = sync.Pool{New: func() any { return new(latencyBound) }}

func zeroed[T float64 | delay](old []T, n int) []T {
	return append(old[:0], make([]T, n)...)
}

func (s *Space) branchesByGroup(q *Query) map[int32]float64 {
	count, seen := map[int32]float64{}, map[[2]int32]bool{}
	for v, port := range q.Flow.Vertices {
		if !port.Port {
			continue
		}
		key := [2]int32{s.Index.Inputs[port.ID].Group, q.Flow.Branch(int32(v))}
		if !seen[key] {
			seen[key] = true
			count[key[0]]++
		}
	}
	// What the flow leaves out may be reached any number of times.
	for v, port := range q.Vertices {
		if port.Port && !q.Flow.Complete && !q.Flow.Once(int32(v)) {
			count[s.Index.Inputs[port.ID].Group] = math.Inf(1)
		}
	}
	return count
}

// cancellation, a few ulps, keeps the difference of two sums from being rounded up.
const cancellation = 1e-15

// delay is the least latency below a vertex: without compaction, and with it.
type delay struct{ work, all float64 }

// latencyBound is one of the two bounds of boundLatency, for one query.
type latencyBound struct {
	space *Space
	q     *Query
	// branches is, by group, what a latency is divided by. It is nil for the slower input alone.
	branches map[int32]float64
	// step is the latency of each edge out of a port, and above and below the least on each side of a vertex.
	step, above []float64
	below       []delay
}

// raise brings q.LeastMS and q.late up to one bound.
func (b *latencyBound) raise() {
	q, above := b.q, b.above
	limit := b.space.Checker.LatencyLimit(q.ID) * (1 + tolerance.Rounding)
	for v := range int32(len(q.Vertices)) {
		if above[v] = math.Inf(1); q.Vertices[v].Port {
			b.below[v] = b.belowPort(v)
		} else {
			b.below[v] = b.belowRun(v)
		}
	}
	above[q.Root()] = 0
	for v := q.Root(); v >= 0; v-- {
		q.LeastMS[v] = max(q.LeastMS[v], above[v]+b.below[v].all, b.below[q.Root()].all)
		for e := q.First[v]; e < q.First[v+1]; e++ {
			to, rest := q.To[e], above[v]+b.step[e]
			switch port := q.Vertices[v].Port; {
			case port && rest+b.below[to].all > limit:
				if q.late == nil {
					q.late = make([]bool, len(q.To))
				}
				q.late[e] = true
			case !port && b.adds(v):
				rest += max(0, b.below[v].work*(1-cancellation)-b.below[to].work)
			}
			above[to] = min(above[to], rest)
		}
	}
}

// adds reports whether the latencies of a run's inputs add up.
func (b *latencyBound) adds(run int32) bool { return b.branches != nil || !b.q.Overlaps(run) }

// belowPort is the quickest of a port's runs.
func (b *latencyBound) belowPort(port int32) delay {
	q, ix := b.q, b.space.Index
	in, share := &ix.Inputs[q.Vertices[port].ID], 1.0
	if b.branches != nil {
		share /= b.branches[in.Group]
	}
	least := delay{math.Inf(1), math.Inf(1)}
	for e := q.First[port]; e < q.First[port+1]; e++ {
		run := q.To[e]
		b.step[e] = share * cost.Latency(ix.Candidates[q.Vertices[run].ID].Candidate, in.Window.WidthMS)
		least.work = min(least.work, b.step[e]+b.below[run].work)
		least.all = min(least.all, b.step[e]+b.below[run].all)
	}
	return least
}

// belowRun is all of a run's ports, with only the longest compaction among them.
func (b *latencyBound) belowRun(run int32) (total delay) {
	for _, port := range b.q.Below(run) {
		p := b.below[port]
		if b.adds(run) {
			total = delay{total.work + p.work, max(total.all+p.work, total.work+p.all)}
		} else {
			total = delay{max(total.work, p.work), max(total.all, p.all)}
		}
	}
	if vertex := b.q.Vertices[run]; vertex.IsRun() {
		total.all = max(total.all, b.space.Index.Candidates[vertex.ID].CompactionMS)
	}
	return total
}
