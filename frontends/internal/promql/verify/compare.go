package verify

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/promql"
)

// tolerance is the relative difference within which two values are the same.
const tolerance = 1e-9

// answer is one evaluation of one query.
type answer struct {
	at     time.Time
	err    error
	series map[string]reading
}

// reading is one series' value, or one alert.
type reading struct {
	f                  float64
	h                  *histogram.FloatHistogram
	state, annotations string
}

func answerOf(at time.Time, vector promql.Vector, err error) answer {
	a := answer{at: at, err: err, series: make(map[string]reading, len(vector))}
	for _, s := range vector {
		a.series[s.Metric.String()] = reading{f: s.F, h: s.H}
	}
	return a
}

func (r reading) String() string {
	if r.h != nil {
		return r.h.String()
	} else if r.state != "" {
		return fmt.Sprintf("%v (%s)", r.f, r.state)
	}
	return fmt.Sprint(r.f)
}

func near(a, b float64) bool {
	return a == b || math.IsNaN(a) && math.IsNaN(b) ||
		finite(a) && finite(b) && math.Abs(a-b) <= tolerance*max(math.Abs(a), math.Abs(b))
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func (r reading) same(o reading) bool {
	if r.h == nil || o.h == nil {
		return r.h == o.h && near(r.f, o.f) && r.state == o.state
	}
	a, b := r.h.Copy().Compact(0), o.h.Copy().Compact(0)
	return a.Schema == b.Schema && near(a.Count, b.Count) && near(a.Sum, b.Sum) && near(a.ZeroCount, b.ZeroCount) &&
		slices.Equal(a.PositiveSpans, b.PositiveSpans) && slices.EqualFunc(a.PositiveBuckets, b.PositiveBuckets, near) &&
		slices.Equal(a.NegativeSpans, b.NegativeSpans) && slices.EqualFunc(a.NegativeBuckets, b.NegativeBuckets, near)
}

// difference describes the first way in which two answers differ, or is "".
func difference(want, got answer) string {
	if (want.err == nil) != (got.err == nil) {
		return fmt.Sprintf("the error was %v, and is now %v", want.err, got.err)
	}
	for _, name := range slices.Sorted(maps.Keys(want.series)) {
		w := want.series[name]
		switch g, ok := got.series[name]; {
		case !ok:
			return fmt.Sprintf("%s was %v, and is now missing", name, w)
		case !w.same(g):
			return fmt.Sprintf("%s was %v, and is now %v", name, w, g)
		case w.annotations != g.annotations:
			return fmt.Sprintf("%s had the annotations %s, and now has %s", name, w.annotations, g.annotations)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(got.series)) {
		if _, ok := want.series[name]; !ok {
			return fmt.Sprintf("%s was missing, and is now %v", name, got.series[name])
		}
	}
	return ""
}

// distance is the sum of the series' errors as a share of the sum of their
// values, at most 1. A missing series counts as 0; one that is not finite in
// the original has no error to speak of.
func distance(want, got answer) float64 {
	value := func(r reading) float64 {
		if r.h != nil {
			return r.h.Count
		}
		return r.f
	}
	var errors, total float64
	for name, w := range want.series {
		if x, y := value(w), value(got.series[name]); finite(x) && finite(y) {
			errors, total = errors+math.Abs(x-y), total+math.Abs(x)
		} else if finite(x) {
			errors, total = errors+math.Abs(x), total+math.Abs(x)
		}
	}
	for name, g := range got.series {
		if _, ok := want.series[name]; !ok && finite(value(g)) {
			errors += math.Abs(value(g))
		}
	}
	if errors == 0 {
		return 0
	}
	return min(errors/total, 1)
}

// tally sums up the comparisons of one query.
type tally struct {
	exercised           bool
	compared, differing int
	first               string
	worst, total        float64
	failure             error
	// Of the approximate answers checked, some may be beyond their bound.
	checked, beyond int
	firstBeyond     string
}

// add compares each original answer with the newest answer that the other side
// had given by then.
func (t *tally) add(want, got []answer) {
	for _, w := range want {
		if next := sort.Search(len(got), func(i int) bool { return got[i].at.After(w.at) }); next > 0 {
			t.compare(w, got[next-1])
		}
	}
}

func (t *tally) compare(want, got answer) {
	t.compared++
	t.exercised = t.exercised || len(want.series)+len(got.series) > 0
	if want.err != nil {
		t.failure = want.err
	}
	text := difference(want, got)
	if text == "" {
		return
	}
	d := distance(want, got)
	t.differing, t.worst, t.total = t.differing+1, max(t.worst, d), t.total+d
	if t.first == "" {
		t.first = fmt.Sprintf("at %s, %s", want.at.UTC().Format(time.RFC3339), text)
	}
}

// verdict judges a query that should be exact.
func (t *tally) verdict(c Check) Check {
	switch {
	case t.differing > 0:
		c.Outcome, c.Detail, c.Observed = Wrong, t.first, t.worst
	case t.exercised:
		c.Outcome = Same
	case t.failure != nil:
		c.Outcome, c.Detail = NotExercised, "it fails on both sides: "+t.failure.Error()
	default:
		c.Outcome = NotExercised
	}
	return c
}
