package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// scan reads the samples in (from, to] from storage, or only each series' last.
func (r *Runtime) scan(ctx context.Context, selector workload.Selector, from, to int64, latest bool, emit func(row) bool) (err error) {
	defer func() {
		if err != nil && ctx.Err() == nil {
			err = promql.ErrStorage{Err: fmt.Errorf("reading %s: %w", selector, err)}
		}
	}()
	querier, err := r.data.Querier(from+1, to)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, querier.Close()) }()
	set := querier.Select(ctx, true, &storage.SelectHints{Start: from + 1, End: to}, slices.Clone(selector)...)
	var it chunkenc.Iterator
	var points []memstore.Point
	for set.Next() {
		it, points = set.At().Iterator(it), points[:0]
		for kind := it.Seek(from + 1); kind != chunkenc.ValNone && it.AtT() <= to; kind = it.Next() {
			var p memstore.Point
			if kind == chunkenc.ValFloat {
				p.T, p.F = it.At()
			} else {
				p.T, p.H = it.AtFloatHistogram(nil)
			}
			points = append(points, p)
		}
		if err := cmp.Or(it.Err(), ctx.Err()); err != nil {
			return err
		}
		kept := points
		if latest {
			kept = points[max(len(points)-1, 0):]
		}
		r.samples += int64(len(kept))
		if len(kept) > 0 && !emit(row{labels: set.At().Labels(), points: slices.Clone(kept)}) {
			break
		}
	}
	return set.Err()
}

func (p *pass) filter(ctx context.Context, n *node, emit func(row) bool) error {
	for r, err := range p.read(ctx, n.inputs[0]) {
		if err != nil || n.Selector.Selects(r.labels) && !emit(r) {
			return err
		}
	}
	return nil
}

// Arguments serves the selectors of [Argument] from vectors, in their order and
// with their labels, and all others from rest.
func Arguments(vectors []promql.Vector, rest storage.Queryable) storage.Queryable {
	return storage.QueryableFunc(func(mint, maxt int64) (storage.Querier, error) {
		q, err := rest.Querier(mint, maxt)
		return arguments{q, vectors}, err
	})
}

type arguments struct {
	storage.Querier
	vectors []promql.Vector
}

func (a arguments) Select(ctx context.Context, sorted bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	i, err := strconv.Atoi(matchers[0].Value)
	if matchers[0].Name != argumentLabel || err != nil || i < 0 || i >= len(a.vectors) {
		return a.Querier.Select(ctx, sorted, hints, matchers...)
	}
	return memstore.Selector(func(workload.Selector) (all []storage.Series) {
		for _, s := range a.vectors[i] {
			all = append(all, memstore.NewSeries(s.Metric, []memstore.Point{{T: s.T, F: s.F, H: s.H}}))
		}
		return all
	}).Select(ctx, false, hints)
}

// evaluateNode hands the node's inputs to the engine, as operands or as samples.
func (p *pass) evaluateNode(ctx context.Context, n *node, emit func(row) bool) error {
	var vectors []promql.Vector
	var sources []storage.Queryable
	readsStorage := false
	for i, in := range n.inputs {
		switch {
		case len(n.Args) > 0:
			vector, err := vectorOf(p.read(ctx, in))
			if err != nil {
				return err
			}
			vectors = append(vectors, slices.DeleteFunc(vector,
				func(s promql.Sample) bool { return !n.Selector.Selects(s.Metric) }))
		case slices.Contains(n.inputs[:i], in):
		case in.Kind == planner.Scan && in.Pinned:
			// Only the engine knows where its window lies.
			sources, readsStorage = append(sources, p.data), true
		default:
			source, err := queryable(p.read(ctx, in))
			if err != nil {
				return err
			}
			sources = append(sources, source)
		}
	}
	text := n.text
	if strings.Contains(text, "@") {
		text = PinEnds(text, time.UnixMilli(p.start[n]), time.UnixMilli(p.now))
	}
	q, err := p.engine.NewInstantQuery(ctx, Arguments(vectors, memstore.Union(sources...)), nil, text, time.UnixMilli(p.at))
	if err != nil {
		return err
	}
	defer q.Close()
	result := q.Exec(ctx)
	if readsStorage {
		p.samples += q.Stats().Samples.TotalSamples
	}
	emitValue(result.Value, emit)
	return result.Err
}

func queryable(samples rows) (storage.Queryable, error) {
	all, err := collect(samples)
	return storage.QueryableFunc(func(mint, maxt int64) (storage.Querier, error) {
		return memstore.Selector(func(matchers workload.Selector) (found []storage.Series) {
			for _, r := range all {
				if matchers.Selects(r.labels) {
					found = append(found, memstore.NewSeries(r.labels, memstore.Between(r.points, mint, maxt)))
				}
			}
			return found
		}), nil
	}), err
}

// emitValue copies what the engine gave, since it reuses the memory.
func emitValue(value parser.Value, emit func(row) bool) {
	switch value := value.(type) {
	case promql.Scalar:
		emit(valueRow(labels.EmptyLabels(), value.T, value.V))
	case promql.Vector:
		for _, s := range value {
			if s.H != nil {
				s.H = s.H.Copy()
			}
			emit(row{labels: s.Metric, points: []memstore.Point{{T: s.T, F: s.F, H: s.H}}})
		}
	case promql.Matrix:
		for _, series := range value {
			emit(row{labels: series.Metric, points: memstore.Points(series)})
		}
	}
}

// PinEnds writes out the times that @ start() and @ end() mean in a range
// query, so that its steps can be evaluated one by one.
func PinEnds(text string, start, end time.Time) string {
	e, err := workload.Parser.ParseExpr(text)
	if err != nil {
		return text
	}
	pin := func(which *parser.ItemType, timestamp **int64) {
		if t, ok := map[parser.ItemType]time.Time{parser.START: start, parser.END: end}[*which]; ok {
			*which, *timestamp = 0, new(t.UnixMilli())
		}
	}
	for v := range canon.Nodes[*parser.VectorSelector](e) {
		pin(&v.StartOrEnd, &v.Timestamp)
	}
	for s := range canon.Nodes[*parser.SubqueryExpr](e) {
		pin(&s.StartOrEnd, &s.Timestamp)
	}
	return e.String()
}
