package workload_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// logLine is a request at some minute, in the form of Prometheus 2 or, at odd minutes, of Prometheus 3.
func logLine(minute int, query string, span time.Duration, origin string) string {
	at := time.Date(2025, 3, 4, 12, minute, 0, 0, time.UTC)
	return fmt.Sprintf(`{%s"params":{"query":%q,"start":%q,"end":%q,"step":%d},%q:%[4]q}`+"\n",
		origin, query, at.Add(-span).Format(time.RFC3339), at.Format(time.RFC3339), min(span, time.Minute)/time.Second,
		[]string{"ts", "time"}[minute%2])
}

func tenMinutes() (log string) {
	for minute := range 11 {
		log += logLine(minute, "sum(up)", 0, `"ruleGroup":{"file":"r.yaml","name":"g"},`)
	}
	for minute := range 5 {
		log += logLine(minute, fmt.Sprintf(`sum(rate(x{ns="n%d"}[1m15s]))`, minute%2), time.Hour, "")
	}
	return log + logLine(3, "once", 0, "") + logLine(4, "sum(", 0, "") + `{"params":{"que`
}

func schedules(w *workload.Workload) (all []string) {
	for _, q := range w.Queries {
		all = append(all, fmt.Sprintf("%s %.0f times, %v steps", q.Text, 600*q.Schedule.Runs(), q.Schedule.Steps()))
	}
	return all
}

func TestAQueryLogIsAWorkload(t *testing.T) {
	w, err := workload.Parse("q.log", []byte(tenMinutes()), workload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"sum(up) 10 times, 1 steps",
		`sum(rate(x{ns="n0"}[1m15s])) 3 times, 61 steps`, `sum(rate(x{ns="n1"}[1m15s])) 2 times, 61 steps`,
		"once 1 times, 1 steps",
	}
	if diff := cmp.Diff(want, schedules(w)); diff != "" || len(w.Notes) != 2 {
		t.Errorf("%s\nnotes: %q", diff, w.Notes)
	}
}

func TestAQueryLogSaysHowOftenPanelsRun(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"q.log":  "\ufeff" + strings.ReplaceAll(tenMinutes(), "\n", "\r\n"),
		"r.yaml": "groups: [{name: g, rules: [{record: a, expr: sum(up)}]}]",
		"d.json": `{"refresh": "5s", "templating": {"list": [{"name": "ns"}]}, "panels": [{"targets": [
			{"expr": "sum(rate(x{ns=\"$ns\"}[$__rate_interval]))"}, {"expr": "unseen"}]}]}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w, err := workload.Load(t.Context(), []string{dir}, workload.Options{QueryLogs: []string{filepath.Join(dir, "q.log")}})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		`sum(rate(x{ns="$ns"}[$__rate_interval])) 5 times, 61 steps`, "unseen 0 times, 1 steps",
		"sum(up) 10 times, 1 steps", "once 1 times, 1 steps",
	}
	if diff := cmp.Diff(want, schedules(w)); diff != "" || strings.Contains(fmt.Sprint(w.Assumptions), "always open") {
		t.Errorf("%s\nassumptions: %q", diff, w.Assumptions)
	}
	_, err = workload.Load(t.Context(), nil, workload.Options{QueryLogs: []string{filepath.Join(dir, "r.yaml")}})
	if err == nil || !strings.Contains(err.Error(), "r.yaml: no line is an entry") {
		t.Errorf("got %v", err)
	}
}

func TestALogMayHaveMoreTextsThanTheLimitOfQueries(t *testing.T) {
	var log strings.Builder
	for i := range 50_001 {
		log.WriteString(logLine(i%11, fmt.Sprintf(`x{pod="p%d"}`, i), 0, ""))
		if i%10_000 == 9_999 {
			log.WriteString(logLine(5, "often", 0, ""))
		}
	}
	dir := t.TempDir()
	path := write(t, dir, "q.log", log.String())
	board := write(t, dir, "d.json", `{"panels": [{"targets": [{"expr": "x{pod=\"$pod\"}"}]}]}`)
	w, err := workload.Load(t.Context(), []string{path, board}, workload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{`x{pod="$pod"} 50001 times, 1 steps`, "often 5 times, 1 steps"}, schedules(w)); diff != "" {
		t.Error(diff)
	}
	if w, err = workload.Load(t.Context(), []string{path}, workload.Options{}); err != nil {
		t.Fatal(err)
	}
	if got := schedules(w)[0]; got != "often 5 times, 1 steps" || !strings.Contains(fmt.Sprint(w.Notes), "25001 rarest") {
		t.Errorf("with no dashboard: got %s, and the notes %q", got, w.Notes)
	}
}

func FuzzQueryLog(f *testing.F) {
	f.Add(tenMinutes())
	f.Fuzz(func(t *testing.T, text string) {
		w, err := workload.Parse("q.log", []byte(logLine(0, "up", 0, "")+text), workload.Options{})
		if err != nil {
			return
		}
		for _, q := range w.Queries {
			if rate := q.Schedule.Evaluations(); !(rate > 0) || math.IsInf(rate, 0) {
				t.Errorf("%s runs %v times a second", q.Text, rate)
			}
		}
	})
}

func TestALogIsReadHoweverItWasSaved(t *testing.T) {
	clean := strings.Repeat(tenMinutes(), 20)
	want := summary(load(t, clean, workload.Options{}))
	for name, text := range map[string]string{
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"no last line end": strings.TrimSpace(clean),
	} {
		if diff := cmp.Diff(want, summary(load(t, text, workload.Options{}))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
	if tail := load(t, clean[10:], workload.Options{}); len(tail.Queries) != len(want) {
		t.Errorf("with the first line cut: %q", summary(tail))
	}
}
