package search

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"sync"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/route"
)

// divider is for a part that only a few queries hold together, as a ratio does two metrics. It solves
// the pieces of those queries apart, which gives a bound, and joins their plans. Where that loses too much or is
// illegal, it makes the query whole again, and solves the components that this changes.
type divider struct{}

// At a loose gap, the Lagrangian relaxation runs first: it often reaches that by itself.
func (divider) share(p *part) float64 {
	return when(p.best != nil && p.divisions != nil && (p.share < worthPolishing || p.ranking != nil), 1)
}

// offerDivisions lets the divider take the large parts that have no limit, which would tie all pieces together. Their
// pieces are posed together, as that copies the list of queries.
func (s *search) offerDivisions(space *contexts.Space) {
	large := space.With(space.Checker.With(nil, nil), nil)
	divisions := sync.OnceValues(large.Divide)
	for _, p := range s.parts {
		if c := p.space.Checker; p.edges > s.leastDivided && c.Objective.Name() == "" && len(c.Limits) == 0 {
			large.Queries, p.divisions = append(large.Queries, p.space.Queries...), divisions
		}
	}
}

// division is the state of that search.
type division struct {
	*job
	// cut has the queries that are still in pieces, and wholeOf the query of each piece.
	cut     map[int32]contexts.Division
	wholeOf map[int32]int32
	checker *check.Checker
	// relaxed is the latest plan of the pieces, and joined the same choices for whole queries, which may be illegal.
	relaxed, joined *check.Plan
}

func (divider) run(ctx context.Context, j *job) error {
	divisions, checker := j.part.divisions()
	d := division{job: j, checker: checker, joined: j.best(), cut: map[int32]contexts.Division{}, wholeOf: map[int32]int32{}}
	for _, q := range j.part.space.Queries {
		for _, piece := range divisions[q.ID].Pieces {
			d.cut[q.ID], d.wholeOf[piece.ID] = divisions[q.ID], q.ID
			work.Owe(ctx, ticksToExpand*len(piece.To))
		}
	}
	var solved []Bounded
	for round := 0; round < divisionRounds && len(d.cut) > 0 && !j.closed(); round++ {
		open, settled := d.reopen(solved)
		if open == nil {
			break
		}
		out, err := d.solve(ctx, open, settled)
		if err != nil || out.Stopped != nil {
			return cmp.Or(err, ctx.Err())
		}
		solved = out.Parts
		if d.relaxed == nil || !d.mend() {
			break
		}
	}
	return ctx.Err()
}

// reopen returns the space of the components that are still to be solved, and the solved parts of
// the others. The space is nil if one component is most of the part, since dividing then gains nothing.
func (d *division) reopen(solved []Bounded) (open *contexts.Space, settled []Bounded) {
	var queries []*contexts.Query
	for _, q := range d.part.space.Queries {
		if division, ok := d.cut[q.ID]; ok {
			queries = append(queries, division.Pieces...)
		} else {
			queries = append(queries, q)
		}
	}
	components := d.part.space.With(d.checker.With(nil, d.part.space.Checker.Constraints), queries).Components()
	if largest := components[0].Size(); largest > max(leastDivided/2, int(worthDividing*float64(d.part.edges))) {
		return nil, nil
	}
	partOf := map[int32]int{}
	for k, b := range solved {
		for _, root := range b.Plan.Roots {
			partOf[root.Query] = k + 1
		}
	}
	var constraints []check.Constraint
	queries, stands := nil, make([]bool, len(solved))
	for _, component := range components {
		if slices.ContainsFunc(component.Queries, func(q *contexts.Query) bool { return partOf[q.ID] == 0 }) {
			queries, constraints = append(queries, component.Queries...), append(constraints, component.Checker.Constraints...)
			continue
		}
		for _, q := range component.Queries {
			if k := partOf[q.ID] - 1; !stands[k] {
				settled, stands[k] = append(settled, solved[k]), true
			}
		}
	}
	return d.part.space.With(d.checker.With(nil, constraints), queries), settled
}

// solve searches the pieces' problem until that is closed. It gives up on a long search once the best whole plan
// is dearer than the pieces' by much of their gap, as more work on them could not close the part.
func (d *division) solve(ctx context.Context, open *contexts.Space, settled []Bounded) (*Outcome, error) {
	above := 0.0
	for _, q := range d.part.space.Queries {
		above += d.cut[q.ID].Above
	}
	opts, start := d.Exactly(), d.joined
	opts.Gap, opts.Settled, opts.Logger = max(d.part.share/2, agreement), settled, slog.New(slog.DiscardHandler)
	opts.Start = func(q int32, at plan.Slot) int32 {
		if whole, ok := d.wholeOf[q]; ok && at.Context.Kind() == plan.InQuery {
			at.Context = plan.QueryContext(whole)
		}
		return start.Choice(q, at)
	}
	inner := d.inner(open.Checker, opts)
	// A plan is joined if it is cheaper than the last by much of the gap, and the work has grown by half: joining checks it whole.
	lastCost, lastSpent := math.Inf(1), int64(0)
	inner.Progress = func(cost, bound float64, build func() *plan.Graph) {
		d.prove((bound + above) * (1 - rounding))
		if lastCost-cost > muchOfGap*(cost-bound) && inner.spent >= lastSpent+lastSpent/2 {
			lastCost, lastSpent = cost, inner.spent
			d.join(ctx, build())
		}
	}
	inner.Enough = func(cost, bound float64) bool {
		lost := d.cost() - above - lastCost
		return d.closed() || inner.spent > dividedTicks*int64(d.part.edges) && lost > muchOfGap*(cost-bound)
	}
	out, err := inner.minimizeIn(ctx, open)
	d.post(func() { d.stats.addSolves(inner.stats) })
	if err == nil && out.Plan != nil {
		d.join(ctx, out.Plan.Graph)
		if inner.cost-inner.bound > opts.Gap*inner.cost {
			out.Parts = nil // none is settled
		}
	}
	return out, err
}

// join offers the plan that makes the choices of the pieces' plan, repaired if need be.
func (d *division) join(ctx context.Context, pieces *plan.Graph) {
	if pieces == nil {
		return
	}
	joined, err := d.part.space.Checker.Plan(d.part.space.IDs(), func(q int32, at plan.Slot) int32 {
		division, ok := d.cut[q]
		if !ok || at.Context.Kind() != plan.InQuery {
			return pieces.Choice(q, at)
		}
		for _, piece := range division.Pieces {
			if candidate := pieces.Choice(q, plan.Slot{Context: plan.QueryContext(piece.ID), Group: at.Group}); candidate >= 0 {
				return candidate
			}
		}
		return d.part.best.Choice(q, at) // a run above the pieces, which every plan has
	})
	if err != nil {
		return
	}
	d.relaxed, d.joined = d.checker.Evaluate(pieces), joined
	work.Owe(ctx, 3*ticksToCheck*len(joined.Runs))
	if d.offer(joined); joined.Err() == nil {
		return
	}
	if table, err := d.edgeCosts(ctx); err == nil { // it fails only once ctx has ended
		d.offer(route.New(table).Resume(ctx, joined.Choice))
	}
}

// mend makes whole the queries that are illegal as joined, and those that lose most, until the
// rest fit in the gap. It reports whether there were any.
func (d *division) mend() bool {
	before, losses := len(d.cut), map[int32]float64{}
	for _, v := range d.joined.Violations {
		delete(d.cut, v.Query)
		if v.Rule == check.IncompatibleOutputs {
			for _, q := range d.joined.Runs[v.Run].Queries {
				delete(d.cut, q)
			}
		}
	}
	// A query's loss is the cost of its pieces' memory, held while they wait for each other.
	for _, root := range d.relaxed.Roots {
		whole, ok := d.wholeOf[root.Query]
		if !ok {
			continue
		}
		late := d.joined.Bill.LatencyMS[whole] - d.relaxed.Bill.LatencyMS[root.Query]
		for _, n := range root.Runs {
			if c := d.relaxed.Candidate(n); c.AtQuery() {
				losses[whole] += d.relaxed.Bill.Nodes[n].PerSecond * d.checker.Cost.Held(c.Candidate) * late
			}
		}
	}
	ids := d.part.space.IDs()
	slices.SortStableFunc(ids, func(a, b int32) int { return cmp.Compare(losses[a], losses[b]) })
	spare := d.allowance() / 4
	for _, id := range ids {
		if spare -= losses[id]; spare < 0 {
			delete(d.cut, id)
		}
	}
	return len(d.cut) < before
}
