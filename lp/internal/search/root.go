package search

import (
	"log/slog"
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/domain"
	"github.com/coplan/coplan/lp/internal/simplex"
	"github.com/coplan/coplan/lp/internal/sparse"
)

const (
	maxRestarts = 8
	// restartShare is the share of fixed integer variables that makes a restart pay.
	restartShare = 0.2
	// A restart solves the root from nothing. If that took over slowRoot pivots, the search
	// first goes on for patienceShare as many, which often finishes it.
	slowRoot, patienceShare = 5000, 0.25
)

// rootState is what holds for the whole tree.
type rootState struct {
	bound float64
	mark  int // of the box
	cuts  []sparse.Row
	// pivots is what its first relaxation took.
	pivots int
	// The last relaxation of the root, to fix variables by as the incumbent improves.
	x, reduced []float64
	objective  float64
	// fixedAt is the incumbent at the last such fixing.
	fixedAt float64
}

func (s *search) run() Outcome {
	s.root.bound, s.nodes = -inf, 1
	if s.incumbent == inf && len(s.p.Index) >= slowRelaxation {
		s.guess()
	}
	status := s.relax(s.opts.iterations)
	if status == simplex.Unbounded {
		return Outcome{Bound: -inf, Unbounded: true}
	}
	s.root.pivots = s.pivots()
	s.debug("relaxed", slog.Float64("bound", s.lp.Bound()/s.p.Scale))
	if !s.noteRoot(status) {
		return s.outcome()
	}
	for _, stage := range []func() bool{s.diveAtRoot, s.cutRoot, s.improveAtRoot} {
		if s.worthRestarting() {
			return s.restart()
		}
		if !stage() {
			return s.outcome()
		}
	}
	s.debug("left the root", slog.Float64("bound", s.root.bound/s.p.Scale), slog.Float64("objective", s.incumbent/s.p.Scale), slog.Int("cuts", len(s.root.cuts)))
	return s.branchAndBound()
}

// outcome ends a search at its root.
func (s *search) outcome() Outcome {
	return Outcome{Bound: min(s.floor, s.roundUp(s.root.bound)), Complete: s.root.bound == inf}
}

// noteRoot takes in a solve of the root's relaxation, and reports whether the search goes on.
func (s *search) noteRoot(status simplex.Status) bool {
	s.root.bound = max(s.root.bound, s.lp.Bound())
	if status == simplex.Optimal {
		if len(s.fractional(integerTolerance)) == 0 {
			s.offer(s.x)
		}
		s.root.x, s.root.objective, s.root.fixedAt = append(s.root.x[:0], s.x...), s.lp.Bound(), inf
		s.root.reduced = s.reducedCosts(s.root.reduced)
	}
	if !s.tightenRoot() {
		return false
	}
	s.report(s.root.bound)
	return status == simplex.Optimal && !s.meter.Stopped()
}

// tightenRoot goes back to the root's box and narrows it for the present
// incumbent. It reports false if nothing of interest is left there.
func (s *search) tightenRoot() bool {
	s.box.Undo(s.root.mark)
	alive := !s.prunes(s.root.bound)
	if alive && s.incumbent < s.root.fixedAt {
		s.root.fixedAt = s.incumbent
		for _, c := range s.fixings(s.root.objective, s.root.x, s.root.reduced) {
			s.box.Apply(c)
		}
		alive = s.box.Propagate()
		s.root.mark = s.box.Mark()
	}
	if !alive {
		s.root.bound = inf
	}
	return alive
}

// reducedCosts returns those of the integer variables, in the memory of list.
func (s *search) reducedCosts(list []float64) []float64 {
	list = list[:0]
	for _, j := range s.integers {
		list = append(list, s.lp.ReducedCost(int(j)))
	}
	return list
}

// fixings are the bounds past which the reduced costs of a relaxation, solved
// at x, put the objective above the cutoff. What they cut off is discarded.
func (s *search) fixings(objective float64, x, reduced []float64) (changes []domain.Change) {
	room := s.cutoff() - objective
	if room == inf || room < 0 {
		return nil
	}
	for k, d := range reduced {
		j, size := s.integers[k], math.Abs(d)
		if size < 1e-6 || x[j] != math.Floor(x[j]) {
			continue
		}
		steps := math.Floor(room/size + integerTolerance)
		c := domain.Change{Var: j, Upper: d > 0, Value: x[j] + math.Copysign(steps, d)}
		if steps < 1e9 && (c.Upper && c.Value < s.box.Upper[j] || !c.Upper && c.Value > s.box.Lower[j]) {
			s.discard(objective + (steps+1)*size)
			changes = append(changes, c)
		}
	}
	return changes
}

func (s *search) fixedShare() float64 {
	fixed := 0
	for _, j := range s.integers {
		if s.isFixed(j) {
			fixed++
		}
	}
	return float64(fixed) / float64(max(1, len(s.integers)))
}

// worthRestarting is asked with the root's box.
func (s *search) worthRestarting() bool {
	patient := s.root.pivots > slowRoot && float64(s.pivots()) < (1+patienceShare)*float64(s.root.pivots)
	return !patient && !s.opts.NoPresolve && s.opts.restarts < maxRestarts && s.fixedShare() >= restartShare
}

// restart hands the root's box, with its cuts, to a new search.
func (s *search) restart() Outcome {
	p := s.boxed()
	if len(s.root.cuts) > 0 {
		rows := sparse.Matrix{Start: slices.Clip(p.RowStart), Index: slices.Clip(p.Index), Value: slices.Clip(p.Value)}
		p.RowLower, p.RowUpper = slices.Clip(p.RowLower), slices.Clip(p.RowUpper)
		for _, cut := range s.root.cuts {
			rows.Append(cut.Index, cut.Value)
			p.RowLower, p.RowUpper = append(p.RowLower, cut.Lower), append(p.RowUpper, cut.Upper)
		}
		p.RowStart, p.Index, p.Value = rows.Start, rows.Index, rows.Value
	}
	opts := s.remaining()
	opts.restarts++
	opts.Bound = func(bound float64) { s.report(max(bound, s.root.bound)) }
	out := s.solveWithin(p, opts)
	return Outcome{Bound: min(s.floor, max(out.Bound, s.roundUp(s.root.bound))), Complete: out.Complete}
}

// remaining returns the options, with the limits lowered by what has been spent.
func (s *search) remaining() Options {
	opts := s.opts
	if opts.Nodes > 0 {
		opts.Nodes = max(1, opts.Nodes-s.nodes)
	}
	if opts.iterations > 0 {
		opts.iterations = max(1, opts.iterations-s.pivots())
	}
	return opts
}

// boxed is the problem with its integer variables in the current box.
func (s *search) boxed() *sparse.Problem {
	p := *s.p
	p.Lower, p.Upper = slices.Clone(p.Lower), slices.Clone(p.Upper)
	for _, j := range s.integers {
		p.Lower[j], p.Upper[j] = s.box.Lower[j], s.box.Upper[j]
	}
	return &p
}

// solveWithin runs a search on a restriction of the problem, and takes its points.
func (s *search) solveWithin(p *sparse.Problem, opts Options) Outcome {
	opts.Incumbent, opts.Guide, opts.Offer = s.incumbent, s.guide, s.offer
	out := Solve(s.meter, p, opts)
	s.subNodes += out.Nodes
	s.subPivots += out.Iterations
	return out
}
