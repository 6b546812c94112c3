package workload_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

const rules = `groups:
  - name: web
    interval: 30s
    rules:
      - record: job:requests:rate5m
        expr: sum by (job) (rate(requests_total{city="Zürich"}[5m]))
      - alert: Down
        expr: |
          up == 0
  - name: web
    rules:
      - alert: Down
        expr: up == 0
`

var rulesWant = []string{
	`job:requests:rate5m: sum by (job) (rate(requests_total{city="Zürich"}[5m])) every 30s`,
	"Down: up == 0 every 30s",
	"Down#2: up == 0 every 1m0s",
}

func summary(w *workload.Workload) (lines []string) {
	for _, q := range w.Queries {
		line := fmt.Sprintf("%s: %s every %v", q.ID, q.Expr, q.Schedule.Every)
		if q.Schedule.Step > 0 {
			line += fmt.Sprintf(" over %v by %v", q.Schedule.Span, q.Schedule.Step)
		}
		lines = append(lines, line)
	}
	return lines
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, text string, opts workload.Options) *workload.Workload {
	t.Helper()
	w, err := workload.Load(t.Context(), []string{write(t, t.TempDir(), "input", text)}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n" }

func TestRuleFilesAsPeopleSaveThem(t *testing.T) {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	if _, err := z.Write([]byte(rules)); errors.Join(err, z.Close()) != nil {
		t.Fatal(err)
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(rules)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	object := "kind: PrometheusRule\nspec:\n" + indent(rules)
	for name, text := range map[string]string{
		"plain": rules, "BOM": "\ufeff" + rules, "CRLF": strings.ReplaceAll(rules, "\n", "\r\n"), "gzip": zipped.String(), "UTF-16": string(wide),
		"tabs in an expression": strings.ReplaceAll(rules, "up == 0", "up\t==\t0"),
		"PrometheusRule":        object,
		"List":                  "kind: List\nitems:\n-\n" + indent(object),
		"documents":             "---\n# empty\n---\nkind: Service\n---\n" + strings.Replace(rules, "  - name: web\n    rules", "---\ngroups:\n  - name: web\n    rules", 1),
		"anchors": `x-down: &down {alert: Down, expr: &up up == 0}
groups:
- {name: web, interval: 30s, rules: [{<<: {record: other}, record: "job:requests:rate5m", expr: 'sum by (job) (rate(requests_total{city="Zürich"}[5m]))'}, *down]}
- {name: web, rules: [{<<: [*down], expr: *up}]}`,
		"JSON with tabs": "{\n\t\"groups\": [{\"name\": \"web\", \"interval\": \"30s\", \"rules\": [" +
			`{"record": "job:requests:rate5m", "expr": "sum by (job) (rate(requests_total{city=\"Z\u00fcrich\"}[5m]))"}, {"alert": "Down", "expr": "up == 0"}]},` +
			`{"name": "web", "rules": [{"alert": "Down", "expr": "up == 0"}]}]}`,
	} {
		if diff := cmp.Diff(rulesWant, summary(load(t, text, workload.Options{}))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestARuleIsKnownByItsPlace(t *testing.T) {
	w, err := workload.Parse("r.yaml", []byte("groups: []\n---\n"+rules), workload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := workload.Origin{File: "r.yaml", Document: 1, Group: "web", GroupIndex: 1, Position: 0, Line: 15, GroupKey: `r.yaml "web"#2`}
	if diff := cmp.Diff(want, w.Queries[2].Origin); diff != "" {
		t.Error(diff)
	}
	if a, b, c := w.Queries[0].Schedule.Clock, w.Queries[1].Schedule.Clock, w.Queries[2].Schedule.Clock; a != b || b == c {
		t.Errorf("the clocks are %q, %q and %q", a, b, c)
	}
}

func TestBadInputNamesItsPlaceAndCause(t *testing.T) {
	bomb := "a0: &a0 {panels: []}\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d {panels: [*a%d, *a%[2]d]}\n", i, i-1)
	}
	change := func(from, to string) string { return strings.Replace(rules, from, to, 1) }
	for text, want := range map[string]string{
		change("[5m]", "[5m"):                             `f:6: "job:requests:rate5m": 1:`,
		change("expr: up == 0", "expr: nope(up)"):         `f:13: "Down": 1:1: parse error: unknown function with name "nope"`,
		change("        expr: up == 0\n", ""):             `f:12: "Down": the expression is empty`,
		change("30s", "30"):                               `f:3: "interval" must be a duration such as 30s or 1h, not "30"`,
		change("interval", "intervall"):                   `f:3: unknown key "intervall" (did you mean "interval"?)`,
		change("interval: 30s", "name: again"):            `f:3: "name" is given twice`,
		change("    interval", "\tinterval"):              "line 3 is indented with a tab",
		change("ü", "\xfc"):                               "f:6: the text is not UTF-8",
		change("- alert: Down", "- for: 1m"):              `f:7: a rule needs either "record" or "alert"`,
		change("expr: up == 0", `expr: {job="x"}`):        `f:13: "expr" must be text (put it in quotes)`,
		"```yaml\n" + rules + "```":                       "Markdown fences",
		change("name: web", "name:\u00a0web"):             "no-break space",
		"groups: yes":                                     `f:1: "groups" must be a list`,
		"{{- if .Values.on }}\n" + rules:                  "Helm template",
		"scrape_configs: []":                              "not a rule file",
		"":                                                "found no PromQL query\nf is empty",
		"{\n\"panels\": [":                                "f:2: bad JSON: the file ends too early",
		"{\n// mine\n\"panels\": []}":                     "JSON has no comments",
		bomb + "panels: [*a39]":                           "repeats itself too much",
		"&a {panels: [*a]}":                               "nests or repeats",
		"format: coplan-workload/2\nqueries: [up]":        `must be "coplan-workload/1"`,
		"queries: [{expr: up, max_error: 5}]":             "must be a fraction below 1",
		"queries: [{expr: up, error_kind: ranks}]":        `did you mean "rank"`,
		"queries: [{expr: up, step: 1m}]":                 `both "step" and "span"`,
		"queries: [up]\ndata: {up: {series: -1}}":         `f:2: "series" must be a number`,
		"queries: [up]\ndata: {'rate(up)': {}}":           "not a metric name or selector",
		`{"query_workload":{"language":{"sql":"x"}}}`:     "coplan-sql",
		"queries: ['" + strings.Repeat("-", 600) + "up']": "nests more than 500 deep",
	} {
		if _, err := workload.Parse("f", []byte(text), workload.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSkipInvalidKeepsTheRest(t *testing.T) {
	w := load(t, strings.Replace(rules, "[5m]", "[5m", 1), workload.Options{SkipInvalid: true})
	if len(w.Queries) != 2 || len(w.Skipped()) != 1 || !strings.Contains(w.Skipped()[0], "input:6:") || w.Queries[0].Origin.Position != 1 {
		t.Errorf("got %q, and skipped %q", summary(w), w.Skipped())
	}
}

func TestFoldersAreReadOnceAndStrangersSkipped(t *testing.T) {
	dir := t.TempDir()
	path := write(t, dir, "team/rules.yml", rules)
	write(t, dir, "prometheus.yaml", "scrape_configs: []")
	write(t, dir, "README.md", "# Rules")
	write(t, dir, ".git/old.yaml", rules)
	w, err := workload.Load(t.Context(), []string{dir, path}, workload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(rulesWant, summary(w)); diff != "" || len(w.Notes) != 1 || !strings.Contains(w.Notes[0], "prometheus.yaml") {
		t.Errorf("%s\nnotes: %q", diff, w.Notes)
	}
}

func TestFilesWithNoExtensionAreReadOrNoted(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "alerts", rules)
	write(t, dir, "program", "\x7fELF\xff expr: ")
	write(t, dir, "Makefile", "alert:\n\techo\n")
	w, err := workload.Load(t.Context(), []string{dir}, workload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(rulesWant, summary(w)); diff != "" || len(w.Notes) != 2 {
		t.Errorf("%s\nnotes: %q", diff, w.Notes)
	}
}

func TestOnlyLookAlikesInAFolderAreSkipped(t *testing.T) {
	for text, skipped := range map[string]bool{
		"groups: [admins, viewers]":             true,
		"groups: {admins: [ann]}":               true,
		`{"rows": 10}`:                          true,
		"queries: [{name: a, query: select 1}]": true,
		"{{- if .Values.on }}\nkind: Service\n": true,
		"groups: [{name: g, folder: f, rules: [{title: t, data: [{model: {expr: up}}]}]}]": true,

		"{{- if .Values.on }}\n" + rules:                   false,
		"groups: [{name: g, rule: [{alert: A, expr: x}]}]": false,
		`{"panels": [{"targets": [{"expr": "up"}]}]`:       false,
		"queries: [up, {exp: up}]":                         false,
	} {
		dir := t.TempDir()
		write(t, dir, "rules.yaml", rules)
		write(t, dir, "other.yaml", text)
		w, err := workload.Load(t.Context(), []string{dir}, workload.Options{})
		if (err == nil) != skipped {
			t.Errorf("%s: got the error %v", text, err)
		} else if skipped && (len(w.Queries) != len(rulesWant) || !strings.Contains(fmt.Sprint(w.Notes), "other.yaml")) {
			t.Errorf("%s: read %d queries, and noted %q", text, len(w.Queries), w.Notes)
		}
	}
}

func TestAnUnknownSettingOfAGroupIsNoted(t *testing.T) {
	w := load(t, strings.Replace(rules, "interval: 30s", "owner: me", 1), workload.Options{})
	if len(w.Queries) != len(rulesWant) || !strings.Contains(fmt.Sprint(w.Notes), `:3: the setting "owner" is not known`) {
		t.Errorf("got %q, and noted %q", summary(w), w.Notes)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{rules, dashboard, asap, "data: {a: '{query: up}', b: &b [{expr: *b}]}", "queries: [up, {expr: x, max_error: 0.1}]\ndata: {x: {series: 1, labels: {a: 2}}}"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		w, err := workload.Parse("f", text, workload.Options{SkipInvalid: true})
		if err != nil {
			return
		}
		ids := map[string]bool{}
		for _, q := range w.Queries {
			s := q.Schedule
			if q.ID == "" || ids[q.ID] || q.Expr == nil || s.Every < 0 || s.Step < 0 || s.Span < 0 || (s.Step == 0) != (s.Span == 0) {
				t.Errorf("bad query: %+v", q)
			}
			ids[q.ID] = true
		}
	})
}
