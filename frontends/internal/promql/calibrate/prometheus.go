package calibrate

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// The data measured on: an hour of one metric.
const (
	seriesCount = 500
	sampleCount = 240
	intervalMS  = 15_000
	endMS       = sampleCount * intervalMS
	// shortWindow is the samples in the shorter of the two windows that are timed.
	shortWindow = 4
)

func seriesLabels() []labels.Labels {
	all := make([]labels.Labels, seriesCount)
	for i := range all {
		all[i] = labels.FromStrings(model.MetricNameLabel, "m", "job", "api-server", "namespace", "production",
			"region", "region-"+strconv.Itoa(i%10), "instance", "10.0.0."+strconv.Itoa(i/10)+":9090", "path", "/api/v1/"+strconv.Itoa(i))
	}
	return all
}

// fill calls add with a counter's samples for each series, one scrape at a time.
func fill(add func(ls labels.Labels, t int64, v float64) error) error {
	series, values, random := seriesLabels(), make([]float64, seriesCount), rand.New(rand.NewPCG(1, 1))
	for t := int64(intervalMS); t <= endMS; t += intervalMS {
		for i, ls := range series {
			values[i] += float64(random.IntN(100))
			if err := add(ls, t, values[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// storage measures a real TSDB's head block, in a temporary folder.
func (b *bench) storage(op *workload.Operations) {
	dir, err := os.MkdirTemp("", "coplan-calibrate-")
	if b.err = err; err != nil {
		return
	}
	defer func() { b.err = errors.Join(b.err, os.RemoveAll(dir)) }()
	db, err := tsdb.Open(dir, nil, nil, tsdb.DefaultOptions(), nil)
	if b.err = err; err != nil {
		return
	}
	defer func() { b.err = errors.Join(b.err, db.Close()) }()
	db.DisableCompactions()
	app := db.Appender(b.ctx)
	b.err = fill(func(ls labels.Labels, t int64, v float64) error { _, err := app.Append(0, ls, t, v); return err })
	b.err = errors.Join(b.err, app.Commit())

	// Windows end all over a chunk, as they do over time.
	end := int64(0)
	scan := func(samples int64) float64 {
		return b.time(func() error {
			end = (end + 7) % (sampleCount / 2)
			return b.scan(db, endMS-(end+samples)*intervalMS, endMS-end*intervalMS)
		}) / seriesCount
	}
	op.ScanSeries, op.ScanSample = line(shortWindow, scan(shortWindow), sampleCount/2, scan(sampleCount/2))

	t, series := int64(endMS), seriesLabels()
	op.RecordSample = tidy(b.time(func() error {
		t++
		app := db.Appender(b.ctx)
		for _, ls := range series {
			renamed := labels.NewBuilder(ls).Set(model.MetricNameLabel, "level:m:rate").Labels()
			if _, err := app.Append(0, renamed, t, float64(t)/7); err != nil {
				return errors.Join(err, app.Rollback())
			}
		}
		return app.Commit()
	}) / seriesCount)
}

func (b *bench) scan(db storage.Queryable, from, to int64) error {
	q, err := db.Querier(from+1, to)
	if err != nil {
		return err
	}
	set := q.Select(b.ctx, false, nil, labels.MustNewMatcher(labels.MatchEqual, model.MetricNameLabel, "m"))
	var it chunkenc.Iterator
	for set.Next() {
		for it = set.At().Iterator(it); it.Next() != chunkenc.ValNone; {
			it.At()
		}
	}
	return errors.Join(set.Err(), q.Close())
}

// engine measures operators on samples in memory, as differences between queries.
func (b *bench) engine(op *workload.Operations) {
	store, engine := memstore.New(), memstore.NewEngine(time.Minute)
	b.err = errors.Join(b.err, fill(func(ls labels.Labels, t int64, v float64) error {
		return store.Add(ls, t, math.Mod(v*0.618, 1000), nil)
	}))
	perSeries := func(text string) float64 {
		return b.time(func() error {
			q, err := engine.NewInstantQuery(b.ctx, store, nil, text, time.UnixMilli(endMS))
			if err != nil {
				return err
			}
			defer q.Close()
			return q.Exec(b.ctx).Err
		}) / seriesCount
	}
	plain, long := perSeries("m"), perSeries("rate(m[1h])")
	_, op.RangeSample = line(shortWindow, perSeries("rate(m[1m])"), sampleCount, long)
	op.OutputRow = tidy(plain)
	op.SortSample = tidy((perSeries("quantile_over_time(0.9, m[1h])") - long) / (sampleCount * math.Log2(sampleCount)))
	op.FunctionRow = tidy(perSeries("m * 2") - plain)
	op.AggregateRow = tidy(perSeries("sum by (region) (m)") - plain)
	op.JoinRow = tidy(perSeries("m / m")/2 - plain)
}
