package search

import (
	"context"
	"errors"
	"math"

	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/lp"
)

// prover solves a part's own MILP, less the edges that reduced costs rule out.
type prover struct{}

func (prover) share(p *part) float64 {
	switch {
	case p.best == nil || p.ranking == nil && p.graph == nil && !p.coasts || p.edges > largestMILP:
		return 0
	case p.relaxation == nil && p.graph == nil:
		return 8
	case p.proving < modelAfter*int64(p.edges):
		return 0
	case p.edges <= quickMILP, p.edges <= modestMILP && len(p.space.Checker.Limits) > 0 && p.proving > 3*modelAfter*int64(p.edges):
		return 24
	case p.edges <= smallMILP:
		return 1
	}
	return 0.5
}

func (prover) run(ctx context.Context, j *job) (err error) {
	for {
		m := milp{job: j, space: j.part.space, best: j.best(), bound: j.part.bound, gap: j.part.share, whole: true}
		if j.part.ranking != nil {
			if m.space, err = j.part.ranking.within(ctx, m.best, 0); err != nil {
				return err
			}
		}
		if err := m.solveOnAny(ctx); !errors.Is(err, errOutdone) && (err != nil || !j.closed()) {
			return ctx.Err()
		}
		// It goes on if another worker's plan has outdone its own, or the part's share of the gap has shrunk.
		if err := work.Pause(ctx, 0); err != nil {
			return err
		}
	}
}

// secondSolver is nil if a solver was named, or only the built-in one is there.
func (s *search) secondSolver() lp.Solver {
	if s.second == nil {
		return nil
	}
	return s.second()
}

// wholeModel is a baseline: the MILP of the whole memo, solved once.
type wholeModel struct{}

func (wholeModel) share(*part) float64 { return 1 }

func (wholeModel) run(ctx context.Context, j *job) error {
	m := milp{job: j, space: j.part.space, best: j.best(), gap: math.Max(j.part.share, j.Gap*(1-gapMargin)), whole: true}
	return m.solveOnAny(ctx)
}
