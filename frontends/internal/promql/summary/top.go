package summary

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
)

// Top is a count-min sketch with the items that weigh most in it. It is written
// here because DataSketches' own takes only whole weights.
type Top struct {
	spec     planner.State
	counters []float64
	// items are keyed by the hash of their labels.
	items map[uint64]labels.Labels
	// wild holds the weights that are not finite, which would spoil other items' counters.
	wild map[uint64]float64
}

// Group is the labels of the group that a series falls in: with no grouping,
// its own. They never include the metric name.
func Group(series labels.Labels, g *labelset.Set) labels.Labels {
	b := labels.NewBuilder(series)
	if g != nil && g.Except {
		b.Del(g.Names...)
	} else if g != nil {
		b.Keep(g.Names...)
	}
	return b.Del(model.MetricNameLabel).Labels()
}

func newTop(spec planner.State) (State, error) {
	if spec.Width < 1 || spec.Depth < 1 || spec.Heap < 1 {
		return nil, fmt.Errorf("%v has no room", spec)
	}
	return &Top{spec, make([]float64, spec.Width*spec.Depth), map[uint64]labels.Labels{}, map[uint64]float64{}}, nil
}

// cells calls visit with the item's counter in each row.
func (t *Top) cells(id uint64, visit func(counter *float64)) {
	var hashes rand.PCG
	hashes.Seed(id, id)
	for row := range t.spec.Depth {
		visit(&t.counters[row*t.spec.Width+int(hashes.Uint64()%uint64(t.spec.Width))])
	}
}

// Add implements [State].
func (t *Top) Add(series labels.Labels, points []memstore.Point) error {
	item, weight := Group(series, t.spec.Item), 0.0
	id := item.Hash()
	for _, p := range points {
		switch {
		case t.spec.Counts:
			weight++
		case p.F < 0:
			return fmt.Errorf("%s has the value %v, but the plan rests on its being non-negative", series, p.F)
		case math.IsNaN(p.F) || math.IsInf(p.F, 0):
			t.wild[id] += p.F
		default:
			weight += p.F
		}
	}
	t.cells(id, func(counter *float64) { *counter += weight })
	t.items[id] = item
	if len(t.items) >= 2*(t.spec.Heap+len(t.wild)) {
		t.prune()
	}
	return nil
}

func (t *Top) estimate(id uint64) float64 {
	least := math.Inf(1)
	t.cells(id, func(counter *float64) { least = min(least, *counter) })
	return least + t.wild[id]
}

func (t *Top) prune() {
	heaviest := t.Heaviest(len(t.items))
	for _, item := range heaviest[min(t.spec.Heap, len(heaviest)):] {
		if !math.IsNaN(item.F) {
			delete(t.items, item.Metric.Hash())
		}
	}
}

// Heaviest returns the k series or groups with the greatest estimates, which are
// never below their weights. NaN comes last, as in topk.
func (t *Top) Heaviest(k int) promql.Vector {
	all := make(promql.Vector, 0, len(t.items))
	for id, ls := range t.items {
		all = append(all, promql.Sample{Metric: ls, F: t.estimate(id)})
	}
	slices.SortFunc(all, func(a, b promql.Sample) int {
		return cmp.Or(cmp.Compare(b.F, a.F), labels.Compare(a.Metric, b.Metric))
	})
	return all[:min(k, len(all))]
}

// Merge implements [State]. It keeps the items of both: one that is heavy in a
// window is so in some pane, but not always in those merged so far.
func (t *Top) Merge(other State) error {
	o, ok := other.(*Top)
	if !ok || len(o.counters) != len(t.counters) {
		return errMismatch
	}
	for i, c := range o.counters {
		t.counters[i] += c
	}
	maps.Copy(t.items, o.items)
	for id, w := range o.wild {
		t.wild[id] += w
	}
	return nil
}
