package recording

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/memo"
)

// leastGain is the share of a site's cost that a rewrite has to save. It
// settles ties in favour of leaving the text alone.
const leastGain = 0.001

// Series is the resource that counts the series of new rules.
const Series = "series"

// cpu is the nanoseconds that some work takes in one evaluation of the reader.
func (rd *reader) cpu(w estimate.Work) float64 {
	if rd.panel != nil {
		return w.Nanoseconds(rd.panel.query.Schedule.Steps())
	}
	return w.Nanoseconds(1)
}

// plan returns the round's scopes, with the options of the cheapest plan chosen.
func (r *round) plan(ctx context.Context) ([]*scope, error) {
	scopes := r.scopes()
	for _, s := range scopes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.offer()
	}
	if r.Options.MaxSeries != nil { // Only a limit ties scopes to each other.
		return scopes, r.choose(ctx, scopes...)
	}
	for _, s := range scopes {
		if err := r.choose(ctx, s); err != nil {
			return nil, err
		}
	}
	return scopes, nil
}

// chooser writes scopes as a memo. Prometheus shares nothing inside an
// expression, so each site is a group of its own, however often it repeats.
type chooser struct {
	*scope
	memo *memo.Builder
	// picks gives, for each candidate that reads recorded results, the choice it stands for.
	picks map[string]func()
	ids   int
}

func (c *chooser) newID(kind string) string {
	c.ids++
	return kind + strconv.Itoa(c.ids)
}

// choose sets the chosen option of each site that the cheapest plan rewrites.
func (r *round) choose(ctx context.Context, scopes ...*scope) error {
	c := &chooser{memo: memo.NewBuilder(r.Options.Costs.Prices), picks: map[string]func(){}}
	for _, c.scope = range scopes {
		for _, rd := range c.readers {
			c.query(rd)
		}
	}
	if len(c.picks) == 0 {
		return nil
	}
	m, err := c.memo.Build()
	if err != nil {
		return err
	}
	if !r.Options.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, r.Options.Deadline)
		defer cancel()
	}
	selection, err := coplan.Select(ctx, m, r.Options.Select)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case errors.Is(err, coplan.ErrNoPlan):
		r.note("the deadline came before every group was planned; a second run may share more")
		return nil
	case err != nil:
		return fmt.Errorf("planning recording rules: %w", err)
	case selection.Status != coplan.Optimal:
		r.note("the plan is not proven the cheapest; a second run may share more")
	}
	for _, node := range selection.Nodes {
		if pick := c.picks[node.Candidate]; pick != nil {
			pick()
		}
	}
	return nil
}

// query adds a rule or panel that has a choice.
func (c *chooser) query(rd *reader) {
	if rd.rule == nil && rd.panel == nil {
		return
	}
	outputs, covered := c.inputs(rd.sites)
	if len(outputs) == 0 {
		return
	}
	if rd.rule != nil {
		c.memo.Query(c.newID("rule"), memo.Every(c.every), outputs...)
		return
	}
	p, id := rd.panel, c.newID("panel")
	if p.fixed != p.text {
		// A panel's windows are fixed all together, or stay as they are.
		rest := c.prices.Of(p.valued(p.fixed)).Plus(covered, -1)
		group := c.memo.Group(id + ".windows")
		group.Add(memo.Candidate{ID: id + ".variable", Usage: memo.Usage{CPUOps: rd.cpu(c.prices.Of(p.valued(p.text)))}})
		group.Add(memo.Candidate{ID: id + ".fixed", Inputs: outputs, Usage: memo.Usage{CPUOps: rd.cpu(rest)}})
		outputs = []memo.Input{group.Input()}
	}
	c.memo.Query(id, memo.PerSecond(p.perSecond()), outputs...)
}

// inputs adds a group for each outermost site that has a choice, and returns
// them with the work that they stand for.
func (c *chooser) inputs(sites []*site) (inputs []memo.Input, covered estimate.Work) {
	for _, at := range sites {
		inner, innerWork := c.inputs(at.children)
		if len(at.options) == 0 {
			inputs = append(inputs, inner...)
			covered = covered.Plus(innerWork, 1)
			continue
		}
		id := c.newID("site")
		group := c.memo.Group(id).Label(at.expr.String())
		own := at.reader.cpu(at.work.Plus(innerWork, -1))
		group.Add(memo.Candidate{ID: id + ".compute", Inputs: inner, Usage: memo.Usage{CPUOps: own}})
		for i, o := range at.options {
			read := memo.Candidate{ID: id + ".read" + strconv.Itoa(i), Label: o.text}
			read.Usage.CPUOps = at.reader.cpu(o.work.Plus(at.work, leastGain))
			for _, res := range o.results {
				if !res.exists { // A rule that exists is paid for whoever reads it.
					read.Inputs = append(read.Inputs, c.record(res))
				}
			}
			c.picks[read.ID] = func() { at.chosen = o }
			group.Add(read)
		}
		inputs = append(inputs, group.Input())
		covered = covered.Plus(at.work, 1)
	}
	return inputs, covered
}

// record adds the group of a new recording rule.
func (c *chooser) record(res *result) memo.Input {
	if c.memo.Has(res.name) {
		return c.memo.Group(res.name).Input()
	}
	group := c.memo.Group(res.name).Label(res.def.text)
	inputs, covered := c.inputs(res.def.sites)
	rule := memo.Candidate{ID: res.name + ".record", Keep: memo.KeepAlways, Inputs: inputs}
	rule.Usage = c.prices.storing(res.def.root, c.every)
	rule.Usage.CPUOps += res.def.cpu(c.prices.Of(res.def.root).Plus(covered, -1))
	if c.reach == fromDashboards {
		// It runs at its own interval, however often its readers do.
		rule.Timing = memo.AtIngestion
		rule.Usage.CPUOps /= c.every.Seconds()
	}
	if c.Options.MaxSeries != nil {
		rule.Usage.Resources = memo.Resources{Series: c.prices.series(res.def.root)}
		c.memo.Limit(Series, max(0, *c.Options.MaxSeries-c.Series))
	}
	return group.Add(rule).Input()
}
