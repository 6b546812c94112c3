package extract

import (
	"math"

	"github.com/coplan/coplan/search/internal/edgecost"
)

// sums is a plan's cost, and its sum in each limit and constraint.
type sums struct {
	cost float64
	// These are by meter. unit is the largest weight.
	most, sum, unit, penalty []float64
	// weights is by vertex, and nil if the objective is the only meter.
	weights [][]edgecost.Weight
	// broken counts the sums that are over their bounds, and penalties is what they cost.
	broken    int
	penalties float64
	// weighed has the sums that were overwritten since the last commit, when the cost was committed.
	weighed   []weighing
	committed float64
}

type weighing struct {
	meter int32
	old   float64
}

func newSums(most []float64, weights [][]edgecost.Weight) sums {
	n := len(most)
	s := sums{most: most, weights: weights, sum: make([]float64, n), unit: make([]float64, n), penalty: make([]float64, n)}
	for _, own := range weights {
		for _, w := range own {
			s.unit[w.Meter] = max(s.unit[w.Meter], math.Abs(w.Amount))
		}
	}
	return s
}

// merit is what an annealer minimizes.
func (s *sums) merit() float64 { return s.cost + s.penalties }

// penaltyAt is that of a meter at some sum. The least excess counts for a tenth of a unit.
func (s *sums) penaltyAt(meter int32, sum float64) float64 {
	if sum <= s.most[meter] {
		return 0
	}
	return s.penalty[meter] * max(0.1, (sum-s.most[meter])/s.unit[meter])
}

func (s *sums) setSum(meter int32, sum float64) {
	if s.sum[meter] > s.most[meter] {
		s.broken--
	}
	if sum > s.most[meter] {
		s.broken++
	}
	s.penalties += s.penaltyAt(meter, sum) - s.penaltyAt(meter, s.sum[meter])
	if s.sum[meter] = sum; s.broken == 0 {
		s.penalties = 0 // no drift from rounding
	}
}

// weigh adds a vertex's weights to the sums, or with a sign of -1 takes them off.
func (s *sums) weigh(v int32, sign float64) {
	if s.weights == nil {
		return
	}
	for _, w := range s.weights[v] {
		s.weighed = append(s.weighed, weighing{w.Meter, s.sum[w.Meter]})
		s.setSum(w.Meter, s.sum[w.Meter]+sign*w.Amount)
	}
}

func (s *sums) commitSums() { s.committed, s.weighed = s.cost, s.weighed[:0] }

func (s *sums) undoSums() {
	for k := len(s.weighed) - 1; k >= 0; k-- {
		s.setSum(s.weighed[k].meter, s.weighed[k].old)
	}
	s.cost = s.committed
}

func (s *sums) clearSums() {
	clear(s.sum)
	s.cost = 0
	s.recount()
}

func (s *sums) recount() {
	s.broken, s.penalties = 0, 0
	for meter := int32(1); int(meter) < len(s.sum); meter++ {
		if s.sum[meter] > s.most[meter] {
			s.broken++
			s.penalties += s.penaltyAt(meter, s.sum[meter])
		}
	}
}

// penaltyFor is what the weights of a vertex that is not in the plan would add to the penalties.
func (s *sums) penaltyFor(v int32) (added float64) {
	for _, w := range s.weights[v] {
		added += s.penaltyAt(w.Meter, s.sum[w.Meter]+w.Amount) - s.penaltyAt(w.Meter, s.sum[w.Meter])
	}
	return added
}

// adjustPenalties keeps an annealer near the border of the plans that meet the limits and constraints.
// It takes the cost of a whole plan, and the mean of a run.
func (s *sums) adjustPenalties(whole, mean float64) {
	for meter := 1; meter < len(s.sum); meter++ {
		if s.sum[meter] > s.most[meter] {
			s.penalty[meter] = min(s.penalty[meter]*penaltyUp, 1e3*whole)
		} else if s.penalty[meter] == 0 {
			s.penalty[meter] = whole
		}
		s.penalty[meter] = max(s.penalty[meter]/penaltyDown, leastPenalty*mean)
	}
	s.recount()
}
