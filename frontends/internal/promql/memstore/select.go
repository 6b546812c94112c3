package memstore

import (
	"context"
	"errors"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// Selector makes a querier of a function, enough for the engine: it knows of no label names or values.
func Selector(find func(workload.Selector) []storage.Series) storage.Querier {
	return selector{storage.NoopQuerier(), find}
}

type selector struct {
	storage.Querier
	find func(workload.Selector) []storage.Series
}

func (s selector) Select(_ context.Context, sorted bool, _ *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	found := s.find(matchers)
	if sorted {
		slices.SortFunc(found, func(a, b storage.Series) int { return labels.Compare(a.Labels(), b.Labels()) })
	}
	return &seriesSet{SeriesSet: storage.EmptySeriesSet(), rest: found}
}

type seriesSet struct {
	storage.SeriesSet
	current storage.Series
	rest    []storage.Series
}

func (s *seriesSet) Next() bool {
	if len(s.rest) == 0 {
		return false
	}
	s.current, s.rest = s.rest[0], s.rest[1:]
	return true
}

func (s *seriesSet) At() storage.Series { return s.current }

// Union is the series of all the sources, sorted by their labels.
func Union(sources ...storage.Queryable) storage.Queryable {
	return storage.QueryableFunc(func(mint, maxt int64) (storage.Querier, error) {
		var queriers []storage.Querier
		for _, source := range sources {
			q, err := source.Querier(mint, maxt)
			if err != nil {
				return nil, errors.Join(err, storage.NewMergeQuerier(queriers, nil, storage.ChainedSeriesMerge).Close())
			}
			queriers = append(queriers, q)
		}
		return sorting{storage.NewMergeQuerier(queriers, nil, storage.ChainedSeriesMerge)}, nil
	})
}

type sorting struct{ storage.Querier }

func (s sorting) Select(ctx context.Context, _ bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	return s.Querier.Select(ctx, true, hints, matchers...)
}
