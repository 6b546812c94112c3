package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/prometheus/promql"

	"github.com/coplan/coplan/frontends/internal/promql/planner"
)

// pass is one run of some nodes: an evaluation at one instant, or one refresh.
// Each node runs at most once in it.
type pass struct {
	*Runtime
	// at is the instant evaluated. A refresh covers (since, at].
	since, at int64
	// start is the first step of the range query that each node serves.
	start map[*node]int64
	// readers counts the reads that each node may get.
	readers map[*node]int
	spools  map[*node]*spooled
}

func (r *Runtime) newPass(since, at int64) *pass {
	return &pass{Runtime: r, since: since, at: at, start: map[*node]int64{}, readers: map[*node]int{},
		spools: map[*node]*spooled{}}
}

// expect notes a read of the node, and on the first, its own reads.
func (p *pass) expect(n *node, start int64) {
	p.readers[n]++
	if p.readers[n] > 1 || n.Candidate.View() {
		return
	}
	p.start[n] = start
	for _, in := range n.inputs {
		p.expect(in, start)
	}
}

func (p *pass) close() (err error) {
	for _, s := range p.spools {
		err = errors.Join(err, s.Close())
	}
	return err
}

func (r *Runtime) evaluate(ctx context.Context, t int64, queries []int) (answers []Answer, err error) {
	p := r.newPass(t, t)
	defer func() { err = errors.Join(err, p.close()) }()
	for _, q := range queries {
		p.expect(r.outputs[q], Steps(r.queries[q].Schedule, time.UnixMilli(r.now))[0].UnixMilli())
	}
	for _, q := range queries {
		a := Answer{Query: q, At: time.UnixMilli(t)}
		a.Vector, a.Err = vectorOf(p.read(ctx, r.outputs[q]))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if errors.As(a.Err, new(promql.ErrStorage)) {
			return nil, a.Err
		}
		answers = append(answers, a)
	}
	return answers, nil
}

// read gives one reader the node's result. With one reader it streams. With
// more, the first to ask has the node run into a spool, which all then read at
// their own pace.
func (p *pass) read(ctx context.Context, n *node) rows {
	if p.readers[n] < 2 || n.Kind == planner.Buffer {
		return p.run(ctx, n)
	}
	return produce(func(emit func(row) bool) error {
		if p.spools[n] == nil {
			p.spools[n] = fill(p.budget, p.run(ctx, n))
		}
		return p.spools[n].replay(emit)
	})
}

func (p *pass) run(ctx context.Context, n *node) rows {
	return produce(func(emit func(row) bool) error {
		switch n.Kind {
		case planner.Scan:
			return p.scan(ctx, n.Selector, p.at-n.window.FarMS(), p.at-n.window.OffsetMS, n.Latest, emit)
		case planner.Ingest:
			return p.scan(ctx, n.Selector, p.since, p.at, false, emit)
		case planner.Buffer:
			for _, r := range slices.SortedFunc(maps.Values(n.buffer), row.compare) {
				emit(r)
			}
			return nil
		case planner.Evaluate, planner.RollUp:
			return p.evaluateNode(ctx, n, emit)
		case planner.Filter:
			return p.filter(ctx, n, emit)
		case planner.Summarize:
			return p.summarize(ctx, n, emit)
		case planner.Merge, planner.Combine:
			return p.merge(ctx, n, emit)
		case planner.Estimate:
			return p.estimate(ctx, n, emit)
		}
		return fmt.Errorf("%s gives no rows", n.Kind)
	})
}
