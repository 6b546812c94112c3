package cost

import (
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// Terms is a cost per second, by what it pays for. Those that a cost model lacks are 0.
type Terms struct {
	Work         float64 `json:"work"`
	Kept         float64 `json:"kept"`
	Panes        float64 `json:"panes"`
	Held         float64 `json:"held"`
	RawRetention float64 `json:"raw_retention"`

	Build             float64 `json:"build"`
	ProvisionedMemory float64 `json:"provisioned_memory"`
	ProvisionedCores  float64 `json:"provisioned_cores"`
	ProvisionedDisk   float64 `json:"provisioned_disk"`
}

// Total is the sum of the terms.
func (t Terms) Total() float64 {
	usage := t.Work + t.Kept + t.Panes + t.Held + t.RawRetention
	return usage + t.Build + t.ProvisionedMemory + t.ProvisionedCores + t.ProvisionedDisk
}

func (t *Terms) add(u Terms) {
	t.Work += u.Work
	t.Kept += u.Kept
	t.Panes += u.Panes
	t.Held += u.Held
	t.RawRetention += u.RawRetention
	t.Build += u.Build
	t.ProvisionedMemory += u.ProvisionedMemory
	t.ProvisionedCores += u.ProvisionedCores
	t.ProvisionedDisk += u.ProvisionedDisk
}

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
	// Own has what the plan uses of the memo's own resources. It is nil if that is nothing.
	Own memo.Resources

	graph *plan.Graph
	loads []Load
}

// Charge is one node's part of a [Bill]. A source's raw retention goes to the
// scan that reaches furthest back.
type Charge struct {
	Terms
	PerSecond float64
	// PaneCount is how many panes a chain keeps.
	PaneCount int64
}

// Load is what the readers of a run ask of it.
type Load struct {
	// PerSecond is their rate, and SlowestMS their greatest latency.
	PerSecond, SlowestMS float64
	// Window is the union of their windows, and SpanMS their longest range query.
	Window memo.Window
	SpanMS int64
	// Retains is the source whose raw data is kept for this run, or nil.
	Retains *memo.Source
}

// Charge is the cost per second of one run.
func (f *Formula) Charge(c *memo.Candidate, load Load) Terms {
	t := f.Standing(c)
	if c.Timing != memo.AtIngestion {
		work := f.Work(c)
		if c.Scan != nil {
			work += f.ScanWork(c.Scan, load.Window.WidthMS)
		}
		*f.term(&t.Work, &t.ProvisionedCores) += load.PerSecond * work
		t.Held += load.PerSecond * f.Held(c) * load.SlowestMS
	}
	if c.Panes != nil {
		*f.term(&t.Panes, &t.ProvisionedMemory) += f.Panes(c.Panes, load.Window.FarMS()) + f.Panes(c.Panes, load.SpanMS)
	}
	if source := load.Retains; source != nil {
		storage := &t.ProvisionedMemory
		if source.Storage == memo.Disk {
			storage = &t.ProvisionedDisk
		}
		*f.term(&t.RawRetention, storage) += f.Retention(source, load.Window.FarMS())
	}
	return t
}

// Bill costs a plan.
func (f *Formula) Bill(g *plan.Graph) *Bill {
	b := &Bill{graph: g, Nodes: make([]Charge, len(g.Runs)), LatencyMS: latencies(g)}
	b.loads = f.loads(g, b.LatencyMS)
	for n, load := range b.loads {
		c := g.Candidate(int32(n))
		charge := Charge{Terms: f.Charge(c.Candidate, load), PerSecond: load.PerSecond}
		if c.Panes != nil {
			charge.PaneCount = PaneCount(c.Panes, load.Window.FarMS()) + PaneCount(c.Panes, load.SpanMS)
		}
		b.Nodes[n] = charge
		b.add(charge.Terms)
		b.RequestFees += load.PerSecond * c.Usage.Requests * f.workload.requestPrice
		for name, amount := range c.Usage.Resources {
			if b.Own == nil {
				b.Own = memo.Resources{}
			}
			b.Own[name] += amount
		}
	}
	b.PeakBytes = f.Of(memo.MemoryBytes).Measure(b)
	return b
}

// Measure applies the formula to the plan of a bill, which may be another formula's.
func (f *Formula) Measure(b *Bill) float64 {
	if f.own {
		return b.Own[f.name]
	}
	total := 0.0
	for n, load := range b.loads {
		total += f.Charge(b.graph.Candidate(int32(n)).Candidate, load).Total()
	}
	for _, root := range b.graph.Roots {
		latency := b.LatencyMS[root.Query]
		if f.name == memo.WorstLatency {
			total = max(total, latency)
		} else {
			total += f.Wait(int(root.Query)) * latency
		}
	}
	return total
}

func (f *Formula) loads(g *plan.Graph, latencyMS map[int32]float64) []Load {
	loads := make([]Load, len(g.Runs))
	var rate Rate
	furthest := map[int32]int{} // the scan that reaches furthest back, by source
	for n, run := range g.Runs {
		c := g.Candidate(int32(n))
		load := Load{PerSecond: 1, Window: run.Window}
		rate.Reset()
		for _, q := range run.Queries {
			rate.Add(f.Demand(int(q)))
			load.SlowestMS = max(load.SlowestMS, latencyMS[q])
			load.SpanMS = max(load.SpanMS, g.Index.Queries[q].Schedule.SpanMS)
		}
		if c.AtQuery() {
			load.PerSecond = rate.PerSecond()
		}
		if c.Scan != nil {
			other, ok := furthest[c.Source]
			if !ok || run.Window.FarMS() > g.Runs[other].Window.FarMS() {
				furthest[c.Source] = n
			}
		}
		loads[n] = load
	}
	for source, n := range furthest {
		loads[n].Retains = &g.Index.Sources[source]
	}
	return loads
}

func latencies(g *plan.Graph) map[int32]float64 {
	latencyMS := make(map[int32]float64, len(g.Roots))
	for _, root := range g.Roots {
		var delay Delay
		for _, n := range root.Runs {
			delay = delay.Plus(DelayOf(g.Candidate(n).Candidate, g.Runs[n].Window.WidthMS))
		}
		latencyMS[root.Query] = delay.MS()
	}
	return latencyMS
}
