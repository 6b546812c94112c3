package lp

import (
	"cmp"
	"math"
	"slices"
)

// Solvers' tolerances are absolute, near 1e-7, so they misjudge small costs
// and still say "optimal". The objective is multiplied by a power of two,
// which loses no digit, to bring it near scaleTarget.
const (
	scaleTarget = 1 << 20
	// costCeiling keeps scaled costs far below 1e20, which solvers take as infinite.
	costCeiling = 1 << 50
	// coarseObjective is a scaled objective so small that an absolute tolerance
	// of 1e-5 is no longer well inside the default gap.
	coarseObjective = 1 << 8
	// solverNoise is the absolute error of a solver's bound, once scaled.
	solverNoise = 1e-6
	// dualTolerance is the gain for each unit of a variable that a solver may overlook.
	dualTolerance = 1e-7
	// wideRange is a distance between bounds over which such a gain can add up.
	wideRange = 1e4
	// hugeGain is a scaled cost that a solver cannot be trusted to pay.
	hugeGain = 1 << 30
)

// Scaled returns the problem as a back end gets it: a minimization with whole
// bounds on its integer variables, and its objective multiplied by a power of
// two (see [Problem.Scale]).
//
// good is a feasible point, or nil. Without one the largest cost is brought
// near 1e6. With one, what that point costs is, so that a huge cost that no
// good solution pays cannot set the scale; and integer variables that alone
// would cost more than the point are fixed at 0. Large amounts raise the scale,
// since a solver's tolerance is for each unit.
//
// The result shares with p the arrays that stay the same.
func (p *Problem) Scaled(good Point) *Problem {
	s := *p.WholeBounds()
	s.Cost = slices.Clone(p.Cost)
	if p.Maximize {
		s.Maximize = false
		s.multiply(-1)
	}
	size, target := 0.0, float64(scaleTarget)
	if good != nil {
		size, target = cmp.Or(s.magnitude(good), s.largestGain(good)), max(target, s.amount(good))
		s.Upper = slices.Clone(s.Upper)
		s.dropDearerThan(good)
	}
	largest, leastWide := 0.0, Inf
	for j, c := range s.Cost {
		if c = math.Abs(c); c > largest {
			largest = c
		}
		if c > 0 && c < leastWide && s.Upper[j]-s.Lower[j] > wideRange {
			leastWide = c
		}
	}
	if size = cmp.Or(size, largest); size > 0 {
		exponent := max(math.Log2(target)-math.Log2(size), min(0, -math.Log2(leastWide)))
		exponent = min(exponent, math.Log2(costCeiling)-math.Log2(max(largest, math.Abs(s.Offset))))
		s.multiply(math.Ldexp(1, int(math.Floor(max(-1000, min(exponent, 1000))))))
	}
	return &s
}

func (p *Problem) multiply(k float64) {
	for j, c := range p.Cost {
		if c != 0 {
			p.Cost[j] = k * c
		}
	}
	if p.Offset != 0 {
		p.Offset *= k
	}
	p.Scale *= k
}

// magnitude is Σ |cost × x|, which cancellation cannot make small.
func (p *Problem) magnitude(x Point) float64 {
	total := 0.0
	for j, c := range p.Cost {
		if math.Abs(x[j]) > 1e-9 {
			total += math.Abs(c * x[j])
		}
	}
	return total
}

// amount is Σ |x| over the variables that have a cost.
func (p *Problem) amount(x Point) float64 {
	total := 0.0
	for j, c := range p.Cost {
		if c != 0 {
			total += math.Abs(x[j])
		}
	}
	return total
}

// room is what x costs above the least that the bounds allow.
func (p *Problem) room(x Point) float64 {
	room := 0.0
	for j, c := range p.Cost {
		if c > 0 {
			room += c * (x[j] - p.Lower[j])
		} else if c < 0 {
			room += c * (x[j] - p.Upper[j])
		}
	}
	return room
}

// dropDearerThan fixes at 0 each integer variable whose first unit costs more than good has room for.
func (p *Problem) dropDearerThan(good Point) {
	room := p.room(good)
	for j, c := range p.Cost {
		if p.Integer[j] && p.Lower[j] == 0 && good[j] == 0 && c > 0 && c > 2*room {
			p.Upper[j], p.Cost[j] = 0, 0
		}
	}
}

// affordable returns the upper bounds, lowered to what no point as good as x can pass.
func (p *Problem) affordable(x Point) []float64 {
	upper, room := slices.Clone(p.Upper), p.room(x)
	for j, c := range p.Cost {
		if c > 0 && finite(room) {
			upper[j] = min(upper[j], math.Ceil(p.Lower[j]+room/c)+1)
		}
	}
	return upper
}

// coarse reports whether x is so cheap, at this scale, that the solver could
// not have told it from a better point.
func (p *Problem) coarse(x Point) bool {
	size := p.magnitude(x)
	return size < max(coarseObjective, p.amount(x)/4) && (size > 0 || p.largestGain(x) > 0)
}

// largestGain is the largest cost that could make the objective negative by a
// move away from x. What x itself costs says nothing of its size.
func (p *Problem) largestGain(x Point) float64 {
	largest := 0.0
	for j, c := range p.Cost {
		if c < 0 && p.Upper[j] > max(x[j], 0) || c > 0 && p.Lower[j] < min(x[j], 0) {
			largest = max(largest, math.Abs(c))
		}
	}
	return largest
}

// doubtIfCoarse weakens the bound of a result that no scale made fine enough.
func (p *Problem) doubtIfCoarse(r *Result, gap float64) {
	if !r.HasPoint() || !p.coarse(r.Point) {
		// A search that was cut short at a dear point can have a bound that is lost in the tolerances.
		if r.Status != Optimal && r.Bound < coarseObjective {
			r.Bound = min(r.Bound, 0)
		}
		return
	}
	if size, noise := p.magnitude(r.Point), solverNoise+dualTolerance*p.amount(r.Point); size > 0 && noise > gap*size {
		if r.Bound -= noise; r.Status == Optimal {
			r.Status = Inexact
		}
	}
}
