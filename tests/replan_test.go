package tests_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/oracle"
)

func TestChanges(t *testing.T) {
	earlier := mustSelect(t, threeReports(t, nil), coplan.Options{Forbid: []string{"visits-view"}})
	m := threeReports(t, nil)
	m.Groups, m.Queries = m.Groups[1:], m.Queries[1:]
	s := mustSelect(t, m, coplan.Options{From: earlier})
	want := &coplan.Changes{Build: []string{"visits-view"}, Keep: []string{"stock-view"}, Drop: []string{"sales-view"}}
	if diff := cmp.Diff(want, s.Changes); diff != "" || earlier.Changes != nil || len(s.Warnings) > 0 || m.Deployed != nil {
		t.Errorf("warnings %q, deployed %q (-want +got):\n%s", s.Warnings, m.Deployed, diff)
	}
	if build := 4e10 * 1e-9 / 3600; !near(s.CostByTerm.Build, build) {
		t.Errorf("building costs %g, want %g", s.CostByTerm.Build, build)
	}
	if again, err := coplan.Check(m, s.Plan(), coplan.Options{From: earlier}); err != nil || again.Cost != s.Cost {
		t.Errorf("the plan does not check: %v", err)
	}
}

func TestWhatIsDeployedStaysUnlessAChangePays(t *testing.T) {
	m := threeReports(t, map[string]float64{"views": 1})
	earlier := mustSelect(t, m, coplan.Options{RequireAll: []string{"stock-view"}})
	bare := &coplan.Selection{Outputs: earlier.Outputs}
	for _, n := range earlier.Nodes {
		bare.Nodes = append(bare.Nodes, coplan.Node{Node: n.Node})
	}
	for horizon, want := range map[float64]*coplan.Changes{
		200:  {Build: []string{}, Keep: []string{"stock-view"}, Drop: []string{}},
		3600: {Build: []string{"sales-view"}, Keep: []string{}, Drop: []string{"stock-view"}},
	} {
		m.HorizonS = horizon
		for _, from := range []*coplan.Selection{earlier, bare} {
			if diff := cmp.Diff(want, mustSelect(t, m, coplan.Options{From: from}).Changes); diff != "" {
				t.Errorf("over %g s (-want +got):\n%s", horizon, diff)
			}
		}
	}
}

func TestTheEarlierPlanIsTheFirst(t *testing.T) {
	m := memogen.Dashboard(20, 1)
	earlier := mustSelect(t, m, coplan.Options{Strategy: coplan.Alone})
	first := math.Inf(1)
	s := mustSelect(t, m, coplan.Options{From: earlier, Progress: func(p coplan.Progress) {
		if math.IsInf(first, 1) {
			first = p.Cost
		}
	}})
	if !near(first, earlier.Cost) || s.Cost >= first {
		t.Errorf("from %g, the first plan costs %g and the last %g", earlier.Cost, first, s.Cost)
	}
}

// Random memos use the same ids for other things, so each one's plan half fits the next.
func TestReplanningAgainstEnumeration(t *testing.T) {
	t.Parallel()
	earlier := new(coplan.Selection)
	for _, c := range oracle.Cases(t, *firstSeed+60_000, *caseCount) {
		if math.IsInf(c.Optimum(nil), 1) {
			continue
		}
		own := mustSelect(t, c.Memo, coplan.Options{})
		checkReplan(t, c.Seed, c.Memo, earlier)
		checkReplan(t, c.Seed, c.Memo, own)
		earlier = own
	}
}

// checkReplan compares planning from an earlier plan with the enumeration of a memo that has it deployed.
func checkReplan(t *testing.T, seed uint64, m *memo.Memo, from *coplan.Selection) {
	t.Helper()
	deployed := *m
	deployed.Deployed = slices.Clone(m.Deployed)
	for _, n := range from.Nodes {
		if n.Keep == memo.KeepAlways {
			deployed.Deployed = append(deployed.Deployed, n.Candidate)
		}
	}
	c, ok := oracle.New(t, seed, &deployed)
	if ok {
		c.Memo = m
		c.Check(t, coplan.Options{From: from}, nil)
	}
}

// searched returns a plan, and how many queries the search was given.
func searched(t *testing.T, m *memo.Memo, opts coplan.Options) (s *coplan.Selection, queries int) {
	t.Helper()
	var log strings.Builder
	opts.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s = mustSelect(t, m, opts)
	_, rest, _ := strings.Cut(log.String(), "msg=contexts ")
	if _, err := fmt.Sscanf(rest, "queries=%d", &queries); err != nil {
		t.Fatalf("%v in the log:\n%s", err, log.String())
	}
	return s, queries
}

func TestOnlyWhatChangedIsSearched(t *testing.T) {
	m := threeReports(t, nil)
	earlier := mustSelect(t, m, coplan.Options{})
	m.Queries[0].Schedule.EveryMS = 1e6
	s, queries := searched(t, m, coplan.Options{From: earlier})
	if queries != 1 || s.Status != coplan.Optimal || !slices.Equal(s.Changes.Drop, []string{"sales-view"}) {
		t.Errorf("%s after a search of %d queries, with the changes %+v", s.Status, queries, s.Changes)
	}
	if _, queries := searched(t, m, coplan.Options{From: s}); queries != 1 {
		t.Errorf("%d queries were searched, but only the dropped view must be built anew", queries)
	}
}

func TestProofsHoldOnlyWhereTheyWereMade(t *testing.T) {
	m := threeReports(t, nil)
	earlier := mustSelect(t, m, coplan.Options{})
	edited, worse := *earlier, *mustSelect(t, m, coplan.Options{Forbid: []string{"stock-view"}})
	edited.Proofs = slices.Clone(earlier.Proofs)
	edited.Proofs[1] = strings.Replace(edited.Proofs[1], " 0.0", " 0.", 1)
	for name, c := range map[string]struct {
		opts    coplan.Options
		queries int
	}{
		"nothing changed":     {coplan.Options{From: earlier}, 0},
		"an edited bound":     {coplan.Options{From: &edited}, 1},
		"a plan with a ban":   {coplan.Options{From: &worse}, 3},
		"a new ban":           {coplan.Options{From: earlier, Forbid: []string{"stock-view"}}, 3},
		"other accuracy rule": {coplan.Options{From: earlier, Accuracy: accuracy.AcceptAll{}}, 3},
	} {
		if s, queries := searched(t, m, c.opts); queries != c.queries || s.Status != coplan.Optimal {
			t.Errorf("%s: %s after a search of %d queries, want %d", name, s.Status, queries, c.queries)
		}
	}
}

func TestReplanningADashboardAgreesWithPlanningAfresh(t *testing.T) {
	t.Parallel()
	m, reports := memogen.Dashboard(12, 1), threeReports(t, nil)
	for _, g := range reports.Groups {
		g.Candidates[1].Usage.BuildCPUOps = 0
	}
	m.Groups, m.Queries = append(m.Groups, reports.Groups...), append(m.Queries, reports.Queries...)
	earlier := mustSelect(t, m, coplan.Options{Gap: 0.01})
	for step, c := range []struct {
		changed, searched int
		gap               float64
	}{{0, 12, 0.01}, {12, 1, 0.02}, {13, 13, 1e-9}} {
		m.Queries[c.changed].Schedule.EveryMS /= 2
		gap := c.gap
		fresh := mustSelect(t, m, coplan.Options{Gap: gap})
		s, queries := searched(t, m, coplan.Options{Gap: gap, From: earlier})
		if s.Status != coplan.Optimal || s.LowerBound > fresh.Cost*(1+1e-9) || fresh.LowerBound > s.Cost*(1+1e-9) {
			t.Errorf("step %d: %s in [%g, %g], but afresh in [%g, %g]", step, s.Status, s.LowerBound, s.Cost, fresh.LowerBound, fresh.Cost)
		}
		if diff := cmp.Diff(fresh.Pruned, s.Pruned); diff != "" || math.Abs(s.AloneCost/fresh.AloneCost-1) > gap {
			t.Errorf("step %d: alone %g, but afresh %g (-want +got):\n%s", step, s.AloneCost, fresh.AloneCost, diff)
		}
		if queries != c.searched {
			t.Errorf("step %d: %d queries were searched, want %d", step, queries, c.searched)
		}
		earlier = s
	}
}

func TestAMalformedEarlierPlanIsRefused(t *testing.T) {
	for _, from := range []*coplan.Selection{
		{Nodes: []coplan.Node{{Node: plan.Node{Candidate: "scan-sales", Inputs: []int{0}}}}},
		{Outputs: map[string]int{"sales.out": 0}},
		{Nodes: []coplan.Node{{Context: plan.Context{Kind: "SHARED"}}}},
		{Nodes: []coplan.Node{{Keep: "forever"}}},
	} {
		if _, err := coplan.Select(t.Context(), threeReports(t, nil), coplan.Options{From: from}); !errors.Is(err, coplan.ErrInvalidOptions) {
			t.Errorf("%+v: got %v", from, err)
		}
	}
}

// Whatever an earlier plan says, it can only take off the cost of building.
func FuzzFrom(f *testing.F) {
	m := threeReports(f, nil)
	fresh := mustSelect(f, m, coplan.Options{})
	file, err := json.Marshal(fresh)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(file)
	f.Fuzz(func(t *testing.T, file []byte) {
		from := new(coplan.Selection)
		if json.Unmarshal(file, from) != nil || from.Validate() != nil {
			return
		}
		s := mustSelect(t, m, coplan.Options{From: from})
		if s.Status != coplan.Optimal || !near(s.Cost-s.CostByTerm.Build, fresh.Cost-fresh.CostByTerm.Build) {
			t.Errorf("%s with the terms %+v", s.Status, s.CostByTerm)
		}
	})
}
