package search

import (
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/search/pricing"
	"github.com/coplan/coplan/internal/search/route"
)

// The first cycle of annealing is one run, in a neighbourhood of firstAnnealed edges for
// each node of the plan. Each cycle is half as long and half as wide again.
const firstAnnealed = 12

// annealRoutes anneals in cycles, each from the best plan so far.
func annealRoutes(_ context.Context, _ *search, p *part) (improver, error) {
	space, ranking, prices := p.space, p.ranking, slices.Clone(p.prices)
	var annealer *route.Annealer
	runs, width := 0, firstAnnealed
	return func(ctx context.Context, best *check.Plan) *check.Plan {
		if annealer == nil || annealer.Done() {
			near := space
			if ranking != nil {
				if smaller, _ := ranking.near(ctx, best, width, 1); smaller != nil && smaller.Size() < space.Size() {
					near = smaller
				}
			}
			planner, err := newPlanner(ctx, near)
			if err != nil {
				return nil // ctx has ended
			}
			copy(planner.Prices, prices)
			runs += 1 + runs/2
			width = min(width+width/2, largestMILP)
			annealer = planner.NewAnnealer(best, runs)
		}
		return annealer.Run(ctx, best)
	}, nil
}

// recastScans gives shared scans new windows and readers.
func recastScans(ctx context.Context, _ *search, p *part) (improver, error) {
	scans := pricing.Scans(p.space)
	if len(scans) == 0 {
		return nil, nil
	}
	planner, err := newPlanner(ctx, p.space)
	if err != nil {
		return nil, err
	}
	copy(planner.Prices, p.prices)
	planner.Priced = scans
	return planner.NewRecaster().Run, nil
}

// surveys are tried once, on a part whose gap is large. A solver's heuristics see what
// edge costs cannot, and the baselines now and then find what annealing has not.
func (s *search) surveys(p *part) []improver {
	s.mu.Lock()
	space, wide := p.space, p.gap() > worthRefining*p.cost()
	s.mu.Unlock()
	if !wide {
		return nil
	}
	var surveys []improver
	if p.stage != proving && space.Size() <= smallMILP {
		surveys = append(surveys, func(ctx context.Context, best *check.Plan) *check.Plan {
			return s.solveForPlan(ctx, space, best, worthBranching)
		})
	}
	baseline := func(find func(context.Context, *route.Planner) *check.Plan) {
		surveys = append(surveys, func(ctx context.Context, _ *check.Plan) *check.Plan {
			planner, err := newPlanner(ctx, space)
			if err != nil {
				return nil // ctx has ended
			}
			return find(ctx, planner)
		})
	}
	if len(space.Checker.Limits) > 0 {
		baseline(func(ctx context.Context, r *route.Planner) *check.Plan { return r.Benefit(ctx) })
	}
	baseline(func(ctx context.Context, r *route.Planner) *check.Plan {
		return r.Share(ctx, r.Alone(ctx), math.MaxInt32)
	})
	baseline(func(ctx context.Context, r *route.Planner) *check.Plan { return r.Label(ctx, r.Alone(ctx)) })
	return surveys
}

// solveForPlan returns the best plan that a solver finds in a space, or the one that it had.
func (s *search) solveForPlan(ctx context.Context, space *contexts.Space, from *check.Plan, gap float64) *check.Plan {
	trial := &part{space: space, best: from}
	_ = s.solve(ctx, trial, request{gap: gap, noBound: true, untimed: true}) // the proof reports what fails
	return trial.best
}

// forATurn keeps a survey from taking the time of the other improvers.
func forATurn(survey improver) improver {
	return func(ctx context.Context, best *check.Plan) *check.Plan {
		brief, stop := context.WithTimeout(ctx, turn)
		defer stop()
		return survey(brief, best)
	}
}
