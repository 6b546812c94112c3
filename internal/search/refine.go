package search

import (
	"context"
	"time"

	"github.com/coplan/coplan/internal/search/edgecost"
	"github.com/coplan/coplan/internal/search/lagrange"
	"github.com/coplan/coplan/internal/search/pricing"
	"github.com/coplan/coplan/internal/search/route"
)

const (
	// A finer relaxation is tried if the relative gap is over worthRefining and the
	// part has over tinyMILP edges. Solvers are quicker at the rest.
	worthRefining, tinyMILP = 0.01, 300
	// Its levels may lose about grainShare of the gap to rounding.
	grainShare = 0.05
	// Its steps are slower, so it is branched on only if it closes worthKeeping of the gap.
	worthKeeping = 0.1
)

// refineAndFix is the stage of a part whose relaxation leaves much of a gap.
func (s *search) refineAndFix(ctx context.Context, p *part) ([]*part, error) {
	defer s.stats.spent(&s.stats.Solve, time.Now())
	r, planner := p.relaxation, p.planner
	p.relaxation, p.planner = nil, nil
	p.stage = polishing
	if err := s.annealNear(ctx, p); err != nil {
		return nil, err
	}
	if err := s.refine(ctx, p, r, planner); err != nil {
		return nil, err
	}
	if p.closed() && !s.keepTies {
		p.stage = bounding // in case the allowance shrinks
		return nil, nil
	}
	return s.fix(ctx, p)
}

// refine works on the gap that a relaxation leaves: by a finer one, if much of it may be
// due to what edge costs cannot see; and by branching.
func (s *search) refine(ctx context.Context, p *part, r *lagrange.Relaxation, planner *route.Planner) error {
	if p.closed() || p.gap() < worthBranching*p.cost() {
		return nil
	}
	var opts lagrange.Options
	if p.gap() > worthRefining*p.cost() && p.space.Size() > tinyMILP {
		opts = lagrange.Options{Priced: pricing.Find(p.space), Hurried: lagrange.Hurried(p.space)}
	}
	if len(opts.Priced)+len(opts.Hurried) == 0 {
		return s.branch(ctx, p, r, planner)
	}
	planner.Priced = opts.Priced
	s.offer(p, planner.Improve(ctx, p.best), 0)
	finer, err := s.relaxFinely(ctx, p, opts, planner)
	if err != nil {
		return err
	}
	if finer.Bound()-r.Bound() > worthKeeping*(p.cost()-r.Bound()) {
		return s.branch(ctx, p, finer, planner)
	}
	planner.Priced = nil
	return s.branch(ctx, p, r, planner)
}

// relaxFinely returns a cooled relaxation that prices some runs as a whole, and holds some
// queries to their latency limits.
func (s *search) relaxFinely(ctx context.Context, p *part, opts lagrange.Options, planner *route.Planner) (*lagrange.Relaxation, error) {
	start := time.Now()
	table, err := edgecost.NewWithout(ctx, p.space, pricing.Vertices(opts.Priced))
	if err != nil {
		return nil, err
	}
	opts.Prices = p.firstPrices()
	opts.Threads = s.Threads
	opts.Grain = grainShare * p.gap() / float64(len(p.best.Runs))
	r, err := lagrange.New(ctx, table, opts)
	if err != nil {
		return nil, err
	}
	steps, err := s.anneal(ctx, p, r, planner)
	s.Logger.Debug("refine", "queries", len(p.space.Queries), "priced", len(opts.Priced), "hurried", len(opts.Hurried), "steps", steps,
		"cost", p.cost(), "gap", p.gap()/p.cost(), "took", time.Since(start))
	if err == nil && r.Bound() > p.ranking.floor && len(opts.Hurried) == 0 {
		p.ranking, err = rank(ctx, r)
	}
	return r, err
}
