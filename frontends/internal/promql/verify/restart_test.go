package verify_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/rulefmt"
	"go.yaml.in/yaml/v3"

	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/tests/testenv"
)

// twoAlerts returns rewritten rules: a result that is empty while all is well, its stamp, and its two readers.
func twoAlerts(t *testing.T) (rules []rulefmt.Rule) {
	t.Helper()
	const text = `groups: [{name: g, rules: [{alert: A, expr: sum(errors) > 5}, {alert: B, expr: sum(errors) > 5}]}]`
	res := rewrite(t, parse(t, "r.yaml", text), standard())
	for _, r := range rulefile.Rules(res.Files) {
		rules = append(rules, r.Rule)
	}
	if len(rules) != 4 || rules[0].Expr != "sum(errors) > 5" {
		t.Fatalf("got\n%s", res.Files[0].Bytes())
	}
	return rules
}

func writeGroup(t *testing.T, path string, rules ...[]rulefmt.Rule) {
	t.Helper()
	text, err := yaml.Marshal(rulefmt.RuleGroups{Groups: []rulefmt.RuleGroup{{Name: "g", Rules: slices.Concat(rules...)}}})
	if err != nil {
		t.Fatal(err)
	}
	write(t, path, string(text))
}

// A rule of the same group stands for the scraped series, so nothing depends on timing.
func TestAnAlertThatEndsDuringARestartStaysQuiet(t *testing.T) {
	program, dir, rules := testenv.Program(t, "prometheus"), t.TempDir(), twoAlerts(t)
	path := filepath.Join(dir, "rules.yaml")
	firing := func(errors int) (names []string) {
		writeGroup(t, path, []rulefmt.Rule{{Record: "errors", Expr: fmt.Sprint(errors)}}, rules,
			[]rulefmt.Rule{{Alert: "Unguarded", Expr: rules[0].Record}, {Record: "done", Expr: "errors"}})
		ctx, stop := context.WithCancel(t.Context())
		address, ended := startPrometheus(ctx, t, program, dir,
			fmt.Sprintf("global: {evaluation_interval: 200ms}\nrule_files: [%q]\n", path))
		defer func() { stop(); <-ended }()
		// ALERTS is not written in the first evaluations after a start.
		query := fmt.Sprintf("timestamp(ALERTS) >= scalar(timestamp(done) and done == %d)", errors)
		for deadline := time.Now().Add(2 * time.Minute); !slices.Contains(names, "Unguarded"); time.Sleep(50 * time.Millisecond) {
			if names = nil; time.Now().After(deadline) {
				t.Fatal("the alert that reads old samples does not fire")
			}
			for _, alert := range ask(t, address, query, time.Time{}) {
				names = append(names, string(alert.Metric["alertname"]))
			}
		}
		return slices.Sorted(slices.Values(names))
	}
	if got := strings.Join(firing(9), " "); got != "A B Unguarded" {
		t.Errorf("before the restart, these fire: %s", got)
	}
	if got := strings.Join(firing(0), " "); got != "Unguarded" {
		t.Errorf("after the restart, these fire: %s", got)
	}
}

// Rules that run after their readers are seen as late as on a ruler that does not read its own writes.
func TestARulerThatSeesItsWritesLateStillAlerts(t *testing.T) {
	program, rules := testenv.Program(t, "promtool"), twoAlerts(t)
	result, stamp, readers := rules[:1], rules[1:2], rules[2:]
	for _, order := range [][][]rulefmt.Rule{{readers, result, stamp}, {result, readers, stamp}} {
		dir := t.TempDir()
		writeGroup(t, filepath.Join(dir, "rules.yaml"), order...)
		write(t, filepath.Join(dir, "test.yaml"), `rule_files: [rules.yaml]
tests:
- interval: 1m
  input_series: [{series: errors, values: 0 0 9 9 9 0 0 0}]
  alert_rule_test:
  - {eval_time: 3m, alertname: A, exp_alerts: [{}]}
  - {eval_time: 4m, alertname: A, exp_alerts: [{}]}
  - {eval_time: 6m, alertname: A, exp_alerts: []}
`)
		runTool(t, program, "test", "rules", filepath.Join(dir, "test.yaml"))
	}
}
