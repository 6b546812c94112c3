package search

import (
	"cmp"
	"context"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/par"
)

const (
	// A part of up to smallMILP edges goes to the solver as it is, and so does one of
	// up to modestMILP whose relative gap is below worthPolishing.
	smallMILP, modestMILP = 5000, 30_000
	worthPolishing        = 1e-4
	// The first neighbourhood has firstWidth edges for each node of the plan, and
	// each is wider than the last by widening.
	firstWidth, widening = 2, 3
	// Edges are fixed again if a neighbourhood leaves no more than worthFixing of the gap.
	worthFixing = 0.9
)

// polish solves the MILP of a neighbourhood: the best plan, and the edges of least
// reduced cost. That falls apart even where the whole part does not. Each call
// takes more edges, until that is much of the part.
func (s *search) polish(ctx context.Context, p *part) ([]*part, error) {
	start, before := time.Now(), p.gap()
	p.width = max(firstWidth, widening*p.width)
	near, err := s.neighbourhood(ctx, p)
	if err != nil {
		return nil, err
	}
	if near == nil {
		p.space = p.cut
		p.stage = proving
		return nil, nil
	}
	pieces, err := split(near, p.best)
	if err != nil {
		return nil, err
	}
	brief, stop := context.WithTimeout(ctx, polishTime(ctx))
	defer stop()
	err = s.solvePieces(brief, p, pieces)
	if brief.Err() != nil && ctx.Err() == nil {
		p.width = largestMILP // a wider one would be slower still
		err = nil
	}
	s.Logger.Debug("polish", "queries", len(p.space.Queries), "edges", near.Size(), "pieces", len(pieces),
		"cost", p.cost(), "gap", p.gap()/p.cost(), "took", time.Since(start))
	if err != nil || p.gap() > worthFixing*before {
		return nil, err
	}
	return s.fix(ctx, p)
}

// neighbourhood is nil if the part had better go to the solver as it is.
func (s *search) neighbourhood(ctx context.Context, p *part) (*contexts.Space, error) {
	size := p.cut.Size()
	if size <= smallMILP || size <= modestMILP && p.gap() < worthPolishing*p.cost() || 2*p.width*len(p.best.Runs) > largestMILP {
		return nil, nil
	}
	near, err := p.ranking.near(ctx, p.best, p.width, s.Threads)
	if near == nil || widening*near.Size() > size {
		return nil, err
	}
	return near, nil
}

// polishTime keeps a hard neighbourhood from taking the time of the proof.
func polishTime(ctx context.Context) time.Duration {
	const longest = 20 * time.Second
	if deadline, ok := ctx.Deadline(); ok {
		return min(longest, time.Until(deadline)/4)
	}
	return longest
}

// solvePieces offers p what the pieces' MILPs make of its plan, even if ctx ends.
func (s *search) solvePieces(ctx context.Context, p *part, pieces []*part) error {
	// A piece need not be solved more finely than the part's gap is worth.
	gap := max(p.allowance(), p.gap()/100) / p.cost()
	errs := make([]error, len(pieces))
	stopped := par.For(ctx, s.Threads, len(pieces), func(i int) {
		if piece := pieces[i]; piece.cost() > 0 && hasChoice(piece.space) {
			errs[i] = s.solve(ctx, piece, request{gap: gap, noBound: true})
		}
	})
	plans := make([]*check.Plan, len(pieces))
	for i, piece := range pieces {
		plans[i] = piece.best
	}
	if g := join(p.space.Index, plans); g != nil {
		s.offer(p, p.space.Checker.Evaluate(g), 0)
	}
	return cmp.Or(cmp.Or(errs...), stopped)
}
