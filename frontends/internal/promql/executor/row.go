package executor

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/tsdb/encoding"
	"github.com/prometheus/prometheus/tsdb/record"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/spool"
	"github.com/coplan/coplan/frontends/internal/promql/summary"
)

// row is one series or group: its samples, its one value, or its state.
type row struct {
	labels labels.Labels
	points []memstore.Point
	state  summary.State
}

func (r row) compare(other row) int { return labels.Compare(r.labels, other.labels) }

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

func collect(result rows) (all []row, err error) {
	for r, err := range result {
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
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

// spooled is a result that several nodes read.
type spooled struct {
	*spool.Spool
	// sketches has one for each row, or none. They were built in memory, and stay there.
	sketches []summary.State
}

func fill(budget *spool.Budget, result rows) *spooled {
	s := &spooled{}
	var to encoding.Encbuf
	s.Spool = budget.Fill(func(yield func([]byte, error) bool) {
		result(func(r row, err error) bool {
			if r.state != nil {
				s.sketches = append(s.sketches, r.state)
			}
			to.Reset()
			r.encode(&to)
			return yield(to.Get(), err)
		})
	})
	return s
}

func (s *spooled) replay(emit func(row) bool) error {
	decoder, sketches := record.NewDecoder(nil, nil), s.sketches
	var from encoding.Decbuf
	err := s.Read(func(data []byte) bool {
		from.B = data
		r := row{labels: decoder.DecodeLabels(&from), points: decodePoints(&from)}
		if len(sketches) > 0 {
			r.state, sketches = sketches[0], sketches[1:]
		}
		return from.Err() == nil && emit(r)
	})
	return cmp.Or(err, from.Err())
}

// The kinds of sample in a record.
const floatSample, histogramSample = 0, 1

func (r row) encode(to *encoding.Encbuf) {
	record.EncodeLabels(to, r.labels)
	to.PutUvarint(len(r.points))
	for _, p := range r.points {
		to.B = binary.BigEndian.AppendUint64(to.B, uint64(p.T))
		if p.H == nil {
			to.B = binary.BigEndian.AppendUint64(append(to.B, floatSample), math.Float64bits(p.F))
		} else {
			to.PutByte(histogramSample)
			record.EncodeFloatHistogram(to, p.H)
		}
	}
}

func decodePoints(from *encoding.Decbuf) []memstore.Point {
	points := make([]memstore.Point, min(from.Uvarint(), from.Len()))
	for i := range points {
		p := &points[i]
		if p.T = from.Be64int64(); from.Byte() == floatSample {
			p.F = from.Be64Float64()
		} else {
			p.H = new(histogram.FloatHistogram)
			record.DecodeFloatHistogram(from, p.H)
		}
	}
	return points
}
