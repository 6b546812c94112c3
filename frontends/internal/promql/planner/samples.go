package planner

import (
	"cmp"
	"fmt"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/memo"
)

const (
	nameLabel   = model.MetricNameLabel
	nonNegative = "non_negative"
)

// stream is the samples of a selector, as some query sees them.
type stream struct {
	selector workload.Selector
	series   estimate.Series
	// scope tells the sides of a write apart: a rule sees what the rules
	// before it in its group have just recorded.
	scope string
	// recorded is set if the reader's own group writes it, and late if it does so
	// only after the reader has run.
	recorded, late bool
}

func (s stream) key() string { return s.selector.String() + s.scope }

// read is one selector of a leaf, and the time that it covers.
type read struct {
	stream
	window memo.Window
	// latest is set for an instant selector that is evaluated once.
	latest bool
	pinned bool
	// plain is set for a window that slides with time and has no modifier.
	plain bool
}

func (b *builder) stream(selector workload.Selector, site *query) stream {
	s := stream{selector: selector, series: b.sizes.Series(selector)}
	if before, after := site.writesOf(selector); before+after > 0 {
		s.scope = fmt.Sprintf(" with %s after %d writes in %s", selector[:min(1, len(selector))], before,
			site.Origin.GroupKey)
		s.recorded, s.late = true, after > 0
	}
	if site.shard > 0 {
		s.scope += fmt.Sprint(" in shard ", site.shard)
	}
	return s
}

// readsOf returns the selectors of a leaf, each widened by the subqueries around it.
func (b *builder) readsOf(expr parser.Expr, site *query) []read {
	var reads []read
	var visit func(node parser.Node, outer read)
	visit = func(node parser.Node, outer read) {
		children := parser.Children(node)
		switch e := node.(type) {
		case *parser.SubqueryExpr:
			outer.window.OffsetMS += e.OriginalOffset.Milliseconds()
			outer.window.WidthMS += max(1, e.Range.Milliseconds())
			outer.pinned = outer.pinned || e.Timestamp != nil || e.StartOrEnd != 0
		case *parser.MatrixSelector:
			if v, ok := e.VectorSelector.(*parser.VectorSelector); ok {
				r := b.read(v, max(1, e.Range.Milliseconds()), outer, site)
				r.plain = r.plain && e.RangeExpr == nil
				reads = append(reads, r)
			}
			return
		case *parser.VectorSelector:
			r := b.read(e, b.Lookback.Milliseconds(), outer, site)
			r.latest = r.plain
			reads = append(reads, r)
		case *parser.Call:
			if e.Func.Name == "info" {
				children = children[:1]
				info := b.read(&parser.VectorSelector{LabelMatchers: workload.InfoSelector(e)},
					b.Lookback.Milliseconds(), outer, site)
				info.pinned = true // it follows the modifiers of the first argument
				reads = append(reads, info)
			}
		}
		for _, child := range children {
			visit(child, outer)
		}
	}
	visit(expr, read{})
	return reads
}

func (b *builder) read(v *parser.VectorSelector, widthMS int64, outer read, site *query) read {
	r := read{stream: b.stream(workload.NewSelector(v.LabelMatchers), site), window: outer.window}
	r.window.OffsetMS += v.OriginalOffset.Milliseconds()
	r.window.WidthMS += widthMS
	if v.Anchored || v.Smoothed {
		r.window.WidthMS += b.Lookback.Milliseconds()
	}
	r.pinned = outer.pinned || v.Timestamp != nil || v.StartOrEnd != 0 || v.Smoothed || r.window.OffsetMS < 0
	r.plain = !r.pinned && !v.Anchored && outer.window.WidthMS == 0 && v.OriginalOffsetExpr == nil
	r.window.OffsetMS = max(0, r.window.OffsetMS)
	return r
}

// samples returns the input that gives a reader its window of raw samples. All
// sliding windows of one selector read one group, so that one scan can serve them.
func (b *builder) samples(r read, reader *group) input {
	key, label := "samples "+r.key(), "samples of "+r.selector.String()
	r.latest = r.latest && !b.NoRawData
	if r.pinned {
		key += " for " + reader.id
	} else if r.latest {
		key, label = fmt.Sprint(key, " at ", r.window.OffsetMS), "latest "+label
	}
	g, fresh := b.group(key, label)
	if fresh {
		g.facts, g.rows, g.bytesPerMS = r.facts(), r.series.Rows, r.series.PerSecond()*sampleBytes/1000
		if r.latest {
			g.bytes, g.bytesPerMS = g.rows*rowBytes, 0
		}
		if b.NoRawData {
			b.addBuffer(g, r)
		} else {
			b.addScan(g, r)
		}
	}
	return input{group: g, window: &r.window}
}

func (s stream) facts() []string {
	if s.series.NonNegative {
		return []string{nonNegative}
	}
	return nil
}

func (b *builder) addScan(g *group, r read) {
	perSecond := r.series.PerSecond()
	if r.latest {
		perSecond = r.series.SeekPerSecond(b.Lookback)
	}
	ops, bytes := perSecond*b.costs.Operations.ScanSample, perSecond*b.costs.RawSampleBytes
	c := &candidate{op: Op{Kind: Scan, Selector: r.selector, Latest: r.latest, Pinned: r.pinned}}
	c.Scan = &memo.Scan{
		Source: b.source(r.selector), CPUOpsPerS: tidy(ops), ScannedBytesPerS: tidy(bytes),
		LatencyMSPerS: tidy(ops*msPerOp + bytes*msPerScannedByte),
	}
	b.add(g, "scan", "scan", r.series.Rows*b.costs.Operations.ScanSeries, c)
}

// source names the raw data behind a selector: its metric, where it has one.
func (b *builder) source(selector workload.Selector) string {
	whole := selector
	if selector.Metric() != "" {
		whole = selector[:1]
	}
	id, series := whole.String(), b.sizes.Measured(whole, selector)
	bytes := tidy(series.PerSecond() * b.costs.RawSampleBytes)
	i, ok := b.sourceIndex[id]
	if !ok {
		i, b.sourceIndex[id] = len(b.sources), len(b.sources)
		b.sources = append(b.sources, memo.Source{ID: id, Storage: cmp.Or(b.costs.RawStorage, memo.Disk)})
	}
	b.sources[i].BytesPerSecond = max(b.sources[i].BytesPerSecond, bytes)
	return id
}

func (b *builder) addBuffer(g *group, r read) {
	c := &candidate{op: Op{Kind: Buffer, Selector: r.selector, Pinned: r.pinned}, inputs: []input{b.arrivals(r.stream)}}
	c.Timing, c.Keep = memo.AtIngestion, memo.KeepAlways
	c.Panes = &memo.Panes{WidthMS: 1000, BytesPerPane: tidy(r.series.PerSecond() * sampleBytes)}
	b.add(g, "buffer", "keep the samples as they arrive", r.series.PerSecond()*b.costs.Operations.KeepRow, c)
}

// arrivals returns the input that gives a view the samples as they arrive.
func (b *builder) arrivals(s stream) input {
	g, fresh := b.group("arrivals "+s.key(), "arriving samples of "+s.selector.String())
	if fresh {
		g.facts = s.facts()
		c := &candidate{op: Op{Kind: Ingest, Selector: s.selector}}
		c.Timing = memo.AtIngestion
		b.add(g, "ingest", "ingest", s.series.PerSecond()*b.costs.Operations.IngestSample, c)
	}
	return input{group: g}
}
