package search

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/search/lagrange"
	"github.com/coplan/coplan/internal/search/route"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

const (
	// rounding is the relative error that a sum of costs may have.
	rounding = 1e-12
	// agreement is how far two ways to cost one plan may differ, as a share.
	agreement = 1e-9
	// reportEvery keeps the sum over thousands of parts from being taken each time one moves.
	reportEvery = 20 * time.Millisecond
)

// part is an independent set of queries, with the best plan and bound so far.
type part struct {
	space *contexts.Space
	// best is legal, and in space.
	best *check.Plan
	// bound holds for every plan in space.
	bound float64
	stage stage
	// share is the relative gap at which the part is good enough.
	share float64
	// slice is the time that branching may take in this round, a solver's or our own; or 0.
	slice time.Duration
	// counted is set for a part of search.parts, and not for a piece of one.
	counted bool

	// What one stage leaves to the next: a planner; the relaxation; the prices of the
	// limits; the reduced costs; space less what they rule out;
	// and the width of the last neighbourhood.
	planner    *route.Planner
	relaxation *lagrange.Relaxation
	prices     []float64
	ranking    *ranking
	cut        *contexts.Space
	width      int
	// relaxedGap is what the last relaxation left.
	relaxedGap float64
	// branched is set once the relaxation has been branched on, and supports if it priced runs.
	branched bool
	supports *lagrange.Supports

	// unsolvable is set once the solvers have left the gap open; idleTurns counts the
	// turns since the improvers last gained.
	unsolvable bool
	idleTurns  int
	// surveyed is set once the part has had what is tried only once.
	surveyed bool
	// improvers are for improvedSpace. Only the goroutine that has the part may change best,
	// so they leave a better plan in improved, for its next offer.
	improvers     []improver
	improvedSpace *contexts.Space
	improved      *check.Plan
}

func (p *part) cost() float64 {
	if p.best == nil {
		return math.Inf(1)
	}
	return p.best.Objective
}

func (p *part) gap() float64 { return max(0, p.cost()-p.bound) }

func (p *part) allowance() float64 { return p.share * p.cost() }

func (p *part) closed() bool { return p.best != nil && p.gap() <= p.allowance() }

// gapOf is a part's gap, for a goroutine that does not have the part.
func (s *search) gapOf(p *part) float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return p.gap()
}

// offer records a plan and a bound for a part, where they are better. The plan may be nil, or illegal.
func (s *search) offer(p *part, found *check.Plan, bound float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.improved.Better(nil) && !found.Better(p.improved) {
		found = p.improved
	}
	p.improved = nil
	complete := false
	if found.Better(p.best) {
		if p.best == nil && p.counted {
			s.unplanned--
			complete = s.unplanned == 0
		}
		p.best = found
	}
	p.bound = max(p.bound, min(bound, p.cost()))
	if p.counted {
		s.report(complete)
	}
}

// replace makes some parts the search's own.
func (s *search) replace(parts []*part) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parts = parts
	s.unplanned = 0
	for _, p := range parts {
		p.counted = true
		if p.best == nil {
			s.unplanned++
		}
	}
	s.report(true)
}

// report brings the search's cost and bound up to date, and passes them on.
func (s *search) report(now bool) {
	if !now && time.Since(s.reported) < reportEvery {
		return
	}
	s.reported = time.Now()
	cost, bound := s.totals()
	better := cost < s.cost*(1-rounding) || min(cost, bound) > s.bound
	s.cost = min(cost, s.cost)
	s.bound = min(s.cost, max(bound, s.bound))
	if !better || s.Progress == nil {
		return
	}
	var build func() *plan.Graph
	if s.unplanned == 0 {
		plans := s.plans()
		build = func() *plan.Graph { return join(s.checker.Index, plans) }
	}
	s.Progress(s.cost, s.bound, build)
}

func (s *search) totals() (cost, bound float64) {
	for _, p := range s.parts {
		cost += p.cost()
		bound += min(p.bound, p.cost())
	}
	return cost, bound
}

func (s *search) plans() []*check.Plan {
	plans := make([]*check.Plan, len(s.parts))
	for i, p := range s.parts {
		plans[i] = p.best
	}
	return plans
}

// join returns the plans of independent parts as one, in an order that does not
// depend on how the parts fell. It is nil if they do not go together.
func join(ix *memo.Index, plans []*check.Plan) *plan.Graph {
	graphOf := map[int32]*plan.Graph{}
	for _, p := range plans {
		for _, root := range p.Roots {
			graphOf[root.Query] = p.Graph
		}
	}
	choose := func(query int32, at plan.Slot) int32 { return graphOf[query].Choice(query, at) }
	g, err := plan.Build(ix, slices.Sorted(maps.Keys(graphOf)), choose)
	if err != nil {
		return nil
	}
	return g
}

// checked checks the joined plan once more, as a whole.
func (s *search) checked(g *plan.Graph) (*check.Plan, error) {
	if g == nil {
		return nil, errors.New("the search's parts do not make one plan")
	}
	whole := s.checker.Evaluate(g)
	if err := whole.Err(); err != nil {
		return nil, fmt.Errorf("the search returned an illegal plan: %w", err)
	}
	if math.Abs(whole.Objective-s.cost) > agreement*s.cost {
		return nil, fmt.Errorf("the search took its plan to cost %g, but it costs %g", s.cost, whole.Objective)
	}
	return whole, nil
}

// split returns the components of a space that holds a plan, each with its share of it.
func split(space *contexts.Space, whole *check.Plan) ([]*part, error) {
	components := space.Components()
	if len(components) == 1 && space.Checker == components[0].Checker {
		return []*part{{space: space, best: space.Checker.Evaluate(whole.Graph)}}, nil
	}
	var parts []*part
	for _, component := range components {
		best, err := component.Checker.Plan(component.IDs(), whole.Choice)
		if err == nil {
			err = best.Err()
		}
		if err != nil {
			return nil, fmt.Errorf("a part of a legal plan is illegal: %w", err)
		}
		parts = append(parts, &part{space: component, best: best})
	}
	return parts, nil
}

// hasChoice reports whether a space has more than one plan.
func hasChoice(space *contexts.Space) bool {
	for _, q := range space.Queries {
		for v, vertex := range q.Vertices {
			if vertex.Port && len(q.Below(int32(v))) > 1 {
				return true
			}
		}
	}
	return false
}
