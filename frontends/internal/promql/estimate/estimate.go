// Package estimate says how many series each PromQL expression gives, from the
// facts about the data, and keeps a list of what it had to guess.
package estimate

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// The guesses for what no fact says.
const (
	guessedSeries      = 1000
	guessedLabelValues = 10
	// The shares of series that pass a matcher on a label that nothing is known of.
	guessedMatch, guessedNegatedMatch = 0.5, 0.9
	maxRows                           = 1e18
	// maxChain bounds how far recording rules are followed through each other.
	maxChain = 100
)

// Shape describes an instant vector.
type Shape struct {
	// Rows is the number of series, at least 1.
	Rows float64
	// NonNegative is proven, never guessed.
	NonNegative bool

	labels map[string]float64
	sets   []workload.LabelSet
	// closed is set if there are no labels but those counted.
	closed bool
}

// Series describes what a selector selects.
type Series struct {
	Shape
	Interval time.Duration
	// Type is "" if unknown.
	Type string
	// Spread is the largest magnitude over the smallest, or 0 if unknown.
	Spread float64
}

// PerSecond is how many samples arrive each second.
func (s Series) PerSecond() float64 { return s.Rows / s.Interval.Seconds() }

// Estimator answers for one workload. It is not safe for concurrent use.
type Estimator struct {
	facts   *workload.Facts
	writers map[string][]*workload.Query
	series  map[string]Series
	shapes  map[parser.Expr]Shape
	// following holds the rules being estimated, which may read themselves.
	following map[*workload.Query]bool
	guesses   [guessKinds]map[string]bool
}

// New returns an estimator for the workload's expressions.
func New(w *workload.Workload) *Estimator {
	e := &Estimator{
		facts: &w.Facts, writers: map[string][]*workload.Query{}, series: map[string]Series{},
		shapes: map[parser.Expr]Shape{}, following: map[*workload.Query]bool{},
	}
	for _, q := range w.Queries {
		e.Define(q)
	}
	return e
}

// Define tells the estimator of a query. Only a recording rule matters, and only
// to selectors that have not been estimated yet.
func (e *Estimator) Define(q *workload.Query) {
	if q.Kind == workload.Recording {
		e.writers[q.Name] = append(e.writers[q.Name], q)
	}
}

// Series estimates a selector: from the facts, else from the rules that record it.
func (e *Estimator) Series(selector workload.Selector) Series {
	key := selector.String()
	if s, ok := e.series[key]; ok {
		return s
	}
	known := e.facts.About(selector)
	s := Series{Shape: Shape{Rows: known.Series, NonNegative: known.NonNegative, labels: known.Labels,
		sets: known.LabelSets}, Type: known.Type}
	if known.MinAbs > 0 {
		s.Spread = known.MaxAbs / known.MinAbs
	}
	name := cmp.Or(selector.Metric(), key)
	recorded, interval := e.recorded(selector)
	switch part := e.facts.Within(selector); {
	case known.Series > 0:
		s.Shape = e.narrow(s.Shape, selector.Beyond(known.Selector))
	case recorded.Rows > 0:
		recorded.NonNegative = recorded.NonNegative || s.NonNegative
		s.Shape = recorded
	case part.Series > 0:
		s.Shape = e.widen(s.Shape, part, part.Selector.Beyond(selector))
		interval = part.SampleInterval
	default:
		e.Assume(seriesCount, name)
		s.Rows = guessedSeries
		s.Shape = e.narrow(s.Shape, selector)
	}
	s.Interval = cmp.Or(known.SampleInterval, interval)
	if s.Interval == 0 {
		e.Assume(sampleInterval, name)
		s.Interval = e.scrapeInterval()
	}
	e.series[key] = s
	return s
}

func (e *Estimator) scrapeInterval() time.Duration {
	return cmp.Or(e.facts.ScrapeInterval, workload.DefaultScrapeInterval)
}

// recorded adds up what the rules that write the metric give the selector.
func (e *Estimator) recorded(selector workload.Selector) (total Shape, interval time.Duration) {
	total = Shape{labels: map[string]float64{}}
	proven := true
	for _, rule := range e.writers[selector.Metric()] {
		if e.following[rule] || len(e.following) >= maxChain {
			proven = false
			continue
		}
		open := slices.DeleteFunc(slices.Clone(selector), func(m *labels.Matcher) bool {
			value, fixed := rule.Labels[m.Name]
			return fixed && m.Matches(value)
		})
		total.Rows, interval = max(total.Rows, math.SmallestNonzeroFloat64), cmp.Or(interval, rule.Schedule.Every)
		if slices.ContainsFunc(open, func(m *labels.Matcher) bool { return rule.Labels[m.Name] != "" }) {
			continue
		}
		e.following[rule] = true
		s := e.narrow(e.Shape(rule.Expr), open)
		delete(e.following, rule)
		total.Rows, proven = total.Rows+s.Rows, proven && s.NonNegative
		for name, n := range s.labels {
			total.labels[name] = max(total.labels[name], n)
		}
	}
	if total.Rows > 0 {
		total.Rows, total.NonNegative = rows(total.Rows), proven
	}
	return total, interval
}

func (e *Estimator) narrow(s Shape, matchers workload.Selector) Shape {
	counts := map[string]float64{}
	maps.Copy(counts, s.labels)
	for _, m := range matchers {
		if m.Name == model.MetricNameLabel || m.Type == labels.MatchRegexp && m.Value == ".*" {
			continue
		}
		share, n, listed := guessedMatch, counts[m.Name], float64(len(workload.Values(m)))
		switch {
		case n == 1 || n == 0 && s.closed:
			share = 1
		case n > 0 && listed > 0:
			share = min(1, listed/n)
		case n > 0 && m.Type == labels.MatchNotEqual:
			share = 1 - 1/n
		case m.Type == labels.MatchNotEqual, m.Type == labels.MatchNotRegexp:
			share = guessedNegatedMatch
			fallthrough
		default:
			e.Assume(matcherShare, m.Name)
		}
		s.Rows = rows(s.Rows * share)
		if n > 0 {
			counts[m.Name] = rows(n * share)
		} else if listed > 0 {
			counts[m.Name] = listed
		}
	}
	s.labels = counts
	return s
}

// widen guesses a selector's shape from that of the part of it that passes some matchers.
func (e *Estimator) widen(s Shape, part workload.Stats, matchers workload.Selector) Shape {
	counts := map[string]float64{}
	maps.Copy(counts, part.Labels)
	s.Rows = part.Series
	for _, m := range matchers {
		e.Assume(matcherShare, m.Name)
		s.Rows = rows(s.Rows / guessedMatch)
		counts[m.Name] = rows(counts[m.Name]) / guessedMatch
	}
	maps.Copy(counts, s.labels)
	s.labels = counts
	return s
}

// Group estimates an aggregation's result.
func (e *Estimator) Group(s Shape, g labelset.Set) Shape {
	out := Shape{NonNegative: s.NonNegative, labels: map[string]float64{}, sets: s.sets, closed: s.closed || !g.Except}
	product := 1.0
	if g.Except {
		maps.Copy(out.labels, s.labels)
	}
	for _, name := range g.Names {
		n := e.values(s, name)
		product = rows(product * n)
		out.labels[name] = n
		if g.Except {
			out.labels[name] = 1
		}
	}
	out.Rows = min(s.Rows, product)
	if g.Except {
		out.Rows = rows(s.Rows / product)
	}
	for _, set := range s.sets {
		if labelset.Of(set.Labels...).Covers(g) {
			out.Rows = min(out.Rows, rows(set.Values))
		}
	}
	return out
}

func (e *Estimator) values(s Shape, label string) float64 {
	n := s.labels[label]
	switch {
	case n == 0 && s.closed:
		n = 1
	case n == 0:
		n = guessedLabelValues
		e.Assume(labelValues, label)
	}
	return min(n, s.Rows)
}

// Shape estimates an expression. A scalar is one row.
func (e *Estimator) Shape(expr parser.Expr) Shape {
	s, ok := e.shapes[expr]
	if !ok {
		s = e.shape(expr)
		e.shapes[expr] = s
	}
	return s
}

func (e *Estimator) shape(expr parser.Expr) Shape {
	switch x := canon.Bare(expr).(type) {
	case *parser.NumberLiteral:
		return Shape{Rows: 1, NonNegative: x.Val >= 0, closed: true}
	case *parser.VectorSelector:
		return e.Series(workload.NewSelector(x.LabelMatchers)).Shape
	case *parser.MatrixSelector:
		return e.Shape(x.VectorSelector)
	case *parser.SubqueryExpr:
		return e.Shape(x.Expr)
	case *parser.UnaryExpr:
		s := e.Shape(x.Expr)
		s.NonNegative = s.NonNegative && x.Op == parser.ADD
		return s
	case *parser.BinaryExpr:
		return e.binary(x)
	case *parser.AggregateExpr:
		return e.aggregate(x)
	case *parser.Call:
		return e.call(x)
	}
	return Shape{Rows: 1, closed: true}
}

func (e *Estimator) aggregate(x *parser.AggregateExpr) Shape {
	in := e.Shape(x.Expr)
	out := e.Group(in, labelset.Grouping(x))
	k, literal := canon.Bare(x.Param).(*parser.NumberLiteral)
	switch x.Op {
	case parser.TOPK, parser.BOTTOMK, parser.LIMITK:
		if literal && k.Val >= 0 {
			in.Rows = rows(min(in.Rows, out.Rows*k.Val))
		}
		return in
	case parser.LIMIT_RATIO:
		return in
	case parser.COUNT_VALUES:
		out.Rows, out.NonNegative, out.closed = min(in.Rows, out.Rows*guessedLabelValues), true, false
	case parser.COUNT, parser.GROUP, parser.STDDEV, parser.STDVAR:
		out.NonNegative = true
	case parser.QUANTILE:
		out.NonNegative = in.NonNegative && literal && k.Val >= 0
	}
	return out
}

// binary takes every series to find its match and to pass any comparison.
func (e *Estimator) binary(x *parser.BinaryExpr) Shape {
	left, right := e.Shape(x.LHS), e.Shape(x.RHS)
	out, m := left, x.VectorMatching
	switch {
	case x.LHS.Type() == parser.ValueTypeScalar, m != nil && m.Card == parser.CardOneToMany:
		out = right
	case x.Op == parser.LOR:
		out.Rows, out.closed = max(left.Rows, right.Rows), false
	}
	if m != nil && len(m.Include) > 0 {
		out.closed = false
	}
	switch {
	case x.ReturnBool:
		out.NonNegative = true
	case m != nil && m.FillValues != parser.VectorMatchFillValues{}: // It makes up values for series with no match.
		out.NonNegative = false
	case x.Op == parser.ADD, x.Op == parser.MUL, x.Op == parser.DIV, x.Op == parser.LOR:
		out.NonNegative = left.NonNegative && right.NonNegative
	case x.Op == parser.LAND, x.Op == parser.LUNLESS:
	case x.Op.IsComparisonOperator():
		out.NonNegative = out.NonNegative && (m == nil || left.NonNegative)
	default:
		out.NonNegative = false
	}
	return out
}

var (
	neverNegative = strings.Fields("abs absent absent_over_time changes count_over_time exp present_over_time resets sqrt stddev_over_time stdvar_over_time")
	keepSign      = strings.Fields(`avg_over_time ceil first_over_time floor increase irate label_join label_replace last_over_time
		max_over_time min_over_time rate sort sort_by_label sort_by_label_desc sort_desc sum_over_time`)
)

func (e *Estimator) call(x *parser.Call) Shape {
	out, name := Shape{Rows: 1, closed: true}, x.Func.Name
	series := func(arg parser.Expr) bool {
		return arg.Type() == parser.ValueTypeVector || arg.Type() == parser.ValueTypeMatrix
	}
	if i := slices.IndexFunc(x.Args, series); i >= 0 && name != "scalar" && !strings.HasPrefix(name, "absent") {
		out = e.Shape(x.Args[i])
	}
	switch name {
	case "histogram_quantile":
		out = e.Group(out, labelset.Of(model.BucketLabel).Not())
	case "label_replace", "label_join", "info":
		out.closed = false
	case "vector":
		return e.Shape(x.Args[0])
	case "quantile_over_time":
		q, literal := canon.Bare(x.Args[0]).(*parser.NumberLiteral)
		out.NonNegative = out.NonNegative && literal && q.Val >= 0
		return out
	}
	out.NonNegative = slices.Contains(neverNegative, name) || out.NonNegative && slices.Contains(keepSign, name)
	return out
}

func rows(n float64) float64 { return min(max(1, n), maxRows) }

// Measured is Series of whole if its count is a fact, and otherwise of part.
func (e *Estimator) Measured(whole, part workload.Selector) Series {
	if e.facts.About(whole).Series > 0 {
		return e.Series(whole)
	}
	return e.Series(part)
}
