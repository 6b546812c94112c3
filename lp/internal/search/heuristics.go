package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/domain"
	"github.com/coplan/coplan/lp/internal/simplex"
)

const (
	// heuristicShare is the share of all iterations that heuristics may take in the tree.
	heuristicShare = 0.15
	// neighbourhoodNodes limits the search of a neighbourhood.
	neighbourhoodNodes = 200
	// leastFixedShare is how much of the problem a neighbourhood must fix.
	leastFixedShare = 0.35
	maxNesting      = 2
)

// effort counts the iterations spent beside the nodes, and holds their working memory.
type effort struct {
	trials, heuristics int
	calls, nextNode    int
	x, reduced         []float64
}

// A diveRule rates a fractional variable, the least first, and says which way it goes.
type diveRule func(s *search, j int32) (rating float64, c domain.Change)

// largestFraction rounds up, which suits covering and choosing one of many.
func largestFraction(s *search, j int32) (float64, domain.Change) {
	return math.Ceil(s.x[j]) - s.x[j], up(j, s.x[j])
}

func nearestWhole(s *search, j int32) (float64, domain.Change) {
	return towards(j, s.x[j], math.Round(s.x[j]))
}

func nearestGuide(s *search, j int32) (float64, domain.Change) {
	if s.guide == nil {
		return nearestWhole(s, j)
	}
	return towards(j, s.x[j], s.guide[j])
}

// clearestGain takes the cheaper branch where the other is dearest by comparison.
func clearestGain(s *search, j int32) (float64, domain.Change) {
	below, above := s.costs.gains(j, s.x[j])
	if below < above {
		return (below + 1e-6) / (above + 1e-6), down(j, s.x[j])
	}
	return (above + 1e-6) / (below + 1e-6), up(j, s.x[j])
}

func towards(j int32, x, target float64) (float64, domain.Change) {
	if target < x {
		return x - target, down(j, x)
	}
	return target - x, up(j, x)
}

func opposite(c domain.Change) domain.Change {
	if c.Upper {
		return domain.Change{Var: c.Var, Value: c.Value + 1}
	}
	return domain.Change{Var: c.Var, Upper: true, Value: c.Value - 1}
}

// diveAtRoot looks for a first point, and reports whether the search goes on.
func (s *search) diveAtRoot() bool {
	before := s.incumbent
	if s.dive(largestFraction); s.incumbent == before && s.opts.Guide == nil {
		s.dive(nearestWhole)
	}
	return s.tightenRoot() && !s.meter.Stopped()
}

// improveAtRoot dives again if cuts have moved the root's solution, and searches its neighbourhoods.
func (s *search) improveAtRoot() bool {
	if len(s.root.cuts) > 0 {
		s.dive(nearestWhole)
	}
	for _, guided := range []bool{false, true} {
		s.searchNear(guided)
		if !s.tightenRoot() || s.meter.Stopped() {
			return false
		}
	}
	return true
}

// improveInTree runs one of the heuristics from the node just solved, when it is time to.
func (s *search) improveInTree(n *node) {
	e := &s.effort
	if n.depth == 0 || s.nodes < e.nextNode || float64(e.heuristics) > heuristicShare*float64(s.pivots()) {
		return
	}
	e.calls++
	e.nextNode = s.nodes + 5 + e.calls
	if rules := []diveRule{clearestGain, nearestGuide, largestFraction, nearestWhole}; e.calls%3 != 0 {
		s.dive(rules[e.calls%len(rules)])
	} else {
		s.searchNear(s.guide != nil)
	}
}

// dive rounds variables of s.x and solves again until it finds a point or fails.
// It leaves the box, the basis and s.x as they were.
func (s *search) dive(rule diveRule) {
	mark, x, before := s.box.Mark(), s.x, s.lp.Iterations
	s.lp.Save()
	s.x = s.spare()
	copy(s.x, x)
	budget := 1000 + min(s.lp.Iterations, s.p.NumRows())
	for round := 0; s.lp.Iterations-before+round < budget; round++ {
		list := s.fractional(integerTolerance)
		if len(list) == 0 {
			s.offer(s.x)
			break
		}
		// Deep dives take ever more variables at once.
		if !s.diveStep(s.rank(list, rule), 1+len(list)*min(round, 10)/50, budget) {
			break
		}
	}
	s.box.Undo(mark)
	s.lp.Restore()
	s.x = x
	s.effort.heuristics += s.lp.Iterations - before
}

func (s *search) rank(list []int32, rule diveRule) []domain.Change {
	type rated struct {
		rating float64
		change domain.Change
	}
	all := make([]rated, len(list))
	for k, j := range list {
		all[k].rating, all[k].change = rule(s, j)
	}
	slices.SortStableFunc(all, func(a, b rated) int { return cmp.Compare(a.rating, b.rating) })
	changes := make([]domain.Change, len(all))
	for k, r := range all {
		changes[k] = r.change
	}
	return changes
}

// diveStep makes the first count changes; failing that only the first, and
// failing that its opposite. It reports whether a relaxation was solved.
func (s *search) diveStep(changes []domain.Change, count, iterations int) bool {
	attempts := [][]domain.Change{changes[:count], changes[:1], {opposite(changes[0])}}
	if count == 1 {
		attempts = attempts[1:]
	}
	mark := s.box.Mark()
	for _, attempt := range attempts {
		for _, c := range attempt {
			if s.meter.Stopped() {
				return false
			}
			last := s.box.Mark()
			if s.box.Apply(c); !s.box.Propagate() {
				s.box.Undo(last)
			}
		}
		if s.box.Mark() > mark && s.relax(iterations) == simplex.Optimal && s.lp.Bound() <= s.cutoff() {
			return true
		}
		s.box.Undo(mark)
	}
	return false
}

// searchNear solves a neighbourhood of s.x for a few nodes. If guided, that is
// where s.x agrees with the guide (RINS); if not, the roundings of s.x (RENS).
func (s *search) searchNear(guided bool) {
	if s.opts.depth >= maxNesting || guided && s.guide == nil {
		return
	}
	p, fixed := *s.p, 0
	p.Lower, p.Upper = slices.Clone(p.Lower), slices.Clone(p.Upper)
	for _, j := range s.integers {
		lower, upper := math.Floor(s.x[j]+integerTolerance), math.Ceil(s.x[j]-integerTolerance)
		if guided && (lower < upper || lower != s.guide[j]) {
			continue
		}
		if p.Lower[j], p.Upper[j] = lower, upper; lower == upper {
			fixed++
		}
	}
	if float64(fixed) < leastFixedShare*float64(len(s.integers)) {
		return
	}
	out := s.solveWithin(&p, Options{
		Gap: s.opts.Gap, Nodes: neighbourhoodNodes, iterations: 2000 + s.lp.Iterations/2, depth: s.opts.depth + 1,
	})
	s.effort.heuristics += out.Iterations + 100
}
