package tests_test

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/oracle"
)

func threeReports(t testing.TB, limits map[string]float64) *memo.Memo {
	t.Helper()
	m, err := memo.ReadFile("../examples/limits/memo.json")
	if err != nil {
		t.Fatal(err)
	}
	m.Limits = limits
	return m
}

func near(a, b float64) bool { return a == b || math.Abs(a-b) <= 2e-6*min(a, b) }

func use(c *oracle.Case, p *check.Plan, resource string) float64 {
	return c.Checker.Cost.Of(resource).Measure(p.Bill)
}

// within lists the plans that would be legal with some limits in place of the memo's.
func within(c *oracle.Case, limits map[string]float64) []*check.Plan {
	return slices.DeleteFunc(slices.Clone(c.Plans), func(p *check.Plan) bool {
		for name, amount := range limits {
			if use(c, p, name) > amount*(1+1e-9) {
				return true
			}
		}
		return slices.ContainsFunc(p.Violations, func(v check.Violation) bool { return v.Rule != check.Limits })
	})
}

func lifted(limits map[string]float64, name string) map[string]float64 {
	others := map[string]float64{}
	maps.Copy(others, limits)
	delete(others, name)
	return others
}

func leastUse(c *oracle.Case, limits map[string]float64, resource string) float64 {
	least := math.Inf(1)
	for _, p := range within(c, lifted(limits, resource)) {
		least = min(least, use(c, p, resource))
	}
	return least
}

// optimum is the least objective of some plans, and the least cost at that.
func optimum(plans []*check.Plan) (objective, cost float64) {
	objective, cost = math.Inf(1), math.Inf(1)
	for _, p := range plans {
		objective = min(objective, p.Objective)
	}
	for _, p := range plans {
		if p.Objective <= objective*(1+1e-9) {
			cost = min(cost, p.Bill.Total())
		}
	}
	return objective, cost
}

func TestBindingAgainstEnumeration(t *testing.T) {
	t.Parallel()
	seen := map[bool]int{}
	for _, c := range oracle.Cases(t, *firstSeed+30_000, 2**caseCount) {
		if len(c.Memo.Limits) == 0 || math.IsInf(c.Optimum(nil), 1) {
			continue
		}
		objective, cost := optimum(within(&c, c.Memo.Limits))
		s := mustSelect(t, c.Memo, coplan.Options{})
		if len(s.Limits) != len(c.Memo.Limits) {
			t.Errorf("seed %d: limits %v, want %v", c.Seed, s.Limits, c.Memo.Limits)
		}
		for _, limit := range s.Limits {
			if limit.Amount != c.Memo.Limits[limit.Name] || limit.Used != s.Resources[limit.Name] {
				t.Errorf("seed %d: %+v, but the plan uses %v", c.Seed, limit, s.Resources)
			}
			freeObjective, freeCost := optimum(within(&c, lifted(c.Memo.Limits, limit.Name)))
			matters := !near(freeObjective, objective) || !near(freeCost, cost)
			harmless := freeObjective == objective && freeCost == cost
			full := limit.Used > 0 && limit.Used >= 0.99*limit.Amount
			if (matters || full) && !limit.Binds || harmless && !full && limit.Binds {
				t.Errorf("seed %d: %+v, but lifting it takes (%g, %g) to (%g, %g)", c.Seed, limit, objective, cost, freeObjective, freeCost)
			}
			if !full {
				seen[limit.Binds]++
			}
		}
	}
	if seen[true] == 0 || seen[false] == 0 {
		t.Errorf("limits with room left, by whether they bind: %v", seen)
	}
}

// squeezed gives a case limits on all built-in resources, each near the least that it can use.
func squeezed(t *testing.T, c oracle.Case) oracle.Case {
	m := *c.Memo
	m.Limits = map[string]float64{}
	for k, name := range []string{memo.MemoryBytes, memo.DiskBytes, memo.Cores} {
		m.Limits[name] = leastUse(&c, nil, name) * []float64{1, 1, 0.5, 3}[c.Seed>>(2*k)%4]
	}
	c, _ = oracle.New(t, c.Seed, &m)
	return c
}

func TestConflictsAgainstEnumeration(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for _, c := range oracle.Cases(t, *firstSeed+40_000, *caseCount) {
		if len(within(&c, nil)) == 0 || len(c.Memo.Constraints) > 0 {
			continue
		}
		c = squeezed(t, c)
		if len(within(&c, c.Memo.Limits)) > 0 {
			continue
		}
		_, err := coplan.Select(t.Context(), c.Memo, coplan.Options{})
		var why *coplan.InfeasibleError
		if !errors.As(err, &why) || why.Conflict == nil || why.Limit != "limits" {
			t.Fatalf("seed %d: %v", c.Seed, err)
		}
		innocent := c.Memo.Limits
		for _, s := range why.Conflict.Limits {
			innocent = lifted(innocent, s.Name)
		}
		if len(within(&c, innocent)) == 0 {
			t.Errorf("seed %d: a conflict remains after %v", c.Seed, err)
		}
		held := c.Memo.Limits
		switch {
		case why.Conflict.Together:
			seen["together"]++
			held = innocent
		case len(why.Conflict.Limits) > 1:
			seen["either"]++
		default:
			seen["one"]++
		}
		for _, s := range why.Conflict.Limits {
			want := max(s.Amount, leastUse(&c, held, s.Name))
			if !near(s.Enough, want) || !s.Proven() || s.LowerBound > want*(1+1e-9) || !strings.Contains(err.Error(), s.Name) {
				t.Errorf("seed %d: %+v, but the least is %g: %v", c.Seed, s, want, err)
			}
			if why.Conflict.Together {
				held[s.Name] = s.Enough
			}
		}
	}
	if len(seen) < 3 {
		t.Errorf("conflicts by kind: %v", seen)
	}
}

func TestAConflictNamesOnlyItsLimits(t *testing.T) {
	m := threeReports(t, map[string]float64{memo.MemoryBytes: 6e9, memo.Cores: 0.5, memo.DiskBytes: 0, "views": 2})
	_, err := coplan.Select(t.Context(), m, coplan.Options{})
	const want = "no legal plan exists: none is within the limits cores=0.5 and memory_bytes=6000000000 together; " +
		"it would do to have cores=0.91 (the least), or else memory_bytes=9100000000 (the least)"
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestAnAmountWithNoProofSaysSo(t *testing.T) {
	for want, enough := range map[string]float64{"views=9 (not proven the least, which is 4 or more)": 9, "ended undecided": math.Inf(1)} {
		c := coplan.Conflict{Limits: []coplan.Shortfall{{Name: "views", Amount: 3, Enough: enough, LowerBound: 4}}}
		if got := c.String(); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBenefitTakesTheBestRatioAndMissesTheOptimum(t *testing.T) {
	m := threeReports(t, map[string]float64{memo.MemoryBytes: 8e9})
	for strategy, want := range map[coplan.Strategy][]string{
		coplan.Benefit: {"sales-view@sales-view", "scan-stock@stock", "scan-visits@visits"},
		coplan.Exact:   {"scan-sales@sales", "stock-view@stock-view", "visits-view@visits-view"},
	} {
		s := mustSelect(t, m, coplan.Options{Strategy: strategy})
		if diff := cmp.Diff(want, runs(s)); diff != "" || len(s.Warnings) > 0 {
			t.Errorf("%s: warnings %q (-want +got):\n%s", strategy, s.Warnings, diff)
		}
	}
}

func TestBenefitOpensTheBestSiteFirst(t *testing.T) {
	m := memogen.Facility(8, 12, 1)
	for _, g := range m.Groups {
		for k := range g.Candidates {
			if c := &g.Candidates[k]; c.Shareable() {
				c.Usage.Resources = memo.Resources{"sites": 1}
			}
		}
	}
	m.Limits = map[string]float64{"sites": 1}
	exact, greedy := mustSelect(t, m, coplan.Options{}), mustSelect(t, m, coplan.Options{Strategy: coplan.Benefit})
	if !near(greedy.Cost, exact.Cost) {
		t.Errorf("the one site costs %g, but the best %g", greedy.Cost, exact.Cost)
	}
}

func TestTradeoffAgainstEnumeration(t *testing.T) {
	t.Parallel()
	bent := 0
	for _, c := range oracle.Cases(t, *firstSeed+50_000, *caseCount/2) {
		resource := []string{memo.MemoryBytes, memo.Cores, memo.DiskBytes}[c.Seed%3]
		least := leastUse(&c, c.Memo.Limits, resource)
		curve, err := coplan.Tradeoff(t.Context(), c.Memo, resource, nil, coplan.Options{})
		if math.IsInf(least, 1) && errors.Is(err, coplan.ErrInfeasible) {
			continue
		}
		if err != nil {
			t.Fatalf("seed %d: %v", c.Seed, err)
		}
		first, last := curve.Points[0], curve.Points[len(curve.Points)-1]
		if !near(curve.Least, least) || curve.LeastBound > least*(1+1e-9) || !near(*first.Limit, least) || last.Limit != nil {
			t.Errorf("seed %d: %+v, but the least is %g", c.Seed, curve, least)
		}
		if !near(first.Plan.Cost, last.Plan.Cost) {
			bent++
		}
		for _, point := range curve.Points {
			checkPoint(t, &c, resource, point)
		}
	}
	if bent == 0 {
		t.Error("every curve is flat")
	}
}

func checkPoint(t *testing.T, c *oracle.Case, resource string, point coplan.Point) {
	t.Helper()
	m, s := *c.Memo, point.Plan
	m.Limits = lifted(m.Limits, resource)
	if point.Limit != nil {
		m.Limits[resource] = *point.Limit
	}
	want, _ := optimum(within(c, m.Limits))
	value, bound := s.Cost, s.LowerBound
	if s.Objective != nil {
		value, bound = s.Objective.Value, s.Objective.LowerBound
	}
	if _, err := coplan.Check(&m, s.Plan(), coplan.Options{}); err != nil || s.Status != coplan.Optimal || !near(value, want) || bound > want*(1+1e-7) {
		t.Errorf("seed %d, limits %v: %s in [%g, %g], error %v; the optimum is %g", c.Seed, m.Limits, s.Status, bound, value, err, want)
	}
	for _, p := range within(c, m.Limits) {
		if p.Objective <= value && p.Bill.Total() < s.Cost && !near(p.Bill.Total(), s.Cost) {
			t.Errorf("seed %d, limits %v: cost %g, but a tie costs %g", c.Seed, m.Limits, s.Cost, p.Bill.Total())
		}
	}
}

func TestTradeoffAmounts(t *testing.T) {
	for name, c := range map[string]struct {
		resource      string
		given, limits []float64
		warnings      int
	}{
		"whole":      {"views", nil, []float64{0, 1, 2}, 0},
		"given":      {memo.MemoryBytes, []float64{9e9, 1, 4e9, 9e9}, []float64{3e8, 4e9, 9e9}, 1},
		"never used": {memo.DiskBytes, nil, []float64{0}, 0},
	} {
		curve, err := coplan.Tradeoff(t.Context(), threeReports(t, nil), c.resource, c.given, coplan.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var limits []float64
		for _, point := range curve.Points[:len(curve.Points)-1] {
			limits = append(limits, *point.Limit)
		}
		if !slices.Equal(limits, c.limits) || len(curve.Warnings) != c.warnings {
			t.Errorf("%s: limits %v, warnings %q", name, limits, curve.Warnings)
		}
	}
	for _, amount := range []float64{-1, math.NaN(), math.Inf(1)} {
		if _, err := coplan.Tradeoff(t.Context(), threeReports(t, nil), "views", []float64{amount}, coplan.Options{}); !errors.Is(err, coplan.ErrInvalidOptions) {
			t.Errorf("amount %g: %v", amount, err)
		}
	}
}

func TestForbiddingAllOfAQuerysPlansNamesIt(t *testing.T) {
	_, err := coplan.Select(t.Context(), threeReports(t, nil), coplan.Options{Forbid: []string{"sales-view", "scan-sales"}})
	var infeasible *coplan.InfeasibleError
	if !errors.As(err, &infeasible) || infeasible.Query != "sales" {
		t.Errorf("got %v", err)
	}
}
