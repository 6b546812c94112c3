package route

import (
	"math"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/edgecost"
)

// sharedScan is a scan that several queries may read. All of them pay for the union
// of their windows, while the edge costs charge each schedule group only for its own
// widest. The planner adds the difference, the surplus.
type sharedScan struct {
	// perMS is, by meter, the cost of a ms of window at one execution a second.
	perMS   []float64
	readers []scanReader

	// These follow from the readers.
	window   memo.Window
	widestMS float64
	// charged is what the edge costs charge: the rate of the readers' scannedMS.
	rate, charged cost.Rate
}

type scanReader struct {
	query  int
	demand cost.Demand
	window memo.Window
	// widestMS is the width of scan past which the query is too slow.
	widestMS float64
}

// scannedMS is the reader's demand, in ms of its own window a second.
func (r scanReader) scannedMS() cost.Demand {
	return cost.Demand{Group: r.demand.Group, PerSecond: r.demand.PerSecond * float64(r.window.WidthMS)}
}

// scanEdge is an edge of a query's graph into a shared scan.
type scanEdge struct {
	edge   int32
	scan   *sharedScan
	reader scanReader
}

// findScans lists each query's edges into scans of shared contexts, in order.
func (p *Planner) findScans() {
	scans := map[contexts.Vertex]*sharedScan{}
	p.scanEdges = make([][]scanEdge, len(p.Queries))
	for i, q := range p.Queries {
		widest := edgecost.WidestScans(p.Space, q)
		for v, port := range q.Vertices {
			if !port.Port || p.Index.Inputs[port.ID].Window.WidthMS == 0 {
				continue
			}
			for e := q.First[v]; e < q.First[v+1]; e++ {
				run := q.Vertices[q.To[e]]
				if run.Context.Kind() != plan.InShared || p.Index.Candidates[run.ID].Scan == nil {
					continue
				}
				if scans[run] == nil {
					scans[run] = p.newScan(p.Index.Candidates[run.ID].Candidate)
				}
				reader := scanReader{i, p.Checker.Cost.Demand(int(q.ID)), p.Index.Inputs[port.ID].Window, widest[run]}
				p.scanEdges[i] = append(p.scanEdges[i], scanEdge{e, scans[run], reader})
			}
		}
	}
}

func (p *Planner) newScan(c *memo.Candidate) *sharedScan {
	s := &sharedScan{perMS: []float64{edgecost.PerScannedMS(p.Checker.Objective, c)}}
	for _, limit := range p.Checker.Limits {
		s.perMS = append(s.perMS, edgecost.PerScannedMS(limit.Formula, c))
	}
	p.scans = append(p.scans, s)
	return s
}

// surplus is in ms of window × executions per second.
func (s *sharedScan) surplus() float64 {
	return s.rate.PerSecond()*float64(s.window.WidthMS) - s.charged.PerSecond()
}

// surplusWith is the surplus with one more reader.
func (s *sharedScan) surplusWith(r scanReader) float64 {
	perSecond := s.rate.PerSecond() + s.rate.Extra(r.demand)
	charged := s.charged.PerSecond() + s.charged.Extra(r.scannedMS())
	return perSecond*float64(s.window.Union(r.window).WidthMS) - charged
}

func (s *sharedScan) add(r scanReader) {
	s.rate.Add(r.demand)
	s.charged.Add(r.scannedMS())
	s.window = s.window.Union(r.window)
	if len(s.readers) == 0 || r.widestMS < s.widestMS {
		s.widestMS = r.widestMS
	}
	s.readers = append(s.readers, r)
}

// leave takes a reader off the scan. What follows from the readers is worked out again
// only if it may have changed.
func (s *sharedScan) leave(r scanReader) {
	last := len(s.readers) - 1
	s.readers[slices.Index(s.readers, r)] = s.readers[last]
	s.readers = s.readers[:last]
	setsNear := r.window.OffsetMS == s.window.OffsetMS &&
		!slices.ContainsFunc(s.readers, func(other scanReader) bool { return other.window.OffsetMS == r.window.OffsetMS })
	setsRate := r.demand.PerSecond == s.rate.Fastest(r.demand.Group) &&
		!slices.ContainsFunc(s.readers, func(other scanReader) bool { return other.demand == r.demand })
	setsFar := r.window.FarMS() == s.window.FarMS()
	setsCharge := r.scannedMS().PerSecond == s.charged.Fastest(r.demand.Group)
	setsWidest := r.widestMS == s.widestMS && !math.IsInf(r.widestMS, 1)
	if setsNear || setsRate || setsFar || setsCharge || setsWidest {
		s.reset(s.readers)
	}
}

// reset leaves the scan with some readers, which may be its own.
func (s *sharedScan) reset(readers []scanReader) {
	s.readers, s.window, s.widestMS = s.readers[:0], memo.Window{}, 0
	s.rate.Reset()
	s.charged.Reset()
	for _, r := range readers {
		s.add(r)
	}
}

// countScan adds a step to the readers of its scan, if it has one, or takes it off them.
func (p *Planner) countScan(i int, edge int32, joins bool) {
	k, ok := slices.BinarySearchFunc(p.scanEdges[i], edge, func(s scanEdge, edge int32) int { return int(s.edge - edge) })
	if !ok {
		return
	}
	s := p.scanEdges[i][k].scan
	before := s.surplus()
	if joins {
		s.add(p.scanEdges[i][k].reader)
	} else {
		s.leave(p.scanEdges[i][k].reader)
		p.Effort += len(s.readers) / 8
	}
	for meter, perMS := range s.perMS {
		p.use[meter] += perMS * (s.surplus() - before)
	}
}

// priceScans adds to the prices of a query's edges what they would add to the surplus, and bars
// those that would make a reader too slow.
func (p *Planner) priceScans(i int, prices []float64) {
	for _, e := range p.scanEdges[i] {
		if len(e.scan.readers) == 0 {
			continue
		}
		if float64(e.scan.window.Union(e.reader.window).WidthMS) > min(e.scan.widestMS, e.reader.widestMS) {
			prices[e.edge] = math.Inf(1)
		}
		more := max(0, e.scan.surplusWith(e.reader)-e.scan.surplus())
		for meter, perMS := range e.scan.perMS {
			prices[e.edge] += p.Prices[meter] * perMS * more
		}
	}
}
