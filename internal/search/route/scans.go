package route

import (
	"math"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/search/edgecost"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// sharedScan is a scan that several queries may read. All of them pay for the union
// of their windows, while the edge costs charge each schedule group only for its own
// widest. The planner adds the difference, the spill.
type sharedScan struct {
	// perMS is, by meter, the cost of a ms of window at one execution a second.
	perMS   []float64
	readers []scanReader

	// These follow from the readers.
	window   memo.Window
	widestMS float64
	groups   []scanGroup
	// perSecond and charged are the sums over groups.
	perSecond, charged float64
}

type scanReader struct {
	query  int
	demand cost.Demand
	window memo.Window
	// widestMS is the width of scan past which the query is too slow.
	widestMS float64
}

// scanGroup is a schedule group's rate, and the rate × ms that the edge costs charge it.
type scanGroup struct {
	id                 int
	perSecond, charged float64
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

// spill is in ms of window × executions per second.
func (s *sharedScan) spill() float64 { return s.perSecond*float64(s.window.WidthMS) - s.charged }

// spillWith is the spill with one more reader.
func (s *sharedScan) spillWith(r scanReader) float64 {
	var g scanGroup
	if k := slices.IndexFunc(s.groups, func(g scanGroup) bool { return g.id == r.demand.Group }); k >= 0 {
		g = s.groups[k]
	}
	perSecond := s.perSecond + max(0, r.demand.PerSecond-g.perSecond)
	charged := s.charged + max(0, r.demand.PerSecond*float64(r.window.WidthMS)-g.charged)
	return perSecond*float64(s.window.Union(r.window).WidthMS) - charged
}

func (s *sharedScan) add(r scanReader) {
	k := slices.IndexFunc(s.groups, func(g scanGroup) bool { return g.id == r.demand.Group })
	if k < 0 {
		k = len(s.groups)
		s.groups = append(s.groups, scanGroup{id: r.demand.Group})
	}
	g := &s.groups[k]
	faster := max(0, r.demand.PerSecond-g.perSecond)
	wider := max(0, r.demand.PerSecond*float64(r.window.WidthMS)-g.charged)
	g.perSecond = max(g.perSecond, r.demand.PerSecond)
	s.perSecond += faster
	g.charged = max(g.charged, r.demand.PerSecond*float64(r.window.WidthMS))
	s.charged += wider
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
	g := s.groups[slices.IndexFunc(s.groups, func(g scanGroup) bool { return g.id == r.demand.Group })]
	setsNear := r.window.OffsetMS == s.window.OffsetMS &&
		!slices.ContainsFunc(s.readers, func(other scanReader) bool { return other.window.OffsetMS == r.window.OffsetMS })
	setsRate := r.demand.PerSecond == g.perSecond &&
		!slices.ContainsFunc(s.readers, func(other scanReader) bool { return other.demand == r.demand })
	setsFar := r.window.FarMS() == s.window.FarMS()
	setsCharge := r.demand.PerSecond*float64(r.window.WidthMS) == g.charged
	setsWidest := r.widestMS == s.widestMS && !math.IsInf(r.widestMS, 1)
	if setsNear || setsRate || setsFar || setsCharge || setsWidest {
		s.reset(s.readers)
	}
}

// reset leaves the scan with some readers, which may be its own.
func (s *sharedScan) reset(readers []scanReader) {
	*s = sharedScan{perMS: s.perMS, readers: s.readers[:0], groups: s.groups[:0]}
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
	before := s.spill()
	if joins {
		s.add(p.scanEdges[i][k].reader)
	} else {
		s.leave(p.scanEdges[i][k].reader)
	}
	for meter, perMS := range s.perMS {
		p.use[meter] += perMS * (s.spill() - before)
	}
}

// priceScans adds to the prices of a query's edges what they would spill, and bars
// those that would make a reader too slow.
func (p *Planner) priceScans(i int, prices []float64) {
	for _, e := range p.scanEdges[i] {
		if len(e.scan.readers) == 0 {
			continue
		}
		if float64(e.scan.window.Union(e.reader.window).WidthMS) > min(e.scan.widestMS, e.reader.widestMS) {
			prices[e.edge] = math.Inf(1)
		}
		more := max(0, e.scan.spillWith(e.reader)-e.scan.spill())
		for meter, perMS := range e.scan.perMS {
			prices[e.edge] += p.Prices[meter] * perMS * more
		}
	}
}
