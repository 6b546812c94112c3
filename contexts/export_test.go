package contexts

import "testing"

// CrampFlows makes flows leave inputs out even in small memos, for one test.
func CrampFlows(t *testing.T) {
	growth, margin := flowGrowth, flowMargin
	flowGrowth, flowMargin = 1, 0
	t.Cleanup(func() { flowGrowth, flowMargin = growth, margin })
}
