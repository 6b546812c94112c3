// Package cost is the one cost formula: usage over time, times prices.
//
// The MILP takes every coefficient from a [Formula], and a finished plan is
// costed again with the same one. docs/formats.md defines the terms.
package cost

import (
	"cmp"

	"github.com/coplan/coplan/memo"
)

// Formula prices the parts of plans for one valid memo.
type Formula struct {
	prices  memo.Prices
	demands []Demand
}

// Demand is how often a query runs.
type Demand struct {
	// Group numbers the schedule group: queries that run at the same instants.
	Group     int
	PerSecond float64
}

// NewFormula returns the formula for a valid memo.
func NewFormula(m *memo.Memo) *Formula {
	type key struct{ every, phase, step int64 }
	f, groups := &Formula{prices: m.Prices}, map[key]int{}
	for q := range m.Queries {
		var k key
		var rate float64
		switch s := m.Queries[q].Schedule; {
		case s.PerSecond != nil:
			k, rate = key{phase: int64(q) + 1}, *s.PerSecond
		case s.Times != nil:
			rate = *s.Times / cmp.Or(m.HorizonS, memo.DefaultHorizonS)
		default:
			steps := int64(1)
			if s.StepMS > 0 {
				steps += s.SpanMS / s.StepMS
			}
			k, rate = key{s.EveryMS, s.PhaseMS % s.EveryMS, s.StepMS}, float64(steps)*1000/float64(s.EveryMS)
		}
		if _, ok := groups[k]; !ok {
			groups[k] = len(groups)
		}
		f.demands = append(f.demands, Demand{groups[k], rate})
	}
	return f
}

// Demand returns the demand of the query at a position in the memo.
func (f *Formula) Demand(query int) Demand { return f.demands[query] }

// Work is the cost of one execution, apart from a scan's window.
func (f *Formula) Work(c *memo.Candidate) float64 {
	return c.Usage.CPUOps*f.prices.CPUOp + c.Usage.ScannedBytes*f.prices.ScannedByte
}

// ScanWork is what covering ms of window adds to one execution of a scan.
func (f *Formula) ScanWork(s *memo.Scan, ms int64) float64 {
	return (s.CPUOpsPerS*f.prices.CPUOp + s.ScannedBytesPerS*f.prices.ScannedByte) * seconds(ms)
}

// Latency is what a run adds to the latency of each query that depends on it,
// in ms. windowMS matters only to a scan.
func Latency(c *memo.Candidate, windowMS int64) float64 {
	switch {
	case c.Timing == memo.AtIngestion:
		return 0
	case c.Scan != nil:
		return c.Usage.LatencyMS + ScanLatency(c.Scan, windowMS)
	}
	return c.Usage.LatencyMS
}

// ScanLatency is what covering ms of window adds to a scan's latency.
func ScanLatency(s *memo.Scan, ms int64) float64 { return s.LatencyMSPerS * seconds(ms) }

// Held is the cost of the memory that one execution holds, for each ms.
func (f *Formula) Held(c *memo.Candidate) float64 {
	return heldBytes(c) * f.prices.MemoryByteSecond / 1000
}

func heldBytes(c *memo.Candidate) float64 {
	if c.Keep == memo.KeepEvaluation {
		return c.Usage.WorkingBytes + c.Usage.StateBytes
	}
	return c.Usage.WorkingBytes
}

// Standing is the cost per second of a run that no reader changes: its kept
// state, and at ingestion time its work and working memory.
func (f *Formula) Standing(c *memo.Candidate) Terms {
	var t Terms
	if c.Keep == memo.KeepAlways {
		t.Kept = c.Usage.StateBytes*f.prices.MemoryByteSecond + c.Usage.DiskBytes*f.prices.DiskByteSecond
	}
	if c.Timing == memo.AtIngestion {
		t.Work, t.Held = f.Work(c), heldBytes(c)*f.prices.MemoryByteSecond
	}
	return t
}

// Panes is the cost per second of the panes that cover ms. A chain pays it for
// its far end, and again for its readers' longest span.
func (f *Formula) Panes(p *memo.Panes, ms int64) float64 {
	return p.BytesPerPane * float64(paneCount(p, ms)) * f.prices.MemoryByteSecond
}

func paneCount(p *memo.Panes, ms int64) int64 { return (ms + p.WidthMS - 1) / p.WidthMS }

// Retention is the cost per second of keeping a source's raw data for ms.
func (f *Formula) Retention(s *memo.Source, ms int64) float64 {
	price := f.prices.MemoryByteSecond
	if s.Storage == memo.Disk {
		price = f.prices.DiskByteSecond
	}
	return s.BytesPerSecond * seconds(ms) * price
}

func seconds(ms int64) float64 { return float64(ms) / 1000 }

// Terms is a cost per second, by what it pays for.
type Terms struct {
	Work         float64 `json:"work"`
	Kept         float64 `json:"kept"`
	Panes        float64 `json:"panes"`
	Held         float64 `json:"held"`
	RawRetention float64 `json:"raw_retention"`
}

// Total is the sum of the terms.
func (t Terms) Total() float64 { return t.Work + t.Kept + t.Panes + t.Held + t.RawRetention }

func (t *Terms) add(u Terms) {
	*t = Terms{t.Work + u.Work, t.Kept + u.Kept, t.Panes + u.Panes, t.Held + u.Held, t.RawRetention + u.RawRetention}
}
