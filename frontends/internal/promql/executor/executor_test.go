package executor

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/synth"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	_ "github.com/coplan/coplan/internal/testenv" // Finds the solvers.
)

var start = time.UnixMilli(6_000_000_000)

// countingStore counts the reads of generated data.
type countingStore struct {
	storage.Queryable
	reads int
	fault error
}

func (s *countingStore) Querier(mint, maxt int64) (storage.Querier, error) {
	s.reads++
	q, err := s.Queryable.Querier(mint, maxt)
	return q, errors.Join(err, s.fault)
}

type fixture struct {
	*Runtime
	store     *countingStore
	catalog   *planner.Catalog
	selection *coplan.Selection
}

func realize(t *testing.T, queries string, deployment planner.Options, opts Options) fixture {
	t.Helper()
	w, err := workload.Parse("w.yaml", []byte("queries:\n"+queries+"data:\n  data: {series: 1000, sample_interval: 10ms, non_negative: true}\n"), workload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var f fixture
	if f.catalog, err = planner.Build(t.Context(), w, workload.DefaultCosts(), deployment); err != nil {
		t.Fatal(err)
	}
	if f.selection, err = coplan.Select(t.Context(), f.catalog.Memo, coplan.Options{Realizer: Realizer(f.catalog)}); err != nil {
		t.Fatal(err)
	}
	schema := synth.Analyze([]synth.Query{{Expr: w.Queries[0].Expr}}, 2)
	f.store = &countingStore{Queryable: synth.Data{Schema: schema, Interval: 1000, From: start.UnixMilli(), To: start.Add(2 * time.Minute).UnixMilli()}}
	if f.Runtime, err = New(f.catalog, f.selection, f.store, opts); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f fixture) run(t *testing.T, at time.Time, queries ...int) (all []string) {
	t.Helper()
	answers, err := f.Run(t.Context(), at, queries)
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range answers {
		if all = append(all, a.Vector.String()); a.Err != nil || len(a.Vector) == 0 {
			t.Fatalf("query %d gave %d series and the error %v", a.Query, len(a.Vector), a.Err)
		}
	}
	return all
}

// stored is every state of every chain, as bytes.
func (f fixture) stored(t *testing.T) map[planner.Family][]byte {
	all := map[planner.Family][]byte{}
	for _, n := range f.nodes {
		for _, p := range n.panes {
			for _, e := range p.entries {
				var err error
				if all[n.State.Family], err = (row{labels: e.labels, state: e.state}).encode(all[n.State.Family]); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	return all
}

const (
	byKLL            = "- {expr: 'quantile_over_time(0.9, data[1m])', interval: 10s, max_error: 0.01, error_kind: rank}\n"
	byDDSketch       = "- {expr: 'quantile_over_time(0.99, data[5m])', interval: 10s, max_error: 0.01}\n"
	byDDSketchSlowly = "- {expr: 'quantile_over_time(0.99, data[5m])', interval: 1m, max_error: 0.01}\n"
)

var viewsOnly = planner.Options{NoKeptState: true}

func TestChainsOfOneWidthShareOneReadPerPane(t *testing.T) {
	together := realize(t, byKLL+byDDSketch, viewsOnly, Options{})
	first, second := realize(t, byKLL, viewsOnly, Options{}), realize(t, byDDSketch, viewsOnly, Options{})
	for i := range 13 {
		at := start.Add(time.Duration(i) * 10 * time.Second)
		together.store.reads, first.store.reads, second.store.reads = 0, 0, 0
		if diff := cmp.Diff(append(first.run(t, at, 0), second.run(t, at, 0)...), together.run(t, at, 0, 1)); diff != "" {
			t.Fatalf("the answers differ from those of separate runs:\n%s", diff)
		}
		if i > 0 && (together.store.reads != 1 || first.store.reads+second.store.reads != 2) {
			t.Fatalf("%d reads together, %d and %d apart", together.store.reads, first.store.reads, second.store.reads)
		}
	}
	want := map[planner.Family][]byte{planner.KLL: first.stored(t)[planner.KLL], planner.DDSketch: second.stored(t)[planner.DDSketch]}
	if !cmp.Equal(want, together.stored(t)) {
		t.Error("the states differ from those of separate runs")
	}
	if panes := slices.DeleteFunc(together.Stats().Panes, func(n int64) bool { return n == 0 }); !cmp.Equal(slices.Sorted(slices.Values(panes)), []int64{6, 30}) {
		t.Errorf("the chains hold %v panes, for windows of 6 and 30", panes)
	}
}

func TestChainsOfTwoWidthsReadApart(t *testing.T) {
	f := realize(t, byKLL+byDDSketchSlowly, viewsOnly, Options{})
	if len(f.groups) != 2 {
		t.Fatalf("got %d refresh groups", len(f.groups))
	}
	f.run(t, start.Add(50*time.Second), 0)
	f.store.reads = 0
	if f.run(t, start.Add(time.Minute), 0, 1); f.store.reads != 2 {
		t.Errorf("got %d reads where both panes end", f.store.reads)
	}
}

const twoReaders = "- {expr: 'max(deriv(data[5m])) / min(deriv(data[5m]))'}\n- {expr: 'avg(deriv(data[5m]))'}\n- {expr: 'changes(data[5m])'}\n"

func TestASharedNodeRunsOnceInBoundedMemory(t *testing.T) {
	dir := t.TempDir()
	roomy, tight := realize(t, twoReaders, planner.Options{}, Options{}), realize(t, twoReaders, planner.Options{}, Options{SpoolBytes: 300, SpoolDir: dir})
	if diff := cmp.Diff(roomy.run(t, start, 0, 1, 2), tight.run(t, start, 0, 1, 2)); diff != "" {
		t.Error(diff)
	}
	stats := tight.Stats()
	if slices.Min(stats.Runs) != 1 || slices.Max(stats.Runs) != 1 || stats.SpoolPeak > 300 || stats.Spilled == 0 || roomy.Stats().Spilled > 0 {
		t.Errorf("%+v", stats)
	}
	// Ten series exist by then, with a sample a second.
	scans := slices.DeleteFunc(slices.Clone(tight.nodes), func(n *node) bool { return n.Kind != planner.Scan })
	if len(scans) > 2 || tight.store.reads != len(scans) || stats.Samples != int64(len(scans))*10*300 {
		t.Errorf("%d scans made %d reads of %d samples", len(scans), tight.store.reads, stats.Samples)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%d spool files are left", len(left))
	}
}

func TestKeptPanesCatchUpAfterAPause(t *testing.T) {
	const query = "- {expr: 'count_over_time(data[5m])', interval: 10s}\n"
	kept, plain := realize(t, query, planner.Options{NoIngestion: true}, Options{}), realize(t, query, planner.Options{NoIngestion: true, NoKeptState: true}, Options{})
	for _, seconds := range []time.Duration{0, 10, 20, 70, 3000} {
		at := start.Add(seconds * time.Second)
		if diff := cmp.Diff(plain.run(t, at, 0), kept.run(t, at, 0)); diff != "" {
			t.Errorf("after %d s:\n%s", seconds, diff)
		}
	}
	if slices.Max(kept.Stats().Panes) != 30 || kept.Stats().Samples >= plain.Stats().Samples {
		t.Errorf("%+v", kept.Stats())
	}
}

func TestWhatCannotBeAnsweredIsAnError(t *testing.T) {
	f := realize(t, byDDSketch, viewsOnly, Options{})
	if answers, err := f.Run(t.Context(), start.Add(time.Second), []int{0}); err != nil || answers[0].Err == nil {
		t.Errorf("off the schedule: %v, %v", answers, err)
	}
	if _, err := f.Run(t.Context(), start, []int{0}); err == nil {
		t.Error("time went back")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.Run(cancelled, start.Add(time.Minute), []int{0}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	f.store.fault = errors.New("the disk is gone")
	if _, err := f.Run(t.Context(), start.Add(time.Minute), []int{0}); !errors.As(err, new(promql.ErrStorage)) {
		t.Errorf("no storage: %v", err)
	}
	f.catalog.Ops[f.selection.Nodes[len(f.nodes)-1].Candidate].State.Alpha *= 2
	if _, err := New(f.catalog, f.selection, nil, Options{}); err == nil {
		t.Error("accepted a reader of another size of sketch")
	}
}
