package recording

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/memo"
)

// leastGain is the share of a site's cost that a rewrite has to save. It
// settles ties in favour of leaving the text alone.
const leastGain = 0.001

// cpu is the nanoseconds that some work takes in one evaluation of the reader.
func (rd *reader) cpu(w estimate.Work) float64 {
	if rd.panel != nil {
		return w.Nanoseconds(rd.panel.steps)
	}
	return w.Nanoseconds(1)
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
func (c *chooser) inputs(sites []*site) (inputs []memo.Input, covered estimate.Work) {
	for _, at := range sites {
		inner, innerWork := c.inputs(at.children)
		if len(at.options) == 0 {
			inputs, covered = append(inputs, inner...), covered.Plus(innerWork, 1)
			continue
		}
		c.count++
		id, total := "site"+strconv.Itoa(c.count), c.sizes.Of(at.expr)
		group := c.Group(id).Label(at.expr.String())
		group.Add(memo.Candidate{ID: id + ".compute", Inputs: inner, Usage: memo.Usage{CPUOps: at.reader.cpu(total.Plus(innerWork, -1))}})
		for i, o := range at.options {
			read := memo.Candidate{ID: id + ".read" + strconv.Itoa(i), Label: o.text}
			read.Usage.CPUOps = at.reader.cpu(o.work.Plus(total, leastGain))
			// A rule that exists is paid for whoever reads it.
			for _, res := range slices.DeleteFunc(slices.Clone(o.results), func(res *result) bool { return res.exists }) {
				read.Inputs = append(read.Inputs, c.record(res))
			}
			c.picks[read.ID] = func() { at.chosen = o }
			group.Add(read)
		}
		inputs, covered = append(inputs, group.Input()), covered.Plus(total, 1)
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
	rule.Usage.CPUOps += res.def.cpu(c.sizes.Of(res.def.root).Plus(covered, -1))
	if c.reach == fromDashboards {
		// It runs at its own interval, however often its readers do.
		rule.Timing, rule.Usage.CPUOps = memo.AtIngestion, rule.Usage.CPUOps/c.every.Seconds()
	}
	return group.Add(rule).Input()
}
