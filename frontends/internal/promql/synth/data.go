package synth

import (
	"maps"
	"math"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// Data is made-up samples for a schema, as a [storage.Queryable]. Times are in
// milliseconds. Equal values give equal samples.
type Data struct {
	Schema *Schema
	// Scenario 0 is a system in ordinary health. Each other number is a world
	// of its own, with values at and around the queries' constants, missing
	// metrics, and a thinner distant past, in which alerts get to fire.
	Scenario uint64
	// Samples start at Start and never end.
	Start, Interval int64
	// Slower gives some metrics a longer interval.
	Slower map[string]int64
	// Resets, gaps, arrivals, departures and NaN fall between From and To.
	From, To int64
}

// Outside scenario 0, only one sample in thinning exists before denseFor ahead of From.
const (
	thinning = 16
	denseFor = 20 * 60_000
)

// Querier implements [storage.Queryable].
func (d Data) Querier(mint, maxt int64) (storage.Querier, error) {
	return memstore.Selector(func(matchers workload.Selector) (found []storage.Series) {
		names := []string{matchers.Metric()}
		if names[0] == "" {
			names = slices.Sorted(maps.Keys(d.Schema.metrics))
		}
		for _, name := range names {
			m := d.Schema.metrics[name]
			if m == nil || d.missing(m) {
				continue
			}
			for _, id := range m.series {
				if matchers.Selects(id.labels) {
					found = append(found, &series{id.labels, d.signal(m, id), mint, maxt})
				}
			}
		}
		return found
	}), nil
}

type series struct {
	labels     labels.Labels
	signal     signal
	mint, maxt int64
}

func (s *series) Labels() labels.Labels { return s.labels }

func (s *series) Iterator(reuse chunkenc.Iterator) chunkenc.Iterator {
	it, ok := reuse.(*iterator)
	if !ok {
		it = new(iterator)
	}
	*it = iterator{Iterator: chunkenc.NewNopIterator(), series: s, index: -1}
	return it
}

// iterator inherits what it never has: histograms and errors.
type iterator struct {
	chunkenc.Iterator
	*series
	index int64
	done  bool
}

func (it *iterator) Next() chunkenc.ValueType {
	if it.index < 0 {
		return it.Seek(it.mint)
	}
	return it.moveTo(it.index + 1)
}

// millis keeps go vet from taking Seek for that of io.Seeker.
type millis = int64

func (it *iterator) Seek(t millis) chunkenc.ValueType {
	return it.moveTo(max(it.index, it.signal.indexFrom(min(max(t, it.mint, it.signal.start), it.maxt+1))))
}

func (it *iterator) moveTo(index int64) chunkenc.ValueType {
	if !it.done {
		var exists bool
		it.index, exists = it.signal.next(index)
		it.done = !exists || it.AtT() > it.maxt
	}
	if it.done {
		return chunkenc.ValNone
	}
	return chunkenc.ValFloat
}

func (it *iterator) At() (int64, float64) {
	s := &it.signal
	if it.index == s.staleAt {
		return it.AtT(), math.Float64frombits(value.StaleNaN)
	}
	return it.AtT(), s.value(it.index)
}

func (it *iterator) AtT() int64 { return it.signal.start + it.index*it.signal.interval }

// AtST is asked for each sample, so it is not inherited.
func (*iterator) AtST() int64 { return 0 }
