package estimate

import (
	"cmp"
	"math"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// maxWork keeps the work of nested subqueries finite.
const maxWork = 1e30

// seekSamples is how many are decoded to find one: half a chunk.
const seekSamples = 60

// SeekPerSecond is how many samples are decoded, for each second of the
// lookback, to find the latest one of each series.
func (s Series) SeekPerSecond(lookback time.Duration) float64 {
	return min(s.PerSecond(), s.Rows*seekSamples/lookback.Seconds())
}

// Work is what one evaluation of an expression takes on Prometheus's engine.
type Work struct {
	// Samples is those read, as the engine counts them.
	Samples float64
	// Open is the nanoseconds to find the series and their first samples, which
	// a range query does once for all its steps. Scan decodes the samples, and
	// Operators is all the rest.
	Open, Scan, Operators float64
}

// Plus adds some times another's work.
func (w Work) Plus(v Work, times float64) Work {
	return Work{
		Samples:   min(maxWork, w.Samples+v.Samples*times),
		Open:      min(maxWork, w.Open+v.Open*times),
		Scan:      min(maxWork, w.Scan+v.Scan*times),
		Operators: min(maxWork, w.Operators+v.Operators*times),
	}
}

// Nanoseconds is the time of one step of a query with so many.
func (w Work) Nanoseconds(steps float64) float64 { return max(0, w.Open/steps+w.Scan+w.Operators) }

// Model prices expressions.
type Model struct {
	Sizes *Estimator
	Costs workload.Costs
	// Scraped and Recorded, if not 0, are how far back such series have samples.
	Scraped, Recorded time.Duration
}

// Of is the work of a whole expression.
func (m Model) Of(expr parser.Expr) Work {
	costs := m.Costs.Operations
	w := Work{Operators: m.Operator(expr)}
	switch e := expr.(type) {
	case *parser.VectorSelector:
		series := m.series(e)
		decoded := series.SeekPerSecond(workload.DefaultLookback) * workload.DefaultLookback.Seconds()
		w.Samples = series.Rows
		w.Open = series.Rows*costs.ScanSeries + decoded*costs.ScanSample
		w.Scan = w.Samples * costs.ScanSample
	case *parser.MatrixSelector:
		w.Samples = m.samples(e)
		w.Open = m.rows(e) * costs.ScanSeries
		w.Scan = w.Samples * costs.ScanSample
	case *parser.SubqueryExpr:
		step := m.Of(e.Expr)
		w = w.Plus(step, m.samples(e)/m.rows(e))
		w.Open = step.Open
	default:
		for operand := range canon.Operands(expr) {
			w = w.Plus(m.Of(operand), 1)
		}
	}
	return w
}

// Operator is the nanoseconds of an expression's outermost step, given its operands or samples.
func (m Model) Operator(expr parser.Expr) float64 {
	costs, out := m.Costs.Operations, m.rows(expr)
	switch e := expr.(type) {
	case *parser.VectorSelector:
		return out * costs.OutputRow
	case *parser.UnaryExpr:
		return out * costs.FunctionRow
	case *parser.BinaryExpr:
		if e.VectorMatching == nil {
			return out * costs.FunctionRow
		}
		return (m.rows(e.LHS) + m.rows(e.RHS)) * costs.JoinRow
	case *parser.AggregateExpr:
		in := m.rows(e.Expr)
		if e.Op == parser.QUANTILE {
			return m.Aggregation(in, out) + m.sorting(in, out)
		}
		return m.Aggregation(in, out)
	case *parser.Call:
		return m.call(e, out)
	}
	return 0
}

// Aggregation is the nanoseconds to aggregate so many series into so many.
func (m Model) Aggregation(in, out float64) float64 {
	return in*m.Costs.Operations.AggregateRow + out*m.Costs.Operations.OutputRow
}

func (m Model) sorting(values, lists float64) float64 {
	return values * math.Log2(max(1, values/lists)) * m.Costs.Operations.SortSample
}

func (m Model) call(call *parser.Call, out float64) float64 {
	in, name := out, call.Func.Name
	for _, arg := range call.Args {
		in = max(in, m.rows(arg))
		if arg.Type() != parser.ValueTypeMatrix {
			continue
		}
		perSample, ok := m.Costs.Functions[name]
		if !ok {
			perSample = m.Costs.Operations.RangeSample
		}
		samples := m.samples(arg)
		total := samples*perSample + out*m.Costs.Operations.OutputRow
		if name == "quantile_over_time" || name == "mad_over_time" {
			total += m.sorting(samples, out)
		}
		return total
	}
	return in * m.Costs.Operations.FunctionRow
}

// samples is the number of them in a range vector.
func (m Model) samples(expr parser.Expr) float64 {
	switch e := canon.Bare(expr).(type) {
	case *parser.MatrixSelector:
		if v, ok := e.VectorSelector.(*parser.VectorSelector); ok {
			return m.series(v).PerSecond() * m.filled(e, e.Range, v.OriginalOffset).Seconds()
		}
	case *parser.SubqueryExpr:
		step := cmp.Or(e.Step, m.Sizes.facts.EvaluationInterval, workload.DefaultEvaluationInterval)
		return m.rows(e) * max(1, m.filled(e, e.Range, e.OriginalOffset).Seconds()/step.Seconds())
	}
	return 0
}

// filled is the part of an expression's window that has samples.
func (m Model) filled(expr parser.Expr, window, offset time.Duration) time.Duration {
	if m.Scraped+m.Recorded == 0 {
		return window
	}
	history := m.Recorded
	for _, selector := range workload.Selectors(expr) {
		if len(m.Sizes.writers[selector.Metric()]) == 0 {
			history = m.Scraped
		}
	}
	return max(0, min(window, history-offset))
}

func (m Model) rows(expr parser.Expr) float64 { return m.Sizes.Shape(expr).Rows }

func (m Model) series(v *parser.VectorSelector) Series {
	return m.Sizes.Series(workload.NewSelector(v.LabelMatchers))
}
