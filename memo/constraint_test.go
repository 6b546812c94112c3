package memo_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/coplan/coplan/memo"
)

func constrained(t testing.TB) string { return contents(t, "testdata/constraints.json") }

func TestErrorsInConstraints(t *testing.T) {
	const bounds = `"at_least": -1, "at_most": 2, `
	for _, c := range []struct {
		old, new, path, cause string
		line                  int
	}{
		{`{"coarse": 1.5`, `{"corse": 1.5`, `constraints[0].runs["corse"]`, `no candidate "corse" (did you mean "coarse"?)`, 15},
		{`"exact-tail": -2`, `"coarse": -2`, `constraints[0].runs`, `"coarse" is given twice`, 15},
		{`"exact-tail": -2`, `"exact-tail": -1e80`, `constraints[0].runs["exact-tail"]`, "above the limit", 15},
		{`{"coarse": 1.5, "exact-tail": -2}`, `{}`, "constraints[0].runs", "at least one candidate", 15},
		{`{"coarse": 1.5, "exact-tail": -2}`, `["coarse"]`, "constraints[0].runs", "expected an object", 15},
		{bounds, `"at_least": 3, "at_most": 2, `, "constraints[0].at_least", "3 is above at_most, which is 2", 15},
		{bounds, ``, "constraints[0]", "needs at_least, at_most or both", 15},
		{`</i>"}`, `"},` + "\n" + `{"id": "balance", "runs": {"fine": 1}, "at_most": 1}`, "constraints[1].id", `duplicate constraint id "balance"`, 16},
		{`"sum"`, `"total"`, "error_budget", `not "total"`, 4},
	} {
		_, err := memo.Read(strings.NewReader(strings.Replace(constrained(t), c.old, c.new, 1)))
		var invalid *memo.InvalidError
		if !errors.As(err, &invalid) || invalid.Path != c.path || invalid.Line != c.line || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("with %s: got %v, want %q at %s on line %d", c.new, err, c.cause, c.path, c.line)
		}
	}
}

func abc() *memo.Builder {
	b := memo.NewBuilder(memo.Prices{})
	b.Group("g").Add(memo.Candidate{ID: "a"}, memo.Candidate{ID: "b"}, memo.Candidate{ID: "c"})
	return b
}

func TestEachRuleAllowsWhatItSays(t *testing.T) {
	// allowed lists the sets of a, b and c that may run, with - for none.
	for name, c := range map[string]struct {
		add     func(*memo.Builder)
		allowed string
	}{
		"at most":          {func(b *memo.Builder) { b.AtMost("k", 1, "a", "b", "c") }, "- a b c"},
		"at least":         {func(b *memo.Builder) { b.AtLeast("k", 2, "a", "b", "c") }, "ab ac bc abc"},
		"exactly":          {func(b *memo.Builder) { b.AtLeast("k", 1, "a", "b").AtMost(1) }, "a b ac bc"},
		"a repeated name":  {func(b *memo.Builder) { b.AtLeast("k", 2, "a", "a", "b") }, "ab abc"},
		"implies":          {func(b *memo.Builder) { b.Implies("k", "a", "b") }, "- b ab c bc abc"},
		"implies itself":   {func(b *memo.Builder) { b.Implies("k", "a", "a") }, "- a b ab c ac bc abc"},
		"all or none":      {func(b *memo.Builder) { b.AllOrNone("k", "a", "b", "c") }, "- abc"},
		"all, with repeat": {func(b *memo.Builder) { b.AllOrNone("k", "a", "b", "a") }, "- ab c abc"},
		"sum":              {func(b *memo.Builder) { b.Sum("k", map[string]float64{"a": 2, "b": 3, "c": -1}).AtMost(2) }, "- a c ac bc"},
	} {
		b := abc()
		c.add(b)
		m, err := b.Build()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var allowed []string
		for _, set := range strings.Fields("- a b ab c ac bc abc") {
			k, sum := m.Constraints[0], 0.0
			for _, id := range set {
				sum += k.Runs[string(id)]
			}
			if (k.AtLeast == nil || *k.AtLeast <= sum) && (k.AtMost == nil || sum <= *k.AtMost) {
				allowed = append(allowed, set)
			}
		}
		if got := strings.Join(allowed, " "); got != c.allowed {
			t.Errorf("%s allows %q, want %q", name, got, c.allowed)
		}
	}
}

func TestBuildRefusesBadConstraints(t *testing.T) {
	for cause, add := range map[string]func(*memo.Builder){
		"needs at_least, at_most or both": func(b *memo.Builder) { b.Sum("k", map[string]float64{"a": 1}) },
		"at least one candidate":          func(b *memo.Builder) { b.AllOrNone("k") },
		`no candidate "d"`:                func(b *memo.Builder) { b.Implies("k", "a", "d") },
		"must be finite, not NaN":         func(b *memo.Builder) { b.Sum("k", map[string]float64{"a": math.NaN()}).AtMost(1) },
		"must be finite, not +Inf":        func(b *memo.Builder) { b.AtLeast("k", 1, "a").AtMost(math.Inf(1)) },
	} {
		b := abc()
		add(b)
		if _, err := b.Build(); !errors.Is(err, memo.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
