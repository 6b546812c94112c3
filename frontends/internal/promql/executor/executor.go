// Package executor is the reference runtime: it runs a selected plan over
// Prometheus's storage, panes and sketches included, and leaves every operator
// with no special state to Prometheus's engine.
//
// It exists to prove plans right. It keeps its state in memory, runs on one
// goroutine, and answers queries without recording or alerting.
package executor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/spool"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/memo"
)

// spoolBytes is the memory for all shared results at once.
const spoolBytes = 64 << 20

// Options steer a runtime.
type Options struct {
	// Start, if not zero, is a time before which there is no data to fill panes from.
	Start time.Time
	// EvaluationInterval is the step of a subquery that names none; 0 means a minute.
	EvaluationInterval time.Duration
	// Estimated, if set, hears each result that comes from a sketch.
	Estimated func(node int, at time.Time, result promql.Vector)
}

// Runtime runs one plan. Time only moves forward in it. It is not safe for concurrent use.
type Runtime struct {
	opts    Options
	data    storage.Queryable
	engine  *promql.Engine
	budget  *spool.Budget
	queries []memo.Query
	outputs []*node
	nodes   []*node
	// groups are the views by refresh group, in dependency order.
	groups [][]*node
	// now is the time up to which the views are built.
	now     int64
	samples int64
}

// node is a node of the plan, with its state.
type node struct {
	*planner.Op
	id     int
	inputs []*node
	// window is that of a scan; retention is how long a chain or buffer keeps its data.
	window    memo.Window
	retention int64
	// text is the PromQL that the engine gets.
	text string

	// filled is the time up to which a chain or buffer has its data.
	filled int64
	panes  []pane
	buffer map[string]row
}

// New realizes a plan of the catalog's memo. An error means that it cannot be built.
func New(c *planner.Catalog, s *coplan.Selection, data storage.Queryable, opts Options) (*Runtime, error) {
	r := &Runtime{
		opts: opts, data: data, queries: c.Memo.Queries, now: math.MinInt64,
		engine: memstore.NewEngine(cmp.Or(opts.EvaluationInterval, workload.DefaultEvaluationInterval)),
		budget: &spool.Budget{Limit: spoolBytes},
	}
	for _, planned := range s.Nodes {
		n := &node{Op: c.Ops[planned.Candidate], id: planned.ID, filled: math.MinInt64, buffer: map[string]row{}}
		for _, input := range planned.Inputs {
			n.inputs = append(n.inputs, r.nodes[input])
		}
		if err := n.compile(planned); err != nil {
			return nil, fmt.Errorf("candidate %s: %w", planned.Candidate, err)
		}
		r.nodes = append(r.nodes, n)
	}
	for _, q := range r.queries {
		r.outputs = append(r.outputs, r.nodes[s.Outputs[q.Outputs[0].ID]])
	}
	for _, g := range s.RefreshGroups {
		var views []*node
		for _, id := range g.Views {
			views = append(views, r.nodes[id])
		}
		r.groups = append(r.groups, views)
	}
	return r, nil
}

// Realizer accepts the plans of a catalog that the runtime can build.
func Realizer(c *planner.Catalog) coplan.Realizer {
	return coplan.RealizerFunc(func(_ context.Context, _ *memo.Memo, s *coplan.Selection) error {
		_, err := New(c, s, nil, Options{})
		return err
	})
}

// Answer is a query's result at one instant: for a range query, at one step.
type Answer struct {
	Query int
	At    time.Time
	// Vector has a scalar as one sample with no labels, and a range vector as all its samples.
	Vector promql.Vector
	// Err is the query's own failure.
	Err error
}

// Run brings the views up to a time, and then evaluates these queries, given by
// their place in the memo, together. The time must suit each one's schedule.
func (r *Runtime) Run(ctx context.Context, at time.Time, queries []int) ([]Answer, error) {
	if err := r.advance(ctx, at); err != nil {
		return nil, err
	}
	due := map[int64][]int{}
	for _, q := range queries {
		for _, step := range Steps(r.queries[q].Schedule, at) {
			due[step.UnixMilli()] = append(due[step.UnixMilli()], q)
		}
	}
	var answers []Answer
	for _, t := range slices.Sorted(maps.Keys(due)) {
		more, err := r.evaluate(ctx, t, due[t])
		if err != nil {
			return nil, err
		}
		answers = append(answers, more...)
	}
	return answers, nil
}

// Steps are the instants at which a query that runs at a time is evaluated, oldest first.
func Steps(s memo.Schedule, at time.Time) []time.Time {
	steps := []time.Time{at}
	for back := s.StepMS; s.StepMS > 0 && back <= s.SpanMS; back += s.StepMS {
		steps = append(steps, at.Add(-time.Duration(back)*time.Millisecond))
	}
	slices.Reverse(steps)
	return steps
}

// Samples is how many have been read from storage. A shared node's count once.
func (r *Runtime) Samples() int64 { return r.samples }
