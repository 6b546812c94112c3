package workload

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/coplan/coplan/frontends/internal/document"
)

var errLanguage = errors.New("the workload's language is not PromQL")

// asap reads a workload of ASAPPlanner.
func (l *loader) asap(doc document.Object, at Origin) {
	queries := doc.Get("query_workload").Object()
	if language := queries.Get("language"); !language.Absent() && language.Scalar() != "promql" &&
		language.Scalar() != "metricsql" {
		if language.IsObject() && language.Object().Has("sql") {
			language.Failf("%w but SQL, which coplan-sql plans", errLanguage)
		}
		language.Failf("%w but %q", errLanguage, language.Scalar())
		return
	}
	queries.Only("language", "repeating_queries", "query_batch")
	ingesting := l.asapData(doc.Get("data_workload").Object())
	repeating := queries.Get("repeating_queries").List()
	for i, item := range slices.Concat(repeating, queries.Get("query_batch").List()) {
		at.Position = i
		o := item.Object().Only("query", "demand", "requirements", "predictability", "range_evaluation",
			"invocations", "execute_at")
		q := &Query{Name: fmt.Sprint("q", i+1), Kind: Plain, Origin: at, Schedule: Schedule{Times: 1}}
		if i < len(repeating) {
			q.Schedule = asapDemand(o.Get("demand").Required().Object())
		} else if times := o.Get("invocations"); !times.Absent() {
			q.Schedule.Times = times.Number()
		}
		asapRange(o.Get("range_evaluation"), &q.Schedule)
		predictability := o.Get("predictability")
		predictable := predictability.Scalar() == "predictable" ||
			predictability.IsObject() && predictability.Object().Has("predictable")
		q.AdHoc = !predictable || !ingesting || i >= len(repeating)
		requirements := o.Get("requirements").Object().Only("accuracy", "max_latency_ms")
		if limit := requirements.Get("max_latency_ms"); !limit.Absent() {
			q.MaxLatencyMS = new(limit.Number())
		}
		q.Accuracy = l.asapAccuracy(requirements.Get("accuracy"))
		l.add(q, o.Get("query"), o.Get("query").Text())
	}
}

func asapDemand(demand document.Object) Schedule {
	demand.Only("fixed_interval", "fixed_interval_at", "scheduled", "estimated_rate")
	interval := func(v document.Value) time.Duration {
		v.Required().Positive()
		return v.Millis()
	}
	switch {
	case len(demand.Keys()) != 1:
		demand.Want("one of fixed_interval, fixed_interval_at, scheduled and estimated_rate")
		return Schedule{}
	case demand.Has("fixed_interval"):
		return Schedule{Every: interval(demand.Get("fixed_interval"))}
	case demand.Has("fixed_interval_at"):
		at := demand.Get("fixed_interval_at").Object().Only("interval", "evaluation_phase")
		return Schedule{Every: interval(at.Get("interval")), Phase: at.Get("evaluation_phase").Millis()}
	case demand.Has("scheduled"):
		return Schedule{Times: float64(len(demand.Get("scheduled").List()))}
	}
	return Schedule{PerSecond: demand.Get("estimated_rate").Object().Get("expected_rate").Required().Number()}
}

func asapRange(v document.Value, s *Schedule) {
	if v.Absent() {
		return
	}
	o := v.Object().Only("step_ms", "span_ms")
	step, span := o.Get("step_ms").Required().Millis(), o.Get("span_ms").Required().Millis()
	switch {
	case step == 0:
		o.Get("step_ms").Want("above 0")
	case s.Every == 0: // only an interval has steps of its own in a memo
		s.PerSecond *= float64(1 + span/step)
		s.Times *= float64(1 + span/step)
	case span > 0:
		s.Step, s.Span = step, span
	}
}

func (l *loader) asapAccuracy(v document.Value) *Accuracy {
	if v.Absent() {
		return l.Accuracy
	}
	o := v.Object().Only("max_error", "failure_probability", "accuracy_metric", "accuracy_scope")
	a := &Accuracy{
		MaxError: o.Get("max_error").Fraction(), FailureProbability: o.Get("failure_probability").Fraction(),
		Kinds: l.kindsOr(ErrorKinds...),
	}
	if metric := o.Get("accuracy_metric"); !metric.Absent() {
		a.Kinds = []string{metric.Text()}
		if !slices.Contains(ErrorKinds, metric.Text()) {
			l.note("%s:%d: no sketch has an error of kind %q, so the query is planned exactly", v.Path(),
				metric.Line(), metric.Text())
		}
	}
	if scope := o.Get("accuracy_scope"); scope.IsObject() {
		const key = "groups_with_record_share_at_least"
		a.Values = max(1, math.Floor(1/scope.Object().Only(key).Get(key).Required().Positive()))
	} else if scope.OneOf("whole_result", "per_value") == "per_value" {
		a.Values = 1
	}
	return a
}

// asapData reads the facts, and reports whether data is known to be arriving.
func (l *loader) asapData(data document.Object) bool {
	rate, arrival := 0.0, data.Get("arrival")
	if arrival.IsObject() {
		o := arrival.Object().Only("ingesting", "mixed")
		for _, key := range o.Keys() {
			rate += o.Get(key).Object().Get("rows_per_second").Number()
		}
	} else {
		arrival.OneOf("at_rest", "unknown")
	}
	sources := data.Get("sources").Object()
	for _, name := range sources.Keys() {
		s := asapSource(sources.Get(name).Object())
		if share := rate / float64(len(sources.Keys())); s.SampleInterval == 0 && s.Series > 0 && share > 0 {
			s.SampleInterval = time.Duration(min(max(1, 1000*s.Series/share), 1e9)) * time.Millisecond
		}
		s.Selector = named(name)
		l.w.Facts.Merge([]Stats{s})
	}
	return arrival.IsObject()
}

func asapSource(o document.Object) Stats {
	o.Only("series_count", "sample_interval", "metric_type", "column_signs", "values_non_negative", "column_magnitudes",
		"stream_norms", "max_distinct_per_evaluation", "distinct_values_per_label", "distinct_values_per_label_set", "rows_held")
	magnitudes := o.Get("column_magnitudes").Object().Get("value").Object()
	s := Stats{
		Series:         o.Get("series_count").Positive(),
		SampleInterval: o.Get("sample_interval").Millis(),
		Type:           o.Get("metric_type").OneOf(metricTypes...),
		NonNegative: o.Get("values_non_negative").Boolean() ||
			o.Get("column_signs").Object().Get("value").Scalar() == "non_negative",
		Labels: countMap(o.Get("distinct_values_per_label")),
		MinAbs: magnitudes.Get("min_abs").Number(),
		MaxAbs: magnitudes.Get("max_abs").Number(),
	}
	for _, item := range o.Get("distinct_values_per_label_set").List() {
		set := item.Object().Only("labels", "distinct_values")
		s.LabelSets = append(s.LabelSets,
			LabelSet{set.Get("labels").Texts(), set.Get("distinct_values").Required().Positive()})
	}
	return s
}
