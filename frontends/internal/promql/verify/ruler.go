package verify

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/rules"
	"github.com/prometheus/prometheus/storage"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/cputime"
	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// group is a rule group, or queries that are evaluated like one but write nothing.
type group struct {
	file, name    string
	every, offset time.Duration
	limit         int
}

// rule is a rule or query in a deployment.
type rule struct {
	rulefmt.Rule
	ast   parser.Expr
	group *group
	// check is the index of its check, or -1 for a new rule.
	check int
	// perSecond weighs its work.
	perSecond float64
}

// confined is what prometheus-operator makes of an expression under enforcedNamespaceLabel.
func confined(e parser.Expr, label, namespace string) parser.Expr {
	return canon.Reselect(e, func(s workload.Selector) workload.Selector {
		s = slices.DeleteFunc(s, func(m *labels.Matcher) bool { return m.Name == label })
		return append(s, labels.MustNewMatcher(labels.MatchEqual, label, namespace))
	})
}

// deployment is the rules of one server, in order.
type deployment []*rule

// reads reports whether r selects what the other rule writes.
func (r *rule) reads(other *rule) bool {
	return slices.ContainsFunc(workload.Selectors(r.ast), other.writes)
}

func (r *rule) writes(s workload.Selector) bool {
	if r.Alert != "" {
		return s.MatchesName("ALERTS") || s.MatchesName("ALERTS_FOR_STATE")
	}
	return r.Record != "" && s.MatchesName(r.Record)
}

// needed returns the rules with these checks, and all that they depend on.
func (d deployment) needed(checks ...int) deployment {
	kept := map[*rule]bool{}
	var keep func(r *rule)
	keep = func(r *rule) {
		if kept[r] {
			return
		}
		kept[r] = true
		for _, s := range workload.Selectors(r.ast) {
			for _, other := range d {
				if other.writes(s) {
					keep(other)
				}
			}
		}
	}
	for _, r := range d {
		if slices.Contains(checks, r.check) {
			keep(r)
		}
	}
	return slices.DeleteFunc(slices.Clone(d), func(r *rule) bool { return !kept[r] })
}

// server runs a deployment through Prometheus's own rule groups, on a clock of its own.
type server struct {
	raw storage.Queryable
	// recorded receives what the rules write.
	recorded *memstore.Store
	from, to time.Time
	// aligned starts all groups at from. Otherwise each has a phase of its own.
	aligned bool
}

// transcript is what a run gave.
type transcript struct {
	answers map[int][]answer
	// samples and cpu are per second.
	samples, cpu float64
	// read and spent are the same in all.
	read  int64
	spent time.Duration
}

// appendWindow is how far behind its newest sample the TSDB takes one: half a block.
const appendWindow = time.Hour

// groupMetrics are never read; each group would otherwise make its own.
var groupMetrics = rules.NewGroupMetrics(nil)

func (s server) Querier(mint, maxt int64) (storage.Querier, error) {
	return memstore.Union(s.raw, s.recorded).Querier(mint, maxt)
}

// run evaluates a deployment on a copy of what the server has recorded. Once
// the trial has failed, it gives no answers.
func (t *trial) run(ctx context.Context, s server, d deployment) *transcript {
	s.recorded = s.recorded.Clone()
	type event struct {
		at    time.Time
		group *rules.Group
	}
	var events []event
	var watchers []*watcher
	out := &transcript{answers: map[int][]answer{}}
	for len(d) > 0 {
		g, members := d[0].group, []rules.Rule{}
		for ; len(d) > 0 && d[0].group == g; d = d[1:] {
			w := &watcher{Rule: d[0].build(), spec: d[0], trial: t, server: s}
			watchers, members = append(watchers, w), append(members, w)
		}
		built := rules.NewGroup(rules.GroupOptions{
			Name: g.name, File: g.file, Interval: g.every, Limit: g.limit, QueryOffset: &g.offset, Rules: members,
			Opts: &rules.ManagerOptions{AppendableV2: s.recorded, Metrics: groupMetrics, ExternalURL: &url.URL{}},
		})
		at := s.from
		if !s.aligned {
			at = at.Add(at.Sub(built.EvalTimestamp(at.UnixNano())) % s.to.Sub(s.from)).Truncate(time.Millisecond)
		}
		for ; at.Before(s.to); at = at.Add(g.every) {
			events = append(events, event{at, built})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	for _, e := range events {
		if t.err != nil {
			return out
		}
		s.recorded.Oldest = e.at.Add(-appendWindow).UnixMilli()
		e.group.Eval(ctx, e.at)
		t.err = cmp.Or(ctx.Err(), t.err)
	}
	for _, w := range watchers {
		weight := w.spec.perSecond / float64(max(1, len(w.answers)))
		out.answers[w.spec.check] = w.answers
		out.read += w.samples
		out.spent += w.cpu
		out.samples += weight * float64(w.samples)
		out.cpu += weight * w.cpu.Seconds()
	}
	return out
}

func (r *rule) build() rules.Rule {
	if r.Alert == "" {
		return rules.NewRecordingRule(r.Record, r.ast, labels.FromMap(r.Labels))
	}
	return rules.NewAlertingRule(r.Alert, r.ast, time.Duration(r.For), time.Duration(r.KeepFiringFor),
		labels.FromMap(r.Labels), labels.FromMap(r.Annotations), labels.EmptyLabels(), "", true, slog.New(slog.DiscardHandler))
}

// watcher keeps what a rule gives, and what the engine spent on it.
type watcher struct {
	rules.Rule
	spec    *rule
	trial   *trial
	server  server
	answers []answer
	samples int64
	cpu     time.Duration
}

func (w *watcher) Eval(ctx context.Context, offset time.Duration, at time.Time, _ rules.QueryFunc, external *url.URL, limit int) (promql.Vector, error) {
	if w.spec.Record+w.spec.Alert == "" {
		vector, err := w.query(ctx, w.spec.ast.String(), at.Add(-offset))
		w.answers = append(w.answers, answerOf(at, vector, err))
		return nil, nil
	}
	vector, err := w.Rule.Eval(ctx, offset, at, w.query, external, limit)
	a := answerOf(at, vector, err)
	if alerting, ok := w.Rule.(*rules.AlertingRule); ok {
		clear(a.series)
		for _, alert := range alerting.ActiveAlerts() {
			a.series[alert.Labels.String()] = reading{f: alert.Value, state: alert.State.String(),
				annotations: alert.Annotations.String()}
		}
	}
	w.answers = append(w.answers, a)
	return vector, err
}

func (w *watcher) query(ctx context.Context, text string, at time.Time) (vector promql.Vector, err error) {
	var samples int64
	w.cpu += cputime.Of(func() { vector, samples, err = instant(ctx, w.trial.engine, w.server, text, at) })
	w.samples += samples
	if errors.As(err, new(promql.ErrStorage)) {
		w.trial.err = err // That is no answer of the rule.
	}
	return vector, err
}

// instant evaluates a query, and returns the samples that the engine says it read.
func instant(ctx context.Context, engine *promql.Engine, data storage.Queryable, text string, at time.Time) (promql.Vector, int64, error) {
	q, err := engine.NewInstantQuery(ctx, data, nil, text, at)
	if err != nil {
		return nil, 0, err
	}
	defer q.Close()
	result := q.Exec(ctx)
	samples := q.Stats().Samples.TotalSamples
	switch value := result.Value.(type) {
	case promql.Vector:
		return value, samples, result.Err
	case promql.Scalar:
		return promql.Vector{{T: value.T, F: value.V, Metric: labels.EmptyLabels()}}, samples, result.Err
	}
	if result.Err == nil {
		return nil, samples, errors.New("the result is neither a vector nor a scalar")
	}
	return nil, samples, result.Err
}
