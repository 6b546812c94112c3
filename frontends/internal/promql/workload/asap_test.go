package workload_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

const asap = `{"query_workload": {"language": "promql", "repeating_queries": [
  {"query": "a", "demand": {"fixed_interval": 1000}, "predictability": {"predictable": {"known_at": null}},
   "requirements": {"accuracy": {"max_error": 0.1, "failure_probability": 0.2}, "max_latency_ms": 50}},
  {"query": "a", "demand": {"fixed_interval_at": {"interval": 60000, "evaluation_phase": 5000}}, "predictability": "ad_hoc",
   "range_evaluation": {"step_ms": 1000, "span_ms": 9000},
   "requirements": {"accuracy": {"max_error": 0.1, "accuracy_metric": "rank", "accuracy_scope": "per_value"}}},
  {"query": "a", "demand": {"scheduled": [1, 2, 3]}, "predictability": "unknown",
   "requirements": {"accuracy": {"max_error": 0.1, "accuracy_scope": {"groups_with_record_share_at_least": 0.03}}}},
  {"query": "a", "demand": {"estimated_rate": {"expected_rate": 0.5}}, "range_evaluation": {"step_ms": 1000, "span_ms": 9000},
   "requirements": {"accuracy": {"max_error": 0, "failure_probability": 0}}}],
 "query_batch": [{"query": "a", "invocations": 4, "execute_at": null, "requirements": {}}]},
"data_workload": {"arrival": {"mixed": {"rows_per_second": 300}}, "sources": {
  "a": {"series_count": 50, "values_non_negative": true, "sample_interval": null},
  "b": {"sample_interval": 5, "column_signs": {"value": "non_negative"}, "column_magnitudes": {"value": {"min_abs": 1, "max_abs": 9}},
        "distinct_values_per_label": {"x": 4}, "distinct_values_per_label_set": [{"labels": ["x", "y"], "distinct_values": 6}]},
  "h": {"series_count": 7, "sample_interval": 1000, "metric_type": "histogram"}}}}`

func TestASAPDemands(t *testing.T) {
	want := []*workload.Query{
		{Schedule: workload.Schedule{Every: time.Second}, MaxLatencyMS: new(50.0), Accuracy: &workload.Accuracy{MaxError: 0.1, FailureProbability: 0.2, Kinds: workload.ErrorKinds}},
		{
			Schedule: workload.Schedule{Every: time.Minute, Phase: 5 * time.Second, Step: time.Second, Span: 9 * time.Second},
			AdHoc:    true, Accuracy: &workload.Accuracy{MaxError: 0.1, Kinds: []string{"rank"}, Values: 1},
		},
		{Schedule: workload.Schedule{Times: 3}, AdHoc: true, Accuracy: &workload.Accuracy{MaxError: 0.1, Kinds: workload.ErrorKinds, Values: 33}},
		{Schedule: workload.Schedule{PerSecond: 5}, AdHoc: true},
		{Schedule: workload.Schedule{Times: 4}, AdHoc: true},
	}
	got := load(t, asap, workload.Options{}).Queries
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(workload.Query{}, "ID", "Name", "Kind", "Origin", "Text", "Expr")); diff != "" {
		t.Error(diff)
	}
}

func TestASAPFacts(t *testing.T) {
	facts := load(t, asap, workload.Options{}).Facts
	for name, want := range map[string]workload.Stats{
		"a": {Series: 50, SampleInterval: 500 * time.Millisecond, NonNegative: true},
		"b": {
			SampleInterval: 5 * time.Millisecond, NonNegative: true, MinAbs: 1, MaxAbs: 9,
			Labels: map[string]float64{"x": 4}, LabelSets: []workload.LabelSet{{Labels: []string{"x", "y"}, Values: 6}},
		},
		"h_bucket": {Series: 7, SampleInterval: time.Second, Type: "histogram", NonNegative: true},
		"h_sum":    {Series: 7, SampleInterval: time.Second, Type: "histogram"},
		"a_total":  {},
	} {
		if diff := cmp.Diff(want, facts.About(selector(t, name)), cmpopts.EquateEmpty(), cmpopts.IgnoreFields(want, "Selector")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
