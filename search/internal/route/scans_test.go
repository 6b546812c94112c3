package route

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/memo"
)

func TestAScanThatLosesReadersIsAsIfTheyHadNeverCome(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var s sharedScan
	for query := range 5000 {
		if n := len(s.readers); random.IntN(12) < n {
			s.leave(s.readers[random.IntN(n)])
		} else {
			s.add(scanReader{
				query:    query,
				demand:   cost.Demand{Group: random.IntN(2), PerSecond: float64(1 + random.IntN(3))},
				window:   memo.Window{OffsetMS: random.Int64N(4), WidthMS: 1 + random.Int64N(4)},
				widestMS: []float64{8, 9, math.Inf(1)}[random.IntN(3)],
			})
		}
		var fresh sharedScan
		fresh.reset(slices.Clone(s.readers))
		if s.window != fresh.window || s.widestMS != fresh.widestMS || s.surplus() != fresh.surplus() {
			t.Fatalf("got %+v, want %+v", s, fresh)
		}
	}
}
