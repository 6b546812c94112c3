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

// Delay is the latency of some runs, by rule 5 of docs/formats.md: the sum of their
// work, and the longest compaction among them.
type Delay struct{ WorkMS, CompactionMS float64 }

// DelayOf is the delay of one run. windowMS matters only to a scan.
func DelayOf(c *memo.Candidate, windowMS int64) Delay {
	return Delay{Latency(c, windowMS), c.CompactionMS}
}

// Plus is the delay of two sets of runs that have none in common.
func (d Delay) Plus(other Delay) Delay {
	return Delay{d.WorkMS + other.WorkMS, max(d.CompactionMS, other.CompactionMS)}
}

// MS is the latency.
func (d Delay) MS() float64 { return d.WorkMS + d.CompactionMS }
