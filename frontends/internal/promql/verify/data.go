package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/synth"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// The settings of generated data, where the options give none.
const (
	// An exact rewrite is as well tested on short history, and far sooner.
	shortHistory, longHistory = 6 * time.Hour, 3 * 24 * time.Hour
	DefaultEvaluations        = 20
	defaultShards             = 4
	defaultScenarios          = 600
)

// MaxEvaluations bounds the answers held in memory.
const MaxEvaluations = 10_000

// epoch is when queries start to run on generated data.
var epoch = time.Date(2025, time.March, 4, 12, 0, 0, 0, time.UTC)

// Options say what to run the queries on. The zero value is generated data.
type Options struct {
	// TSDB replaces generated data.
	TSDB *TSDB
	// History is the most data, and recorded past, that lies before the first evaluation.
	History time.Duration
	// Evaluations is how many times a query at the default interval runs.
	Evaluations int
	// ScrapeInterval is that of generated series, and Shards the number of them
	// that each selector finds on each of six targets.
	ScrapeInterval time.Duration
	Shards         int
	// Scenarios is how many other worlds to try, at most, for a rule that is empty in the first.
	Scenarios uint64
	// EnforcedLabel is prometheus-operator's enforcedNamespaceLabel; by default, that of the rewrite.
	EnforcedLabel string

	// intervals are the milliseconds between a metric's samples, where the facts say.
	intervals map[string]int64
}

func (o Options) withDefaults() Options {
	o.History, o.Evaluations = cmp.Or(o.History, longHistory), cmp.Or(o.Evaluations, DefaultEvaluations)
	o.ScrapeInterval = cmp.Or(o.ScrapeInterval, workload.DefaultScrapeInterval)
	o.Shards, o.Scenarios = cmp.Or(o.Shards, defaultShards), cmp.Or(o.Scenarios, defaultScenarios)
	return o
}

func (o Options) generate(schema *synth.Schema, scenario uint64, from, to time.Time) synth.Data {
	return synth.Data{
		Schema: schema, Scenario: scenario, Start: from.Add(-o.History).UnixMilli(),
		Interval: o.ScrapeInterval.Milliseconds(), Slower: o.intervals, From: from.UnixMilli(), To: to.UnixMilli(),
	}
}

func (o Options) describe(from, to time.Time) string {
	if o.TSDB != nil {
		return fmt.Sprintf("%s, from %s to %s", o.TSDB.dir, from.UTC().Format(time.RFC3339), to.UTC().Format(time.RFC3339))
	}
	return fmt.Sprintf("generated, a sample every %s or as slowly as the facts say, %s of history, evaluated for %s",
		model.Duration(o.ScrapeInterval), model.Duration(o.History), model.Duration(to.Sub(from)))
}

// TSDB is a Prometheus data directory, opened read-only.
type TSDB struct {
	dir     string
	db      *tsdb.DBReadOnly
	querier storage.Querier
}

// OpenTSDB opens a directory's blocks and replays its write-ahead log in
// memory. Prometheus's reader keeps hard links to the newest chunks in a folder
// of its own inside the directory, which Close removes.
func OpenTSDB(dir string) (*TSDB, error) {
	blocks, _ := filepath.Glob(filepath.Join(dir, "*", "meta.json"))
	_, noLog := os.Stat(filepath.Join(dir, "wal"))
	if noLog != nil && len(blocks) == 0 {
		return nil, fmt.Errorf("%s is not a Prometheus data directory: it has no blocks and no wal folder", dir)
	}
	// Links cannot cross file systems, so the temporary folder may not do.
	t, err := openTSDB(dir, os.TempDir(), noLog == nil)
	if errors.As(err, new(*os.LinkError)) {
		t, err = openTSDB(dir, dir, noLog == nil)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return t, nil
}

func openTSDB(dir, sandbox string, hasLog bool) (*TSDB, error) {
	db, err := tsdb.OpenDBReadOnly(dir, sandbox, nil)
	if err != nil {
		return nil, err
	}
	t := &TSDB{dir: dir, db: db}
	if hasLog {
		t.querier, err = db.Querier(math.MinInt64, math.MaxInt64)
	} else {
		t.querier, err = blockQuerier(db)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return t, nil
}

// blockQuerier reads a snapshot, which has no log.
func blockQuerier(db *tsdb.DBReadOnly) (storage.Querier, error) {
	blocks, err := db.Blocks()
	if err != nil {
		return nil, err
	}
	var sources []storage.Queryable
	for _, block := range blocks {
		open := func(mint, maxt int64) (storage.Querier, error) { return tsdb.NewBlockQuerier(block, mint, maxt) }
		sources = append(sources, storage.QueryableFunc(open))
	}
	return memstore.Union(sources...).Querier(math.MinInt64, math.MaxInt64)
}

// Close releases the directory.
func (t *TSDB) Close() error { return errors.Join(t.querier.Close(), t.db.Close()) }

// view is the directory's data from some time on, without some metrics.
func (t *TSDB) view(from time.Time, hidden []string) storage.Queryable {
	hide := map[string]bool{}
	for _, name := range hidden {
		hide[name] = true
	}
	return storage.QueryableFunc(func(mint, maxt int64) (storage.Querier, error) {
		return borrowed{t.querier, hide, max(mint, from.UnixMilli()), maxt}, nil
	})
}

// borrowed shares one querier, since each new one would replay the log again.
type borrowed struct {
	storage.Querier
	hidden     map[string]bool
	mint, maxt int64
}

func (borrowed) Close() error { return nil }

func (b borrowed) Select(ctx context.Context, sorted bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	within := storage.SelectHints{Start: b.mint, End: b.maxt}
	if hints != nil {
		within.Start, within.End = max(b.mint, hints.Start), min(b.maxt, hints.End)
	}
	return visible{b.Querier.Select(ctx, sorted, &within, matchers...), b.hidden}
}

type visible struct {
	storage.SeriesSet
	hidden map[string]bool
}

func (v visible) Next() bool {
	for v.SeriesSet.Next() {
		if !v.hidden[v.At().Labels().Get(model.MetricNameLabel)] {
			return true
		}
	}
	return false
}

// extent is the times of the oldest and the newest sample that any of the selectors finds.
func (t *TSDB) extent(ctx context.Context, selectors []workload.Selector) (start, end time.Time, err error) {
	oldest, newest := int64(math.MaxInt64), int64(math.MinInt64)
	var it chunkenc.Iterator
	for _, selector := range selectors {
		set := t.querier.Select(ctx, false, nil, selector...)
		for set.Next() && ctx.Err() == nil {
			it = set.At().Iterator(it)
			if it.Next() == chunkenc.ValNone {
				continue
			}
			oldest = min(oldest, it.AtT())
			for kind := it.Seek(newest + 1); kind != chunkenc.ValNone; kind = it.Next() {
				newest = it.AtT()
			}
		}
		if err := errors.Join(set.Err(), ctx.Err()); err != nil {
			return start, end, err
		}
	}
	if newest == math.MinInt64 {
		return start, end, fmt.Errorf("%s: %w", t.dir, ErrNoData)
	}
	return time.UnixMilli(oldest), time.UnixMilli(newest), nil
}

// ErrNoData is for a directory in which the queries select nothing.
var ErrNoData = errors.New("it has none of the series that the queries select")
