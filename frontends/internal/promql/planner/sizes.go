package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/memo"
)

// target is what one estimate must meet: one of some equal shares of a query's budget.
type target struct {
	maxError, failure float64
	shares            int
	// values is how many values must all be within the bound.
	values float64
	// top is the k of topk.
	top int
}

func (t target) failurePerValue() float64 { return t.failure / float64(t.shares) / t.values }

// The range of sizes that sketch libraries accept, or that make sense.
const (
	minKLL, maxKLL   = 8, 65535
	minAlpha         = 1e-6
	maxCountMinWidth = 1 << 22
	maxCountMinDepth = 64
	// maxSizes bounds the sizes of one summary, where queries ask for many.
	maxSizes = 6
)

// Apache DataSketches' fit of KLL's rank error at 99% confidence.
const kllFactor, kllExponent = 2.296, 0.9723

// kllConfidence widens that error for a rarer failure, as for a normal distribution.
func kllConfidence(failure float64) float64 { return max(1, math.Erfcinv(failure)/math.Erfcinv(0.01)) }

// sizeFor is the smallest sketch that meets the target, if any does.
func sizeFor(family Family, t target) (Size, bool) {
	share := t.maxError / float64(t.shares)
	switch family {
	case KLL:
		k := math.Ceil(math.Pow(kllFactor*kllConfidence(t.failurePerValue())/share*(1+1e-5), 1/kllExponent))
		return Size{K: int(max(minKLL, min(k, maxKLL)))}, k <= maxKLL
	case DDSketch:
		alpha := 1 - math.Pow(1+t.maxError, -1/float64(t.shares))
		if alpha < minAlpha {
			return Size{}, false
		}
		unit := math.Pow(10, math.Floor(math.Log10(alpha))-2)
		return Size{Alpha: tidy(math.Floor(alpha/unit) * unit)}, true
	}
	width, depth := math.Ceil(math.E/share*(1+1e-5)), math.Ceil(-math.Log(t.failurePerValue()))
	if width > maxCountMinWidth || depth > maxCountMinDepth {
		return Size{}, false
	}
	// An item with more than the error's share of a window has that of some pane, and
	// at most 1/share items do; twice that leaves room for those overestimated.
	return Size{Width: int(width), Depth: int(max(1, depth)), Heap: max(t.top, int(math.Ceil(2/share)))}, true
}

// meets reports whether the size is at least that which a target needs.
func (s Size) meets(least Size) bool {
	return s.K >= least.K && s.Alpha <= least.Alpha && s.Width >= least.Width && s.Depth >= least.Depth &&
		s.Heap >= least.Heap
}

// guarantee is what a sketch that meets the target promises.
func guarantee(s State, t target) memo.Error {
	failure := t.failure / float64(t.shares)
	switch s.Family {
	case KLL:
		bound := kllFactor / math.Pow(float64(s.K), kllExponent) * kllConfidence(t.failurePerValue())
		return memo.Error{Kind: workload.Rank, Bound: tidy(bound), FailureProbability: failure}
	case DDSketch:
		return memo.Error{Kind: workload.Relative, Bound: s.Alpha}
	}
	return memo.Error{Kind: workload.StreamL1, Bound: tidy(math.E / float64(s.Width)), FailureProbability: failure}
}

// levels orders sizes from the largest down. While there are too many, it drops
// the one closest to the larger size before it, which serves its readers too.
func levels(sizes []Size) []Size {
	weight := func(s Size) float64 {
		if s.Alpha > 0 {
			return 1 / s.Alpha
		}
		return float64(s.K + s.Width*s.Depth)
	}
	slices.SortFunc(sizes, func(x, y Size) int {
		return cmp.Or(cmp.Compare(weight(y), weight(x)), y.Width-x.Width, y.Heap-x.Heap)
	})
	sizes = slices.Compact(sizes)
	for len(sizes) > maxSizes {
		drop, closest := 0, math.Inf(1)
		for i := 1; i < len(sizes); i++ {
			if ratio := weight(sizes[i-1]) / weight(sizes[i]); ratio < closest && sizes[i-1].meets(sizes[i]) {
				drop, closest = i, ratio
			}
		}
		if drop == 0 {
			break
		}
		sizes = slices.Delete(sizes, drop, drop+1)
	}
	return sizes
}
