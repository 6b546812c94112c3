package search

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// decomposer is Dantzig-Wolfe decomposition, for a part that only a few limits hold together. With a price in place of each limit, the part
// falls into blocks, whose search is quick and gives a bound. A master problem then takes one known plan for each
// block, within the limits. Its LP gives the next prices, and its integer solution a plan.
type decomposer struct{}

func (decomposer) share(p *part) float64 {
	c := p.space.Checker
	priced := c.Objective.Name() == "" && len(c.Limits) > 0 && len(c.Limits) <= mostPriced &&
		!slices.ContainsFunc(c.Limits, func(l check.Limit) bool { return l.Formula.Name() == memo.MeanLatency || l.Amount == 0 })
	return when(priced && p.decomposes && p.best != nil, 1)
}

// decomposition is the state of that search.
type decomposition struct {
	*job
	limits []check.Limit
	// blocks have the queries of each, and columns their known plans, each costed with no price.
	blocks  [][]int32
	columns [][]*check.Plan
	// prices is by limit.
	prices []float64
}

func (decomposer) run(ctx context.Context, j *job) error {
	p := j.part
	defer j.post(func() { p.decomposes = false })
	d := decomposition{job: j, limits: p.space.Checker.Limits}
	for k, limit := range d.limits {
		// The router's price is far too high where it had trouble with a limit.
		most := j.cost() / limit.Amount / float64(len(d.limits))
		d.prices = append(d.prices, min(max(p.prices[k+1], firstWorth*most), most))
	}
	blocks := d.priced().Components()
	if float64(blocks[0].Size()) > worthDividing*float64(p.edges) {
		return nil
	}
	for _, block := range blocks {
		d.blocks, d.columns = append(d.blocks, block.IDs()), append(d.columns, nil)
	}
	d.addColumns(ctx, j.best().Graph)
	plans := []*plan.Graph{j.best().Graph}
	for round := 0; round < pricingRounds && !j.closed(); round++ {
		gap := max(j.allowance()/2, j.gap()*pricingShare)
		found, err := d.solveBlocks(ctx, plans[len(plans)-1], gap)
		if found == nil || err != nil {
			return cmp.Or(err, ctx.Err())
		}
		plans = append(plans, found)
		d.addColumns(ctx, found)
		// No prices can raise the bound above the master's LP.
		if most := d.solveMaster(ctx); most-max(j.proven, p.bound) < max(j.allowance()/2, j.gap()*worthPricing) {
			break
		}
	}
	if j.closed() {
		return nil
	}
	return d.recombine(ctx, plans[max(1, len(plans)-recombined):])
}

// recombine solves the MILP of the edges that some plans or the best take. The master cannot mix two plans within a block.
func (d *decomposition) recombine(ctx context.Context, plans []*plan.Graph) error {
	space, best := d.part.space, d.best()
	near, err := restrict(ctx, space, contexts.Cut{Keep: best.Graph, Drop: func(i int) []bool {
		q := space.Queries[i]
		drop := slices.Repeat([]bool{true}, len(q.To))
		for _, g := range plans {
			space.Follow(&q.Graph, g, func(_, e int32) { drop[e] = false })
		}
		return drop
	}})
	if err == nil {
		best, _, err = d.solvePieces(ctx, near, best, max(d.allowance()/2, d.gap()*pricingShare)/d.cost(), pricingTicks*int64(d.part.edges))
		d.offer(best)
	}
	return err
}

// priced is the part's space, at the present prices.
func (d *decomposition) priced() *contexts.Space {
	space := d.part.space
	return space.With(space.Checker.Priced(d.prices), space.Queries)
}

// solveBlocks searches at the present prices, to an absolute gap. It returns the plan, or nil.
func (d *decomposition) solveBlocks(ctx context.Context, start *plan.Graph, gap float64) (*plan.Graph, error) {
	worth := 0.0
	for k, limit := range d.limits {
		worth += d.prices[k] * limit.Most()
	}
	space, opts := d.priced(), d.Exactly()
	opts.Gap, opts.Start, opts.Logger = max(gap/(d.cost()+worth), agreement), start.Choice, slog.New(slog.DiscardHandler)
	inner := d.inner(space.Checker, opts)
	inner.leastDivided = d.leastDivided
	inner.Progress = func(_, bound float64, _ func() *plan.Graph) { d.prove(bound - worth - rounding*(bound+worth)) }
	inner.Enough = func(float64, float64) bool {
		return d.closed() || inner.plans != nil && inner.spent > pricingTicks*int64(d.part.edges)
	}
	out, err := inner.minimizeIn(ctx, space)
	d.post(func() { d.stats.addSolves(inner.stats) })
	if err != nil || out.Plan == nil {
		return nil, err
	}
	return out.Plan.Graph, nil
}

// addColumns takes each block's share of a plan, unless a known one is as good in every way.
func (d *decomposition) addColumns(ctx context.Context, whole *plan.Graph) {
	checker := d.part.space.Checker.With(d.limits, nil)
	for b, queries := range d.blocks {
		column, err := checker.Plan(queries, whole.Choice)
		covers := func(known *check.Plan) bool {
			for k, use := range known.Use {
				if use > column.Use[k] {
					return false
				}
			}
			return known.Objective <= column.Objective
		}
		if err == nil && !slices.ContainsFunc(d.columns[b], covers) {
			d.columns[b] = append(d.columns[b], column)
		}
	}
	work.Owe(ctx, ticksToCheck*len(whole.Runs))
}

// solveMaster offers the best mix of the columns, and sets the next prices. It returns the value of the LP, or 0.
func (d *decomposition) solveMaster(ctx context.Context) float64 {
	m, scale := lp.NewModel("master"), d.cost()
	var rows []lp.Row
	var excess []lp.Var
	for k, limit := range d.limits {
		rows = append(rows, m.AddRow("limit", -lp.Inf, 1))
		// The cost of an excess caps the next price, and so keeps it near those that have been tried.
		excess = append(excess, m.AddColumn("excess", priceGrowth*d.prices[k]*limit.Amount/scale, 0, lp.Inf, rows[k].Times(-1)))
	}
	var picks []lp.Var
	columns := slices.Concat(d.columns...)
	for _, block := range d.columns {
		one := m.AddRow("block", 1, 1)
		for _, column := range block {
			entries := []lp.Entry{one.Times(1)}
			for k, limit := range d.limits {
				entries = append(entries, rows[k].Times(column.Use[k]/limit.Amount))
			}
			picks = append(picks, m.AddColumn("plan", column.Objective/scale, 0, 1, entries...))
		}
	}
	relaxed := solveSmall(ctx, m)
	if relaxed == nil || relaxed.Duals == nil {
		return 0
	}
	most := relaxed.Objective * scale
	for k, limit := range d.limits {
		d.prices[k] = max(-relaxed.Dual(rows[k])*scale/limit.Amount, d.prices[k]/priceGrowth)
		if relaxed.Value(excess[k]) > 0 {
			most = math.Inf(1)
		}
		m.SetBounds(excess[k], 0, 0)
	}
	for _, pick := range picks {
		m.SetInteger(pick, true)
	}
	if mixed := solveSmall(ctx, m); mixed != nil {
		var plans []*check.Plan
		for c, pick := range picks {
			if mixed.Value(pick) > 0.5 {
				plans = append(plans, columns[c])
			}
		}
		if g := join(d.part.space.Index, plans); g != nil {
			work.Owe(ctx, 2*ticksToCheck*len(g.Runs))
			d.offer(d.part.space.Checker.Evaluate(g))
		}
	}
	return most
}

// solveSmall returns a result with a point, or nil.
func solveSmall(ctx context.Context, m *lp.Model) *lp.Result {
	res, err := lp.Solve(ctx, m, builtin.New(), lp.Options{Gap: masterGap, NodeLimit: masterNodes})
	if err != nil || !res.HasPoint() {
		return nil
	}
	work.Owe(ctx, int64(res.Work*work.Unit))
	return res
}
