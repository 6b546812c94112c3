package executor

import (
	"context"
	"errors"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/spool"
	"github.com/coplan/coplan/frontends/internal/promql/summary"
	"github.com/coplan/coplan/frontends/internal/promql/synth"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	_ "github.com/coplan/coplan/tests/testenv" // Finds the solvers.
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

func realize(t *testing.T, queries string, deployment planner.Options) fixture {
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
	if f.Runtime, err = New(f.catalog, f.selection, f.store, Options{}); err != nil {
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

// chains is the panes of each family of state.
func (f fixture) chains() map[planner.Family][]pane {
	all := map[planner.Family][]pane{}
	for _, n := range f.nodes {
		if len(n.panes) > 0 {
			all[n.State.Family] = n.panes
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
	together := realize(t, byKLL+byDDSketch, viewsOnly)
	first, second := realize(t, byKLL, viewsOnly), realize(t, byDDSketch, viewsOnly)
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
	got, want := together.chains(), first.chains()
	maps.Copy(want, second.chains())
	if !reflect.DeepEqual(want, got) {
		t.Error("the states differ from those of separate runs")
	}
	if short, long := len(got[planner.KLL]), len(got[planner.DDSketch]); short != 6 || long != 30 {
		t.Errorf("the chains hold %d and %d panes, for windows of 6 and 30", short, long)
	}
}

func TestChainsOfTwoWidthsReadApart(t *testing.T) {
	f := realize(t, byKLL+byDDSketchSlowly, viewsOnly)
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
	t.Setenv("TMPDIR", dir)
	roomy, tight := realize(t, twoReaders, planner.Options{}), realize(t, twoReaders, planner.Options{})
	tight.budget.Limit = 300
	if diff := cmp.Diff(roomy.run(t, start, 0, 1, 2), tight.run(t, start, 0, 1, 2)); diff != "" {
		t.Error(diff)
	}
	// Ten series exist by then, with a sample a second.
	scans := slices.DeleteFunc(slices.Clone(tight.nodes), func(n *node) bool { return n.Kind != planner.Scan })
	if len(scans) > 2 || tight.store.reads != len(scans) || tight.Samples() != int64(len(scans))*10*300 {
		t.Errorf("%d scans made %d reads of %d samples", len(scans), tight.store.reads, tight.Samples())
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%d spool files are left", len(left))
	}
}

func TestKeptPanesCatchUpAfterAPause(t *testing.T) {
	const query = "- {expr: 'count_over_time(data[5m])', interval: 10s}\n"
	kept, plain := realize(t, query, planner.Options{NoIngestion: true}), realize(t, query, planner.Options{NoIngestion: true, NoKeptState: true})
	for _, seconds := range []time.Duration{0, 10, 20, 70, 3000} {
		at := start.Add(seconds * time.Second)
		if diff := cmp.Diff(plain.run(t, at, 0), kept.run(t, at, 0)); diff != "" {
			t.Errorf("after %d s:\n%s", seconds, diff)
		}
	}
	if panes := len(kept.chains()[planner.Count]); panes != 30 || kept.Samples() >= plain.Samples() {
		t.Errorf("%d panes, from %d samples against %d", panes, kept.Samples(), plain.Samples())
	}
}

func TestWhatCannotBeAnsweredIsAnError(t *testing.T) {
	f := realize(t, byDDSketch, viewsOnly)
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

func TestASpoolGivesBackWhatItTook(t *testing.T) {
	sketch, err := summary.New(planner.State{Family: planner.KLL, Size: planner.Size{K: 8}})
	if err != nil {
		t.Fatal(err)
	}
	h := &histogram.FloatHistogram{Count: 3, Sum: 5, PositiveSpans: []histogram.Span{{Offset: -1, Length: 2}}, PositiveBuckets: []float64{1, 2}}
	a, b := labels.FromStrings("k", "a"), labels.FromStrings("k", "b")
	for _, want := range [][]row{
		{{labels: a, points: []memstore.Point{{T: -1, F: 0.1}, {T: 2, H: h}}}, valueRow(b, 3, math.Inf(1))},
		{{labels: a, points: []memstore.Point{}, state: sketch}},
	} {
		s := fill(&spool.Budget{}, produce(func(emit func(row) bool) error {
			for _, r := range want {
				emit(r)
			}
			return nil
		}))
		for range 2 {
			if got, err := collect(produce(s.replay)); err != nil || !reflect.DeepEqual(want, got) {
				t.Errorf("got %v, want %v (%v)", got, want, err)
			}
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	}
}
