package verify

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/prometheus/prometheus/promql"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/recording"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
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
}

// Rules runs the original rules and the rewritten ones through Prometheus's
// rule groups and engine.
func Rules(ctx context.Context, rewrite *recording.Result, opts Options) (*Report, error) {
	t := &trial{Options: opts.withDefaults(), rewrite: rewrite, engine: memstore.NewEngine(rewrite.Options.EvaluationInterval)}
	if t.scenarioHistory = t.History; opts.History == 0 && len(rewrite.Windows) == 0 {
		t.History = shortHistory
	}
	if err := t.deploy(); err != nil {
		return nil, err
	}
	s, err := t.server(ctx)
	if err != nil {
		return nil, err
	}
	report := &Report{Format: Format, Realizer: "rules", Data: t.describe(s.from, s.to), Notes: rewrite.Notes}
	if err := t.measure(ctx, s, report); err != nil {
		return nil, err
	}
	if t.TSDB == nil {
		if err := t.explore(ctx); err != nil {
			return nil, err
		}
	}
	for i, c := range t.checks {
		report.Checks = append(report.Checks, t.judge(c, i))
	}
	return report, nil
}

func (t *trial) deploy() error {
	res, baseline := t.rewrite, rulefile.Rules(t.rewrite.Baseline)
	for _, r := range baseline {
		t.checks = append(t.checks, Check{Name: r.Name(), Place: fmt.Sprintf("%s:%d", r.Group.File.Path, r.Line)})
	}
	next := -1
	inOrder := func(r *rulefile.Rule) int {
		if res.IsAdded(r.Record) {
			return -1
		}
		next++
		return next % len(baseline)
	}
	t.before, t.after = t.deployment(res.Baseline, inOrder), t.deployment(res.Files, inOrder)
	t.original = t.deployment(res.Original, func(r *rulefile.Rule) int {
		i := slices.IndexFunc(baseline, func(b *rulefile.Rule) bool {
			return b != nil && b.Group.File.Path == r.Group.File.Path && reflect.DeepEqual(b.Rule, r.Rule)
		})
		baseline[i], t.checks[i].Place = nil, fmt.Sprintf("%s:%d", r.Group.File.Path, r.Line)
		return i
	})
	t.dropIdleAnnotations()
	if err := t.deployProbes(); err != nil {
		return err
	}
	t.tallies, t.approximate = make([]tally, len(t.checks)), map[int]bool{}
	for _, w := range res.Windows {
		t.markApproximate(t.before[w.Position])
	}
	return nil
}

func (t *trial) deployment(files []*rulefile.File, check func(*rulefile.Rule) int) (d deployment) {
	groups := map[*rulefile.Group]*group{}
	for _, r := range rulefile.Rules(files) {
		g := groups[r.Group]
		if g == nil {
			g = &group{file: r.Group.File.Path, name: r.Group.Name, every: r.Group.Every(t.interval()), limit: r.Group.Limit}
			if groups[r.Group] = g; r.Group.QueryOffset != nil {
				g.offset = *r.Group.QueryOffset
			}
		}
		deployed := &rule{Rule: r.Rule, ast: r.AST, group: g, check: check(r), perSecond: 1 / g.every.Seconds()}
		deployed.Labels = r.AllLabels()
		d = append(d, deployed)
	}
	return d
}

// dropIdleAnnotations spares the rules that are not edited their templates, which
// take most of an alert's time, and can differ only if its series do.
func (t *trial) dropIdleAnnotations() {
	edited := map[int]bool{}
	for _, r := range t.after {
		edited[r.check] = r.check >= 0 && !reflect.DeepEqual(r.Rule, t.before[r.check].Rule)
	}
	for _, r := range slices.Concat(t.original, t.before, t.after) {
		if !edited[r.check] {
			r.Annotations = nil
		}
	}
}

func (t *trial) interval() time.Duration { return t.rewrite.Options.EvaluationInterval }

// deployProbes adds, after the rules, the dashboards' queries and each long window by itself.
func (t *trial) deployProbes() error {
	probes := &group{name: "probes", every: t.interval()}
	add := func(c Check, before, after recording.Query) {
		old := &rule{ast: before.Expr, group: probes, check: len(t.checks), perSecond: before.PerSecond}
		t.original, t.before = append(t.original, old), append(t.before, old)
		t.after = append(t.after, &rule{ast: after.Expr, group: probes, check: len(t.checks), perSecond: after.PerSecond})
		t.checks = append(t.checks, c)
	}
	for i, d := range t.rewrite.Dashboards {
		before, err := t.rewrite.OriginalDashboards[i].Queries(t.Variables)
		if err != nil {
			return err
		}
		after, err := d.Queries(t.Variables)
		if err != nil {
			return err
		}
		for j := range before {
			add(Check{Name: before[j].Name, Place: d.Path}, before[j], after[j])
		}
	}
	for _, w := range t.rewrite.Windows {
		if slices.ContainsFunc(t.checks, func(c Check) bool { return c.Name == w.Original }) {
			continue
		}
		before, err := workload.ParseExpr(w.Original)
		if err != nil {
			return err
		}
		after, err := workload.ParseExpr(w.Replacement)
		if err != nil {
			return err
		}
		c := Check{Name: w.Original, Place: t.checks[w.Position].Place, Promised: w.Error(t.History), ErrorKind: workload.Relative}
		add(c, recording.Query{Expr: before}, recording.Query{Expr: after})
	}
	return nil
}

func (t *trial) markApproximate(r *rule) {
	t.approximate[r.check] = true
	for _, reader := range t.before {
		if !t.approximate[reader.check] && reader.reads(r) {
			t.markApproximate(reader)
		}
	}
}

// server sets up the data, and the past that the original rules would have recorded.
func (t *trial) server(ctx context.Context) (server, error) {
	span := time.Duration(t.Evaluations) * t.interval()
	// Reading another group's result is exact only if the groups run in step.
	s := server{engine: t.engine, recorded: memstore.New(), from: epoch, aligned: t.rewrite.Stale || len(t.rewrite.Dashboards) > 0}
	var queries []synth.Query
	var selectors []workload.Selector
	written := []string{"ALERTS", "ALERTS_FOR_STATE"}
	for _, r := range t.before {
		queries = append(queries, synth.Query{Expr: r.ast, Record: r.Record, Labels: r.Labels})
		selectors, written = append(selectors, workload.Selectors(r.ast)...), append(written, r.Record)
	}
	if t.TSDB == nil {
		t.schema = synth.Analyze(queries, t.Shards)
		s.raw = t.generate(t.schema, 0, s.from, s.from.Add(span))
	} else {
		end, err := t.TSDB.end(ctx, selectors)
		if err != nil {
			return s, err
		}
		for _, added := range t.rewrite.Added {
			written = append(written, added.Record)
		}
		s.from, s.raw = end.Add(-span), t.TSDB.hiding(written)
	}
	s.to = s.from.Add(span)
	// A rule that is reused as panes has its past already, though no original reads it.
	newReaders := slices.DeleteFunc(slices.Clone(t.after), func(r *rule) bool { return r.check >= 0 && r.Record+r.Alert != "" })
	return s, s.backfill(ctx, slices.Concat(t.before, newReaders), t.History, func(r *rule) bool { return r.check >= 0 })
}

// fresh is the server with a copy of what is recorded, for a run to add to.
func (s server) fresh() server {
	s.recorded = s.recorded.Clone()
	return s
}

const (
	maxTimedRuns = 4
	timingBudget = 500 * time.Millisecond
)

// measure is the run that is timed, and those that show what the options change.
func (t *trial) measure(ctx context.Context, cold server, report *Report) error {
	warm := cold.fresh()
	if err := warm.backfill(ctx, t.after, t.History, func(r *rule) bool { return r.check < 0 }); err != nil {
		return err
	}
	before, after, err := runBoth(ctx, cold, t.before, warm, t.after)
	if err != nil {
		return err
	}
	// A short run is mostly noise, so it is repeated, and the best time counts.
	for runs, spent := 1, before.spent+after.spent; runs < maxTimedRuns && spent < timingBudget; runs++ {
		again, afterAgain, err := runBoth(ctx, cold, t.before, warm, t.after)
		if err != nil {
			return err
		}
		before.cpu, after.cpu, spent = min(before.cpu, again.cpu), min(after.cpu, afterAgain.cpu), spent+again.spent+afterAgain.spent
	}
	for i := range t.tallies {
		t.tallies[i].add(before.answers[i], after.answers[i])
	}
	facts, err := cold.facts(ctx, slices.Concat(t.before, t.after))
	if err != nil {
		return err
	}
	old, rewritten := t.rewrite.Predict(facts, t.History)
	report.Samples = Saving{before.samples, after.samples, new(recording.Saved(old.Samples, rewritten.Samples))}
	report.CPU = Saving{before.cpu, after.cpu, new(recording.Saved(old.CPUSeconds, rewritten.CPUSeconds))}

	if !cold.aligned && len(t.rewrite.Merges)+len(t.rewrite.Windows) == 0 {
		return nil
	}
	if cold.aligned || len(t.rewrite.Merges) > 0 {
		cold.aligned, warm.aligned = false, false
		if before, after, err = runBoth(ctx, cold, t.original, warm, t.after); err != nil {
			return err
		}
	}
	started, err := cold.fresh().run(ctx, t.after)
	if err != nil {
		return err
	}
	report.Effects = []Effect{t.effect("Once warm, each group at its own phase", before, after), t.effect("From a cold start", before, started)}
	return nil
}

func runBoth(ctx context.Context, a server, old deployment, b server, rewritten deployment) (before, after *transcript, err error) {
	if before, err = a.fresh().run(ctx, old); err != nil {
		return nil, nil, err
	}
	after, err = b.fresh().run(ctx, rewritten)
	return before, after, err
}

func (t *trial) effect(condition string, before, after *transcript) Effect {
	e := Effect{Condition: condition}
	var sum tally
	for i, c := range t.checks {
		var one tally
		if one.add(before.answers[i], after.answers[i]); one.differing > 0 && c.Promised == 0 {
			e.Queries++
			sum.compared, sum.differing, sum.total = sum.compared+one.compared, sum.differing+one.differing, sum.total+one.total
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
	switch {
	case c.Outcome == NotExercised:
	case c.Promised > 0 && tally.worst <= c.Promised:
		c.Outcome, c.Detail = WithinBound, ""
	case c.Promised == 0 && t.approximate[i]:
		c.Outcome, c.Detail, c.ErrorKind = Approximate, "", workload.Relative
	}
	return c
}
