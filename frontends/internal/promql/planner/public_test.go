package planner_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// public holds other people's workloads, which are not part of the repository.
const public = "../../../../../shared/workloads/"

func publicFiles(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(public + pattern)
		paths = append(paths, found...)
	}
	return paths
}

func load(t testing.TB, path string) *workload.Workload {
	t.Helper()
	if _, err := os.Stat(path); err != nil && strings.HasPrefix(path, public) {
		t.Skip("the public workloads are not here")
	}
	w, err := workload.Load(t.Context(), []string{path}, workload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestPublicWorkloadsAreProvenOptimal(t *testing.T) {
	solve(t, buildFrom(t, load(t, public+"rules"), planner.Options{}), coplan.Options{Gap: 0.01})
	for _, path := range publicFiles("asap/seed-862*", "asap/rangeheavy*", "asap/ratio*", "asap/or-*") {
		solve(t, buildFrom(t, load(t, path), planner.Options{}), coplan.Options{})
	}
}

func TestEnumerationConfirmsPublicWorkloads(t *testing.T) {
	for _, name := range []string{"or-of-two-quantiles", "rangeheavy-t5-q09-15m-1h", "sharing-issue-923"} {
		c := buildFrom(t, load(t, public+"asap/"+name+".json"), planner.Options{})
		got, want := solve(t, c, coplan.Options{}), solve(t, c, coplan.Options{Strategy: coplan.Exhaustive})
		if math.Abs(got.Cost-want.Cost) > 1e-6*want.Cost {
			t.Errorf("%s costs %v, but enumeration finds %v", name, got.Cost, want.Cost)
		}
		if reads := len(nodes(c, got, planner.Scan)) + len(nodes(c, got, planner.Ingest)); reads != 1 {
			t.Errorf("%s reads its data %d times", name, reads)
		}
	}
}

func TestTwoAveragesUseOneScan(t *testing.T) {
	for _, path := range append(publicFiles("asap/sharing-issue-923.json"), "") {
		w := parse(t, each("interval: 10s", "sum by (a, b) (avg_over_time(x[1m]))", "sum by (a) (avg_over_time(x[1m]))"), workload.Options{})
		if path != "" {
			w = load(t, path)
		}
		c := buildFrom(t, w, planner.Options{NoIngestion: true})
		if scans := len(nodes(c, solve(t, c, coplan.Options{}), planner.Scan)); scans != 1 {
			t.Errorf("%s: %d scans", w.Files[0].Path, scans)
		}
	}
}

// BenchmarkPlan builds the memo and proves its plan within 1e-6. plain/flow is how
// much longer the plain formulation takes on the same memo, cut off at a minute.
func BenchmarkPlan(b *testing.B) {
	examples, _ := filepath.Glob("../../../../examples/promql/[mr]*.yaml")
	for _, path := range slices.Concat(examples, publicFiles("asap/seed-862*", "asap/*rangeheavy*")) {
		b.Run(filepath.Base(path), func(b *testing.B) {
			w := load(b, path)
			var c *planner.Catalog
			var flow time.Duration
			for b.Loop() {
				var err error
				if c, err = planner.Build(b.Context(), w, workload.DefaultCosts(), planner.Options{}); err != nil {
					b.Fatal(err)
				}
				start := time.Now()
				solve(b, c, coplan.Options{})
				flow += time.Since(start)
			}
			ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
			defer cancel()
			plain, err := coplan.Select(ctx, c.Memo, coplan.Options{Formulation: coplan.Plain})
			if err != nil {
				b.Fatal(err)
			}
			flowMS := flow.Seconds() * 1000 / float64(b.N)
			b.ReportMetric(float64(len(c.Ops)), "candidates")
			b.ReportMetric(flowMS, "flow-ms")
			b.ReportMetric(plain.Search.TotalMS, "plain-ms")
			b.ReportMetric(plain.Gap(), "plain-gap")
			b.ReportMetric(plain.Search.TotalMS/flowMS, "plain/flow")
		})
	}
}
