package workload

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
)

var errLanguage = errors.New("the workload's language is not PromQL")

// asap reads a workload of ASAPPlanner.
func (l *loader) asap(doc object, at Origin) {
	queries := doc.get("query_workload").object()
	if language := queries.get("language"); !language.absent() && language.scalar() != "promql" && language.scalar() != "metricsql" {
		if language.isObject() && language.object().has("sql") {
			language.failf("%w but SQL, which coplan-sql plans", errLanguage)
		}
		language.failf("%w but %q", errLanguage, language.scalar())
		return
	}
	queries.only("language", "repeating_queries", "query_batch")
	ingesting := l.asapData(doc.get("data_workload").object())
	repeating := queries.get("repeating_queries").list()
	for i, item := range slices.Concat(repeating, queries.get("query_batch").list()) {
		at.Position = i
		o := item.object().only("query", "demand", "requirements", "predictability", "range_evaluation", "invocations", "execute_at")
		q := &Query{Name: fmt.Sprint("q", i+1), Kind: Plain, Origin: at}
		if i < len(repeating) {
			q.Schedule = asapDemand(o.get("demand").required().object())
		} else if q.Schedule.Times = 1; !o.get("invocations").absent() {
			q.Schedule.Times = o.get("invocations").number()
		}
		asapRange(o.get("range_evaluation"), &q.Schedule)
		predictability := o.get("predictability")
		predictable := predictability.scalar() == "predictable" || predictability.isObject() && predictability.object().has("predictable")
		q.AdHoc = !predictable || !ingesting || i >= len(repeating)
		requirements := o.get("requirements").object().only("accuracy", "max_latency_ms")
		if limit := requirements.get("max_latency_ms"); !limit.absent() {
			ms := limit.number()
			q.MaxLatencyMS = &ms
		}
		q.Accuracy = l.asapAccuracy(requirements.get("accuracy"))
		l.add(q, o.get("query"), o.get("query").text())
	}
}

func asapDemand(demand object) Schedule {
	demand.only("fixed_interval", "fixed_interval_at", "scheduled", "estimated_rate")
	interval := func(v value) time.Duration {
		v.required().positive()
		return v.millis()
	}
	switch {
	case len(demand.fields) != 1:
		demand.want("one of fixed_interval, fixed_interval_at, scheduled and estimated_rate")
		return Schedule{}
	case demand.has("fixed_interval"):
		return Schedule{Every: interval(demand.get("fixed_interval"))}
	case demand.has("fixed_interval_at"):
		at := demand.get("fixed_interval_at").object().only("interval", "evaluation_phase")
		return Schedule{Every: interval(at.get("interval")), Phase: at.get("evaluation_phase").millis()}
	case demand.has("scheduled"):
		return Schedule{Times: float64(len(demand.get("scheduled").list()))}
	}
	return Schedule{PerSecond: demand.get("estimated_rate").object().get("expected_rate").required().number()}
}

func asapRange(v value, s *Schedule) {
	if v.absent() {
		return
	}
	o := v.object().only("step_ms", "span_ms")
	step, span := o.get("step_ms").required().millis(), o.get("span_ms").required().millis()
	switch {
	case step == 0:
		o.get("step_ms").want("above 0")
	case s.Every == 0: // only an interval has steps of its own in a memo
		s.PerSecond *= float64(1 + span/step)
		s.Times *= float64(1 + span/step)
	case span > 0:
		s.Step, s.Span = step, span
	}
}

func (l *loader) asapAccuracy(v value) *Accuracy {
	if v.absent() {
		return l.Accuracy
	}
	o := v.object().only("max_error", "failure_probability", "accuracy_metric", "accuracy_scope")
	a := &Accuracy{
		MaxError: o.get("max_error").fraction(), FailureProbability: o.get("failure_probability").fraction(),
		Kinds: l.kindsOr(ErrorKinds...),
	}
	if metric := o.get("accuracy_metric"); !metric.absent() {
		if a.Kinds = []string{metric.text()}; !slices.Contains(ErrorKinds, metric.text()) {
			l.note("%s:%d: no sketch has an error of kind %q, so the query is planned exactly", v.file.path, metric.line(), metric.text())
		}
	}
	if scope := o.get("accuracy_scope"); scope.isObject() {
		const key = "groups_with_record_share_at_least"
		a.Values = max(1, math.Floor(1/scope.object().only(key).get(key).required().positive()))
	} else if scope.oneOf("whole_result", "per_value") == "per_value" {
		a.Values = 1
	}
	return a
}

// asapData reads the facts, and reports whether data is known to be arriving.
func (l *loader) asapData(data object) bool {
	rate, arrival := 0.0, data.get("arrival")
	if arrival.isObject() {
		o := arrival.object().only("ingesting", "mixed")
		for _, key := range o.keys() {
			rate += o.get(key).object().get("rows_per_second").number()
		}
	} else {
		arrival.oneOf("at_rest", "unknown")
	}
	sources := data.get("sources").object()
	for _, name := range sources.keys() {
		s := asapSource(sources.get(name).object())
		if share := rate / float64(len(sources.fields)); s.SampleInterval == 0 && s.Series > 0 && share > 0 {
			s.SampleInterval = time.Duration(min(max(1, 1000*s.Series/share), 1e9)) * time.Millisecond
		}
		s.Selector = Selector{labels.MustNewMatcher(labels.MatchEqual, model.MetricNameLabel, name)}
		l.w.Facts.Merge([]Stats{s})
	}
	return arrival.isObject()
}

func asapSource(o object) Stats {
	o.only("series_count", "sample_interval", "metric_type", "column_signs", "values_non_negative", "column_magnitudes",
		"stream_norms", "max_distinct_per_evaluation", "distinct_values_per_label", "distinct_values_per_label_set", "rows_held")
	magnitudes := o.get("column_magnitudes").object().get("value").object()
	s := Stats{
		Series:         o.get("series_count").positive(),
		SampleInterval: o.get("sample_interval").millis(),
		Type:           o.get("metric_type").oneOf(metricTypes...),
		NonNegative:    o.get("values_non_negative").boolean() || o.get("column_signs").object().get("value").scalar() == "non_negative",
		Labels:         countMap(o.get("distinct_values_per_label")),
		MinAbs:         magnitudes.get("min_abs").number(),
		MaxAbs:         magnitudes.get("max_abs").number(),
	}
	for _, item := range o.get("distinct_values_per_label_set").list() {
		set := item.object().only("labels", "distinct_values")
		s.LabelSets = append(s.LabelSets, LabelSet{set.get("labels").texts(), set.get("distinct_values").required().positive()})
	}
	return s
}
