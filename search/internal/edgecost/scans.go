package edgecost

import (
	"math"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/memo"
)

// latencyMargin is the share of a latency limit that rounding may not take from a scan.
const latencyMargin = 1e-10

// WidestScans returns, for each scan of a query's graph, a width in ms past which
// its window makes the query too slow.
func WidestScans(s *contexts.Space, q *contexts.Query) map[contexts.Vertex]float64 {
	var widest map[contexts.Vertex]float64
	limit := s.Checker.LatencyLimit(q.ID) * (1 + latencyMargin)
	for v, port := range q.Vertices {
		if !port.Port || s.Index.Inputs[port.ID].Window.WidthMS == 0 {
			continue
		}
		for _, to := range q.Below(int32(v)) {
			run := q.Vertices[to]
			scan := s.Index.Candidates[run.ID].Scan
			if scan == nil {
				continue
			}
			// The least latency through the scan counts no more than the widest of the query's own windows.
			width := math.Inf(1)
			if perMS := cost.ScanLatency(scan, 1); perMS > 0 {
				width = float64(s.Index.Inputs[port.ID].Window.WidthMS) + max(0, limit-q.LeastMS[to])/perMS
			}
			if widest == nil {
				widest = map[contexts.Vertex]float64{}
			}
			widest[run] = max(widest[run], width)
		}
	}
	return widest
}

// PerScannedMS is what a ms more of window adds to one execution of a scan: its work,
// and its memory held for longer.
func PerScannedMS(f *cost.Formula, c *memo.Candidate) float64 {
	return f.ScanWork(c.Scan, 1) + f.Held(c)*cost.ScanLatency(c.Scan, 1)
}

// besideScan is the part of the query's least latency that is surely not a scan's window. The scan may be nil.
func (b *builder) besideScan(leastMS float64, scan *memo.Scan, window memo.Window) float64 {
	switch {
	case scan == nil || scan.LatencyMSPerS == 0:
		return leastMS
	case b.q.Tree():
		return max(0, leastMS-cost.ScanLatency(scan, window.WidthMS))
	}
	return 0
}
