package cuts

import (
	"math"
	"slices"
)

const (
	// minFraction is how far from whole a side must be for rounding it to be safe.
	minFraction = 0.01
	// maxTries limits the divisors, and the variables tried from their other bound.
	maxTries = 8
)

// round makes the mixed-integer rounding of Σ terms ≤ side, with the divisor and
// the bounds that cut deepest (Marchand and Wolsey). It reports whether that is violated.
func (s *Separator) round() bool {
	b := &s.base
	b.numbers, b.order = append(b.numbers[:0], 1), b.order[:0]
	for k, t := range b.terms {
		if size := math.Abs(t.coef); t.integer && t.value > onBound && size > 1e-4 && len(b.order) < maxTries {
			if b.order = append(b.order, k); !slices.Contains(b.numbers, size) {
				b.numbers = append(b.numbers, size)
			}
		}
	}
	divisor, deepest := 0.0, 0.0
	try := func(d float64) bool {
		s.work += len(b.terms)
		depth := b.roundBy(d)
		if depth <= deepest*(1+1e-6) {
			return false
		}
		divisor, deepest = d, depth
		return true
	}
	for _, d := range b.numbers {
		try(d)
	}
	if divisor == 0 {
		return false
	}
	for _, d := range [...]float64{divisor / 2, divisor / 4, divisor / 8} {
		try(d)
	}
	for _, k := range b.order {
		if t := &b.terms[k]; t.canComplement() {
			if b.complement(t); !try(divisor) {
				b.complement(t)
			}
		}
	}
	return b.roundBy(divisor) > 1e-6
}

// roundBy sets the cut from the inequality divided by d, and returns its efficacy.
func (b *base) roundBy(d float64) float64 {
	side := b.side / d
	b.cutSide = math.Floor(side)
	f := side - b.cutSide
	if f < minFraction || f > 1-minFraction || math.Abs(side) > 1e7 {
		return 0
	}
	excess, norm, steep := -b.cutSide, 1e-12, 1/(1-f)
	for k := range b.terms {
		t := &b.terms[k]
		a := t.coef / d
		switch {
		case t.integer:
			if t.cut = math.Floor(a + 1e-12); a-t.cut > f {
				t.cut += (a - t.cut - f) * steep
			}
		case a < 0:
			t.cut = a * steep
		default:
			t.cut = 0
		}
		excess, norm = excess+t.cut*t.value, norm+t.cut*t.cut
	}
	return excess / math.Sqrt(norm)
}
