package summary

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
)

// merged puts each value in one of several panes, and merges those.
func merged(t *testing.T, spec planner.State, values []float64, series func(i int) labels.Labels) State {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	total, err := New(spec)
	must(err)
	for from, size := 0, 1; from < len(values); from, size = from+size, 2*size {
		pane, err := New(spec)
		must(err)
		for i := from; i < min(from+size, len(values)); i++ {
			must(pane.Add(series(i), []memstore.Point{{T: int64(i+1) * 1000, F: values[i]}}))
		}
		must(total.Merge(pane))
	}
	return total
}

func oneSeries(int) labels.Labels { return labels.EmptyLabels() }

func TestExactStates(t *testing.T) {
	for _, c := range []struct {
		family planner.Family
		values []float64
		want   float64
	}{
		{planner.Sum, []float64{1e100, 1, -1e100, 1}, 2},
		{planner.Count, []float64{math.NaN(), 0, 1}, 3},
		{planner.Min, []float64{math.NaN(), 2, math.NaN(), 1}, 1},
		{planner.Max, []float64{math.NaN(), 2, math.NaN(), 1}, 2},
		// A reset between panes and one within: 9 in 3 s, stretched to the window's 4 s.
		{planner.Counter, []float64{10, 4, 2, 5}, 12},
	} {
		got, ok := merged(t, planner.State{Family: c.family}, c.values, oneSeries).(Exact).Value("increase", 0, 4000)
		if !ok || got != c.want {
			t.Errorf("%s: got %v, want %v", c.family, got, c.want)
		}
	}
}

func TestQuantilesKeepTheirBounds(t *testing.T) {
	random, values := rand.New(rand.NewPCG(1, 1)), []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, 0}
	for len(values) < 4001 {
		values = append(values, random.NormFloat64()*100)
	}
	kll := merged(t, planner.State{Family: planner.KLL, Size: planner.Size{K: 200}}, values, oneSeries).(*Quantiles)
	dd := merged(t, planner.State{Family: planner.DDSketch, Size: planner.Size{Alpha: 0.01}}, values, oneSeries).(*Quantiles)
	slices.Sort(values)
	for rank := 125; rank < 4000; rank += 125 {
		if got, err := dd.Quantile(float64(rank) / 4000); err != nil || math.Abs(got-values[rank]) > 0.01*math.Abs(values[rank]) {
			t.Errorf("DDSketch at %d: got %v, want %v (%v)", rank, got, values[rank], err)
		}
		// KLL is random; this is more than twice its bound at 99%.
		if got, err := kll.Quantile(float64(rank) / 4000); err != nil || got < values[rank-120] || got > values[rank+120] {
			t.Errorf("KLL at %d: got %v, want %v (%v)", rank, got, values[rank], err)
		}
	}
	lowest, _ := dd.Quantile(0)
	if highest, _ := kll.Quantile(1); !math.IsNaN(lowest) || !math.IsInf(highest, 1) {
		t.Errorf("the extremes are %v and %v", lowest, highest)
	}
}

func TestTopFindsTheHeavyAmongManyLight(t *testing.T) {
	spec := planner.State{Family: planner.CountMin, Size: planner.Size{Width: 272, Depth: 5, Heap: 10}}
	values := slices.Repeat([]float64{0.5}, 3000)
	values[1] = math.NaN()
	top := merged(t, spec, values, func(i int) labels.Labels {
		if i%10 == 0 {
			i = 0
		}
		return labels.FromStrings("item", strconv.Itoa(i))
	}).(*Top)
	if got := top.Heaviest(1)[0]; got.Metric.Get("item") != "0" || !(got.F >= 150 && got.F <= 150+0.01*1500) {
		t.Errorf("got %v", got)
	}
	if err := top.Add(labels.EmptyLabels(), []memstore.Point{{F: -1}}); err == nil {
		t.Error("a negative weight was accepted")
	}
}
