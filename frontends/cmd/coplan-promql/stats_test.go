package main

import (
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/tests/testenv"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// scrapedPrometheus starts a server that has scraped the exposition several times.
func scrapedPrometheus(t *testing.T, exposition string) string {
	program := testenv.Program(t, "prometheus")
	var scrapes atomic.Int32
	target := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		scrapes.Add(1)
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprint(w, exposition)
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	config := fmt.Sprintf("scrape_configs: [{job_name: shop, scrape_interval: 500ms, static_configs: [{targets: [%q]}]}]", target.Listener.Addr())
	server := exec.CommandContext(t.Context(), program, "--config.file="+tempInput(t, config), "--storage.tsdb.path="+t.TempDir(), "--web.listen-address="+address)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the context has killed it
	for deadline := time.Now().Add(2 * time.Minute); scrapes.Load() < 7; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("Prometheus does not scrape")
		}
	}
	return address
}

func TestStatsOfARealPrometheus(t *testing.T) {
	t.Parallel()
	exposition := "# TYPE orders_total counter\n"
	for i := range 12 {
		exposition += fmt.Sprintf("orders_total{shop=\"s%d\",code=\"%d\"} 1\n", i/3, 200+i%3*150)
	}
	exposition += "# TYPE wait histogram\nwait_bucket{le=\"1\"} 1\nwait_bucket{le=\"+Inf\"} 2\nwait_sum 3\nwait_count 2\nunused 1\n"
	rules := tempInput(t, `groups:
- name: g
  rules:
  - {record: r, expr: 'sum by (shop) (rate(orders_total{code=~"5.."}[5m])) / sum by (shop) (rate(orders_total[5m]))'}
  - {alert: A, expr: 'histogram_quantile(0.9, rate(wait_bucket[5m])) > 1'}
  - {alert: B, expr: 'r > 1 or missing'}`)
	path := filepath.Join(t.TempDir(), "stats.yaml")
	_, said := invoke(t, 0, "stats", "--prometheus", scrapedPrometheus(t, exposition), rules, "-o", path, "--timeout", "30500ms")
	mustSay(t, said, "4 selectors, of which 1 had no series")

	stats, err := workload.ReadStats(path)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range stats {
		got = append(got, fmt.Sprintf("%s %v %v %q %v", s.Selector, s.Series, s.SampleInterval.Round(250*time.Millisecond), s.Type, s.Labels))
	}
	if diff := cmp.Diff([]string{
		`missing 1 0s "" map[]`,
		`orders_total 12 500ms "counter" map[code:3 shop:4]`,
		`orders_total{code=~"5.."} 4 500ms "counter" map[code:1 shop:4]`,
		`wait_bucket 2 500ms "counter" map[le:2]`,
	}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if text, _ := invoke(t, 0, "plan", rules, "--stats", path); strings.Contains(text, "series of") {
		t.Errorf("the plan still guesses:\n%s", text)
	}
}

const noSeries = `{"status": "success", "data": {"resultType": "vector", "result": []}}`

func manySelectors(t *testing.T) string {
	text := "queries:\n"
	for i := range 30 {
		text += fmt.Sprintf("- m%d\n", i)
	}
	return tempInput(t, text)
}

func TestStatsBoundsItsRequests(t *testing.T) {
	var running, tooMany atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("query") == "count(m29)" {
			<-r.Context().Done()
			return
		}
		if running.Add(1) > 3 || r.Header.Get("X-Scope-OrgID") != "team" || r.URL.Path != "/prefix/api/v1/query" {
			tooMany.Add(1)
		}
		time.Sleep(5 * time.Millisecond)
		running.Add(-1)
		fmt.Fprint(w, noSeries)
	})
	stdout, stderr := invoke(t, cli.ExitFailure, "stats", manySelectors(t), "--prometheus", server.URL+"/prefix/",
		"--concurrency", "3", "--timeout", "2s", "--header", "X-Scope-OrgID: team")
	mustSay(t, stderr, "m29: no answer within 2s")
	if mustSay(t, stdout, "m28:"); tooMany.Load() > 0 || strings.Contains(stdout, "m29") {
		t.Errorf("%d bad requests; the file:\n%s", tooMany.Load(), stdout)
	}
}

func TestStatsLeavesTheFileIfTheServerFails(t *testing.T) {
	var requests atomic.Int32
	for want, handler := range map[string]http.HandlerFunc{
		"401":                      func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"not answer as Prometheus": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Log in</html>") },
		"10 times in a row": func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) > 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			fmt.Fprint(w, noSeries)
		},
	} {
		old, address := tempInput(t, "old"), strings.Replace(serve(t, handler).URL, "//", "//me:secret@", 1)
		_, stderr := invoke(t, cli.ExitFailure, "stats", manySelectors(t), "--prometheus", address, "-o", old)
		if mustSay(t, stderr, want); contentOf(t, old) != "old" || strings.Contains(stderr, "secret") {
			t.Errorf("the file holds %q, and the message is %s", contentOf(t, old), stderr)
		}
	}
	if requests.Load() > 20 {
		t.Errorf("a failing server got %d requests", requests.Load())
	}
}

func TestStatsEchoesNoTokenOfItsURL(t *testing.T) {
	refusing := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	hangingUp := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for _, server := range []*httptest.Server{refusing, hangingUp} {
		host := server.Listener.Addr().String()
		for _, address := range []string{"secret@" + host, "http://secret:x@" + host, server.URL + "/?key=secret"} {
			_, stderr := invoke(t, cli.ExitFailure, "stats", tempInput(t, "queries: [up]"), "--prometheus", address)
			if mustSay(t, stderr, host); strings.Contains(stderr, "secret") {
				t.Errorf("%s: got %s", address, stderr)
			}
		}
	}
}

func TestStatsSendsTheHostThatIsAskedFor(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "metrics.example" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, noSeries)
	})
	invoke(t, 0, "stats", tempInput(t, "queries: [up]"), "--prometheus", server.URL, "--header", "host: metrics.example")
}

func TestStatsKeepsHeadersFromOtherServers(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token followed a redirect")
		}
		fmt.Fprint(w, noSeries)
	})
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
	})
	invoke(t, 0, "stats", tempInput(t, "queries: [up]"), "--prometheus", first.URL, "--header", "Authorization: Bearer t")
}

func TestStatsWaitsWhenToldAndTakesNoPartialAnswer(t *testing.T) {
	var requests atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case requests.Add(1) <= 2:
			w.WriteHeader(http.StatusTooManyRequests)
		case r.FormValue("query") == "" || r.FormValue("timeout") != "2s":
			w.WriteHeader(http.StatusBadRequest)
		case strings.Contains(r.FormValue("query"), "partial"):
			fmt.Fprint(w, strings.Replace(noSeries, "{", `{"warnings": ["a store is down"], `, 1))
		default:
			fmt.Fprint(w, noSeries)
		}
	})
	stdout, stderr := invoke(t, cli.ExitFailure, "stats", tempInput(t, "queries: [whole, partial]"), "--prometheus", server.URL, "--timeout", "1900ms")
	mustSay(t, stderr, "partial: ", "a store is down")
	if !strings.Contains(stdout, "whole:") || strings.Contains(stdout, "partial") {
		t.Errorf("got the file\n%s", stdout)
	}
}

func TestStatsTakesAClientConfiguration(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer t" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, noSeries)
	}))
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	t.Cleanup(server.Close)
	settings := tempInput(t, "{tls_config: {ca_file: ca.pem}, authorization: {credentials: t}}")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(filepath.Join(filepath.Dir(settings), "ca.pem"), certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"stats", tempInput(t, "queries: [up]"), "--prometheus", server.URL}
	realize(t, cli.ExitFailure, "certificate", args...)
	realize(t, cli.ExitBadInput, "input.yaml: ", append(args, "--http-config", tempInput(t, "tls: {}"))...)
	realize(t, 0, "up:", append(args, "--http-config", settings)...)
}

func TestStatsMeasuresChurnAndWhatVariablesChooseFrom(t *testing.T) {
	// Ten series at any time, and 69 in the last hour.
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		query, count := r.FormValue("query"), 10
		if strings.Contains(query, "last_over_time") {
			count = 69
		} else if !strings.HasPrefix(query, "count(") {
			fmt.Fprint(w, noSeries)
			return
		}
		fmt.Fprint(w, strings.Replace(noSeries, "[]", fmt.Sprintf(`[{"metric": {}, "value": [1, "%d"]}]`, count), 1))
	})
	dashboard := tempInput(t, `{"templating": {"list": [{"name": "ns", "current": {"value": "a"}}]},
		"panels": [{"targets": [{"expr": "increase(x{job=\"j\", ns=\"$ns\"}[1d])"}]}]}`)
	stdout, _ := invoke(t, 0, "stats", dashboard, "--prometheus", server.URL)
	mustSay(t, stdout, `x{job="j",ns="a"}:`, `x{job="j"}:`, "lifetime: 10m")
}
