package verify_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/coplan/coplan/tests/testenv"
)

// The offset keeps a scrape that is still being stored out of both groups' sight.
var liveRules = strings.ReplaceAll(`groups:
- name: live
  interval: 200ms
  rules:
  - record: old:by_job_code
    expr: sum by (service, code) (rate(requests_total[2s]))
  - record: old:errors
    expr: sum by (service) (rate(requests_total{code="500"}[2s])) / sum by (service) (rate(requests_total[2s]))
  - record: old:busiest
    expr: max by (service) (increase(requests_total[1s])) / scalar(max(increase(requests_total[1s])))
  - record: old:gone
    expr: absent(max by (service) (increase(requests_total[1s])) > 1e9)
  - alert: old_Errors
    expr: sum by (service) (rate(requests_total{code="500"}[2s])) > 0 and sum by (service) (rate(requests_total[2s])) > 0
    for: 400ms
`, "s])", "s] offset 1s)")

// exporter has counters that reset, and a service that goes away.
func exporter(t *testing.T) string {
	var scrapes atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		n := scrapes.Add(1)
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		for i := range int64(12) {
			if service := i % 3; service != 0 || n < 20 {
				fmt.Fprintf(w, "requests_total{service=\"%d\",code=\"%d\",pod=\"%d\"} %d\n", service, 200+300*(i%2), i, (n%(15+i))*(i+1))
			}
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// sameSlot finds a file name that gives a group the same phase, to the
// millisecond, as it has in another file. Prometheus hashes both names for it.
func sameSlot(other, group string, interval time.Duration) string {
	slot := func(file string) [2]uint64 {
		names := labels.FromStrings("file", file, "name", group)
		ms := func(hash uint64) uint64 { return hash % uint64(interval) / uint64(time.Millisecond) }
		return [2]uint64{ms(names.Hash()), ms(labels.StableHash(names))} // Older releases use the second.
	}
	for i := 0; ; i++ {
		if file := filepath.Join(filepath.Dir(other), fmt.Sprintf("new%d.yaml", i)); slot(file) == slot(other) {
			return file
		}
	}
}

// startPrometheus runs a server on dir/data until the context ends, which must be before the test does.
func startPrometheus(ctx context.Context, t *testing.T, program, dir, config string) (string, <-chan struct{}) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	write(t, filepath.Join(dir, "config.yaml"), config)
	server := exec.CommandContext(ctx, program, "--config.file", filepath.Join(dir, "config.yaml"), "--web.listen-address", address,
		"--storage.tsdb.path", filepath.Join(dir, "data"), "--scrape.discovery-reload-interval=10ms", "--log.level=error")
	server.Stderr = os.Stderr
	if err := errors.Join(listener.Close(), server.Start()); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = server.Wait() // The end of the context kills it.
		close(ended)
	}()
	t.Cleanup(func() { <-ended })
	return address, ended
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// recorded returns the values that one side's rules wrote, by time and series.
func recorded(address, side string) map[float64]map[string]float64 {
	all := map[float64]map[string]float64{}
	for _, query := range []string{`{__name__=~"SIDE:.+"}[5m]`, `ALERTS{alertname="SIDE_Errors"}[5m]`} {
		response, err := http.Get("http://" + address + "/api/v1/query?query=" + url.QueryEscape(strings.Replace(query, "SIDE", side, 1)))
		if err != nil {
			return nil
		}
		var body struct {
			Data struct {
				Result []struct {
					Metric map[string]string
					Values [][2]json.RawMessage
				}
			}
		}
		if errors.Join(json.NewDecoder(response.Body).Decode(&body), response.Body.Close()) != nil {
			return nil
		}
		for _, series := range body.Data.Result {
			for _, sample := range series.Values {
				at, _ := strconv.ParseFloat(string(sample[0]), 64)
				if all[at] == nil {
					all[at] = map[string]float64{}
				}
				all[at][strings.Replace(fmt.Sprint(series.Metric), side, "", 1)], _ = strconv.ParseFloat(strings.Trim(string(sample[1]), `"`), 64)
			}
		}
	}
	return all
}

// Both versions run in one server, under names of their own, on the same scrapes.
func TestARealServerRecordsTheSame(t *testing.T) {
	program, dir := testenv.Program(t, "prometheus"), t.TempDir()
	res := rewrite(t, parse(t, "live.yaml", strings.ReplaceAll(liveRules, "old", "new")), eager())
	if res.Rewritten != 4 || len(res.Added) == 0 {
		t.Fatalf("too little was rewritten:\n%s", res.Files[0].Bytes())
	}
	oldFile := filepath.Join(dir, "old.yaml")
	newFile := sameSlot(oldFile, "live", 200*time.Millisecond)
	write(t, oldFile, liveRules)
	write(t, newFile, string(res.Files[0].Bytes()))
	address, ended := startPrometheus(t.Context(), t, program, dir, fmt.Sprintf(
		"rule_files: [%q, %q]\nscrape_configs: [{job_name: app, scrape_interval: 200ms, static_configs: [{targets: [%q]}]}]\n", oldFile, newFile, exporter(t)))

	// The run must cover the three services and then, after the first has left, two.
	for range 40 {
		select {
		case <-ended:
			t.Fatal("the server has stopped")
		case <-time.After(time.Second):
		}
		before, after := recorded(address, "old"), recorded(address, "new")
		newest, firing := 0.0, map[int]int{}
		for at := range before {
			newest = math.Max(newest, at)
		}
		for at, want := range before {
			// A busy server may skip an evaluation, and the newest may be half done.
			if after[at] == nil || at > newest-2 {
				continue
			}
			if diff := cmp.Diff(merged(want), merged(after[at]), cmpopts.EquateApprox(1e-9, 0), cmpopts.EquateNaNs()); diff != "" {
				t.Fatalf("at %.3f:\n%s", at, diff)
			}
			firing[strings.Count(fmt.Sprint(want), "alertstate:firing")]++
		}
		if firing[3] >= 3 && firing[2] >= 3 {
			return
		}
	}
	t.Fatal("the two groups never ran at the same timestamps for long enough")
}

// merged forgets whether an alert is pending or firing, which a skipped evaluation shifts.
func merged(series map[string]float64) map[string]float64 {
	out := map[string]float64{}
	for name, value := range series {
		out[strings.Replace(name, "alertstate:pending", "alertstate:firing", 1)] = value
	}
	return out
}
