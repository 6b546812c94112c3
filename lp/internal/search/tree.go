package search

import (
	"log/slog"
	"math"

	"github.com/coplan/coplan/lp/internal/domain"
	"github.com/coplan/coplan/lp/internal/simplex"
)

const (
	// maxOpenNodes and maxDepth end a search before it takes all memory, as one
	// on unbounded integer variables can.
	maxOpenNodes = 2_000_000
	maxDepth     = 20_000
	// plungeShare is how far into the gap a child's bound may be for it to be solved at once.
	plungeShare = 0.3
)

// A path is the changes that lead from the root to a node, last first.
type path struct {
	parent  *path
	changes []domain.Change
}

type node struct {
	path  *path
	basis simplex.Basis // the parent's, or nil
	// bound holds for the node; estimate guesses at its best point.
	bound, estimate float64
	depth, serial   int
	// What the pseudocosts learn from: the branch, how far it moved the variable,
	// and the objective before it.
	branch           domain.Change
	distance, parent float64
}

func (s *search) branchAndBound() Outcome {
	s.open.push(&node{bound: s.root.bound, basis: s.lp.Basis()})
	for s.open.Len() > 0 && !s.mustStop() && s.open.Len() < maxOpenNodes {
		s.root.bound = max(s.root.bound, s.open.bound())
		if !s.tightenRoot() {
			return s.outcome()
		}
		s.report(s.root.bound)
		if s.nodes < 1000 && s.worthRestarting() {
			return s.restart()
		}
		if n := s.open.pop(); !s.prunes(n.bound) {
			s.enter(n)
			s.plunge(n)
		}
	}
	s.debug("left the tree", slog.Int("nodes", s.nodes), slog.Int("open", s.open.Len()))
	s.root.bound = max(s.root.bound, s.open.bound())
	return s.outcome()
}

// enter moves from the root's box to that of n.
func (s *search) enter(n *node) {
	for at := n.path; at != nil; at = at.parent {
		for _, c := range at.changes {
			s.box.Apply(c)
		}
	}
	if n.basis != nil {
		s.lp.SetBasis(n.basis)
	}
}

// plunge solves n, and then a child of each node for as long as one is promising.
func (s *search) plunge(n *node) {
	for {
		first, second := s.process(n)
		if first == nil {
			return
		}
		if second == nil { // n itself, unfinished
			s.open.push(first)
			return
		}
		s.open.push(second)
		lowest := min(s.open.bound(), first.bound)
		if s.mustStop() || s.incumbent < inf && first.bound > lowest+plungeShare*(s.cutoff()-lowest) {
			s.open.push(first)
			return
		}
		n = first
		s.box.Apply(n.branch)
	}
}

// process solves a node and returns its children, the more promising first. If
// the search must stop it returns the node itself.
func (s *search) process(n *node) (first, second *node) {
	s.nodes++
	for s.box.Propagate() {
		status := s.relax(0)
		objective := s.lp.Bound()
		if n.distance > integerTolerance && (status == simplex.Optimal || status == simplex.Cutoff) {
			s.costs.learn(n.branch, (objective-n.parent)/n.distance)
		}
		n.bound, n.distance = max(n.bound, objective), 0
		switch {
		case s.prunes(n.bound):
			return nil, nil
		case status == simplex.Stopped:
			return n, nil
		case status != simplex.Optimal || n.depth >= maxDepth:
			s.discard(n.bound)
			return nil, nil
		}
		candidates := s.candidates(n)
		if len(candidates) == 0 && !s.prunes(n.bound) && s.lp.Sharpen() {
			s.tolerance = feasibilityTolerance
			continue
		}
		if len(candidates) == 0 && !s.settle(n) {
			return n, nil
		}
		if len(candidates) == 0 {
			return nil, nil
		}
		s.effort.reduced = s.reducedCosts(s.effort.reduced)
		s.restrict(n, s.fixings(objective, s.x, s.effort.reduced)...)
		if !s.box.Propagate() {
			break
		}
		if s.improveInTree(n); s.prunes(n.bound) {
			break
		}
		choice, forced := s.chooseBranch(candidates, objective)
		if len(forced) == 0 {
			return s.split(n, choice, candidates, objective)
		}
		s.restrict(n, forced...)
	}
	return nil, nil
}

// restrict narrows the box of a node and of all below it.
func (s *search) restrict(n *node, changes ...domain.Change) {
	if len(changes) > 0 {
		n.path = &path{n.path, changes}
	}
	for _, c := range changes {
		s.box.Apply(c)
	}
}

func (s *search) split(n *node, choice branching, candidates []int32, objective float64) (first, second *node) {
	j, x := choice.variable, s.x[choice.variable]
	estimate := objective
	for _, other := range candidates {
		if other != j {
			below, above := s.costs.gains(other, s.x[other])
			estimate += min(below, above)
		}
	}
	basis := s.open.afford(s.lp)
	child := func(c domain.Change, side int) *node {
		return &node{
			path: &path{n.path, []domain.Change{c}}, basis: basis, depth: n.depth + 1,
			bound: max(n.bound, choice.bound[side]), estimate: estimate + choice.gain[side],
			branch: c, distance: math.Abs(c.Value - x), parent: objective,
		}
	}
	below, above := child(down(j, x), 0), child(up(j, x), 1)
	if s.prefersDown(j, choice) {
		return below, above
	}
	return above, below
}

// prefersDown follows the incumbent. Without one it rounds up, which settles
// more of the other variables, unless that is much dearer.
func (s *search) prefersDown(j int32, choice branching) bool {
	if s.guide != nil && s.nodes%2 == 0 {
		return s.guide[j] < s.x[j]
	}
	return 4*choice.gain[0] < choice.gain[1]
}
