// Package branchless serves the inner loops whose comparisons a processor cannot predict.
// The compiler has conditional moves for integers, but not for floats.
package branchless

import "math"

// Bit is 1 if b is true, and otherwise 0.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// If is x if b is true, and otherwise 0, even if x is infinite.
func If(b bool, x float64) float64 {
	return math.Float64frombits(math.Float64bits(x) & -uint64(Bit(b)))
}
