// Package measure asks a running Prometheus about the series that a workload reads.
package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"golang.org/x/sync/errgroup"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// maxFailures in a row mean that the server is down or overloaded, and is best left alone.
const maxFailures = 10

// Result is what could be measured.
type Result struct {
	Stats []workload.Stats
	// Failures has an error for each selector that could not.
	Failures []error
}

// Workload measures each selector in use, with at most concurrency requests at a time.
func (s *Server) Workload(ctx context.Context, w *workload.Workload, concurrency int) (*Result, error) {
	if _, err := s.count(ctx, "vector(1)"); err != nil {
		return nil, fmt.Errorf("%s does not answer as Prometheus does: %w", s.name, err)
	}
	subjects := subjectsOf(w)
	stats, errs := make([]workload.Stats, len(subjects)), make([]error, len(subjects))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(max(1, concurrency))
	var failures atomic.Int32
	for i, subject := range subjects {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			stats[i], errs[i] = s.measure(running, subject)
			if errs[i] == nil {
				failures.Store(0)
			} else if failures.Add(1) == maxFailures {
				return fmt.Errorf("%s failed %d times in a row, last for %s: %w", s.name, maxFailures,
					subject.selector, errs[i])
			}
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	result := &Result{}
	for i, subject := range subjects {
		if errs[i] != nil {
			result.Failures = append(result.Failures, fmt.Errorf("%s: %w", subject.selector, errs[i]))
		} else if stats[i].Series > 0 || !subject.recorded { // a rule not yet deployed is better estimated
			result.Stats = append(result.Stats, stats[i])
		}
	}
	return result, nil
}

// subject is a selector, and the labels whose number of values matters to a plan.
type subject struct {
	selector workload.Selector
	labels   []string
	recorded bool
	// long is set if some query takes its rate over a long window.
	long bool
}

func subjectsOf(w *workload.Workload) []subject {
	var subjects []subject
	seen, recorded, long := map[string]bool{}, map[string]bool{}, map[string]bool{}
	used := map[string][]string{}
	for _, q := range w.Queries {
		recorded[q.Name] = recorded[q.Name] || q.Kind == workload.Recording
		grouped := groupedBy(q.Expr)
		noteLongRates(q.Expr, long)
		for _, selector := range selectorsOf(q) {
			names := slices.Clone(grouped)
			for _, m := range selector {
				names = append(names, m.Name)
			}
			// A variable with no value matches nothing: measure what it chooses from.
			selector = selector.Known()
			if !slices.ContainsFunc(selector, func(m *labels.Matcher) bool { return !m.Matches("") }) {
				continue
			}
			used[selector.Metric()] = labelset.Of(append(names, used[selector.Metric()]...)...).Names
			if !seen[selector.String()] {
				seen[selector.String()] = true
				subjects = append(subjects, subject{selector: selector})
			}
		}
	}
	for i, s := range subjects {
		subjects[i].recorded = recorded[s.selector.Metric()]
		subjects[i].long = long[s.selector.Metric()]
		subjects[i].labels = slices.DeleteFunc(slices.Clone(used[s.selector.Metric()]), func(name string) bool {
			return name == model.MetricNameLabel && s.selector.Metric() != "" || strings.Contains(name, workload.Placeholder)
		})
	}
	return subjects
}

// selectorsOf adds to a panel's selectors the same without their variables, as a rule would record them.
func selectorsOf(q *workload.Query) []workload.Selector {
	all := workload.Selectors(q.Expr)
	if q.Kind != workload.Panel || q.Target.Expand(q.Text) == q.Text {
		return all
	}
	for _, selector := range all {
		all = append(all, slices.DeleteFunc(slices.Clone(selector), func(m *labels.Matcher) bool {
			return m.Name != model.MetricNameLabel && !strings.Contains(q.Text, strconv.Quote(m.Value))
		}))
	}
	return all
}

// noteLongRates marks the metrics whose rate is taken over more than churnSpan.
func noteLongRates(expr parser.Expr, long map[string]bool) {
	for call := range canon.Nodes[*parser.Call](expr) {
		if name := call.Func.Name; name == "rate" || name == "increase" {
			if window := canon.Range(call); window != nil && window.Range > churnSpan {
				long[workload.Selectors(window)[0].Metric()] = true
			}
		}
	}
}

func groupedBy(expr parser.Expr) (names []string) {
	for node := range canon.Nodes[parser.Node](expr) {
		if e, ok := node.(*parser.AggregateExpr); ok {
			names = append(names, e.Grouping...)
		} else if e, ok := node.(*parser.Call); ok && e.Func.Name == "histogram_quantile" {
			names = append(names, model.BucketLabel)
		}
	}
	return names
}

func (s *Server) measure(ctx context.Context, subject subject) (stats workload.Stats, err error) {
	stats = workload.Stats{Selector: subject.selector, Labels: map[string]float64{}}
	if stats.Series, err = s.count(ctx, subject.selector.String()); err != nil || stats.Series == 0 {
		return stats, err
	}
	for _, name := range subject.labels {
		if slices.ContainsFunc(subject.selector,
			func(m *labels.Matcher) bool { return m.Name == name && m.Type == labels.MatchEqual }) {
			stats.Labels[name] = 1
			continue
		}
		n, err := s.count(ctx, fmt.Sprintf("count %s (%s)", labelset.Of(name), subject.selector))
		if err != nil {
			return stats, err
		}
		stats.Labels[name] = max(1, n)
	}
	stats.Type = s.metricType(ctx, subject.selector.Metric())
	stats.SampleInterval, err = s.interval(ctx, subject.selector)
	if err == nil && subject.long {
		stats.Lifetime, err = s.lifetime(ctx, subject.selector, stats.Series)
	}
	return stats, err
}

const (
	// churnSpan is the time over which new series are counted.
	churnSpan = time.Hour
	// maxLifetime is as good as for ever, and all that so short a count can show.
	maxLifetime = 24 * time.Hour
)

// lifetime is the mean age at which series are replaced, or 0 if the data is too young to tell.
func (s *Server) lifetime(ctx context.Context, selector workload.Selector, current float64) (time.Duration, error) {
	earlier, err := s.count(ctx, fmt.Sprintf("%s offset %s", selector, model.Duration(churnSpan)))
	if err != nil || earlier == 0 {
		return 0, err
	}
	seen, err := s.count(ctx, fmt.Sprintf("last_over_time(%s[%s])", selector, model.Duration(churnSpan)))
	if err != nil {
		return 0, err
	}
	// One more than were seen to come or go, since the next may be about to.
	replaced := max(0, seen-min(current, earlier)) + 1
	seconds := min(maxLifetime.Seconds(), churnSpan.Seconds()*current/replaced)
	return time.Duration(max(1, seconds)) * time.Second, nil
}

func (s *Server) count(ctx context.Context, expr string) (float64, error) {
	vector, err := query[model.Vector](ctx, s, "count("+expr+")")
	if err != nil || len(vector) == 0 {
		return 0, err
	}
	if n := float64(vector[0].Value); n >= 0 && n < 1e18 {
		return n, nil
	}
	return 0, errors.New("the answer is not a count")
}

// interval is the median gap between the recent samples of one series, or 0.
func (s *Server) interval(ctx context.Context, selector workload.Selector) (time.Duration, error) {
	one, err := query[model.Vector](ctx, s, "topk(1, "+selector.String()+")")
	if err != nil || len(one) == 0 {
		return 0, err
	}
	var matchers []*labels.Matcher
	for name, value := range one[0].Metric {
		matchers = append(matchers, labels.MustNewMatcher(labels.MatchEqual, string(name), string(value)))
	}
	matrix, err := query[model.Matrix](ctx, s, workload.NewSelector(matchers).String()+"[15m]")
	if err != nil || len(matrix) == 0 {
		return 0, err
	}
	var gaps []time.Duration
	for i, samples := 1, matrix[0].Values; i < len(samples); i++ {
		gaps = append(gaps, samples[i].Timestamp.Sub(samples[i-1].Timestamp))
	}
	slices.Sort(gaps)
	if len(gaps) == 0 || gaps[0] <= 0 {
		return 0, nil
	}
	median := gaps[len(gaps)/2]
	threeDigits := time.Duration(math.Pow(10, math.Floor(math.Log10(float64(median)))-2))
	return median.Round(threeDigits), nil
}

// metricType is what the targets declare, or "": many servers keep no metadata.
func (s *Server) metricType(ctx context.Context, metric string) string {
	if metric == "" {
		return ""
	}
	switch declared := s.declaredType(ctx, metric); declared {
	case v1.MetricTypeCounter, v1.MetricTypeGauge, v1.MetricTypeSummary:
		return string(declared)
	case v1.MetricTypeHistogram: // a classic histogram has no series of its bare name
		return "native_histogram"
	}
	for _, suffix := range []string{"_total", "_bucket", "_count", "_sum"} {
		if family, ok := strings.CutSuffix(metric, suffix); ok {
			declared := s.declaredType(ctx, family)
			composite := declared == v1.MetricTypeHistogram || declared == v1.MetricTypeSummary
			if composite && suffix == "_sum" {
				return string(declared)
			} else if composite && suffix != "_total" || declared == v1.MetricTypeCounter && suffix == "_total" {
				return "counter"
			}
		}
	}
	return ""
}

func (s *Server) declaredType(ctx context.Context, family string) v1.MetricType {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	all, err := s.api.Metadata(ctx, family, "")
	var declared v1.MetricType
	for _, m := range all[family] {
		if declared = cmp.Or(declared, m.Type); err != nil || m.Type != declared {
			return ""
		}
	}
	return declared
}
