// Package measure asks a running Prometheus about the series that a workload reads.
package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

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
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var (
		wg       sync.WaitGroup
		mu       sync.Mutex
		failures int
	)
	slots := make(chan struct{}, max(1, concurrency))
	for i, subject := range subjects {
		if slots <- struct{}{}; ctx.Err() != nil {
			break
		}
		wg.Go(func() {
			defer func() { <-slots }()
			stats[i], errs[i] = s.measure(ctx, subject)
			mu.Lock()
			defer mu.Unlock()
			if failures++; errs[i] == nil {
				failures = 0
			} else if failures == maxFailures {
				giveUp(fmt.Errorf("%s failed %d times in a row, last for %s: %w", s.name, failures, subject.selector, errs[i]))
			}
		})
	}
	if wg.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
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
}

func subjectsOf(w *workload.Workload) []subject {
	var subjects []subject
	seen, recorded, used := map[string]bool{}, map[string]bool{}, map[string][]string{}
	for _, q := range w.Queries {
		recorded[q.Name] = recorded[q.Name] || q.Kind == workload.Recording
		grouped := groupedBy(q.Expr)
		for _, selector := range workload.Selectors(q.Expr) {
			names := slices.Clone(grouped)
			for _, m := range selector {
				names = append(names, m.Name)
			}
			// A variable with no value matches nothing: measure what it chooses from.
			selector = slices.DeleteFunc(selector, func(m *labels.Matcher) bool { return strings.Contains(m.Name+m.Value, workload.Placeholder) })
			if !slices.ContainsFunc(selector, func(m *labels.Matcher) bool { return !m.Matches("") }) {
				continue
			}
			used[selector.Metric()] = slices.Compact(slices.Sorted(slices.Values(append(names, used[selector.Metric()]...))))
			if !seen[selector.String()] {
				seen[selector.String()], subjects = true, append(subjects, subject{selector: selector})
			}
		}
	}
	for i, s := range subjects {
		subjects[i].recorded = recorded[s.selector.Metric()]
		subjects[i].labels = slices.DeleteFunc(slices.Clone(used[s.selector.Metric()]), func(name string) bool {
			return name == model.MetricNameLabel && s.selector.Metric() != "" || strings.Contains(name, workload.Placeholder)
		})
	}
	return subjects
}

func groupedBy(expr parser.Expr) []string {
	var names []string
	canon.Any(expr, func(node parser.Node) bool {
		if e, ok := node.(*parser.AggregateExpr); ok {
			names = append(names, e.Grouping...)
		} else if e, ok := node.(*parser.Call); ok && e.Func.Name == "histogram_quantile" {
			names = append(names, model.BucketLabel)
		}
		return false
	})
	return names
}

func (s *Server) measure(ctx context.Context, subject subject) (stats workload.Stats, err error) {
	stats = workload.Stats{Selector: subject.selector, Labels: map[string]float64{}}
	if stats.Series, err = s.count(ctx, subject.selector.String()); err != nil || stats.Series == 0 {
		return stats, err
	}
	for _, name := range subject.labels {
		if slices.ContainsFunc(subject.selector, func(m *labels.Matcher) bool { return m.Name == name && m.Type == labels.MatchEqual }) {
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
	return stats, err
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
	if slices.Sort(gaps); len(gaps) == 0 || gaps[0] <= 0 {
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
