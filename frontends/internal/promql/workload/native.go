package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/coplan/coplan/frontends/internal/document"
	"github.com/coplan/coplan/internal/suggest"
)

const workloadFormat = "coplan-workload/1"

// DefaultFailureProbability is for a target that gives only its error.
const DefaultFailureProbability = 0.01

// native reads coplan's own workload file. Its queries share one clock.
func (l *loader) native(doc document.Object, at Origin) {
	doc.Only("format", "queries", "data").Version(workloadFormat)
	l.w.Facts.Merge(readData(doc.Get("data")))
	for i, item := range doc.Get("queries").List() {
		at.Position = i
		q := &Query{Name: fmt.Sprint("q", i+1), Kind: Plain, Origin: at, Accuracy: l.Accuracy}
		if !item.IsObject() {
			q.Schedule.Every = l.EvaluationInterval
			l.add(q, item, item.Text())
			continue
		}
		o := item.Object().Only("name", "expr", "interval", "phase", "step", "span",
			"max_error", "failure_probability", "error_kind", "error_scope", "max_latency")
		q.Name = cmp.Or(o.Get("name").Text(), q.Name)
		q.Schedule = Schedule{
			Every: cmp.Or(duration(o.Get("interval")), l.EvaluationInterval), Phase: duration(o.Get("phase")),
			Step: duration(o.Get("step")), Span: duration(o.Get("span")),
		}
		if (q.Schedule.Step == 0) != (q.Schedule.Span == 0) {
			o.Failf(`a range query needs both "step" and "span"`)
		}
		if limit := o.Get("max_latency"); !limit.Absent() {
			q.MaxLatencyMS = new(float64(duration(limit).Milliseconds()))
		}
		q.Accuracy = l.nativeAccuracy(o)
		l.add(q, o.Get("expr"), o.Get("expr").Text())
	}
}

// nativeAccuracy is the default target with what the query says laid over it.
func (l *loader) nativeAccuracy(o document.Object) *Accuracy {
	a := Accuracy{FailureProbability: DefaultFailureProbability, Kinds: l.kindsOr(Relative)}
	if l.Accuracy != nil {
		a = *l.Accuracy
	}
	if v := o.Get("max_error"); !v.Absent() {
		a.MaxError = v.Fraction()
	}
	if v := o.Get("failure_probability"); !v.Absent() {
		a.FailureProbability = v.Fraction()
	}
	if v := o.Get("error_kind"); !v.Absent() {
		var err error
		if a.Kinds, err = ParseErrorKinds(strings.Join(v.Texts(), ",")); err != nil {
			v.Failf("%w", err)
		}
	}
	if o.Get("error_scope").OneOf("whole_result", "per_value") == "per_value" {
		a.Values = 1
	}
	return &a
}

func (l *loader) kindsOr(kinds ...string) []string {
	if l.ErrorKinds != nil {
		return l.ErrorKinds
	}
	return kinds
}

// ParseErrorKinds reads a comma-separated list of kinds, or "any".
func ParseErrorKinds(list string) ([]string, error) {
	var kinds []string
	for word := range strings.SplitSeq(list, ",") {
		word = strings.TrimSpace(word)
		switch {
		case word == "any":
			kinds = append(kinds, ErrorKinds...)
		case slices.Contains(ErrorKinds, word):
			kinds = append(kinds, word)
		default:
			return nil, fmt.Errorf("unknown error kind %q%s; the kinds are %s and any",
				word, suggest.Hint(word, ErrorKinds), strings.Join(ErrorKinds, ", "))
		}
	}
	return kinds, nil
}

// duration reads Prometheus's notation, such as 1h30m.
func duration(v document.Value) time.Duration {
	if v.Absent() {
		return 0
	}
	d, err := model.ParseDuration(v.Scalar())
	if err != nil {
		v.Want("a duration such as 30s or 1h")
	}
	return time.Duration(d)
}
