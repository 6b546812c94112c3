package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/coplan/coplan/frontends/internal/promql/recording"
	"github.com/coplan/coplan/frontends/internal/promql/verify"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

const repetitive = "\ufeff# Ours.\r\ngroups:\r\n- name: g\r\n  rules:\r\n" +
	"  - {alert: A, expr: 'sum(rate(x_total[5m])) > 1'}\r\n  - {alert: B, expr: 'sum(rate(x_total[5m])) > 2'}\r\n"

// realize runs a command line, and requires an exit code and some words in what it prints.
func realize(t *testing.T, code int, words string, args ...string) string {
	t.Helper()
	stdout, stderr := invoke(t, code, args...)
	mustSay(t, stdout+stderr, words)
	return stdout
}

func saveRules(t *testing.T, dir string) string {
	t.Helper()
	path := filepath.Join(dir, "rules.yaml")
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte(repetitive), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRulesWritesChecksAndLeavesItsInputAlone(t *testing.T) {
	in, out := t.TempDir(), t.TempDir()
	path := saveRules(t, in)
	realize(t, 2, "-o DIR", "rules", path)
	realize(t, 2, "is an input", "rules", path, "-o", in)
	realize(t, 2, "10%", "rules", path, "--check", "150%")
	realize(t, 1, "more than 10%", "rules", path, "--check", "10%")
	realize(t, 0, "Results do not change", "rules", path, "--check", "0.9", "-o", out)
	if text, _ := os.ReadFile(path); string(text) != repetitive {
		t.Errorf("the input is now\n%s", text)
	}
	realize(t, 0, "Nothing here is worth sharing", "rules", out, "--check", "0")
	realize(t, 0, `"rewritten": 2`, "rules", path, "-o", in, "--overwrite", "--json")
	if text, _ := os.ReadFile(path); !strings.HasPrefix(string(text), "\ufeff# Ours.\r\n") || strings.Count(string(text), "rate(") != 1 {
		t.Errorf("got\n%s", text)
	}
}

func TestRulesKeepsFilesOfOneNameApart(t *testing.T) {
	in, out := t.TempDir(), t.TempDir()
	saveRules(t, filepath.Join(in, "a"))
	saveRules(t, filepath.Join(in, "b"))
	realize(t, 0, filepath.Join(out, "b", "rules.yaml"), "rules", in, "-o", out)
}

func TestRulesLeavesItsOwnRolloutAlone(t *testing.T) {
	out := t.TempDir()
	path := tempInput(t, "groups: [{name: g, rules: [{record: a, expr: 'sum(rate(x_total[3d]))'}]}]")
	realize(t, 0, filepath.Join(out, "step-1"), "rules", path, "--long-windows", "1d", "-o", out)
	realize(t, 0, "Nothing here is worth sharing", "rules", out, "--long-windows", "1d", "--check", "0")
}

func TestVerifyRunsEitherRealizer(t *testing.T) {
	dir := t.TempDir()
	path := saveRules(t, dir)
	for realizer, flag := range map[string]string{"rules": "--runtime=false", "runtime": "--runtime"} {
		var report verify.Report
		if err := json.Unmarshal([]byte(realize(t, 0, "", "verify", path, flag, "--json", "--evaluations", "3")), &report); err != nil {
			t.Fatal(err)
		}
		if report.Realizer != realizer || report.Count(verify.Same) != 2 || report.Samples.Measured() < 0.4 {
			t.Errorf("%+v", report)
		}
	}
	realize(t, 2, "--runtime", "verify", path, "--max-error", "0.1")
	realize(t, 2, "not for the runtime", "verify", path, "--runtime", "--merge-groups")
	realize(t, 2, "not a Prometheus data directory", "verify", path, "--tsdb", dir)
}

func TestPlanTakesWhatCalibrateWrites(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "costs.yaml")
	realize(t, 0, "", "calibrate", "--each", "1ms", "-o", path)
	if costs, err := workload.ReadCosts(path); err != nil || costs.Operations == workload.DefaultCosts().Operations || costs.States == workload.DefaultCosts().States {
		t.Errorf("nothing was measured: %+v, %v", costs, err)
	}
	realize(t, 0, "planned together", "plan", saveRules(t, dir), "--costs", path)
}

func TestRulesKeepsWithinALimitOfSeries(t *testing.T) {
	// The groups would add 10 and 100 series and a stamp each, and the second saves more.
	path := tempInput(t, `groups:
- {name: a, rules: [{alert: A, expr: 'sum by (k) (rate(x[1h])) > 1'}, {alert: B, expr: 'sum by (k) (rate(x[1h])) > 2'}]}
- {name: b, rules: [{alert: C, expr: 'sum by (k, l) (rate(y[9h])) > 1'}, {alert: D, expr: 'sum by (k, l) (rate(y[9h])) > 2'}]}`)
	for limit, want := range map[string]float64{"0": 0, "100": 11, "111": 101, "1k": 112} {
		var summary recording.Summary
		if err := json.Unmarshal([]byte(realize(t, 0, "", "rules", path, "-o", t.TempDir(), "--json", "--limit", "series="+limit)), &summary); err != nil {
			t.Fatal(err)
		}
		if got := summary.Options[0].Series; got != want {
			t.Errorf("within %s: %v series, want %v", limit, got, want)
		}
	}
	realize(t, 2, "only series", "rules", path, "--check", "0", "--limit", "cores=1")
	realize(t, 2, "need --dashboards", "rules", path, "--check", "0", "--fixed-window", "5m")
}

func TestTheManualShowsTheReportOfItsExample(t *testing.T) {
	text := realize(t, 0, "", "rules", exampleDir+"rules.yaml", exampleDir+"dashboard.json", "--stats", exampleDir+"stats.yaml", "-o", t.TempDir())
	table, _, _ := strings.Cut(text, "\n\n")
	mustSay(t, table, "--fixed-window 5m", "a result cache")
	mustSay(t, contentOf(t, "../../../docs/rules.md"), table)
}

func TestRulesPassesOtherFilesThrough(t *testing.T) {
	in, out := t.TempDir(), t.TempDir()
	saveRules(t, in)
	const logs = "groups: [{name: g, rules: [{alert: A, expr: 'rate({app=\"a\"} |= \"b\" [5m])'}]}]"
	for name, text := range map[string]string{
		"logs.yaml":    logs,
		"grafana.yaml": "{apiVersion: 1, groups: [{orgId: 1, name: g, rules: [{uid: u}]}]}",
		"table.yaml":   "{apiVersion: v1, kind: Table, rows: 3}",
		"users.yaml":   "{users: [a], groups: [admins]}",
	} {
		if err := os.WriteFile(filepath.Join(in, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	realize(t, 0, "2 expressions rewritten", "rules", in, "--skip-invalid", "-o", out)
	if got := contentOf(t, filepath.Join(out, "logs.yaml")); got != logs {
		t.Errorf("got %s", got)
	}
}

func TestASecondRunKeepsTheFirstOnesRules(t *testing.T) {
	out := t.TempDir()
	run := func(metric string) {
		board := tempInput(t, `{"refresh": "30s", "panels": [{"targets": [{"expr": "sum(rate(`+metric+`[5m]))"}]}]}`)
		realize(t, 0, "", "rules", board, "--dashboards", "-o", out)
		rules := tempInput(t, "groups: [{name: g, rules: [{record: a, expr: 'sum(rate("+metric+"_total[3d]))'}]}]")
		realize(t, 0, "", "rules", rules, "--long-windows", "1d", "-o", out)
	}
	for _, metric := range []string{"first", "second", "second"} {
		run(metric)
	}
	for _, name := range []string{recording.DashboardRules, recording.BackfillFile} {
		w, err := workload.Load(t.Context(), []string{filepath.Join(out, name)}, workload.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if len(w.Queries) != 2 || !strings.Contains(w.Queries[0].Text, "second") || !strings.Contains(w.Queries[1].Text, "first") {
			t.Errorf("%s is\n%s", name, w.Files[0].Text)
		}
	}
}

func TestOutputHasItsInputsPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no such permissions here")
	}
	for _, mode := range []os.FileMode{0o600, 0o640, 0o664} {
		out, path := t.TempDir(), tempInput(t, "groups: [{name: g, rules: [{record: a, expr: 'sum(rate(x_total[3d]))'}]}]")
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
		realize(t, 0, "", "rules", path, "--long-windows", "1d", "-o", out)
		for _, name := range []string{"input.yaml", "step-1/input.yaml", recording.BackfillFile} {
			if info, err := os.Stat(filepath.Join(out, name)); err != nil || info.Mode() != mode {
				t.Errorf("%s: want %v, got %v, %v", name, mode, info, err)
			}
		}
	}
}

func TestTheRuntimeVerifiesAPlanUnderEitherErrorBudget(t *testing.T) {
	path := tempInput(t, `{data: {x: {series: 10, sample_interval: 100ms, non_negative: true}}, queries: [
		{expr: "quantile_over_time(0.9, x[5m]) / quantile_over_time(0.5, y[5m])", interval: 10s, max_error: 0.05}]}`)
	for _, budget := range []string{"equal_shares", "sum"} {
		realize(t, 0, "1 approximate, 0 not exercised, 0 wrong", "verify", path, "--error-budget", budget, "--evaluations", "2", "--work", "1", "--seed", "2")
	}
	realize(t, 2, "add --runtime", "verify", exampleDir+"rules.yaml", "--error-budget", "sum")
}
