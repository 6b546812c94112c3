package cost

import (
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/memo"
)

// Bill is the cost per second of a whole plan.
type Bill struct {
	Terms
	// RequestFees stand beside the cost.
	RequestFees float64
	// PeakBytes is the memory in use if every node ran at once.
	PeakBytes float64
	Nodes     []Charge
	// LatencyMS is by query, as a position in the memo.
	LatencyMS map[int32]float64
}

// Charge is one node's part of a [Bill]. A source's raw retention goes to the
// scan that reaches furthest back.
type Charge struct {
	Terms
	PerSecond float64
	// PaneCount is how many panes a chain keeps.
	PaneCount int64
}

// Bill costs a linked graph. Outside this module, use coplan.Check.
func (f *Formula) Bill(g *dag.Graph) *Bill {
	b := &Bill{Nodes: make([]Charge, len(g.Nodes)), LatencyMS: latencies(g)}
	fastest := map[int]float64{}
	var furthest []int32
	position := map[int32]int{}
	for n := range int32(len(g.Nodes)) {
		node, c := &g.Nodes[n], g.Candidate(n)
		charge := Charge{Terms: f.Standing(c.Candidate), PerSecond: 1}
		slowest, span := 0.0, int64(0)
		for _, q := range node.Queries {
			slowest, span = max(slowest, b.LatencyMS[q]), max(span, g.Memo.Queries[q].Schedule.SpanMS)
		}
		if c.AtQuery() {
			charge.PerSecond = f.rate(node.Queries, fastest)
			charge.Work = charge.PerSecond * f.Work(c.Candidate)
			charge.Held = charge.PerSecond * f.Held(c.Candidate) * slowest
		}
		if p := c.Panes; p != nil {
			charge.Panes = f.Panes(p, node.Window.FarMS()) + f.Panes(p, span)
			charge.PaneCount = paneCount(p, node.Window.FarMS()) + paneCount(p, span)
			b.PeakBytes += p.BytesPerPane * float64(charge.PaneCount)
		}
		if c.Scan != nil {
			charge.Work += charge.PerSecond * f.ScanWork(c.Scan, node.Window.WidthMS)
			if i, ok := position[c.Source]; !ok {
				position[c.Source], furthest = len(furthest), append(furthest, n)
			} else if node.Window.FarMS() > g.Nodes[furthest[i]].Window.FarMS() {
				furthest[i] = n
			}
		}
		b.RequestFees += charge.PerSecond * c.Usage.Requests * f.prices.Request
		b.PeakBytes += c.Usage.WorkingBytes + c.Usage.StateBytes
		b.Nodes[n] = charge
	}
	for _, n := range furthest {
		source, far := &g.Memo.Sources[g.Candidate(n).Source], g.Nodes[n].Window.FarMS()
		b.Nodes[n].RawRetention = f.Retention(source, far)
		if source.Storage != memo.Disk {
			b.PeakBytes += source.BytesPerSecond * seconds(far)
		}
	}
	for _, charge := range b.Nodes {
		b.add(charge.Terms)
	}
	return b
}

// rate sums the fastest member of each schedule group. fastest is scratch
// space, and is left all zero.
func (f *Formula) rate(queries []int32, fastest map[int]float64) float64 {
	if len(queries) == 1 {
		return f.demands[queries[0]].PerSecond
	}
	for _, q := range queries {
		d := f.demands[q]
		fastest[d.Group] = max(fastest[d.Group], d.PerSecond)
	}
	total := 0.0
	for _, q := range queries {
		group := f.demands[q].Group
		total, fastest[group] = total+fastest[group], 0
	}
	return total
}

func latencies(g *dag.Graph) map[int32]float64 {
	latency := make(map[int32]float64, len(g.Roots))
	w := g.NewWalker()
	for _, r := range g.Roots {
		sum, compaction := 0.0, 0.0
		w.Below(r.Outputs, func(n int32) {
			c := g.Candidate(n)
			sum, compaction = sum+Latency(c.Candidate, g.Nodes[n].Window.WidthMS), max(compaction, c.CompactionMS)
		})
		latency[r.Query] = sum + compaction
	}
	return latency
}
