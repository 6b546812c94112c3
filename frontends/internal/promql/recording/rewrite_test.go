package recording

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	_ "github.com/coplan/coplan/internal/testenv" // Finds the solvers.
)

func rewriteText(t *testing.T, text string, opts Options) *Result {
	t.Helper()
	w, err := workload.Parse("r.yaml", []byte(text), workload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	opts.Costs = workload.DefaultCosts()
	res, err := Rewrite(t.Context(), w, opts)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// listing has a line for each rule. New names become NEW, and S stands for an expression worth sharing.
func listing(res *Result, files []*rulefile.File) string {
	var lines []string
	for _, r := range rulefile.Rules(files) {
		lines = append(lines, r.Name()+": "+strings.TrimSpace(r.Expr))
	}
	text := strings.Join(lines, "\n")
	for _, a := range res.Added {
		text = strings.ReplaceAll(text, a.Record, "NEW")
	}
	return strings.ReplaceAll(text, shared, "S")
}

const shared = "sum by (job) (rate(x[1h]))"

// group writes rules given as "name: expr" or "name: expr | more keys". Capitals are alerts.
func group(settings, rules string) string {
	text := "groups:\n- name: g\n  " + settings + "\n  rules:\n"
	for line := range strings.SplitSeq(rules, "\n") {
		name, rest, _ := strings.Cut(line, ": ")
		expr, more, _ := strings.Cut(regexp.MustCompile(`\bS\b`).ReplaceAllString(rest, shared), " | ")
		kind := "record"
		if name == strings.ToUpper(name) {
			kind = "alert"
		}
		text += fmt.Sprintf("  - {%s: %s, expr: %q, %s}\n", kind, name, expr, more)
	}
	return text
}

func TestWhatIsSharedAndWhatIsNot(t *testing.T) {
	const allLabels, same = ` | annotations: {a: "{{ $labels }}"}`, ""
	for _, c := range []struct{ name, settings, rules, want string }{
		{"a repeat", "", "A: S > 1\nB: (sum(rate(x[1h])) by (job)) > 2", "NEW: S\nA: NEW > 1\nB: NEW > 2"},
		{"an existing rule", "", "a: S\nB: S > 2", "a: S\nB: a > 2"},
		{"an existing rule that runs later", "", "B: S > 2\na: S", "NEW: S\nB: NEW > 2\na: NEW"},
		{"an existing rule with labels", "", "a: S | labels: {k: v}\nB: S > 2", "a: S\nB: sum without (k) (a{k=\"v\"}) > 2"},
		{"a rule that overwrites a label", "", "a: S | labels: {job: v}\nB: S > 2", "NEW: S\na: NEW\nB: NEW > 2"},
		{"a name with two writers", "", "a: S\na: y\nB: S > 2", "NEW: S\na: NEW\na: y\nB: NEW > 2"},
		{"a roll-up of counts", "", "a: count by (j, k) (rate(x[1h]))\nb: count(rate(x{k=\"1\"}[1h]))", "a: count by (j, k) (rate(x[1h]))\nb: sum(a{k=\"1\"})"},
		{"a filter", "", "a: rate(x[1h])\nb: rate(x{k=\"1\"}[1h])", "a: rate(x[1h])\nb: a{k=\"1\"}"},
		{"no roll-up of averages", "", "a: avg by (j) (rate(x[1h]))\nb: avg(irate(x[1h]))\nc: avg by (k) (deriv(x[1h]))", same},
		{"no reordered sum where it cancels", "", "a: S\nb: y - sum(rate(x[1h]))", same},
		{"nor where a later rule cancels it", "", "a: S\nb: sum(rate(x[1h]))\nc: y - b", same},
		{"too little to gain", "", "a: rate(x[1m]) > 1\nb: rate(x[1m]) > 2", same},
		{"an alert that shows the name", "", "a: S\nB: S > 2" + allLabels, "a: S\nB: (a * 1) > 2"},
		{
			"a name to put back", "", "a: x > on () group_left () sum(rate(y[1d]))\nB: x > on () group_left () sum(rate(y[1d]))" + allLabels,
			"a: x > on () group_left () sum(rate(y[1d]))\nB: label_replace(a, \"__name__\", \"x\", \"\", \"\")",
		},
		{"absent", "", "a: S\nb: absent(sum by (job) (rate(x{job=\"j\"}[1h])))", "a: S\nb: absent((a{job=\"j\"} * 1))"},
		{"a bare group_left", "", "a: S\nB: y > on (job) group_left S" + allLabels, "a: S\nB: y > on (job) group_left () (a * 1)"},
		{"no space before it", "", "a: S\nb: y and(S)or z", "a: S\nb: y and a or z"},
		{"a subquery", "", "a: S\nb: max_over_time(S[5m:])", same},
		{"an offset or @", "", "a: S\nb: sum by (job) (rate(x[1h] offset 1m))\nc: sum by (job) (rate(x[1h] @ 5))", same},
		{"ties in topk", "", "a: S\nb: topk(1, S)", same},
		{"a write in between", "", "a: S\nx: y\nb: S", same},
		{"a join that can fail", "", "a: sum(y * on (k) z)\nb: sum(y * on (k) z)", same},
		{"a join that cannot", "", "a: sum(y * z)\nb: sum(y * z)", "a: sum(y * z)\nb: a"},
		{"a limit", "limit: 5", "a: S\nb: S", same},
		{"group labels", "labels: {k: v}", "A: S > 1\nB: S > 2", "NEW: S\nA: sum without (k) (NEW) > 1\nB: sum without (k) (NEW) > 2"},
		{"group labels that overwrite", "labels: {job: v}", "A: S > 1\nB: S > 2", same},
		{"a selector that would see new series", "", "A: S > 1\nB: S > 2\nc: count({job=\"j\"})", same},
		{"a selector that would not", "", "A: S > 1\nB: S > 2\nc: count({__name__=~\"y.*\"})", "NEW: S\nA: NEW > 1\nB: NEW > 2\nc: count({__name__=~\"y.*\"})"},
	} {
		res := rewriteText(t, group(c.settings, c.rules), Options{})
		if c.want == same {
			c.want = listing(res, res.Original)
		}
		got := listing(res, res.Files)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", c.name, diff)
		}
	}
}

func TestNamesFollowTheConventionAndNeverCollide(t *testing.T) {
	one := group("", "A: sum by (job) (rate(http_total[1h])) > 1\nB: sum by (job) (rate(http_total[1h])) > 2")
	first := rewriteText(t, one, Options{}).Added[0].Record
	res := rewriteText(t, one+"---\n"+one+"  - {record: other, expr: '"+first+"'}\n", Options{})
	names := map[string]bool{first: true}
	for _, a := range res.Added {
		if names[a.Record] = true; !regexp.MustCompile(`^job:http:rate1h_[0-9a-f]{8}$`).MatchString(a.Record) {
			t.Errorf("got the name %s", a.Record)
		}
	}
	if len(names) != 3 {
		t.Errorf("got the names %v", names)
	}
}

func TestCommentsInsideAReplacedExpressionSurvive(t *testing.T) {
	res := rewriteText(t, group("", "a: S")+"  - alert: B\n    expr: |\n      sum by (job) ( # per job\n        rate(x[1h])\n      ) > 1 # why\n", Options{})
	if got, want := res.Files[0].Groups[0].Rules[1].Expr, "# per job\na > 1 # why\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyGroupsThatGainAndAreAlikeAreJoined(t *testing.T) {
	var text strings.Builder
	text.WriteString("groups:\n")
	for i, rule := range []string{shared, "y", shared, shared + "\n  interval: 2m", shared + "\n  query_offset: 1m"} {
		fmt.Fprintf(&text, "- name: g%d\n  rules:\n  - record: r%[1]d\n    expr: %s\n", i, rule)
	}
	if res := rewriteText(t, text.String(), Options{}); res.Rewritten > 0 {
		t.Errorf("shared across groups unasked:\n%s", res.Files[0].Bytes())
	}
	if res := rewriteText(t, text.String(), Options{Staleness: 30 * time.Second}); res.Rewritten > 0 {
		t.Errorf("staler than accepted:\n%s", res.Files[0].Bytes())
	}
	merged, stale := rewriteText(t, text.String(), Options{MergeGroups: true}), rewriteText(t, text.String(), Options{Staleness: time.Minute})
	if diff := cmp.Diff([]Merge{{"r.yaml", "g2", "g0"}}, merged.Merges); diff != "" || listing(merged, merged.Files) != "r0: S\nr2: r0\nr1: y\nr3: S\nr4: S" {
		t.Errorf("%s\n%s", diff, merged.Files[0].Bytes())
	}
	if !stale.Stale || listing(stale, stale.Files) != "r0: S\nr1: y\nr2: r0\nr3: S\nr4: S" {
		t.Errorf("%s", stale.Files[0].Bytes())
	}
}

func TestLongWindowsRollOutInTwoSteps(t *testing.T) {
	opts := Options{LongWindows: 24 * time.Hour}
	res := rewriteText(t, group("", "a: sum(rate(x[1d]))\nb: sum(rate(y[6h]))"), opts)
	want := []string{
		"NEW: sum(rate(x[5m]))\na: sum(rate(x[1d]))\nb: sum(rate(y[6h]))",
		"NEW: sum(rate(x[5m]))\na: (sum_over_time((NEW == NEW)[1d:5m]) / 288)\nb: sum(rate(y[6h]))",
	}
	if diff := cmp.Diff(want, []string{listing(res, res.FirstStep), listing(res, res.Files)}); diff != "" {
		t.Error(diff)
	}
	if s := res.Summarize(nil); !strings.Contains(s.Rollout[1], "After 1d5m") || !strings.Contains(s.Changes[0], "1.2%") {
		t.Errorf("%+v", s)
	}
	// Whoever rewrites the first step's files gets the second step's.
	if again := rewriteText(t, string(res.FirstStep[0].Bytes()), opts); string(again.Files[0].Bytes()) != string(res.Files[0].Bytes()) {
		t.Errorf("got\n%s", again.Files[0].Bytes())
	}
}
