package verify_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/coplan/coplan/frontends/internal/promql/recording"
	"github.com/coplan/coplan/frontends/internal/promql/verify"
	"github.com/coplan/coplan/tests/testenv"
)

// longWindows has a group for each interval, with each kind of window that panes serve.
func longWindows(intervals ...string) string {
	text := "groups:\n"
	for _, every := range intervals {
		text += fmt.Sprintf("- name: every%s\n  interval: %[1]s\n  rules:\n  - {record: copy%[1]s, expr: 'y * 2'}\n", every)
		for i, expr := range []string{
			"sum(rate(x_total[6h]))", "increase(x_total[6h] offset 1h)", "sum(sum_over_time(y[6h]))", "sum(count_over_time(y[6h]))",
			"avg_over_time(y[6h])", "max(max_over_time(y[6h]))", "min_over_time(y[6h] offset 1h)", "sum(sum_over_time(copy1m[6h]))",
		} {
			text += fmt.Sprintf("  - {record: 'long%s:%d', expr: '%s'}\n", every, i, expr)
		}
	}
	return text
}

// fromPanes rewrites at costs at which every window gains.
func fromPanes(t *testing.T, text string) *recording.Result {
	t.Helper()
	opts := eager()
	opts.LongWindows, opts.Costs.Operations.JoinRow, opts.Costs.Operations.FunctionRow = 6*time.Hour, 0, 0
	res := rewrite(t, parse(t, "r.yaml", text), opts)
	if want := strings.Count(text, "[6h"); len(res.Windows) != want {
		t.Fatalf("%d of %d windows come from panes:\n%s", len(res.Windows), want, res.Files[0].Bytes())
	}
	return res
}

// The engine that is linked in is that of Prometheus 3.
func TestLongWindowsKeepTheirPromiseOnPrometheus3(t *testing.T) {
	for _, intervals := range [][]string{{"1m"}, {"10m", "1m"}} {
		res, data := fromPanes(t, longWindows(intervals...)), small
		data.History, data.Evaluations, data.Shards = 8*time.Hour, 12, 1
		report := verifyRules(t, res, data)
		requireRight(t, report, string(res.Files[0].Bytes()))
		if within := report.Count(verify.WithinBound); within != len(res.Windows) {
			t.Errorf("%d of %d windows are within their bound: %+v", within, len(res.Windows), report.Checks)
		}
	}
}

func TestAnExtremeOutsideItsWindowsIsWrong(t *testing.T) {
	for _, spoilt := range []string{" - 0.001", " * 10"} {
		res, data := fromPanes(t, `groups: [{name: g, rules: [{record: a, expr: 'max(max_over_time(y[6h]))'}]}]`), small
		data.History = 7 * time.Hour
		res.Windows[0].Replacement += spoilt
		if report := verifyRules(t, res, data); report.Count(verify.Wrong) != 1 {
			t.Errorf("%s: %+v", spoilt, report.Checks)
		}
	}
}

func runTool(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

// strays is PromQL that gives the series for which a window has more than this error, and 0 if it is empty.
func strays(w *recording.Window, tolerance float64) string {
	const layout = "((%[1]s) unless abs((%[2]s) / (%[1]s) - 1) <= %[3]g) or absent(%[1]s) * 0"
	return fmt.Sprintf(layout, w.Original, w.Replacement, tolerance)
}

// promtool puts samples exactly on the edges of panes, where the two versions differ.
func TestLongWindowsKeepTheirPromiseOnPrometheus2(t *testing.T) {
	program, dir := testenv.Program(t, "promtool"), t.TempDir()
	if version := runTool(t, program, "--version"); !strings.Contains(version, "version 2.") {
		t.Skipf("scripts/install-prometheus.sh installs Prometheus 2; this is %s", version)
	}
	for _, every := range []string{"1m", "10m"} {
		text := strings.ReplaceAll(longWindows(every), "sum(sum_over_time(copy1m[6h]))", "vector(1)")
		res := fromPanes(t, text)
		write(t, filepath.Join(dir, "rules.yaml"), string(res.Steps[0].Files[0].Bytes()))
		test := "rule_files: [rules.yaml]\nevaluation_interval: " + every + `
tests:
- interval: 1m
  input_series: [{series: x_total, values: 0+60x500}, {series: y, values: 1000+1x500}]
  promql_expr_test:
`
		for _, w := range res.Windows {
			tolerance := 1.5 / 360 // The original has a sample more there. A pane too many would add five.
			if w.Widest != "" {
				tolerance = w.Error(0)
			}
			test += fmt.Sprintf("  - {eval_time: 8h, expr: %q}\n", strays(w, tolerance))
		}
		write(t, filepath.Join(dir, "test.yaml"), test)
		runTool(t, program, "test", "rules", filepath.Join(dir, "test.yaml"))
	}
}

// ask returns a server's answer at an instant, once it is ready.
func ask(t *testing.T, address, query string, at time.Time) model.Vector {
	t.Helper()
	client, err := api.NewClient(api.Config{Address: "http://" + address})
	if err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		value, _, _, err := v1.NewAPI(client).Query(t.Context(), query, at)
		if vector, ok := value.(model.Vector); ok && err == nil {
			return vector
		} else if time.Now().After(deadline) {
			t.Fatalf("%s: %v", query, err)
		}
	}
}

func TestBackfilledPanesServeAtOnceOnARealServer(t *testing.T) {
	program, tool, dir := testenv.Program(t, "prometheus"), testenv.Program(t, "promtool"), t.TempDir()
	res := fromPanes(t, strings.ReplaceAll(longWindows("1m"), "sum(sum_over_time(copy1m[6h]))", "count_over_time(brief[6h])")+
		"---\n{format: coplan-stats/1, data: {y: {type: gauge}}}")
	// promtool leaves the last 3 hours to the server's own rules.
	at := time.Now().Add(-3*time.Hour - 5*time.Minute)
	start := at.Add(-res.WarmUp)
	var samples strings.Builder
	for _, name := range []string{"x_total", "y"} {
		for s := start.Add(-time.Hour).Unix(); s < at.Add(time.Hour).Unix(); s += 30 {
			fmt.Fprintf(&samples, "%s %d %d\n", name, s-start.Unix()+100_000, s)
		}
	}
	// Series end in each minute of a pane, and get no staleness marker from promtool.
	for pod := range int64(5) {
		for i := range int64(12) {
			fmt.Fprintf(&samples, "brief{pod=\"%d\"} 1 %d\n", pod, at.Add(-2*time.Hour).Unix()+60*pod+30*i)
		}
	}
	data, source, panes := filepath.Join(dir, "data"), filepath.Join(dir, "samples.txt"), filepath.Join(dir, recording.BackfillFile)
	if err := os.Mkdir(filepath.Dir(panes), 0o700); err != nil {
		t.Fatal(err)
	}
	write(t, source, samples.String()+"# EOF\n")
	write(t, panes, string(res.Backfill))
	runTool(t, tool, "tsdb", "create-blocks-from", "openmetrics", source, data)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	address, ended := startPrometheus(ctx, t, program, dir, "")
	if cold := ask(t, address, strays(res.Windows[0], 0.5), at); len(cold) == 0 {
		t.Fatal("a window is right before its panes exist")
	}
	blocks := filepath.Join(dir, "blocks")
	// The report's own command, at a time that puts the start in the last second of one of promtool's blocks.
	rollout := res.Summarize(dir, nil).Rollout
	command := strings.NewReplacer("promtool", tool, "localhost:9090", address, "--output-dir blocks", "--output-dir "+blocks,
		"$(date +%s)", fmt.Sprint(start.Truncate(2*time.Hour).Add(res.WarmUp).Unix()-1)).Replace(rollout[len(rollout)-1])
	runTool(t, "sh", "-c", command)
	stop()
	<-ended
	if err := os.CopyFS(data, os.DirFS(blocks)); err != nil {
		t.Fatal(err)
	}
	address, _ = startPrometheus(t.Context(), t, program, dir, "")
	for _, w := range res.Windows {
		if got := ask(t, address, strays(w, w.Error(0)), at); len(got) > 0 {
			t.Errorf("%s is %v, and from panes %v", w.Original, got, ask(t, address, w.Replacement, at))
		}
	}
}
