package contexts

import (
	"math"

	"github.com/coplan/coplan/cost"
)

// rounding is the relative error that a long sum may have. It must not drop a
// plan that is exactly at its limit.
const rounding = 1e-12

// boundLatency sets q.LeastMS and q.late.
//
// Where two inputs can meet again, their latencies cannot simply be added. Two
// bounds hold, and the greater is taken: the slower input alone; and the sum,
// with each node's latency divided among the branches that can reach its group.
func (s *Space) boundLatency(q *Query) {
	q.LeastMS = make([]float64, len(q.Vertices))
	if s.catalog.instant {
		return
	}
	through := make([]float64, len(q.To))
	s.leastThrough(q, nil, through)
	if !q.Tree() {
		s.leastThrough(q, s.branchesByGroup(q), through)
	}
	limit := s.Checker.LatencyLimit(q.ID) * (1 + rounding)
	for e, least := range through {
		if least > limit {
			if q.late == nil {
				q.late = make([]bool, len(q.To))
			}
			q.late[e] = true
		}
	}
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

// epsilon keeps the difference of two sums from being rounded up.
const epsilon = 1e-15

// delay is the least latency below a vertex: without compaction, and with it.
type delay struct{ work, all float64 }

// leastThrough raises q.LeastMS, and through for each edge out of a port, to one
// of the two bounds: the sum if branches is given.
func (s *Space) leastThrough(q *Query, branches map[int32]float64, through []float64) {
	step, down := make([]float64, len(q.To)), make([]delay, len(q.Vertices))
	adds := func(v int32) bool { return branches != nil || !q.Overlaps(v) }
	for v := range int32(len(q.Vertices)) {
		vertex, d := q.Vertices[v], delay{}
		if vertex.Port {
			in, share := &s.Index.Inputs[vertex.ID], 1.0
			if branches != nil {
				share /= branches[in.Group]
			}
			d = delay{math.Inf(1), math.Inf(1)}
			for e := q.First[v]; e < q.First[v+1]; e++ {
				to := q.To[e]
				step[e] = share * cost.Latency(s.Index.Candidates[q.Vertices[to].ID].Candidate, in.Window.WidthMS)
				d = delay{min(d.work, step[e]+down[to].work), min(d.all, step[e]+down[to].all)}
			}
		} else {
			for _, port := range q.Below(v) {
				p := down[port]
				if adds(v) {
					d = delay{d.work + p.work, max(d.all+p.work, d.work+p.all)}
				} else {
					d = delay{max(d.work, p.work), max(d.all, p.all)}
				}
			}
			if vertex.IsRun() {
				d.all = max(d.all, s.Index.Candidates[vertex.ID].CompactionMS)
			}
		}
		down[v] = d
	}
	up := make([]float64, len(q.Vertices))
	for v := range q.Root() {
		up[v] = math.Inf(1)
	}
	for v := q.Root(); v >= 0; v-- {
		q.LeastMS[v] = max(q.LeastMS[v], up[v]+down[v].all, down[q.Root()].all)
		for e := q.First[v]; e < q.First[v+1]; e++ {
			to, above := q.To[e], up[v]+step[e]
			if q.Vertices[v].Port {
				through[e] = max(through[e], above+down[to].all)
			} else if adds(v) {
				above += max(0, down[v].work*(1-epsilon)-down[to].work)
			}
			up[to] = min(up[to], above)
		}
	}
}
