package verify

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/prometheus/prometheus/promql"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/recording"
	"github.com/coplan/coplan/frontends/internal/promql/synth"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// trial is the verification of one rewrite.
type trial struct {
	Options
	rewrite *recording.Result
	engine  *promql.Engine
	schema  *synth.Schema
	// scenarioHistory may be longer than History, since a scenario's past is thin.
	scenarioHistory time.Duration
	// before is the baseline that after must equal; original differs from it by merges.
	original, before, after deployment
	checks                  []Check
	tallies                 []tally
	// approximate marks the checks that long windows reach.
	approximate map[int]bool
	// windows gives the long window that a check is of.
	windows map[int]*recording.Window
	// fixed lists the checks of panels whose windows were fixed.
	fixed []int
	// asGiven is what the original rules and panels gave, if options are on.
	asGiven *transcript
	// scraped is how far back the raw data goes.
	scraped time.Duration
	// err is a fault of the storage, or the context's. After it nothing more is run.
	err error
}

// Rules runs the original rules and the rewritten ones through Prometheus's
// rule groups and engine.
func Rules(ctx context.Context, rewrite *recording.Result, opts Options) (*Report, error) {
	t := &trial{Options: opts.withDefaults(), rewrite: rewrite,
		engine: memstore.NewEngine(rewrite.Options.EvaluationInterval)}
	t.scenarioHistory, t.scraped = t.History, t.History
	if opts.History == 0 && len(rewrite.Windows) == 0 {
		t.History, t.scraped = shortHistory, shortHistory
		if t.TSDB != nil {
			t.scraped = math.MaxInt64 // Stored samples cost nothing to make.
		}
	}
	t.EnforcedLabel = cmp.Or(t.EnforcedLabel, rewrite.Options.EnforcedLabel)
	t.approximate, t.windows = map[int]bool{}, map[int]*recording.Window{}
	if err := t.deploy(); err != nil {
		return nil, err
	}
	s, err := t.server(ctx)
	if err != nil {
		return nil, err
	}
	report := &Report{Format: Format, Realizer: "rules", Data: t.describe(s.from, s.to), Notes: rewrite.Notes}
	t.measure(ctx, s, report)
	if t.TSDB == nil {
		t.explore(ctx)
	}
	if t.err != nil {
		return nil, t.err
	}
	for _, i := range t.fixed {
		if !t.tallies[i].exercised { // The fixed window may be what left both sides empty.
			t.tallies[i].add(t.asGiven.answers[i], []answer{{}})
		}
	}
	for i, c := range t.checks {
		report.Checks = append(report.Checks, t.judge(c, i))
	}
	return report, nil
}

// server sets up the data, and the past that the original rules would have recorded.
func (t *trial) server(ctx context.Context) (server, error) {
	span := time.Duration(t.Evaluations) * t.interval()
	// Reading another group's result is exact only if the groups run in step.
	s := server{recorded: memstore.New(), from: epoch}
	s.aligned = t.rewrite.Stale || len(t.rewrite.Dashboards)+len(t.rewrite.Windows) > 0
	var queries []synth.Query
	var selectors []workload.Selector
	written := []string{"ALERTS", "ALERTS_FOR_STATE"}
	for _, r := range t.before {
		queries = append(queries, synth.Query{Expr: r.ast, Record: r.Record, Labels: r.Labels})
		selectors = append(selectors, workload.Selectors(r.ast)...)
		written = append(written, r.Record)
	}
	if t.TSDB == nil {
		t.intervals = map[string]int64{}
		for _, selector := range selectors {
			known := t.rewrite.Facts().About(selector).SampleInterval
			t.intervals[selector.Metric()] = max(t.intervals[selector.Metric()], known.Milliseconds())
		}
		t.schema = synth.Analyze(queries, t.Shards)
		s.raw = t.generate(t.schema, 0, s.from, s.from.Add(span))
	} else {
		start, end, err := t.TSDB.extent(ctx, selectors)
		if err != nil {
			return s, err
		}
		for _, added := range t.rewrite.Added {
			written = append(written, added.Record)
		}
		s.from = end.Add(-span)
		t.scraped = max(time.Millisecond, min(t.scraped, s.from.Sub(start)))
		t.History = min(t.History, t.scraped)
		s.raw = t.TSDB.view(s.from.Add(-t.scraped), written)
	}
	s.to = s.from.Add(span)
	// A rule that is reused as panes has its past already, though no original reads it.
	newReaders := slices.DeleteFunc(slices.Clone(t.after),
		func(r *rule) bool { return r.check >= 0 && r.Record+r.Alert != "" })
	t.backfill(ctx, s, slices.Concat(t.before, newReaders), func(r *rule) bool { return r.check >= 0 })
	return s, nil
}

const (
	maxTimedRuns = 4
	timingBudget = 500 * time.Millisecond
)

// measure is the run that is timed, and those that show what the options change.
func (t *trial) measure(ctx context.Context, cold server, report *Report) {
	warm := cold
	warm.recorded = cold.recorded.Clone()
	t.backfill(ctx, warm, t.after, func(r *rule) bool { return r.check < 0 })
	before, after := t.run(ctx, cold, t.before), t.run(ctx, warm, t.after)
	for i := range t.tallies {
		t.tallies[i].add(before.answers[i], after.answers[i])
	}
	if cold.aligned || len(t.rewrite.Merges) > 0 {
		cold.aligned, warm.aligned = false, false
		before, after = t.run(ctx, cold, t.original), t.run(ctx, warm, t.after)
		t.asGiven = before
		report.Effects = []Effect{t.effect("Once warm, each group at its own phase", before, after),
			t.effect("From a cold start", before, t.run(ctx, cold, t.after))}
	}
	// A short run is mostly noise, so it is repeated, and the best time counts.
	for runs, spent := 1, before.spent+after.spent; runs < maxTimedRuns && spent < timingBudget; runs++ {
		again, afterAgain := t.run(ctx, cold, t.original), t.run(ctx, warm, t.after)
		before.cpu = min(before.cpu, again.cpu)
		after.cpu = min(after.cpu, afterAgain.cpu)
		spent += again.spent + afterAgain.spent
	}
	facts, err := cold.facts(ctx, slices.Concat(t.before, t.after))
	if t.err = cmp.Or(t.err, err); t.err != nil {
		return
	}
	facts.EvaluationInterval = t.interval()
	old, rewritten := t.rewrite.Predict(recording.Data{Facts: facts, Scraped: t.scraped, Recorded: t.History})
	report.Samples = Saving{before.samples, after.samples, new(recording.Saved(old.Samples, rewritten.Samples))}
	report.CPU = Saving{before.cpu, after.cpu, new(recording.Saved(old.CPUSeconds, rewritten.CPUSeconds))}
}

func (t *trial) effect(condition string, before, after *transcript) Effect {
	e := Effect{Condition: condition}
	var sum tally
	for i := range t.checks {
		var one tally
		one.add(before.answers[i], after.answers[i])
		if one.differing > 0 && t.windows[i] == nil {
			e.Queries++
			sum.compared += one.compared
			sum.differing += one.differing
			sum.total += one.total
		}
	}
	if e.Queries > 0 {
		e.Share, e.Error = float64(sum.differing)/float64(sum.compared), sum.total/float64(sum.compared)
	}
	return e
}

func (t *trial) judge(c Check, i int) Check {
	tally := &t.tallies[i]
	c = tally.verdict(c)
	w := t.windows[i]
	if w != nil && w.Widest == "" {
		c.Promised, c.ErrorKind = w.Error(t.History), workload.Relative
	}
	switch {
	case c.Outcome == NotExercised:
	case w != nil && (c.Outcome == Same || c.Promised > 0 && tally.worst <= c.Promised):
		c.Outcome, c.Detail = WithinBound, ""
	case w == nil && t.approximate[i]:
		c.Outcome, c.Detail, c.ErrorKind = Approximate, "", workload.Relative
	}
	return c
}
