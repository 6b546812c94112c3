package workload_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

const dashboard = `{
"title": "Web", "refresh": "30s", "time": {"from": "now-12h", "to": "now"},
"templating": {"list": [
  {"name": "logs", "type": "datasource", "query": "loki"},
  {"name": "job", "type": "query", "current": {"value": "web"}},
  {"name": "host", "type": "query", "multi": true, "current": {"value": ["a.example", "b"]}},
  {"name": "zone", "type": "query", "includeAll": true, "current": {"value": "$__all"}},
  {"name": "pod", "type": "query"},
  {"name": "window", "type": "interval", "query": "10m,1h"}]},
"panels": [
  {"title": "Rate", "targets": [
    {"refId": "A", "expr": "rate(x{job=\"$job\",host=~\"${host}\",zone=~\"[[zone]]\"}[$__rate_interval])"},
    {"refId": "B", "expr": "x", "hide": true}]},
  {"type": "row", "collapsed": true, "panels": [
    {"title": "Total", "targets": [{"instant": true, "expr": "increase(x{pod=\"$pod\"}[$__range]) / $__range_s"}]},
    {"title": "Coarse", "interval": ">5m", "timeFrom": "2h", "targets": [{"expr": "label_replace(rate(x[$window] offset $__interval), \"a\", \"$1\", \"b\", \"(.*)\")"}]}]},
  {"title": "Logs", "datasource": "${logs}", "targets": [{"expr": "{app=\"x\"} |= \"error\""}]},
  {"title": "SQL", "datasource": {"type": "datasource", "uid": "-- Mixed --"}, "targets": [{"datasource": {"type": "mysql"}, "rawSql": "select 1"}]}]}`

func TestDashboards(t *testing.T) {
	want := []string{
		`Rate A: rate(x{host=~"(a\\.example|b)",job="web",zone=~".*"}[1m]) every 30s over 12h0m0s by 30s`,
		`Total: increase(x{pod="var__pod"}[12h]) / 43200 every 30s`,
		`Coarse: label_replace(rate(x[10m] offset 5m), "a", "$1", "b", "(.*)") every 30s over 2h0m0s by 5m0s`,
	}
	for name, text := range map[string]string{
		"plain":         dashboard,
		"from the API":  `{"meta": {"slug": "web"}, "dashboard": ` + dashboard + "}",
		"with old rows": strings.Replace(dashboard, "\n\"panels\": [", "\n\"rows\": [{\"panels\": [", 1) + "]}",
		"from Windows":  "\ufeff" + strings.NewReplacer("\n", "\r\n", "  ", "\t").Replace(dashboard),
	} {
		w := load(t, text, workload.Options{})
		if diff := cmp.Diff(want, summary(w)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		notes := strings.Join(append(w.Notes, w.Assumptions...), "\n")
		for _, note := range []string{`:13: "Rate B" is hidden`, `"Logs" reads a data source of type loki`, "of type mysql", "$pod has no value"} {
			if !strings.Contains(notes, note) {
				t.Errorf("%s: no note says %s:\n%s", name, note, notes)
			}
		}
	}
}

func TestVariablesCanBeOverridden(t *testing.T) {
	w := load(t, dashboard, workload.Options{Variables: map[string]string{"window": "3h", "pod": "p", "__rate_interval": "7m", "typo": "1"}})
	got := strings.Join(append(summary(w), w.Notes...), "\n")
	for _, want := range []string{"x[3h]", `pod="p"`, "[7m]", `no dashboard has a variable "typo"`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in:\n%s", want, got)
		}
	}
}

func TestTheEndsOfTheTimeRange(t *testing.T) {
	w := load(t, `{"panels": [{"targets": [{"expr": "x @ ${__to:date:seconds} > $__from"}]}]}`, workload.Options{})
	if got, want := w.Queries[0].Expr.String(), "x @ end() > (start() * 1000)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAVariableWithNoValueSuggestsTheFlag(t *testing.T) {
	_, err := workload.Parse("f", []byte(strings.Replace(dashboard, "[$window]", "[$pod]", 1)), workload.Options{})
	if err == nil || !strings.Contains(err.Error(), `f:16: "Coarse"`) || !strings.Contains(err.Error(), "--var") {
		t.Errorf("got %v", err)
	}
}

func TestOddlySavedSettingsAreRead(t *testing.T) {
	for settings, want := range map[string]string{
		`"templating": {"list": [{"name": "v", "current": {"value": {"text": "A", "value": "a"}}}]}`:    "a",
		`"templating": {"list": [null, "x", {"name": "v", "current": {"value": "b", "value": "a"}}]}`:   "a",
		`"templating": {"list": [{"name": "v", "current": {"value": {}}}]}, "time": "", "__inputs": {}`: "var__v",
		`"templating": []`: "$v",
	} {
		w := load(t, `{`+settings+`, "panels": [{"targets": {}}, {"id": 1, "id": 2, "targets": [{"expr": "x{v='$v'}"}]}]}`, workload.Options{})
		if got := w.Queries[0].Expr.String(); got != `x{v="`+want+`"}` {
			t.Errorf("%s: got %s", settings, got)
		}
	}
}
