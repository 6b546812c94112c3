// Package synth makes up data for a set of queries: series that their selectors
// select and their joins match, others that they must leave out, and samples
// with counter resets, gaps, series that come and go, and NaN.
//
// Samples are computed when read, so that days of history take no memory.
package synth

import (
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// Query is an expression to make data for.
type Query struct {
	Expr parser.Expr
	// Record names the series that the query writes, which are not made up.
	Record string
	// Labels are those that it sets on them.
	Labels map[string]string
}

// Schema is the series that some queries call for.
type Schema struct {
	metrics  map[string]*metric
	recorded map[string][]Query
	joins    []join
}

type metric struct {
	name           string
	labels, banned map[string]bool
	// variants are the matchers that some of its series must meet.
	variants [][]*labels.Matcher
	uniques  []unique
	// spread is a label that a "without" removes; it gets two values per series.
	spread string
	// counter and clock say how queries treat the values.
	counter, clock bool
	// constants are the numbers in the queries that read it.
	constants []float64

	series []seriesID
}

// unique says that among the selected series, those equal on the signature are
// equal on all that is kept: the "one" side of a join.
type unique struct {
	selected        workload.Selector
	signature, kept labelset.Set
}

// source is a selector, seen from an expression above it.
type source struct {
	metric *metric
	// own are its matchers, and pushed those of the selectors that it is joined with.
	own, pushed []*labels.Matcher
	kept        labelset.Set
	// picked is set below topk and the like, which need no unique input.
	picked bool
}

type join struct {
	sides     [2][]source
	signature labelset.Set
}

// Analyze finds the series to make up, for this many shards of each target.
func Analyze(queries []Query, shards int) *Schema {
	s := &Schema{metrics: map[string]*metric{}, recorded: map[string][]Query{}}
	for _, q := range queries {
		if q.Record != "" {
			s.recorded[q.Record] = append(s.recorded[q.Record], q)
		}
	}
	for _, q := range queries {
		w := walker{Schema: s, open: map[string]bool{}, budget: maxInlined}
		for _, src := range w.walk(q.Expr) {
			m := src.metric
			m.variants = append(m.variants, slices.Concat(src.own, src.pushed))
			m.constants = append(m.constants, w.constants...)
			m.clock = m.clock || w.clock
		}
	}
	for s.equalize() {
	}
	for _, m := range s.metrics {
		m.enumerate(shards)
	}
	return s
}

// maxInlined bounds the recording rules that are followed from one query.
const maxInlined = 200

type walker struct {
	*Schema
	open      map[string]bool
	budget    int
	constants []float64
	clock     bool
}

func (w *walker) walk(e parser.Expr) []source {
	switch e := e.(type) {
	case *parser.NumberLiteral:
		w.constants = append(w.constants, e.Val)
	case *parser.VectorSelector:
		return w.selector(e)
	case *parser.AggregateExpr:
		return w.aggregation(e)
	case *parser.BinaryExpr:
		return w.binary(e)
	case *parser.Call:
		return w.call(e)
	}
	return w.children(e)
}

func (w *walker) children(e parser.Expr) (all []source) {
	for operand := range canon.Operands(e) {
		all = append(all, w.walk(operand)...)
	}
	return all
}

func (w *walker) selector(e *parser.VectorSelector) (all []source) {
	onName := func(m *labels.Matcher) bool { return m.Name == model.MetricNameLabel }
	others := slices.DeleteFunc(slices.Clone(e.LabelMatchers), onName)
	names := []string{workload.Selector(e.LabelMatchers).Metric()}
	if names[0] == "" {
		names = satisfying(model.MetricNameLabel, e.LabelMatchers, []string{"any_metric"})
	}
	for _, name := range names {
		switch {
		case w.recorded[name] != nil:
			all = append(all, w.inline(name, others)...)
		case name != "" && name != "ALERTS" && name != "ALERTS_FOR_STATE":
			m := w.metric(name)
			for _, matcher := range others {
				m.labels[matcher.Name] = true
			}
			m.variants = append(m.variants, others)
			all = append(all, source{metric: m, own: others, kept: labelset.All})
		}
	}
	return all
}

// inline follows a recorded name to the selectors of the rules that write it.
func (w *walker) inline(name string, matchers []*labels.Matcher) (all []source) {
	if w.open[name] {
		return nil
	}
	w.open[name] = true
	defer delete(w.open, name)
	for _, q := range w.recorded[name] {
		excluded := func(m *labels.Matcher) bool { v, set := q.Labels[m.Name]; return set && !m.Matches(v) }
		w.budget--
		if w.budget < 0 || slices.ContainsFunc(matchers, excluded) {
			continue
		}
		sources := keep(w.walk(q.Expr), labelset.OfKeys(q.Labels).Not())
		push(sources, matchers)
		all = append(all, sources...)
	}
	return all
}

func (s *Schema) metric(name string) *metric {
	if s.metrics[name] == nil {
		m := &metric{name: name, labels: map[string]bool{targetLabel: true, shardLabel: true}, banned: map[string]bool{}}
		m.counter = strings.HasSuffix(name, "_total") || strings.HasSuffix(name, "_bucket")
		s.metrics[name] = m
	}
	return s.metrics[name]
}

func (w *walker) aggregation(e *parser.AggregateExpr) []source {
	sources := w.children(e)
	need(sources, e.Grouping)
	switch e.Op {
	case parser.TOPK, parser.BOTTOMK, parser.LIMITK, parser.LIMIT_RATIO:
		for i := range sources {
			sources[i].picked = true
		}
		return sources
	}
	for _, src := range sources {
		if e.Without && len(e.Grouping) > 0 && src.metric.spread == "" {
			src.metric.spread = e.Grouping[0]
		}
	}
	return keep(sources, labelset.Grouping(e))
}

func (w *walker) call(e *parser.Call) []source {
	sources := w.children(e)
	switch e.Func.Name {
	case "time":
		w.clock = true
	case "rate", "irate", "increase", "resets":
		for _, src := range sources {
			src.metric.counter = true
		}
	case "histogram_quantile":
		need(sources, []string{labels.BucketLabel})
		return keep(sources, labelset.Of(labels.BucketLabel).Not())
	case "label_replace":
		if from, ok := e.Args[3].(*parser.StringLiteral); ok {
			need(sources, []string{from.Val})
		}
	case "scalar", "absent", "absent_over_time":
		return keep(sources, labelset.Of())
	}
	return sources
}

func (w *walker) binary(e *parser.BinaryExpr) []source {
	left, right := w.walk(e.LHS), w.walk(e.RHS)
	vm := e.VectorMatching
	if vm == nil || e.Op == parser.LOR {
		return slices.Concat(left, right)
	}
	if vm.Card == parser.CardOneToMany {
		left, right = right, left
	}
	signature := labelset.Matching(vm)
	need(right, vm.Include)
	if vm.On {
		need(left, vm.MatchingLabels)
		need(right, vm.MatchingLabels)
	} else {
		w.joins = append(w.joins, join{[2][]source{slices.Clone(left), slices.Clone(right)}, signature})
	}
	if vm.Card != parser.CardManyToMany {
		makeUnique(right, signature)
	}
	if vm.Card == parser.CardOneToOne {
		makeUnique(left, signature)
		left = keep(left, signature)
	}
	leftPins, rightPins := pins(left, signature), pins(right, signature)
	push(left, rightPins)
	push(right, leftPins)
	return slices.Concat(left, keep(right, signature.Or(labelset.Of(vm.Include...))))
}

// need gives the labels to the metrics from which they would reach this far.
func need(sources []source, names []string) {
	for _, src := range sources {
		for _, name := range names {
			if name != "" && name != model.MetricNameLabel && src.kept.Has(name) {
				src.metric.labels[name] = true
			}
		}
	}
}

func keep(sources []source, kept labelset.Set) []source {
	for i := range sources {
		sources[i].kept = sources[i].kept.And(kept)
	}
	return sources
}

func pins(sources []source, signature labelset.Set) (all []*labels.Matcher) {
	for _, src := range sources {
		for _, m := range slices.Concat(src.own, src.pushed) {
			if signature.Has(m.Name) && src.kept.Has(m.Name) && !slices.Contains(all, m) {
				all = append(all, m)
			}
		}
	}
	return all
}

func push(sources []source, matchers []*labels.Matcher) {
	for i, src := range sources {
		for _, m := range matchers {
			if src.kept.Has(m.Name) && !slices.Contains(sources[i].pushed, m) {
				src.metric.labels[m.Name] = true
				sources[i].pushed = append(slices.Clip(sources[i].pushed), m)
			}
		}
	}
}

func makeUnique(sources []source, signature labelset.Set) {
	for _, src := range sources {
		if !src.picked && !signature.Covers(src.kept) {
			src.metric.uniques = append(src.metric.uniques, unique{src.own, signature.And(src.kept), src.kept})
		}
	}
}

// equalize takes one step towards giving both sides of each join without "on"
// the same labels, and reports whether it changed anything.
func (s *Schema) equalize() (changed bool) {
	for _, j := range s.joins {
		for side, sources := range j.sides {
			for _, src := range sources {
				for _, name := range slices.Sorted(maps.Keys(src.metric.labels)) {
					if src.metric.has(name) && src.kept.Has(name) && j.signature.Has(name) {
						changed = spreadLabel(name, src.metric, j.sides[1-side]) || changed
					}
				}
			}
		}
	}
	return changed
}

// spreadLabel gives a label to the other side of a join, or if that cannot
// have it, takes it from the metric.
func spreadLabel(name string, from *metric, other []source) (changed bool) {
	possible := len(other) == 0
	for _, src := range other {
		if src.kept.Has(name) && !src.metric.banned[name] {
			possible, changed = true, changed || !src.metric.labels[name]
			src.metric.labels[name] = true
		}
	}
	from.banned[name] = !possible
	return changed || !possible
}

func (m *metric) has(label string) bool { return m.labels[label] && !m.banned[label] }
