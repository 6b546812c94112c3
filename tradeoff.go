package coplan

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/search"
	"github.com/coplan/coplan/internal/suggest"
	"github.com/coplan/coplan/memo"
)

const (
	// curveFormat is the value of a trade-off file's "format" key.
	curveFormat = "coplan-tradeoff/1"
	// A curve has defaultSteps between its ends, unless it is given up to maxAmounts.
	defaultSteps, maxAmounts = 8, 1000
)

// Curve is the best plan at each of some amounts of a resource. Its JSON is the
// trade-off file of docs/formats.md.
type Curve struct {
	Format   string `json:"format"`
	Resource string `json:"resource"`
	// Least is the least amount at which a plan was found. No plan fits in less than LeastBound.
	Least      float64 `json:"least"`
	LeastBound float64 `json:"least_lower_bound"`
	// Points rise from the least amount to no limit, and no plan is worse than the one before it.
	Points   []Point  `json:"points"`
	Warnings []string `json:"warnings"`
}

// Point is the best plan within an amount.
type Point struct {
	// Limit is nil for none.
	Limit *float64 `json:"limit,omitempty"`
	// Plan lists nothing as pruned.
	Plan *Selection `json:"plan"`
}

// Tradeoff returns the best plan at the least possible amount of a resource, at each
// of the amounts given, and with no limit on it. With no amounts, it spreads some evenly.
// The memo's other limits hold throughout.
//
// The searches share the time that ctx has, and one that runs out leaves its plan
// with a true gap. Options.Progress hears of each in turn; no Realizer is called.
func Tradeoff(ctx context.Context, m *memo.Memo, resource string, amounts []float64, opts Options) (*Curve, error) {
	opts.Realizer = nil
	j, err := newJob(ctx, m, opts)
	if err != nil {
		return nil, orNoPlan(ctx, err)
	}
	if err := validateAmounts(resource, j.resourceNames(), amounts); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidOptions, err)
	}
	t := tracer{job: j.withLimits(without(j.checker.Limits, resource))}
	t.Curve = &Curve{Format: curveFormat, Resource: resource, Warnings: []string{}}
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
	return t.draw(ctx)
}

func validateAmounts(resource string, known []string, amounts []float64) error {
	if !slices.Contains(known, resource) {
		return fmt.Errorf("there is no resource %q%s; this memo has %s", resource, suggest.Hint(resource, known), quoted(known))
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
	*Curve
	// job has no limit on the resource.
	job *job
	// stops fall from no limit to the least amount.
	stops []stop
	// plans are all that were found. Each is legal for job.
	plans []*check.Plan
}

// stop is the search at one amount, which is +Inf for no limit.
type stop struct {
	amount float64
	job    *job
	out    *search.Outcome
	took   time.Duration
}

func (t *tracer) use(p *check.Plan) float64 { return t.job.checker.Cost.Of(t.Resource).Measure(p.Bill) }

// findEnds finds the best plan with no limit, and the least amount. All else needs those, so
// each may take a third of the time that is left.
func (t *tracer) findEnds(ctx context.Context) error {
	if err := t.search(ctx, stop{amount: math.Inf(1), job: t.job}, 3); err != nil {
		return t.job.explain(ctx, err)
	}
	unlimited := t.stops[0].out
	if unlimited.Plan == nil {
		return noPlan(ctx, unlimited.Failure)
	}
	brief, cancel := shareOfTime(ctx, 3)
	defer cancel()
	least, err := t.job.leastUse(brief, t.Resource)
	if err != nil {
		return err
	}
	t.Least, t.LeastBound = t.use(unlimited.Plan), least.Bound
	if least.Plan != nil {
		t.plans = append(t.plans, t.job.checker.Evaluate(least.Plan.Graph))
		t.Least = min(t.Least, t.use(least.Plan))
	}
	return nil
}

// visit adds the stop at an amount, as the first of some that share the time.
func (t *tracer) visit(ctx context.Context, amount float64, searches int) error {
	limit := check.Limit{Formula: t.job.checker.Cost.Of(t.Resource), Amount: amount}
	limits := append(slices.Clone(t.job.checker.Limits), limit)
	slices.SortFunc(limits, func(a, b check.Limit) int { return strings.Compare(a.Formula.Name(), b.Formula.Name()) })
	at, above := stop{amount: amount, job: t.job.withLimits(limits)}, t.stops[len(t.stops)-1].out
	if above.Plan != nil && t.use(above.Plan) <= limit.Most() && !above.OutOfTime {
		same := *above
		same.Stats = new(search.Stats)
		at.out = &same
		t.stops = append(t.stops, at)
		return nil
	}
	// The search repairs the last plan, unless only the most frugal of all can fit.
	at.job.first = t.plans[len(t.plans)-1].Choice
	if fits := t.bestWithin(limit.Most()); fits != nil && amount <= t.Least {
		at.job.first = fits.Choice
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
	ctx, cancel := shareOfTime(ctx, searches)
	defer cancel()
	start := time.Now()
	at.out, err = search.Run(ctx, at.job.checker, at.job.index.AllQueries(), at.job.searchOptions())
	if err != nil {
		return err
	}
	at.took = time.Since(start)
	at.out.OutOfTime = at.out.OutOfTime || ctx.Err() != nil || expired(ctx)
	t.stops = append(t.stops, at)
	if at.out.Plan != nil {
		t.plans = append(t.plans, t.job.checker.Evaluate(at.out.Plan.Graph))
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
func (t *tracer) draw(ctx context.Context) (*Curve, error) {
	unlimited, bound := t.bestWithin(math.Inf(1)), 0.0
	for _, at := range t.stops {
		best := t.bestWithin(check.Limit{Amount: at.amount}.Most())
		if best == nil {
			t.Warnings = append(t.Warnings, fmt.Sprintf("no plan was found in time for %s=%s", t.Resource, exactly(at.amount)))
			continue
		}
		out := *at.out
		bound = max(bound, out.Bound)
		if t.job.index.CostModel == 3 {
			out.TieGap = relativeGap(best.Bill.Total(), tieBound(at.out))
		}
		out.Bound, out.Pruned = bound, nil
		out.Plan, out.Solo = at.job.checker.Evaluate(best.Graph), t.stops[0].out.Solo
		point, err := t.point(ctx, at, &out)
		if err != nil {
			return nil, err
		}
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

func (t *tracer) point(ctx context.Context, at stop, out *search.Outcome) (point Point, err error) {
	if err := out.Plan.Err(); err != nil {
		return point, fmt.Errorf("the plan for %s=%g is illegal: %w", t.Resource, at.amount, err)
	}
	if !math.IsInf(at.amount, 1) {
		point.Limit = &at.amount
	}
	j := *at.job
	j.start, j.validating = time.Now().Add(-at.took), 0
	s := j.describe(out.Plan, out.Solo)
	j.addSearch(ctx, s, out)
	point.Plan, err = j.finish(ctx, s)
	return point, err
}
