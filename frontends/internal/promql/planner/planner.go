// Package planner turns PromQL queries into a memo: every way to compute each
// of them, with a description of what each way does.
//
// It works in passes. Equal subexpressions become one term (term.go). Terms
// gain ways to be derived from each other (rewrite.go), then from exact states
// (exact.go) and sketches (sketches.go) in pane chains (panes.go). Results that
// queries on one schedule can share get a materialized twin (twins.go).
package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

const maxCandidates = 500_000

// ErrTooLarge is for a workload with more candidates than the limit.
var ErrTooLarge = fmt.Errorf("the workload has more than %d candidates, which is the limit; plan it in parts", maxCandidates)

// ErrNoData is for a deployment in which a query has nothing to read.
var ErrNoData = errors.New("raw data is not retained")

// Options say what the deployment can do. The zero value allows everything.
type Options struct {
	// NoRawData: raw samples are not stored, so all that is read is kept at ingestion.
	NoRawData bool
	// NoIngestion: no state can be built as data arrives.
	NoIngestion bool
	// NoKeptState: no state can be kept from one evaluation to the next.
	NoKeptState bool
	// Lookback is 0 for workload.DefaultLookback.
	Lookback time.Duration
	// AllDivisors offers every pane width in whole seconds that divides a reader's
	// grid. It finds nothing cheaper, and is there to show that.
	AllDivisors bool
}

// Catalog is a memo and what its candidates mean. The memo's queries are the
// workload's, in order and with the same ids, and have one output each.
type Catalog struct {
	Memo *memo.Memo
	// Ops is keyed by candidate id.
	Ops map[string]*Op
	// Sizes knows what the memo rests on that no fact supports.
	Sizes *estimate.Estimator

	b *builder
}

type builder struct {
	Options
	interrupted func() error
	costs       workload.Costs
	sizes       *estimate.Estimator
	work        estimate.Model
	queries     []*query

	groups      []*group
	byKey       map[string]*group
	names       map[string]int
	terms       []*term
	candidates  int
	sources     []memo.Source
	sourceIndex map[string]int
	// errs is the kinds of error that can arise at or below each group.
	errs map[*group]kinds
}

// Build makes the memo. The same input gives the same memo, byte for byte.
func Build(ctx context.Context, w *workload.Workload, costs workload.Costs, opts Options) (*Catalog, error) {
	opts.Lookback = cmp.Or(opts.Lookback, workload.DefaultLookback)
	b := &builder{
		Options: opts, interrupted: ctx.Err, costs: costs, sizes: estimate.New(w),
		byKey: map[string]*group{}, names: map[string]int{},
		sourceIndex: map[string]int{}, errs: map[*group]kinds{},
	}
	b.work = estimate.Model{Sizes: b.sizes, Costs: costs}
	b.schedule(w.Queries)
	for _, q := range b.queries {
		if err := cmp.Or(b.err(), b.addQuery(q)); err != nil {
			return nil, err
		}
	}
	for _, pass := range []func(){
		b.splitAverages, b.addRollUps, b.addFilters, b.spreadUsers, b.addExactStates, b.addSketches, b.addTwins, b.spreadUsers,
	} {
		pass()
		if err := b.err(); err != nil {
			return nil, err
		}
	}
	c := b.emit()
	if err := cmp.Or(b.err(), c.Memo.Validate()); err != nil {
		return nil, fmt.Errorf("building the memo: %w", err)
	}
	return c, nil
}

// stopped tells a pass to return early. Build then returns b.err.
func (b *builder) stopped() bool { return b.err() != nil }

func (b *builder) err() error {
	if b.candidates > maxCandidates {
		return ErrTooLarge
	}
	return b.interrupted()
}

// AsWritten is the plan in which each query runs by itself, with no rewrite.
// It is nil if raw data is not retained, and may break any limit.
func (c *Catalog) AsWritten() (*coplan.Selection, error) {
	if c.b.NoRawData {
		return nil, nil
	}
	unlimited := *c.Memo
	unlimited.Limits, unlimited.Queries = nil, slices.Clone(unlimited.Queries)
	p := &plan.Plan{Outputs: map[string]int{}}
	for i, q := range c.b.queries {
		unlimited.Queries[i].MaxLatencyMS = nil
		nodes := map[*group]int{}
		var run func(g *group) int
		run = func(g *group) int {
			if id, ok := nodes[g]; ok {
				return id
			}
			node := plan.Node{Candidate: g.candidates[0].ID, Inputs: []int{}}
			for _, in := range g.candidates[0].inputs {
				node.Inputs = append(node.Inputs, run(in.group))
			}
			node.ID, nodes[g] = len(p.Nodes), len(p.Nodes)
			p.Nodes = append(p.Nodes, node)
			return node.ID
		}
		p.Outputs[q.output()] = run(q.root.group)
	}
	return coplan.Check(&unlimited, p, coplan.Options{})
}
