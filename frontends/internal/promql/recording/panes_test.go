package recording

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

func TestLongWindowsRollOutWindowByWindow(t *testing.T) {
	opts := Options{LongWindows: 12 * time.Hour}
	res := rewriteText(t, group("", "a: sum(rate(x_total[1d]))\nb: sum(rate(x_total[12h]))\nc: sum(rate(y[6h]))"), opts)
	const (
		pane, short = "NEW: sum(rate(x_total[5m]))\n", "\nc: sum(rate(y[6h]))"
		half        = "b: (sum_over_time((NEW == NEW)[11h59m59s999ms:5m]) / 144)"
	)
	want := []string{
		pane + "a: sum(rate(x_total[1d]))\nb: sum(rate(x_total[12h]))" + short,
		pane + "a: sum(rate(x_total[1d]))\n" + half + short,
		pane + "a: (sum_over_time((NEW == NEW)[23h59m59s999ms:5m]) / 288)\n" + half + short,
	}
	var got []string
	for _, step := range res.Steps {
		got = append(got, listing(res, step.Files))
	}
	if diff := cmp.Diff(want, append(got, listing(res, res.Files))); diff != "" {
		t.Fatal(diff)
	}
	rollout := strings.Join(res.Summarize("out", nil).Rollout, "\n")
	for _, part := range []string{"After 12h5m, deploy step-2/", "After 1d5m", "- 86700) / 7200 * 7200))", "'out/backfill/coplan-panes.yaml'"} {
		if !strings.Contains(filepath.ToSlash(rollout), part) {
			t.Errorf("%q is not in\n%s", part, rollout)
		}
	}
	// Whoever rewrites an earlier step's files gets the last step's.
	for _, step := range res.Steps {
		if again := rewriteText(t, string(step.Files[0].Bytes()), opts); !bytes.Equal(again.Files[0].Bytes(), res.Files[0].Bytes()) {
			t.Errorf("got\n%s", again.Files[0].Bytes())
		}
	}
}

func TestPanesOfARateFitItsSamplesAndChurn(t *testing.T) {
	for facts, want := range map[string]time.Duration{
		"{}":                                  30 * time.Minute,
		"{sample_interval: 15s}":              5 * time.Minute,
		"{sample_interval: 1m}":               30 * time.Minute,
		"{sample_interval: 1m, lifetime: 1d}": 5 * time.Minute,
		"{sample_interval: 5m, lifetime: 1d}": 30 * time.Minute,
		"{sample_interval: 1m, lifetime: 2m}": 0,
	} {
		text := group("", "a: sum(increase(x[1d]))") + "---\nformat: coplan-stats/1\ndata: {x: " + facts + "}"
		res := rewriteRead(t, text, workload.Options{}, Options{LongWindows: 24 * time.Hour})
		switch {
		case want == 0 && (len(res.Windows) > 0 || !strings.Contains(strings.Join(res.Notes, ""), "last 2m")):
			t.Errorf("%s: not refused with the cause: %q", facts, res.Notes)
		case want > 0 && (len(res.Windows) != 1 || res.Windows[0].Pane != want):
			t.Errorf("%s: want panes of %v in\n%s", facts, want, res.Files[0].Bytes())
		}
	}
}

func TestAWindowThatIsLeftWholeHasTheTrueReason(t *testing.T) {
	for _, c := range []struct {
		rule, reason string
		longWindows  time.Duration
	}{
		{"a: sum(rate(x[1d]))", "a pane must be shorter than --long-windows", 5 * time.Minute},
		{"a: sum(rate(x[30m]))", "divides it into 12 or more", 30 * time.Minute},
		{"a: rate(x[1d])", "reading panes of up to 6m would be no cheaper", 10 * time.Minute},
	} {
		res := rewriteText(t, group("", c.rule), Options{LongWindows: c.longWindows})
		if len(res.LeftAlone) != 1 || !strings.Contains(res.LeftAlone[0].Reason, c.reason) {
			t.Errorf("%s: want %q, got %v", c.rule, c.reason, res.LeftAlone)
		}
	}
}

func TestAPaneIsWidenedOnlyIfTheNarrowestDoesNotPay(t *testing.T) {
	opts := Options{LongWindows: 24 * time.Hour}
	res := rewriteText(t, group("", "a: rate(x[1d])\nb: sum(rate(y[1d]))"), opts)
	got := map[string]time.Duration{}
	for _, w := range res.Windows {
		got[w.Original] = w.Pane
	}
	if diff := cmp.Diff(map[string]time.Duration{"rate(x[1d])": 30 * time.Minute, "sum(rate(y[1d]))": 5 * time.Minute}, got); diff != "" {
		t.Fatal(diff)
	}
	for _, step := range res.Steps {
		if again := rewriteText(t, string(step.Files[0].Bytes()), opts); !bytes.Equal(again.Files[0].Bytes(), res.Files[0].Bytes()) {
			t.Errorf("got\n%s", again.Files[0].Bytes())
		}
	}
}

func TestNoBackfillIsOfferedThatWouldWriteNothing(t *testing.T) {
	const long = "a: sum(rate(x[4w]))"
	for text, want := range map[string]string{
		group("", long): "native histograms",
		group("", long) + facts("x: {type: counter}"):                             "",
		group("", "a: sum(rate(x_total[4w]))"):                                    "",
		group("", "a: max_over_time(x[4w])"):                                      "",
		group("", "a: sum(rate(x[5m]))\nb: sum_over_time(a[4w])"):                 "native histograms",
		group("", "a: sum(rate(x_total[5m]))\nb: sum_over_time(a[4w])"):           "",
		group("", "a: histogram_count(rate(x[5m]))\nb: sum_over_time(a[4w])"):     "",
		group("", "a: histogram_quantile(0.9, sum by (le) (rate(x_bucket[4w])))"): "",
		group("", long) + facts("x: {type: native_histogram}"):                    "native histograms",
		group("", "a: histogram_count(sum(rate(x[4w])))"):                         "native histograms",
		group("", long+"\nb: histogram_sum(a)"):                                   "native histograms",
		group("interval: 6h", "a: sum(sum_over_time(x[4w]))"):                     "stops early",
	} {
		res := rewriteText(t, text, Options{LongWindows: 24 * time.Hour})
		if notes := strings.Join(res.Notes, "\n"); len(res.Steps) == 0 || (res.Backfill == nil) != (want != "") || !strings.Contains(notes, want) {
			t.Errorf("%s: got the notes %q and the backfill\n%s", text, notes, res.Backfill)
		}
	}
}
