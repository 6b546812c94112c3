package recording

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
)

// leastGain is the share of a site's cost that a rewrite has to save. It
// settles ties in favour of leaving the text alone.
const leastGain = 0.001

// cpu is the nanoseconds that some work takes in one evaluation of a reader.
func (s *scope) cpu(rd *reader, w work) float64 {
	opening := w.opened * s.opts.Costs.Operations.ScanSeries
	if rd.panel != nil {
		opening /= rd.panel.steps
	}
	return max(w.nanoseconds+opening, 0)
}

// chooser writes a scope as a memo. Prometheus shares nothing inside an
// expression, so each site is a group of its own, however often it repeats.
type chooser struct {
	*scope
	*memo.Builder
	// picks gives, for each candidate that reads recorded results, the choice it stands for.
	picks map[string]func()
	count int
}

// choose sets the chosen option of each site that the cheapest plan rewrites.
func (s *scope) choose(ctx context.Context) error {
	c := &chooser{scope: s, Builder: memo.NewBuilder(s.opts.Costs.Prices), picks: map[string]func(){}}
	if err := ctx.Err(); err != nil {
		return err
	}
	for i, rd := range s.readers {
		if rd.rule == nil && rd.panel == nil {
			continue
		}
		schedule := memo.Every(s.every)
		if rd.panel != nil {
			schedule = memo.PerSecond(rd.panel.perSecond)
		}
		if outputs, _ := c.inputs(rd.sites); len(outputs) > 0 {
			c.Query("reader"+strconv.Itoa(i), schedule, outputs...)
		}
	}
	if len(c.picks) == 0 {
		return nil
	}
	m, err := c.Build()
	if err != nil {
		return err
	}
	if !s.opts.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, s.opts.Deadline)
		defer cancel()
	}
	selection, err := coplan.Select(ctx, m, s.opts.Select)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case errors.Is(err, coplan.ErrNoPlan):
		s.note("the deadline came before every group was planned; a second run may share more")
		return nil
	case err != nil:
		return fmt.Errorf("planning recording rules: %w", err)
	case selection.Status != coplan.Optimal:
		s.note("the plan is not proven the cheapest; a second run may share more")
	}
	for _, node := range selection.Nodes {
		if pick := c.picks[node.Candidate]; pick != nil {
			pick()
		}
	}
	return nil
}

// inputs adds a group for each outermost site that has a choice, and returns
// them with the work that they stand for.
func (c *chooser) inputs(sites []*site) (inputs []memo.Input, covered work) {
	for _, at := range sites {
		inner, innerWork := c.inputs(at.children)
		if len(at.options) == 0 {
			inputs, covered = append(inputs, inner...), covered.plus(innerWork, 1)
			continue
		}
		c.count++
		id, total := "site"+strconv.Itoa(c.count), c.sizes.work(at.expr)
		group := c.Group(id).Label(at.expr.String())
		group.Add(memo.Candidate{ID: id + ".compute", Inputs: inner, Usage: memo.Usage{CPUOps: c.cpu(at.reader, total.plus(innerWork, -1))}})
		for i, o := range at.options {
			read := memo.Candidate{ID: id + ".read" + strconv.Itoa(i), Label: o.text}
			read.Usage.CPUOps = c.cpu(at.reader, o.work.plus(total, leastGain))
			// A rule that exists is paid for whoever reads it.
			for _, res := range slices.DeleteFunc(slices.Clone(o.results), func(res *result) bool { return res.exists }) {
				read.Inputs = append(read.Inputs, c.record(res))
			}
			c.picks[read.ID] = func() { at.chosen = o }
			group.Add(read)
		}
		inputs, covered = append(inputs, group.Input()), covered.plus(total, 1)
	}
	return inputs, covered
}

// record adds the group of a new recording rule.
func (c *chooser) record(res *result) memo.Input {
	if c.Has(res.name) {
		return c.Group(res.name).Input()
	}
	group := c.Group(res.name).Label(res.def.text)
	inputs, covered := c.inputs(res.def.sites)
	rule := memo.Candidate{ID: res.name + ".record", Keep: memo.KeepAlways, Inputs: inputs, Usage: c.sizes.storing(res.def.root, c.every)}
	rule.Usage.CPUOps += c.cpu(res.def, c.sizes.work(res.def.root).plus(covered, -1))
	if c.reach == fromDashboards {
		// It runs at its own interval, however often its readers do.
		rule.Timing, rule.Usage.CPUOps = memo.AtIngestion, rule.Usage.CPUOps/c.every.Seconds()
	}
	return group.Add(rule).Input()
}
