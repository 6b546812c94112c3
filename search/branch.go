package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/coplan/coplan/search/internal/edgecost"
	"github.com/coplan/coplan/search/internal/lagrange"
	"github.com/coplan/coplan/search/internal/pricing"
)

// brancher closes the gap that is due to fractional sharing, by branch and bound on the relaxation. Solvers
// are slow at that: each LP costs them as much as hundreds of steps.
type brancher struct{}

func (p *part) worthBranching(r *lagrange.Relaxation) bool {
	return !p.branched && p.gapAbove(worthBranching) && r.Complete() && p.edges <= largestBranched
}

func (brancher) share(p *part) float64 {
	annealing := p.annealsRanked() && p.gapAbove(worthRefining) && p.proving < annealedFirst*int64(p.edges)
	return when(p.relaxation != nil && !p.refining && !annealing, 8)
}

func (brancher) run(ctx context.Context, j *job) error {
	p := j.part
	defer j.post(func() { p.planner, p.relaxation, p.branched = nil, nil, true })
	planner, r := p.planner, p.relaxation
	// Cooling stopped by the gap as it then was. After better plans, it has more to give. The refiner
	// clears relaxedGap, so a finer relaxation, which may not be fit to rank, never comes here.
	if j.cost()-r.Bound() < worthFixing*p.relaxedGap {
		if err := j.cool(ctx, r, planner); err != nil {
			return err
		}
		ranking, err := rank(ctx, r)
		if err != nil {
			return err
		}
		j.post(func() { p.ranking = ranking })
	}
	cheapest, surplus := planner.EdgeCost(j.best().Graph)
	if r.Priced() {
		cheapest += surplus
	}
	if j.cost()-cheapest > j.gap()/10 {
		return nil // it could not come near the plan's cost
	}
	return r.Branch(ctx, cheapest, j.allowance()/2, lagrange.Watcher{
		Found:     func() { j.guide(ctx, r, planner) },
		Bound:     j.prove,
		Cutoff:    j.cost,
		Support:   func(s lagrange.Support) { j.post(func() { p.addSupport(s) }) },
		MostBytes: j.memory.tree(),
	})
}

// refiner makes the relaxation finer, where much of the gap may be due to what edge costs cannot see. It prices
// some runs as a whole, and holds some queries to their latency limits. The brancher gets that
// relaxation if it is tighter by enough to make up for its slower steps.
type refiner struct{}

func (refiner) share(p *part) float64 {
	return when(p.refining, 1)
}

func (refiner) run(ctx context.Context, j *job) error {
	p, coarse, planner := j.part, j.part.relaxation, j.part.planner
	defer j.post(func() { p.refining = false })
	opts := lagrange.Options{Priced: pricing.Find(p.space), Unfolded: lagrange.LatencyBound(p.space)}
	if len(opts.Priced)+len(opts.Unfolded) == 0 {
		return nil
	}
	planner.Priced = opts.Priced
	j.offer(planner.Improve(ctx, j.best()))
	table, err := edgecost.NewWithout(ctx, p.space, pricing.Vertices(opts.Priced))
	if err != nil {
		return err
	}
	opts.Prices, opts.Grain = j.firstPrices(planner), grainShare*j.gap()/float64(len(j.best().Runs))
	fine, err := lagrange.New(ctx, table, opts)
	if err == nil {
		err = j.cool(ctx, fine, planner)
	}
	if err != nil {
		return err
	}
	if fine.Bound() > p.ranking.floor && len(opts.Unfolded) == 0 {
		ranking, err := rank(ctx, fine)
		if err != nil {
			return err
		}
		j.post(func() { p.ranking, p.relaxedGap = ranking, 0 })
	}
	if fine.Bound()-coarse.Bound() > worthKeeping*(j.cost()-coarse.Bound()) {
		j.post(func() { p.relaxation, p.relaxedGap = fine, 0 })
	} else {
		planner.Priced = nil
	}
	return nil
}

// addSupport keeps the most promising supports, each once.
func (p *part) addSupport(next lagrange.Support) {
	if k := slices.IndexFunc(p.supports, func(s lagrange.Support) bool { return slices.Equal(s.Idle, next.Idle) }); k >= 0 {
		p.supports[k].Estimate = min(p.supports[k].Estimate, next.Estimate)
	} else if len(next.Idle) > 0 {
		p.supports = append(p.supports, next)
	}
	slices.SortStableFunc(p.supports, func(a, b lagrange.Support) int { return cmp.Compare(a.Estimate, b.Estimate) })
	p.supports = p.supports[:min(len(p.supports), mostSupports)]
}
