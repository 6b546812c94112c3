package recording

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func configMap(text string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, data: {file: %q}}", text)
}

// Each text has Q where a selector goes.
var placesOfSelectors = map[string]string{
	"a rule in a ConfigMap":      configMap("groups:\n- name: g\n  rules:\n  - alert: C\n    expr: count(Q) > 1"),
	"its annotation":             configMap("groups: [{rules: [{expr: up, annotations: {a: '{{ query `Q` }}'}}]}]"),
	"a dashboard in a ConfigMap": configMap(board("", expr("count(Q)"))),
	"a template in a ConfigMap":  configMap("{{- if .on }}\n- alert: C\n  expr: count(Q)\n{{- end }}"),
	"a Grafana alert":            `{apiVersion: 1, groups: [{folder: f, rules: [{data: [{datasourceUid: p, model: {expr: "count(Q)"}}]}]}]}`,
	"an annotation":              board(`"annotations": {"list": [{"expr": "changes(Q[$__interval])"}]},`, expr("up")),
	"a variable":                 board(`"templating": {"list": [{"name": "v", "query": "label_values(Q, pod)"}]},`, expr("up")),
	"a newer variable":           board(`"templating": {"list": [{"name": "v", "query": {"query": "query_result(topk($n, Q))"}}]},`, expr("up")),
	"a hidden query":             board("", expr("count(Q)")+`, "hide": true`),
	"a panel that is invalid":    board("", expr("count(Q")),
	"a v2 dashboard": `{apiVersion: dashboard.grafana.app/v2beta1, kind: Dashboard, spec: {elements: {p: {spec: {data: {spec: {queries: [
		{spec: {query: {group: prometheus, spec: {expr: "count(Q offset $o)"}}}}]}}}}}}}`,
	"a Perses panel":                  `{kind: Dashboard, spec: {panels: {p: {spec: {queries: [{spec: {plugin: {spec: {query: "count(Q)"}}}}]}}}}}`,
	"a Perses variable":               `{kind: Dashboard, spec: {panels: {}, variables: [{spec: {plugin: {spec: {matchers: ["Q"]}}}}]}}`,
	"a source named Temporal":         board("", expr("count(Q)")+`, "hide": true, "datasource": "Temporal"`),
	"or after Loki's metrics":         board("", expr("count(Q)")+`, "datasource": "Loki metrics"`),
	"an object of Temporal":           `{apiVersion: temporal.io/v1, kind: Scaler, spec: {query: "count(Q)"}}`,
	"a row of logs":                   configMap(`{"panels": [{"datasource": "loki", "panels": [{"targets": [{"expr": "count(Q)"}]}]}]}`),
	"a template that is skipped":      "{{- if .on }}\nquery: count(Q)\n{{- end }}",
	"a text that is also one of logs": board(`"annotations": {"list": [{"expr": "Q"}]},`, expr("Q")+`, "datasource": {"type": "loki"}`),
	"an alias":                        `{texts: [&q "count(Q)"], query: *q}`,
}

func rewriteBeside(t *testing.T, rules, other string) *Result {
	t.Helper()
	res, err := rewriteFiles(t, map[string]string{"a.yaml": group("", rules), "b.yaml": other}, Options{})
	if err != nil {
		t.Fatalf("%v\n%s", err, other)
	}
	return res
}

func TestEverySelectorInTheInputsCounts(t *testing.T) {
	for name, text := range placesOfSelectors {
		for selector, blocks := range map[string]bool{`{job=~'j.+'}`: true, `up{job=~'j.+'}`: false} {
			if name == "its annotation" {
				selector = strings.ReplaceAll(selector, "'", "''")
			}
			res := rewriteBeside(t, "A: S > 1\nB: S > 2", strings.ReplaceAll(text, "Q", selector))
			if noted := strings.Contains(fmt.Sprint(res.Notes), "would select new series"); (res.Rewritten == 0) != blocks || noted != blocks {
				t.Errorf("%s, with %s: %d rewritten, and the notes %q", name, selector, res.Rewritten, res.Notes)
			}
		}
	}
}

func TestSelectorsCountInAGzippedDashboard(t *testing.T) {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	if _, err := z.Write([]byte(board("", expr(`count({job="j"})`)))); errors.Join(err, z.Close()) != nil {
		t.Fatal(err)
	}
	if res := rewriteBeside(t, "A: S > 1\nB: S > 2", configMap(base64.StdEncoding.EncodeToString(zipped.Bytes()))); res.Rewritten > 0 {
		t.Errorf("got\n%s", listing(res, res.Files))
	}
}

func TestAPanelsSelectorCountsWithAnyValueOfItsVariables(t *testing.T) {
	const saved = `"templating": {"list": [{"name": "v", "current": {"value": "node"}}]},`
	for selector, want := range map[string]int{`{__name__=~"$v.*"}`: 0, `{__name__=~"${v}_bytes_.*"}`: 2, `{__name__="$v"}`: 2} {
		if res := rewriteBeside(t, "A: S > 1\nB: S > 2", board(saved, expr(selector))); res.Rewritten != want {
			t.Errorf("%s: %d rewritten, and the notes %q", selector, res.Rewritten, res.Notes)
		}
	}
}

func TestSelectorsOfLogsDoNotCount(t *testing.T) {
	const logs = `"expr": "rate({job='j'}[5m])"`
	for _, text := range []string{
		board("", logs+`, "datasource": {"type": "loki"}`),
		board(`"templating": {"list": [{"name": "d", "type": "datasource", "query": "loki"}]},`, logs+`, "datasource": "$d"`),
		configMap(board("", logs+`, "datasource": {"type": "loki"}`)),
		`{kind: Dashboard, spec: {panels: {p: {plugin: {kind: LokiLogQuery, spec: {query: "{job='j'}"}}}}}}`,
	} {
		if res := rewriteBeside(t, "A: S > 1\nB: S > 2", text); res.Rewritten != 2 {
			t.Errorf("%s: got the notes %q", text, res.Notes)
		}
	}
}

func TestRulesInAConfigMapReadAndWriteRecordedSeries(t *testing.T) {
	for other, want := range map[string]string{
		"{alert: C, expr: 'topk(1, b)'}": "a: S\nb: S > 0",
		"{record: a, expr: y}":           "NEW: S\na: <NEW>\nb: <NEW> > 0",
	} {
		res := rewriteBeside(t, "a: S\nb: S > 0", configMap("groups: [{name: h, rules: ["+other+"]}]"))
		if got := listing(res, res.Files); got != want {
			t.Errorf("beside %s, got\n%s", other, got)
		}
	}
}

func TestOnlyALoggedQueryThatRecursCounts(t *testing.T) {
	line := func(second int, query, origin string) string {
		return fmt.Sprintf(`{%s"params": {"query": %q}, "ts": %q}`+"\n", origin, query, time.Unix(int64(second), 0).Format(time.RFC3339))
	}
	const all = `count({__name__=~".+"})`
	for log, want := range map[string]int{
		line(60, all, ""):                                2,
		line(60, all, "") + line(75, all, ""):            2,
		line(60, all, "") + line(1860, all, ""):          0,
		line(60, all, `"ruleGroup": {"name": "other"},`): 0,
	} {
		if res := rewriteBeside(t, "A: S > 1\nB: S > 2", line(1, "up", "")+log+line(3600, "up", "")); res.Rewritten != want {
			t.Errorf("%s: %d rewritten, and the notes %q", log, res.Rewritten, res.Notes)
		}
	}
}

var selectorsOfTexts = map[string]string{
	`label_values(up {job="$job"}, pod)`:     `up{job="var__"}`,
	`label_values({a="$a", b="c"}, pod)`:     `{b="c"}`,
	`metrics(node_)`:                         `{__name__=~".*(node_).*"}`,
	`rate(${prefix}_total[{{ .window }}])`:   `rate var___total var__`,
	`1 + ({a=~"x{2}"}`:                       `{a=~"x{2}"}`,
	`{$filter}`:                              `{}`,
	`{1, 2} {}`:                              ``,
	`count_over_time({a="b"} |= "oops"[1m])`: ``,
}

func TestSelectorsAreFoundInTextThatIsNotQuitePromQL(t *testing.T) {
	for text, want := range selectorsOfTexts {
		if got := strings.Trim(fmt.Sprint(selectorsIn(text)), "[]"); got != want {
			t.Errorf("%s has %s, want %s", text, got, want)
		}
	}
}

// No stand-in may narrow a selector that could see new series.
func FuzzSelectorsIn(f *testing.F) {
	for text := range selectorsOfTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, selector := range selectorsIn(text) {
			if selector.Metric() == "" && len(selector.Known()) != len(selector) {
				t.Errorf("got %s", selector)
			}
		}
	})
}
