package verify

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

var staleMarker = math.Float64frombits(value.StaleNaN)

// eachReach calls visit with each selector, and how far before now it reads.
func eachReach(e parser.Expr, visit func(workload.Selector, time.Duration)) {
	parser.Inspect(e, func(n parser.Node, path []parser.Node) error {
		selector, ok := n.(*parser.VectorSelector)
		if !ok {
			return nil
		}
		reach := selector.OriginalOffset
		for _, outer := range path {
			switch outer := outer.(type) {
			case *parser.MatrixSelector:
				reach += outer.Range
			case *parser.SubqueryExpr:
				reach += outer.Range + outer.OriginalOffset + workload.DefaultLookback
			}
		}
		visit(workload.NewSelector(selector.LabelMatchers), reach)
		return nil
	})
}

// backfill gives recording rules the past that the deployment's windows read,
// up to the history. Range queries make it far cheaper than running the groups.
func (t *trial) backfill(ctx context.Context, s server, d deployment, wanted func(*rule) bool) {
	var order []*rule
	needs := map[*rule]time.Duration{}
	var require func(reader *rule, open []*rule)
	require = func(reader *rule, open []*rule) {
		eachReach(reader.ast, func(selector workload.Selector, reach time.Duration) {
			if reader.Record+reader.Alert == "" { // A panel may run before the rules first do.
				reach += workload.DefaultLookback
			}
			need := min(needs[reader]+reach, t.History)
			for _, r := range d {
				if r.Record != "" && need > needs[r] && r.writes(selector) && !slices.Contains(open, r) {
					needs[r] = need
					require(r, append(open, r))
					if !slices.Contains(order, r) {
						order = append(order, r)
					}
				}
			}
		})
	}
	end := s.from
	for _, r := range d {
		require(r, []*rule{r})
		if first := s.from.Add(-r.group.offset); first.Before(end) {
			end = first
		}
	}
	for _, r := range order {
		if wanted(r) {
			t.record(ctx, s, r, end, needs[r])
		}
	}
}

// stepsAtOnce bounds the memory of one range query.
const stepsAtOnce = 1440

// record writes a rule's samples for the time before end, and marks each
// series stale where it stops, as the rule's group would have.
func (t *trial) record(ctx context.Context, s server, r *rule, end time.Time, span time.Duration) {
	every := r.group.every
	series, last := map[string]labels.Labels{}, map[string]int64{}
	for steps := int(span / every); steps > 0 && ctx.Err() == nil; steps -= stepsAtOnce {
		first, final := end.Add(-time.Duration(steps)*every), end.Add(-time.Duration(max(steps-stepsAtOnce, 0)+1)*every)
		q, err := t.engine.NewRangeQuery(ctx, s, nil, r.ast.String(), first, final, every)
		if err != nil {
			return // A rule that cannot run has no past; its check says why.
		}
		matrix, _ := q.Exec(ctx).Matrix()
		for _, one := range matrix {
			set := labels.NewBuilder(one.Metric).Set(model.MetricNameLabel, r.Record)
			for name, value := range r.Labels {
				set.Set(name, value)
			}
			ls := set.Labels()
			key := ls.String()
			for _, p := range memstore.Points(one) {
				if previous, ok := last[key]; ok && p.T > previous+every.Milliseconds() {
					_ = s.recorded.Add(ls, previous+every.Milliseconds(), staleMarker, nil)
				}
				// Like a server, drop a sample that another rule has written.
				_ = s.recorded.Add(ls, p.T, p.F, p.H)
				series[key], last[key] = ls, p.T
			}
		}
		q.Close()
	}
	for key, ls := range series {
		_ = s.recorded.Add(ls, min(last[key]+every.Milliseconds(), end.UnixMilli()-1), staleMarker, nil)
	}
}
