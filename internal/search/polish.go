package search

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/par"
)

const (
	// A part of up to smallMILP edges goes to the solver as it is.
	smallMILP = 5000
	// Past largestMILP edges a solver would need several gigabytes.
	largestMILP = 250_000
	// The first neighbourhood has firstWidth edges for each node of the plan, and
	// each is wider than the last by widening.
	firstWidth, widening = 2, 3
)

// polish solves the MILP of a neighbourhood: the best plan, and the edges with
// the least slack. That falls apart even where the whole part does not. Each
// call takes more edges, until that is much of the part.
func (s *search) polish(ctx context.Context, p *part) ([]*part, error) {
	start, before := time.Now(), p.gap()
	p.width = max(firstWidth, widening*p.width)
	var slacks []float64
	for i, q := range p.space.Queries {
		for v, vertex := range q.Vertices {
			if vertex.Port {
				slacks = append(slacks, p.views[i].Slack[q.First[v]:q.First[v+1]]...)
			}
		}
	}
	edges := p.width * len(p.best.Nodes)
	if p.cut.Size() <= smallMILP || 2*edges > len(slacks) || 2*edges > largestMILP {
		p.space, p.stage = p.cut, proving
		return nil, nil
	}
	slices.Sort(slacks)
	choice := p.best.Choice()
	near, err := p.space.Restrict(ctx, contexts.Cut{Drop: p.slackAbove(slacks[edges]), Keep: choice, Threads: s.Threads})
	if err != nil {
		return nil, err
	}
	if widening*near.Size() > p.cut.Size() {
		p.space, p.stage = p.cut, proving
		return nil, nil
	}
	pieces, err := split(near, choice)
	if err != nil {
		return nil, err
	}
	brief, stop := context.WithTimeout(ctx, polishTime(ctx))
	defer stop()
	if err = s.solvePieces(brief, p, pieces); brief.Err() != nil && ctx.Err() == nil {
		p.width, err = largestMILP, nil // a wider one would be slower still
	}
	s.Logger.Debug("polish", "queries", len(p.space.Queries), "edges", near.Size(), "pieces", len(pieces),
		"cost", p.cost(), "gap", p.gap()/p.cost(), "took", time.Since(start))
	if err != nil || p.gap() > 0.9*before {
		return nil, err
	}
	return s.fix(ctx, p)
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
	errs := make([]error, len(pieces))
	stopped := par.For(ctx, s.Threads, len(pieces), func(i int) {
		piece := pieces[i]
		// A piece need not be solved more finely than the part's gap is worth.
		gap := max(p.allowance, p.gap()/100) / p.cost()
		if piece.cost() > 0 && choices(piece.space) {
			errs[i] = s.solve(ctx, piece, request{gap: gap, noBound: true})
		}
	})
	choice := dag.Choice{}
	for _, piece := range pieces {
		maps.Copy(choice, piece.best.Choice())
	}
	plan, err := planOf(p.space, choice)
	s.offer(p, plan, 0)
	return cmp.Or(err, cmp.Or(errs...), stopped)
}

// choices reports whether a space has more than one plan.
func choices(space *contexts.Space) bool {
	for _, q := range space.Queries {
		for v, vertex := range q.Vertices {
			if vertex.Port && len(q.Below(int32(v))) > 1 {
				return true
			}
		}
	}
	return false
}
