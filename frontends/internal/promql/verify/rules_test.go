package verify_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb"
	"github.com/prometheus/prometheus/tsdb/tsdbutil"
	"go.yaml.in/yaml/v3"

	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/recording"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/verify"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/tests/testenv"
)

const example = "testdata/rules.yaml"

func standard() recording.Options { return recording.Options{Costs: workload.DefaultCosts()} }

func TestTheExampleReadsLessAndAnswersTheSame(t *testing.T) {
	res := rewrite(t, load(t, example), standard())
	report := verifyRules(t, res, verify.Options{History: time.Hour, Shards: 2})
	if report.Count(verify.Same) != len(report.Checks) {
		t.Errorf("not all the same: %+v", report.Checks)
	}
	if measured, predicted := report.Samples.Measured(), *report.Samples.Predicted; measured < 0.25 || predicted > 2*measured || measured > 2*predicted {
		t.Errorf("saved %.2f of the samples, and predicted %.2f", measured, predicted)
	}
	requireSettled(t, res)
}

func TestAWrongRewriteIsCaught(t *testing.T) {
	const original = `groups:
- name: g
  rules:
  - {record: a, expr: 'sum by (job) (rate(x_total[5m]))'}
  - {record: b, expr: 'sum by (job) (rate(x_total{code!="200"}[5m]))'}
  - {record: c, expr: 'sum(rate(x_total[5m]))'}
  - {record: d, expr: 'max_over_time(sum by (job) (rate(x_total[5m]))[5m:20s])'}
  - {alert: E, expr: 'sum by (job) (rate(x_total[5m])) > 1', annotations: {all: '{{ $labels }}'}}
  - {alert: F, expr: 'y > 1e6', for: 2m}
  - {record: g, expr: 'count(y)'}
`
	for name, edit := range map[string][2]string{
		"a matcher is lost":         {`sum by (job) (rate(x_total{code!="200"}[5m]))`, "a"},
		"the wrong roll-up":         {"sum(rate(x_total[5m]))", "avg(a)"},
		"read under a subquery":     {"sum by (job) (rate(x_total[5m]))[", "a["},
		"the name shows":            {"sum by (job) (rate(x_total[5m])) > 1", "a > 1"},
		"read before it is written": {"'sum by (job) (rate(x_total[5m]))'", "'a or sum by (job) (rate(x_total[5m]))'"},
		"a rare alert fires late":   {"for: 2m", "for: 3m"},
		"staleness is ignored":      {"count(y)", "count(last_over_time(y[5m]))"},
		"a value is slightly off":   {"sum(rate(x_total[5m]))", "sum(a) * 1.00000001"},
	} {
		res := rewrite(t, parse(t, "r.yaml", original), recording.Options{})
		wrong, err := rulefile.Parse("r.yaml", []byte(strings.Replace(original, edit[0], edit[1], 1)))
		if err != nil {
			t.Fatal(err)
		}
		res.Files, res.Added = []*rulefile.File{wrong}, nil
		opts := small
		opts.Scenarios = 30
		if report := verifyRules(t, res, opts); report.Count(verify.Wrong) != 1 {
			t.Errorf("%s: %+v", name, report.Checks)
		}
	}
}

func TestWhatTheServerDoesAroundARuleIsModelled(t *testing.T) {
	const s = "sum by (job) (rate(x_total[5m]))"
	rules := func(settings string, rules ...string) string {
		return "groups:\n- name: g\n  " + settings + "\n  rules:\n  - {" + strings.Join(rules, "}\n  - {") + "}\n"
	}
	record, alert := "record: a, expr: '"+s+"'", "alert: B, expr: '%s', annotations: {text: %q}"
	same := func(settings, was, is, template string) [2]string {
		return [2]string{rules(settings, record, fmt.Sprintf(alert, was, template)), rules(settings, record, fmt.Sprintf(alert, is, template))}
	}
	const counts = `{{ query "count({job=~'.+',alertname=''})" | first | value }}`
	for name, c := range map[string]struct {
		texts    [2]string
		enforced string
		wrong    int
	}{
		"nothing":               {texts: same("query_offset: 5m", s, "a", "{{ $value }}")},
		"a long query_offset":   {texts: same("query_offset: 2h", s, "a", ""), wrong: 1},
		"the digits of a value": {texts: same("", s, "a * 1.000000000000001", "{{ $value }}"), wrong: 1},
		"an enforced label":     {texts: same("", s+" and "+s, "a and "+s, ""), enforced: "namespace", wrong: 1},
		"a template's query": {wrong: 1, texts: [2]string{
			rules("", fmt.Sprintf(alert, s, counts)), rules("", record, fmt.Sprintf(alert, s, counts)),
		}},
		"a second document": {wrong: 1, texts: [2]string{
			rules("", fmt.Sprintf(alert, s, "")) + "---\n" + rules("", record),
			rules("", fmt.Sprintf(alert, "a", "")) + "---\n" + rules("", record),
		}},
	} {
		res := rewrite(t, parse(t, "r.yaml", c.texts[0]), recording.Options{})
		edited, err := rulefile.Parse("r.yaml", []byte(c.texts[1]))
		if err != nil {
			t.Fatal(err)
		}
		res.Files, res.Added = []*rulefile.File{edited}, nil
		if !strings.Contains(c.texts[0], record) {
			res.Added = []recording.Added{{Record: edited.Groups[0].Rules[0].Record}}
		}
		opts := small
		opts.History, opts.EnforcedLabel = 3*time.Hour, c.enforced
		if report := verifyRules(t, res, opts); report.Count(verify.Wrong) != c.wrong {
			t.Errorf("%s: %+v", name, report.Checks)
		}
	}
}

func TestTheTextIsQuietAboutRulesThatDidNotChange(t *testing.T) {
	const text = `groups: [{name: g, rules: [{record: a, expr: "sum(rate(x[5m]))"},
		{alert: Changed, expr: "sum(rate(x[5m])) unless a"}, {alert: Untouched, expr: y unless y}]}]`
	var out strings.Builder
	verifyRules(t, rewrite(t, parse(t, "r.yaml", text), standard()), small).Write(&out)
	if !strings.Contains(out.String(), "not exercised  Changed") || strings.Contains(out.String(), "Untouched") {
		t.Error(out.String())
	}
}

func TestAnEmptyQueryIsNoPass(t *testing.T) {
	res := rewrite(t, parse(t, "r.yaml", `groups: [{name: g, rules: [{alert: Never, expr: x unless x}, {alert: Rare, expr: absent(y)}]}]`), standard())
	report := verifyRules(t, res, verify.Options{History: time.Minute, Shards: 1, Scenarios: 50})
	if got := report.Checks; got[0].Outcome != verify.NotExercised || got[1].Outcome != verify.Same {
		t.Errorf("got %+v", got)
	}
}

func randomRules(seed uint64) string {
	g := newExprs(seed)
	var text strings.Builder
	text.WriteString("groups:\n")
	for group := range 2 {
		fmt.Fprintf(&text, "- name: g%d\n%s  rules:\n", group, g.pick("", "", "", "  labels: {team: x}\n", "  query_offset: 30s\n", "  labels: {job: j}\n"))
		for i := range 7 {
			name := fmt.Sprintf("r%d", g.IntN(20))
			if g.IntN(6) == 0 { // Some rules read it before it is written, and some after.
				g.metrics = append(g.metrics, name)
			}
			if g.IntN(2) == 0 {
				fmt.Fprintf(&text, "  - alert: A%d\n    for: 1m\n    annotations: {text: '%s'}\n", i, g.pick("{{ $labels }}", "{{ $labels.job }}", "{{ $value }}"))
			} else {
				fmt.Fprintf(&text, "  - record: %s\n    labels: {%s}\n", name, g.pick("", "", "team: y", "code: z"))
			}
			fmt.Fprintf(&text, "    expr: '%s'\n", g.vector(g.IntN(3)))
		}
	}
	return text.String()
}

func TestRandomRulesKeepTheirResults(t *testing.T) {
	var rewritten, exercised, checks int
	for seed := range seeds(10) {
		opts := eager()
		opts.MergeGroups = seed%4 == 1
		if seed%4 == 2 {
			opts.Staleness = time.Minute
		}
		text, data := randomRules(seed), small
		if seed%3 == 0 { // The rewrite is not told which label is enforced, if any.
			text = "kind: PrometheusRule\nmetadata: {namespace: v1}\nspec:\n  " + strings.ReplaceAll(text, "\n", "\n  ")
			data.EnforcedLabel = []string{"job", "instance", "", "shard"}[seed/3%4]
		}
		w := parse(t, "r.yaml", text)
		for _, q := range w.Queries { // With equal sizes, a rule may read any wider one.
			for _, selector := range workload.Selectors(q.Expr) {
				if !strings.HasPrefix(selector.Metric(), "r") {
					w.Facts.Merge([]workload.Stats{{Selector: selector, Series: 1000}})
				}
			}
		}
		res := rewrite(t, w, opts)
		report := verifyRules(t, res, data)
		requireRight(t, report, fmt.Sprintf("seed %d\n%s\n%s", seed, text, res.Files[0].Bytes()))
		requireSettled(t, res)
		rewritten, exercised, checks = rewritten+res.Rewritten, exercised+report.Count(verify.Same), checks+len(report.Checks)
	}
	if 5*rewritten < checks || 2*exercised < checks {
		t.Errorf("of %d rules, only %d were rewritten and %d exercised", checks, rewritten, exercised)
	}
}

func TestEachOptionReportsItsEffect(t *testing.T) {
	const twoGroups = `groups:
- name: first
  rules:
  - {record: a, expr: 'sum by (job) (rate(x_total[5m]))'}
- name: second
  rules:
  - {record: b, expr: 'sum(rate(x_total[5m]))'}
  - {record: c, expr: 'sum(increase(y_total[6h]))'}
  - {record: from_b, expr: 'sum(rate(x_total[6h]))'}
  - {record: d, expr: 'c / 2'}
`
	for name, set := range map[string]func(*recording.Options){
		"merge": func(o *recording.Options) { o.MergeGroups = true },
		"stale": func(o *recording.Options) { o.Staleness = time.Minute },
		"long":  func(o *recording.Options) { o.LongWindows = 6 * time.Hour },
	} {
		opts, data := standard(), small
		data.History = 7 * time.Hour
		set(&opts)
		res := rewrite(t, parse(t, "r.yaml", twoGroups), opts)
		report := verifyRules(t, res, data)
		requireRight(t, report, name)
		requireSettled(t, res)
		if len(res.Summarize("", nil).Changes) != 1 || report.Samples.Measured() <= 0 || len(report.Effects) != 2 || report.Effects[0].Queries == 0 {
			t.Fatalf("%s: %+v\n%s", name, report, res.Files[0].Bytes())
		}
		if warm, cold := report.Effects[0], report.Effects[1]; name == "long" &&
			(warm.Error > 0.05 || cold.Error < 0.6 || report.Count(verify.WithinBound) != 2 || report.Count(verify.Approximate) != 3) {
			t.Errorf("long: %+v", report)
		}
	}
}

func TestAWindowBeyondItsPromiseIsWrong(t *testing.T) {
	opts, data := standard(), small
	opts.LongWindows, data.History = 6*time.Hour, 7*time.Hour
	res := rewrite(t, parse(t, "r.yaml", `groups: [{name: g, rules: [{record: a, expr: 'sum(rate(x_total[6h]))'}]}]`), opts)
	requireRight(t, verifyRules(t, res, data), "before it is spoilt")
	res.Windows[0].Replacement += " * 1.1"
	if report := verifyRules(t, res, data); report.Count(verify.Wrong) != 1 {
		t.Errorf("%+v", report.Checks)
	}
}

func TestDashboardsAnswerTheSameInStep(t *testing.T) {
	opts := standard()
	opts.Dashboards = true
	res := rewrite(t, load(t, example, "testdata/dashboard.json"), opts)
	report := verifyRules(t, res, small)
	requireRight(t, report, string(res.Dashboards[0].Text))
	requireSettled(t, res)
	for _, c := range report.Checks {
		if strings.Contains(c.Place, ".json") && c.Outcome != verify.Same {
			t.Errorf("%+v", c)
		}
	}
	text := string(res.Dashboards[0].Text)
	if strings.Count(text, "rate(") != 1 || !strings.Contains(text, `job=~\"$job\"`) || !strings.Contains(text, "[$__rate_interval]") {
		t.Errorf("only the panel with a variable window should still read raw data:\n%s", text)
	}
}

func TestAFixedWindowThatIsAlwaysEmptyIsWrong(t *testing.T) {
	opts, data := standard(), small
	opts.Dashboards, opts.FixedWindow, data.History = true, 5*time.Minute, 3*time.Hour
	w := parse(t, "d.json", `{"time": {"from": "now-30d"}, "panels": [{"targets": [{"expr": "sum(rate(x_total[$__rate_interval]))"}]}]}`)
	res := rewrite(t, w, opts)
	requireRight(t, verifyRules(t, res, data), "with a sample every 15s")
	res.Facts().Merge([]workload.Stats{{Selector: workload.Selectors(w.Queries[0].Expr)[0], SampleInterval: 5 * time.Minute}})
	if report := verifyRules(t, res, data); report.Count(verify.Wrong) != 1 {
		t.Errorf("%+v", report.Checks)
	}
}

func TestPublishedDashboardsAnswerTheSameInStep(t *testing.T) {
	opts, data := standard(), small
	opts.Dashboards, opts.FixedWindow = true, 5*time.Minute
	data.Evaluations, data.Scenarios = 2, 1
	res := rewrite(t, load(t, corpus(t, "rules/dashboard-*.json")...), opts)
	report := verifyRules(t, res, data)
	requireRight(t, report, "")
	if saved := report.Samples.Measured(); saved < 0.4 {
		t.Errorf("saved %.2f of the samples", saved)
	}
	requireSettled(t, res)
}

// The data has native histograms, which generated data lacks.
func TestOnATSDBDirectory(t *testing.T) {
	dir := t.TempDir()
	db, err := tsdb.Open(dir, nil, nil, tsdb.DefaultOptions(), nil)
	if err != nil {
		t.Fatal(err)
	}
	app := db.AppenderV2(t.Context())
	for i := range int64(400) {
		for s := range int64(6) {
			ls := labels.FromStrings("__name__", "latency", "job", fmt.Sprint(s%2), "instance", fmt.Sprint(s))
			if _, err := app.Append(0, ls, 0, 1e12+i*15_000, 0, tsdbutil.GenerateTestHistogram(i*(s+1)), nil, storage.AOptions{}); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := errors.Join(app.Commit(), db.Close()); err != nil {
		t.Fatal(err)
	}
	before := listing(t, dir)

	opts := small
	if opts.TSDB, err = verify.OpenTSDB(dir); err != nil {
		t.Fatal(err)
	}
	w := parse(t, "r.yaml", `groups:
- name: g
  rules:
  - {record: p90, expr: 'histogram_quantile(0.9, sum by (job) (rate(latency[5m])))'}
  - {record: p99, expr: 'histogram_quantile(0.99, sum by (job) (rate(latency[5m])))'}
  - {record: all, expr: 'sum(rate(latency[5m]))'}
`)
	w.Facts.Merge([]workload.Stats{{Selector: workload.Selectors(w.Queries[0].Expr)[0], Type: "native_histogram"}})
	for _, report := range []*verify.Report{verifyRules(t, rewrite(t, w, standard()), opts), verifyRuntime(t, w, workload.DefaultCosts(), planner.Options{}, opts)} {
		if report.Count(verify.Same) != 3 || report.Samples.Measured() < 0.5 {
			t.Errorf("%+v", report)
		}
	}
	// The windows are filled by all that is stored, however short the recorded past.
	opts.History = 0
	report := verifyRules(t, rewrite(t, parse(t, "r.yaml", `groups: [{name: g, rules: [{record: a, expr: 'sum(rate(latency[1d]))'},
		{record: b, expr: 'sum(rate(latency[1d]))'}, {record: c, expr: 'count(rate(latency[1h]))'}]}]`), standard()), opts)
	if measured, predicted := report.Samples.Measured(), *report.Samples.Predicted; math.Abs(measured-predicted) > 0.01 {
		t.Errorf("saved %.3f of the samples, and predicted %.3f", measured, predicted)
	}
	if err := opts.TSDB.Close(); err != nil {
		t.Error(err)
	}
	if diff := cmp.Diff(before, listing(t, dir)); diff != "" {
		t.Errorf("the directory changed:\n%s", diff)
	}
}

func listing(t *testing.T, dir string) (all []string) {
	t.Helper()
	err := filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if all = append(all, path); err == nil && !info.IsDir() {
			all = append(all, fmt.Sprint(info.Size(), info.ModTime()))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// promtool checks each document alone, and a PrometheusRule's spec.
func promtool(t *testing.T, program string, files []*rulefile.File) {
	t.Helper()
	args := []string{"check", "rules", "--lint=none"}
	for _, f := range files {
		for decoder := yaml.NewDecoder(bytes.NewReader(f.Bytes())); ; {
			var document struct{ Spec, Groups yaml.Node }
			if decoder.Decode(&document) != nil {
				break
			}
			plain, err := yaml.Marshal(map[string]*yaml.Node{"groups": &document.Groups})
			if document.Spec.Kind != 0 {
				plain, err = yaml.Marshal(&document.Spec)
			}
			args = append(args, filepath.Join(t.TempDir(), filepath.Base(f.Path)))
			if err := errors.Join(err, os.WriteFile(args[len(args)-1], plain, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
	}
	if out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil || !bytes.Contains(out, []byte("SUCCESS")) {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestPromtoolAcceptsEveryOutput(t *testing.T) {
	program := testenv.Program(t, "promtool")
	published, _ := filepath.Glob("../../../../../shared/workloads/rules/*.yaml")
	everything := standard()
	everything.MergeGroups, everything.LongWindows = true, 24*time.Hour
	var files []*rulefile.File
	for _, path := range append(published, example) {
		for _, opts := range []recording.Options{standard(), everything} {
			res := rewrite(t, load(t, path), opts)
			if res.Rewritten == 0 {
				continue
			}
			requireSettled(t, res)
			files = append(files, res.Files...)
			for _, step := range res.Steps {
				files = append(files, step.Files...)
			}
		}
	}
	promtool(t, program, files)
}

func TestRealRulesKeepTheirResults(t *testing.T) {
	for _, pattern := range []string{"*haproxy*", "sloth-contrib*"} {
		path := corpus(t, "rules/"+pattern)[0]
		opts := small
		opts.Evaluations, opts.Scenarios = 4, 1
		report := verifyRules(t, rewrite(t, load(t, path), standard()), opts)
		if requireRight(t, report, path); report.Samples.Measured() < 0.25 {
			t.Errorf("%s: saved %.2f of the samples", path, report.Samples.Measured())
		}
	}
}
