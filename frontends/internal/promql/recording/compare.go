package recording

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// Choice is one thing that could be deployed. Its savings are shares of the
// whole workload's usage.
type Choice struct {
	Name    string  `json:"option"`
	Samples float64 `json:"samples_saving"`
	CPU     float64 `json:"cpu_saving"`
	Cost    float64 `json:"saving"`
	Series  float64 `json:"series_added"`
	Changes string  `json:"changes"`
}

// switches are the options that change results, each with a usual setting.
var switches = []struct {
	flag    func(Options) string
	isOn    func(Options) bool
	turnOn  func(*Options)
	applies func(*workload.Query) bool
	changes string
}{
	{
		flag:    func(Options) string { return "--merge-groups" },
		isOn:    func(o Options) bool { return o.MergeGroups },
		turnOn:  func(o *Options) { o.MergeGroups = true },
		applies: func(q *workload.Query) bool { return q.IsRule() && q.Origin.GroupIndex > 0 },
		changes: "moved rules run at another phase",
	}, {
		flag:    func(o Options) string { return "--max-staleness " + model.Duration(o.Staleness).String() },
		isOn:    func(o Options) bool { return o.Staleness > 0 },
		turnOn:  func(o *Options) { o.Staleness = o.EvaluationInterval },
		applies: (*workload.Query).IsRule,
		changes: "some rules read values an interval old",
	}, {
		flag:   func(o Options) string { return "--long-windows " + model.Duration(o.LongWindows).String() },
		isOn:   func(o Options) bool { return o.LongWindows > 0 },
		turnOn: func(o *Options) { o.LongWindows = longWindow },
		applies: func(q *workload.Query) bool {
			return q.IsRule() && canon.Any(q.Expr, func(node parser.Node) bool {
				window, ok := node.(*parser.MatrixSelector)
				return ok && window.Range >= longWindow
			})
		},
		changes: "long windows are approximate, and need a backfill or a wait",
	}, {
		flag:    func(Options) string { return "--dashboards" },
		isOn:    func(o Options) bool { return o.Dashboards },
		turnOn:  func(o *Options) { o.Dashboards = true },
		applies: func(q *workload.Query) bool { return q.Kind == workload.Panel },
		changes: "panels lag by an interval, and start with no past",
	}, {
		flag:    func(o Options) string { return "--fixed-window " + model.Duration(o.FixedWindow).String() },
		isOn:    func(o Options) bool { return o.FixedWindow > 0 },
		turnOn:  func(o *Options) { o.Dashboards, o.FixedWindow = true, usualWindow },
		applies: func(q *workload.Query) bool { return q.Kind == workload.Panel && zoomWindow.MatchString(q.Text) },
		changes: "rates do not follow the zoom",
	},
}

const (
	// usualWindow is the one that most recorded rates have.
	usualWindow = 5 * time.Minute
	// noticeable is the least further saving for which an option is listed.
	noticeable = 0.0005
	// cacheFreshness is how much of the newest data Mimir's query frontend does not cache by default.
	cacheFreshness = 10 * time.Minute
)

// Compare lists the result, each further option that would save more on top of
// it, and a result cache. Past the deadline it notes that it stopped.
func (r *Result) Compare(ctx context.Context) ([]Choice, error) {
	total, cached := r.workloadUsage()
	var all []Choice
	own := r.choice(total, Options{})
	if len(r.Original)+len(r.Dashboards) > 0 {
		own.Name = strings.TrimSpace("rules " + own.Name)
		all = append(all, own)
	}
	for _, s := range switches {
		if s.isOn(r.Options) || !slices.ContainsFunc(r.load.Queries, s.applies) {
			continue
		}
		opts := r.Options
		s.turnOn(&opts)
		other, err := Rewrite(ctx, r.load, opts)
		if !opts.Deadline.IsZero() && time.Now().After(opts.Deadline) {
			r.Notes = append(r.Notes, "the deadline came before every option was priced")
			break
		}
		if errors.Is(err, context.Canceled) {
			return nil, err
		} else if err != nil {
			r.Notes = append(r.Notes, fmt.Sprintf("what %s would save is not known: %v", s.flag(opts), err))
		} else if c := other.choice(total, r.Options); c.Cost > own.Cost+noticeable {
			c.Name = "rules + " + c.Name
			all = append(all, c)
		} else {
			r.noteObstacles(other, s.flag(opts))
		}
	}
	if c := saving(total, total, cached); c.Samples > noticeable {
		c.Name = "a result cache, by itself"
		c.Changes = "needs Thanos's or Mimir's query frontend, or Trickster"
		all = append(all, c)
	}
	return all, nil
}

// noteObstacles passes on the new notes of an option that would save nothing, which may say why.
func (r *Result) noteObstacles(other *Result, flag string) {
	for _, note := range other.Notes {
		if !slices.ContainsFunc(r.Notes, func(old string) bool { return strings.HasSuffix(old, note) }) {
			r.Notes = append(r.Notes, fmt.Sprintf("with %s: %s", flag, note))
		}
	}
}

// choice describes the result by the options that base lacks.
func (r *Result) choice(total Usage, base Options) Choice {
	before, after := r.Predict(Data{})
	c := saving(total, before, after)
	var flags, changes []string
	for _, s := range switches {
		if s.isOn(r.Options) && !s.isOn(base) {
			flags = append(flags, s.flag(r.Options))
			changes = append(changes, s.changes)
		}
	}
	if len(r.changes()) == 0 {
		changes = []string{"nothing"}
	}
	c.Name, c.Changes, c.Series = strings.Join(flags, " "), strings.Join(changes, "; "), r.Series
	return c
}

func saving(total, before, after Usage) Choice {
	return Choice{
		Samples: Saved(total.Samples, total.Samples-before.Samples+after.Samples),
		CPU:     Saved(total.CPUSeconds, total.CPUSeconds-before.CPUSeconds+after.CPUSeconds),
		Cost:    Saved(total.Dollars, total.Dollars-before.Dollars+after.Dollars),
	}
}

// workloadUsage is that of all the queries, and the same behind a result cache,
// where a repeated range query evaluates only its new and its freshest steps.
func (r *Result) workloadUsage() (total, cached Usage) {
	prices := newEstimator(r.Options, r.Original)
	total = prices.usage(r.Original, nil)
	cached = total
	for _, q := range r.load.Queries {
		if q.IsRule() {
			continue
		}
		s := q.Schedule
		prices.evaluate(&total, q.Expr, s.Evaluations(), s.Steps())
		if gap := 1 / s.Runs(); gap < s.Span.Seconds() && !q.AdHoc && !strings.Contains(q.Expr.String(), " @ ") {
			s.Span = min(s.Span, time.Duration(gap*float64(time.Second))+cacheFreshness)
		}
		prices.evaluate(&cached, q.Expr, s.Evaluations(), s.Steps())
	}
	return total, cached
}

// Cells are the choices as a table, whose first row is the heading. With no choice it has no rows.
func Cells(choices []Choice) [][]string {
	if len(choices) == 0 {
		return nil
	}
	percent := func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
	rows := [][]string{{"What can be deployed, and saves", "samples", "CPU", "cost", "new series", "changes"}}
	for _, c := range choices {
		series := fmt.Sprintf("%.0f", c.Series)
		rows = append(rows, []string{c.Name, percent(c.Samples), percent(c.CPU), percent(c.Cost), series, c.Changes})
	}
	return rows
}

// Table lays choices out for a terminal, a line each after the heading.
func Table(choices []Choice) (lines []string) {
	rows, width := Cells(choices), 0
	for i, row := range rows {
		if i > 0 {
			row[0] = "  " + row[0]
		}
		width = max(width, len(row[0]))
	}
	for _, row := range rows {
		lines = append(lines, fmt.Sprintf("%-*s  %7s %7s %7s  %10s  %s", width, row[0], row[1], row[2], row[3], row[4], row[5]))
	}
	return lines
}
