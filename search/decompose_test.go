package search_test

import (
	"errors"
	"math"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/search"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/oracle"
)

func TestAPricedPlanCostsItsUseOfEachLimitMore(t *testing.T) {
	t.Parallel()
	priced := 0
	for _, c := range oracle.Cases(t, 60_000, *caseCount) {
		prices := make([]float64, len(c.Checker.Limits))
		for k, limit := range c.Checker.Limits {
			prices[k] = 1e-7 * float64(1+k) / (1 + limit.Amount)
		}
		checker := c.Checker.Priced(prices)
		for _, p := range c.Plans[:min(len(c.Plans), 50)] {
			want := p.Bill.Total()
			for k, use := range p.Use {
				want += prices[k] * use
				priced++
			}
			if got := checker.Evaluate(p.Graph).Objective; !near(got, want) {
				t.Fatalf("seed %d: got %g, want %g", c.Seed, got, want)
			}
		}
	}
	if priced == 0 {
		t.Error("no case has a limit")
	}
}

// limitedRatios has many blocks, whose plans of least cost use too much of one resource or two.
func limitedRatios(t *testing.T, seed uint64) *memo.Memo {
	t.Helper()
	m := ratios(t, 40, 14, seed)
	for _, g := range m.Groups[:40] {
		g.Candidates[2].Usage.StateBytes = 1
		g.Candidates[1].Usage.Resources = memo.Resources{"licences": 1}
	}
	if seed%3 == 0 {
		m.CostModel, m.Prices.ProvisionedCoreSecond = 2, 1e9
	}
	free := mustSelect(t, m, coplan.Options{})
	m.Limits = map[string]float64{memo.MemoryBytes: 0.6 * free.PeakMemoryBytes}
	if seed%2 == 0 {
		m.Limits["licences"] = math.Ceil(0.5 * free.Resources["licences"])
	}
	return m
}

func TestDecomposingAgreesWithTheWholeModel(t *testing.T) {
	t.Parallel()
	dashboard := memogen.Dashboard(12, 4)
	dashboard.Limits = map[string]float64{memo.MemoryBytes: 0.95 * mustSelect(t, dashboard, coplan.Options{}).PeakMemoryBytes}
	memos, tight := []*memo.Memo{dashboard}, 0
	for seed := range uint64(18) {
		memos = append(memos, limitedRatios(t, seed))
	}
	for k, m := range memos {
		whole, err := coplan.Select(t.Context(), m, coplan.Options{Strategy: coplan.MILP})
		if errors.Is(err, coplan.ErrInfeasible) {
			continue
		}
		out, decomposing := search.RunDecomposed(t.Context(), spaceOf(t, m))
		if err := errors.Join(err, decomposing); err != nil {
			t.Fatal(err)
		}
		if out.Bound > whole.Cost*margin || out.Plan.Objective < whole.LowerBound/margin {
			t.Errorf("memo %d: [%g, %g], but the whole model gives %g", k, out.Bound, out.Plan.Objective, whole.Cost)
		}
		if out.BoundBy == "decompose" && out.Bound > 0.95*out.Plan.Objective {
			tight++
		}
	}
	if tight < 2*len(memos)/3 {
		t.Errorf("decomposing came within 5%% on only %d of %d memos", tight, len(memos))
	}
}
