package executor

import (
	"errors"
	"math"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/spool"
	"github.com/coplan/coplan/frontends/internal/promql/summary"
)

// These are the runtime's own steps, one at a time, for calibration to time.
// Each gives every series the same samples.

// Spool writes the series to a spool and reads them back.
func Spool(series []labels.Labels, samples []memstore.Point) error {
	s := fill(&spool.Budget{Limit: spoolBytes}, produce(func(emit func(row) bool) error {
		for _, ls := range series {
			emit(row{labels: ls, points: samples})
		}
		return nil
	}))
	return errors.Join(s.replay(func(row) bool { return true }), s.Close())
}

func tabulate(spec planner.State, series []labels.Labels, samples []memstore.Point) (*table, error) {
	t := newTable(spec)
	for _, ls := range series {
		if err := t.add(row{labels: ls, points: samples}, math.MinInt64, math.MaxInt64); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Summarize builds one pane.
func Summarize(spec planner.State, series []labels.Labels, samples []memstore.Point) (states []summary.State, err error) {
	t, err := tabulate(spec, series, samples)
	if err != nil {
		return nil, err
	}
	for _, e := range t.entries {
		states = append(states, e.state)
	}
	return states, nil
}

// Merger builds some panes, and returns a function that merges them into a window.
func Merger(spec planner.State, series []labels.Labels, samples []memstore.Point, count int) (func() error, error) {
	panes := make([]pane, count)
	for i := range panes {
		t, err := tabulate(spec, series, samples)
		if err != nil {
			return nil, err
		}
		panes[i].entries = t.entries
	}
	return func() error { return newTable(spec).merge(panes) }, nil
}
