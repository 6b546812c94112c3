package search

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// board holds all that is known. It changes only between batches, so a step may read it freely.
type board struct {
	parts []*part
	// plans make up the best legal plan, which has this cost, or are nil. bound holds for every legal plan.
	plans       []*check.Plan
	cost, bound float64
	// tieRoom is, if ties are kept, how much dearer than the best a plan may be and still tie.
	tieRoom float64
	lazyLimits
}

// part is an independent set of queries, with its best plan and bound.
type part struct {
	space *contexts.Space
	// edges is the size of the space, and deepEdges that of its deep queries.
	edges, deepEdges int
	// best is legal, and in space. bound holds for every plan in space.
	best  *check.Plan
	bound float64
	// share is the relative gap at which the part is good enough.
	share float64
	// successors, once set, take the part's place.
	successors []*part
	progress
	findings
}

func newPart(space *contexts.Space, best *check.Plan) *part {
	p := &part{space: space, best: best, edges: space.Size()}
	for _, q := range space.Queries {
		if !q.Flow.Complete || q.Flow.Branches > shallowBranches {
			p.deepEdges += len(q.To)
		}
	}
	if best != nil && !hasChoice(space) {
		p.bound = best.Objective
	}
	return p
}

func costOf(p *check.Plan) float64 {
	if p == nil {
		return math.Inf(1)
	}
	return p.Objective
}

func (p *part) cost() float64 { return costOf(p.best) }

func (p *part) gap() float64 { return max(0, p.cost()-p.bound) }

// gapAbove reports whether the part has a plan, and a relative gap over some share.
func (p *part) gapAbove(share float64) bool { return p.best != nil && p.gap() > share*p.cost() }

func (p *part) closed() bool { return p.best != nil && !p.gapAbove(p.share) }

// setUp puts the settled parts on the board, and those of a space.
func (s *search) setUp(space *contexts.Space) {
	s.parts = nil
	for _, b := range s.Settled {
		s.parts = append(s.parts, &part{space: space.With(space.Checker, nil), best: b.Plan, bound: b.Bound, progress: progress{givenUp: true}})
	}
	if !s.isPortfolio() || len(space.Queries) == 0 {
		s.parts = append(s.parts, newPart(space, nil))
		return
	}
	for _, component := range space.Components() {
		p := newPart(component, nil)
		p.decomposes, s.parts = p.edges > s.leastDivided, append(s.parts, p)
	}
	s.offerDivisions(space)
}

func (s *search) totals() (cost, bound float64) {
	for _, p := range s.parts {
		cost += p.cost()
		bound += min(p.bound, p.cost())
	}
	return cost, bound
}

// openParts shares out the gap that may remain, and returns the parts that have more than their share.
func (s *search) openParts() (open []*part) {
	cost, bound := s.totals()
	if math.IsInf(cost, 1) {
		return slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return p.best != nil || p.givenUp })
	}
	budget := s.Gap * cost * (1 - gapMargin)
	if s.AnyPlan || cost-max(bound, s.bound) <= budget {
		return nil
	}
	if s.keepTies {
		s.tieRoom = (s.Gap + 2*agreement) * cost
	}
	openCost := 0.0
	for _, p := range s.parts {
		if p.givenUp || p.gap() == 0 {
			budget -= p.gap()
		} else {
			open = append(open, p)
			openCost += p.cost()
		}
	}
	// Half of the budget goes to leaving the smallest gaps alone.
	slices.SortStableFunc(open, func(a, b *part) int { return cmp.Compare(a.gap(), b.gap()) })
	for spare := budget / 2; len(open) > 0 && open[0].gap() <= spare; open = open[1:] {
		spare -= open[0].gap()
		budget -= open[0].gap()
		openCost -= open[0].cost()
	}
	for _, p := range open {
		p.share = min(0.5, max(budget/openCost, s.Gap/2))
	}
	return slices.DeleteFunc(open, (*part).closed)
}

// sumUp takes the parts' plans and bounds together.
func (s *search) sumUp() {
	cost, bound := s.totals()
	var plans []*check.Plan
	if cost < s.cost {
		plans = make([]*check.Plan, len(s.parts))
		for i, p := range s.parts {
			plans[i] = p.best
		}
		if !s.meetDormant(plans, cost) {
			plans = nil
		}
	}
	s.record(plans, cost, bound)
}

// record keeps a legal plan, unless that is nil, and a bound. It passes them on if either is better.
func (s *search) record(plans []*check.Plan, cost, bound float64) {
	better := plans != nil && cost < s.cost*(1-rounding) || min(s.cost, bound) > s.bound
	if plans != nil {
		s.plans, s.cost = plans, cost
	}
	s.bound = min(s.cost, max(bound, s.bound))
	if !better || s.Progress == nil {
		return
	}
	var build func() *plan.Graph
	if plans := s.plans; plans != nil {
		build = func() *plan.Graph { return join(s.checker.Index, plans) }
	}
	s.Progress(s.cost, s.bound, build)
}

// bounded is nil unless the parts' plans are the best, and no limit ties them together.
func (s *search) bounded() (parts []Bounded) {
	if cost, _ := s.totals(); s.parts == nil || cost > s.cost*(1+rounding) || len(s.brokenLimits) > 0 || len(s.dormant) < len(s.checker.Limits) {
		return nil
	}
	for _, p := range s.parts {
		if len(p.best.Roots) > 0 {
			parts = append(parts, Bounded{p.best, min(p.bound, p.cost())})
		}
	}
	return parts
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

// checked joins the best plan, and checks it once more as a whole.
func (s *search) checked() (*check.Plan, error) {
	g := join(s.checker.Index, s.plans)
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
func split(space *contexts.Space, whole *check.Plan) (parts []*part, err error) {
	components := space.Components()
	for _, component := range components {
		g := whole.Graph
		if len(components) > 1 {
			if g, err = plan.Build(space.Index, component.IDs(), whole.Choice); err != nil {
				return nil, err
			}
		}
		best := component.Checker.Evaluate(g)
		if err := best.Err(); err != nil {
			return nil, fmt.Errorf("a part of a legal plan is illegal: %w", err)
		}
		parts = append(parts, newPart(component, best))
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
