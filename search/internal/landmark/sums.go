package landmark

import (
	"math"

	"github.com/coplan/coplan/search/internal/andor"
)

// sum is the row of a limit or a constraint, scaled to a largest weight of 1:
//
//	Σ weights × vertices ≤ most
//
// Nodes share all but the dual.
type sum struct {
	vertices   []int32
	weights    []float64
	most, dual float64
}

func newSums(g *andor.Graph) (sums []sum) {
	byMeter, unit := make([]sum, len(g.Most)), make([]float64, len(g.Most))
	for v, weights := range g.Weights {
		for _, w := range weights {
			s := &byMeter[w.Meter]
			s.vertices, s.weights = append(s.vertices, int32(v)), append(s.weights, w.Amount)
			unit[w.Meter] = max(unit[w.Meter], math.Abs(w.Amount))
		}
	}
	for meter, s := range byMeter {
		for k := range s.weights {
			s.weights[k] /= unit[meter]
		}
		if s.most = g.Most[meter] / unit[meter]; unit[meter] > 0 && s.most < float64(len(s.weights)) {
			sums = append(sums, s)
		}
	}
	return sums
}

// exceeded reports whether no plan that agrees with the states meets a sum.
func (lp *relaxation) exceeded(s sum) bool {
	least := -rounding * float64(len(s.vertices))
	for k, v := range s.vertices {
		if lp.state[v] == required || lp.state[v] == free && s.weights[k] < 0 {
			least += s.weights[k]
		}
	}
	return least > s.most
}

// priceSums adds the sums' duals to the reduced costs, and returns what they add to the bound.
func (lp *relaxation) priceSums() (value float64) {
	for _, s := range lp.sums {
		for k := 0; s.dual > 0 && k < len(s.vertices); k++ {
			if v := s.vertices[k]; lp.state[v] != excluded {
				lp.reduced[v] += s.dual * s.weights[k]
			}
		}
		value -= s.dual * (s.most + rounding*float64(len(s.vertices)))
	}
	return value
}

// relaxSum is relax for a sum.
func (lp *relaxation) relaxSum(s *sum) {
	excess, slope := lp.excess(s, 0)
	if excess == 0 || excess < 0 && s.dual == 0 {
		return
	}
	shift := max(excess/max(slope, 1), -s.dual*lp.stride)
	if after, _ := lp.excess(s, shift); after*excess < 0 {
		shift *= excess / (excess - after)
	}
	s.dual = max(0, s.dual+shift/lp.stride)
	for k, v := range s.vertices {
		lp.next[v] -= shift * s.weights[k]
	}
}

// excess is a sum's at the next point, with each vertex lowered by shift times its weight.
func (lp *relaxation) excess(s *sum, shift float64) (excess, slope float64) {
	lp.Effort += len(s.vertices)
	for k, v := range s.vertices {
		if z := lp.next[v] - shift*s.weights[k]; lp.state[v] != excluded && z > 0 {
			excess += s.weights[k] * min(z, 1)
			if z < 1 {
				slope += s.weights[k] * s.weights[k]
			}
		}
	}
	return excess - s.most, slope
}
