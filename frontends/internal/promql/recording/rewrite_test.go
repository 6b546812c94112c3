package recording

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	_ "github.com/coplan/coplan/tests/testenv" // Finds the solvers.
)

func rewriteText(t *testing.T, text string, opts Options) *Result {
	t.Helper()
	return rewriteRead(t, text, workload.Options{ScrapeInterval: 15 * time.Second, SkipInvalid: true}, opts)
}

func rewriteRead(t *testing.T, text string, read workload.Options, opts Options) *Result {
	t.Helper()
	w, err := workload.Parse("r.yaml", []byte(text), read)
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

var stamped = regexp.MustCompile(`\(([^\s()]+) unless timestamp\([^\s()]+\) < scalar\(coplan:[\w:]+\)\)`)

// listing has a line for each rule but the stamps. New names become NEW, S stands
// for an expression worth sharing, and <a> for a read of a that drops older samples.
func listing(res *Result, files []*rulefile.File) string {
	var lines []string
	for _, r := range rulefile.Rules(files) {
		if r.Expr != stampExpr.String() {
			lines = append(lines, r.Name()+": "+strings.TrimSpace(r.Expr))
		}
	}
	text := stamped.ReplaceAllString(strings.Join(lines, "\n"), "<$1>")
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

// facts is a document to put after a rule file's.
func facts(data string) string { return "---\n{format: coplan-stats/1, data: {" + data + "}}\n" }

// results lists the new rules that are not stamps.
func results(res *Result) []Added {
	return slices.DeleteFunc(slices.Clone(res.Added), func(a Added) bool { return a.Expr == stampExpr.String() })
}

func TestWhatIsSharedAndWhatIsNot(t *testing.T) {
	const allLabels, same = ` | annotations: {a: "{{ $labels }}"}`, ""
	says := func(template string) string { return fmt.Sprintf(" | annotations: {a: %q}", template) }
	const total = "B: sum(rate(x[1h])) > 2"
	for _, c := range []struct{ name, settings, rules, want string }{
		{"a repeat", "", "A: S > 1\nB: (sum(rate(x[1h])) by (job)) > 2", "NEW: S\nA: <NEW> > 1\nB: <NEW> > 2"},
		{"an existing rule", "", "a: S\nB: S > 2", "a: S\nB: <a> > 2"},
		{"an existing rule that runs later", "", "B: S > 2\na: S", "NEW: S\nB: <NEW> > 2\na: <NEW>"},
		{"an existing rule with labels", "", "a: S | labels: {k: v}\nB: S > 2", "a: S\nB: sum without (k) <a{k=\"v\"}> > 2"},
		{"a rule that overwrites a label", "", "a: S | labels: {job: v}\nB: S > 2", "NEW: S\na: <NEW>\nB: <NEW> > 2"},
		{"a name with two writers", "", "a: S\na: y\nB: S > 2", "NEW: S\na: <NEW>\na: y\nB: <NEW> > 2"},
		{"a roll-up of counts", "", "a: count by (j, k) (rate(x[1h]))\nb: count(rate(x{k=\"1\"}[1h]))", "a: count by (j, k) (rate(x[1h]))\nb: sum<a{k=\"1\"}>"},
		{"a filter", "", "a: rate(x[1h])\nb: rate(x{k=\"1\"}[1h])", "a: rate(x[1h])\nb: <a{k=\"1\"}>"},
		{"no roll-up of averages", "", "a: avg by (j) (rate(x[1h]))\nb: avg(irate(x[1h]))\nc: avg by (k) (deriv(x[1h]))", same},
		{"no reordered sum where it cancels", "", "a: S\nb: y - sum(rate(x[1h]))", same},
		{"nor where a later rule cancels it", "", "a: S\nb: sum(rate(x[1h]))\nc: y - b", same},
		{"too little to gain", "", "a: rate(x[1m]) > 1\nb: rate(x[1m]) > 2", same},
		{"an alert that shows the name", "", "a: S\nB: S > 2" + allLabels, "a: S\nB: (<a> * 1) > 2"},
		{
			"a name to put back", "", "a: last_over_time(x[1d])\nB: last_over_time(x[1d])" + allLabels,
			"a: last_over_time(x[1d])\nB: label_replace(a unless timestamp(a) < scalar(NEW), \"__name__\", \"x\", \"\", \"\")",
		},
		{"absent", "", "a: S\nb: absent(sum by (job) (rate(x{job=\"j\"}[1h])))", "a: S\nb: absent((<a{job=\"j\"}> * 1))"},
		{"a bare group_left", "", "a: S\nB: y > on (job) group_left S" + allLabels, "a: S\nB: y > on (job) group_left () (<a> * 1)"},
		{"no space before it", "", "a: S\nb: y and(S)or z", "a: S\nb: y and <a> or z"},
		{"a subquery", "", "a: S\nb: max_over_time(S[5m:])", same},
		{"an offset or @", "", "a: S\nb: sum by (job) (rate(x[1h] offset 1m))\nc: sum by (job) (rate(x[1h] @ 5))", same},
		{"ties in topk", "", "a: S\nb: topk(1, S)", same},
		{"a write in between", "", "a: S\nx: y\nb: S", same},
		{"a join that can fail", "", "a: sum(y * on (k) z)\nb: sum(y * on (k) z)", same},
		{"a join that cannot", "", "a: sum(y * z)\nb: sum(y * z)", "a: sum(y * z)\nb: <a>"},
		{"ties in topk through a rule", "", "a: S\nb: S > 0\nC: topk(1, b)", same},
		{"a roll-up", "", "a: S\n" + total + says("{{ $labels.job }}"), "a: S\nB: sum<a> > 2"},
		{"no roll-up of a printed value", "", "a: S\n" + total + says("{{ $value }}"), same},
		{"nor through a rule", "", "a: S\nb: sum(rate(x[1h]))\nC: b" + says("{{ .Value | humanize }}"), same},
		{"nor a printed sum in another order", "", "a: rate(x[1h])\n" + total + says("{{ $value }}"), same},
		{"nor where a rule lies between", "", "a: S\nb: S > 0\nC: sum(b)" + says("{{ $value }}"), same},
		{"a sum that is not printed", "", "a: S\nb: S > 0\nC: sum(b)", "a: S\nb: <a> > 0\nC: sum(b)"},
		{"a printed value that is only read", "", "a: S\nB: S > 2" + says("{{ $value }}"), "a: S\nB: <a> > 2"},
		{"a roll-up with nothing to add", "", "a: S\nb: y - sum(rate(x{job=\"j\"}[1h]))", "a: S\nb: y - sum<a{job=\"j\"}>"},
		{"a query that would see new series", "", "A: S > 1\nB: S > 2" + says(`{{ query "{job='j'}" }}`), same},
		{"a query that would not", "", "A: S > 1\nB: S > 2" + says(`{{ query "up" }}`), "NEW: S\nA: <NEW> > 1\nB: <NEW> > 2"},
		{"a name that is read back", "", "a: S\nb: label_replace(S, \"n\", \"$1\", \"__name__\", \"(.*)\")", same},
		{"a reader of a later rule", "", "a: S\nB: S > c\nc: y", same},
		{"that later rule", "", "A: c\nb: S\nc: S > 0", same},
		{"a bad rule", "", "a: S\nb: S\nC: sum(", "a: S\nb: <a>\nC: sum("},
		{"a bad rule that writes the same name", "", "a: S\na: sum(\nb: S", "NEW: S\na: <NEW>\na: sum(\nb: <NEW>"},
		{"a bad rule that would see new series", "", "A: S > 1\nB: S > 2\nC: nonesuch({job=\"j\"})", same},
		{"a rule for logs", "", "A: S > 1\nB: S > 2\nC: rate({job=\"j\"} |= \"panic\" [5m])", "NEW: S\nA: <NEW> > 1\nB: <NEW> > 2\nC: rate({job=\"j\"} |= \"panic\" [5m])"},
		{"a function of Prometheus 2", "", "a: S\nb: S + holt_winters(y[1h], 0.5, 0.5)", "a: S\nb: <a> + holt_winters(y[1h], 0.5, 0.5)"},
		{"that function itself", "", "a: holt_winters(y[1h], 0.5, 0.5)\nB: holt_winters(y[1h], 0.5, 0.5) > 1", "a: holt_winters(y[1h], 0.5, 0.5)\nB: <a> > 1"},
		{"not with a factor at which it fails", "", "a: holt_winters(y[1h], 1, 0.5)\nB: holt_winters(y[1h], 1, 0.5) > 1", same},
		{"a short query_offset", "query_offset: 5m", "a: S\nb: S", "a: S\nb: <a>"},
		{"a long one", "query_offset: 2h", "A: S > 1\nB: S > 2", same},
		{"another ruler's setting", "tenant: '1'", "a: S\nb: S", same},
		{"an unknown setting", "owner: me", "a: S\nb: S", same},
		{"another ruler's setting on a rule", "", "a: S\nb: S | update_entries_limit: 5", same},
		{"Thanos's setting", "partial_response_strategy: warn", "a: S\nb: S", same},
		{"an interval as long as the lookback", "interval: 5m", "a: S\nb: S", same},
		{"a limit", "limit: 5", "a: S\nb: S", same},
		{"group labels", "labels: {k: v}", "A: S > 1\nB: S > 2", "NEW: S\nA: sum without (k) <NEW> > 1\nB: sum without (k) <NEW> > 2"},
		{"group labels that overwrite", "labels: {job: v}", "A: S > 1\nB: S > 2", same},
		{"a selector that would see new series", "", "A: S > 1\nB: S > 2\nc: count({job=\"j\"})", same},
		{"a selector that would not", "", "A: S > 1\nB: S > 2\nc: count({__name__=~\"y.*\"})", "NEW: S\nA: <NEW> > 1\nB: <NEW> > 2\nc: count({__name__=~\"y.*\"})"},
	} {
		res := rewriteText(t, group(c.settings, c.rules)+facts(`x: {series: 1000}, 'x{k="1"}': {series: 500}, 'x{job="j"}': {series: 500}`), Options{})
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
	res := rewriteText(t, one+strings.Replace(one, "groups:\n", "", 1)+"  - {record: other, expr: '"+first+"'}\n", Options{})
	names := map[string]bool{first: true}
	for _, a := range results(res) {
		names[a.Record] = true
		if !regexp.MustCompile(`^job:http:rate1h_[0-9a-f]{8}$`).MatchString(a.Record) {
			t.Errorf("got the name %s", a.Record)
		}
	}
	if len(names) != 3 {
		t.Errorf("got the names %v", names)
	}
}

func TestCommentsInsideAReplacedExpressionSurvive(t *testing.T) {
	res := rewriteText(t, group("", "a: S")+"  - alert: B\n    expr: |\n      sum by (job) ( # per job\n        rate(x[1h])\n      ) > 1 # why\n", Options{})
	if got, want := listing(res, res.Files), "a: S\nB: # per job\n<a> > 1 # why"; got != want {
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
	if diff := cmp.Diff([]Merge{{"r.yaml", "g2", "g0"}}, merged.Merges); diff != "" || listing(merged, merged.Files) != "r0: S\nr2: <r0>\nr1: y\nr3: S\nr4: S" {
		t.Errorf("%s\n%s", diff, merged.Files[0].Bytes())
	}
	if !stale.Stale || listing(stale, stale.Files) != "r0: S\nr1: y\nr2: (r0 unless timestamp(r0) < time() - 120)\nr3: S\nr4: S" {
		t.Errorf("%s", stale.Files[0].Bytes())
	}
}

// A recorded series' name is stored data: these are the names of the first release.
func TestNamesStayAsTheyWereReleased(t *testing.T) {
	for expr, want := range map[string]string{
		`sum by (job) (rate(x[1h]))`: "job:x:rate1h_16ee57f5",
		`sum(-rate({__name__="x", b="1", a=~"2|3"}[1h] offset 5m) * (2 + 1)) by (k, j)`: "j_k:x:times_signed_rate1h_553749ff",
		`sum(avg_over_time(x[1h]) > 5m) / on () sum((increase(y_total[2h])))`:           "all:x:ratio_filter_avg_over_time1h_f2256342",
	} {
		res := rewriteText(t, group("", fmt.Sprintf("A: (%s) > 1\nB: (%[1]s) > 2", expr)), Options{})
		if len(results(res)) != 1 || res.Added[0].Record != want {
			t.Errorf("%s: want %s, got\n%s", expr, want, res.Files[0].Bytes())
		}
	}
}

func TestReadersInAPrometheusRuleKeepOnlyTheirOwnLabels(t *testing.T) {
	for expr, want := range map[string]string{
		shared:                            "sum by (job) <NEW> > 1",
		"sum(rate(x[1h]))":                "sum<NEW> > 1",
		"sum without (pod) (rate(x[1h]))": "sum without (pod) <NEW> > 1",
		"rate(x[1d])":                     "<NEW> > 1",
		"(sum by (a) (rate(x[1h])) or vector(0))": "(sum by (a) <NEW> or vector(0)) > 1",
		`label_replace(S, "ns", "n", "", "")`:     `label_replace(sum by (job) <NEW>, "ns", "n", "", "") > 1`,
	} {
		plain := group("", fmt.Sprintf("A: %s > 1\nB: %[1]s > 2", expr))
		object := "kind: PrometheusRule\nspec:\n  " + strings.ReplaceAll(plain, "\n", "\n  ")
		for _, res := range []*Result{rewriteText(t, object, Options{}), rewriteText(t, plain, Options{EnforcedLabel: "ns"})} {
			if got := listing(res, res.Files); !strings.Contains(got, "A: "+want) {
				t.Errorf("want %s in\n%s", want, got)
			}
		}
	}
	two := prometheusRule("name: a", "a", shared) + prometheusRule("name: b", "b", shared)
	if res := rewriteText(t, two, Options{Staleness: time.Minute}); res.Rewritten > 0 {
		t.Errorf("one namespace may read another's rule:\n%s", res.Files[0].Bytes())
	}
	seeing := prometheusRule("", "a", shared+"'}, {record: b, expr: '"+shared) + prometheusRule("", "c", `count({ns="n"})`)
	if res := rewriteText(t, seeing, Options{}); res.Rewritten > 0 {
		t.Errorf("a selector of the enforced label would see new series:\n%s", res.Files[0].Bytes())
	}
}

func TestADocumentWithAGroupForThanosIsLeftWhole(t *testing.T) {
	text := group("", "A: S > 1\nB: S > 2") + "- {name: h, partial_response_strategy: abort, rules: []}\n"
	if res := rewriteText(t, text, Options{}); res.Rewritten > 0 || !strings.Contains(fmt.Sprint(res.Notes), "partial_response_strategy") {
		t.Errorf("got the notes %q and\n%s", res.Notes, res.Files[0].Bytes())
	}
}

func TestARuleReadsNothingMuchWiderThanItself(t *testing.T) {
	const one = `sum by (job) (rate(x{ns="a"}[1h]))`
	sizes := func(part int) string { return facts(fmt.Sprintf(`x: {series: 1000}, 'x{ns="a"}': {series: %d}`, part)) }
	for _, c := range []struct {
		name, text string
		reads      bool
	}{
		{"guessed sizes", group("", "A: S > 1\nB: "+one), false},
		{"an existing rule", group("", "a: sum by (job, ns) (rate(x[1h]))\nB: "+one), false},
		{"a small part", group("", "A: S > 1\nB: "+one) + sizes(499), false},
		{"only the whole is measured", group("", "A: S > 1\nB: "+one) + facts("x: {series: 1000}"), false},
		{"a large part", group("", "A: S > 1\nB: "+one) + sizes(500), true},
		{"it selects the whole anyway", group("", "B: "+one+" / S") + sizes(400), true},
		{"but over a shorter window", group("", "A: S > 1\nB: "+one+" / sum by (job) (rate(x[1m]))") + sizes(400), false},
	} {
		res := rewriteText(t, c.text, Options{})
		if got := listing(res, res.Files); strings.Contains(got, one) == c.reads {
			t.Errorf("%s:\n%s", c.name, got)
		}
	}
}

func TestReadersInTheirResultsOwnGroupKeepItsStamp(t *testing.T) {
	text := group("", "A: S > 1") + strings.TrimPrefix(strings.Replace(group("", "B: S > 2"), "name: g", "name: h", 1), "groups:\n")
	res := rewriteText(t, text, Options{Staleness: time.Minute})
	if got, want := listing(res, res.Files), "NEW: S\nA: <NEW> > 1\nB: (NEW unless timestamp(NEW) < time() - 120) > 2"; got != want {
		t.Errorf("got\n%s", got)
	}
}

// prometheusRule is a document with one recording rule.
func prometheusRule(metadata, record, expr string) string {
	const layout = "---\nkind: PrometheusRule\nmetadata: {%s}\nspec: {groups: [{name: g, rules: [{record: %s, expr: '%s'}]}]}\n"
	return fmt.Sprintf(layout, metadata, record, expr)
}

func TestOnlyObjectsOfOneServerReadEachOther(t *testing.T) {
	const ours = "namespace: n, labels: {prometheus: k8s, role: rules}"
	for other, want := range map[string]int{
		prometheusRule("labels: {role: rules, prometheus: k8s}, namespace: n", "b", shared):   1,
		prometheusRule("namespace: m, labels: {prometheus: k8s, role: rules}", "b", shared):   0,
		prometheusRule("namespace: n, labels: {prometheus: other, role: rules}", "b", shared): 0,
		prometheusRule(ours, "b", shared) + prometheusRule(ours, "c", "sum("):                 0,
	} {
		if res := rewriteText(t, prometheusRule(ours, "a", shared)+other, Options{Staleness: time.Minute}); res.Rewritten != want {
			t.Errorf("want %d rewritten in\n%s", want, res.Files[0].Bytes())
		}
	}
}

// rewriteFiles rewrites a folder with these texts, by name.
func rewriteFiles(t *testing.T, texts map[string]string, opts Options) (*Result, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w, err := workload.Load(t.Context(), []string{dir}, workload.Options{SkipInvalid: true})
	if err != nil {
		t.Fatal(err)
	}
	opts.Costs = workload.DefaultCosts()
	return Rewrite(t.Context(), w, opts)
}

func TestAFileOfAnotherKindIsKeptAndItsSelectorsCount(t *testing.T) {
	for version, added := range map[string]int{"monitoring.openshift.io/v1": 0, "loki.grafana.com/v1": 1} {
		other := "apiVersion: " + version + `
kind: AlertingRule
spec: {groups: [{name: g, rules: [{alert: C, expr: 'sum(rate({job="j"}[5m]))'}]}]}`
		res, err := rewriteFiles(t, map[string]string{"a.yaml": group("", "A: S > 1\nB: S > 2"), "b.yaml": other}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if out := res.Outputs(); len(results(res)) != added || len(out) != 2 || string(out[1].Text) != other {
			t.Errorf("%s: want %d new rules, got %q", version, added, out)
		}
	}
}

func TestDearRulesThatStayHaveReasons(t *testing.T) {
	res := rewriteText(t, group("", "a: sum(rate(x[1d]))\nb: sum(rate(y[12h]))\nc: max_over_time(sum(rate(z[1h]))[6h:1h])\nd: w"), Options{})
	var got []string
	for _, l := range res.LeftAlone {
		got = append(got, l.Name+": "+l.Reason)
	}
	want := []string{
		"a: it reads a long window whole each time; --long-windows computes that from panes",
		"b: no earlier rule of its group records a part of it, and no other needs the same part",
		"c: a subquery runs at other instants than a rule does",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestARuleWhoseSharersAreHeldBackIsToldSo(t *testing.T) {
	const concurrent = "a needs the same part, but sharing could change its order if rules run concurrently"
	for others, want := range map[string]string{
		"a: S / z\nz: vector(1)":                              concurrent,
		"a: sum(rate(x{code='500'}[1h])) / z\nz: vector(1)":   concurrent,
		"a: S\nz: sum(rate(y[1h])) / w\nw: vector(1)":         "",
		"a: sum(rate(y[1h])) / z\nz: vector(1)":               "no other needs the same part",
		"a: max_over_time(sum by (job) (rate(x[1h]))[2m:1m])": "a needs the same part, but there a subquery runs",
	} {
		got := ""
		for _, l := range rewriteText(t, group("", others+"\nb: S * 2"), Options{}).LeftAlone {
			if l.Name == "b" {
				got = l.Reason
			}
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", others, got, want)
		}
	}
}

func TestAFileThatCannotBeEditedIsLeft(t *testing.T) {
	const text = "groups:\n- name: g\n  rules:\n  - {record: a, expr: '" + shared + "'}\n" +
		"  - record: b\n    ? expr\n    : |2\n       " + shared + "\n"
	res := rewriteText(t, text, Options{})
	if got := string(res.Files[0].Bytes()); got != text || len(res.Notes) != 1 || !strings.Contains(res.Notes[0], "cannot be edited") {
		t.Errorf("got the notes %q and\n%s", res.Notes, got)
	}
}

func TestWideningsDoNotMultiplyAlongAChain(t *testing.T) {
	var rules, sizes []string
	for i, filter := range []string{``, `a="1"`, `a="1",b="1"`, `a="1",b="1",c="1"`} {
		rules = append(rules, fmt.Sprintf("r%d: max by (a, b, c) (rate(x{%s}[1h]))", i, filter))
		sizes = append(sizes, fmt.Sprintf("'x{%s}': {series: %d}", filter, 8000>>i))
	}
	for first, want := range map[int]string{0: `r1: <r0{a="1"}> r3: <r2{c="1"}>`, 1: `r3: <r2{c="1"}>`} {
		res := rewriteText(t, group("", strings.Join(rules[first:], "\n"))+facts(strings.Join(sizes, ",")), Options{})
		if got := regexp.MustCompile(`r\d: <.*`).FindAllString(listing(res, res.Files), -1); strings.Join(got, " ") != want {
			t.Errorf("from r%d on:\n%s", first, listing(res, res.Files))
		}
	}
}
