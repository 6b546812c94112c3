package calibrate

import (
	"math"
	"math/rand/v2"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/coplan/coplan/frontends/internal/promql/executor"
	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/summary"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// spread is the ratio of the greatest value of points to the least.
const spread = 100

func points(n int) []memstore.Point {
	all, random := make([]memstore.Point, n), rand.New(rand.NewPCG(2, 2))
	for i := range all {
		all[i] = memstore.Point{T: int64(i) * intervalMS, F: math.Pow(spread, random.Float64())}
	}
	return all
}

// sharing measures handing a result to another reader.
func (b *bench) sharing(op *workload.Operations) {
	series := seriesLabels()
	matchers := workload.Selector{labels.MustNewMatcher(labels.MatchRegexp, "region", "region-1|region-2")}
	op.FilterRow = tidy(b.time(func() error {
		for _, ls := range series {
			matchers.Selects(ls)
		}
		return nil
	}) / seriesCount)
	spooled := func(samples []memstore.Point) float64 {
		return b.time(func() error { return executor.Spool(series, samples) }) / seriesCount
	}
	op.KeepRow, op.IngestSample = line(1, spooled(points(1)), sampleCount, spooled(points(sampleCount)))
}

func (b *bench) states(all *workload.States) {
	const (
		k, alpha     = 200, 0.02
		width, depth = 100, 5
	)
	exact := func(family planner.Family) workload.State {
		spec := planner.State{Family: family}
		s := b.state(spec)
		s.Merge = tidy(b.merging(spec, shortWindow))
		return s
	}
	all.Sum, all.Count, all.Min, all.Max, all.Counter = exact(planner.Sum), exact(planner.Count), exact(planner.Min), exact(planner.Max), exact(planner.Counter)

	// A merge is timed at two sizes of state, given in bytes.
	kll := planner.State{Family: planner.KLL, Size: planner.Size{K: k}}
	all.KLL = b.state(kll)
	all.KLL.Merge, all.KLL.MergeByte = tidy(b.merging(kll, 1)), tidy(b.merging(kll, k)/(8*k))

	dd := planner.State{Family: planner.DDSketch, Size: planner.Size{Alpha: alpha}}
	all.DDSketch = b.state(dd)
	all.DDSketch.Merge, all.DDSketch.MergeByte = line(8, b.merging(dd, 1), 8*math.Log(spread)/(2*alpha),
		b.merging(dd, sampleCount))

	small := planner.State{Family: planner.CountMin, Size: planner.Size{Width: width, Depth: depth, Heap: 10}}
	large := small
	large.Width *= 10
	all.CountMin = b.state(small)
	all.CountMin.Insert = tidy(all.CountMin.Insert / depth)
	all.CountMin.Merge, all.CountMin.MergeByte = line(8*width*depth, b.merging(small, 1), 80*width*depth,
		b.merging(large, 1))
}

// batch is how many states are timed at once, so that reading the clock does not count.
const batch = 50

// manySamples is enough to make a KLL sketch compact.
const manySamples = 1000

// state measures all but merging.
func (b *bench) state(spec planner.State) (costs workload.State) {
	series := seriesLabels()[:batch]
	var built []summary.State
	building := func(samples []memstore.Point) float64 {
		return b.time(func() (err error) {
			built, err = executor.Summarize(spec, series, samples)
			return err
		}) / batch
	}
	costs.Seal, costs.Insert = line(shortWindow, building(points(shortWindow)), manySamples, building(points(manySamples)))
	one := points(1)
	costs.Read = tidy(b.time(func() error { return read(built, one) }) / batch)
	return costs
}

func read(states []summary.State, one []memstore.Point) error {
	for _, state := range states {
		switch s := state.(type) {
		case summary.Exact:
			s.Value("rate", 0, endMS)
		case *summary.Top:
			s.Heaviest(1)
		case *summary.Quantiles:
			// A new sample makes a sketch forget the order that it found last time.
			err := s.Add(labels.EmptyLabels(), one)
			if err == nil {
				_, err = s.Quantile(0.9)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// merging is the time to merge one pane's state of so many samples.
func (b *bench) merging(spec planner.State, samples int) float64 {
	const panes = 30
	merge, err := executor.Merger(spec, seriesLabels()[:batch], points(samples), panes)
	if err != nil {
		b.err = err
		return 0
	}
	return b.time(merge) / (panes * batch)
}
