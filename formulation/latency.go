package formulation

import (
	"math"

	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/plan"
)

// rounding is the relative error that a long sum may have. It must not make an upper bound too low.
const rounding = 1e-12

// limitLatency writes row 7 for a query that could be too slow.
func (m *Model) limitLatency(q *query) {
	if limit := m.Space.Checker.LatencyLimit(q.ID); !math.IsInf(limit, 1) && m.slowestPlan(q) > limit {
		m.latency(q)
	}
}

// latency is row 7: the query's latency, within its limit.
//
//	limit ≥ L[q] ≥ Σ latency(c) D[q,κ,c] + Σ latency per ms × W[q,scan] + K[q]
//	K[q] ≥ Σ compaction(m) D[q,m], over views that exclude each other
func (m *Model) latency(q *query) *duration {
	if q.latency != nil {
		return q.latency
	}
	var total lp.Expr
	var compactions []lp.Expr
	strands, position := q.strands(), map[int32]int{}
	for v, n := range q.nodes {
		if n == nil {
			continue
		}
		u := user{q, int32(v)}
		fixed, perMS, compaction := n.delays()
		total = total.Plus(u.depends().Times(fixed))
		if perMS > 0 {
			total = total.Plus(n.windowWhile(m.nodeName("waits_for_scan", q, n), u.depends(), []user{u}).Times(perMS))
		}
		if compaction > 0 {
			if _, ok := position[strands[v]]; !ok {
				position[strands[v]] = len(compactions)
				compactions = append(compactions, lp.Expr{})
			}
			i := position[strands[v]]
			compactions[i] = compactions[i].Plus(u.depends().Times(compaction))
		}
	}
	if compactions != nil {
		total = total.Plus(m.longest(m.queryName("compaction", q), m.mostLatency(q), compactions...).ms)
	}
	q.latency = m.longest(m.queryName("latency", q), m.mostLatency(q), total)
	return q.latency
}

// strands numbers the vertices so that a plan has at most one compaction of each number.
// A strand is a path of a plan: it ends where it forks, compacts, or may meet another.
func (q *query) strands() []int32 {
	const unreached, met = 0, -1
	strands := make([]int32, len(q.Vertices))
	next := map[[2]int32]int32{} // by strand and input, the one that goes on
	count := int32(0)
	for v := q.Root(); v >= 0; v-- {
		if strands[v] == unreached || strands[v] == met {
			count++
			strands[v] = count
		}
		n := q.nodes[v]
		ends := !q.Vertices[v].Port && len(q.Below(v)) > 1 || n != nil && n.Candidate.CompactionMS > 0
		for i, to := range q.Below(v) {
			strand := strands[v]
			if key := [2]int32{strand, int32(i)}; ends {
				if next[key] == 0 {
					count++
					next[key] = count
				}
				strand = next[key]
			}
			if strands[to] != unreached && strands[to] != strand {
				strand = met
			}
			strands[to] = strand
		}
	}
	return strands
}

// LatencyMS is the latency of the query at a position in the space.
func (m *Model) LatencyMS(i int) lp.Expr { return m.latency(m.queries[i]).ms }

// WorstLatencyMS is the greatest latency of a query.
func (m *Model) WorstLatencyMS() lp.Expr {
	most := 0.0
	times := make([]lp.Expr, len(m.queries))
	for i, q := range m.queries {
		times[i] = m.LatencyMS(i)
		most = max(most, m.mostLatency(q))
	}
	return m.longest("worst_latency", most, times...).ms
}

// delays are what a node adds to a latency: when it runs, for each ms of a scan's
// window, and as compaction. They shrink if the least is over Options.LongestMS.
func (n *Node) delays() (fixed, perMS, compaction float64) {
	c := n.Candidate
	fixed, compaction = cost.Latency(c.Candidate, 0), c.CompactionMS
	step := fixed + compaction
	if c.Scan != nil {
		perMS = cost.ScanLatency(c.Scan, 1)
		step += perMS * float64(n.narrowestMS)
	}
	share := 1.0
	if longest := n.model.opts.LongestMS; longest > 0 && step > longest {
		share = longest / step
	}
	return share * fixed, share * perMS, share * compaction
}

// mostLatency is an upper bound on the query's latency in a legal plan.
func (m *Model) mostLatency(q *query) float64 {
	return min(m.slowestPlan(q), m.Space.Checker.LatencyLimit(q.ID))
}

func (m *Model) slowestPlan(q *query) float64 {
	if q.slowestMS == 0 {
		longestCompaction := 0.0
		work := q.most(func(n *Node) float64 {
			fixed, perMS, compaction := n.delays()
			longestCompaction = max(longestCompaction, compaction)
			return fixed + perMS*float64(n.widest.WidthMS)
		})
		q.slowestMS = (work + longestCompaction) * (1 + rounding)
	}
	return q.slowestMS
}

// most bounds the sum of a weight over the runs of any one plan of the query.
//
// Summing over inputs counts a node twice where they meet again, and in a deep
// graph very many times; so it also uses that a plan has one node in each slot.
func (q *query) most(weight func(*Node) float64) float64 {
	below := make([]float64, len(q.Vertices))
	bySlot := map[plan.Slot]float64{}
	overSlots := 0.0
	for v, vertex := range q.Vertices {
		if n := q.nodes[v]; n != nil {
			below[v] = weight(n)
			if !q.Tree() && below[v] > bySlot[n.slot()] {
				overSlots += below[v] - bySlot[n.slot()]
				bySlot[n.slot()] = below[v]
			}
		}
		for _, to := range q.Below(int32(v)) {
			if vertex.Port {
				below[v] = max(below[v], below[to])
			} else {
				below[v] += below[to]
			}
		}
	}
	if q.Tree() {
		return below[q.Root()]
	}
	return min(below[q.Root()], overSlots)
}
