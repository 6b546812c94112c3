package search

import (
	"math"
	"runtime/debug"
	"runtime/metrics"
)

// memory is the process's limit in bytes, as from GOMEMLIMIT. What the search leaves out to stay within
// it depends on sizes alone, so a given limit gives the same answer every time.
type memory int64

func memoryLimit() memory { return memory(debug.SetMemoryLimit(-1)) }

// edges is how many fit, at some bytes for each.
func (m memory) edges(bytesPerEdge int) int {
	return int(min(int64(m)/int64(bytesPerEdge), math.MaxInt32))
}

// tree is the bytes that the open nodes of one branch and bound may take.
func (m memory) tree() int { return int(min(treeBytes, m/treeShare)) }

// overMemoryLimit reports whether the last collection found more than the process's limit in use.
func overMemoryLimit() bool {
	m := memoryLimit()
	if m == math.MaxInt64 {
		return false
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return live[0].Value.Uint64() > uint64(m)
}
