// Package memstore keeps series in memory for Prometheus's engine and rules.
package memstore

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// Store is a [storage.Queryable] that can be appended to, by one goroutine at a time.
type Store struct {
	// Oldest is the time before which an appender refuses samples.
	Oldest int64

	byName   map[string][]*series
	byLabels map[string]*series
	all      []*series
}

type series struct {
	labels labels.Labels
	points []Point
}

// Point is a float sample, or a histogram if H is not nil.
type Point struct {
	T int64
	F float64
	H *histogram.FloatHistogram
}

// Stale reports whether the point marks the end of its series.
func (p Point) Stale() bool { return value.IsStaleNaN(p.F) || p.H != nil && value.IsStaleNaN(p.H.Sum) }

// Between returns the points from mint to maxt, both included.
func Between(points []Point, mint, maxt int64) []Point {
	from := sort.Search(len(points), func(i int) bool { return points[i].T >= mint })
	to := sort.Search(len(points), func(i int) bool { return points[i].T > maxt })
	return points[from:max(from, to)]
}

// Points copies a series that the engine gave, since it reuses the memory: its floats, then its histograms.
func Points(s promql.Series) []Point {
	points := make([]Point, 0, len(s.Floats)+len(s.Histograms))
	for _, p := range s.Floats {
		points = append(points, Point{T: p.T, F: p.F})
	}
	for _, p := range s.Histograms {
		points = append(points, Point{T: p.T, H: p.H.Copy()})
	}
	return points
}

// NewSeries is a series of points in time order.
func NewSeries(ls labels.Labels, points []Point) storage.Series {
	return &storage.SeriesEntry{Lset: ls, SampleIteratorFn: func(chunkenc.Iterator) chunkenc.Iterator {
		return &iterator{chunkenc.NewNopIterator(), points, -1}
	}}
}

// New returns an empty store.
func New() *Store {
	return &Store{byName: map[string][]*series{}, byLabels: map[string]*series{}}
}

// Add appends a float, or a histogram if h is not nil. Like Prometheus's own
// storage, it refuses to go back in time or to change a sample.
func (s *Store) Add(ls labels.Labels, t int64, f float64, h *histogram.FloatHistogram) error {
	var buf [512]byte
	key := ls.Bytes(buf[:])
	one := s.byLabels[string(key)]
	if one == nil {
		one = &series{labels: ls}
		s.insert(string(key), one)
	}
	if n := len(one.points); n > 0 {
		switch last := one.points[n-1]; {
		case t < last.T:
			return storage.ErrOutOfOrderSample
		case t == last.T && math.Float64bits(f) != math.Float64bits(last.F):
			return storage.ErrDuplicateSampleForTimestamp
		case t == last.T:
			return nil
		}
	}
	one.points = append(one.points, Point{t, f, h})
	return nil
}

func (s *Store) insert(key string, one *series) {
	name := one.labels.Get(model.MetricNameLabel)
	s.byLabels[key], s.byName[name], s.all = one, append(s.byName[name], one), append(s.all, one)
}

// Clone returns a copy that can be appended to independently.
func (s *Store) Clone() *Store {
	c := New()
	for _, old := range s.all {
		c.insert(string(old.labels.Bytes(nil)), &series{old.labels, slices.Clip(old.points)})
	}
	return c
}

// Querier implements [storage.Queryable].
func (s *Store) Querier(mint, maxt int64) (storage.Querier, error) {
	return Selector(func(matchers workload.Selector) []storage.Series {
		candidates := s.all
		if name := matchers.Metric(); name != "" {
			candidates = s.byName[name]
		}
		var found []storage.Series
		for _, one := range candidates {
			if matchers.Selects(one.labels) {
				found = append(found, NewSeries(one.labels, Between(one.points, mint, maxt)))
			}
		}
		return found
	}), nil
}

// AppenderV2 implements [storage.AppendableV2]. Samples are visible at once.
func (s *Store) AppenderV2(context.Context) storage.AppenderV2 { return appender{s} }

type appender struct{ store *Store }

func (appender) Commit() error   { return nil }
func (appender) Rollback() error { return nil }

func (a appender) Append(_ storage.SeriesRef, ls labels.Labels, _, t int64, f float64,
	h *histogram.Histogram, fh *histogram.FloatHistogram, _ storage.AOptions,
) (storage.SeriesRef, error) {
	if t < a.store.Oldest {
		return 0, storage.ErrOutOfBounds
	}
	if h != nil {
		fh = h.ToFloat(nil)
	}
	return 0, a.store.Add(ls, t, f, fh)
}

// iterator inherits what it never has: integer histograms and errors.
type iterator struct {
	chunkenc.Iterator
	points []Point
	at     int
}

func (it *iterator) Next() chunkenc.ValueType {
	it.at++
	return it.kind()
}

// millis keeps go vet from taking Seek for that of io.Seeker.
type millis = int64

func (it *iterator) Seek(t millis) chunkenc.ValueType {
	it.at = min(max(it.at, 0), len(it.points))
	rest := it.points[it.at:]
	it.at += sort.Search(len(rest), func(i int) bool { return rest[i].T >= t })
	return it.kind()
}

func (it *iterator) kind() chunkenc.ValueType {
	switch {
	case it.at >= len(it.points):
		return chunkenc.ValNone
	case it.points[it.at].H != nil:
		return chunkenc.ValFloatHistogram
	}
	return chunkenc.ValFloat
}

func (it *iterator) At() (int64, float64) { return it.points[it.at].T, it.points[it.at].F }
func (it *iterator) AtT() int64           { return it.points[it.at].T }

// AtST is asked for each sample, so it is not inherited.
func (*iterator) AtST() int64 { return 0 }

func (it *iterator) AtFloatHistogram(into *histogram.FloatHistogram) (int64, *histogram.FloatHistogram) {
	p := it.points[it.at]
	if into == nil {
		return p.T, p.H.Copy()
	}
	p.H.CopyTo(into)
	return p.T, into
}
