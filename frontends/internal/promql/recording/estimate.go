package recording

import (
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/memo"
)

// What Prometheus keeps for a recorded series: memory in its head block, and
// samples for its default retention.
const (
	seriesBytes = 4096
	retention   = 15 * 24 * time.Hour
)

// work is what one evaluation takes on Prometheus's engine.
type work struct {
	// opened is the series looked up, which a range query does once for all its steps.
	opened, samples float64
	// nanoseconds leaves out the opening.
	nanoseconds float64
}

func (w work) plus(v work, times float64) work {
	return work{w.opened + v.opened*times, w.samples + v.samples*times, w.nanoseconds + v.nanoseconds*times}
}

// estimator prices expressions, given the facts and the rules that record series.
type estimator struct {
	Options
	// history, if not 0, is how far back there is data.
	history time.Duration
	rules   []*workload.Query
	// cached is nil when a rule has been defined since it was made.
	cached *estimate.Estimator
	known  map[parser.Expr]work
}

func newEstimator(opts Options, files []*rulefile.File) *estimator {
	e := &estimator{Options: opts, known: map[parser.Expr]work{}}
	for _, r := range rulefile.Rules(files) {
		if r.Record != "" {
			e.define(r.Record, r.AST, r.AllLabels(), r.Group.Every(opts.EvaluationInterval))
		}
	}
	return e
}

func (e *estimator) define(name string, expr parser.Expr, static map[string]string, every time.Duration) {
	q := &workload.Query{Name: name, Kind: workload.Recording, Expr: expr, Labels: static, Schedule: workload.Schedule{Every: every}}
	e.rules, e.cached = append(e.rules, q), nil
}

func (e *estimator) sizes() *estimate.Estimator {
	if e.cached == nil {
		e.cached = estimate.New(&workload.Workload{Facts: *e.facts, Queries: e.rules})
	}
	return e.cached
}

func (e *estimator) rows(expr parser.Expr) float64 { return e.sizes().Shape(expr).Rows }

func (e *estimator) samplesEvery(selector *parser.VectorSelector) time.Duration {
	return e.sizes().Series(workload.NewSelector(selector.LabelMatchers)).Interval
}

// points is the number of samples of each series in a range, or 1 for an instant.
func (e *estimator) points(expr parser.Expr) float64 {
	window, every := time.Duration(1), time.Duration(1)
	switch expr := unwrap(expr).(type) {
	case *parser.MatrixSelector:
		window, every = expr.Range, e.samplesEvery(soleSelector(expr))
	case *parser.SubqueryExpr:
		if window, every = expr.Range, expr.Step; every == 0 {
			every = e.EvaluationInterval
		}
	}
	if e.history > 0 {
		window = min(window, e.history)
	}
	return max(float64(window)/float64(every), 1)
}

func (e *estimator) work(expr parser.Expr) work {
	w, ok := e.known[expr]
	if ok {
		return w
	}
	op := e.Costs.Operations
	switch x := expr.(type) {
	case *parser.VectorSelector, *parser.MatrixSelector:
		rows, points := e.rows(x), e.points(x)
		w = work{rows, rows * points, rows * (points*op.ScanSample + op.OutputRow)}
	case *parser.SubqueryExpr:
		inner := e.work(x.Expr)
		w = work{}.plus(inner, e.points(x))
		w.opened = inner.opened
	case *parser.AggregateExpr:
		w = e.operands(x, op.AggregateRow)
		w.nanoseconds += e.rows(x) * op.OutputRow
	case *parser.BinaryExpr:
		if x.VectorMatching != nil {
			w = e.operands(x, op.JoinRow)
		} else {
			w = e.operands(x, op.FunctionRow)
		}
	case *parser.Call:
		w = e.operands(x, e.perValue(x))
	default:
		w = e.operands(x, 0)
	}
	e.known[expr] = w
	return w
}

// operands is the work of an operator's operands, and its own on each of their values.
func (e *estimator) operands(expr parser.Expr, each float64) (w work) {
	for child := range parser.ChildrenIter(expr) {
		if operand, ok := child.(parser.Expr); ok {
			w = w.plus(e.work(operand), 1)
			w.nanoseconds += e.rows(operand) * e.points(operand) * each
		}
	}
	return w
}

func (e *estimator) perValue(call *parser.Call) float64 {
	for _, arg := range call.Args {
		if each, own := e.Costs.Functions[call.Func.Name]; own {
			return each
		} else if arg.Type() == parser.ValueTypeMatrix {
			return e.Costs.Operations.RangeSample
		}
	}
	return e.Costs.Operations.FunctionRow
}

// storing is what it takes to record an expression, beside computing it.
func (e *estimator) storing(expr parser.Expr, every time.Duration) memo.Usage {
	series := e.rows(expr)
	return memo.Usage{
		CPUOps:     series * e.Costs.Operations.RecordSample,
		StateBytes: series * seriesBytes,
		DiskBytes:  series * e.Costs.RawSampleBytes * float64(retention) / float64(every),
	}
}

// Usage is what a server spends on some queries, per second.
type Usage struct {
	Samples float64
	// CPUSeconds is the engine's. Dollars pays for that and for storing what rules record.
	CPUSeconds, Dollars float64
}

func (e *estimator) usage(files []*rulefile.File, dashboards []*Dashboard) (u Usage) {
	prices := e.Costs.Prices
	evaluate := func(expr parser.Expr, perSecond, steps float64) {
		w := e.work(expr)
		nanoseconds := (w.nanoseconds + w.opened*e.Costs.Operations.ScanSeries/steps) * perSecond
		u.Samples, u.CPUSeconds, u.Dollars = u.Samples+w.samples*perSecond, u.CPUSeconds+nanoseconds/1e9, u.Dollars+nanoseconds*prices.CPUOp
	}
	for _, r := range rulefile.Rules(files) {
		every := r.Group.Every(e.EvaluationInterval)
		if evaluate(r.AST, 1/every.Seconds(), 1); r.Record != "" {
			s := e.storing(r.AST, every)
			u.Dollars += s.CPUOps/every.Seconds()*prices.CPUOp + s.StateBytes*prices.MemoryByteSecond + s.DiskBytes*prices.DiskByteSecond
		}
	}
	for _, d := range dashboards {
		for _, p := range d.panels {
			if p.root != nil {
				evaluate(p.root, p.perSecond, p.steps)
			}
		}
	}
	return u
}
