package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/domain"
	"github.com/coplan/coplan/lp/internal/simplex"
)

const (
	// reliability is how many observations of each branch make a pseudocost trusted.
	reliability = 4
	// lookahead is how many trials in a row may fail to better the best candidate.
	lookahead = 8
	// trialIterations limits the simplex iterations of one trial.
	trialIterations = 200
)

// mean is a running average.
type mean struct{ total, count float64 }

func (m mean) or(fallback float64) float64 {
	if m.count == 0 {
		return fallback
	}
	return m.total / m.count
}

// pseudocosts are the objective's gains per unit of branching down [0] and up [1].
type pseudocosts struct {
	byVariable [][2]mean
	overall    [2]mean
}

func newPseudocosts(n int) pseudocosts { return pseudocosts{byVariable: make([][2]mean, n)} }

func (p *pseudocosts) learn(branch domain.Change, gain float64) {
	side := 1
	if branch.Upper {
		side = 0
	}
	for _, m := range []*mean{&p.byVariable[branch.Var][side], &p.overall[side]} {
		m.total, m.count = m.total+max(gain, 0), m.count+1
	}
}

// gains estimates what the branches on variable j at x add to the objective.
func (p *pseudocosts) gains(j int32, x float64) (below, above float64) {
	own, f := &p.byVariable[j], x-math.Floor(x)
	return f * own[0].or(p.overall[0].or(1)), (1 - f) * own[1].or(p.overall[1].or(1))
}

func (p *pseudocosts) reliable(j int32) bool {
	return min(p.byVariable[j][0].count, p.byVariable[j][1].count) >= reliability
}

// branching is a variable with the gains and proven bounds of its two branches.
type branching struct {
	variable    int32
	gain, bound [2]float64
}

func (b branching) score() float64 {
	least := 1e-6 + 1e-6*(b.gain[0]+b.gain[1])
	return max(b.gain[0], least) * max(b.gain[1], least)
}

// chooseBranch is reliability branching: it ranks the candidates by their
// pseudocosts, and tries those whose pseudocosts are not yet trusted. If a
// trial rules out a branch, it returns the other one as forced instead.
func (s *search) chooseBranch(candidates []int32, objective float64) (best branching, forced []domain.Change) {
	ranked := make([]branching, len(candidates))
	for k, j := range candidates {
		below, above := s.costs.gains(j, s.x[j])
		ranked[k] = branching{j, [2]float64{below, above}, [2]float64{-inf, -inf}}
	}
	slices.SortStableFunc(ranked, func(a, b branching) int { return cmp.Compare(b.score(), a.score()) })
	saved, failures := false, 0
	for k, b := range ranked {
		if !s.costs.reliable(b.variable) && s.affordsTrials() {
			if !saved {
				s.lp.Save()
				saved = true
			}
			if c, ok := s.tryBranches(&b, objective); ok {
				forced = append(forced, c)
			}
		}
		if failures++; k == 0 || b.score() > best.score() {
			best, failures = b, 0
		}
		if failures >= lookahead || len(forced) > 0 {
			break
		}
	}
	return best, forced
}

func (s *search) affordsTrials() bool {
	allowance := 20_000
	if s.opts.depth > 0 {
		allowance = 500
	}
	return s.effort.trials < allowance+(s.lp.Iterations-s.effort.trials)/2 && !s.meter.Stopped()
}

// tryBranches solves both branches of b for a few iterations, from the saved basis.
func (s *search) tryBranches(b *branching, objective float64) (forced domain.Change, ok bool) {
	j, x := b.variable, s.x[b.variable]
	branches := [2]domain.Change{down(j, x), up(j, x)}
	for side, c := range branches {
		bound := s.trial(c)
		if bound < inf && bound > -inf && math.Abs(c.Value-x) > integerTolerance {
			s.costs.learn(c, (bound-objective)/math.Abs(c.Value-x))
		}
		if s.prunes(bound) {
			return branches[1-side], true
		}
		b.bound[side], b.gain[side] = bound, max(0, bound-objective)
	}
	return forced, false
}

// trial returns a bound for the box with one more change, and leaves all as it was.
func (s *search) trial(c domain.Change) float64 {
	mark, before := s.box.Mark(), s.lp.Iterations
	defer s.box.Undo(mark)
	if s.box.Apply(c); !s.box.Propagate() {
		return inf
	}
	x := s.x
	s.x = s.spare()
	if s.relax(trialIterations) == simplex.Optimal && len(s.fractional(integerTolerance)) == 0 {
		s.offer(s.x)
	}
	s.x = x
	s.lp.Restore()
	s.effort.trials += s.lp.Iterations - before + 1
	return s.lp.Bound()
}

// spare is memory for a solution that must not overwrite the node's.
func (s *search) spare() []float64 {
	if s.effort.x == nil {
		s.effort.x = make([]float64, len(s.x))
	}
	return s.effort.x
}
