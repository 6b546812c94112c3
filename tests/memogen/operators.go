package memogen

import (
	"fmt"
	"math"
	"time"

	"github.com/coplan/coplan/memo"
)

func seconds(s int64) time.Duration { return time.Duration(s) * time.Second }

// group returns the group of that name, filling it on first use.
func (d dashboard) group(name string, fill func(g memo.GroupRef, name string)) memo.GroupRef {
	known := d.Has(name)
	g := d.Group(name)
	if !known {
		fill(g, name)
	}
	return g
}

// twins returns a query-time step, plain and materialized.
func (d dashboard) twins(c memo.Candidate, ops, outBytes float64, inputs ...memo.Input) []memo.Candidate {
	ops = math.Round(ops * (0.9 + 0.2*d.random.Float64()))
	c.Inputs, c.Usage = inputs, memo.Usage{CPUOps: ops, LatencyMS: ops / opsPerMS, WorkingBytes: outBytes}
	kept := c
	kept.ID, kept.Keep, kept.Readers.MinimumQueries = c.ID+"/materialized", memo.KeepEvaluation, 2
	kept.Usage.CPUOps, kept.Usage.StateBytes = ops+outBytes/16, outBytes
	return []memo.Candidate{c, kept}
}

func (d dashboard) rows(m *metric, window int64) memo.GroupRef {
	scan := d.group(m.name+"/raw", func(g memo.GroupRef, name string) {
		usage := &memo.Scan{Source: m.name, CPUOpsPerS: 2 * rowsPerSec, ScannedBytesPerS: 16 * rowsPerSec, LatencyMSPerS: 2 * rowsPerSec / opsPerMS}
		g.Add(d.twins(memo.Candidate{ID: name + "/scan", Scan: usage}, 1000, 1<<16)...)
	})
	return d.group(fmt.Sprintf("%s/last%ds", m.name, window), func(g memo.GroupRef, name string) {
		n := float64(rowsPerSec * window)
		g.Add(d.twins(memo.Candidate{ID: name + "/slice"}, n, 4*n, scan.Last(seconds(window)))...)
	})
}

func (d dashboard) chain(m *metric, f family, by grouping, width int64) memo.GroupRef {
	return d.group(fmt.Sprintf("%s/%s/%s/panes%ds", m.name, f.name, by, width), func(g memo.GroupRef, name string) {
		kept := memo.Candidate{
			Keep: memo.KeepAlways, Readers: memo.Readers{AllowedOutputs: []string{}},
			Panes: &memo.Panes{WidthMS: 1000 * width, BytesPerPane: min(f.bytes*by.size(), 32*by.size()+8*rowsPerSec*float64(width))},
		}
		for _, p := range m.panels {
			if gcd(p.window, p.every)%width == 0 {
				kept.Readers.AllowedOutputs = append(kept.Readers.AllowedOutputs, p.id+".out")
			}
		}
		view := kept
		view.Timing, view.Refresh, view.CompactionMS = memo.AtIngestion, &memo.Refresh{WidthMS: 1000 * width}, by.size()*f.merge/opsPerMS
		add := func(c memo.Candidate, how string, guarantee *memo.Error, usage memo.Usage, in memo.Input) {
			c.ID, c.Error, c.Usage, c.Inputs = name+"/"+how, guarantee, usage, []memo.Input{in}
			g.Add(c)
		}
		if by == perSeries || f != counters { // counters do not merge across series
			ops := rowsPerSec*(f.insert+math.Log2(series/by.size())/4) + by.size()*f.merge/float64(width)
			arrivals := d.group(m.name+"/arrivals", func(g memo.GroupRef, name string) {
				g.Add(memo.Candidate{ID: name + "/decode", Timing: memo.AtIngestion, Usage: memo.Usage{CPUOps: 12 * rowsPerSec, ScannedBytes: 16 * rowsPerSec}})
			})
			add(view, "ingest", f.guarantee, memo.Usage{CPUOps: ops}, arrivals.Input())
			ops *= float64(width)
			add(kept, "append", f.guarantee, memo.Usage{CPUOps: ops, LatencyMS: ops / opsPerMS}, d.rows(m, width).Input())
		}
		derive := func(from grouping, narrow int64) {
			usage := memo.Usage{CPUOps: from.size() * f.merge / float64(narrow)}
			add(view, fmt.Sprintf("from-%s-%ds", from, narrow), nil, usage, d.chain(m, f, from, narrow).Last(seconds(width)))
		}
		for i, taken := len(m.widths)-1, 0; i >= 0 && taken < 2; i-- {
			if w := m.widths[i]; w < width && width%w == 0 {
				derive(by, w)
				taken++
			}
		}
		for _, from := range m.finer(by) {
			derive(from, width)
		}
	})
}

func (d dashboard) state(m *metric, f family, by grouping, window int64) memo.GroupRef {
	return d.group(fmt.Sprintf("%s/%s/%s/over%ds", m.name, f.name, by, window), func(g memo.GroupRef, name string) {
		size := f.bytes * by.size()
		if by == perSeries || f != counters {
			g.Add(d.twins(memo.Candidate{ID: name + "/build", Error: f.guarantee}, rowsPerSec*float64(window)*f.insert, size, d.rows(m, window).Input())...)
		}
		for _, w := range m.widths {
			if window%w == 0 {
				c := memo.Candidate{ID: fmt.Sprintf("%s/merge%ds", name, w)}
				g.Add(d.twins(c, by.size()*f.merge*float64(window/w), size, d.chain(m, f, by, w).Last(seconds(window)))...)
			}
		}
		for _, from := range m.finer(by) {
			c := memo.Candidate{ID: fmt.Sprintf("%s/from-%s", name, from)}
			g.Add(d.twins(c, 4*from.size()*f.merge, size, d.state(m, f, from, window).Input())...)
		}
	})
}

func (d dashboard) quantile(m *metric, phi float64, window int64) memo.GroupRef {
	return d.group(fmt.Sprintf("%s/q%g/over%ds", m.name, phi, window), func(g memo.GroupRef, name string) {
		g.Add(d.twins(memo.Candidate{ID: name + "/sort"}, 25*rowsPerSec*float64(window), 16*series, d.rows(m, window).Input())...)
		for _, f := range sketches {
			g.Add(d.twins(memo.Candidate{ID: name + "/" + f.name}, series*f.merge/3, 16*series, d.state(m, f, perSeries, window).Input())...)
		}
	})
}

// rollUp sums per-series values by some labels, directly or through finer sums.
func (d dashboard) rollUp(m *metric, values memo.GroupRef, by grouping) memo.GroupRef {
	if by == perSeries {
		return values
	}
	return d.group(fmt.Sprintf("%s/by-%s", values.Input().Group, by), func(g memo.GroupRef, name string) {
		for _, from := range m.finer(by) {
			c := memo.Candidate{ID: fmt.Sprintf("%s/from-%s", name, from)}
			g.Add(d.twins(c, 20*from.size(), 16*by.size(), d.rollUp(m, values, from).Input())...)
		}
	})
}

func (d dashboard) apply(op string, rows float64, inputs ...memo.Input) memo.GroupRef {
	for _, in := range inputs {
		op += "(" + in.Group + ")"
	}
	return d.group(op, func(g memo.GroupRef, name string) {
		g.Add(d.twins(memo.Candidate{ID: name + "/apply"}, 10*rows, 16*rows, inputs...)...)
	})
}

func (d dashboard) root(p *panel) memo.GroupRef {
	m := p.metric
	state := func(m *metric, f family, by grouping) memo.Input { return d.state(m, f, by, p.window).Input() }
	switch p.kind {
	case "sum":
		return d.apply("value", p.by.size(), state(m, sums, p.by))
	case "rate":
		return d.apply("rate", p.by.size(), state(m, counters, p.by))
	case "ratio":
		return d.apply("ratio", p.by.size(), state(m, counters, p.by), state(p.divisor, counters, p.by))
	case "topk":
		return d.apply("topk-"+p.by.String(), series, state(m, sums, perSeries))
	case "avg":
		return d.rollUp(m, d.apply("mean", series, state(m, sums, perSeries), state(m, counts, perSeries)), p.by)
	case "quantile":
		return d.rollUp(m, d.quantile(m, p.phi, p.window), p.by)
	}
	high, low := d.quantile(m, 0.99, p.window).Input(), d.quantile(m, 0.5, p.window).Input()
	high.Unbounded, low.Unbounded = []string{"rank"}, []string{"rank"}
	return d.apply("spread", series, high, low)
}
