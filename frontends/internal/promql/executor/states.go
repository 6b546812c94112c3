package executor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/summary"
)

// table is the states of some series or groups.
type table struct {
	spec    planner.State
	entries []entry
	index   map[string]summary.State
}

// entry is a state, and its labels also as bytes.
type entry struct {
	row
	key string
}

func newTable(spec planner.State) *table {
	return &table{spec: spec, index: map[string]summary.State{}}
}

// stateOf returns the state of the group that a series, or a finer group, falls in.
func (t *table) stateOf(member labels.Labels) (summary.State, error) {
	group := summary.Group(member, t.spec.Grouping)
	var buf [256]byte
	if state, ok := t.index[string(group.Bytes(buf[:]))]; ok {
		return state, nil
	}
	state, err := summary.New(t.spec)
	key := string(group.Bytes(buf[:]))
	t.index[key], t.entries = state, append(t.entries, entry{row{labels: group, state: state}, key})
	return state, err
}

// add takes a series' samples in (from, to].
func (t *table) add(r row, from, to int64) error {
	points := memstore.Between(r.points, from+1, to)
	if slices.ContainsFunc(points, memstore.Point.Stale) {
		points = slices.DeleteFunc(slices.Clone(points), memstore.Point.Stale)
	}
	if len(points) == 0 {
		return nil
	}
	if slices.ContainsFunc(points, func(p memstore.Point) bool { return p.H != nil }) {
		return fmt.Errorf("%s has native histograms, which a %v cannot hold; give its type in --stats", r.labels, t.spec)
	}
	state, err := t.stateOf(r.labels)
	if err != nil {
		return err
	}
	return state.Add(r.labels, points)
}

// merge takes in the states of some panes, in time order.
func (t *table) merge(panes []pane) (err error) {
	targets := map[string]summary.State{}
	for _, pane := range panes {
		for _, e := range pane.entries {
			target := targets[e.key]
			if target == nil {
				if target, err = t.stateOf(e.labels); err != nil {
					return err
				}
				targets[e.key] = target
			}
			if err := target.Merge(e.state); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) summarize(ctx context.Context, n *node, emit func(row) bool) error {
	t, from, to := newTable(n.State), p.at-n.Window.FarMS(), p.at-n.Window.OffsetMS
	if n.Window.WidthMS == 0 {
		from = math.MinInt64
	}
	for r, err := range p.read(ctx, n.inputs[0]) {
		if err == nil {
			err = t.add(r, from, to)
		}
		if err != nil {
			return err
		}
	}
	for _, e := range t.entries {
		emit(e.row)
	}
	return nil
}

// merge puts a window together from panes, and for exact states answers from it.
func (p *pass) merge(ctx context.Context, n *node, emit func(row) bool) error {
	from, to := p.at-n.Window.FarMS(), p.at-n.Window.OffsetMS
	panes, err := p.panesOf(ctx, n.inputs[0], from, to)
	if err != nil {
		return err
	}
	t := newTable(n.State)
	if err := t.merge(panes); err != nil {
		return err
	}
	slices.SortFunc(t.entries, func(a, b entry) int { return a.compare(b.row) })
	for _, e := range t.entries {
		if exact, ok := e.state.(summary.Exact); !ok {
			emit(e.row)
		} else if value, ok := exact.Value(n.Function, from, to); ok {
			emit(valueRow(e.labels, p.at, value))
		}
	}
	return nil
}

func (p *pass) estimate(ctx context.Context, n *node, emit func(row) bool) error {
	var result promql.Vector
	for r, err := range p.read(ctx, n.inputs[0]) {
		switch state := r.state.(type) {
		case *summary.Quantiles:
			s := promql.Sample{Metric: r.labels, T: p.at}
			s.F, err = state.Quantile(n.Param)
			result = append(result, s)
		case *summary.Top:
			for _, item := range state.Heaviest(int(n.Param)) {
				result = append(result, promql.Sample{Metric: item.Metric, T: p.at, F: item.F})
			}
		}
		if err != nil {
			return err
		}
	}
	if p.opts.Estimated != nil {
		p.opts.Estimated(n.id, time.UnixMilli(p.at), result)
	}
	emitValue(result, emit)
	return nil
}
