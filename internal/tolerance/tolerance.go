// Package tolerance names the relative tolerances that several packages must agree on.
package tolerance

const (
	// Limit is the share by which a plan may pass a limit on latency, error or a
	// resource, so that one that is exactly at it stays legal. docs/formats.md promises it.
	Limit = 1e-9
	// Rounding is the error that a long sum may have. A bound is widened by it before
	// it rules out a plan.
	Rounding = 1e-12
)

// Gap is (cost − bound) / cost: 0 for a bound that is no lower, and 1 for an infinite cost.
func Gap(cost, bound float64) float64 {
	if bound >= cost {
		return 0
	}
	return 1 - bound/cost
}
