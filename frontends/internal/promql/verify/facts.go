package verify

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// facts counts the series and label values that the rules' selectors find, so
// that the planner's prediction is for the data that is measured.
func (s server) facts(ctx context.Context, d deployment) (_ *workload.Facts, err error) {
	mint, maxt := s.from.Add(-workload.DefaultLookback).UnixMilli(), s.from.UnixMilli()
	querier, err := s.raw.Querier(mint, maxt)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, querier.Close()) }()
	groupings, selectors := map[string][][]string{}, map[string]workload.Selector{}
	for _, r := range d {
		for _, selector := range workload.Selectors(r.ast) {
			selectors[selector.String()] = selector
		}
		for a := range canon.Nodes[*parser.AggregateExpr](r.ast) {
			if by := labelset.Grouping(a); !by.Except && len(by.Names) > 1 {
				for _, selector := range workload.Selectors(a) {
					groupings[selector.String()] = append(groupings[selector.String()], by.Names)
				}
			}
		}
	}
	facts := &workload.Facts{}
	for _, key := range slices.Sorted(maps.Keys(selectors)) {
		set := querier.Select(ctx, false, &storage.SelectHints{Start: mint, End: maxt}, slices.Clone(selectors[key])...)
		stats := count(set, groupings[key])
		stats.Selector = selectors[key]
		if set.Err() != nil {
			return nil, set.Err()
		} else if stats.Series > 0 {
			facts.Merge([]workload.Stats{stats})
		}
	}
	return facts, nil
}

func count(set storage.SeriesSet, groupings [][]string) workload.Stats {
	stats := workload.Stats{Labels: map[string]float64{}}
	for _, names := range groupings {
		stats.LabelSets = append(stats.LabelSets, workload.LabelSet{Labels: names})
	}
	values, groups := map[labels.Label]bool{}, map[[2]uint64]bool{}
	for set.Next() {
		it := set.At().Iterator(nil)
		if it.Next() == chunkenc.ValNone {
			continue
		}
		if first := it.AtT(); stats.SampleInterval == 0 && it.Next() != chunkenc.ValNone {
			stats.SampleInterval = time.Duration(it.AtT()-first) * time.Millisecond
		}
		stats.Series++
		set.At().Labels().Range(func(l labels.Label) {
			if !values[l] {
				values[l] = true
				stats.Labels[l.Name]++
			}
		})
		for i, names := range groupings {
			hash, _ := set.At().Labels().HashForLabels(nil, names...)
			if key := [2]uint64{uint64(i), hash}; !groups[key] {
				groups[key] = true
				stats.LabelSets[i].Values++
			}
		}
	}
	return stats
}
