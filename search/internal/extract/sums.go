package extract

import (
	"math"

	"github.com/coplan/coplan/search/internal/andor"
)

// sums is the plan's sum in each limit and constraint. All are by meter.
type sums struct {
	// unit is the largest weight.
	sum, unit, penalty []float64
	// broken counts the sums that are over their bounds, and penalties is what they cost.
	broken    int
	penalties float64
	// weighed has the sums that were overwritten since the last commit.
	weighed []weighing
}

type weighing struct {
	meter int32
	old   float64
}

func newSums(g *andor.Graph) sums {
	n := len(g.Most)
	s := sums{sum: make([]float64, n), unit: make([]float64, n), penalty: make([]float64, n)}
	for _, weights := range g.Weights {
		for _, w := range weights {
			s.unit[w.Meter] = max(s.unit[w.Meter], math.Abs(w.Amount))
		}
	}
	return s
}

// merit is what the annealer minimizes.
func (s *selection) merit() float64 { return s.cost + s.penalties }

// penaltyAt is that of a meter at some sum. The least excess counts for a tenth of a unit.
func (s *selection) penaltyAt(meter int32, sum float64) float64 {
	if sum <= s.Most[meter] {
		return 0
	}
	return s.penalty[meter] * max(0.1, (sum-s.Most[meter])/s.unit[meter])
}

func (s *selection) setSum(meter int32, sum float64) {
	if s.sum[meter] > s.Most[meter] {
		s.broken--
	}
	if sum > s.Most[meter] {
		s.broken++
	}
	s.penalties += s.penaltyAt(meter, sum) - s.penaltyAt(meter, s.sum[meter])
	if s.sum[meter] = sum; s.broken == 0 {
		s.penalties = 0 // no drift from rounding
	}
}

// weigh adds a vertex's weights to the sums, or with a sign of -1 takes them off.
func (s *selection) weigh(v int32, sign float64) {
	if s.Weights == nil {
		return
	}
	for _, w := range s.Weights[v] {
		s.weighed = append(s.weighed, weighing{w.Meter, s.sum[w.Meter]})
		s.setSum(w.Meter, s.sum[w.Meter]+sign*w.Amount)
	}
}

func (s *selection) undoSums() {
	for k := len(s.weighed) - 1; k >= 0; k-- {
		s.setSum(s.weighed[k].meter, s.weighed[k].old)
	}
}

func (s *selection) clearSums() {
	for meter := 1; meter < len(s.sum); meter++ {
		s.sum[meter] = 0
	}
	s.recount()
}

func (s *selection) recount() {
	s.broken, s.penalties = 0, 0
	for meter := int32(1); int(meter) < len(s.sum); meter++ {
		if s.sum[meter] > s.Most[meter] {
			s.broken++
			s.penalties += s.penaltyAt(meter, s.sum[meter])
		}
	}
}

// ownCost is what a vertex by itself would add to the merit.
func (s *selection) ownCost(v int32) float64 {
	cost := s.Cost[v]
	for k := 0; s.Weights != nil && s.readers[v] == 0 && k < len(s.Weights[v]); k++ {
		w := s.Weights[v][k]
		cost += s.penaltyAt(w.Meter, s.sum[w.Meter]+w.Amount) - s.penaltyAt(w.Meter, s.sum[w.Meter])
	}
	return cost
}

// adjustPenalties keeps the annealer near the border of the plans that meet the limits and constraints.
func (a *Annealer) adjustPenalties() {
	for meter := 1; meter < len(a.sum); meter++ {
		if a.sum[meter] > a.Most[meter] {
			a.penalty[meter] = min(a.penalty[meter]*penaltyUp, 1e3*a.least)
		} else if a.penalty[meter] == 0 {
			a.penalty[meter] = a.least
		}
		a.penalty[meter] = max(a.penalty[meter]/penaltyDown, leastPenalty*a.scale)
	}
	a.recount()
}
