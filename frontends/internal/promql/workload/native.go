package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coplan/coplan/internal/suggest"
)

const workloadFormat = "coplan-workload/1"

// DefaultFailureProbability is for a target that gives only its error.
const DefaultFailureProbability = 0.01

// native reads coplan's own workload file. Its queries share one clock.
func (l *loader) native(doc object, at Origin) {
	doc.only("format", "queries", "data").version(workloadFormat)
	l.w.Facts.Merge(readData(doc.get("data")))
	for i, item := range doc.get("queries").list() {
		at.Position = i
		q := &Query{Name: fmt.Sprint("q", i+1), Kind: Plain, Origin: at, Accuracy: l.Accuracy}
		if !item.isObject() {
			q.Schedule.Every = l.EvaluationInterval
			l.add(q, item, item.text())
			continue
		}
		o := item.object().only("name", "expr", "interval", "phase", "step", "span",
			"max_error", "failure_probability", "error_kind", "error_scope", "max_latency")
		q.Name = cmp.Or(o.get("name").text(), q.Name)
		q.Schedule = Schedule{
			Every: cmp.Or(o.get("interval").duration(), l.EvaluationInterval), Phase: o.get("phase").duration(),
			Step: o.get("step").duration(), Span: o.get("span").duration(),
		}
		if (q.Schedule.Step == 0) != (q.Schedule.Span == 0) {
			o.failf(`a range query needs both "step" and "span"`)
		}
		if limit := o.get("max_latency"); !limit.absent() {
			ms := float64(limit.duration() / time.Millisecond)
			q.MaxLatencyMS = &ms
		}
		q.Accuracy = l.nativeAccuracy(o)
		l.add(q, o.get("expr"), o.get("expr").text())
	}
}

// nativeAccuracy is the default target with what the query says laid over it.
func (l *loader) nativeAccuracy(o object) *Accuracy {
	a := Accuracy{FailureProbability: DefaultFailureProbability, Kinds: l.kindsOr(Relative)}
	if l.Accuracy != nil {
		a = *l.Accuracy
	}
	if v := o.get("max_error"); !v.absent() {
		a.MaxError = v.fraction()
	}
	if v := o.get("failure_probability"); !v.absent() {
		a.FailureProbability = v.fraction()
	}
	if v := o.get("error_kind"); !v.absent() {
		var err error
		if a.Kinds, err = ParseErrorKinds(strings.Join(v.texts(), ",")); err != nil {
			v.failf("%w", err)
		}
	}
	if o.get("error_scope").oneOf("whole_result", "per_value") == "per_value" {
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
		switch word = strings.TrimSpace(word); {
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
