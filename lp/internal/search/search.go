// Package search solves mixed-integer programs by branch and bound.
//
// A search presolves its problem, strengthens the root with cuts, looks for
// points by diving and in neighbourhoods, and starts again on a smaller problem
// when reduced costs have fixed much. Neighbourhoods and restarts are searches
// of their own. No decision depends on the clock.
package search

import (
	"context"
	"log/slog"
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/domain"
	"github.com/coplan/coplan/lp/internal/presolve"
	"github.com/coplan/coplan/lp/internal/simplex"
	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

const (
	// integerTolerance is how far from whole a value may be and need no branching.
	integerTolerance = 1e-6
	// absoluteGap is the gap that is always small enough.
	absoluteGap = 1e-6
)

var inf = math.Inf(1)

// Options steer a search.
type Options struct {
	// Gap is the relative gap within which a better point is not looked for.
	Gap float64
	// AbsGap is the absolute one.
	AbsGap float64
	// Incumbent is the objective of the best point known; +Inf for none.
	Incumbent float64
	// Guide is a good point to search near, or nil. It need not be feasible.
	Guide []float64
	// Offer gets each better point, and reports whether it accepts it as feasible.
	Offer func(x []float64) bool
	// Bound, if set, hears of the value that Outcome.Bound would have now.
	Bound func(float64)
	// Nodes is the most nodes to solve; 0 for no limit.
	Nodes int
	// NoPresolve and NoCuts leave those out.
	NoPresolve, NoCuts bool
	// Seed varies the simplex method's perturbations.
	Seed int
	// Logger, if set, gets debug messages.
	Logger *slog.Logger

	// iterations is the simplex iterations after which to stop; 0 for no limit.
	iterations int
	// depth counts the neighbourhoods that this search is inside.
	depth    int
	restarts int
}

// Outcome is what a search proved. The points went to Options.Offer.
type Outcome struct {
	// Bound is a value that no point betters, except the incumbent itself. It is
	// +Inf if there is no other point.
	Bound float64
	// Complete says that no node is left.
	Complete bool
	// Unbounded says that the relaxation is.
	Unbounded         bool
	Nodes, Iterations int
}

// search is the state of branch and bound on a presolved problem.
type search struct {
	meter    *work.Meter
	p        *sparse.Problem
	opts     Options
	integers []int32
	switched []int32 // see behindBigM
	lp       *simplex.Solver
	box      *domain.Domain
	x        []float64 // the solution of the last relaxation

	// tolerance is how far a point may be outside a row.
	tolerance float64

	incumbent float64
	guide     []float64
	// step is a number that divides the difference of any two objectives, or 0.
	step float64
	// floor is the least bound of all that was discarded.
	floor float64

	root      rootState
	open      nodeQueue
	costs     pseudocosts
	effort    effort
	nodes     int
	subNodes  int
	subPivots int
}

// Solve searches a minimization with whole bounds on its integer variables.
func Solve(meter *work.Meter, p *sparse.Problem, opts Options) Outcome {
	var reduction *presolve.Reduction
	if opts.NoPresolve {
		reduction = presolve.Keep(p)
	} else {
		reduction = presolve.Reduce(meter, p)
	}
	if reduction.Problem == nil {
		return Outcome{Bound: inf, Complete: true}
	}
	if meter.Stopped() {
		return Outcome{Bound: -inf}
	}
	offer := opts.Offer
	opts.Offer = func(x []float64) bool { return offer(reduction.Point(x)) }
	s := newSearch(meter, reduction.Problem, opts)
	s.guide = reduction.Project(opts.Guide)
	s.debug("presolved", slog.Int("variables", s.p.NumVars()), slog.Int("integer", len(s.integers)),
		slog.Int("rows", s.p.NumRows()), slog.Int("nonzeros", len(s.p.Index)))
	out := s.run()
	out.Nodes, out.Iterations = s.nodes+s.subNodes, s.pivots()
	return out
}

func newSearch(meter *work.Meter, p *sparse.Problem, opts Options) *search {
	s := &search{
		meter: meter, p: p, opts: opts, lp: simplex.New(meter, p), box: domain.New(meter, p), x: make([]float64, p.NumVars()),
		incumbent: opts.Incumbent, step: objectiveStep(p), floor: inf, costs: newPseudocosts(p.NumVars()),
		switched: behindBigM(p), tolerance: StrictTolerance,
	}
	s.lp.Seed(opts.Seed)
	for j, integer := range p.Integer {
		if integer {
			s.integers = append(s.integers, int32(j))
		}
	}
	return s
}

// behindBigM lists the continuous variables that share a row with a far larger
// coefficient of an integer one. Such a row hardly holds them within the simplex
// method's tolerance, so the relaxation takes their bounds from the box.
func behindBigM(p *sparse.Problem) (list []int32) {
	const far = 1e5
	for i := range p.NumRows() {
		index, value := p.Row(i)
		largest := 0.0
		for k, j := range index {
			if p.Integer[j] {
				largest = max(largest, math.Abs(value[k]))
			}
		}
		for k, j := range index {
			if !p.Integer[j] && far*math.Abs(value[k]) < largest {
				list = append(list, j)
			}
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func (s *search) debug(event string, attrs ...slog.Attr) {
	if s.opts.Logger != nil && s.opts.depth == 0 {
		s.opts.Logger.LogAttrs(context.Background(), slog.LevelDebug, "builtin: "+event, append(attrs, slog.Int("iterations", s.pivots()))...)
	}
}

func (s *search) pivots() int { return s.lp.Iterations + s.subPivots }

func (s *search) mustStop() bool {
	return s.meter.Stopped() || s.opts.Nodes > 0 && s.nodes >= s.opts.Nodes ||
		s.opts.iterations > 0 && s.pivots() >= s.opts.iterations
}

// relax solves the relaxation on the current box, into s.x.
func (s *search) relax(iterations int) simplex.Status {
	for _, list := range [2][]int32{s.integers, s.switched} {
		for _, j := range list {
			s.lp.SetBounds(int(j), s.box.Lower[j], s.box.Upper[j])
		}
	}
	limits := simplex.Limits{Cutoff: s.cutoff(), Iterations: iterations}
	status := s.lp.Solve(limits)
	if status == simplex.Failed && iterations == 0 {
		s.lp.ResetBasis()
		status = s.lp.Solve(limits)
	}
	if status == simplex.Optimal {
		s.lp.Values(s.x)
		for _, j := range s.integers {
			s.x[j] = min(max(s.x[j], s.box.Lower[j]), s.box.Upper[j])
		}
	}
	return status
}

// fractional lists the integer variables of s.x that are further than tolerance from whole.
func (s *search) fractional(tolerance float64) []int32 {
	var list []int32
	for _, j := range s.integers {
		if math.Abs(s.x[j]-math.RoundToEven(s.x[j])) > tolerance {
			list = append(list, j)
		}
	}
	return list
}

// down and up are the two branches on variable j at the value x.
func down(j int32, x float64) domain.Change {
	return domain.Change{Var: j, Upper: true, Value: math.Floor(x)}
}
func up(j int32, x float64) domain.Change { return domain.Change{Var: j, Value: math.Ceil(x)} }
