package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
)

// pane is a chain's states for the PaneMS up to end.
type pane struct {
	end     int64
	entries []entry
}

// advance builds the views up to a time, group by group. The first call fills
// them as far back as they are kept.
func (r *Runtime) advance(ctx context.Context, to time.Time) error {
	now := to.UnixMilli()
	if now < r.now {
		return fmt.Errorf("time went back from %v to %v", time.UnixMilli(r.now), to)
	}
	r.now = now
	for _, views := range r.groups {
		if err := r.refresh(ctx, views); err != nil {
			return err
		}
	}
	return nil
}

// edge is the end of the chain's last whole pane at a time. A buffer has no panes.
func (n *node) edge(t int64) int64 {
	if n.Kind == planner.Buffer {
		return t
	}
	return t - ((t-n.PanePhaseMS)%n.PaneMS+n.PaneMS)%n.PaneMS
}

// missingSince is where a chain or buffer has to go on from, to be whole at a time.
func (r *Runtime) missingSince(n *node, t int64) int64 {
	since := max(n.filled, n.edge(t)-n.retention)
	if !r.opts.Start.IsZero() {
		since = max(since, n.edge(r.opts.Start.UnixMilli()-1))
	}
	return since
}

// refresh makes one run for each pane that the views of a group lack. They have
// one width and phase, so a node that several of them read runs once per pane.
func (r *Runtime) refresh(ctx context.Context, views []*node) error {
	end := views[0].edge(r.now)
	since := end
	for _, v := range views {
		since = min(since, r.missingSince(v, end))
	}
	width := views[0].PaneMS
	if views[0].Kind == planner.Buffer {
		width = end - since
	}
	for ; since < end; since += width {
		wanting := slices.DeleteFunc(slices.Clone(views), func(v *node) bool { return r.missingSince(v, end) > since })
		if err := r.refreshOnce(ctx, wanting, since, since+width); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runtime) refreshOnce(ctx context.Context, views []*node, since, end int64) (err error) {
	p := r.newPass(since, end)
	defer func() { err = errors.Join(err, p.close()) }()
	for _, v := range views {
		p.expect(v.inputs[0], end)
	}
	for _, v := range views {
		if err := v.absorb(p.read(ctx, v.inputs[0]), since, end); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// absorb adds the samples of (since, end] to a chain or buffer, and drops what
// has passed its retention.
func (n *node) absorb(samples rows, since, end int64) error {
	if n.Kind == planner.Buffer {
		return n.keep(samples, end)
	}
	tables := make([]*table, (end-since)/n.PaneMS)
	for i := range tables {
		tables[i] = newTable(n.State)
	}
	for r, err := range samples {
		for rest := memstore.Between(r.points, since+1, end); err == nil && len(rest) > 0; {
			i := (rest[0].T - since - 1) / n.PaneMS
			from := since + i*n.PaneMS
			err = tables[i].add(r, from, from+n.PaneMS)
			rest = memstore.Between(rest, from+n.PaneMS+1, end)
		}
		if err != nil {
			return err
		}
	}
	for i, t := range tables {
		n.panes = append(n.panes, pane{since + int64(i+1)*n.PaneMS, t.entries})
	}
	expired := n.paneIndex(end - n.retention)
	clear(n.panes[:expired])
	n.panes, n.filled = n.panes[expired:], end
	return nil
}

// paneIndex is that of the first pane that ends after t.
func (n *node) paneIndex(t int64) int {
	i, _ := slices.BinarySearchFunc(n.panes, t+1, func(p pane, t int64) int { return cmp.Compare(p.end, t) })
	return i
}

// panesOf returns the panes that make up (from, to]. A chain that is kept across
// evaluations is first brought up to date.
func (p *pass) panesOf(ctx context.Context, chain *node, from, to int64) ([]pane, error) {
	if chain.edge(to) != to {
		return nil, fmt.Errorf("%v is off the query's schedule: no pane ends there", time.UnixMilli(p.at).UTC())
	}
	if since := p.missingSince(chain, p.at); !chain.Candidate.View() && since < p.at {
		samples := p.read(ctx, chain.inputs[0])
		// Its input reaches back one interval. After a start or a pause, that is not enough.
		if since < p.at-chain.Candidate.Inputs[0].Window.FarMS() {
			samples = produce(func(emit func(row) bool) error { return p.scan(ctx, chain.Selector, since, p.at, false, emit) })
		}
		if err := chain.absorb(samples, since, p.at); err != nil {
			return nil, err
		}
	}
	if from < chain.filled-chain.retention {
		return nil, fmt.Errorf("the panes from %v are no longer kept", time.UnixMilli(from).UTC())
	}
	return chain.panes[chain.paneIndex(from):chain.paneIndex(to)], nil
}

func (n *node) keep(samples rows, end int64) error {
	arrived, err := collect(samples)
	if err != nil {
		return err
	}
	for _, r := range arrived {
		key := string(r.labels.Bytes(nil))
		r.points = append(n.buffer[key].points, r.points...)
		n.buffer[key] = r
	}
	for key, r := range n.buffer {
		r.points = memstore.Between(r.points, end-n.retention+1, end)
		n.buffer[key] = r
		if len(r.points) == 0 {
			delete(n.buffer, key)
		}
	}
	n.filled = end
	return nil
}
