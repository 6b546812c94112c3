package main

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
)

// The first release wrote these plans, and every later one must open them. Never write them again.
var storedPlans = map[string]string{
	"../../testdata/plans/every-key.json": "../../testdata/every-key.json",
	"../../testdata/plans/limits.json":    limitsExample,
}

func TestAStoredPlanOpensWhole(t *testing.T) {
	for path, memoPath := range storedPlans {
		s, err := readFile(t.Context(), path, nil, readPlan)
		if err != nil {
			t.Fatal(err)
		}
		var stored, kept map[string]any // any JSON
		written, err := json.Marshal(s)
		if err := errors.Join(err, json.Unmarshal([]byte(fileText(t, path)), &stored), json.Unmarshal(written, &kept)); err != nil {
			t.Fatal(err)
		}
		// The search's work is a newer key, and the only one that is written when it is 0.
		newer := cmpopts.IgnoreMapEntries(func(key string, value any) bool { return key == "work" && value == 0.0 })
		if diff := cmp.Diff(stored, kept, newer); diff != "" {
			t.Errorf("%s (-stored +kept):\n%s", path, diff)
		}
		m, err := memo.ReadFile(memoPath)
		if err != nil {
			t.Fatal(err)
		}
		if s.Changes != nil {
			m.Deployed = s.Changes.Keep
		}
		if checked, err := coplan.Check(m, s.Plan(), coplan.Options{}); err != nil || !closeCosts(checked.Cost, s.Cost) {
			t.Errorf("%s does not check at its cost of %g: %v", path, s.Cost, err)
		}
	}
}

func TestPlanningAgainFromAStoredPlan(t *testing.T) {
	for path, memoPath := range storedPlans {
		stored, err := readFile(t.Context(), path, nil, readPlan)
		if err != nil {
			t.Fatal(err)
		}
		var state []string
		for _, n := range stored.Nodes {
			if n.Keep == memo.KeepAlways {
				state = append(state, n.Candidate)
			}
		}
		slices.Sort(state)
		s := pipedJSON[coplan.Selection](t, "", "select", memoPath, "--from", path)
		if s.Status != coplan.Optimal || s.Cost > stored.Cost*(1+1e-9) || len(state) == 0 || !slices.Equal(s.Changes.Keep, state) {
			t.Errorf("%s: %s at %g with %+v; it cost %g with %q", path, s.Status, s.Cost, s.Changes, stored.Cost, state)
		}
	}
}
