package verify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/cputime"
	"github.com/coplan/coplan/frontends/internal/promql/executor"
	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/synth"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/memo"
)

// Plan is a workload and the plan selected for it.
type Plan struct {
	Workload  *workload.Workload
	Catalog   *planner.Catalog
	Selection *coplan.Selection
}

// comparison runs a plan beside its queries.
type comparison struct {
	Options
	Plan
	engine *promql.Engine
	data   storage.Queryable
	// There are no samples before start or after now.
	start, now time.Time
	// estimates holds what each sketch gave in this run, by node and instant.
	estimates map[[2]int64]promql.Vector
	tallies   []tally
	// samplesBefore and cpuBefore are the engine's, in all.
	samplesBefore, cpuBefore float64
}

// Runtime runs a plan in the reference runtime, and each query by itself on
// Prometheus's engine.
func Runtime(ctx context.Context, p Plan, opts Options) (*Report, error) {
	interval := p.Workload.Facts.EvaluationInterval
	opts.ScrapeInterval = cmp.Or(opts.ScrapeInterval, p.sampleInterval())
	opts.Shards = cmp.Or(opts.Shards, runtimeShards)
	c := &comparison{Options: opts.withDefaults(), Plan: p, engine: memstore.NewEngine(interval),
		tallies: make([]tally, len(p.Workload.Queries))}
	from, span, err := c.prepare(ctx)
	if err != nil {
		return nil, err
	}
	c.start = from.Add(-c.History)
	runtime, err := executor.New(p.Catalog, p.Selection, c, executor.Options{
		Start: c.start, EvaluationInterval: interval,
		Estimated: func(node int, at time.Time, v promql.Vector) { c.estimates[[2]int64{int64(node), at.UnixMilli()}] = v },
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", coplan.ErrRealizerRejected, err)
	}
	report := &Report{Format: Format, Realizer: "runtime", Data: c.describe(from, from.Add(span))}
	if err := c.run(ctx, runtime, from, span, report); err != nil {
		return nil, err
	}
	for i, q := range p.Workload.Queries {
		report.Checks = append(report.Checks, c.judge(Check{Name: q.ID, Place: q.Origin.String()}, i))
	}
	report.Samples.Predicted, report.CPU.Predicted = p.predict()
	return report, nil
}

// Generated data is scaled down to about a hundred series a selector, and ten samples a second.
const (
	runtimeShards     = 16
	minSampleInterval = 100 * time.Millisecond
)

// sampleInterval is the shortest that the facts give for any selector, or 0.
func (p Plan) sampleInterval() (shortest time.Duration) {
	for _, q := range p.Workload.Queries {
		for _, selector := range workload.Selectors(q.Expr) {
			if every := p.Workload.Facts.About(selector).SampleInterval; every > 0 && (shortest == 0 || every < shortest) {
				shortest = max(every, minSampleInterval)
			}
		}
	}
	return shortest
}

// every is a query's interval in milliseconds. One that has none gets the default.
func (c *comparison) every(s memo.Schedule) int64 {
	return cmp.Or(s.EveryMS, c.Workload.Facts.EvaluationInterval.Milliseconds())
}

// prepare finds the data and the time to compare: the given number of the
// fastest query's intervals, and at least two of the slowest one's.
func (c *comparison) prepare(ctx context.Context) (from time.Time, span time.Duration, err error) {
	var queries []synth.Query
	var selectors []workload.Selector
	var intervals []int64
	for i, q := range c.Workload.Queries {
		queries, selectors = append(queries, synth.Query{Expr: q.Expr}), append(selectors, workload.Selectors(q.Expr)...)
		intervals = append(intervals, c.every(c.Catalog.Memo.Queries[i].Schedule))
	}
	fastest := int64(c.Evaluations) * slices.Min(intervals)
	span = time.Duration(min(max(fastest, 2*slices.Max(intervals)), maxStretch*fastest)) * time.Millisecond
	if c.TSDB == nil {
		c.data = c.generate(synth.Analyze(queries, c.Shards), 0, epoch, epoch.Add(span))
		return epoch, span, nil
	}
	start, end, err := c.TSDB.extent(ctx, selectors)
	c.data = c.TSDB.view(start, nil)
	return end.Add(-span), span, err
}

// maxStretch bounds how much longer a slow query makes the comparison.
const maxStretch = 10

// Querier hides the future, and what is older than the history.
func (c *comparison) Querier(mint, maxt int64) (storage.Querier, error) {
	return memstore.Union(c.data).Querier(max(mint, c.start.UnixMilli()), min(maxt, c.now.UnixMilli()))
}

func (c *comparison) run(ctx context.Context, runtime *executor.Runtime, from time.Time, span time.Duration, report *Report) error {
	due := map[int64][]int{}
	for i, q := range c.Catalog.Memo.Queries {
		every := c.every(q.Schedule)
		first := from.UnixMilli() + ((q.Schedule.PhaseMS-from.UnixMilli())%every+every)%every
		// The first run fills the panes, and is not timed.
		for t := first - every; t < first || t < from.Add(span).UnixMilli(); t += every {
			due[t] = append(due[t], i)
		}
	}
	var warmUp int64
	var cpuAfter time.Duration
	for _, t := range slices.Sorted(maps.Keys(due)) {
		c.now, c.estimates = time.UnixMilli(t), map[[2]int64]promql.Vector{}
		var answers []executor.Answer
		var err error
		cpu := cputime.Of(func() { answers, err = runtime.Run(ctx, c.now, due[t]) })
		if err != nil {
			return err
		}
		timed := !c.now.Before(from)
		cpuAfter += cpu
		if !timed {
			warmUp, cpuAfter = runtime.Samples(), 0
		}
		for _, a := range answers {
			if err := c.check(ctx, a, timed); err != nil {
				return err
			}
		}
	}
	report.Samples = Saving{Before: c.samplesBefore / span.Seconds(),
		After: float64(runtime.Samples()-warmUp) / span.Seconds()}
	report.CPU = Saving{Before: c.cpuBefore / span.Seconds(), After: cpuAfter.Seconds() / span.Seconds()}
	return nil
}

// check compares one answer of the runtime with the engine's.
func (c *comparison) check(ctx context.Context, a executor.Answer, timed bool) error {
	q := c.Workload.Queries[a.Query]
	text := executor.PinEnds(c.form(a.Query).String(),
		executor.Steps(c.Catalog.Memo.Queries[a.Query].Schedule, c.now)[0], c.now)
	var vector promql.Vector
	var samples int64
	var err error
	cpu := cputime.Of(func() { vector, samples, err = instant(ctx, c.engine, c, text, a.At) })
	if timed {
		c.samplesBefore, c.cpuBefore = c.samplesBefore+float64(samples), c.cpuBefore+cpu.Seconds()
	}
	want, got := answerOf(a.At, vector, err), answerOf(a.At, a.Vector, a.Err)
	switch promise := c.Selection.Queries[a.Query].Accuracy; {
	case q.Expr.Type() != parser.ValueTypeVector && q.Expr.Type() != parser.ValueTypeScalar:
	case promise != nil && want.err == nil && got.err == nil:
		c.checkApproximate(ctx, a.Query, *promise, want, got)
	case canon.Ranks(canon.Bare(q.Expr)) && sameValues(want, got): // Prometheus picks among equals as it likes.
		c.tallies[a.Query].compare(want, want)
	default:
		c.tallies[a.Query].compare(want, got)
	}
	return ctx.Err()
}
