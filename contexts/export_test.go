package contexts

import "testing"

// CrampFlows makes flows leave inputs out even in small memos, for one test.
func CrampFlows(t *testing.T) {
	growth, slack := flowGrowth, flowSlack
	flowGrowth, flowSlack = 1, 0
	t.Cleanup(func() { flowGrowth, flowSlack = growth, slack })
}
