package verify

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/recording"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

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
	t.tallies = make([]tally, len(t.checks))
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
			groups[r.Group] = g
			if r.Group.QueryOffset != nil {
				g.offset = *r.Group.QueryOffset
			}
		}
		deployed := &rule{Rule: r.Rule, ast: r.AST, group: g, check: check(r), perSecond: 1 / g.every.Seconds()}
		deployed.Labels = r.AllLabels()
		if t.EnforcedLabel != "" {
			namespace := cmp.Or(r.Group.Namespace, "default")
			deployed.ast = confined(r.AST, t.EnforcedLabel, namespace)
			deployed.Labels[t.EnforcedLabel] = namespace
		}
		if r.Group.Unloaded { // It is still evaluated, but nothing can read it.
			deployed.Record, deployed.Alert = "", ""
		}
		d = append(d, deployed)
	}
	return d
}

// dropIdleAnnotations marks the rules that were edited. It spares the others their
// templates, which take most of an alert's time, unless those can see a change.
func (t *trial) dropIdleAnnotations() {
	watched := map[int]bool{}
	for _, r := range t.after {
		if r.check < 0 {
			continue
		}
		t.checks[r.check].Rewritten = !reflect.DeepEqual(r.Rule, t.before[r.check].Rule)
		queries := strings.Contains(fmt.Sprint(r.Annotations), "query")
		watched[r.check] = t.checks[r.check].Rewritten || queries || r.Alert != "" && slices.ContainsFunc(t.after, r.reads)
	}
	for _, r := range slices.Concat(t.original, t.before, t.after) {
		if !watched[r.check] {
			r.Annotations = nil
		}
	}
}

func (t *trial) interval() time.Duration { return t.rewrite.Options.EvaluationInterval }

// deployProbes adds, after the rules, the dashboards' queries and each long window by itself.
func (t *trial) deployProbes() error {
	add := func(c Check, g *group, perSecond float64, original, before, after parser.Expr) {
		probe := func(e parser.Expr) *rule { return &rule{ast: e, group: g, check: len(t.checks), perSecond: perSecond} }
		t.original = append(t.original, probe(original))
		t.before = append(t.before, probe(before))
		t.after = append(t.after, probe(after))
		t.checks = append(t.checks, c)
	}
	panels := &group{name: "panels", every: t.interval()}
	for _, p := range t.rewrite.Panels() {
		c := Check{Name: p.Query.Title(), Place: p.Query.Origin.String(), Rewritten: p.Rewritten}
		if p.Fixed {
			t.fixed = append(t.fixed, len(t.checks))
		}
		add(c, panels, p.Query.Schedule.Evaluations(), p.Query.Expr, p.Baseline, p.After)
	}
	probed := map[string]bool{}
	for _, w := range t.rewrite.Windows {
		if probed[w.Replacement] {
			continue
		}
		probed[w.Replacement] = true
		before, badBefore := workload.ParseExpr(w.Original)
		after, badAfter := workload.ParseExpr(judged(w))
		if err := cmp.Or(badBefore, badAfter); err != nil {
			return err
		}
		reader := t.before[w.Position]
		if t.EnforcedLabel != "" {
			before = confined(before, t.EnforcedLabel, reader.Labels[t.EnforcedLabel])
			after = confined(after, t.EnforcedLabel, reader.Labels[t.EnforcedLabel])
		}
		t.windows[len(t.checks)] = w
		inStep := &group{name: "window", every: reader.group.every, offset: reader.group.offset}
		add(Check{Name: w.Original, Place: t.checks[w.Position].Place, Rewritten: true}, inStep, 0, before, before, after)
	}
	return nil
}

// judged is what to compare with a window's original. For an extreme, it is the
// original wherever the replacement keeps its promise, and the replacement elsewhere.
func judged(w *recording.Window) string {
	if w.Widest == "" {
		return w.Replacement
	}
	const between = `((%[1]s) and ((%[2]s) - (%[1]s)) * ((%[3]s) - (%[2]s)) >= 0) or ((%[2]s) unless ((%[3]s) unless (%[1]s)))`
	return fmt.Sprintf(between, w.Original, w.Replacement, w.Widest)
}

func (t *trial) markApproximate(r *rule) {
	t.approximate[r.check] = true
	for _, reader := range t.before {
		if !t.approximate[reader.check] && reader.reads(r) {
			t.markApproximate(reader)
		}
	}
}
