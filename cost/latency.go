package cost

import "github.com/coplan/coplan/memo"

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

// Delay is a query's latency, by rule 5 of docs/formats.md: the sum over the
// runs that it depends on, and the longest compaction among them.
type Delay struct{ work, compaction float64 }

// Add counts one more run.
func (d *Delay) Add(c *memo.Candidate, windowMS int64) {
	d.work += Latency(c, windowMS)
	d.compaction = max(d.compaction, c.CompactionMS)
}

// MS is the latency.
func (d *Delay) MS() float64 { return d.work + d.compaction }
