package tests_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/oracle"
)

// sumOf works out a constraint's value from the memo's own words, apart from package check.
func sumOf(k memo.Constraint, p *check.Plan) (sum float64) {
	for id, weight := range k.Runs {
		for n := range p.Runs {
			if p.Candidate(int32(n)).ID == id {
				sum += weight
				break
			}
		}
	}
	return sum
}

// meets has a wider tolerance than the rule, but the weights of memogen are multiples of a tenth.
func meets(p *check.Plan, constraints ...memo.Constraint) bool {
	return !slices.ContainsFunc(constraints, func(k memo.Constraint) bool {
		sum := sumOf(k, p)
		return k.AtLeast != nil && sum < *k.AtLeast-1e-6 || k.AtMost != nil && sum > *k.AtMost+1e-6
	})
}

func breaksOnly(p *check.Plan, rules ...check.Rule) bool {
	return !slices.ContainsFunc(p.Violations, func(v check.Violation) bool { return !slices.Contains(rules, v.Rule) })
}

func TestCheckHoldsPlansToConstraints(t *testing.T) {
	t.Parallel()
	seen := map[bool]int{}
	for _, c := range oracle.Cases(t, *firstSeed+70_000, *caseCount/2) {
		for i := 0; i < len(c.Plans) && len(c.Memo.Constraints) > 0; i += 1 + len(c.Plans)/20 {
			p := c.Plans[i]
			if !breaksOnly(p, check.Constraints) {
				continue
			}
			legal := meets(p, c.Memo.Constraints...)
			seen[legal]++
			s, err := coplan.Check(c.Memo, p.Plan(), coplan.Options{})
			if legal != (err == nil) || !legal && !errors.Is(err, coplan.ErrIllegalPlan) {
				t.Fatalf("seed %d, plan %d: error %v, but legal is %t", c.Seed, i, err, legal)
			}
			for k := 0; legal && k < len(c.Memo.Constraints); k++ {
				if got, want := s.Constraints[k], c.Memo.Constraints[k]; got.ID != want.ID || math.Abs(got.Value-sumOf(want, p)) > 1e-12 {
					t.Errorf("seed %d, plan %d: %s is %v, want %g", c.Seed, i, want.ID, got, sumOf(want, p))
				}
			}
		}
	}
	if seen[true] == 0 || seen[false] == 0 {
		t.Errorf("plans by whether they meet the constraints: %v", seen)
	}
}

func TestCheckHeedsRequireAndForbid(t *testing.T) {
	m := threeReports(t, nil)
	views := mustSelect(t, m, coplan.Options{}).Plan()
	for _, c := range []struct {
		opts  coplan.Options
		cause error
	}{
		{coplan.Options{RequireAll: []string{"sales-view"}, Forbid: []string{"scan-sales"}}, nil},
		{coplan.Options{Forbid: []string{"sales-view"}}, coplan.ErrIllegalPlan},
		{coplan.Options{RequireAll: []string{"scan-sales"}}, coplan.ErrIllegalPlan},
		{coplan.Options{Forbid: []string{"sales"}}, coplan.ErrInvalidOptions},
	} {
		if _, err := coplan.Check(m, views, c.opts); !errors.Is(err, c.cause) {
			t.Errorf("require %q, forbid %q: got %v, want %v", c.opts.RequireAll, c.opts.Forbid, err, c.cause)
		}
	}
}

func TestAConflictIsMinimal(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for _, c := range oracle.Cases(t, *firstSeed+80_000, *caseCount) {
		if math.IsInf(c.Optimum(nil), 1) {
			continue
		}
		c = squeezed(t, c)
		c, _ = oracle.New(t, c.Seed, memogen.Constrained(c.Seed, c.Memo, 4, c.Running()))
		if !math.IsInf(c.Optimum(nil), 1) {
			continue
		}
		_, err := coplan.Select(t.Context(), c.Memo, coplan.Options{})
		var why *coplan.InfeasibleError
		if !errors.As(err, &why) {
			t.Fatalf("seed %d: %v", c.Seed, err)
		}
		rows := slices.Clone(why.Constraints)
		for i := 0; why.Conflict != nil && i < len(why.Conflict.Limits); i++ {
			rows = append(rows, why.Conflict.Limits[i].Name)
		}
		seen[fmt.Sprintf("%d constraints, limits %t", min(2, len(why.Constraints)), why.Conflict != nil)]++
		if somePlanMeets(&c, rows) {
			t.Errorf("seed %d: a plan meets all of %q: %v", c.Seed, rows, err)
		}
		for i, row := range rows {
			if !somePlanMeets(&c, slices.Concat(rows[:i], rows[i+1:])) || !strings.Contains(err.Error(), row) {
				t.Errorf("seed %d: %s is spare among %q, or not in the message: %v", c.Seed, row, rows, err)
			}
		}
	}
	if len(seen) < 4 {
		t.Errorf("conflicts by kind: %v", seen)
	}
}

// Each view implies the next, so requiring one and forbidding a later one conflicts with just the links between.
func TestAConflictThatIsCutShortSaysSo(t *testing.T) {
	t.Parallel()
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	for i := range 40 {
		view := fmt.Sprint("v", i)
		b.Query(view, memo.PerSecond(1), b.Group(view).Add(
			memo.Candidate{ID: fmt.Sprint("s", i), Usage: memo.Usage{CPUOps: 9}},
			memo.Candidate{ID: view, Timing: memo.AtIngestion, Keep: memo.KeepAlways, Usage: memo.Usage{CPUOps: 3}},
		).Input())
		b.Implies(fmt.Sprint("k", i), view, fmt.Sprint("v", min(i+1, 39)))
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	minimal, cutShort := []string{"k10", "k11", "require v10", "forbid v12"}, 0
	for work := 1e-4; ; work *= 2 {
		_, err := coplan.Select(t.Context(), m, coplan.Options{RequireAll: []string{"v10"}, Forbid: []string{"v12"}, Work: work, Threads: 1, Solver: builtin.New()})
		var why *coplan.InfeasibleError
		switch {
		case work > 100 || err == nil:
			t.Fatalf("work %g: %v", work, err)
		case !errors.As(err, &why) || why.Constraints == nil:
		case why.Undecided:
			cutShort++
			lacks := func(id string) bool { return !slices.Contains(why.Constraints, id) }
			if slices.ContainsFunc(minimal, lacks) || !strings.Contains(why.Detail, "cut short") || len(why.Detail) > 300 {
				t.Errorf("work %g: %q: %v", work, why.Constraints, err)
			}
		default:
			if !slices.Equal(why.Constraints, minimal) || cutShort == 0 {
				t.Errorf("work %g: %q, after %d that were cut short", work, why.Constraints, cutShort)
			}
			return
		}
	}
}

// somePlanMeets reports whether a plan would be legal if the named limits and constraints were the only ones.
func somePlanMeets(c *oracle.Case, rows []string) bool {
	return slices.ContainsFunc(c.Plans, func(p *check.Plan) bool {
		for name, amount := range c.Memo.Limits {
			if slices.Contains(rows, name) && use(c, p, name) > amount*(1+1e-9) {
				return false
			}
		}
		broken := func(k memo.Constraint) bool { return slices.Contains(rows, k.ID) && !meets(p, k) }
		return breaksOnly(p, check.Limits, check.Constraints) && !slices.ContainsFunc(c.Memo.Constraints, broken)
	})
}

// The export drops dominated runs, so this also shows that it keeps those that a constraint needs.
func TestTheExportIsExactByItself(t *testing.T) {
	t.Parallel()
	for _, c := range oracle.Cases(t, *firstSeed+90_000, *caseCount) {
		for _, form := range []coplan.Formulation{coplan.Flow, coplan.Plain} {
			got := math.Inf(1)
			model, err := coplan.Export(t.Context(), c.Memo, coplan.Options{Formulation: form})
			if err == nil {
				got, err = exportedOptimum(t, model)
			}
			if want := c.Optimum(nil); !near(got, want) || err != nil && !errors.Is(err, coplan.ErrInfeasible) {
				t.Errorf("seed %d, %s: got %g, %v; want %g", c.Seed, form, got, err, want)
			}
		}
	}
}

func exportedOptimum(t *testing.T, model *coplan.Model) (float64, error) {
	res, err := lp.Solve(t.Context(), model.Problem().Model(), builtin.New(), lp.Options{})
	if err != nil || res.Status == lp.Infeasible {
		return math.Inf(1), err
	}
	s, err := model.Decode(t.Context(), res.Point)
	switch {
	case err != nil:
		return math.NaN(), err
	case s.Objective != nil:
		return s.Objective.Value, nil
	}
	return s.Cost, nil
}

// An earlier plan's proofs are of a memo without the constraint, and a constrained plan's bound holds for no other.
func TestReplanningAcrossAConstraint(t *testing.T) {
	free, ruled, one := threeReports(t, nil), threeReports(t, nil), 1.0
	ruled.Constraints = []memo.Constraint{{ID: "not_both", Runs: map[string]float64{"sales-view": 1, "stock-view": 1}, AtMost: &one}}
	after := mustSelect(t, ruled, coplan.Options{From: mustSelect(t, free, coplan.Options{})})
	if after.Status != coplan.Optimal || !slices.Equal(after.Changes.Drop, []string{"stock-view"}) {
		t.Errorf("with the constraint: %s, %+v", after.Status, after.Changes)
	}
	again := mustSelect(t, free, coplan.Options{From: after})
	if again.Status != coplan.Optimal || !slices.Equal(again.Changes.Build, []string{"stock-view"}) {
		t.Errorf("without it again: %s, %+v", again.Status, again.Changes)
	}
}
