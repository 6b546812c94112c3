package search

import (
	"context"
	"errors"
	"math"

	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/lp"
)

// prover solves a part's own MILP, less the edges that reduced costs rule out. It uses the search's
// solver, or with second the best installed one: each proves some models far sooner than the other.
type prover struct{ second bool }

func (w prover) share(p *part) (share float64) {
	switch {
	case p.best == nil || p.ranking == nil && p.graph == nil && !p.coasts || p.edges > largestMILP:
		return 0
	case p.relaxation == nil && p.graph == nil:
		share = 8
	case p.edges <= smallMILP:
		share = 2
	default:
		share = 0.5
	}
	if w.second {
		return share / 2
	}
	return share
}

func (w prover) run(ctx context.Context, j *job) (err error) {
	solver := j.Solver
	if w.second {
		if solver = j.secondSolver(); solver == nil {
			return nil
		}
	}
	for {
		m := milp{job: j, space: j.part.space, best: j.best(), gap: j.part.share, whole: true}
		if j.part.ranking != nil {
			if m.space, err = j.part.ranking.within(ctx, m.best, 0, 1); err != nil {
				return err
			}
		}
		m.bound = j.part.bound
		if err := m.solve(ctx, solver); !errors.Is(err, errOutdone) && (err != nil || !j.closed()) {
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
