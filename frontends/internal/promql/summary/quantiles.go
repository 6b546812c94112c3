package summary

import (
	"fmt"
	"math"
	"slices"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/apache/datasketches-go/common"
	"github.com/apache/datasketches-go/kll"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
)

// Quantiles is a KLL sketch or a DDSketch. Neither takes NaN or an infinity,
// so those are counted beside it.
type Quantiles struct {
	nan, below, finite, above int64
	sketch                    ranker
}

// ranker is a sketch of finite numbers.
type ranker interface {
	add(v float64) error
	merge(other ranker) error
	// at estimates the value that this many others precede.
	at(rank int64) (float64, error)
}

// Add implements [State].
func (q *Quantiles) Add(_ labels.Labels, points []memstore.Point) error {
	for _, p := range points {
		switch {
		case math.IsNaN(p.F):
			q.nan++
		case math.IsInf(p.F, -1):
			q.below++
		case math.IsInf(p.F, 1):
			q.above++
		default:
			if err := q.sketch.add(p.F); err != nil {
				return fmt.Errorf("adding %v to a sketch: %w", p.F, err)
			}
			q.finite++
		}
	}
	return nil
}

// Merge implements [State].
func (q *Quantiles) Merge(other State) error {
	o, ok := other.(*Quantiles)
	if !ok {
		return errMismatch
	}
	q.nan, q.below, q.finite, q.above = q.nan+o.nan, q.below+o.below, q.finite+o.finite, q.above+o.above
	return q.sketch.merge(o.sketch)
}

// Quantile interpolates between two ranks, and sorts NaN first, as Prometheus
// does. The state must not be empty, and phi must be from 0 to 1.
func (q *Quantiles) Quantile(phi float64) (float64, error) {
	rank, weight := math.Modf(phi * float64(q.nan+q.below+q.finite+q.above-1))
	low, err := q.at(int64(rank))
	if weight == 0 || err != nil {
		return low, err
	}
	high, err := q.at(int64(rank) + 1)
	return low*(1-weight) + high*weight, err
}

func (q *Quantiles) at(rank int64) (float64, error) {
	switch {
	case rank < q.nan:
		return math.NaN(), nil
	case rank < q.nan+q.below:
		return math.Inf(-1), nil
	case rank < q.nan+q.below+q.finite:
		return q.sketch.at(rank - q.nan - q.below)
	}
	return math.Inf(1), nil
}

// kllRanker keeps its first k values as they are. The library would too, but in
// room for k, and most panes hold far fewer.
type kllRanker struct {
	k      int
	few    []float64
	sketch *kll.ItemsSketch[float64]
}

// kllLevelWidth is the library's default for the least width of a level.
const kllLevelWidth = 8

func less(a, b float64) bool { return a < b }

func newKLL(k int) (State, error) {
	if k < kllLevelWidth || k > math.MaxUint16 {
		return nil, fmt.Errorf("KLL cannot have k=%d", k)
	}
	return &Quantiles{sketch: &kllRanker{k: k}}, nil
}

func (r *kllRanker) grow() (err error) {
	if r.sketch != nil {
		return nil
	}
	if r.sketch, err = kll.NewKllItemsSketch(uint16(r.k), kllLevelWidth, less, common.ItemSketchDoubleSerDe{}); err != nil {
		return err
	}
	for _, v := range r.few {
		r.sketch.Update(v)
	}
	r.few = nil
	return nil
}

func (r *kllRanker) add(v float64) error {
	if r.sketch != nil {
		r.sketch.Update(v)
		return nil
	}
	r.few = append(r.few, v)
	if len(r.few) > r.k {
		return r.grow()
	}
	return nil
}

func (r *kllRanker) merge(other ranker) error {
	o, ok := other.(*kllRanker)
	if !ok {
		return errMismatch
	}
	for _, v := range o.few {
		if err := r.add(v); err != nil {
			return err
		}
	}
	if o.sketch == nil {
		return nil
	}
	if err := r.grow(); err != nil {
		return err
	}
	r.sketch.Merge(o.sketch)
	return nil
}

func (r *kllRanker) at(rank int64) (float64, error) {
	if r.sketch == nil {
		slices.Sort(r.few)
		return r.few[rank], nil
	}
	return r.sketch.GetQuantile((float64(rank)+0.5)/float64(r.sketch.GetN()), true)
}

type ddRanker struct{ sketch *ddsketch.DDSketch }

func newDDSketch(alpha float64) (State, error) {
	sketch, err := ddsketch.NewDefaultDDSketch(alpha)
	return &Quantiles{sketch: ddRanker{sketch}}, err
}

func (r ddRanker) add(v float64) error { return r.sketch.Add(v) }

func (r ddRanker) merge(other ranker) error {
	o, ok := other.(ddRanker)
	if !ok {
		return errMismatch
	}
	return r.sketch.MergeWith(o.sketch)
}

// at asks the stores, since a rank does not survive being turned into a quantile and back.
func (r ddRanker) at(rank int64) (float64, error) {
	s, n := r.sketch, float64(rank)
	negative := s.GetNegativeValueStore().TotalCount()
	switch {
	case n < negative:
		return -s.Value(s.GetNegativeValueStore().KeyAtRank(negative - 1 - n)), nil
	case n < negative+s.GetZeroCount():
		return 0, nil
	}
	return s.Value(s.GetPositiveValueStore().KeyAtRank(n - negative - s.GetZeroCount())), nil
}
