package planner

import (
	"cmp"
	"math"
	"strconv"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

const (
	msPerOp          = 1e-6
	msPerScannedByte = 1e-7
	// sampleBytes is a decoded sample, and rowBytes one with a reference to its labels.
	sampleBytes, rowBytes = 16, 32
)

// tidy keeps six digits, which is more than any estimate has, so that memos read
// well and do not differ between processors.
func tidy(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(min(x, 1e30), 'g', 6, 64), 64)
	return x
}

// stateCosts is the time of each step on one state.
func (b *builder) stateCosts(s State) workload.State {
	all := b.costs.States
	costs := map[Family]workload.State{
		Sum: all.Sum, Count: all.Count, Min: all.Min, Max: all.Max,
		Counter: all.Counter, KLL: all.KLL, DDSketch: all.DDSketch, CountMin: all.CountMin,
	}[s.Family]
	costs.Insert *= float64(max(1, s.Depth))
	return costs
}

// stateBytes is the size of one state of n values, whose magnitudes span spread (0 if unknown).
func stateBytes(s State, n, spread float64, nonNegative bool) float64 {
	const heapItemBytes, eulerGamma = 64, 0.5772
	switch s.Family {
	case Counter:
		return 56
	case KLL:
		return 48 + 8*min(n, 3*float64(s.K))
	case DDSketch:
		// The extremes of n exponentially distributed values are about this far apart.
		ratio := min(n*(math.Log(max(1, n))+eulerGamma)*math.Exp(eulerGamma), cmp.Or(spread, 1e9))
		buckets := 1 + math.Log(max(1, ratio))/math.Log((1+s.Alpha)/(1-s.Alpha))
		if !nonNegative {
			buckets *= 2
		}
		return 144 + 8*buckets
	case CountMin:
		return 8*float64(s.Width*s.Depth) + heapItemBytes*min(n, float64(s.Heap))
	}
	return 24
}
