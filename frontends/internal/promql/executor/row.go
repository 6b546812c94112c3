package executor

import (
	"iter"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/summary"
)

// row is one series or group: its samples, its one value, or its state.
type row struct {
	labels labels.Labels
	points []memstore.Point
	state  summary.State
}

// rows is a node's result. An error ends it.
type rows = iter.Seq2[row, error]

// produce turns a function that emits rows into a result. emit reports whether to go on.
func produce(run func(emit func(row) bool) error) rows {
	return func(yield func(row, error) bool) {
		going := true
		err := run(func(r row) bool {
			going = going && yield(r, nil)
			return going
		})
		if err != nil && going {
			yield(row{}, err)
		}
	}
}

func valueRow(ls labels.Labels, t int64, f float64) row {
	return row{labels: ls, points: []memstore.Point{{T: t, F: f}}}
}

func vectorOf(result rows) (vector promql.Vector, err error) {
	for r, err := range result {
		if err != nil {
			return nil, err
		}
		for _, p := range r.points {
			vector = append(vector, promql.Sample{Metric: r.labels, T: p.T, F: p.F, H: p.H})
		}
	}
	return vector, nil
}

// encode appends the row as a record for a spool.
func (r row) encode(to []byte) ([]byte, error) {
	to = summary.AppendLabels(to, r.labels)
	if r.state != nil {
		return r.state.Encode(summary.AppendInt(summary.AppendInt(to, 0), 1))
	}
	to = summary.AppendInt(to, int64(len(r.points)))
	histograms := int64(0)
	for _, p := range r.points {
		to = summary.AppendFloats(summary.AppendInt(to, p.T), p.F)
		if p.H != nil {
			histograms++
		}
	}
	to = summary.AppendInt(summary.AppendInt(to, 0), histograms)
	for i, p := range r.points {
		if p.H != nil {
			to = appendHistogram(summary.AppendInt(to, int64(i)), p.H)
		}
	}
	return to, nil
}

func decodeRow(record []byte, spec planner.State) (r row, err error) {
	d := summary.NewDecoder(record)
	r.labels, r.points = d.Labels(), make([]memstore.Point, d.Len())
	for i := range r.points {
		r.points[i] = memstore.Point{T: d.Int(), F: d.Float()}
	}
	if hasState := d.Int() != 0; hasState {
		r.state, err = summary.Decode(spec, d)
		return r, err
	}
	for range d.Len() {
		if i, h := d.Int(), decodeHistogram(d); i >= 0 && i < int64(len(r.points)) {
			r.points[i].H = h
		}
	}
	return r, d.Err()
}

func appendHistogram(to []byte, h *histogram.FloatHistogram) []byte {
	to = summary.AppendInt(summary.AppendInt(to, int64(h.CounterResetHint)), int64(h.Schema))
	to = summary.AppendFloats(to, h.ZeroThreshold, h.ZeroCount, h.Count, h.Sum)
	for _, spans := range [][]histogram.Span{h.PositiveSpans, h.NegativeSpans} {
		to = summary.AppendInt(to, int64(len(spans)))
		for _, s := range spans {
			to = summary.AppendInt(summary.AppendInt(to, int64(s.Offset)), int64(s.Length))
		}
	}
	for _, values := range [][]float64{h.PositiveBuckets, h.NegativeBuckets, h.CustomValues} {
		to = summary.AppendFloats(summary.AppendInt(to, int64(len(values))), values...)
	}
	return to
}

func decodeHistogram(d *summary.Decoder) *histogram.FloatHistogram {
	h := &histogram.FloatHistogram{CounterResetHint: histogram.CounterResetHint(d.Int()), Schema: int32(d.Int())}
	h.ZeroThreshold, h.ZeroCount, h.Count, h.Sum = d.Float(), d.Float(), d.Float(), d.Float()
	for _, spans := range []*[]histogram.Span{&h.PositiveSpans, &h.NegativeSpans} {
		for range d.Len() {
			*spans = append(*spans, histogram.Span{Offset: int32(d.Int()), Length: uint32(d.Int())})
		}
	}
	for _, values := range []*[]float64{&h.PositiveBuckets, &h.NegativeBuckets, &h.CustomValues} {
		for range d.Len() {
			*values = append(*values, d.Float())
		}
	}
	return h
}
