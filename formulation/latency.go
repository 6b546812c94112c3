package formulation

import (
	"math"

	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/plan"
)

// limitLatency writes row 7 for a query that could be too slow.
func (m *Model) limitLatency(q *query) {
	limit := m.Loosened(m.Space.Checker.LatencyLimit(q.ID))
	if !math.IsInf(limit, 1) && m.slowestPlan(q) > limit {
		m.latency(q)
	}
}

// latency is row 7: the query's latency, within its limit.
//
//	limit ≥ L[q] ≥ Σ latency(c) D[q,κ,c] + Σ latency per ms × W[q,scan] + K[q]
func (m *Model) latency(q *query) *duration {
	if q.latency != nil {
		return q.latency
	}
	var total lp.Expr
	for v, n := range q.nodes {
		if n == nil {
			continue
		}
		u := user{q, int32(v)}
		fixed, perMS, _ := n.delays()
		total = total.Plus(u.depends().Times(fixed))
		if perMS > 0 {
			total = total.Plus(n.waitsForScan(u).Times(perMS))
		}
	}
	q.latency = m.longest(m.queryName("latency", q), m.mostLatency(q), total.Plus(m.compaction(q)))
	return q.latency
}

// waitsForScan is W[q,scan]: the scan's whole window while the query depends on it.
func (n *Node) waitsForScan(u user) lp.Expr {
	return n.windowWhile(n.model.nodeName("waits_for_scan", u.query, n), u.depends(), []user{u})
}

// compaction is the longest compaction that a query waits for.
//
//	K[q] ≥ Σ compaction(m) D[q,m], over one clique of views
func (m *Model) compaction(q *query) lp.Expr {
	var waits multimap[int32, lp.Term]
	for v, clique := range q.compactionCliques() {
		if n := q.nodes[v]; n != nil && n.Candidate.CompactionMS > 0 {
			_, _, ms := n.delays()
			waits.add(clique, q.depends[v].Times(ms))
		}
	}
	if waits.keys == nil {
		return lp.Expr{}
	}
	return m.longest(m.queryName("compaction", q), m.mostLatency(q), waits.sums()...).ms
}

// compactionCliques numbers the vertices so that a plan has at most one compaction of each
// number. A number follows one path of a plan, until that forks, compacts, or may meet another.
func (q *query) compactionCliques() []int32 {
	const unreached, met = 0, -1
	cliques := make([]int32, len(q.Vertices))
	next := map[[2]int32]int32{} // by the clique that ends, and the input
	count := int32(0)
	for v := q.Root(); v >= 0; v-- {
		if cliques[v] == unreached || cliques[v] == met || q.Cyclic {
			count++
			cliques[v] = count
		}
		if q.Cyclic {
			continue
		}
		forks := !q.Vertices[v].Port && len(q.Below(v)) > 1
		compacts := q.nodes[v] != nil && q.nodes[v].Candidate.CompactionMS > 0
		for i, to := range q.Below(v) {
			clique := cliques[v]
			if forks || compacts {
				key := [2]int32{clique, int32(i)}
				if next[key] == 0 {
					count++
					next[key] = count
				}
				clique = next[key]
			}
			if cliques[to] != unreached && cliques[to] != clique {
				clique = met
			}
			cliques[to] = clique
		}
	}
	return cliques
}

// LatencyMS is at least the latency of the query at a position in the space.
func (m *Model) LatencyMS(i int) lp.Expr { return m.latency(m.queries[i]).ms }

// WorstLatencyMS is at least the greatest latency of a query.
//
//	worst ≥ L[q]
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
	return min(m.slowestPlan(q), m.Loosened(m.Space.Checker.LatencyLimit(q.ID)))
}

func (m *Model) slowestPlan(q *query) float64 {
	if q.slowestMS == 0 {
		longestCompaction := 0.0
		work := q.maxSum(func(n *Node) float64 {
			fixed, perMS, compaction := n.delays()
			longestCompaction = max(longestCompaction, compaction)
			return fixed + perMS*float64(n.widest.WidthMS)
		})
		q.slowestMS = (work + longestCompaction) * (1 + tolerance.Rounding)
	}
	return q.slowestMS
}

// maxSum bounds the sum of a weight over the runs of any one plan of the query.
//
// Summing over inputs counts a node twice where they meet again, and in a deep
// graph very many times; so it also uses that a plan has one node in each slot.
func (q *query) maxSum(weight func(*Node) float64) float64 {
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
	if q.Cyclic {
		return overSlots
	}
	return min(below[q.Root()], overSlots)
}
