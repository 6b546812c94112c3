package recording

import (
	"math"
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

// estimator prices expressions, given the facts and the rules that record series.
type estimator struct {
	estimate.Model
	interval time.Duration
}

func newEstimator(opts Options, files []*rulefile.File) *estimator {
	sizes := estimate.New(&workload.Workload{Facts: *opts.facts})
	e := &estimator{estimate.Model{Sizes: sizes, Costs: opts.Costs}, opts.EvaluationInterval}
	for _, r := range rulefile.Rules(files) {
		if r.Record != "" {
			e.define(r.Record, r.AST, r.AllLabels(), r.Group.Every(e.interval))
		}
	}
	return e
}

func (e *estimator) define(name string, expr parser.Expr, static map[string]string, every time.Duration) {
	e.Sizes.Define(&workload.Query{
		Name: name, Kind: workload.Recording, Expr: expr, Labels: static, Schedule: workload.Schedule{Every: every},
	})
}

// series is how many an expression gives, as a whole number.
func (e *estimator) series(expr parser.Expr) float64 { return math.Round(e.Sizes.Shape(expr).Rows) }

// storing is what it takes to record an expression, beside computing it.
func (e *estimator) storing(expr parser.Expr, every time.Duration) memo.Usage {
	series := e.series(expr)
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

// evaluate adds the usage of a query that is evaluated so often, in requests of so many steps.
func (e *estimator) evaluate(u *Usage, expr parser.Expr, perSecond, steps float64) {
	work := e.Of(expr)
	nanoseconds := work.Nanoseconds(steps) * perSecond
	u.Samples += work.Samples * perSecond
	u.CPUSeconds += nanoseconds / 1e9
	u.Dollars += nanoseconds * e.Costs.Prices.CPUOp
}

func (e *estimator) usage(files []*rulefile.File, dashboards []*Dashboard) (u Usage) {
	prices := e.Costs.Prices
	for _, r := range rulefile.Rules(files) {
		every := r.Group.Every(e.interval)
		e.evaluate(&u, r.AST, 1/every.Seconds(), 1)
		if r.Record != "" {
			stored := e.storing(r.AST, every)
			u.Dollars += stored.CPUOps / every.Seconds() * prices.CPUOp
			u.Dollars += stored.StateBytes*prices.MemoryByteSecond + stored.DiskBytes*prices.DiskByteSecond
		}
	}
	for _, d := range dashboards {
		for _, p := range d.panels {
			e.evaluate(&u, p.valued(p.text), p.perSecond(), p.query.Schedule.Steps())
		}
	}
	return u
}
