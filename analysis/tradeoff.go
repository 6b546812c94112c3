package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/internal/suggest"
	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/report"
	"github.com/coplan/coplan/search"
)

// A curve has defaultSteps between its ends, unless it is given up to maxAmounts.
const defaultSteps, maxAmounts = 8, 1000

// Tradeoff is coplan.Tradeoff.
func (p Problem) Tradeoff(ctx context.Context, resource string, amounts []float64) (*report.Curve, error) {
	if err := validateAmounts(resource, p.Checker.Index.ResourceNames(), amounts); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidOptions, err)
	}
	t := tracer{free: p.under(p.Checker.Unlimited(resource))}
	t.Curve = &report.Curve{Format: report.CurveFormat, Resource: resource, Warnings: []string{}}
	if err := t.findEnds(ctx); err != nil {
		return nil, err
	}
	if len(amounts) == 0 {
		amounts = spread(t.Least, t.use(t.stops[0].out.Plan))
	}
	amounts = slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(amounts), t.Least))))
	// Downwards, since a bound holds for every smaller amount, and a plan for some.
	for k, amount := range slices.Backward(amounts) {
		if err := t.visit(ctx, amount, k+1); err != nil {
			return nil, err
		}
	}
	return t.draw()
}

func validateAmounts(resource string, known []string, amounts []float64) error {
	if !slices.Contains(known, resource) {
		return fmt.Errorf("there is no resource %q%s; this memo has %s", resource, suggest.Hint(resource, known), human.Quoted(known))
	}
	if len(amounts) > maxAmounts {
		return fmt.Errorf("more than %d amounts, which is the limit", maxAmounts)
	}
	for _, amount := range amounts {
		if !(amount >= 0) || math.IsInf(amount, 1) {
			return fmt.Errorf("the amount %g is negative or not finite", amount)
		}
	}
	return nil
}

// spread returns round amounts between two; whole ones, if those are whole.
func spread(least, most float64) (amounts []float64) {
	step := (most - least) / defaultSteps
	if !below(least, most) {
		return nil
	}
	unit := math.Pow(10, math.Floor(math.Log10(step))-1)
	if least == math.Trunc(least) && most == math.Trunc(most) {
		unit = max(unit, 1)
	}
	for k := 1.0; k < defaultSteps; k++ {
		// In decimal, so that three tenths are 0.3.
		amount, _ := strconv.ParseFloat(fmt.Sprintf("%.13g", unit*math.Round((least+k*step)/unit)), 64)
		if least < amount && amount < most {
			amounts = append(amounts, amount)
		}
	}
	return amounts
}

// tracer finds a curve.
type tracer struct {
	*report.Curve
	// free has no limit on the resource.
	free Problem
	// stops fall from no limit to the least amount.
	stops []stop
	// plans are all that were found. Each is legal for free.
	plans []*check.Plan
}

// stop is the search at one amount, which is +Inf for no limit.
type stop struct {
	Problem
	amount float64
	out    *search.Outcome
	took   time.Duration
}

func (t *tracer) use(p *check.Plan) float64 {
	return t.free.Checker.Cost.Of(t.Resource).Measure(p.Bill)
}

// findEnds finds the best plan with no limit, and the least amount. All else needs those, so
// each may take a third of the time that is left.
func (t *tracer) findEnds(ctx context.Context) error {
	if err := t.search(ctx, stop{amount: math.Inf(1), Problem: t.free}, 3); err != nil {
		return t.free.Explain(ctx, err)
	}
	unlimited := t.stops[0].out
	if unlimited.Plan == nil {
		return NoPlan(unlimited)
	}
	brief, cancel := share(ctx, 3)
	defer cancel()
	least, err := t.free.leastUse(brief, t.Resource)
	if err != nil {
		return err
	}
	t.Least, t.LeastBound = t.use(unlimited.Plan), least.Bound
	if least.Plan != nil {
		t.plans = append(t.plans, t.free.Checker.Evaluate(least.Plan.Graph))
		t.Least = min(t.Least, t.use(least.Plan))
	}
	return nil
}

// visit adds the stop at an amount, as the first of some that share the time.
func (t *tracer) visit(ctx context.Context, amount float64, searches int) error {
	limit := check.Limit{Formula: t.free.Checker.Cost.Of(t.Resource), Amount: amount}
	at, above := stop{amount: amount, Problem: t.free.under(t.free.Checker.Limited(t.Resource, amount))}, t.stops[len(t.stops)-1].out
	if above.Plan != nil && t.use(above.Plan) <= limit.Most() && above.Stopped == nil {
		same := *above
		same.Stats = new(search.Stats)
		at.out = &same
		t.stops = append(t.stops, at)
		return nil
	}
	// The search repairs the last plan, unless only the most frugal of all can fit.
	at.Options.Start = t.plans[len(t.plans)-1].Choice
	if fits := t.bestWithin(limit.Most()); fits != nil && amount <= t.Least {
		at.Options.Start = fits.Choice
	}
	err := t.search(ctx, at, searches)
	if isInfeasible(err) {
		t.Warnings = append(t.Warnings, fmt.Sprintf("no plan fits in %s=%s", t.Resource, exactly(amount)))
		return nil
	}
	return err
}

// search adds a stop, as the first of some that share the time.
func (t *tracer) search(ctx context.Context, at stop, searches int) (err error) {
	ctx, cancel := share(ctx, searches)
	defer cancel()
	start := time.Now()
	at.out, err = at.run(ctx, at.Options)
	if err != nil {
		return err
	}
	at.took = time.Since(start)
	t.stops = append(t.stops, at)
	if at.out.Plan != nil {
		t.plans = append(t.plans, t.free.Checker.Evaluate(at.out.Plan.Graph))
	}
	return nil
}

// bestWithin is the best plan found that uses no more than an amount, or nil.
func (t *tracer) bestWithin(most float64) (best *check.Plan) {
	for _, p := range t.plans {
		if t.use(p) <= most && (best == nil || better(p, best.Objective, best.Bill.Total())) {
			best = p
		}
	}
	return best
}

// draw gives each stop the best plan and bound that any search found for it.
func (t *tracer) draw() (*report.Curve, error) {
	unlimited, bound := t.bestWithin(math.Inf(1)), 0.0
	for _, at := range t.stops {
		best := t.bestWithin(check.Limit{Amount: at.amount}.Most())
		if best == nil {
			t.Warnings = append(t.Warnings, fmt.Sprintf("no plan was found in time for %s=%s", t.Resource, exactly(at.amount)))
			continue
		}
		out := *at.out
		bound = max(bound, out.Bound)
		if t.free.Checker.BreaksTies {
			out.TieGap = tolerance.Gap(best.Bill.Total(), tieBound(at.out))
		}
		out.Bound, out.Pruned = bound, nil
		out.Plan, out.Solo = at.Checker.Evaluate(best.Graph), t.stops[0].out.Solo
		if err := out.Plan.Err(); err != nil {
			return nil, fmt.Errorf("the plan for %s=%g is illegal: %w", t.Resource, at.amount, err)
		}
		point := at.point(&out)
		for k, limit := range point.Plan.Limits {
			if limit.Name == t.Resource && better(unlimited, best.Objective, best.Bill.Total()) {
				point.Plan.Limits[k].Binds = true
			}
		}
		t.Points = slices.Insert(t.Points, 0, point)
		t.Least = min(t.Least, t.use(best))
	}
	t.LeastBound = min(t.LeastBound, t.Least)
	return t.Curve, nil
}

// tieBound is, under cost model 3, the least cost of a plan whose objective is no worse than that found.
func tieBound(out *search.Outcome) float64 {
	if out.Plan == nil {
		return 0
	}
	return out.Plan.Bill.Total() * (1 - out.TieGap)
}

func (at stop) point(out *search.Outcome) report.Point {
	point := report.Point{Plan: at.Searched(out, at.Options)}
	point.Plan.Search.TotalMS = at.took.Seconds()*1000 + point.Plan.Search.ValidateMS
	if !math.IsInf(at.amount, 1) {
		point.Limit = &at.amount
	}
	return point
}
